from types import SimpleNamespace

import numpy as np
import pytest

import singlepixel as spx
from tests.kinds import blocks


@pytest.fixture
def job(tmp_path):
    """A moving scene with one dropped reading, and a call that reconstructs it."""
    patterns = spx.hadamard(16, 96)
    scenes = np.array([np.roll(blocks((16, 16)), i, axis=1) for i in range(24)])
    readings = spx.simulate(scenes, patterns, noise_std=0.05, seed=0)
    readings[5, 40] = 0
    source, output = tmp_path / "readings.npy", tmp_path / "cube.h5"
    np.save(source, readings)

    def run(method="tv", output=output, shown=patterns, **options):
        options = {"chunk": 3} | ({} if "scheduler" in options else {"workers": 1}) | options
        return spx.reconstruct_stack(source, shown, output, method, **options)

    return SimpleNamespace(
        patterns=patterns, readings=readings, source=source, output=output, run=run
    )
