import numpy as np
import pytest

import singlepixel as spx
from tests.kinds import blocks

PATTERNS = {
    "pairs": lambda: spx.hadamard(64, 1024),
    "signed": lambda: spx.hadamard(64, coding="signed"),
    "plain": lambda: spx.hadamard(64, coding="plain"),
    "scattered": lambda: spx.hadamard(
        64, 2000, order=np.random.default_rng(0).permutation(4096), coding="signed"
    ),
    "speckle": lambda: spx.speckle(32, 700),
    "more readings than pixels": lambda: spx.speckle(16, 600),
    "scan": lambda: spx.scan_masks(64, 24),
}


@pytest.mark.parametrize("make", PATTERNS.values(), ids=PATTERNS)
@pytest.mark.parametrize("is_complex", [False, True])
def test_noise_that_matters_is_found(make, is_complex):
    patterns = make()
    level = 0.3 if patterns.kind == "scan" else 0.15 * patterns.shape[0]
    readings = spx.simulate(blocks(patterns.shape, is_complex), patterns, noise_std=level, seed=0)
    # Scattered patterns show no flat parts, and edges lift the floor of their spectrum.
    share = 1 if make is PATTERNS["scattered"] else 0.2
    assert spx.reconstruct(readings, patterns, "inverse").noise_std == pytest.approx(
        level, rel=share
    )


def test_pair_sums_that_follow_the_pattern_are_not_noise():
    patterns = spx.hadamard(64)
    readings = spx.simulate(blocks((64, 64)), patterns, noise_std=0.5, seed=0)
    readings += np.repeat(40 * np.sin(np.arange(4096) / 3), 2)
    assert spx.reconstruct(readings, patterns, "inverse").noise_std == pytest.approx(0.5, rel=0.2)
