"""0/1 masks with the least expected error, by single bit flips.

The masks are improved one at a time. With P the posterior covariance given all the others, a mask
φ takes φᵀP²φ/(φᵀPφ + its noise) off the expected squared error, and `climb` raises that.
"""

from dataclasses import dataclass

import numpy as np
from scipy.linalg.blas import dgemm

from singlepixel.design.flips_kernel import climb
from singlepixel.errors import Array
from singlepixel.progress import track

_LEAST_GAIN = 0.005  # a sweep that takes less than this share off the error is the last


@dataclass(frozen=True)
class Goal:
    """Scenes with these second moments (terms, length, length), whose errors add by `shares`.

    A mask φ has noise of variance `noise` + φᵀ·mask_noise·φ. A gain that is off by a random
    factor of deviation ε, for one, gives mask_noise = ε²·moments.
    """

    moments: Array
    shares: Array
    noise: float
    mask_noise: Array | None = None

    def conditioned(self, masks: Array) -> tuple[Array, Array]:
        """Φ·C, and the inverse of the readings' covariance."""
        cross = masks @ self.moments
        noise = np.full(cross.shape[:2], self.noise)
        if self.mask_noise is not None:
            noise += np.vecdot(masks @ self.mask_noise, masks)
        return cross, np.linalg.inv(cross @ masks.T + noise[..., None] * np.eye(len(masks)))

    def error(self, masks: Array) -> float:
        """The expected squared error of the best linear estimate."""
        cross, inverse = self.conditioned(masks)
        explained = (cross * (inverse @ cross)).sum(axis=(1, 2))
        return float(self.shares @ (np.trace(self.moments, axis1=1, axis2=2) - explained))


def flip_bits(goal: Goal, start: Array, sweeps: int) -> Array:
    """The masks `start` (count, length), improved in at most `sweeps` passes over all of them."""
    masks = np.array(start, float, order="C")
    posterior, error = _Posterior(goal, masks), goal.error(masks)
    for sweep in track(range(sweeps), "Design"):
        if sweep and masks.shape[1] <= 1024:  # rounding errors add up, and here this is cheap
            posterior = _Posterior(goal, masks)
        for index in track(range(len(masks)), "Patterns"):
            posterior.improve(index, masks[index])
        previous, error = error, goal.error(masks)
        if error > previous * (1 - _LEAST_GAIN):
            break
    return masks


class _Posterior:
    """P² and P + mask_noise, kept up to date as masks leave and return.

    Each change has low rank. Changes are collected and applied together, because a pass over a
    large matrix costs more than all else.
    """

    def __init__(self, goal: Goal, masks: Array) -> None:
        self._goal = goal
        cross, self._inverse = goal.conditioned(masks)
        self._gains = self._inverse @ cross
        terms, _, length = cross.shape
        self._bases = np.empty((terms, 2, length, length))
        for (square, plain), moments, own, gains in zip(
            self._bases, goal.moments, cross, self._gains, strict=True
        ):
            np.subtract(moments, np.matmul(own.T, gains, out=plain), out=plain)
            np.matmul(plain, plain.T, out=square)
        if goal.mask_noise is not None:
            self._bases[:, 1] += goal.mask_noise
        self._diagonals = self._bases.diagonal(axis1=2, axis2=3).copy()
        capacity = 4 * int(np.clip(length // 400, 2, 8))
        self._lefts, self._rights = np.zeros((2, terms, 2, capacity, length))
        self._rank = 0

    def improve(self, index: int, mask: Array) -> None:
        """Take mask `index` out, flip its bits in place, and put it back."""
        if self._rank + 4 > self._lefts.shape[2]:
            self._apply_changes()
        gain, row = self._gains[:, index].copy(), self._inverse[:, index].copy()
        variance = 1 / row[:, index, None]
        cross = gain * variance  # Pφ, once the mask is out
        twice = self._times_posterior(cross)
        self._change(cross, twice, 1 / variance)
        twice += cross * np.vecdot(cross, gain)[:, None]
        slopes = np.stack([twice, cross + self._mask_noise(mask)], axis=1)
        values = np.stack([np.vecdot(cross, cross), variance[:, 0]], axis=1)
        matrices = self._diagonals, self._bases, self._lefts, self._rights
        if not climb(mask, self._goal.shares, values, slopes, *matrices, self._rank):
            self._diagonals -= self._own_diagonals()
            self._rank -= 2
            return
        cross, fresh = slopes[:, 1] - self._mask_noise(mask), values[:, 1, None]
        self._change(cross, slopes[:, 0], -1 / fresh)
        # How the new reading is predicted from the others, with −1 for itself.
        link = self._gains @ mask - row * variance * (gain @ mask)[:, None]
        link[:, index] = -1
        both = np.stack([-row * variance, -link], axis=1)
        _add_products(self._gains, both, np.stack([gain, cross / fresh], axis=1))
        _add_products(self._inverse, both, np.stack([row, -link / fresh], axis=1))

    def _mask_noise(self, vectors: Array) -> Array | float:
        noise = self._goal.mask_noise
        return 0.0 if noise is None else (noise @ vectors[..., None])[..., 0]

    def _times_posterior(self, vectors: Array) -> Array:
        lefts, rights = self._lefts[:, 1, : self._rank], self._rights[:, 1, : self._rank]
        columns = vectors[..., None]
        product = self._bases[:, 1] @ columns + lefts.mT @ (rights @ columns)
        return product[..., 0] - self._mask_noise(vectors)

    def _change(self, u: Array, pu: Array, factor: Array) -> None:
        """P += factor·uuᵀ, given `pu`, which is Pu before the change."""
        rows = slice(self._rank, self._rank + 2)
        lefts, rights, scaled = self._lefts[:, :, rows], self._rights[:, :, rows], factor * u
        half = pu + scaled * (np.vecdot(u, u)[:, None] / 2)
        lefts[:, 0, 0], rights[:, 0, 0] = half, scaled
        lefts[:, 0, 1], rights[:, 0, 1] = scaled, half
        lefts[:, 1, 0], rights[:, 1, 0] = u, scaled
        self._rank += 2
        self._diagonals += self._own_diagonals()

    def _own_diagonals(self) -> Array:
        """What the latest change adds to the diagonals."""
        rows = slice(self._rank - 2, self._rank)
        return (self._lefts[:, :, rows] * self._rights[:, :, rows]).sum(axis=2)

    def _apply_changes(self) -> None:
        for side in range(2):
            _add_products(self._bases[:, side], self._lefts[:, side], self._rights[:, side])
        self._rank = 0


def _add_products(targets: Array, lefts: Array, rights: Array) -> None:
    """target += leftᵀ·right for each of a stack, in place and without a temporary."""
    for target, left, right in zip(targets, lefts, rights, strict=True):
        dgemm(1.0, right.T, left.T, 1.0, target.T, trans_b=True, overwrite_c=True)
