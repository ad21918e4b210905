"""`singlepixel pulses` and `singlepixel simulate-pulses`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import singlepixel as spx
from singlepixel.cli.display import show
from singlepixel.cli.options import (
    BackAndForth,
    Backlash,
    Blur,
    Decimal,
    GainError,
    Key,
    Leakage,
    Overwrite,
    PatternsFile,
    PhaseError,
    RigSeed,
    SkipRows,
    scan_faults,
)


def pulses(
    file: Annotated[
        Path, Argument(help="dotTHz, NPY, NPZ, MAT, HDF5, a text table, or a folder of tables.")
    ],
    output: Annotated[
        Path,
        Option("--output", "-o", help="Readings: .h5, .mat or .npz. A spectrum: .csv or .txt."),
    ],
    patterns: Annotated[
        Path | None, Option("--patterns", "-p", help="Their file. Point measurements need none.")
    ] = None,
    frequency: Annotated[
        list[float] | None,
        Option("--frequency", "-f", help="In THz; repeat it. By default the reference decides."),
    ] = None,
    reference: Annotated[
        str | None,
        Option(help="The pulse with no mask and no sample: its file, or its name in FILE."),
    ] = None,
    window: Annotated[
        tuple[float, float] | None,
        Option(metavar="START STOP", help="Use only these times, in ps, to cut off an echo."),
    ] = None,
    taper: Annotated[float, Option(help="The window's flanks, in ps; 0 for a plain FFT.")] = 1.0,
    first: Annotated[
        int | None, Option(min=1, help="The count of patterns in a run that stopped early.")
    ] = None,
    time_step: Annotated[float | None, Option(help="In ps, where there is no time axis.")] = None,
    time_unit: Annotated[str | None, Option(help="Of the time axis: fs, ps, ns or s.")] = None,
    time_axis: Annotated[int | None, Option(help="The array's axis of time, from 0.")] = None,
    order: Annotated[
        str | None, Option(help="time or name: what gives the order of the measurements.")
    ] = None,
    layout: Annotated[
        str | None, Option(help="frames-last (mask by mask) or transposed (position by position).")
    ] = None,
    key: Key = None,
    decimal: Decimal = None,
    skip_rows: SkipRows = 0,
    overwrite: Overwrite = False,
) -> None:
    """Turn terahertz pulses into complex readings, or into a transmission spectrum.

    A delay is a positive phase.
    """
    from singlepixel.patterns.storage import load_patterns

    form = spx.pulses.PulseFormat(
        key=key,
        time_step=time_step,
        time_unit=time_unit,
        time_axis=time_axis,
        order=order,
        layout=layout,
        text=spx.files.TextFormat(decimal, skip_rows),
    )
    start, stop = window or (None, None)
    gate = spx.pulses.Window(start, stop, taper)
    if patterns is None:
        spectrum = spx.pulses.transmission(
            file, frequencies=frequency or None, reference=reference, window=gate, form=form
        )
        spectrum.save(output, overwrite=overwrite)
        show(spectrum.describe(), output)
        return
    spx.files.check_outputs([output], "readings", overwrite=overwrite)
    found = spx.pulses.to_readings(
        file,
        load_patterns(patterns)[:first],
        frequencies=frequency or None,
        reference=reference,
        window=gate,
        form=form,
    )
    spx.files.write_readings(
        output, found.readings, frequencies=found.frequencies, overwrite=overwrite
    )
    show(found.describe(), output)


def simulate_pulses(
    patterns: PatternsFile,
    output: Annotated[Path, Option("--output", "-o", help="The pulses: .thz.")],
    outline: Annotated[
        str | None,
        Argument(help="The slab's shape: a file, or a scene as for `simulate`; else a rectangle."),
    ] = None,
    index: Annotated[float, Option(help="The slab's refractive index.")] = 1.5,
    thickness: Annotated[str, Option(help="Such as 0.2mm or 520um.")] = "0.2mm",
    absorption: Annotated[float, Option(help="Of power, per cm.")] = 0.0,
    empty: Annotated[bool, Option("--empty", help="Scan with no sample, for --flat.")] = False,
    snr: Annotated[
        float | None, Option(help="The reference's peak over one sample's noise, dB.")
    ] = None,
    seed: Annotated[int | None, Option(min=0, help="Of the noise; by default it is fresh.")] = None,
    gain_error: GainError = 0.0,
    phase_error: PhaseError = 0.0,
    backlash: Backlash = 0.0,
    back_and_forth: BackAndForth = False,
    leakage: Leakage = 0.0,
    blur: Blur = 0.0,
    rig_seed: RigSeed = 0,
    resize: Annotated[bool, Option("--resize", help="Fit the outline to the patterns.")] = False,
    overwrite: Overwrite = False,
) -> None:
    """Compute the pulses that a slab would give, and write them with their reference as dotTHz."""
    from singlepixel.lengths import parse_length
    from singlepixel.patterns.storage import load_patterns
    from singlepixel.pulses.simulation import check_dotthz_output

    check_dotthz_output(output, overwrite=overwrite)
    shown = load_patterns(patterns)
    cover = None if outline is None else spx.files.find_scene(outline, shown.shape, resize=resize)
    depth = parse_length(thickness, "the thickness")
    slab = spx.pulses.Slab(index=index, thickness=depth, absorption=absorption, outline=cover)
    faults = scan_faults(
        rig_seed,
        gain=gain_error,
        phase=phase_error,
        backlash=backlash,
        back_and_forth=back_and_forth,
        leakage=leakage,
        blur=blur,
    )
    made = spx.pulses.simulate(None if empty else slab, shown, snr_db=snr, faults=faults, seed=seed)
    spx.pulses.write_dotthz(output, made, overwrite=overwrite)
    show({"pulses": f"{'×'.join(map(str, made.shape))}, of {made.samples} samples"}, output)
