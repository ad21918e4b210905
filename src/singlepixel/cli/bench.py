"""`singlepixel bench`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import singlepixel as spx
from singlepixel.cli.display import show
from singlepixel.cli.options import Key, Overwrite, PatternsFile


def bench(
    scene: Annotated[str, Argument(help="A file, or a built-in scene such as chart or letters.")],
    patterns: PatternsFile,
    output: Annotated[Path, Option("--output", "-o", help=".npy, .mat, .h5, .csv, .tsv or .txt.")],
    trace: Annotated[
        bool, Option("--trace", help="Write raw samples, as the columns signal and trigger.")
    ] = False,
    noise_std: Annotated[float, Option(help="Noise of one reading.")] = 0,
    source_drift: Annotated[float, Option(help="Share of the light lost over the run.")] = 0,
    offset: Annotated[float, Option(help="What the detector reads in the dark.")] = 0,
    step: Annotated[float, Option(help="The quantisation step.")] = 0,
    saturation: Annotated[float | None, Option(help="The highest level recorded.")] = None,
    dropped: Annotated[float, Option(help="Share of the frames that stay dark.")] = 0,
    samples_per_frame: Annotated[float, Option(help="Trace: it need not be whole.")] = 20,
    gap: Annotated[float, Option(help="Trace: share of each frame that is black.")] = 0,
    idle: Annotated[float, Option(help="Trace: dark time at each end, in frames.")] = 25,
    repeats: Annotated[int, Option(help="Trace: how many times the patterns are shown.")] = 1,
    time_constant: Annotated[float, Option(help="Trace: the detector's, in frames.")] = 0,
    ac_coupling: Annotated[
        float | None, Option(help="Trace: a high-pass's time constant, in frames.")
    ] = None,
    clock_drift: Annotated[float, Option(help="Trace: share by which frames lengthen.")] = 0,
    jitter: Annotated[float, Option(help="Trace: of each frame's start, in frames.")] = 0,
    lost_triggers: Annotated[float, Option(help="Trace: share of the pulses missing.")] = 0,
    seed: Annotated[int | None, Option(min=0, help="Of the faults; by default fresh.")] = None,
    resize: Annotated[bool, Option("--resize", help="Fit the scene to the patterns.")] = False,
    key: Key = None,
    overwrite: Overwrite = False,
) -> None:
    """Simulate a rig with faults: its readings, or its raw trace."""
    import numpy as np

    from singlepixel.patterns.storage import load_patterns

    spx.files.check_outputs([output], "readings", overwrite=overwrite)
    rig = spx.lab.Bench(
        noise_std=noise_std,
        source_drift=source_drift,
        offset=offset,
        step=step,
        saturation=saturation,
        dropped=dropped,
        samples_per_frame=samples_per_frame,
        gap=gap,
        idle=idle,
        repeats=repeats,
        time_constant=time_constant,
        ac_coupling=ac_coupling,
        clock_drift=clock_drift,
        jitter=jitter,
        lost_triggers=lost_triggers,
    )
    shown = load_patterns(patterns)
    truth = spx.files.find_scene(scene, shown.shape, resize=resize, key=key)
    if trace:
        raw = rig.trace(truth, shown, seed=seed)
        values = np.column_stack([raw.signal, raw.trigger])
    else:
        values = rig.readings(truth, shown, seed=seed).readings
    spx.files.write_readings(output, values, overwrite=overwrite)
    show({"samples" if trace else "readings": "×".join(map(str, values.shape))}, output)
