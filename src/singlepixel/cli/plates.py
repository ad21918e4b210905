"""`singlepixel plates`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import singlepixel as spx
from singlepixel.cli.display import show
from singlepixel.cli.options import Overwrite


def plates(
    patterns: Annotated[Path, Argument(help="Scan masks, cyclic patterns or other 0/1 frames.")],
    pitch: Annotated[
        str, Option(help="A pixel's size: 0.5mm, or HEIGHTxWIDTH such as 0.5x0.25mm.")
    ],
    output: Annotated[Path, Option("--output", "-o", help="A folder.")],
    slot_width: Annotated[
        str | None, Option(help="Of a scan's slots; by default the image's whole width.")
    ] = None,
    kerf: Annotated[
        str, Option(help="The width of the cut, such as 40um; 0 if the shop allows for it.")
    ] = "0",
    min_web: Annotated[
        str, Option(help="The thinnest metal that may be left, and a bridge's width.")
    ] = "0.1mm",
    bridges: Annotated[bool, Option(help="Bridge loose metal, or refuse it.")] = True,
    margin: Annotated[str, Option(help="The width of the frame.")] = "10mm",
    dowel: Annotated[str, Option(help="The diameter of the three dowel holes.")] = "3mm",
    overwrite: Overwrite = False,
) -> None:
    """Write SVG and DXF drawings from which to cut metal masks."""
    from singlepixel.patterns.storage import load_patterns

    written = spx.lab.export_plates(
        load_patterns(patterns),
        output,
        pitch,
        slot_width=slot_width,
        kerf=kerf,
        min_web=min_web,
        bridges=bridges,
        margin=margin,
        dowel=dowel,
        overwrite=overwrite,
    )
    show(written.describe(), output)
