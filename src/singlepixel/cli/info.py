"""`singlepixel info`."""

from pathlib import Path
from typing import Annotated

from typer import Argument

import singlepixel as spx
from singlepixel.cli.display import show
from singlepixel.cli.options import Decimal, SkipRows


def info(
    file: Annotated[Path, Argument(help="Patterns, a result, or any file of arrays.")],
    decimal: Decimal = None,
    skip_rows: SkipRows = 0,
) -> None:
    """Say what a file holds."""
    show(spx.files.describe(file, text=spx.files.TextFormat(decimal, skip_rows)))
