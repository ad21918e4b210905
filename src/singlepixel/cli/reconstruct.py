"""`singlepixel reconstruct`."""

from functools import partial
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Context, Option

import singlepixel as spx
from singlepixel.cli.display import show
from singlepixel.cli.options import (
    Blur,
    Columns,
    Dark,
    Decimal,
    FieldOfView,
    Flat,
    Key,
    Leakage,
    Overwrite,
    SkipRows,
    parse_keywords,
    parse_value,
    read_calibration,
)

# Options that are not declared here belong to the method, which checks them.
SETTINGS = {"allow_extra_args": True, "ignore_unknown_options": True}


def reconstruct(
    context: Context,
    readings: Annotated[Path, Argument(help="NPY, NPZ, MAT, HDF5, a text table or a picture.")],
    output: Annotated[
        list[Path],
        Option(
            "--output",
            "-o",
            help=".png, .pdf, .svg, .tiff, .gif, .mp4, .npy, .mat or .h5; repeatable.",
        ),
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
    dark: Dark = None,
    flat: Flat = None,
    field_of_view: FieldOfView = None,
    fit_rig: Annotated[
        bool | None, Option(help="Find a scan's direction, shifts and gains. `auto` does unasked.")
    ] = None,
    back_and_forth: Annotated[
        bool | None, Option(help="Whether every second mask of a scan ran backward.")
    ] = None,
    backlash: Annotated[
        float | None, Option(help="The shift of every second mask, in columns, if you know it.")
    ] = None,
    margins: Annotated[
        str | None, Option(help="A scan's columns with no sample: 5, or LEFT,RIGHT such as 5,0.")
    ] = None,
    leakage: Leakage = 0.0,
    blur: Blur = 0.0,
    inverse: Annotated[
        bool, Option("--inverse", help="Keep the plain inverse too, to show beside the result.")
    ] = False,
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
    read = partial(
        spx.files.read_run,
        patterns=patterns,
        first=first,
        key=key,
        layout=layout,
        columns=column or (),
        reference=reference,
        text=spx.files.TextFormat(decimal, skip_rows),
    )
    run = read(readings)

    def read_beside(path: Path) -> Any:
        spx.files.require_same_frequencies(readings, path)
        return read(path).readings

    calibration = read_calibration(dark, flat, field_of_view, run.patterns.shape, read_beside)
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
        fit_rig=fit_rig,
        back_and_forth=back_and_forth,
        backlash=backlash,
        margins=None if margins is None else parse_value(margins),
        leakage=leakage,
        blur=blur,
        inverse=inverse,
        saturation=saturation,
        **calibration,
        **options,
    )
    result = run.label(result)
    for path in output:
        spx.files.write_result(path, result, overwrite=overwrite)
    used = {"patterns": f"{len(run.patterns)} of {run.planned}"}
    show(used | spx.files.describe_result(result, noise=check), *output)
