"""`singlepixel reconstruct`."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Context, Option

import singlepixel as spx
from singlepixel.cli.display import show
from singlepixel.cli.options import Decimal, Key, Overwrite, PatternsFile, SkipRows, parse_keywords

# Options that are not declared here belong to the method, which checks them.
SETTINGS = {"allow_extra_args": True, "ignore_unknown_options": True}


def reconstruct(
    context: Context,
    readings: Annotated[Path, Argument(help="NPY, NPZ, MAT, HDF5, a text table or a picture.")],
    patterns: PatternsFile,
    output: Annotated[
        list[Path],
        Option("--output", "-o", help=".png, .tiff, .npy, .mat or .h5. Repeat it for several."),
    ],
    method: Annotated[str, Option(help="Such as auto, tv, bsbl, inverse or dgi.")] = "auto",
    first: Annotated[
        int | None, Option(help="Use only this many patterns of a whole or stopped run.")
    ] = None,
    noise_std: Annotated[
        float | None, Option(help="Noise of one reading; by default it is estimated.")
    ] = None,
    noise: Annotated[str, Option(help="gaussian, or poisson for photon counts.")] = "gaussian",
    field: Annotated[
        str | None, Option(help="real or complex; by default that of the readings.")
    ] = None,
    key: Key = None,
    layout: Annotated[
        str | None,
        Option(help="frames-last, frames-first, pattern-rows, pattern-columns or transposed."),
    ] = None,
    column: Annotated[
        list[str] | None,
        Option(help="A table's column to use, by heading or number from 0. Repeat it for pairs."),
    ] = None,
    decimal: Decimal = None,
    skip_rows: SkipRows = 0,
    overwrite: Overwrite = False,
) -> None:
    """Turn readings into a picture.

    A method's own options go after READINGS, with their Python names:
    --method tv --weight 0.1 --nonnegative, or --method bsbl --block-size 4.
    """
    from singlepixel.patterns.storage import load_patterns

    if str(readings).startswith("--"):
        raise spx.InputError(f"Expected the readings before {readings}. Put their file first.")
    spx.files.check_outputs(output, "result", overwrite=overwrite)
    options: dict[str, Any] = {"check": True} | parse_keywords(context.args)
    shown = load_patterns(patterns)
    values = spx.files.read_readings(
        readings,
        shown,
        first=first,
        key=key,
        layout=layout,
        columns=column or (),
        text=spx.files.TextFormat(decimal, skip_rows),
    )
    used = shown if first is None else shown[:first]
    result = spx.reconstruct(
        values, used, method, noise_std=noise_std, noise=noise, field=field, **options
    )
    for path in output:
        spx.files.write_result(path, result, overwrite=overwrite)
    show({"patterns": f"{len(used)} of {len(shown)}"} | spx.files.describe_result(result), *output)
