"""Checks on raw readings, and what is known of their noise before any fit."""

import numpy as np
from numpy.typing import ArrayLike

from singlepixel.errors import Array, InputError, finite_array
from singlepixel.patterns.codings import ReferenceSteps
from singlepixel.patterns.hadamard import HadamardOperator
from singlepixel.patterns.patterns import Patterns
from singlepixel.solvers.noise_flat import TILE, flattest


def checked_readings(readings: ArrayLike, patterns: Patterns, name: str = "readings") -> Array:
    """`readings` as a finite array whose last axes are one reading for each frame."""
    array = finite_array(readings, name)
    if isinstance(patterns.coding, ReferenceSteps) and np.iscomplexobj(array):
        raise InputError(
            f"Expected real intensities for the `{patterns.coding.name}` coding, found complex "
            "readings. If the steps are combined already, use the `signed` or `direct` coding."
        )
    expected = patterns.readings_shape
    if array.shape[-len(expected) :] == expected:
        return array
    found = array.shape[-len(expected)] if array.ndim >= len(expected) else 0
    if array.shape[: len(expected)] == expected or array.shape[::-1] == expected:
        remedy = "Transpose them: batch axes come first, then frames, then a scan's columns."
    elif 0 < found < expected[0]:
        whole = found // patterns.coding.frames_per_pattern
        remedy = f"Check the coding. If the run stopped early, pass patterns[:{whole}]."
    else:
        remedy = "Check the count, size and coding of the patterns."
    raise InputError(
        f"Expected {name} of shape {expected} for {len(patterns)} patterns with the "
        f"`{patterns.coding.name}` coding, found {array.shape}. {remedy}"
    )


def broadcast_noise(noise_std: ArrayLike, batch: tuple[int, ...], shape: tuple[int, ...]) -> Array:
    """`noise_std` for each reading. An array broadcasts, or else holds one value an image."""
    given = np.asarray(noise_std)
    if given.dtype.kind not in "iuf" or not (given >= 0).all():
        raise InputError(f"Expected noise_std to be real and not negative, found {noise_std!r}.")
    try:
        return np.broadcast_to(given.astype(float), shape)
    except ValueError:
        if given.shape == batch:
            each = given.reshape(*batch, *(1,) * (len(shape) - len(batch)))
            return np.broadcast_to(each.astype(float), shape)
    raise InputError(
        f"Expected noise_std as a number, or an array that broadcasts to the readings' {shape}, "
        f"found shape {given.shape}."
    )


def photon_variances(counts: Array, patterns: Patterns) -> Array:
    """The variance of each coefficient, for a batch of photon counts.

    A count is a noisy estimate of its own variance, and weights made from it favour counts that
    fell low. So each is shrunk to the mean by the share of the spread that shot noise explains.
    """
    if np.iscomplexobj(counts) or counts.min() < 0:
        raise InputError(
            "Expected photon counts, which are real and not negative. Pass the raw counts, or "
            "leave out noise='poisson'."
        )
    coding = patterns.coding
    own = coding.variances(counts)
    axes = tuple(range(1, own.ndim))
    mean = np.maximum(own.mean(axes, keepdims=True), 1e-3)
    shares = coding.variances(np.eye(coding.frames_per_pattern))
    shot = mean * (shares**2).sum() / shares.sum()
    spread = np.maximum(own.var(axes, keepdims=True), shot)
    trust = 1 - shot / spread
    # Weights that differ by less than a tenth gain nothing, and even ones share their work.
    trust *= trust * spread > 0.01 * mean**2
    return np.maximum(mean + trust * (own - mean), np.minimum(mean, 1))


def pair_noise(readings: Array, patterns: Patterns) -> tuple[Array, Array]:
    """A coefficient's noise from the scatter of pair sums, and whether that scatter is white.

    Sums of an ideal rig are constant. Real ones also vary with the pattern, which correlates
    neighbours, and then their scatter is only an upper bound. It is infinite without pairs.
    Three phase steps add up as a pair does. Four are two pairs, whose sums differ by noise alone.
    """
    steps = patterns.coding.frames_per_pattern
    if steps == 1 or len(patterns) < 16:
        return np.full(len(readings), np.inf), np.zeros(len(readings), bool)
    frames = (
        readings.reshape(len(readings), -1, steps) * (patterns.coding.noise_gain / steps) ** 0.5
    )
    if len(patterns) < 4 * TILE + 2:  # too few to tell white scatter, but enough for a ceiling
        return 2 * frames.sum(axis=2).std(axis=1), np.zeros(len(readings), bool)
    if steps == 4:
        alternating = frames @ np.array([1.0, -1, 1, -1])
        return flattest(alternating)[0], np.ones(len(readings), bool)
    sums = frames.sum(axis=2)
    near, far = (np.median(np.abs(sums[:, lag:] - sums[:, :-lag]), axis=1) for lag in (1, 8))
    white = far <= near * (1.1 + 3 / len(patterns) ** 0.5)
    jumps = np.abs(np.diff(sums))
    usual = jumps <= 6 * np.quantile(jumps, 0.75, axis=1, keepdims=True)  # not the dropped pairs
    plain = np.sqrt((jumps**2 * usual).sum(axis=1) / usual.sum(axis=1) / 2)
    return np.where(white, plain, flattest(np.diff(sums, 2) / 6**0.5)[0]), white


def require_signed(readings: Array, patterns: Patterns) -> None:
    """Refuse a batch from 0/1 Hadamard frames that is given with ±1 patterns.

    Its readings lie around half the all-on one, which would become one white corner pixel.
    """
    operator = patterns.operator
    if patterns.coding.name != "signed" or not isinstance(operator, HadamardOperator):
        return
    if len(patterns) < 32 or operator.indices[0] != 0 or not (all_on := readings[:, 0].sum()):
        return
    shares = np.sort((readings[:, 1:256].sum(axis=0) / all_on).real)
    if shares[len(shares) // 10] > 0.3 and shares[-1 - len(shares) // 10] < 0.75:
        raise InputError(
            "Expected readings around zero for `signed` patterns, found them around half the "
            "all-on reading, as 0/1 frames give. Make the patterns with the `plain` coding. If "
            "the corner pixel really holds half the light, pass --no-correct (correct=False)."
        )
