"""Readings, arranged as the patterns need them."""

import re
from collections.abc import Iterator, Sequence
from math import prod
from pathlib import Path

import numpy as np

from singlepixel.errors import Array, InputError, finite_array, require_choice, whole_number
from singlepixel.files.arrays import CONTAINERS, choose_entry, list_entries, load_entry
from singlepixel.files.dotthz import is_dotthz
from singlepixel.files.entry import Entry
from singlepixel.files.layouts import (
    SHORTEST_CLOCK,
    column_number,
    counts_rows,
    only_layout,
    without_clocks,
    without_row_numbers,
)
from singlepixel.files.lock_in import lock_in_table
from singlepixel.files.text_tables import TextFormat
from singlepixel.patterns.patterns import Patterns
from singlepixel.store import FilePath, stored_content

LAYOUTS = ("frames-last", "frames-first", "pattern-rows", "pattern-columns", "halves", "transposed")


def read_readings(
    path: FilePath,
    patterns: Patterns,
    *,
    first: int | None = None,
    key: str | None = None,
    layout: str | None = None,
    columns: Sequence[int | str] = (),
    reference: int | str | None = None,
    text: TextFormat | None = None,
) -> Array:
    """Read the readings of `patterns`, finding their layout from the count of frames.

    Parameters
    ----------
    path : path
        Any file that `read_array` takes. A lock-in's table gives complex readings.
    patterns : Patterns
        All the patterns of the run.
    first : int, optional
        Keep the readings of ``patterns[:first]``. The run may then have stopped early.
    key : str, optional
        The array's name, where several could be the readings.
    layout : str, optional
        ``frames-last`` or ``frames-first``: where the frames are, beside any batch axes.
        ``pattern-rows`` or ``pattern-columns``: one row, or one column, holds a pattern's pair,
        or its phase steps. ``halves``: every pattern's first frame, and then every second one;
        the count cannot tell that, so it must be given.
        ``transposed``: a scan stored as (columns, masks).
    columns : sequence of int or str, optional
        The columns of a table to keep, by heading or by number from 0. By default all are kept
        but those that count frames or time.
    reference : int or str, optional
        A column that holds a reference detector, and so no readings. `read_reference` reads it.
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
    if key is None:
        refuse_pulses(path)
    total, steps = patterns.frame_count, patterns.coding.frames_per_pattern
    needed = total if first is None else steps * whole_number(first, "first", high=len(patterns))

    def suits(entry: Entry) -> bool:
        is_the_patterns = entry.size == total * prod(patterns.shape)
        return not is_the_patterns and any(
            needed <= frames <= total for side in entry.shape for frames in (side, side * steps)
        )

    entry = choose_entry(path, "readings", key or own_key(path), text, suits)
    stored = finite_array(load_entry(path, entry), f"readings in {path}")
    headings = entry.headings
    if columns:
        stored = select_columns(stored, headings, columns)
        headings = headings and tuple(
            headings[column_number(column, headings, len(headings))] for column in columns
        )
    elif reference is not None and stored.ndim == 2 and not holds(path, reference):
        at = column_number(reference, headings, stored.shape[1])
        stored, headings = np.delete(stored, at, 1), headings[:at] + headings[at + 1 :]
    if headings:
        stored, headings, layout = lock_in_table(stored, headings, patterns, layout)
    frequencies = read_frequencies(path) if key in (None, "readings") else None
    if frequencies is not None:
        layout = layout or "frames-last"
    if headings and not columns:
        stored = positive_first(stored, headings, steps == 2 and len(stored) <= len(patterns))
        if stored.shape[1] == 1 and len(stored) >= SHORTEST_CLOCK and counts_rows(stored[:, 0]):
            raise InputError(
                f"Expected readings in {path}, found only the row numbers in "
                f"{headings[0]!r}. Save the table again with its readings."
            )
    # A whole run is the likelier meaning, so a stopped one is considered only if none fits.
    for shortest in (total, needed):
        for values in (stored, without_row_numbers(stored)):
            fitting = {
                name: readings
                for name, readings in _arrangements(values, patterns, shortest, bool(columns))
                if layout in (None, name) or (layout == "halves" and name.startswith("frames"))
            }
            if fitting:
                readings = only_layout(fitting, path, stored.shape)
                if frequencies is not None and readings.ndim == len(patterns.readings_shape):
                    readings = readings[None]
                return first_frames(path, readings, patterns, needed, layout, entry)
    raise InputError(_mismatch(path, stored.shape, patterns, needed, layout) + _hint(entry))


def refuse_pulses(path: FilePath) -> None:
    """Refuse a file of time-domain pulses where readings are expected."""
    if is_dotthz(path):
        raise InputError(
            f"Expected readings, found terahertz pulses in {path}. Turn them into readings first: "
            f"singlepixel pulses {path} -p PATTERNS -o readings.h5"
        )


def read_frequencies(path: FilePath) -> Array | None:
    """The frequencies (THz) that `write_readings` stored beside the readings, or None."""
    if not (own_key(path) and holds(path, "frequencies")):
        return None
    entries = list_entries(path)
    frequencies = load_entry(path, entries["frequencies"]).ravel()
    if len(frequencies) not in (1, *entries["readings"].shape):
        raise InputError(
            f"Expected a frequency for each set of readings in {path}, found {len(frequencies)} "
            f"for shape {entries['readings'].shape}. Correct or remove them."
        )
    return frequencies


def holds(path: FilePath, name: int | str) -> bool:
    """Whether the file has an array of this name."""
    return Path(path).suffix.lower() in CONTAINERS and name in list_entries(path)


def own_key(path: FilePath) -> str | None:
    """The name that `write_readings` gives to readings, if the file has it."""
    return "readings" if holds(path, "readings") else None


def first_frames(
    path: FilePath,
    readings: Array,
    patterns: Patterns,
    needed: int,
    layout: str | None,
    entry: Entry,
) -> Array:
    """The readings of the first frames, in the order shown."""
    axis, steps = -len(patterns.readings_shape), patterns.coding.frames_per_pattern
    missing = patterns.frame_count - readings.shape[axis]
    frames = np.arange(needed)
    if layout == "halves":
        if missing or steps == 1:
            raise InputError(
                f"Expected a whole run of pairs or phase steps for the layout halves, found "
                f"{readings.shape[axis]} readings in {path} for {patterns.frame_count} frames "
                f"with the {patterns.coding.name} coding. Check the patterns."
            )
        frames = frames // steps + frames % steps * len(patterns)
    # In a whole run the count shows that no skipped line was a reading. In a short one it cannot.
    if missing and len(entry.shape) == 2 and readings.shape[axis] % entry.shape[0] == 0:
        each = readings.shape[axis] // entry.shape[0]
        for line, row in entry.skipped:
            if row * each < needed and (row or missing == each):
                raise InputError(
                    f"Expected a reading on line {line} of {path}, found none. If one is missing "
                    "there, all later ones would be shifted: fill it in. Otherwise delete the line."
                )
    return readings.take(frames, axis=axis)


def _hint(entry: Entry) -> str:
    lines = [line for line, row in entry.skipped if row]
    return f" Line {lines[0]} holds no reading." if lines else ""


def select_columns(table: Array, headings: tuple[str, ...], columns: Sequence[int | str]) -> Array:
    """Some columns of a table, by heading or number."""
    if table.ndim != 2:
        raise InputError(f"Expected a table to take columns from, found shape {table.shape}.")
    return table[:, [column_number(column, headings, table.shape[1]) for column in columns]]


def positive_first(table: Array, headings: tuple[str, ...], by_pairs: bool) -> Array:
    """Put a pair's columns in the order shown, where their headings tell which is which."""
    plus, minus = (
        [column for column, name in enumerate(headings) if re.search(words, name.lower())]
        for words in (r"pos(?:itive)?(?![a-z])|plus|\+$", r"neg(?:ative)?(?![a-z])|minus|-$")
    )
    if (
        by_pairs
        and len(plus + minus) == 1
        and len(headings) <= 2
        and (len(headings) == 1 or counts_rows(table[:, 0]))
    ):
        raise InputError(
            f"Expected both columns of each pair, found only {headings[(plus + minus)[0]]!r}. Save "
            "the table again, or name that column with --column if it holds all the readings."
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
            series = without_clocks(series)
        if length in lengths:
            yield name, series[0] if series.shape[:-1] == (1,) else series
        if steps > 1 and series.shape[:-1] == (steps,) and length * steps in lengths:
            yield paired_name, series.T.ravel()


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
