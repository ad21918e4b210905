"""Noise as what is left in the flattest parts of the scene.

Where readings give local fine details, the power of a small tile of them is σ² plus the scene's
own texture. Texture varies from tile to tile over orders of magnitude, and noise does not. So
the tiles' powers are fitted as Gamma variables of mean σ² + t, with t log-normal.
"""

from functools import cache

import numpy as np
from scipy.special import gammainc, ndtri

from singlepixel.errors import Array

TILE = 8  # real numbers in a tile
# The histogram of log₂(power over its lower quartile); the end bins are open.
_LOWEST, _BINS, _PER_OCTAVE = -4.0, 24, 2
# Tiles are not independent, nor is the model exact, so more than these add no certainty.
_MOST_TILES = 150


@cache
def _models() -> tuple[Array, Array]:
    """For a grid of noise levels and textures: log₂σ², and each bin's log-probability."""
    grid = np.meshgrid(np.arange(-7, 1.3, 1 / 6), np.arange(-6, 8, 1.0), [1.8, 2.8, 4.5, 8.0])
    noise, centre, spread = (axis.reshape(-1, 1) for axis in grid)
    means = np.logaddexp2(noise, centre + spread * ndtri((np.arange(12) + 0.5) / 12))
    levels = np.arange(-7, 16, 1 / 24)
    edges = _LOWEST + np.arange(1, _BINS) / _PER_OCTAVE
    below = gammainc(TILE / 2, TILE / 2 * np.exp2(edges - levels[:, None]))
    shares = np.diff(below, prepend=0, append=1).astype(np.float32)
    nearest = np.rint((means + 7) * 24).astype(int).clip(0, len(levels) - 1)
    return noise.ravel(), np.log(shares[nearest].mean(axis=1) + np.float32(1e-4))


def flattest(details: Array) -> Array:
    """A best value and an upper bound of σ for each of a batch. Tiles follow the details' order."""
    flat = np.ascontiguousarray(details).reshape(len(details), -1)
    parts = 2 if np.iscomplexobj(flat) else 1
    flat = flat.view(float)
    tiles = flat[:, : flat.shape[1] // TILE * TILE].reshape(len(flat), -1, TILE)
    power = np.einsum("btk,btk->bt", tiles, tiles) * (parts / TILE)
    quartile = np.partition(power, power.shape[1] // 4)[:, power.shape[1] // 4]
    ratios = power / np.where(quartile > 0, quartile, 1)[:, None]
    bins = ((np.log2(ratios + 1e-9) - _LOWEST) * _PER_OCTAVE).clip(0, _BINS - 1).astype(int)
    bins += _BINS * np.arange(len(bins))[:, None]
    counts = np.bincount(bins.ravel(), minlength=len(bins) * _BINS).reshape(-1, _BINS, 1)
    noise, table = _models()
    scores = (table @ (counts * min(_MOST_TILES / power.shape[1], 1)).astype(np.float32))[..., 0]
    scores -= scores.max(axis=1, keepdims=True)
    likelihoods = np.exp(np.maximum(scores, -30))
    mean = np.vecdot(likelihoods, noise) / likelihoods.sum(axis=1)
    highest = np.where(scores > -4, noise, -np.inf).max(axis=1)
    return np.sqrt(quartile * np.exp2([mean, highest]))
