"""`singlepixel export`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import singlepixel as spx
from singlepixel.cli.display import show
from singlepixel.cli.options import Overwrite


def export(
    patterns: Annotated[Path, Argument(help="A file made by `singlepixel patterns`.")],
    dmd: Annotated[
        str,
        Option(
            help="dlp6500, dlp9000, vialux-xga, vialux-sxga+, vialux-1080p, vialux-wuxga, xga, "
            "wxga, 1080p, or WIDTHxHEIGHT."
        ),
    ],
    output: Annotated[Path, Option("--output", "-o", help="A new folder.")],
    format: Annotated[
        str | None,
        Option(help="bmp, png, planes-bmp, planes-png, vialux or vialux-packed."),
    ] = None,
    scale: Annotated[
        int | None, Option(help="Mirrors along a pixel's side; by default as many as fit.")
    ] = None,
    top: Annotated[int | None, Option(help="The first row used; by default centred.")] = None,
    left: Annotated[int | None, Option(help="The first column used; by default centred.")] = None,
    flip: Annotated[str, Option(help="none, left-right, up-down or both.")] = "none",
    dither: Annotated[bool, Option("--dither", help="Dither grey frames.")] = False,
    batch: Annotated[
        int | None, Option(help="The most frames in a batch; by default what the board holds.")
    ] = None,
    channels: Annotated[str, Option(help="The colours of planes 0-7, 8-15 and 16-23.")] = "bgr",
    overwrite: Overwrite = False,
) -> None:
    """Write the frames for a mirror device, with alignment frames and a manifest."""
    from singlepixel.patterns.storage import load_patterns

    manifest = spx.lab.export(
        load_patterns(patterns),
        output,
        dmd,
        format=format,
        scale=scale,
        top=top,
        left=left,
        flip=flip,
        dither=dither,
        batch=batch,
        channels=channels,
        overwrite=overwrite,
    )
    show(manifest.describe(), output)
