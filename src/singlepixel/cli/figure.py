"""`singlepixel figure`."""

import re
from pathlib import Path
from typing import Annotated

from typer import Argument, Context, Option

import singlepixel as spx
from singlepixel.cli.display import show
from singlepixel.cli.options import Key, Overwrite

Pair = tuple[float, float] | None


def figure(
    context: Context,
    result: Annotated[Path, Argument(help="A result saved as .h5, or any image array.")],
    output: Annotated[
        list[Path],
        Option(
            "--output",
            "-o",
            help="A figure (.pdf, .svg, .png), a movie (.mp4, .gif) or a stack (.tiff). "
            "Repeat it for several.",
        ),
    ],
    pitch: Annotated[
        str | None, Option(help="A pixel's size: 13.7um, or HEIGHTxWIDTH such as 0.5x0.25mm.")
    ] = None,
    limits: Annotated[
        Pair, Option(metavar="LOW HIGH", help="Of the values or the amplitude.")
    ] = None,
    flip: Annotated[str, Option(help="none, left-right, up-down or both.")] = "none",
    rotate: Annotated[
        int, Option(help="90, 180 or 270 degrees anticlockwise, after the flip.")
    ] = 0,
    slices: Annotated[
        str | None, Option(help="Images of a batch, from 0: 0,5,9 or START:STOP:STEP.")
    ] = None,
    at: Annotated[
        list[float] | None,
        Option(help="The slice nearest to this many THz or nm. Repeat it for several."),
    ] = None,
    mask_below: Annotated[
        float, Option(help="Hide the phase below this share of the peak amplitude.")
    ] = 0.1,
    unwrap: Annotated[bool, Option("--unwrap", help="Remove the phase's jumps of 2 pi.")] = False,
    phase_limits: Annotated[Pair, Option(metavar="LOW HIGH", help="In radians.")] = None,
    deviation: Annotated[bool, Option("--deviation", help="Add the deviation map.")] = False,
    inverse: Annotated[
        bool, Option("--inverse", help="Add the plain inverse that `reconstruct --inverse` stored.")
    ] = False,
    colours: Annotated[str, Option(help="A Matplotlib colour map, such as viridis.")] = "gray",
    label: Annotated[str | None, Option(help="Of the colour bar, such as transmission.")] = None,
    title: Annotated[str | None, Option(help="Of the figure.")] = None,
    axes: Annotated[bool, Option(help="Draw numbered axes.")] = True,
    scale_bar: Annotated[bool, Option(help="Draw a scale bar, given a pitch.")] = True,
    colour_bar: Annotated[bool, Option(help="Draw colour bars.")] = True,
    width: Annotated[str | None, Option(help="Of the printed figure, such as 85mm.")] = None,
    dpi: Annotated[int | None, Option(help="Of a PNG figure; by default at least 300.")] = None,
    fps: Annotated[float, Option(help="A movie's frames a second.")] = 10,
    key: Key = None,
    overwrite: Overwrite = False,
) -> None:
    """Draw a result for a paper, or save a batch as a movie or a TIFF stack."""
    from singlepixel.files.pictures import open_images, write_pictures

    spx.files.check_outputs(output, "picture", overwrite=overwrite)
    # Only what was typed is passed on, so that an option which no output can use is refused.
    options = {
        name: value
        for name, value in context.params.items()
        if name not in ("result", "output", "key", "overwrite")
        and getattr(context.get_parameter_source(name), "name", "") == "COMMANDLINE"
    }
    if slices is not None:
        options["slices"] = _parse_slices(slices)
    with open_images(result, key=key) as source:
        write_pictures(output, source, overwrite=overwrite, **options)
    show({}, *output)


def _parse_slices(text: str) -> slice | list[int]:
    bare = text.replace(" ", "")
    if re.fullmatch(r"(-?\d+)?(:(-?\d+)?){1,2}", bare):
        return slice(*(int(part) if part else None for part in bare.split(":")))
    if re.fullmatch(r"-?\d+(\s*,\s*-?\d+)*", text.strip()):
        return [int(part) for part in bare.split(",")]
    raise spx.InputError(f"Expected slices like 0,5,9 or 100:200 or ::10, found {text!r}.")
