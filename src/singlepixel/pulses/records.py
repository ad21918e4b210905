"""Pulses that share a time axis."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from math import prod
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from singlepixel.errors import Array, InputError, finite_array, positive_number, require_choice
from singlepixel.files.entry import Entry
from singlepixel.files.text_tables import TextFormat

FEWEST_SAMPLES = 16
_PICOSECONDS = {"fs": 1e-3, "ps": 1.0, "ns": 1e3, "s": 1e12}
_VALUES_AT_ONCE = 2**21


@dataclass(frozen=True, kw_only=True)
class PulseFormat:
    """What to assume about a file of pulses that does not speak for itself.

    Attributes
    ----------
    key : str, optional
        The name of the array or dotTHz measurement to use, where the file holds several.
    time_step : float, optional
        In ps, for pulses without a time axis.
    time_unit : {"fs", "ps", "ns", "s"}, optional
        Of the time axis. By default its name gives it, or its step shows it to be ps or s.
    time_axis : int, optional
        The axis of the array along which time runs, where several could be.
    order : {"time", "name"}, optional
        Whether time stamps or the numbers in their names give the order of measurements.
    layout : {"frames-last", "transposed"}, optional
        Whether the pulses go mask by mask, or position by position.
    text : TextFormat, optional
        What to assume about a text table.
    """

    key: str | None = None
    time_step: float | None = None
    time_unit: str | None = None
    time_axis: int | None = None
    order: str | None = None
    layout: str | None = None
    text: TextFormat | None = None

    def __post_init__(self) -> None:
        if self.time_step is not None:
            positive_number(self.time_step, "the time step")
        for name, value, choices in (
            ("time unit", self.time_unit, tuple(_PICOSECONDS)),
            ("order", self.order, ("time", "name")),
            ("layout", self.layout, ("frames-last", "transposed")),
        ):
            if value is not None:
                require_choice(value, name, choices)


@dataclass(frozen=True)
class Pulses:
    """Pulses on one time axis, in memory or still in their file. Make them with `from_arrays`."""

    values: Entry
    axis: int
    start: float
    step: float
    name: str = "pulses"
    metadata: dict[str, Any] = field(default_factory=dict)
    reference: "Pulses | None" = None

    def __post_init__(self) -> None:
        if self.values.dtype.kind not in "iuf" or self.samples < FEWEST_SAMPLES:
            raise InputError(
                f"Expected real pulses of at least {FEWEST_SAMPLES} samples in {self.name}, found "
                f"{self.samples} of {self.values.dtype}. Check that it holds the time-domain field."
            )

    @classmethod
    def from_arrays(
        cls, times: ArrayLike, field: ArrayLike, *, reference: "Pulses | None" = None
    ) -> "Pulses":
        """Pulses from their times (samples,), in ps, and their field (..., samples).

        `reference` is the pulse through the open aperture, on a time axis of its own.
        """
        axis, values = finite_array(times, "times"), finite_array(field, "the field")
        if axis.ndim != 1 or values.shape[-1:] != axis.shape:
            raise InputError(
                f"Expected a time for each sample along the field's last axis, found shapes "
                f"{axis.shape} and {values.shape}."
            )
        timing = even_times(axis, "the times", "ps")
        layout = {"layout": "frames-last"}
        return cls(Entry.of(values), values.ndim - 1, *timing, "pulses", layout, reference)

    @property
    def samples(self) -> int:
        return self.values.shape[self.axis]

    @property
    def shape(self) -> tuple[int, ...]:
        """The shape of the array of pulses, without time."""
        return self.values.shape[: self.axis] + self.values.shape[self.axis + 1 :]

    @property
    def count(self) -> int:
        return prod(self.shape)

    @property
    def times(self) -> Array:
        """(samples,), in ps."""
        return self.start + self.step * np.arange(self.samples)

    def cuts(self) -> list[tuple[slice, ...]]:
        """Slices that take all pulses in order, a few at a time."""
        whole = (slice(None),) * len(self.values.shape)
        outer = [at for at, side in enumerate(self.values.shape) if side > 1 and at != self.axis]
        if not outer:
            return [whole]
        at, side = outer[0], self.values.shape[outer[0]]
        size = max(1, _VALUES_AT_ONCE * side // self.values.size)
        return [(*whole[:at], slice(i, i + size), *whole[at + 1 :]) for i in range(0, side, size)]

    def pieces(self) -> Iterator[Array]:
        """Yield the pulses in order, as (few, samples)."""
        assert self.values.part is not None
        for cut in self.cuts():
            piece = np.moveaxis(self.values.part(cut), self.axis, -1).reshape(-1, self.samples)
            yield finite_array(piece, f"pulses in {self.name}")


def is_even(times: Array) -> bool:
    """Whether a series has even steps. Times rounded for a text file are off by part of a step."""
    if len(times) < FEWEST_SAMPLES or times.dtype.kind == "c" or times[0] == times[-1]:
        return False
    line, step = np.linspace(float(times[0]), float(times[-1]), len(times), retstep=True)
    return bool((abs(times - line) <= 0.4 * abs(step)).all())


def even_times(times: Array, name: str, unit: str | None, heading: str = "") -> tuple[float, float]:
    """The start and the step of a time axis, in ps."""
    times = times.ravel()
    if not is_even(times):
        raise InputError(
            f"Expected at least {FEWEST_SAMPLES} evenly spaced times in {name}, found "
            f"{len(times)} that are not. Restore missing rows, or resample the pulses."
        )
    # A fitted line is not moved by the rounding of the first and last time.
    middle = np.arange(len(times)) - (len(times) - 1) / 2
    mean = times.mean(dtype=float)
    step = float(middle @ (times - mean) / (middle @ middle))
    words = re.findall(r"[^\W\d_]+", heading.casefold())
    if {"mm", "um", "μm"} & {*words} and unit is None:
        raise InputError(
            f"Expected times in {name}, found a delay line's positions ({heading!r}). Convert "
            "them to ps: 6.671 ps for each mm of a stage that the beam passes twice."
        )
    unit = unit or next((word for word in words[1:] if word in _PICOSECONDS), None)
    if unit is None and not (1e-3 < abs(step) < 0.9 or 1e-15 < abs(step) < 1e-12):
        raise InputError(
            f"Expected times in ps or s in {name}, found steps of {step:.3g}. Pass --time-unit, "
            "or --time-step if they only count the samples."
        )
    scale = _PICOSECONDS[unit or ("s" if abs(step) < 1e-12 else "ps")]
    return float(mean + step * middle[0]) * scale, step * scale
