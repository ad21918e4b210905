"""Rows of a cyclic S-matrix from twin primes, each a window of one plate. They need no matrix."""

from functools import lru_cache
from itertools import count
from math import isqrt
from typing import Self

import numpy as np

from singlepixel.errors import Array, InputError, image_shape, require_choice
from singlepixel.patterns.operator import Modes, Operator
from singlepixel.patterns.subset import (
    checked_indices,
    require_listable,
    require_transform_size,
    scatter,
)
from singlepixel.patterns.tensors import beside, is_complex, is_tensor, library, product

ORDERS = ("natural", "raster", "scattered")
# Multiples of 1/g and 1/g², for the plastic number g, fill a square evenly (Roberts' R2 sequence).
_PLASTIC = 1.324717957244746


def _is_twin(p: int) -> bool:
    """Whether p and p + 2 are prime."""
    return p > 2 and all(n % k for n in (p, p + 2) for k in range(2, isqrt(n) + 1))


def twin_shape(size: object) -> tuple[int, int]:
    """(height, width) from a shape, from the smaller prime p, or from the pixels p·(p + 2)."""
    shape = image_shape(size)
    found = f"{shape[0]}×{shape[1]}"
    if np.ndim(np.asarray(size, object)) == 0:
        found, root = str(shape[0]), isqrt(shape[0] + 1)
        p = root - 1 if root**2 == shape[0] + 1 and root > 3 else shape[0]
        shape = p, p + 2
    require_transform_size(shape)
    p = min(shape)
    if max(shape) == p + 2 and _is_twin(p):
        return shape
    below = [n for n in range(p + 1) if _is_twin(n)][-1:]
    nearest = [*below, next(n for n in count(p + 1) if _is_twin(n))]
    raise InputError(
        f"Expected sides that are twin primes for cyclic patterns, found {found}. Use "
        f"{' or '.join(f'{n}x{n + 2}' for n in nearest)}, or Fourier patterns, which fit any size."
    )


def shift_order(shape: tuple[int, int], order: str) -> Array:
    """Every row of the S-matrix, in the named order."""
    require_choice(order, "order", ORDERS)
    rows = np.arange(shape[0] * shape[1])
    down, across = rows % shape[0], rows % shape[1]
    if order == "raster":
        return np.lexsort((across, down))
    if order == "scattered":
        return ((down / _PLASTIC + across / _PLASTIC**2) % 1).argsort(kind="stable")
    return rows


@lru_cache(maxsize=8)
def _legendre(p: int, single: bool = False) -> Array:
    """The matrix of Legendre's symbols of i + j, modulo the prime p."""
    symbols, at = np.full(p, -1.0), np.arange(p)
    symbols[at**2 % p] = 1
    symbols[0] = 0
    return symbols[(at[:, None] + at) % p].astype(np.float32 if single else float)


def _correlate(images: Array) -> Array:
    """The whole of S, for real (..., p, p + 2).

    The first pattern is (1 − Lp ⊗ Lq)/2, but for an open first row and a closed first column.
    Two small matrix products are several times faster than FFTs of prime lengths.
    """
    p, q = images.shape[-2:]
    xp, single = library(images), images.dtype == np.float32
    opposite = xp.roll(xp.flip(images, (-2, -1)), (1, 1), (-2, -1))
    rows, columns = opposite.sum(-1, keepdims=True), opposite.sum(-2, keepdims=True)
    result = beside(images, _legendre(p, single)) @ images @ beside(images, _legendre(q, single))
    result += opposite
    result += columns
    result -= rows + rows.sum(-2, keepdims=True)
    result *= -0.5
    return result


class CyclicOperator(Operator):
    """The 0/1 rows `indices` of S[j, i] = s[(i + j) mod N].

    Pixel i is at (i mod height, i mod width), so row j is the first one shifted by
    (j mod height, j mod width), and S is a periodic correlation. `shifts` holds those, flat.
    """

    kind = "transform"

    def __init__(self, shape: tuple[int, int], indices: Array) -> None:
        self.shape, self.count = twin_shape(shape), indices.size
        self.indices = checked_indices(indices, self.pixels)
        self.shifts = self.indices % shape[0] * shape[1] + self.indices % shape[1]
        self.overlap = (self.pixels + 1) / 4  # S·Sᵀ is this times I + J

    def plate(self) -> Array:
        """The (2·height − 1, 2·width − 1) mask, True where open, whose windows are the patterns."""
        p, q = sorted(self.shape)
        tile = np.outer(_legendre(p)[0], _legendre(q)[0]) != 1
        tile[:, 0] = False
        return np.tile(tile if self.shape[0] == p else tile.T, (2, 2))[:-1, :-1]

    def correlate(self, images: Array, dtype: type = float) -> Array:
        """The whole of S, which is symmetric, from (..., height, width) to the same."""
        if is_complex(images):
            return self.correlate(images.real) + 1j * self.correlate(images.imag)
        images = images if is_tensor(images) else images.astype(dtype, copy=False)
        return _correlate(images) if self.shape[0] < self.shape[1] else _correlate(images.mT).mT

    def forward(self, images: Array) -> Array:
        return self.correlate(images).reshape(*images.shape[:-2], -1)[..., self.shifts]

    def adjoint(self, values: Array) -> Array:
        grid = scatter(self.shifts, values, self.pixels)
        return self.correlate(grid.reshape(*values.shape[:-1], *self.shape))

    def rows(self) -> Array:
        require_listable(self, 5)
        windows = np.lib.stride_tricks.sliding_window_view(self.plate(), self.shape)
        return windows[np.divmod(self.shifts, self.shape[1])].astype(np.float32)

    def take(self, chosen: Array) -> Self:
        return type(self)(self.shape, self.indices[chosen])

    def modes(self, weights: Array | None = None) -> "CyclicModes":
        return CyclicModes(self, np.ones(self.count) if weights is None else weights)


class CyclicModes(Modes):
    """The first mode is the sum of the patterns, and the others are each close to one pattern.

    Uneven weights couple the first mode weakly to the rest. `strength` leaves that out, but the
    amplitudes and the data step are exact.

    Attributes
    ----------
    rows : CyclicOperator
        The distinct patterns that were measured.
    weights : (rows.count,)
    """

    def __init__(self, operator: CyclicOperator, weights: Array) -> None:
        self._operator = operator
        total = scatter(operator.indices, weights, operator.pixels)
        self._share = weights / np.maximum(total[operator.indices], 1e-300)
        self.rows = CyclicOperator(operator.shape, np.flatnonzero(total))
        self.weights = total[self.rows.indices]
        self.strength = operator.overlap * self.weights
        self.strength[0] = operator.overlap * (1 + self.rows.count) * self.weights.mean()
        self._lengths = np.full(self.rows.count, operator.overlap**0.5)
        self._lengths[0] *= (1 + self.rows.count) ** 0.5
        self._mirror = np.full(self.rows.count, self.rows.count**-0.5)
        self._mirror[0] += 1

    def _reflect(self, values: Array) -> Array:
        """Householder's reflection, which swaps the readings' mean with the first of them."""
        return values - (product(values, self._mirror) / self._mirror[0])[..., None] * self._mirror

    def readings(self, amplitudes: Array) -> Array:
        """The readings of `rows` that have these amplitudes."""
        return self._reflect(amplitudes * self._lengths)

    def amplitudes(self, values: Array) -> Array:
        merged = scatter(self._operator.indices, values * self._share, self._operator.pixels)
        return self._reflect(merged[..., self.rows.indices]) / self._lengths

    def synthesise(self, amplitudes: Array) -> Array:
        return self.rows.adjoint(self._reflect(amplitudes / self._lengths))

    def pull(self, planes: Array, amplitudes: Array, rho: Array) -> None:
        # A·Aᵀ + ρ/W is diagonal but for one constant, so Sherman and Morrison's formula inverts it.
        overlap = self.rows.overlap
        inverse = 1 / (overlap + rho[:, None, None] / self.weights)
        whole = self.rows.correlate(planes, np.float32).reshape(*planes.shape[:2], -1)
        gap = (self.readings(amplitudes) - whole[..., self.rows.shifts]) * inverse
        common = gap.sum(-1, keepdims=True) / (1 / overlap + inverse.sum(-1, keepdims=True))
        whole[:] = 0
        whole[..., self.rows.shifts] = gap - common * inverse
        planes += self.rows.correlate(whole.reshape(planes.shape), np.float32)
