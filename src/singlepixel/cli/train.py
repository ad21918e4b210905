"""`singlepixel train`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import singlepixel as spx
from singlepixel.cli.display import show
from singlepixel.cli.options import Key, Overwrite, Seed


def train(
    images: Annotated[
        Path, Argument(help="Example scenes: a folder of pictures, NPY, NPZ, MAT or IDX.")
    ],
    output: Annotated[Path, Option("--output", "-o", help="The model with its patterns: .h5.")],
    count: Annotated[int | None, Option(help="How many 0/1 patterns to learn.")] = None,
    patterns: Annotated[
        Path | None, Option("--patterns", "-p", help="Keep these patterns, in place of --count.")
    ] = None,
    noise_std: Annotated[
        float, Option(help="Noise of one reading, to which a white pixel adds 1.")
    ] = 0.0,
    steps: Annotated[
        int | None, Option(help="Length of training; by default it grows with the set.")
    ] = None,
    device: Annotated[
        str | None, Option(help="Such as cpu or cuda; by default a GPU where there is one.")
    ] = None,
    seed: Seed = 0,
    key: Key = None,
    overwrite: Overwrite = False,
) -> None:
    """Train patterns and a decoder on example scenes, or a decoder for your own patterns."""
    from singlepixel.files.training import read_training_images
    from singlepixel.patterns.storage import load_patterns

    spx.files.check_outputs([output], "patterns", overwrite=overwrite)
    own = None if patterns is None else load_patterns(patterns)
    model = spx.train(
        read_training_images(images, key=key),
        count,
        patterns=own,
        noise_std=noise_std,
        seed=seed,
        steps=steps,
        device=device,
    )
    model.save(output, overwrite=overwrite)
    show(model.describe(), output)
