"""`singlepixel segment`."""

import warnings
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import singlepixel as spx
from singlepixel.cli.display import show
from singlepixel.cli.options import Decimal, Key, Overwrite, PatternsFile, SkipRows


def segment(
    trace: Annotated[Path, Argument(help="A text table, NPY, NPZ, MAT, HDF5, WAV or TDMS.")],
    patterns: PatternsFile,
    output: Annotated[
        Path,
        Option("--output", "-o", help=".h5, .mat or .npz, which keep the noise; .npy or .csv."),
    ],
    column: Annotated[
        str | None, Option(help="The detector's channel, by name or number from 0.")
    ] = None,
    trigger: Annotated[str | None, Option(help="A channel with one pulse a frame.")] = None,
    edge: Annotated[str, Option(help="The trigger's: rising, falling or both.")] = "rising",
    reference: Annotated[str | None, Option(help="A reference detector's channel.")] = None,
    plot: Annotated[
        Path | None, Option(help="A figure for checking by eye: .png, .pdf or .svg.")
    ] = None,
    first: Annotated[
        int | None, Option(min=1, help="The count of patterns shown, if the run stopped early.")
    ] = None,
    period: Annotated[float | None, Option(help="Samples a frame, to 5%.")] = None,
    start: Annotated[int | None, Option(help="The sample at which the run starts.")] = None,
    window: Annotated[
        tuple[float, float] | None,
        Option(help="The part of a frame to average after the trigger, such as 0.3 0.9."),
    ] = None,
    invert: Annotated[
        bool | None, Option("--invert/--no-invert", help="Whether light drives the signal down.")
    ] = None,
    correct: Annotated[
        bool, Option(help="Undo a slow tail, AC coupling and the dark level.")
    ] = True,
    average: Annotated[bool, Option(help="Average repeated runs, or keep a batch.")] = True,
    key: Key = None,
    decimal: Decimal = None,
    skip_rows: SkipRows = 0,
    overwrite: Overwrite = False,
) -> None:
    """Cut a raw detector trace into one reading for each frame."""
    from singlepixel.patterns.storage import load_patterns

    plots = [plot] if plot else []
    spx.files.check_outputs([output], "readings", overwrite=overwrite)
    spx.files.check_outputs(plots, "figure", overwrite=overwrite)
    shown = load_patterns(patterns)[:first]
    text = spx.files.TextFormat(decimal, skip_rows)
    raw = spx.files.read_trace(
        trace, column, trigger=trigger, reference=reference, key=key, text=text
    )
    # The doubts are printed with the other facts.
    with warnings.catch_warnings(action="ignore", category=spx.lab.TraceWarning):
        cut = spx.lab.segment(
            raw.signal,
            shown,
            trigger=raw.trigger,
            edge=edge,
            reference=raw.reference,
            period=period,
            start=start,
            window=window,
            invert=invert,
            correct=correct,
            average=average,
        )
    spx.files.write_readings(
        output, cut.readings, noise_std=cut.noise_std, reference=cut.reference, overwrite=overwrite
    )
    if plot:
        spx.plots.save(spx.lab.plot_segments(raw.signal, cut), plot, overwrite=overwrite)
    show(cut.describe(), output, *plots)
