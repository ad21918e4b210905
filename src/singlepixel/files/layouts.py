"""Choose among the ways in which a stored array could be meant."""

import re
from collections.abc import Mapping

import numpy as np

from singlepixel.errors import Array, InputError
from singlepixel.store import FilePath

SHORTEST_CLOCK = 16  # fewer readings than this could rise all the way by chance


def only_layout(fitting: Mapping[str, Array], path: FilePath, shape: tuple[int, ...]) -> Array:
    """The one arrangement that fits. Layouts that give the same array count as one."""
    first, *others = fitting.values()
    if not all(np.array_equal(first, other) for other in others):
        raise InputError(
            f"Expected one way to read the array of shape {shape} in {path}, found that it could "
            f"be {' or '.join(fitting)}. Say which with --layout (layout= in Python)."
        )
    return np.ascontiguousarray(first)


def column_number(column: int | str, headings: tuple[str, ...], count: int) -> int:
    """Find one of `count` columns by its number from 0, or by its heading in any case."""
    known = {str(number): number for number in range(count)}
    named = {name.casefold(): number for number, name in enumerate(headings)}
    if (number := (named | known).get(str(column).strip().casefold())) is None:
        raise InputError(
            f"Expected a column from 0 to {count - 1}"
            f"{' or one of ' + ', '.join(headings) if headings else ''}, found {column!r}."
        )
    return number


def name_order(name: str) -> str:
    """A key that sorts "2" before "10"."""
    return re.sub(r"\d+", lambda digits: digits[0].zfill(20), name.lower())


def counts_rows(values: Array) -> bool:
    """Whether a series is 0, 1, 2, … or 1, 2, 3, …"""
    return len(values) > 2 and values[0] in (0, 1) and bool((np.diff(values) == 1).all())


def without_row_numbers(table: Array) -> Array:
    """A table without its first column, if that only numbers the rows."""
    numbered = table.ndim == 2 and table.shape[1] > 1 and counts_rows(table[:, 0])
    return table[:, 1:] if numbered else table


def without_clocks(table: Array) -> Array:
    """Drop the series that count frames or time, unless nothing else is there."""
    keep = [not is_clock(series) for series in table]
    return table[keep] if any(keep) else table


def is_clock(series: Array) -> bool:
    if series.imag.any() or len(series) < SHORTEST_CLOCK:
        return counts_rows(series)
    series = series.real
    steps = np.diff(series)
    numbers_frames = np.mean(steps == 1) > 0.8 or counts_rows(np.sort(series))
    if numbers_frames and (steps != 1).any():
        at = np.argmax(steps != 1)
        raise InputError(
            f"Expected frame numbers that rise by one, found {series[at + 1]:g} after "
            f"{series[at]:g}. Sort the rows and restore missing ones, or name the readings' "
            "column with --column."
        )
    return bool((steps >= 0).all() and np.count_nonzero(steps) >= 3)
