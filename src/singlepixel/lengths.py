"""Lengths as people type them, such as "0.5mm" or "0.5x0.25mm". Inside they are millimetres."""

import re
from collections.abc import Sequence

from singlepixel.errors import InputError, positive_number

Length = str | float
Pitch = Length | Sequence[Length]

MILLIMETRES = {"nm": 1e-6, "um": 1e-3, "µm": 1e-3, "μm": 1e-3, "mm": 1, "cm": 10, "m": 1e3}
_LENGTH = re.compile(rf"\s*((?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?)\s*({'|'.join(MILLIMETRES)})?\s*")


def parse_length(value: Length, name: str, *, zero: bool = False, unit: str | None = None) -> float:
    """Millimetres from a number of them, or from text, which needs a unit unless one is given.

    Examples
    --------
    >>> parse_length("250 um", "the kerf")
    0.25
    """
    if not isinstance(value, str):
        return positive_number(value, name, zero=zero)
    match = _LENGTH.fullmatch(value.lower())
    if not match or not (match[2] or unit or float(match[1]) == 0):
        raise InputError(
            f"Expected {name} as a length with its unit, such as 0.5mm or 13.7um, found {value!r}. "
            "Use a decimal point, and nm, um, mm, cm or m."
        )
    return positive_number(float(match[1]) * MILLIMETRES[match[2] or unit or "mm"], name, zero=zero)


def parse_pitch(pitch: Pitch) -> tuple[float, float]:
    """A pixel's (height, width) in millimetres, from one length or two.

    Examples
    --------
    >>> parse_pitch("0.5x0.25mm"), parse_pitch(2)
    ((0.5, 0.25), (2.0, 2.0))
    """
    parts = re.split("[xX×]", pitch) if isinstance(pitch, str) else pitch
    sides = list(parts) if hasattr(parts, "__iter__") else [parts]
    if len(sides) not in (1, 2):
        raise InputError(
            f"Expected a pitch such as 0.5mm, or height by width as 0.5x0.25mm, found {pitch!r}."
        )
    width = parse_length(sides[-1], "the pitch")
    last = _LENGTH.fullmatch(str(sides[-1]).lower())
    return parse_length(sides[0], "the pitch", unit=last[2] if last else None), width
