"""Masks that are sums of other masks check those, whatever the scene."""

import numpy as np
from scipy.linalg import null_space

from singlepixel.errors import Array
from singlepixel.patterns.matrix import hermitian


def contradicts(masks: Array, readings: Array) -> bool:
    """Whether what the checks leave follows the readings, as gain errors do and noise does not."""
    # Orthonormal combinations of readings that are zero on an ideal rig.
    rows = hermitian(null_space(hermitian(masks), rcond=1e-9))
    left = rows @ readings
    if not left.size or np.abs(left).max() < 1e-6 * np.abs(readings).max():
        return False
    leading = np.linalg.svd(readings - hermitian(rows) @ left, full_matrices=False)[2][:4]
    products = left[:, None] * leading.conj()
    # Each sum is held against its own terms, so the noise may vary along the scan.
    scores = np.abs(products.sum(axis=2)) ** 2 / (np.sum(np.abs(products) ** 2, axis=2) + 1e-300)
    return bool(scores.sum() > scores.size + 7 * scores.size**0.5)
