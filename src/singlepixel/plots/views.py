"""Which images of a batch are shown, what they are called, and which way up they are."""

from collections.abc import Iterator, Mapping, Sequence
from math import prod
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from singlepixel.errors import Array, InputError, finite_array, require_choice
from singlepixel.lengths import Pitch, parse_pitch
from singlepixel.plots.levels import images
from singlepixel.result import Result

Slices = int | slice | Sequence[int]

BAND_UNITS = {"frequencies": "THz", "wavelengths": "nm"}
_FLIPS = {"none": (), "left-right": (1,), "up-down": (0,), "both": (0, 1)}


class View:
    """Some images of a result or an array, with the options of `plots.figure`.

    They are read one at a time, so a result's arrays may be HDF5 data sets larger than memory.

    Attributes
    ----------
    image : (..., height, width)
        The whole source.
    chosen : (count,)
        Indices into its flattened leading axes.
    shape, pitch : (height, width)
        Once turned; the pitch in millimetres, or None.
    """

    def __init__(
        self,
        source: Result | ArrayLike,
        *,
        pitch: Pitch | None = None,
        flip: str = "none",
        rotate: int = 0,
        slices: Slices | None = None,
        at: ArrayLike | None = None,
    ) -> None:
        require_choice(flip, "flip", _FLIPS)
        if rotate not in range(-360, 361, 90):
            raise InputError(f"Expected a rotation of 0, 90, 180 or 270 degrees, found {rotate!r}.")
        self.image = source.image if isinstance(source, Result) else images(source)
        self.details: Mapping[str, Any] = source.details if isinstance(source, Result) else {}
        self.is_complex = self.image.dtype.kind == "c"
        self._flip, self._turns = _FLIPS[flip], int(rotate) // 90
        order = -1 if self._turns % 2 else 1
        self.shape = self.image.shape[-2:][::order]
        self.pitch = None if pitch is None else parse_pitch(pitch)[::order]
        self._batch = self.image.shape[:-2] or (1,)
        self.total = prod(self._batch)
        self.is_whole = slices is None and at is None
        if slices is not None and at is not None:
            raise InputError("Expected the slices by number or by `at`, found both. Give one.")
        self.chosen = self._numbered(slices) if at is None else self._nearest(at)

    def read(self, array: Any = None) -> Iterator[Array]:
        """The chosen images, not yet turned: the source's, or those of an `array` of its shape."""
        array = self.image if array is None else array
        for index in zip(*np.unravel_index(self.chosen, self._batch), strict=True):
            yield images(array[index[: array.ndim - 2]])

    def turn(self, image: Array) -> Array:
        """Flip (height, width), and then rotate it."""
        return np.rot90(np.flip(image, self._flip), self._turns)

    def bands(self) -> dict[str, Array]:
        """The frequencies or wavelengths of the chosen images, by name, where they are known."""
        return {name: values[self.chosen] for name, values in self._bands().items()}

    def labels(self) -> list[str]:
        """What tells the chosen images apart."""
        indices = np.transpose(np.unravel_index(self.chosen, self._batch)).tolist()
        for name, values in self.bands().items():
            return [
                ", ".join([f"{value:.4g} {BAND_UNITS[name]}", *map(str, index[1:])])
                for value, index in zip(values, indices, strict=True)
            ]
        return [f"image {', '.join(map(str, index))}" * (self.total > 1) for index in indices]

    def _bands(self) -> dict[str, Array]:
        return {
            name: np.repeat(self.details[name], self.total // self._batch[0])
            for name in BAND_UNITS
            if name in self.details and np.size(self.details[name]) == self._batch[0]
        }

    def _numbered(self, slices: Slices | None) -> Array:
        every = np.arange(self.total)
        if slices is None:
            return every
        try:
            chosen = every[slices if isinstance(slices, slice) else np.ravel(slices)]
        except (IndexError, TypeError, ValueError):
            chosen = every[:0]
        if not chosen.size:
            raise InputError(
                f"Expected slices among the images 0 to {self.total - 1}, found {slices!r}."
            )
        return chosen

    def _nearest(self, at: ArrayLike) -> Array:
        wanted = finite_array(at, "`at`").ravel()
        for name, values in self._bands().items():
            low, high = values.min(), values.max()
            if wanted.min() < 0.95 * low or wanted.max() > 1.05 * high:
                raise InputError(
                    f"Expected {name} from {low:.4g} to {high:.4g} {BAND_UNITS[name]}, found "
                    f"{', '.join(f'{value:g}' for value in wanted)}."
                )
            nearest = values[abs(values - wanted[:, None]).argmin(axis=1)]
            return np.concatenate([np.flatnonzero(values == value) for value in nearest])
        raise InputError(
            "Expected a result with frequencies or wavelengths for `at`, found neither. Choose "
            "by number with --slices (slices= in Python)."
        )
