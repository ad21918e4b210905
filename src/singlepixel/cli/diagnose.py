"""`singlepixel diagnose`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option, echo

import singlepixel as spx
from singlepixel.cli.display import show
from singlepixel.cli.options import Columns, Decimal, Key, Overwrite, Size, SkipRows, parse_size


def diagnose(
    readings: Annotated[Path, Argument(help="NPY, NPZ, MAT, HDF5 or a text table.")],
    size: Size,
    output: Annotated[
        Path | None,
        Option("--output", "-o", help="The folder to write; by default NAME-diagnosis."),
    ] = None,
    max_shift: Annotated[
        int, Option(help="By how many frames the run may have started early or late.")
    ] = 8,
    key: Key = None,
    column: Columns = None,
    decimal: Decimal = None,
    skip_rows: SkipRows = 0,
    overwrite: Overwrite = False,
) -> None:
    """Find the Hadamard order and coding of readings that give no picture."""
    from singlepixel.diagnosis import diagnose_file

    report = diagnose_file(
        readings,
        parse_size(size),
        output,
        max_shift=max_shift,
        key=key,
        columns=column or (),
        text=spx.files.TextFormat(decimal, skip_rows),
        overwrite=overwrite,
    )
    show(report.diagnosis.describe(), *report.written)
    if report.command:
        echo(f"\nFor the picture, run:\n{report.command}")
