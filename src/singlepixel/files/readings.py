"""Readings, arranged as the patterns need them."""

import re
from collections.abc import Iterator, Sequence
from math import prod

import numpy as np

from singlepixel.errors import Array, InputError, finite_array, require_choice, whole_number
from singlepixel.files.arrays import choose_entry, load_entry
from singlepixel.files.entry import Entry
from singlepixel.files.layouts import counts_rows, only_layout, without_row_numbers
from singlepixel.files.text_tables import TextFormat
from singlepixel.patterns.patterns import Patterns
from singlepixel.store import FilePath, stored_content

LAYOUTS = ("frames-last", "frames-first", "pattern-rows", "pattern-columns", "transposed")

_SHORTEST_CLOCK = 16  # fewer readings than this could rise all the way by chance


def read_readings(
    path: FilePath,
    patterns: Patterns,
    *,
    first: int | None = None,
    key: str | None = None,
    layout: str | None = None,
    columns: Sequence[int | str] = (),
    text: TextFormat | None = None,
) -> Array:
    """Read the readings of `patterns`, finding their layout from the count of frames.

    Parameters
    ----------
    path : path
        Any file that `read_array` takes.
    patterns : Patterns
        All the patterns of the run.
    first : int, optional
        Keep the readings of ``patterns[:first]``. The run may then have stopped early.
    key : str, optional
        The array's name, where several could be the readings.
    layout : str, optional
        ``frames-last`` or ``frames-first``: where the frames are, beside any batch axes.
        ``pattern-rows`` or ``pattern-columns``: one row, or one column, holds a pattern's pair.
        ``transposed``: a scan stored as (columns, masks).
    columns : sequence of int or str, optional
        The columns of a table to keep, by heading or by number from 0. By default all are kept
        but those that count frames or time.
    text : TextFormat, optional
        What to assume about a text table.

    Returns
    -------
    (..., frames), or (..., frames, columns) for a scan
    """
    if layout is not None:
        require_choice(layout, "layout", LAYOUTS)
    if content := stored_content(path):
        raise InputError(f"Expected readings in {path}, found {content}. Check the name.")
    total, steps = patterns.frame_count, patterns.coding.frames_per_pattern
    needed = total if first is None else steps * whole_number(first, "first", high=len(patterns))

    def suits(entry: Entry) -> bool:
        is_the_patterns = entry.size == total * prod(patterns.shape)
        return not is_the_patterns and any(
            needed <= frames <= total for side in entry.shape for frames in (side, side * steps)
        )

    entry = choose_entry(path, "readings", key, text, suits)
    stored = finite_array(load_entry(path, entry), f"readings in {path}")
    if columns:
        stored = _select(stored, entry.headings, columns)
    elif entry.headings:
        stored = _positive_first(stored, entry.headings)
        if stored.shape[1] == 1 and len(stored) >= _SHORTEST_CLOCK and counts_rows(stored[:, 0]):
            raise InputError(
                f"Expected readings in {path}, found only the row numbers in "
                f"{entry.headings[0]!r}. Save the table again with its readings."
            )
    frame_axis = -len(patterns.readings_shape)
    # A whole run is the likelier meaning, so a stopped one is considered only if none fits.
    for shortest in (total, needed):
        for values in (stored, without_row_numbers(stored)):
            fitting = {
                name: readings
                for name, readings in _arrangements(values, patterns, shortest, bool(columns))
                if layout in (None, name)
            }
            if fitting:
                readings = only_layout(fitting, path, stored.shape)
                return readings.take(range(needed), axis=frame_axis)
    raise InputError(_mismatch(path, stored.shape, patterns, needed, layout))


def _select(table: Array, headings: tuple[str, ...], columns: Sequence[int | str]) -> Array:
    if table.ndim != 2:
        raise InputError(f"Expected a table to take columns from, found shape {table.shape}.")
    known = {str(number): number for number in range(table.shape[1])}
    known |= {name.casefold(): number for number, name in enumerate(headings) if name not in known}
    for column in columns:
        if str(column).casefold() not in known:
            raise InputError(
                f"Expected a column from 0 to {table.shape[1] - 1}"
                f"{' or one of ' + ', '.join(headings) if headings else ''}, found {column!r}."
            )
    return table[:, [known[str(column).casefold()] for column in columns]]


def _positive_first(table: Array, headings: tuple[str, ...]) -> Array:
    """Put a pair's columns in the order shown, where their headings tell which is which."""
    plus, minus = (
        [column for column, name in enumerate(headings) if re.search(words, name.lower())]
        for words in (r"pos(?:itive)?(?![a-z])|plus|\+$", r"neg(?:ative)?(?![a-z])|minus|-$")
    )
    order = np.arange(len(headings))
    if len(plus) == len(minus) == 1:
        order[sorted(plus + minus)] = plus + minus
    return table[:, order]


def _arrangements(
    values: Array, patterns: Patterns, shortest: int, chosen: bool
) -> Iterator[tuple[str, Array]]:
    """Each layout in which `values` has between `shortest` and all of the frames."""
    lengths = range(shortest, patterns.frame_count + 1)
    steps = patterns.coding.frames_per_pattern
    if patterns.kind == "scan":
        values = np.atleast_2d(values)
        scans = {
            "frames-last": values,
            "frames-first": np.moveaxis(values, (0, 1), (-2, -1)),
            "transposed": values.swapaxes(-2, -1),
        }
        for name, scan in scans.items():
            if scan.shape[-2] in lengths and scan.shape[-1] == patterns.readings_shape[-1]:
                yield name, scan
        return
    values = np.atleast_1d(values.squeeze())
    for name, paired_name, series in (
        ("frames-last", "pattern-columns", values),
        ("frames-first", "pattern-rows", np.moveaxis(values, 0, -1)),
    ):
        length = series.shape[-1]
        if series.ndim == 2 and not chosen and (length in lengths or length * steps in lengths):
            series = _without_clocks(series)
        if length in lengths:
            yield name, series[0] if series.shape[:-1] == (1,) else series
        if steps > 1 and series.shape[:-1] == (steps,) and length * steps in lengths:
            yield paired_name, series.T.ravel()


def _without_clocks(table: Array) -> Array:
    """Drop the series that count frames or time, unless nothing else is there."""
    keep = [not _is_clock(series) for series in table]
    return table[keep] if any(keep) else table


def _is_clock(series: Array) -> bool:
    if series.imag.any() or len(series) < _SHORTEST_CLOCK:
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


def _mismatch(
    path: FilePath, shape: tuple[int, ...], patterns: Patterns, needed: int, layout: str | None
) -> str:
    total, longest = patterns.frame_count, max(shape, default=1)
    steps = patterns.coding.frames_per_pattern
    expected = f"{total}" if needed == total else f"{needed} to {total}"
    if patterns.kind == "scan":
        expected += f" × {patterns.readings_shape[-1]} readings (masks × columns)"
    else:
        expected += f" readings ({len(patterns)} patterns, {patterns.coding.name} coding)"
    found = f"{longest}" if longest == prod(shape) else f"an array of shape {shape}"
    remedy = "Check that these are the patterns of this run."
    if layout is not None:
        remedy += f" Check also that the layout is {layout}."
    elif patterns.kind == "scan":
        remedy += " If the run stopped early, pass --first with the count of masks shown."
    elif longest == total + 1:
        remedy += " If the first row is a heading made of numbers, pass --skip-rows 1."
    elif longest == total - 1:
        remedy += " One is missing: look for an empty row, or a first row with words in it."
    elif longest == 2 * total:
        remedy += " If each pattern was followed by its complement, use the pairs coding."
    elif steps <= longest < total:
        remedy += f" If the run stopped early, pass --first {longest // steps}."
        if steps > 1 and longest == len(patterns):
            remedy += " If these are differences of pairs, use the signed coding."
    return f"Expected {expected} in {path}, found {found}. {remedy}"
