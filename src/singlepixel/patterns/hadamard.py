"""A subset of the Hadamard transform, which never needs its matrix."""

from typing import Self

import numpy as np

from singlepixel.errors import Array, InputError
from singlepixel.patterns import walsh
from singlepixel.patterns.operator import Modes, Operator
from singlepixel.patterns.subset import (
    checked_indices,
    require_listable,
    require_transform_size,
    scatter,
)


def require_hadamard_shape(shape: tuple[int, int]) -> None:
    """Refuse sides that are not powers of two, and images past the size limit."""
    found = f"{shape[0]}×{shape[1]}"
    if any(side & (side - 1) for side in shape):
        raise InputError(
            f"Expected sides that are powers of two for Hadamard patterns, found {found}. "
            "Round each to 32, 64, 128, ..., or use Fourier or speckle patterns."
        )
    require_transform_size(shape)


class HadamardOperator(Operator):
    """The ±1 rows `indices` of Sylvester's matrix, each reshaped row-major."""

    kind = "transform"

    def __init__(self, shape: tuple[int, int], indices: Array) -> None:
        require_hadamard_shape(shape)
        self.shape, self.count = shape, indices.size
        self.indices = checked_indices(indices, self.pixels)

    def forward(self, images: Array) -> Array:
        return walsh.transform(images.reshape(*images.shape[:-2], -1))[..., self.indices]

    def adjoint(self, values: Array) -> Array:
        return walsh.transform(self.scatter(values), overwrite=True).reshape(
            *values.shape[:-1], *self.shape
        )

    def scatter(self, values: Array) -> Array:
        """Lay coefficients out on the whole transform. Repeats of a pattern add up."""
        return scatter(self.indices, values, self.pixels)

    def rows(self) -> Array:
        require_listable(self, 4)
        row, column = np.divmod(self.indices, self.shape[1])
        down, across = walsh.sylvester(row, self.shape[0]), walsh.sylvester(column, self.shape[1])
        return down[:, :, None] * across[:, None, :]

    def take(self, chosen: Array) -> Self:
        return type(self)(self.shape, self.indices[chosen])

    def modes(self, weights: Array | None = None) -> "HadamardModes":
        return HadamardModes(self, np.ones(self.count) if weights is None else weights)


class HadamardModes(Modes):
    """The modes are all the patterns, normalised, in Sylvester's order."""

    def __init__(self, operator: HadamardOperator, weights: Array) -> None:
        self._operator = operator
        total = operator.scatter(weights)
        self.strength = total * operator.pixels
        self._strength32 = self.strength.astype(np.float32)
        self._share = weights / np.maximum(total[operator.indices], 1e-300) / operator.pixels**0.5

    def amplitudes(self, values: Array) -> Array:
        return self._operator.scatter(values * self._share)

    def synthesise(self, amplitudes: Array) -> Array:
        images = walsh.transform(amplitudes / self._operator.pixels**0.5, overwrite=True)
        return images.reshape(*amplitudes.shape[:-1], *self._operator.shape)

    def invert(self, values: Array) -> Array:
        return self._operator.adjoint(values * (self._share / self._operator.pixels**0.5))

    def pull(self, planes: Array, amplitudes: Array, rho: Array) -> None:
        walsh.pull(planes.reshape(amplitudes.shape), amplitudes, self._strength32, rho)
