"""Each mask's gain and phase, from readings of the empty beam."""

import numpy as np
from scipy.linalg import toeplitz

from singlepixel.errors import Array, InputError
from singlepixel.patterns.matrix import hermitian

# What is tried: the lengths over which a beam varies as shares of the height, by how much it
# varies, and the size of the gain errors.
_LENGTHS, _DEPTHS = (0.4, 0.2, 0.1, 0.05), (0.03, 0.15, 0.7)
_ERRORS = np.geomspace(1e-5, 0.5, 80)


def beam_gains(masks: Array, empty: Array) -> Array:
    """The gains, from readings (masks, columns) without a sample.

    A beam is smooth and gain errors are not. So the beam's profile along the masks is fitted as
    a Gaussian process, by maximum evidence, and the gains are what it leaves.
    """
    if not empty.any():
        raise InputError("Expected light in the empty beam, found only zeros. Check the reference.")
    left, sizes, _ = np.linalg.svd(empty / np.abs(empty).max(), full_matrices=False)
    seen = left[:, 0]
    noise = 1e-12 + (
        np.median(sizes[1:] / sizes[0]) ** 2 / max(empty.shape) if len(sizes) > 2 else 0
    )
    beam = _smooth_part(masks, seen, np.sqrt(np.abs(seen) ** 2 + noise / 0.05**2))
    power = np.abs(beam) ** 2
    errors = max(np.sum(np.abs(seen - beam) ** 2 - noise) / (power.sum() + 1e-300), 0)
    # A mask that sees little of the beam says little about its gain.
    return 1 + (seen - beam) * beam.conj() * errors / (power * errors + noise)


def _smooth_part(masks: Array, seen: Array, sizes: Array) -> Array:
    """What a smooth beam explains of `seen`, whose errors are in proportion to `sizes`."""
    rows = masks / sizes[:, None] / np.linalg.norm(np.abs(masks).sum(axis=1))
    lags = np.linspace(0, 1, masks.shape[1])
    uniform = np.outer(rows.sum(axis=1), rows.sum(axis=1).conj())
    shapes = [
        rows @ toeplitz(np.exp(-0.5 * (lags / own) ** 2)) @ hermitian(rows) for own in _LENGTHS
    ]
    priors = [uniform, *(uniform + depth**2 * own for own in shapes for depth in _DEPTHS)]
    powers, vectors = np.linalg.eigh(priors)
    powers, parts = powers.clip(0), hermitian(vectors) @ (seen / sizes)
    variances = powers + _ERRORS[:, None, None] ** 2
    costs = (np.log(variances) + np.abs(parts) ** 2 / variances).sum(axis=2)
    costs[:, 1:] += (
        9  # an uneven beam can imitate a few masks' errors, so it must do clearly better
    )
    error, best = np.unravel_index(costs.argmin(), costs.shape)
    return sizes * (vectors[best] @ (parts[best] * powers[best] / variances[error, best]))
