"""`singlepixel simulate`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import singlepixel as spx
from singlepixel.cli.display import show
from singlepixel.cli.options import Decimal, Key, Overwrite, PatternsFile, SkipRows


def simulate(
    scene: Annotated[
        str,
        Argument(help="A file, or a built-in scene: chart, letters, slits, points, s0, s1 or s2."),
    ],
    patterns: PatternsFile,
    output: Annotated[
        Path, Option("--output", "-o", help="The readings: .npy, .mat, .h5, .csv, .tsv or .txt.")
    ],
    snr: Annotated[float | None, Option(help="Signal-to-noise ratio of the readings, dB.")] = None,
    noise_std: Annotated[float | None, Option(help="Noise of one reading.")] = None,
    photons: Annotated[float | None, Option(help="Expected count for an all-on frame.")] = None,
    seed: Annotated[int | None, Option(min=0, help="Of the noise; by default it is fresh.")] = None,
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
    if scene not in spx.scenes.NAMES and (Path(scene).suffix or Path(scene).exists()):
        text = spx.files.TextFormat(decimal, skip_rows)
        truth = spx.files.read_scene(
            scene, shown.shape, resize=resize, key=key, layout=layout, text=text
        )
    else:
        truth = spx.scenes.named(scene, shown.shape)
    readings = spx.simulate(
        truth, shown, snr_db=snr, noise_std=noise_std, photons=photons, seed=seed
    )
    spx.files.write_readings(output, readings, overwrite=overwrite)
    show({"readings": "×".join(map(str, readings.shape))}, output)
