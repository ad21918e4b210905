"""`singlepixel live`."""

from functools import partial
from pathlib import Path
from typing import Annotated

import typer
from typer import Context, Option

import singlepixel as spx
from singlepixel.cli.display import show
from singlepixel.cli.options import (
    Columns,
    Dark,
    Decimal,
    FieldOfView,
    Flat,
    Overwrite,
    PatternsFile,
    SkipRows,
    parse_keywords,
    read_calibration,
)


def live(
    context: Context,
    patterns: PatternsFile,
    follow: Annotated[Path | None, Option(help="Read this file as it grows.")] = None,
    stdin: Annotated[bool, Option("--stdin", help="Read standard input.")] = False,
    bench: Annotated[bool, Option("--bench", help="Read a simulated rig.")] = False,
    output: Annotated[
        Path | None, Option("--output", "-o", help="The recording; by default live-DATE-TIME.h5.")
    ] = None,
    record: Annotated[bool, Option(help="Keep every reading.")] = True,
    method: Annotated[str, Option(help="Such as auto, tv, gaussian or inverse.")] = "auto",
    duration: Annotated[float | None, Option(help="Stop after this many seconds.")] = None,
    port: Annotated[int | None, Option(help="The page's; by default 8765 if it is free.")] = None,
    browse: Annotated[bool, Option("--open", help="Open the page in a browser.")] = False,
    column: Columns = None,
    sync: Annotated[str | None, Option(help="A column that goes high as an image begins.")] = None,
    marker: Annotated[
        str | None, Option(help="A line or a number that comes just before each image.")
    ] = None,
    layout: Annotated[
        str | None, Option(help="A scan's order: frames-last (by masks) or transposed.")
    ] = None,
    saturation: Annotated[float | None, Option(help="The level at which the signal clips.")] = None,
    dark: Dark = None,
    flat: Flat = None,
    field_of_view: FieldOfView = None,
    decimal: Decimal = None,
    skip_rows: SkipRows = 0,
    dtype: Annotated[str | None, Option(help="Binary: the type, such as int16 or >f4.")] = None,
    channels: Annotated[int, Option(help="Binary: how many are interleaved.")] = 1,
    trace: Annotated[
        bool, Option("--trace", help="Rows are raw samples. Alone, it finds the clock in them.")
    ] = False,
    trigger: Annotated[str | None, Option(help="Raw: a column with one pulse a frame.")] = None,
    period: Annotated[
        float | None,
        Option("--period", "--samples-per-frame", help="Raw, without a trigger: the exact count."),
    ] = None,
    edge: Annotated[str, Option(help="Raw: the trigger's; rising, falling or both.")] = "rising",
    window: Annotated[
        tuple[float, float] | None, Option(help="Raw: the part of a frame to average: 0.3 0.9.")
    ] = None,
    invert: Annotated[
        bool | None, Option("--invert/--no-invert", help="Raw: whether light drives it down.")
    ] = None,
    scene: Annotated[str, Option(help="Bench: a file, or a built-in scene.")] = "chart",
    rate: Annotated[float, Option(help="Bench: frames shown a second.")] = 22_000,
    overwrite: Overwrite = False,
) -> None:
    """Show images on a local page while their readings arrive, and record them. Ctrl-C ends it.

    Other options of `reconstruct` go with their Python names: --method tv --weight 0.1.
    """
    import webbrowser

    from singlepixel.live.decoding import Format
    from singlepixel.live.recording import read_mean_run
    from singlepixel.live.server import serve
    from singlepixel.live.session import Session, dated_name
    from singlepixel.live.sources import GrowingFile, Pipe, SimulatedBench, Source
    from singlepixel.live.wiring import Wiring
    from singlepixel.patterns.storage import load_patterns

    if (follow is not None) + stdin + bench != 1:
        raise spx.InputError("Expected one source. Pass --follow FILE, --stdin or --bench.")
    if output and not record:
        raise spx.InputError("Expected --output or --no-record, found both. Keep one.")
    shown, text = load_patterns(patterns), spx.files.TextFormat(decimal, skip_rows)
    read = partial(read_mean_run, patterns=shown, layout=layout, columns=column or (), text=text)
    calibration = read_calibration(dark, flat, field_of_view, shown.shape, read)
    form = Format(dtype=dtype, channels=channels, text=text)
    source: Source = Pipe(form)
    if bench:
        truth = spx.files.find_scene(scene, shown.shape, resize=True)
        source, layout = SimulatedBench(truth, shown, rate, trace), "frames-last"
        if trace:
            column, sync, trigger = ["signal"], "sync", None if period else "trigger"
    elif follow is not None and str(follow) != "-":
        source = GrowingFile(follow, form)
    if record and output is None:
        output = dated_name("live", ".h5", ".partial.npy", ".set-aside.npy")
    session = Session(
        source,
        shown,
        method,
        wiring=Wiring(
            columns=column or (),
            trace=trace,
            trigger=trigger,
            period=period,
            sync=sync,
            marker=marker,
            layout=layout,
            edge=edge,
            window=window,
            invert=invert,
        ),
        output=output,
        overwrite=overwrite,
        duration=duration,
        report=lambda note: typer.echo(f"Note: {note}", err=True),
        saturation=saturation,
        **calibration,
        **parse_keywords(context.args),
    )

    def ready(address: str) -> None:
        typer.echo(f"The page is at {address} (Ctrl-C to stop)")
        if browse:
            webbrowser.open(address)

    try:
        serve(session, port=port, ready=ready)
    except spx.InputError:
        if session.readings:
            show(session.summary(), *session.written)
        raise
    show(session.summary(), *session.written)
