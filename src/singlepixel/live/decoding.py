"""Rows of numbers from bytes that arrive in pieces: text as labs write it, or raw binary."""

import codecs
import re
from contextlib import suppress
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from singlepixel.errors import Array, InputError, whole_number
from singlepixel.files import text_numbers
from singlepixel.files.text_tables import (
    DECIMAL_MARKS,
    TextFormat,
    filled_lines,
    parse_table,
    split_cells,
)
from singlepixel.live.edges import Warn

_ALIKE = 16  # lines in a row, which show that the header is over
_MOST_LINES = 1000  # in which to find the table's form
_LONGEST_LINE = 2**26


class Rows(NamedTuple):
    """A table (rows, columns), its headings, and the rows that a marker line came before."""

    table: Array
    headings: tuple[str, ...] = ()
    marked: tuple[int, ...] = ()


@dataclass(frozen=True, kw_only=True)
class Format:
    """How numbers are written.

    Attributes
    ----------
    dtype : str, optional
        Of raw binary, such as "int16", ">f4" or "complex64". By default the bytes are text.
    channels : int
        How many channels the binary numbers take turns in.
    text : TextFormat
        Its `skip_rows` counts for binary rows too.
    """

    dtype: str | None = None
    channels: int = 1
    text: TextFormat = field(default_factory=TextFormat)

    def __post_init__(self) -> None:
        if whole_number(self.channels, "channels") > 1 and self.dtype is None:
            raise InputError("Expected --dtype with --channels. A text table shows its columns.")
        with suppress(TypeError, ValueError, SyntaxError):
            if np.dtype(self.dtype or float).kind in "biufc":
                return
        raise InputError(f"Expected a type such as int16, float32 or >f8, found {self.dtype!r}.")


class BinaryDecoder:
    """Keeps a half-written row until the rest of it comes."""

    def __init__(self, form: Format) -> None:
        self._dtype, self._channels = np.dtype(form.dtype), form.channels
        self._skip, self._held = form.text.skip_rows, b""

    @property
    def unused(self) -> int:
        """How many bytes have given no row yet."""
        return len(self._held)

    def __call__(self, data: bytes, *, last: bool = False) -> Rows | None:
        data = self._held + data
        count = len(data) // self._dtype.itemsize // self._channels * self._channels
        table = np.frombuffer(data, self._dtype, count).reshape(-1, self._channels)
        self._held, skipped = data[table.nbytes :], min(self._skip, len(table))
        self._skip -= skipped
        table = table[skipped:].astype(complex if self._dtype.kind == "c" else float)
        return Rows(table) if len(table) else None

    def flush(self) -> None:
        """Every whole row has been given already."""


class TextDecoder:
    """Finds a table's form from its first lines, as the file readers do, and then holds to it.

    A damaged row becomes NaN, so that it keeps its place. A line counts only once it has ended.
    """

    def __init__(self, text: TextFormat, size: int, marker: str | None, warn: Warn) -> None:
        self._text, self._size, self._marker, self._warn = text, size, marker, warn
        self._mark = DECIMAL_MARKS.get(text.decimal or "")
        self._head, self._held, self._number, self._after_return = b"", "", 0, False
        self._decoder: codecs.IncrementalDecoder | None = None

    @property
    def unused(self) -> int:
        """About how many bytes have given no row yet."""
        return len(self._head.strip()) + len(self._held.strip())

    def __call__(self, data: bytes, *, last: bool = False) -> Rows | None:
        """The rows that `data` ends. With `last`, the final line is whole even without its end."""
        first = 0
        if self._decoder is None:
            self._head += data
            if len(self._head) > _LONGEST_LINE:
                raise InputError("Expected lines of numbers, found none. For binary, pass --dtype.")
            if not (last or re.search(b"[\r\n]", data)) or (first := self._learn(last)) < 0:
                return None
            data, self._head = self._head, b""
        assert self._decoder is not None
        text = self._decoder.decode(data, last)
        # A line ends at its carriage return, and the line feed may follow in the next piece.
        lines, self._held = _lines(self._held + text.removeprefix("\n" * self._after_return), last)
        self._after_return = text.endswith("\r") if text else self._after_return
        if len(self._held) > _LONGEST_LINE:
            raise InputError(f"Expected an end to line {self._number + 1}, found none.")
        markers = [at for at, line in enumerate(lines) if line.strip() == self._marker]
        tables = []
        for start, stop in zip([-1, *markers], [*markers, len(lines)], strict=True):
            start = max(start + 1, first)
            tables.append(self._parse(lines[start:stop], self._number + start))
        self._number += len(lines)
        marked = np.cumsum([len(table) for table in tables[:-1]], dtype=int)
        return Rows(np.concatenate(tables), self._headings, tuple(marked))

    def flush(self) -> Rows | None:
        """The rows of lines that have ended but were too few to show the table's form."""
        if self._decoder is not None or not re.search(rb"\d.*[\r\n]", self._head):
            return None
        end = max(map(self._head.rfind, b"\r\n")) + 1
        end += self._head[end : end + 1] == b"\0" and end % 2
        self._head, rest = self._head[:end], self._head[end:]
        rows = self(b"", last=True)
        self._held = rest.decode(errors="replace")
        return rows

    def _learn(self, last: bool) -> int:
        """The index of the first line of values; -1 while the lines so far do not tell."""
        from charset_normalizer import from_bytes

        # Half a character would rule out the right encoding. UTF-16 has an even length.
        end = len(self._head) if last else max(map(self._head.rfind, b"\r\n")) + 1
        found = from_bytes(self._head[: end // 2 * 2 if b"\0" in self._head else end]).best()
        encoding = "utf-8" if found is None or found.encoding == "ascii" else found.encoding
        text = self._head.decode(encoding, "replace")
        if "\0" in text and (last or len(text) > 256):
            raise InputError("Expected text, found binary data. Pass --dtype, such as int16.")
        lines = _lines(text, last)[0][: self._text.skip_rows + _MOST_LINES]
        lines = ["" if line.strip() == self._marker else line for line in lines]
        is_final = last or len(lines) >= self._text.skip_rows + _MOST_LINES
        settled = self._settled(lines)
        if not (is_final and filled_lines(lines, self._text.skip_rows)) and not settled:
            if is_final and not last:
                raise InputError(f"Expected numbers in the first {_MOST_LINES} lines, found none.")
            return -1
        failure = None
        # More lines tell more of the commas, but among them may be a damaged one.
        for sample in (lines, lines[: settled or None]):
            try:
                entry, form = parse_table(sample, self._text)
            except InputError as error:
                failure = failure or error
                continue
            self._separator, self._columns, self._width = (*form[:2], len(form.last.cells))
            self._headings, self._is_labelled = entry.headings, _begins_with_word(form.last.cells)
            self._decoder = codecs.getincrementaldecoder(encoding)("replace")
            return list(filled_lines(sample, self._text.skip_rows))[-entry.shape[0]] - 1
        assert failure is not None
        if is_final or len(lines) >= self._size:
            raise failure
        if len(lines) >= 4 * _ALIKE:
            self._warn(f"Waiting for more lines: {failure}")
        return -1

    def _settled(self, lines: list[str]) -> int:
        """How many lines it takes until enough in a row are alike, or 0."""
        previous, run = None, 0
        for number, line in filled_lines(lines, self._text.skip_rows).items():
            words = re.findall(r'[^\s,;|"]+', line)
            values = sum(map(text_numbers.is_value, words))
            labels = [re.sub(r"[\W\d]", "", w) for w in words if not text_numbers.is_value(w)]
            previous, run = labels, bool(values) * (run + 1 if labels == previous else 1)
            if run >= _ALIKE or (run and run * values >= 2 * self._size) or values == self._size:
                return number
        return 0

    def _parse(self, lines: list[str], before: int) -> Array:
        if (table := self._plain(lines)) is not None:
            return table
        split = {
            before + number: split_cells(line, self._separator)
            for number, line in filled_lines(lines, 0).items()
        }
        rows = []
        for number, cells in split.items():
            quoted = repr(lines[number - before - 1][:40])
            if self._is_remark(cells):
                self._warn(f"Line {number} holds no reading, and was passed over: {quoted}")
                continue
            values = [cells[at] for at in self._columns] if len(cells) == self._width else []
            if self._mark is None and any(re.search("[.,]", value) for value in values):
                every = [cell for own in split.values() for cell in own]
                self._mark = text_numbers.decimal_mark(list(filter(text_numbers.is_value, every)))
            rows.append([self._value(cell) for cell in values] or [np.nan] * len(self._columns))
            if not np.isfinite(rows[-1]).all():
                self._warn(f"Line {number} is damaged, and counts as missing: {quoted}")
        return np.array(rows).reshape(-1, len(self._columns))

    def _is_remark(self, cells: list[str]) -> bool:
        """Whether a line is a message, such as "Image 12 done", and not a damaged row."""
        if _begins_with_word(cells) and not self._is_labelled:
            return True
        return not any(map(text_numbers.is_value, cells)) and not re.search(r"\d\W*\d", cells[0])

    def _plain(self, lines: list[str]) -> Array | None:
        """Lines of nothing but plain numbers, which NumPy reads far faster."""
        if not lines or not lines[0].strip() or len(self._columns) < self._width:
            return None
        text = "\n".join(lines)
        marks = {".", ","} - {self._mark, self._separator}
        if any(mark in text for mark in marks) or self._mark == self._separator:
            return None
        if self._mark == ",":
            lines = text.replace(",", ".").split("\n")
        separator = None if self._separator == " " else self._separator
        with suppress(ValueError):
            table = np.loadtxt(lines, delimiter=separator, comments=None, ndmin=2)
            if table.shape[1] == self._width and np.isfinite(table).all():
                return table
        return None

    def _value(self, cell: str) -> float | complex:
        try:
            return text_numbers.parse(cell, self._mark or ".")
        except (ValueError, IndexError):
            return np.nan


def _begins_with_word(cells: list[str]) -> bool:
    word = re.match(r"\W*([^\W\d_]{3,})", cells[0])
    # "INFO" would pass for an infinite value with a unit.
    return word is not None and (word[1].lower() == "info" or not text_numbers.is_value(word[1]))


def _lines(text: str, last: bool) -> tuple[list[str], str]:
    """The lines that have ended, and the rest."""
    *lines, rest = text.replace("\r\n", "\n").replace("\r", "\n").split("\n")
    return ([*lines, rest], "") if last and rest else (lines, rest)
