"""Reconstruction of one image after another, and of an image that is still arriving."""

from dataclasses import replace
from typing import Any

import numpy as np

from singlepixel.api import Prepared
from singlepixel.errors import Array
from singlepixel.patterns.patterns import Patterns
from singlepixel.result import Result
from singlepixel.solvers.registry import CORRELATIONS

OLDEST_PRIOR = 24  # images
_CHANGED = 1.3  # the factor in any of an image's traits at which it is a new scene
_MEMORY = {
    "auto": "keep_prior",
    "gaussian": "keep_prior",
    "tv": "warm_start",
    "patch": "warm_start",
}
_OF_THE_RIG = (
    *("field", "correct", "saturation", "dark", "flat", "field_of_view"),
    *("leakage", "blur", "back_and_forth", "backlash"),
)


class Video:
    """Each image starts from those before it.

    A kept prior is fitted again, and with `check` the fit is judged again, when the scene has
    changed or after `OLDEST_PRIOR` images. Only the readings decide that, never the clock.
    """

    def __init__(
        self, patterns: Patterns, method: str, *, check: bool = False, **settings: Any
    ) -> None:
        if method in _MEMORY and "model" not in settings:
            settings.setdefault(_MEMORY[method], True)
        self._prepared, self._patterns = Prepared(patterns, method, **settings), patterns
        self.previews = Previews(patterns, method, **settings)
        self._check, self._keeps_prior = check, settings.get("keep_prior", False)
        self._traits, self._age = np.zeros(0), OLDEST_PRIOR

    def next(self, readings: Array) -> Result:
        """The image of one set of readings, in which NaN is a missing one."""
        if not (self._check or self._keeps_prior):
            return _solve(self._prepared, readings)
        if self._age < OLDEST_PRIOR:
            result = _solve(self._prepared, readings)
            traits = _traits(result.image, readings, self._patterns)
            if np.all((traits <= _CHANGED * self._traits) & (self._traits <= _CHANGED * traits)):
                self._age += 1
                return result
        if self._keeps_prior:
            self._prepared = self._prepared.fresh()
        result = _solve(self._prepared, readings, check=self._check)
        self._traits, self._age = _traits(result.image, readings, self._patterns), 1
        return result


class Previews:
    """Quick images from the first patterns.

    The counts that are prepared rise by steps of √2, so all of them cost less than the whole run.
    """

    def __init__(self, patterns: Patterns, method: str, **settings: Any) -> None:
        self._patterns = patterns
        # Correlation needs no diagonalised matrix, which may be why it was chosen.
        self._method = method if method in CORRELATIONS else "tv"
        self._settings = {name: settings[name] for name in _OF_THE_RIG if name in settings}
        self._counts = np.unique(np.ceil(len(patterns) / 2 ** (np.arange(1, 64) / 2)).astype(int))
        self._prepared: dict[int, Prepared] = {}
        self._each = int(np.prod(patterns.readings_shape)) // len(patterns)

    def usable(self, arrived: int, *, by_columns: bool = False) -> int:
        """How many of the readings that have arrived a preview would use."""
        if by_columns:
            return arrived - arrived % self._patterns.frame_count
        counts = self._counts[self._counts >= min(4, self._counts[-1])] * self._each
        return int(counts[counts <= arrived].max(initial=0))

    def __call__(self, readings: Array, *, by_columns: bool = False) -> Result | None:
        """From an image's first readings, flat; None while they are too few."""
        used = readings[: self.usable(len(readings), by_columns=by_columns)]
        if np.isnan(used).all():
            return None
        shape = self._patterns.readings_shape
        seen = len(used) // shape[0] if by_columns else self._patterns.shape[1]
        if by_columns:
            used = np.pad(used, (0, shape[0] * shape[1] - len(used))).reshape(shape, order="F")
        count = used.size // self._each
        if count not in self._prepared:
            self._prepared[count] = self._prepare(self._patterns[:count])
        result = _solve(self._prepared[count], used.reshape(-1, *shape[1:]))
        result.image[:, seen:] = 0  # columns that are yet to come stay black
        return replace(result, details=result.details | {"patterns": count})

    def _prepare(self, first: Patterns) -> Prepared:
        settings = dict(self._settings)
        for name in ("dark", "flat"):
            if np.shape(settings.get(name, 0)) == self._patterns.readings_shape:
                settings[name] = settings[name][: first.frame_count]
        return Prepared(first, self._method, **settings)


def gradient(image: Array) -> Array:
    """The size of each step between neighbouring pixels, flat; one zero for a single pixel."""
    steps = np.abs(np.concatenate([np.diff(image, axis=axis).ravel() for axis in (0, 1)]))
    return steps if steps.size else np.zeros(1)


def _solve(solve: Prepared, readings: Array, *, check: bool = False) -> Result:
    missing = np.isnan(readings)
    return solve(
        np.where(missing, 0, readings), check=check, missing=missing if missing.any() else None
    )


def _traits(image: Array, readings: Array, patterns: Patterns) -> Array:
    """What a prior depends on and motion leaves alone: brightness, detail, sparsity and noise."""
    steps, sizes = gradient(image), np.abs(image)
    combine = patterns.coding.combine
    values = np.nan_to_num(combine(readings))
    misfit = np.median(np.abs(values - combine(patterns.forward(image))))
    # Without noise the misfit is rounding, which varies freely.
    misfit += 0.05 * np.median(np.abs(values - np.median(values.real)))
    return np.array([sizes.mean(), image.std(), steps.mean(), np.sqrt(np.mean(steps**2)), misfit])
