"""How well a convention explains readings, in nats: the logarithm of their probability.

Two signs of a real scene are scored. The size of its coefficients depends on how fine their
patterns are, which is cheap to check. And its edges let some coefficients predict others, which
takes reconstructions.
"""

import numpy as np
from scipy.special import gammaln

from singlepixel.errors import Array
from singlepixel.patterns.families import hadamard
from singlepixel.patterns.orders import sign_changes
from singlepixel.patterns.walsh import transform
from singlepixel.solvers.base import Data
from singlepixel.solvers.system import System
from singlepixel.solvers.tv import Tv

_FALL = 0.4  # the usual drop in the logarithm of the size from one band to the next
_FLOOR = 0.02  # of the mean deviation, or exact zeros in a simulation would count for everything
_FOLDS = 4
_ITERATIONS = 20
_OCTAVES = 32


def octaves(counts: Array) -> Array:
    """0 for 0, 1 for 1, 2 for 2 and 3, 3 for 4 to 7, and so on."""
    return np.frexp(counts)[1].astype(np.intp)


def bands(shape: tuple[int, int], indices: Array) -> Array:
    """One label for the patterns that are about as fine as each other along both axes."""
    u, v = sign_changes(shape, indices)
    return octaves(u) * _OCTAVES + octaves(v)


def size_score(values: Array, labels: Array) -> float:
    """The evidence for these values, if those of each band share one Laplace law.

    The logarithm of a band's scale has a Cauchy prior, just below those of its coarser neighbours.
    """
    sizes = np.abs(values) + _FLOOR
    counts, totals = (np.bincount(labels, each, _OCTAVES**2) for each in (None, sizes))
    used = np.flatnonzero(counts)
    logs = np.zeros(len(counts))
    logs[used] = np.log(totals[used] / counts[used])
    coarser = used - np.array([[1], [_OCTAVES]])  # past an edge, these are bands that are empty
    known = (counts[coarser] > 0).sum(axis=0)
    surprise = logs[used] + _FALL - logs[coarser].sum(axis=0) / known.clip(1)
    counts, totals = counts[used], totals[used]
    width = np.where(known, np.hypot(_FALL, 0.7 / counts**0.5), 3)
    prior = np.log(width / np.pi / (width**2 + surprise**2))
    return float(np.sum(gammaln(counts) - counts * np.log(2 * totals) + prior))


def steady_score(values: Array, labels: Array) -> float:
    """The same for values that should be constant, but in a real rig may wander."""
    return max(size_score(each, labels) for each in (values, np.diff(values, prepend=0)))


def peakedness(coefficients: Array, pixels: int, indices: Array) -> float:
    """How much of the image's power lies in a few pixels. It is a hint, and not in nats."""
    everything = np.zeros(pixels)
    everything[indices] = np.sign(coefficients)
    return float(np.abs(transform(everything)[1:]).max() / len(indices) ** 0.5)


def prediction_score(
    coefficients: Array, shape: tuple[int, int], indices: Array
) -> tuple[float, float]:
    """What is gained by predicting each coefficient from others, and the correlation reached.

    Each is measured against its own band, or a few coarse patterns would decide everything.
    """
    labels = bands(shape, indices)
    counts = np.bincount(labels)[labels]
    scales = np.sqrt(np.bincount(labels, coefficients**2)[labels] / counts)
    scales += 0.02 * np.abs(coefficients).mean() + 1e-12
    predicted = _held_out(coefficients, shape, indices) / scales
    measured = coefficients / scales
    # Noise spoils the fine patterns first, so each shell has a correlation of its own.
    shells = (labels // _OCTAVES + labels % _OCTAVES) // 2
    tested = indices != 0
    both, first, second, number = (
        np.bincount(shells, values * tested)
        for values in (predicted * measured, predicted**2, measured**2, 1.0 * (measured != 0))
    )
    shares = both.clip(0) ** 2 / (first * second + 1e-300)
    gains = -0.5 * (number - 1).clip(0) * np.log(1 - 0.99 * shares)
    return float(np.sum((gains - 1).clip(0))), float(np.sqrt(shares @ number / (number.sum() or 1)))


def _held_out(coefficients: Array, shape: tuple[int, int], indices: Array) -> Array:
    """Each coefficient as it is in the least rough image that fits most of the others."""
    everything = hadamard(shape, order=indices, coding="signed")
    # By pattern rather than by reading, so that conventions which agree are judged alike.
    folds = np.random.default_rng(0).integers(_FOLDS, size=shape[0] * shape[1])[indices]
    noise = np.median(np.abs(coefficients), keepdims=True)
    predicted = np.zeros(len(indices))
    for fold in np.unique(folds):
        kept = folds != fold
        values = coefficients[None, kept]
        if values.any():
            data = Data(System(everything[kept]), values, values, noise)
            image = Tv(max_iterations=_ITERATIONS, tolerance=0)(data).image[0]
            predicted[~kept] = everything.forward(image)[~kept]
    return predicted
