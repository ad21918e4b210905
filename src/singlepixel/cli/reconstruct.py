"""`singlepixel reconstruct`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Context, Option

import singlepixel as spx
from singlepixel.cli.display import show
from singlepixel.cli.options import Columns, Decimal, Key, Overwrite, SkipRows, parse_keywords

# Options that are not declared here belong to the method, which checks them.
SETTINGS = {"allow_extra_args": True, "ignore_unknown_options": True}


def reconstruct(
    context: Context,
    readings: Annotated[Path, Argument(help="NPY, NPZ, MAT, HDF5, a text table or a picture.")],
    output: Annotated[
        list[Path],
        Option("--output", "-o", help=".png, .tiff, .npy, .mat or .h5. Repeat it for several."),
    ],
    patterns: Annotated[
        Path | None, Option("--patterns", "-p", help="Their file. SPAS and ONE-PIX need none.")
    ] = None,
    method: Annotated[str, Option(help="Such as auto, tv, bsbl, inverse or dgi.")] = "auto",
    first: Annotated[
        int | None, Option(help="Use only this many patterns of a whole or stopped run.")
    ] = None,
    noise_std: Annotated[
        float | None, Option(help="Noise of one reading; by default it is estimated.")
    ] = None,
    noise: Annotated[
        str, Option(help="gaussian; poisson for photon counts; or stored, as `segment` found it.")
    ] = "gaussian",
    field: Annotated[
        str | None, Option(help="real or complex; by default that of the readings.")
    ] = None,
    correct: Annotated[
        bool, Option(help="Undo drift and offset, and leave out dropped and saturated readings.")
    ] = True,
    dark: Annotated[float | None, Option(help="The detector's reading in the dark.")] = None,
    saturation: Annotated[float | None, Option(help="Leave out readings this large.")] = None,
    reference: Annotated[
        str | None, Option(help="A reference detector's column or array in the same file.")
    ] = None,
    check: Annotated[
        bool, Option(help="Report the noise, and how well held-back readings are predicted.")
    ] = True,
    key: Key = None,
    layout: Annotated[
        str | None,
        Option(
            help="frames-last, frames-first, pattern-rows, pattern-columns, halves or transposed."
        ),
    ] = None,
    column: Columns = None,
    decimal: Decimal = None,
    skip_rows: SkipRows = 0,
    overwrite: Overwrite = False,
) -> None:
    """Turn readings into a picture.

    A method's own options go after READINGS, with their Python names:
    --method tv --weight 0.1 --nonnegative, or --method bsbl --block-size 4.
    """
    if str(readings).startswith("--"):
        raise spx.InputError(f"Expected the readings before {readings}. Put their file first.")
    spx.files.check_outputs(output, "result", overwrite=overwrite)
    options = parse_keywords(context.args)
    run = spx.files.read_run(
        readings,
        patterns,
        first=first,
        key=key,
        layout=layout,
        columns=column or (),
        reference=reference,
        text=spx.files.TextFormat(decimal, skip_rows),
    )
    if noise == "stored" and run.noise_std is None:
        raise spx.InputError(f"Expected each reading's noise in {readings}, found none.")
    result = spx.reconstruct(
        run.readings,
        run.patterns,
        method,
        reference=run.reference,
        missing=run.missing,
        noise_std=run.noise_std if noise == "stored" else noise_std,
        noise="gaussian" if noise == "stored" else noise,
        field=field,
        check=check,
        correct=correct,
        dark=dark,
        saturation=saturation,
        **options,
    )
    for path in output:
        spx.files.write_result(path, result, wavelengths=run.wavelengths, overwrite=overwrite)
    used = {"patterns": f"{len(run.patterns)} of {run.planned}"}
    show(used | spx.files.describe_result(result, noise=check), *output)
