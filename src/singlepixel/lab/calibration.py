"""What was measured without a sample: the dark readings, the flat field and the field of view."""

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike

from singlepixel.errors import Array, InputError, finite_array
from singlepixel.patterns.patterns import Patterns
from singlepixel.solvers.base import Estimate
from singlepixel.solvers.readings import checked_readings

_UNLIT = 0.02  # of the beam's peak; below it a transmission would be mostly noise


def spread(values: ArrayLike, name: str, shape: tuple[int, ...]) -> Array:
    """`values` as finite numbers, broadcast to `shape`."""
    array = finite_array(values, name)
    try:
        return np.broadcast_to(array, shape)
    except ValueError:
        raise InputError(
            f"Expected {name} with a shape that broadcasts to {shape}, found {array.shape}."
        ) from None


class Calibration:
    def __init__(
        self,
        patterns: Patterns,
        dark: ArrayLike | None,
        flat: ArrayLike | None,
        field_of_view: ArrayLike | None,
    ) -> None:
        self._shape = patterns.readings_shape
        self._dark = None if dark is None else finite_array(dark, "dark")
        self.flat = None if flat is None else checked_readings(flat, patterns, "flat")
        self.field_of_view = None if field_of_view is None else _inside(field_of_view, patterns)
        self._latest: tuple[Array, Array] | None = None

    def without_dark(self, readings: Array, batch: tuple[int, ...]) -> tuple[Array, Array | None]:
        """The flat batch less a dark run, and each image's dark level if that is known."""
        if (dark := self._dark) is None:
            return readings, None
        if np.iscomplexobj(dark) and not np.iscomplexobj(readings):
            raise InputError("Expected a real dark reference, as the readings are. Check the file.")
        if dark.shape[-len(self._shape) :] != self._shape:
            return readings, spread(dark, "dark", batch).ravel()
        if dark.shape == batch:
            raise InputError(
                f"A dark of shape {dark.shape} could be a dark run or one level for each image. "
                "Give it the readings' whole shape."
            )
        run = spread(dark, "dark", batch + self._shape).reshape(readings.shape)
        return readings - run, np.zeros(len(readings))

    def flats(self, batch: tuple[int, ...], *, is_complex: bool) -> tuple[Array | None, Array]:
        """The empty beam's runs less the dark, and which of them belongs to each image."""
        if (flat := self.flat) is None:
            return None, np.zeros(0, int)
        if np.iscomplexobj(flat) and not is_complex:
            raise InputError("Expected a real flat run, as the readings are. Check the file.")
        rank, dark = len(self._shape), self._dark
        own = flat.shape[:-rank]
        spread(np.zeros(own), "flat's leading axes", batch)
        if dark is not None:
            is_run = dark.shape[-rank:] == self._shape
            own = np.broadcast_shapes(own, dark.shape[:-rank] if is_run else dark.shape)
            flat = flat - (dark if is_run else dark.reshape(*dark.shape, *(1,) * rank))
        runs = flat.reshape(-1, *self._shape).astype(complex if is_complex else float)
        return runs, np.broadcast_to(np.arange(len(runs)).reshape(own), batch).ravel()

    def flatten(
        self, whole: Estimate, runs: Array, index: Array, image: Callable[[Array], Array]
    ) -> None:
        """Divide `whole` by the `image` of its run of the empty beam. Unlit pixels become zero."""
        latest = self._latest
        if latest is None or not np.array_equal(latest[0], runs):
            self._latest = latest = runs, image(runs)
        beams = latest[1]
        peaks = np.abs(beams).max(axis=(1, 2), keepdims=True)
        if not peaks.all():
            raise InputError("Expected light in the flat field, found none. Check the reference.")
        lit = np.abs(beams) > _UNLIT * peaks
        factor = (lit / np.where(lit, beams, 1))[index]
        whole.image = whole.image * factor
        whole.std = None if whole.std is None else whole.std * np.abs(factor)
        if "inverse" in whole.details:
            whole.details["inverse"] = whole.details["inverse"] * factor
        whole.details["unlit"] = ~lit[index]


def _inside(field_of_view: ArrayLike, patterns: Patterns) -> Array:
    marks = finite_array(field_of_view, "field_of_view")
    if marks.shape != patterns.shape or np.iscomplexobj(marks) or not marks.max() > 0:
        raise InputError(
            f"Expected a field of view of shape {patterns.shape} that is true or bright inside, "
            f"found shape {marks.shape} with a largest value of {marks.max()}."
        )
    return marks > marks.max() / 2
