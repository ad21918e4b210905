"""`design_patterns` and `design_scan_masks`."""

from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike
from scipy.linalg import qr

from singlepixel.compute import one_blas_thread
from singlepixel.design.bands import even_bands, on_bands
from singlepixel.design.coherence import incoherent_matrix
from singlepixel.design.flips import Goal, flip_bits
from singlepixel.design.images import checked_images
from singlepixel.design.limits import checked_size
from singlepixel.design.mdf import design_mdf, random_start, threshold_patterns
from singlepixel.design.priors import column_bands, fit_prior, smooth_bands, smooth_covariance
from singlepixel.design.self_checking import self_checking
from singlepixel.errors import Array, InputError, positive_number, require_choice, whole_number
from singlepixel.patterns.families import hadamard
from singlepixel.patterns.matrix import RIGS
from singlepixel.patterns.patterns import Patterns

METHODS = ("error", "mdf", "coherence", "ugi")
# Noise, as a share of the deviation of a reading through a random ±1 pattern.
_USUAL_NOISE, _LEAST_NOISE = 0.02, 1e-3


def design_patterns(
    shape: int | tuple[int, int],
    count: int,
    *,
    training: ArrayLike | None = None,
    method: str = "error",
    noise_std: float | None = None,
    seed: int | None = 0,
) -> Patterns:
    """Full-frame 0/1 patterns, with one reading each.

    Parameters
    ----------
    shape : (height, width)
        At most 9216 pixels, such as 96×96.
    count : int
    training : (images, height, width), optional
        Scenes like yours. The patterns then carry their prior, which `reconstruct` uses.
    method : {"error", "mdf", "coherence", "ugi"}
        The least expected error; the measurement-driven framework, which needs `training`;
        Xu-style low coherence; or unoptimised patterns. The last two take no training images.
    noise_std : float, optional
        Of one reading, in the training images' units, or for a scene in [0, 1] without them.
        The default is a low noise. Only "error" takes it into account.

    Examples
    --------
    >>> design_patterns((8, 8), count=12, noise_std=0.1).frames().shape
    (12, 8, 8)
    """
    require_choice(method, "design method", METHODS)
    shape, count = checked_size(shape, count)
    if noise_std is not None:
        positive_number(noise_std, "noise_std", zero=True)
    if method == "mdf":
        if training is None:
            raise InputError("Expected training images for `mdf`, found none. Pass some.")
        return design_mdf(shape, count, training, seed=seed).patterns
    if method == "error":
        return _least_error(shape, count, training, noise_std, seed)
    if training is not None:
        checked_images(training, shape)
    if method == "coherence":
        return threshold_patterns(incoherent_matrix(shape, count, seed), shape, "Xu-style design")
    sampling, _ = random_start(shape[0] * shape[1], count, 0, seed)
    return threshold_patterns(sampling, shape, "unoptimised (UGI)")


def _least_error(
    shape: tuple[int, int],
    count: int,
    training: ArrayLike | None,
    noise_std: float | None,
    seed: int | None,
) -> Patterns:
    prior = None
    if training is None:
        moments = smooth_covariance(shape)
    else:
        images = checked_images(training, shape)
        prior = fit_prior(images, len(images))
        # A detector's gain is unknown, so the mean's share in a scene has to be measured too.
        moments = prior.spread(np.eye(prior.mean.size))
        moments += np.outer(prior.mean, prior.mean)
    goal = _goal(moments[None], np.ones(1), noise_std)
    # Later sweeps gain a few parts in a thousand, which is only worth having while they are quick.
    sweeps = int(np.clip(2 * (4096 / len(moments)) ** 2, 2, 12))
    # NumPy and SciPy each have their own BLAS threads, which fight when they take turns.
    with one_blas_thread():
        masks = flip_bits(goal, _leading_signs(moments, count, seed), sweeps)
    patterns = Patterns.from_array(masks.reshape(count, *shape))
    return replace(patterns, family="least-error design", prior=prior)


def design_scan_masks(
    shape: int | tuple[int, int],
    count: int,
    *,
    training: ArrayLike | None = None,
    noise_std: float | None = None,
    rig: str = "moving",
    gain_error: float = 0.02,
    phase_error: float = 3.0,
    smallest_feature: int = 1,
    ideal_rig: bool = False,
    seed: int | None = 0,
) -> Patterns:
    """0/1 masks for a scan, whose readings also reveal each mask's gain, phase and shift.

    Parameters
    ----------
    shape : (height, width)
        At most 2048 rows.
    count : int
    training : (images, height, width), optional
        Real or complex. The masks then carry the prior of a column, which `reconstruct` uses.
    noise_std : float, optional
        As in `design_patterns`.
    rig : {"moving", "line"}
        One receiver that visits each column, or a line of receivers.
    gain_error, phase_error : float
        The deviations to expect from mask to mask, as a share and in degrees.
    smallest_feature : int
        No slot or web is narrower than this many rows.
    ideal_rig : bool
        Expect no such errors, and spend every mask on the image.

    Examples
    --------
    >>> design_scan_masks((32, 48), count=8).readings_shape
    (8, 48)
    """
    (height, width), count = checked_size(shape, count, scan=True)
    require_choice(rig, "rig", RIGS)
    smallest = whole_number(smallest_feature, "smallest_feature", high=height)
    gain = positive_number(gain_error, "gain_error", zero=True)
    error = np.hypot(gain, np.radians(positive_number(phase_error, "phase_error", zero=True)))
    if gain >= 1:
        raise InputError(f"Expected gain_error as a share, such as 0.02, found {gain_error}.")
    prior = None
    if training is None:
        # Masks made for too much noise lose far more than those made for too little.
        goal = _goal(*smooth_bands((height, width)), noise_std, caution=0.5)
    else:
        images = checked_images(training, (height, width), least=2, allow_complex=True)
        goal = _goal(*column_bands(images), noise_std)
        parts = np.concatenate([images.real, images.imag]) if np.iscomplexobj(images) else images
        prior = fit_prior(parts.mT.reshape(-1, height, 1), len(images))
    bands = even_bands(height, height // smallest)
    goal = on_bands(goal, bands) if smallest > 1 else goal
    with one_blas_thread(height <= 512):
        if ideal_rig or error < 1e-6:
            family, masks = "least-error masks", _for_ideal_rig(goal, count, seed)
        else:
            family, masks = "self-checking masks", self_checking(goal, count, error, seed)
    return replace(
        Patterns.from_scan_masks(masks @ bands, width, rig=rig), family=family, prior=prior
    )


def _for_ideal_rig(goal: Goal, count: int, seed: int | None) -> Array:
    length = goal.moments.shape[1]
    starts = [_striped(length, count)]
    if count <= length:
        starts.insert(0, _leading_signs(np.tensordot(goal.shares, goal.moments, 1), count, seed))
    return min((flip_bits(goal, start, 12) for start in starts), key=goal.error)


def _goal(moments: Array, shares: Array, noise_std: float | None, caution: float = 1) -> Goal:
    """Takes over `moments`, and scales them so that the scene's units play no part."""
    unit = float(np.average(np.trace(moments, axis1=1, axis2=2), weights=shares))
    noise = _USUAL_NOISE
    if noise_std is not None:
        noise = caution * positive_number(noise_std, "noise_std", zero=True) / unit**0.5
    moments /= unit
    return Goal(moments, shares, min(max(noise, _LEAST_NOISE), 1e3) ** 2)


def _leading_signs(moments: Array, count: int, seed: int | None) -> Array:
    """Where each leading eigenvector is positive. Subspace iteration is good enough to start."""
    length = len(moments)
    span = np.random.default_rng(seed).standard_normal((length, min(count + 20, length)))
    for _ in range(3):
        span = qr(moments @ span, mode="economic", overwrite_a=True)[0]
    vectors = (span @ np.linalg.eigh(span.T @ moments @ span)[1]).T[::-1][:count]
    return vectors * np.where(vectors.sum(axis=1, keepdims=True) < 0, -1, 1) > 0


def _striped(height: int, count: int) -> Array:
    """The first Walsh masks, stretched to the height."""
    size = 1 << (count - 1).bit_length()
    walsh = hadamard((size, 1), count, order="sequency", coding="plain").frames()[:, :, 0]
    return walsh[:, np.arange(height) * size // height]
