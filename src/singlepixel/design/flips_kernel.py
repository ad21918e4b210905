"""The best single flips of one mask, each in time proportional to its length."""

import numpy as np

from singlepixel.compute import kernel
from singlepixel.errors import Array


@kernel
def climb(
    mask: Array,
    shares: Array,
    values: Array,
    slopes: Array,
    diagonals: Array,
    bases: Array,
    lefts: Array,
    rights: Array,
    rank: int,
) -> int:
    """Flip bits of `mask` while Σ share·(φᵀAφ)/(φᵀBφ + σ²) rises; return how many were flipped.

    The first axis of the other arrays counts the terms, and the second is for A and B. Each matrix
    Q is bases + leftsᵀ·rights, from the first `rank` rows. `values` (the two sides of the fraction)
    and `slopes` (Qφ) are kept up to date.
    """
    size = len(mask)
    signs, scores = 2 - 4 * mask, np.empty(size)
    for flips in range(4 * size):
        scores[:] = 0
        current = 0.0
        for term in range(len(shares)):
            top, bottom, share = values[term, 0], values[term, 1], shares[term]
            up, down = slopes[term, 0], slopes[term, 1]
            own_up, own_down = diagonals[term, 0], diagonals[term, 1]
            current += share * top / bottom
            for i in range(size):
                below = bottom + signs[i] * down[i] + own_down[i]
                scores[i] += share * (top + signs[i] * up[i] + own_up[i]) / below
        j = np.argmax(scores)
        if not scores[j] > current * (1 + 1e-6):
            return flips
        step = signs[j] / 2
        for term in range(len(shares)):
            for side in range(2):
                slope = slopes[term, side]
                values[term, side] += signs[j] * slope[j] + diagonals[term, side, j]
                _add(step, bases[term, side, j], slope)
                for row in range(rank):
                    factor = lefts[term, side, row, j]
                    if factor != 0:
                        _add(step * factor, rights[term, side, row], slope)
        mask[j], signs[j] = 1 - mask[j], -signs[j]
    return 4 * size


@kernel
def _add(factor: float, source: Array, target: Array) -> None:
    for i in range(len(target)):
        target[i] += factor * source[i]
