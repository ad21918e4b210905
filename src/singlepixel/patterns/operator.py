"""What every kind of patterns supplies to the solvers."""

from abc import ABC, abstractmethod
from math import prod
from typing import ClassVar, Self

from singlepixel.errors import Array


class Modes(ABC):
    """The singular modes of weighted patterns: AᴴWA = Vᴴ·diag(strength)·V, with VVᴴ = I.

    In these modes a measurement is `amplitudes = V·image + noise`, with independent noise of
    variance σ²/strength. A strength of zero marks a mode that was not measured.
    """

    strength: Array

    @abstractmethod
    def amplitudes(self, values: Array) -> Array:
        """The least-squares amplitude of each mode, from a batch of coefficients."""

    @abstractmethod
    def synthesise(self, amplitudes: Array) -> Array:
        """Vᴴ·amplitudes, as a batch of images."""

    def invert(self, values: Array) -> Array:
        """The least-squares images of least energy, from a batch of coefficients."""
        return self.synthesise(self.amplitudes(values))

    @abstractmethod
    def pull(self, planes: Array, amplitudes: Array, rho: Array) -> None:
        """The data step, in place: replace v by argmin ‖W^½(Ax − y)‖² + ρ‖x − v‖².

        `planes` is float32 (batch, parts, height, width) and `amplitudes` float32
        (batch, parts, *strength.shape), where the parts are real, or real and imaginary.
        `rho` is float32 (batch,), above zero.
        """


class Operator(ABC):
    """The linear map A from an image to one signed or complex coefficient per pattern."""

    kind: ClassVar[str]
    shape: tuple[int, int]
    count: int
    is_complex: bool = False

    @property
    def values_shape(self) -> tuple[int, ...]:
        """The shape of one image's coefficients."""
        return (self.count,)

    @property
    def coefficients(self) -> int:
        """How many numbers are measured."""
        return prod(self.values_shape)

    @property
    def pixels(self) -> int:
        return self.shape[0] * self.shape[1]

    @abstractmethod
    def forward(self, images: Array) -> Array:
        """A·x, for (..., height, width)."""

    @abstractmethod
    def adjoint(self, values: Array) -> Array:
        """Aᴴ·y, for (..., *values_shape)."""

    @abstractmethod
    def rows(self) -> Array:
        """The patterns themselves: (count, height, width), or a scan's (count, height)."""

    @abstractmethod
    def take(self, chosen: Array) -> Self:
        """The operator of the patterns with these indices."""

    @abstractmethod
    def modes(self, weights: Array | None = None) -> Modes:
        """Diagonalise A under `weights` (of `values_shape`; None for even weights)."""
