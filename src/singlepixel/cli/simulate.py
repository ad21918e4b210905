"""`singlepixel simulate`."""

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


def simulate(
    scene: Annotated[
        str,
        Argument(help="A file, or one of: chart, letters, slits, points, s0, s1, s2 or empty."),
    ],
    patterns: PatternsFile,
    output: Annotated[
        Path, Option("--output", "-o", help="The readings: .npy, .mat, .h5, .csv, .tsv or .txt.")
    ],
    snr: Annotated[float | None, Option(help="Signal-to-noise ratio of the readings, dB.")] = None,
    noise_std: Annotated[float | None, Option(help="Noise of one reading.")] = None,
    photons: Annotated[float | None, Option(help="Expected count for an all-on frame.")] = None,
    seed: Annotated[int | None, Option(min=0, help="Of the noise; by default it is fresh.")] = None,
    gain_error: GainError = 0.0,
    phase_error: PhaseError = 0.0,
    backlash: Backlash = 0.0,
    back_and_forth: BackAndForth = False,
    leakage: Leakage = 0.0,
    blur: Blur = 0.0,
    rig_seed: RigSeed = 0,
    resize: Annotated[bool, Option("--resize", help="Fit the scene to the patterns.")] = False,
    key: Key = None,
    layout: Annotated[str | None, Option(help="batch-first or batch-last, for a stack.")] = None,
    decimal: Decimal = None,
    skip_rows: SkipRows = 0,
    overwrite: Overwrite = False,
) -> None:
    """Compute the readings that a scene would give. There is no noise unless you ask for it."""
    from singlepixel.patterns.storage import load_patterns

    spx.files.check_outputs([output], "readings", overwrite=overwrite)
    shown = load_patterns(patterns)
    text = spx.files.TextFormat(decimal, skip_rows)
    truth = spx.files.find_scene(
        scene, shown.shape, resize=resize, key=key, layout=layout, text=text
    )
    faults = scan_faults(
        rig_seed,
        gain=gain_error,
        phase=phase_error,
        backlash=backlash,
        back_and_forth=back_and_forth,
        leakage=leakage,
        blur=blur,
    )
    readings = spx.simulate(
        truth, shown, snr_db=snr, noise_std=noise_std, photons=photons, faults=faults, seed=seed
    )
    spx.files.write_readings(output, readings, overwrite=overwrite)
    show({"readings": "×".join(map(str, readings.shape))}, output)
