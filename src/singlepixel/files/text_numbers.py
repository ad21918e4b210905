"""Numbers as people and spreadsheets spell them, and what a comma or a point in them means."""

import re
from collections.abc import Sequence

import numpy as np

from singlepixel.errors import InputError

_REAL = r"(?:(?:\d(?:[\d.,']| (?=\d{3}))*|[.,]\d+)(?:[ed][+-]?\d+)?|nan|inf(?:inity)?)"
_NUMBER = rf"\(?[+-]?{_REAL}(?:[+-]{{1,2}}{_REAL})?(?:\*?[ij])?\)?"
# Values with a unit and markers of a gap count too: they must be refused, not skipped as labels.
_GAP = r"n/?a|null|none|err(?:or)?|over(?:flow|load|range)?|#\S+|[-?]+"
_VALUE = re.compile(rf"[<>~]?{_NUMBER} ?(?:[^\W\d_]{{1,6}}|%)?|{_GAP}", re.IGNORECASE)
_SPACED_COMPLEX = re.compile(r"(?<=\d) *([+-]) +(?=[\d.,]+(?:[eE][+-]?\d+)?\*?[ijI]\b)")
_SIGNS = str.maketrans(dict.fromkeys("−–", "-") | dict.fromkeys("\xa0\u202f\u2009", " "))
_FULL_WIDTH = {code + 0xFEE0: code for code in range(ord("!"), ord("~") + 1)}
_OTHER_MARK = {".": ",", ",": "."}
_GROUPED = {
    mark: re.compile(rf"[+-]?[1-9]\d{{0,2}}(?:[{other} ']\d{{3}})+(?:[{mark}]\d*)?")
    for mark, other in _OTHER_MARK.items()
}
_TWO_INTEGERS = re.compile(r"[+-]?(\d+),(\d+)")
_COMPLEX_WITH_COMMAS = re.compile(r"[+-]?\d+,\d+(?:[eE][+-]?\d+)?[+-]\d+,\d+(?:[eE][+-]?\d+)?[ij]")
_REMEDY = "Pass --decimal comma or --decimal point."


def tidy(text: str) -> str:
    """Replace typographic signs and spaces, and close up "1 + 2i" into one word."""
    text = text.translate(_SIGNS).translate(_FULL_WIDTH).replace("’", "'").replace(",\t", ", ")
    return _SPACED_COMPLEX.sub(r"\1", text)


def is_value(cell: str) -> bool:
    """Whether a cell is meant as a value, not as a label or a time of day."""
    return _VALUE.fullmatch(cell) is not None


def parse(cell: str, mark: str) -> float | complex:
    """The number in a cell whose decimal mark is `mark`; a ValueError if there is none."""
    if _GROUPED[mark].fullmatch(cell):
        cell = re.sub(rf"[{_OTHER_MARK[mark]} ']", "", cell)
    if _OTHER_MARK[mark] in cell or "_" in cell:
        raise ValueError(cell)
    cell = cell.replace(",", ".")
    try:
        return float(cell)
    except ValueError:
        cell = cell.lower().replace("d", "e").replace("+-", "-")
        number = complex(re.sub(r"\*?i(?=\)?$)", "j", cell))
        if cell.rstrip(")")[-1] in "ij":
            return number
        if "(" in cell:  # a spreadsheet's way of writing a negative number
            raise
        return number.real


def decimal_mark(cells: Sequence[str]) -> str:
    """The mark that most cells can only mean as a decimal one; refuses a table of "1,234"."""
    marked = {mark: [cell for cell in cells if mark in cell] for mark in _OTHER_MARK}
    votes = {
        mark: sum(not _GROUPED[other].fullmatch(cell) for cell in marked[mark])
        for mark, other in _OTHER_MARK.items()
    }
    if any(votes.values()):
        return "," if votes[","] > votes["."] else "."
    for mark, examples in marked.items():
        if any(cell.count(mark) > 1 for cell in examples):
            return _OTHER_MARK[mark]
    # Three decimals after a point are everyday. They are in doubt only when a fixed format, which
    # keeps its last zero, stands beside bare hundreds.
    bare = [int(cell) for cell in cells if cell.isdecimal()]
    grouping_points = (
        any(cell.endswith("0") for cell in marked["."])
        and any(100 <= number < 1000 for number in bare)
        and bare != list(range(bare[0], bare[0] + len(bare)))  # row numbers
    )
    if doubtful := marked[","] or (marked["."] if grouping_points else []):
        raise InputError(f"{doubtful[0]!r} could have decimals or grouped thousands. {_REMEDY}")
    return "."


def commas_are_decimal(lines: Sequence[str], heading: str) -> bool:
    """Whether the commas in these lines of values are inside numbers, not between them."""
    words = [word for line in lines for word in re.split(r"[\s;|]+", line) if "," in word]
    if not words or any(re.search(r'(?<!\d),|,(?!\d)|,\d*,|[."]', word) for word in words):
        return False
    if any(re.search(r"[\t;|]", line) for line in lines):
        return True
    if any(" " in line for line in lines):
        # The space may be inside a cell: that of a date and time, or of a label like "frame 7".
        dated = any(re.search(r"\d:\d+,|,\d+[-/:]\d+[-/:]", word) for word in words)
        return not dated and not all(re.fullmatch(r"[^\W\d]+ \d+,\d+", line) for line in lines)
    if any(_COMPLEX_WITH_COMMAS.fullmatch(word) for word in words):
        return True
    if any(word.count(",") > 1 for word in words):
        return False
    # One comma to a line: "1,5" is one reading, or two.
    if any(re.search(r",0\d|,\d+[eE]", word) for word in words) or len(words) < len(lines) * 0.9:
        return True
    pairs = [match.groups() for word in words if (match := _TWO_INTEGERS.fullmatch(word))]
    if len(pairs) < len(words) or "," in heading:
        return False
    left, right = np.array(pairs, dtype=float).T
    counts_rows = len(left) >= 8 and (np.diff(left) == 1).all()
    # Were these fractions of readings that range so widely, a tenth would start with a zero.
    cannot_be_fractions = len(left) >= 200 and len(set(left)) >= 10 and len(set(right)) >= 20
    if counts_rows or cannot_be_fractions:
        return False
    if heading and len(lines) > 1:
        return True
    raise InputError(f"{words[0]!r} could be one number with a decimal comma, or two. {_REMEDY}")
