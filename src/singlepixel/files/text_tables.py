"""Text tables, as people save or type them.

Titles, headings, comments, empty rows and columns of labels are left out. From the first row of
values on, every cell must be a number: nothing there is skipped or guessed.
"""

import csv
import re
from collections import Counter
from dataclasses import dataclass, replace
from itertools import zip_longest
from pathlib import Path
from statistics import median_low
from typing import NamedTuple

import numpy as np

from singlepixel.errors import Array, InputError, require_choice, require_memory, whole_number
from singlepixel.files import text_numbers
from singlepixel.files.entry import Entry
from singlepixel.files.text_numbers import is_value
from singlepixel.progress import track

DECIMAL_MARKS = {"point": ".", "comma": ","}
_COMMENT = re.compile(r"(?:#(?![A-Z/0]+[!?]|N/A)|%|//|```).*|[-=_ |:,;\t]{3,}")
_DAMAGED = re.compile(r"|\W?\d++(?:[.,]\d+[^-/:\d.].*|[.,\d]*\W?)|[^\W\d]+ [+-]?\d+[.,]\d+")
_UNIT = re.compile(r"[(\[]?(?:[munµ]?[sVA]|seconds?|volts?|sequence)[)\]]?", re.IGNORECASE)
_TELLING_UNIT = re.compile(
    r"[(\[]?(deg(?:rees?)?|°|rad(?:ians?)?|[mµ]m|[pf]s)[)\]]?", re.IGNORECASE
)
_EMPTY = ' \t,;|"\x1a\ufeff'
_SAMPLE_ROWS = 1000
# Among all code pages, a table's few letters are too little to go by: "µV" would be read as Big5.
_ENCODINGS = ["ascii", "utf_8", "utf_16", "utf_16_le", "utf_16_be", "utf_32", "cp1252", "latin_1"]


@dataclass(frozen=True)
class TextFormat:
    """What to assume about a text table that does not speak for itself.

    Attributes
    ----------
    decimal : {"point", "comma"}, optional
        The decimal mark; by default it is found from the numbers.
    skip_rows : int
        Lines to ignore at the top, such as a heading made of numbers.
    """

    decimal: str | None = None
    skip_rows: int = 0

    def __post_init__(self) -> None:
        if self.decimal is not None:
            require_choice(self.decimal, "decimal mark", DECIMAL_MARKS)
        whole_number(self.skip_rows, "the rows to skip", 0)


class _Row(NamedTuple):
    line: int
    cells: list[str]


def table_entries(path: Path, text: TextFormat) -> dict[str, Entry]:
    """The numbers of a table, as (rows, columns)."""
    require_memory(40 * path.stat().st_size, f"Reading {path}", "Save it as NPY or HDF5.")
    try:
        lines = _decode(path)
        entry = _plain_table(lines, text) if len(lines) > 4 * _SAMPLE_ROWS else None
        return {"table": entry or parse_table(lines, text)[0]}
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


class Form(NamedTuple):
    separator: str
    columns: list[int]
    last: _Row


def parse_table(lines: list[str], text: TextFormat) -> tuple[Entry, Form]:
    rows, separator = _split(filled_lines(lines, text.skip_rows), text.decimal)
    start, columns = _find_values(rows)
    values = _numbers(rows[start:], columns, text.decimal)
    width = len(rows[start].cells)
    above = [row.cells for row in rows[:start]] or _commented(lines, rows[0], separator)
    entry = Entry.of(values, _headings(above, width, columns))
    skipped = _skipped(np.array([row.line for row in rows[start:]]), text.skip_rows)
    return replace(entry, skipped=skipped), Form(separator, columns, rows[-1])


def _plain_table(lines: list[str], text: TextFormat) -> Entry | None:
    """A long table, if it goes on in plain numbers as it starts. NumPy reads those far faster."""
    try:
        head, form = parse_table(lines[: text.skip_rows + 2 * _SAMPLE_ROWS], text)
        rest = lines[form.last.line :]
        while rest and not rest[-1].strip():
            rest.pop()
        separator = None if form.separator == " " else form.separator
        if len(set(map(len, (line.split(separator) for line in rest)))) > 1:
            return None
        # The last row is read twice, to show that both readers take its numbers alike.
        rest.insert(0, lines[form.last.line - 1])
        values = np.loadtxt(rest, delimiter=separator, usecols=form.columns, comments=None, ndmin=2)
    except ValueError:
        return None
    top = head.load()
    is_plain = text.decimal != "comma" and np.isfinite(values).all() and len(values) == len(rest)
    if not is_plain or (values[0] != top[-1]).any() or "," in "".join(form.last.cells):
        return None
    whole = Entry.of(np.concatenate([top, values[1:]]), head.headings)
    return replace(whole, skipped=head.skipped)


def _commented(lines: list[str], first: _Row, separator: str) -> list[list[str]]:
    """Headings in a comment just above the values, where NumPy's savetxt puts them."""
    comment = lines[first.line - 2].lstrip("#%/ \ufeff") if first.line > 1 else ""
    cells = split_cells(comment, separator)
    return [cells] if len(cells) == len(first.cells) > 1 and not is_value(cells[-1]) else []


def _headings(above: list[list[str]], width: int, columns: list[int]) -> tuple[str, ...]:
    """The columns' names. Oscilloscopes put a row of units between those and the values."""
    cells = above[-1] if above else []
    units = cells[:width]
    if len(above) > 1 and len(above[-2]) >= width and any(units[1:]):
        telling = [_TELLING_UNIT.fullmatch(unit) for unit in units]
        if all(
            told or _UNIT.fullmatch(unit.strip("-") or "s")
            for told, unit in zip(telling, units, strict=True)
        ):
            cells = [
                f"{name} ({told[1]})" if told else name
                for name, told in zip_longest(above[-2][:width], telling)
            ]
    # A column without values still has its heading.
    aligned = width <= len(cells) <= width + 1 or (cells and width == 1)
    return tuple(cells[column] for column in columns) if aligned else ()


def _skipped(numbers: Array, skip_rows: int) -> tuple[tuple[int, int], ...]:
    """The lines left out just before rows of values, whose line `numbers` these are."""
    steps = np.diff(numbers)
    # Some programs leave an empty line after every row.
    later = np.flatnonzero(steps > (steps.min() if len(steps) > 2 else 1))
    first = [(int(numbers[0]) - 1, 0)] if numbers[0] > skip_rows + 1 else []
    return (*first, *((int(numbers[row]) + 1, int(row) + 1) for row in later))


def _decode(path: Path) -> list[str]:
    from charset_normalizer import from_bytes

    decoded = from_bytes(path.read_bytes(), cp_isolation=_ENCODINGS, threshold=1).best()
    if decoded is None or "\0" in str(decoded):
        raise InputError(
            "Expected a text table, found binary data. Save it as CSV, NPY, MAT or HDF5, "
            "with that suffix."
        )
    return str(decoded).splitlines()


def filled_lines(lines: list[str], skip_rows: int) -> dict[int, str]:
    """The lines that hold something, by their numbers."""
    return {
        number: line.strip(" \x1a\ufeff")
        for number, line in enumerate(map(text_numbers.tidy, lines[skip_rows:]), skip_rows + 1)
        if line.strip(_EMPTY) and not _COMMENT.fullmatch(line.lstrip(_EMPTY))
    }


def _split(lines: dict[int, str], decimal: str | None) -> tuple[list[_Row], str]:
    sample, heading = _sample(list(lines.values()))
    if decimal is None:
        inside = text_numbers.commas_are_decimal(sample, heading)
    else:
        inside = decimal == "comma" and '"' not in sample[-1]
    excerpt = "\n".join(line[:300] for line in sample[-30:])
    # Numbers hold commas and spaces, so those separate cells only where nothing else could.
    choices = [mark for mark in ";\t|" if mark in excerpt]
    choices = choices or ["," if "," in excerpt and not inside else " "]
    separator = choices[0]
    if len(choices) > 1:
        from clevercsv import Detector

        dialect = Detector().detect(excerpt, delimiters=choices)
        # A table of one column has no dialect, and any separator leaves its rows whole.
        separator = (dialect and dialect.delimiter) or separator
    return [_Row(number, split_cells(line, separator)) for number, line in lines.items()], separator


def _sample(lines: list[str]) -> tuple[list[str], str]:
    """The first lines of values, and the line above them. Titles would mislead the dialect."""
    labels = {}
    for index, line in enumerate(lines[:_SAMPLE_ROWS]):
        words = re.findall(r'[^\s,;|"]+', line[:300])
        if values := sum(map(is_value, words)):
            labels[index] = len(words) - values
    if not labels:
        raise InputError("Expected rows of numbers, found none. Check that it is the right file.")
    usual = median_low(list(labels.values())[-5:])
    chosen = [index for index, count in labels.items() if count <= usual]
    return [lines[index] for index in chosen], lines[chosen[0] - 1] if chosen[0] else ""


def split_cells(line: str, separator: str) -> list[str]:
    if separator == " ":
        # A unit in brackets belongs to the heading before it.
        cells = re.findall(r'"[^"\d]+"(?!\S)|\S+(?: [(\[][^\s\d()]+[)\]](?!\S))?', line)
        return [cell.strip('"') for cell in cells]
    reader = csv.reader([line], delimiter=separator, skipinitialspace=True)
    cells = [cell.strip() for cell in next(reader)]
    while cells and not cells[-1]:
        cells.pop()
    return cells


def _find_values(rows: list[_Row]) -> tuple[int, list[int]]:
    """The first row of values and the columns that hold them, going by the usual row."""
    sample = rows[:: max(1, len(rows) // 50)]
    forms = Counter(tuple(map(is_value, row.cells)) for row in sample)
    usual = max(forms, key=lambda form: (forms[form] * sum(form), sum(form)))
    columns = [column for column, numeric in enumerate(usual) if numeric]
    if not columns:
        raise InputError(
            f"Expected numbers, found {' '.join(rows[-1].cells)[:40]!r} on line {rows[-1].line}. "
            "Save plain numbers with one kind of separator."
        )
    if forms[usual] < 3:
        # Too few rows to tell a column of labels from a damaged value.
        columns = list(range(columns[0], len(usual)))

    def is_damaged(row: _Row) -> bool:
        cells = [row.cells[column] for column in columns if column < len(row.cells)]
        starts_with_number = len(row.cells) == len(usual) and row.cells[0][-1:].isdigit()
        return (starts_with_number and is_value(row.cells[0])) or (
            any(cells) and all(is_value(cell) or _DAMAGED.fullmatch(cell) for cell in cells)
        )

    start = next(i for i, row in enumerate(rows) if tuple(map(is_value, row.cells)) == usual)
    # Damaged first rows must be refused, not taken for titles.
    while start and is_damaged(rows[start - 1]):
        start -= 1
    for row in rows[start:]:
        if len(row.cells) <= columns[-1] or any(map(is_value, row.cells[len(usual) :])):
            raise InputError(
                f"Expected {len(usual)} cells on line {row.line} like the other rows, found "
                f"{len(row.cells)}: {' '.join(row.cells)[:40]!r}. Complete or remove that line, "
                "or pass --skip-rows if it is a title."
            )
    return start, columns


def _numbers(rows: list[_Row], columns: list[int], decimal: str | None) -> Array:
    cells = [row.cells[column] for row in rows for column in columns]
    mark = DECIMAL_MARKS[decimal] if decimal else text_numbers.decimal_mark(cells)
    values: list[float | complex] = []
    for start in track(range(0, len(cells), 50_000), "Reading the table"):
        for cell in cells[start : start + 50_000]:
            try:
                value = text_numbers.parse(cell, mark)
            except ValueError:
                value = np.nan
            if value - value != 0:  # true of NaN and infinity, real or complex
                row, column = divmod(len(values), len(columns))
                raise InputError(
                    f"Expected a finite number on line {rows[row].line}, in cell "
                    f"{columns[column] + 1}, found {repr(cell[:40]) if cell else 'nothing'}. "
                    f"Write a plain number there, like 1{mark}5, or pass --skip-rows if the line "
                    "is a title."
                )
            values.append(value)
    return np.array(values).reshape(len(rows), len(columns))
