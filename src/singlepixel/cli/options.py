"""Options that several commands share, and the reading of values typed as text."""

import re
from ast import literal_eval
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Annotated, Any

from typer import Option

import singlepixel as spx

PatternsFile = Annotated[
    Path, Option("--patterns", "-p", help="A file made by `singlepixel patterns`.")
]
Overwrite = Annotated[bool, Option("--overwrite", help="Replace outputs that exist already.")]
Key = Annotated[str | None, Option(help="The array's name, where the file holds several.")]
Columns = Annotated[
    list[str] | None,
    Option(help="A table's column to use, by heading or number from 0. Repeat it for pairs."),
]
Decimal = Annotated[
    str | None, Option(help="A text table's decimal mark, point or comma, where it is in doubt.")
]
SkipRows = Annotated[int, Option(help="Lines to ignore at the top of a text table.")]
Seed = Annotated[int, Option(min=0, help="Of the random numbers.")]
GainError = Annotated[float, Option(help="The deviation of each mask's gain, such as 0.02.")]
PhaseError = Annotated[float, Option(help="The deviation of each mask's phase, in degrees.")]
Backlash = Annotated[float, Option(help="The shift of every second mask, in columns.")]
BackAndForth = Annotated[
    bool, Option("--back-and-forth", help="Record every second mask from right to left.")
]
Leakage = Annotated[float, Option(help="The share of the field that a closed mask passes.")]
Blur = Annotated[float, Option(help="The deviation of the blur at a mask's edges, in rows.")]
RigSeed = Annotated[int, Option(min=0, help="Of the masks' gains and phases.")]
Dark = Annotated[
    str | None, Option(help="The reading in the dark, or the file of a whole dark run.")
]
Flat = Annotated[
    Path | None, Option(help="A run without the sample. The image becomes a transmission.")
]
FieldOfView = Annotated[
    Path | None, Option(help="A picture that is black where the scene is known to be dark.")
]
SIZE_HELP = "The image's size: 64, or HEIGHTxWIDTH such as 32x64."
Size = Annotated[str, Option(help=SIZE_HELP)]


def scan_faults(seed: int, **faults: Any) -> "spx.ScanFaults | None":
    return spx.ScanFaults(**faults, seed=seed) if any(faults.values()) else None


def read_calibration(
    dark: str | None,
    flat: Path | None,
    field_of_view: Path | None,
    shape: tuple[int, int],
    read: Callable[[Path], Any],
) -> dict[str, Any]:
    """These options as keywords of `reconstruct`. `read` gives the readings in a file."""
    return {
        "dark": None if dark is None else _number_or(dark, read),
        "flat": None if flat is None else read(flat),
        "field_of_view": spx.files.read_scene(field_of_view, shape) if field_of_view else None,
    }


def _number_or(text: str, read: Callable[[Path], Any]) -> Any:
    """A number as a lab types it, or else what `read` finds in the file of that name."""
    try:
        number = complex(text.replace(",", ".").replace("i", "j").replace(" ", ""))
    except ValueError:
        return read(Path(text))
    return number if number.imag else number.real


def parse_size(text: str) -> tuple[int, int]:
    """Read "64" or "32x64" as (height, width)."""
    if not (match := re.fullmatch(r"(\d+)(?:\s*[xX×,]\s*(\d+))?", text.strip())):
        raise spx.InputError(f"Expected a size like 64 or 32x64 (height x width), found {text!r}.")
    return int(match[1]), int(match[2] or match[1])


def parse_value(text: str) -> Any:
    """Read a truth value, a number, a list like "4,4,8", or an array file; else keep the word."""
    if text.lower() in ("true", "false"):
        return text.lower() == "true"
    try:
        return literal_eval(text)
    except (ValueError, SyntaxError):
        if not Path(text).suffix:
            return text
    values = spx.files.read_array(text).squeeze()
    # Text tables and MATLAB hold indices and sizes as floats.
    return values.astype(int) if values.dtype.kind == "f" and not (values % 1).any() else values


def parse_keywords(words: Sequence[str]) -> dict[str, Any]:
    """Read "--name value", "--name=value", "--flag" and "--no-flag" as keyword arguments."""
    keywords: dict[str, Any] = {}
    pending = list(words)
    while pending:
        word = pending.pop(0)
        if not word.startswith("--"):
            raise spx.InputError(f"Expected an option like --weight 0.1, found {word!r}.")
        name, equals, value = word[2:].partition("=")
        name = name.replace("-", "_")
        parse = str if name == "model" else parse_value  # the method opens that file itself
        if equals:
            keywords[name] = parse(value)
        elif pending and not pending[0].startswith("--"):
            keywords[name] = parse(pending.pop(0))
        else:
            keywords[name.removeprefix("no_")] = not name.startswith("no_")
    return keywords
