"""A subset of the Fourier transform, as real cosine and sine rows. It never needs its matrix."""

from typing import Self

import numpy as np
import scipy.fft

from singlepixel.errors import Array
from singlepixel.patterns.operator import Modes, Operator
from singlepixel.patterns.subset import (
    checked_indices,
    require_listable,
    require_transform_size,
    scatter,
)
from singlepixel.patterns.tensors import is_complex, is_tensor, library


def signed_frequencies(shape: tuple[int, int], flat: Array) -> tuple[Array, Array]:
    """Cycles along the height and the width, of either sign, at these places of a flat 2-D FFT."""
    (u, v), (height, width) = np.divmod(flat, shape[1]), shape
    return u - height * (2 * u > height), v - width * (2 * v > width)


def _is_mirrored(shape: tuple[int, int], u: Array, v: Array) -> Array:
    """Whether a frequency lies in the half of the plane that repeats the other half."""
    return np.where(2 * v % shape[1] == 0, u < 0, v < 0)


def half_plane(shape: tuple[int, int]) -> Array:
    """One of each pair of opposite frequencies, as places in a flat 2-D FFT, the lowest first."""
    height, width = shape
    u, v = signed_frequencies(shape, np.arange(height * width))
    kept = np.flatnonzero(~_is_mirrored(shape, u, v))
    return kept[((u[kept] * width) ** 2 + (v[kept] * height) ** 2).argsort(kind="stable")]


class FourierOperator(Operator):
    """Row 2f is cos θ and row 2f + 1 is −sin θ, for the frequency at place f of a flat 2-D FFT.

    For a real image they give the real and the imaginary part of NumPy's transform.

    Attributes
    ----------
    slots, signs : (count,)
        Each row is `sign` times one real number of the half spectrum that `rfft2` gives. The sine
        of a frequency that is its own opposite vanishes, and has the sign 0.
    """

    kind = "transform"

    def __init__(self, shape: tuple[int, int], indices: Array) -> None:
        require_transform_size(shape)
        self.shape, self.count = shape, indices.size
        self.indices = checked_indices(indices, 2 * self.pixels)
        height, width = shape
        self.half = height, width // 2 + 1
        (u, v), sine = self.frequencies, self.indices % 2
        turn = np.where(_is_mirrored(shape, u, v), -1, 1)
        self.slots = 2 * (turn * u % height * self.half[1] + turn * v) + sine
        self._alone = (2 * u % height == 0) & (2 * v % width == 0)
        self.signs = np.where(sine, turn * ~self._alone, 1.0)

    @classmethod
    def at(cls, shape: tuple[int, int], places: Array) -> Self:
        """Both rows of each frequency."""
        return cls(shape, (2 * places[:, None] + np.arange(2)).ravel())

    @property
    def frequencies(self) -> tuple[Array, Array]:
        """Each row's cycles along the height and the width."""
        return signed_frequencies(self.shape, self.indices // 2)

    @property
    def coefficients(self) -> int:
        return int(np.count_nonzero(self.signs))

    def to_slots(self, images: Array) -> Array:
        """The half spectrum as real numbers, flat. It is linear in complex images too."""
        if np.iscomplexobj(images):
            return self.to_slots(images.real) + 1j * self.to_slots(images.imag)
        spectrum = np.ascontiguousarray(scipy.fft.rfft2(images))
        return spectrum.view(spectrum.real.dtype).reshape(*images.shape[:-2], -1)

    def from_slots(self, slots: Array) -> Array:
        """The adjoint of `to_slots`."""
        if is_complex(slots):
            return self.from_slots(slots.real) + 1j * self.from_slots(slots.imag)
        if is_tensor(slots):  # a GPU's real transform needs a symmetry that these slots lack
            half = (slots[..., ::2] + 1j * slots[..., 1::2]).reshape(*slots.shape[:-1], *self.half)
            return library(slots).fft.ifft2(half, self.shape, norm="forward").real
        pairs = np.array(slots, order="C").view(np.result_type(slots, np.complex64))
        spectrum = pairs.reshape(*slots.shape[:-1], *self.half)
        spectrum[..., 1 : (self.shape[1] + 1) // 2] *= 0.5  # `irfft2` adds these columns' mirrors
        return scipy.fft.irfft2(spectrum, self.shape, norm="forward", overwrite_x=True)

    def scatter(self, values: Array) -> Array:
        """Lay one value for each row out on the slots."""
        return scatter(self.slots, values, 2 * self.half[0] * self.half[1])

    def lengths(self) -> Array:
        """The norm of the row in each slot."""
        return np.sqrt(self.pixels / np.where(self.scatter(self._alone) > 0, 1, 2))

    def forward(self, images: Array) -> Array:
        precise = images.astype(np.result_type(images, float), copy=False)
        return self.to_slots(precise)[..., self.slots] * self.signs

    def adjoint(self, values: Array) -> Array:
        return self.from_slots(self.scatter(values * self.signs))

    def rows(self) -> Array:
        require_listable(self, 24)
        down, across = (
            np.exp(-2j * np.pi * (np.outer(cycles, np.arange(side)) % side) / side)
            for cycles, side in zip(self.frequencies, self.shape, strict=True)
        )
        down *= (np.where(self.indices % 2, -1j, 1) * np.abs(self.signs))[:, None]
        return (down[:, :, None] * across[:, None, :]).real.clip(-1, 1)

    def take(self, chosen: Array) -> Self:
        return type(self)(self.shape, self.indices[chosen])

    def modes(self, weights: Array | None = None) -> "FourierModes":
        return FourierModes(self, np.ones(self.count) if weights is None else weights)


class FourierModes(Modes):
    """The modes are the rows, normalised, in their slots."""

    def __init__(self, operator: FourierOperator, weights: Array) -> None:
        self._operator, self.lengths = operator, operator.lengths()
        total = operator.scatter(weights * operator.signs**2)
        self.strength = total * self.lengths**2
        self._share = weights * operator.signs / np.maximum(total[operator.slots], 1e-300)
        self._single = self.strength.astype(np.float32), (1 / self.lengths).astype(np.float32)

    def frequencies(self) -> tuple[Array, Array]:
        """Each mode's cycles along the height and the width, without their signs."""
        height, columns = self._operator.half
        u, v = np.divmod(np.arange(len(self.strength)) // 2, columns)
        return np.minimum(u, height - u), v

    def analyse(self, images: Array) -> Array:
        """V·images."""
        return self._operator.to_slots(images) / self.lengths

    def amplitudes(self, values: Array) -> Array:
        return self._operator.scatter(values * self._share) / self.lengths

    def synthesise(self, amplitudes: Array) -> Array:
        return self._operator.from_slots(amplitudes / self.lengths)

    def pull(self, planes: Array, amplitudes: Array, rho: Array) -> None:
        strength, unit = self._single
        gap = amplitudes - self._operator.to_slots(planes) * unit
        gap *= unit * strength / (strength + rho[:, None, None])
        planes += self._operator.from_slots(gap)
