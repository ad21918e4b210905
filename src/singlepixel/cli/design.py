"""`singlepixel design`."""

from pathlib import Path
from typing import Annotated, Any

from typer import Option

import singlepixel as spx
from singlepixel.cli.display import show
from singlepixel.cli.options import (
    SIZE_HELP,
    GainError,
    Key,
    Overwrite,
    PhaseError,
    Seed,
    parse_size,
)
from singlepixel.cli.patterns import Count, Output, Rig


def design(
    count: Count,
    output: Output,
    train: Annotated[
        Path | None, Option(help="Scenes like yours: a folder of pictures, NPY, NPZ, MAT or IDX.")
    ] = None,
    size: Annotated[str | None, Option(help=f"{SIZE_HELP} By default that of --train.")] = None,
    method: Annotated[
        str, Option(help="error (the least expected error), mdf, coherence or ugi.")
    ] = "error",
    noise_std: Annotated[
        float | None, Option(help="Noise of one reading, for scenes in [0, 1]. By default low.")
    ] = None,
    scan: Annotated[bool, Option("--scan", help="Masks for a scan, not full frames.")] = False,
    rig: Rig = "moving",
    gain_error: GainError = 0.02,
    phase_error: PhaseError = 3.0,
    smallest_feature: Annotated[int, Option(help="The narrowest slot or web, in rows.")] = 1,
    ideal_rig: Annotated[
        bool, Option("--ideal-rig", help="Expect no gain or phase errors between masks.")
    ] = False,
    key: Key = None,
    seed: Seed = 0,
    overwrite: Overwrite = False,
) -> None:
    """Design 0/1 patterns or scan masks, from training images or for smooth scenes."""
    from singlepixel.files.training import read_training_images

    spx.files.check_outputs([output], "patterns", overwrite=overwrite)
    if scan and method != "error":
        raise spx.InputError(f"Expected no --method with --scan, found {method}. Leave one out.")
    of_scan: dict[str, Any] = {
        "rig": rig,
        "gain_error": gain_error,
        "phase_error": phase_error,
        "smallest_feature": smallest_feature,
        "ideal_rig": ideal_rig,
    }
    for name, value in of_scan.items():
        if not scan and value != (spx.design_scan_masks.__kwdefaults__ or {})[name]:
            option = f"--{name.replace('_', '-')}"
            raise spx.InputError(f"Expected --scan with {option}. Add it, or leave out {option}.")
    shape = parse_size(size) if size else None
    images = None if train is None else read_training_images(train, key, shape=shape)
    if shape is None:
        if images is None:
            raise spx.InputError("Expected --train or --size, found neither. Give at least one.")
        shape = images.shape[1], images.shape[2]
    if scan:
        patterns = spx.design_scan_masks(
            shape, count, training=images, noise_std=noise_std, seed=seed, **of_scan
        )
    else:
        patterns = spx.design_patterns(
            shape, count, training=images, method=method, noise_std=noise_std, seed=seed
        )
    patterns.save(output, overwrite=overwrite)
    show(patterns.describe(), output)
