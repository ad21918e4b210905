"""Tables that hold pulses beside their times."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np

from singlepixel.errors import Array, InputError
from singlepixel.files.dotthz import TIME_NAME
from singlepixel.files.entry import Entry
from singlepixel.files.layouts import counts_rows
from singlepixel.pulses.records import FEWEST_SAMPLES, PulseFormat, Pulses, even_times, is_even

_ALL = slice(None)
_SMALL = 2**16  # values that are read faster at once than in parts


def table_pulses(
    entry: Entry, where: str, form: PulseFormat, is_reference: Callable[[str], bool]
) -> Pulses | None:
    """The pulses of a table whose columns, or rows, include their times; None if they do not."""
    seen = Entry.of(entry.load()) if entry.size <= _SMALL else entry
    found = ((axis, _clocks(seen, axis, entry.headings)) for axis in (0, 1))
    axis, clocks = next((each for each in found if each[1]), (0, []))
    if not clocks:
        return None
    samples, width = entry.shape[axis], entry.shape[1 - axis]
    names = entry.headings if axis == 0 and entry.headings else ("",) * width
    series = {at: _columns(seen, axis, np.array([at]), (_ALL, _ALL))[:, 0] for at in clocks}
    fields = [at for at in range(width) if at not in series]
    clocks = [at for at in clocks if not counts_rows(series[at])] or clocks
    references = [at for at in fields if is_reference(names[at])]
    references = references if len(references) < len(fields) else []

    def pulses(chosen: list[int]) -> Pulses:
        # Spreadsheets often give each pulse a column of times of its own, to its left.
        own = sorted({clocks[max(0, int(np.searchsorted(clocks, at)) - 1)] for at in chosen})
        if not own or any((series[at] != series[own[0]]).any() for at in own[1:]):
            raise InputError(
                f"Expected pulses on one time axis in {where}, found {len(own)} axes with pulses. "
                "Save each pulse with its times in a file of its own, all in one folder."
            )
        if form.time_step:
            timing = 0.0, form.time_step
        else:
            timing = even_times(series[own[0]], where, form.time_unit, names[own[0]])
        part = partial(_columns, entry, axis, np.array(chosen))
        headings = tuple(names[at] for at in chosen)
        load = partial(part, (_ALL, _ALL))
        values = Entry((samples, len(chosen)), entry.dtype, load, headings, part=part)
        return Pulses(values, 0, *timing, where)

    sample = pulses([at for at in fields if at not in references])
    return replace(sample, reference=pulses(references) if references else None)


def _clocks(entry: Entry, axis: int, headings: tuple[str, ...]) -> list[int]:
    """The series along `axis` that are times."""
    if entry.shape[axis] < FEWEST_SAMPLES:
        return []
    every = np.arange(entry.shape[1 - axis])
    top = _columns(entry, axis, every, (slice(FEWEST_SAMPLES), _ALL)).T
    named = [axis == 0 and bool(TIME_NAME.fullmatch(name)) for name in headings]
    steps = np.diff(top.real)
    one_way = (steps >= 0).all(axis=1) | (steps <= 0).all(axis=1)
    clocks = []
    for at in np.flatnonzero(one_way & steps.any(axis=1)).tolist():
        # Uneven times count where the table's form shows what they are, and are refused later.
        is_named = at < len(named) and named[at]
        if is_named or is_even(top[at]):
            series = _columns(entry, axis, np.array([at]), (_ALL, _ALL))[:, 0]
            rises = at == 0 and len(every) == 2 and (np.diff(series.real) >= 0).all()
            if is_named or rises or is_even(series):
                clocks.append(at)
    return clocks


def _columns(entry: Entry, axis: int, chosen: Array, cut: tuple[slice, ...]) -> Array:
    """Part of some series along `axis`, as (samples, series)."""
    assert entry.part is not None
    wanted = chosen[cut[1]]
    index = cut[0], slice(wanted[0], wanted[-1] + 1)
    block = entry.part(index) if axis == 0 else entry.part(index[::-1]).T
    return block[:, wanted - wanted[0]]
