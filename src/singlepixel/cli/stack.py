"""`singlepixel stack`."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Context, Option

import singlepixel as spx
from singlepixel.cli.display import show
from singlepixel.cli.options import (
    Dark,
    FieldOfView,
    Flat,
    Key,
    Overwrite,
    PatternsFile,
    parse_keywords,
    read_calibration,
)


def stack(
    context: Context,
    readings: Annotated[
        Path, Argument(help="NPY, HDF5 or MAT 7.3 of any size, or a smaller file.")
    ],
    patterns: PatternsFile,
    output: Annotated[
        Path, Option("--output", "-o", help=".h5 for the whole result, or .npy for the images.")
    ],
    method: Annotated[str, Option(help="Any method of `singlepixel reconstruct`.")] = "auto",
    workers: Annotated[int | None, Option(help="How many cores to use; by default all.")] = None,
    scheduler: Annotated[
        str | None, Option(help="The address of a Dask scheduler, to run on its workers.")
    ] = None,
    chunk: Annotated[int | None, Option(help="The most images in a chunk.")] = None,
    first: Annotated[int | None, Option(help="Use only this many of the patterns.")] = None,
    dark: Dark = None,
    flat: Flat = None,
    field_of_view: FieldOfView = None,
    key: Key = None,
    layout: Annotated[
        str | None, Option(help="frames-last or frames-first, where the shape leaves it open.")
    ] = None,
    reference: Annotated[str | None, Option(help="The name of a reference's array.")] = None,
    overwrite: Overwrite = False,
) -> None:
    """Reconstruct a stack larger than memory, from file to file.

    After a kill, the same command resumes. The settings of `singlepixel reconstruct` and a
    method's own options go after READINGS: --method tv --warm-start --noise-std 0.1 --no-correct.
    """
    from singlepixel.patterns.storage import load_patterns

    if str(readings).startswith("--"):
        raise spx.InputError(f"Expected the stack's file before {readings}. Put it first.")
    shown = load_patterns(patterns)

    def read(path: Path) -> Any:
        spx.files.require_same_frequencies(readings, path)
        return spx.files.read_readings(path, shown, first=first, layout=layout)

    made = spx.reconstruct_stack(
        readings,
        shown,
        output,
        method,
        workers=workers,
        scheduler=scheduler,
        chunk=chunk,
        first=first,
        key=key,
        layout=layout,
        reference=reference,
        overwrite=overwrite,
        **read_calibration(dark, flat, field_of_view, shown.shape, read),
        **parse_keywords(context.args),
    )
    resumed = {"resumed": f"{made.resumed} images were done already"} if made.resumed else {}
    show({**made.summary, **resumed}, output)
