"""A lock-in amplifier's tables: X and Y, or R and θ, in wide or long form."""

import re
from typing import NamedTuple

import numpy as np

from singlepixel.errors import Array, InputError
from singlepixel.files.layouts import SHORTEST_CLOCK
from singlepixel.files.long_form import MASK_WORDS, POSITION_WORDS, scan_places
from singlepixel.patterns.patterns import Patterns

_ROLES = {
    word: role
    for role, words in {
        "x": "x",
        "y": "y",
        "re": "re real inphase",
        "im": "im imag imaginary quad quadrature outofphase",
        "i": "i",
        "q": "q",
        "r": "r amp ampl amplitude mag magnitude abs modulus",
        "theta": "theta θ ϑ phi φ phase angle arg",
    }.items()
    for word in words.split()
}
_PAIRS = (("re", "im"), ("i", "q"), ("x", "y"), ("r", "theta"))
_PREFIXES = {"": 1.0, "m": 1e-3, "u": 1e-6, "μ": 1e-6, "n": 1e-9, "p": 1e-12}
_ELECTRIC = re.compile(r"([muμnp]?)(?:v|a|volts?)(?:rms)?")
_LENGTH = re.compile(r"[cmuμn]?m|px|pixels?|steps?")
_ANGLES = dict.fromkeys(("deg", "degs", "degree", "degrees", "°", "º"), np.pi / 180)
_ANGLES |= dict.fromkeys(("rad", "rads", "radian", "radians"), 1.0) | {"mrad": 1e-3}
_DECIBELS = ("db", "dbm", "dbv")


class Heading(NamedTuple):
    text: str
    role: str
    unit: str
    rest: tuple[str, ...]  # what tells one pair of columns from the next


def lock_in_table(
    table: Array, headings: tuple[str, ...], patterns: Patterns, layout: str | None
) -> tuple[Array, tuple[str, ...], str | None]:
    """Join pairs of columns into complex ones, and arrange a long table as (masks, columns).

    Returns the table, its headings and its layout; any other table comes back as it is.
    """
    columns = [parse_heading(text) for text in headings]
    is_scan, stepped = patterns.kind == "scan", patterns.coding.frames_per_pattern > 1
    for at, column in enumerate(columns):
        # "x" may also head the stage's positions, and "phase" the steps of the patterns.
        if column.role in ("x", "y") and not _ELECTRIC.fullmatch(column.unit):
            if _LENGTH.fullmatch(column.unit) or _is_setting(table[:, at].real):
                columns[at] = column._replace(role="", rest=("position",))
        elif column.role == "theta" and stepped and _is_setting(table[:, at].real):
            columns[at] = column._replace(role="")
    masks, positions = (
        [at for at, column in enumerate(columns) if _is_index(column, words)]
        for words in (MASK_WORDS, POSITION_WORDS)
    )
    positions = sorted(positions, key=lambda at: not np.ptp(table[:, at].real)) if is_scan else []
    values, names = join_complex(table, columns)
    if values is None:
        others = [at for at in range(len(columns)) if at not in masks + positions]
        others = [at for at in others if table[:, at].imag.any()] or others
        if not (masks and positions and len(others) == 1):
            return table, headings, layout
        values = table[:, others]
    mask, position = (table[:, found[0]].real if found else None for found in (masks, positions))
    if not is_scan:
        if mask is None:
            return values, names, layout
        return np.column_stack([mask, values]), (headings[masks[0]], *names), layout
    if values.shape[1] == 1 < patterns.readings_shape[-1]:
        places = scan_places(len(values), mask, position, patterns, layout)
        return values[places, 0], (), "frames-last"
    for index, meaning in ((mask, "frames-last"), (position, "transposed")):
        if index is not None and np.ptp(index):
            return values[np.argsort(index, kind="stable")], (), meaning
    return values, (), layout


def parse_heading(text: str) -> Heading:
    spaced = re.sub(r"(?<=[a-z]{2})(?=[A-Z])", " ", text).casefold()
    spaced = re.sub(r"\b(in|out[ _-]?of)[ _-]?phase", lambda m: re.sub("[ _-]", "", m[0]), spaced)
    words = re.findall(r"[°º]|[^\W\d_]+|\d+", spaced)
    role = next((word for word in words if word in _ROLES), "")
    rest = [word for word in words if word != role]
    units = [
        word
        for word in rest
        if word in (*_ANGLES, *_DECIBELS) or _ELECTRIC.fullmatch(word) or _LENGTH.fullmatch(word)
    ]
    unit = units[-1] if units else ""
    return Heading(text, _ROLES.get(role, ""), unit, tuple(w for w in rest if w != unit))


def _is_index(column: Heading, words: set[str]) -> bool:
    numbered = any(word.isdecimal() for word in column.rest)
    return not column.role and not numbered and not words.isdisjoint(column.rest)


def _is_setting(values: Array) -> bool:
    """Whether a series only rises, or visits even steps equally often, as no signal does."""
    levels, counts = np.unique(values, return_counts=True)
    steps = np.diff(levels)
    if len(levels) < 2 or len(values) < 3:
        return False
    rises = len(values) >= SHORTEST_CLOCK and (np.diff(values) >= 0).all()
    return bool(rises or (np.ptp(counts) == 0 and np.ptp(steps) <= 0.05 * steps.min()))


def join_complex(table: Array, columns: list[Heading]) -> tuple[Array | None, tuple[str, ...]]:
    """The complex columns that the headings describe, and their names."""
    found = {}
    for roles in _PAIRS:
        first, second = ([at for at, c in enumerate(columns) if c.role == role] for role in roles)
        if first and second:
            found[roles[0]] = first, second
    if {"x", "r"} <= found.keys():
        x, y, r = (table[:, at[0]] for at in (*found["x"], found["r"][0]))
        size = np.hypot(x.real, y.real)
        agree = np.allclose(size * r.max(), r * size.max(), atol=0.05 * abs(r.max()) * size.max())
        # A constant amplitude is that of the lock-in's own oscillator.
        if not (agree or columns[found["x"][0][0]].unit) and np.ptp(r):
            del found["x"]  # the stage's measured positions
    if not found or np.iscomplexobj(table):
        return None, ()
    first, second = next(iter(found.values()))
    names, partners = ([columns[at].rest for at in side] for side in (first, second))
    if len(set(names)) == len(names) and sorted(names) == sorted(partners):
        second = [second[partners.index(name)] for name in names]
    elif len(first) != len(second):
        raise InputError(
            f"Expected a column like {columns[second[0]].text!r} for each like "
            f"{columns[first[0]].text!r}, found {len(second)} and {len(first)}. Complete the "
            "table, or name the columns with --column."
        )
    if columns[first[0]].role != "r":
        values = _scaled(table, columns, first + second)
        values = values[:, : len(first)] + 1j * values[:, len(first) :]
    else:
        angles = table[:, second] * [_radians(columns[at], table[:, second]) for at in second]
        values = _scaled(table, columns, first) * np.exp(1j * angles)
    return values, tuple(" ".join(name) for name in names)


def _scaled(table: Array, columns: list[Heading], chosen: list[int]) -> Array:
    """Some columns, all in the unit of the first."""
    units = [columns[at].unit for at in chosen]
    if units[0] in _DECIBELS:
        return 10 ** (table[:, chosen] / 20)
    matches = [match for unit in units if (match := _ELECTRIC.fullmatch(unit))]
    if len(matches) < len(units):
        return table[:, chosen]
    return table[:, chosen] * [_PREFIXES[m[1]] / _PREFIXES[matches[0][1]] for m in matches]


def _radians(column: Heading, angles: Array) -> float:
    """The radians in one unit of a column of angles."""
    if column.unit in _ANGLES:
        return _ANGLES[column.unit]
    # Angles that fill a turn of 360 are degrees. Small ones may be radians, even unwrapped ones.
    if 90 < abs(angles).max() <= 360 or not angles.any():
        return np.pi / 180
    raise InputError(
        f"Expected a unit in the heading {column.text!r}, found none, and its values "
        f"({angles.min():.3g} to {angles.max():.3g}) could be degrees or radians. Write "
        f"'{column.text} (deg)' or '{column.text} (rad)'."
    )
