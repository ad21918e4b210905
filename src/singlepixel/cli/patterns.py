"""`singlepixel patterns`."""

from collections.abc import Callable
from pathlib import Path
from typing import Annotated

from typer import Argument, Option, Typer

import singlepixel as spx
from singlepixel.cli.display import show
from singlepixel.cli.options import (
    SIZE_HELP,
    Decimal,
    Key,
    Overwrite,
    Seed,
    Size,
    SkipRows,
    parse_size,
    parse_value,
)

app = Typer(help="Make patterns, or import your own.", no_args_is_help=True)

Output = Annotated[Path, Option("--output", "-o", help="The patterns file to write (.h5).")]
Count = Annotated[int, Option(help="How many patterns.")]
Rig = Annotated[str, Option(help="moving (one receiver) or line (a line of receivers).")]
Source = Annotated[Path, Argument(help="An array file, a text table, a picture or their folder.")]
Layout = Annotated[
    str | None, Option(help="frames-first or frames-last: the axis that counts the patterns.")
]
_STEPS = "or phase steps against a reference beam: steps-3, steps-4, each also with -reversed."


@app.command()
def hadamard(
    size: Size,
    output: Output,
    count: Annotated[int | None, Option(help="How many patterns; by default all.")] = None,
    order: Annotated[
        str,
        Option(
            help="natural, walsh, sequency, zigzag, cake-cutting, russian-doll, or a file of "
            "indices into the natural order, from 0."
        ),
    ] = "zigzag",
    coding: Annotated[
        str, Option(help=f"pairs (each 0/1 pattern, then its complement), plain, signed, {_STEPS}")
    ] = "pairs",
    column_major: Annotated[
        bool, Option("--column-major", help="Patterns fill the image by columns, as in MATLAB.")
    ] = False,
    one_based: Annotated[
        bool, Option("--one-based", help="The file of indices counts from 1, as in MATLAB.")
    ] = False,
    overwrite: Overwrite = False,
) -> None:
    """Hadamard patterns, for a height and a width that are powers of two."""
    _save(
        lambda: spx.hadamard(
            parse_size(size),
            count,
            order=parse_value(order),
            coding=coding,
            column_major=column_major,
            one_based=one_based,
        ),
        output,
        overwrite,
    )


@app.command()
def fourier(
    size: Size,
    output: Output,
    count: Annotated[int | None, Option(help="How many frequencies; by default all.")] = None,
    steps: Annotated[int, Option(help="Phase steps for each frequency: 3 or 4.")] = 4,
    sign: Annotated[int, Option(help="The direction of the steps: 1 or -1.")] = 1,
    dither: Annotated[
        bool, Option("--dither", help="0/1 frames, one mirror a pixel; else use export --dither.")
    ] = False,
    frequencies: Annotated[
        Path | None, Option(help="A file of your own rows (fy, fx), in whole cycles.")
    ] = None,
    overwrite: Overwrite = False,
) -> None:
    """Sinusoids of any size, the lowest frequencies first."""
    _save(
        lambda: spx.fourier(
            parse_size(size),
            count,
            steps=steps,
            sign=sign,
            dither=dither,
            frequencies=None if frequencies is None else spx.files.read_array(frequencies),
        ),
        output,
        overwrite,
    )


@app.command()
def cyclic(
    size: Annotated[
        str, Option(help="Twin primes, such as 41x43; or the smaller one, or their product.")
    ],
    output: Output,
    count: Annotated[int | None, Option(help="How many patterns; by default all.")] = None,
    order: Annotated[
        str | None,
        Option(
            help="natural (the default for a whole run), raster, scattered (the default for "
            "less), or a file of indices into the natural order, from 0."
        ),
    ] = None,
    overwrite: Overwrite = False,
) -> None:
    """The windows of one sliding plate: a cyclic S-matrix."""
    _save(
        lambda: spx.cyclic(
            int(size) if size.isdecimal() else parse_size(size),
            count,
            order=None if order is None else parse_value(order),
        ),
        output,
        overwrite,
    )


@app.command()
def speckle(
    size: Size,
    count: Count,
    output: Output,
    grey: Annotated[bool, Option("--grey", help="Grey levels instead of 0 and 1.")] = False,
    seed: Seed = 0,
    overwrite: Overwrite = False,
) -> None:
    """Random full-frame patterns."""
    _save(lambda: spx.speckle(parse_size(size), count, grey=grey, seed=seed), output, overwrite)


@app.command()
def scan(
    size: Size,
    count: Count,
    output: Output,
    kind: Annotated[str, Option(help="binary, or complex gaussian.")] = "binary",
    ones: Annotated[int, Option(help="Ones in each column of a binary mask matrix.")] = 5,
    rig: Rig = "moving",
    seed: Seed = 0,
    overwrite: Overwrite = False,
) -> None:
    """Random masks that are applied to each column of the image in turn."""
    _save(
        lambda: spx.scan_masks(parse_size(size), count, kind=kind, ones=ones, rig=rig, seed=seed),
        output,
        overwrite,
    )


@app.command("import")
def import_frames(
    file: Source,
    output: Output,
    size: Annotated[str | None, Option(help=SIZE_HELP)] = None,
    key: Key = None,
    layout: Layout = None,
    column_major: Annotated[
        bool, Option("--column-major", help="Frames were flattened by columns, as in MATLAB.")
    ] = False,
    coding: Annotated[str, Option(help=f"direct (as given), pairs, {_STEPS}")] = "direct",
    decimal: Decimal = None,
    skip_rows: SkipRows = 0,
    overwrite: Overwrite = False,
) -> None:
    """Your own full frames, used as given."""

    def make() -> "spx.Patterns":
        given = spx.files.read_patterns(
            file,
            parse_size(size) if size else None,
            key=key,
            layout=layout,
            column_major=column_major,
            text=spx.files.TextFormat(decimal, skip_rows),
        )
        if coding == "direct":
            return given
        return spx.Patterns.from_array(given.frames(), coding=coding)

    _save(make, output, overwrite)


@app.command()
def import_scan(
    file: Source,
    size: Size,
    output: Output,
    rig: Rig = "moving",
    key: Key = None,
    layout: Layout = None,
    decimal: Decimal = None,
    skip_rows: SkipRows = 0,
    overwrite: Overwrite = False,
) -> None:
    """Your own scan masks, each as long as the image is high."""
    text = spx.files.TextFormat(decimal, skip_rows)
    _save(
        lambda: spx.files.read_scan_masks(
            file, parse_size(size), rig=rig, key=key, layout=layout, text=text
        ),
        output,
        overwrite,
    )


def _save(make: Callable[[], "spx.Patterns"], output: Path, overwrite: bool) -> None:
    spx.files.check_outputs([output], "patterns", overwrite=overwrite)
    patterns = make()
    patterns.save(output, overwrite=overwrite)
    show(patterns.describe(), output)
