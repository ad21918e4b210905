import numpy as np
import pytest

import singlepixel as spx
from tests.kinds import SHAPE, blocks


@pytest.mark.parametrize(
    "patterns", [spx.speckle(SHAPE, 70, grey=True), spx.hadamard(SHAPE, 40, coding="plain")]
)
def test_the_three_formulas(patterns):
    b = spx.simulate(blocks(), patterns, noise_std=0.1, seed=0)[:, None, None]
    i = patterns.frames().astype(float)
    r = i.sum(axis=(1, 2), keepdims=True)
    expected = {
        "gi": (b * i).mean(0) - b.mean() * i.mean(0),
        "dgi": (b * i).mean(0) - b.mean() / r.mean() * (r * i).mean(0),
        "ngi": ((b / r - b.mean() / r.mean()) * (i - i.mean(0))).mean(0),
    }
    for method, image in expected.items():
        np.testing.assert_allclose(
            spx.reconstruct(b.ravel(), patterns, method).image, image, atol=1e-10
        )


def test_signed_patterns_have_no_brightness():
    with pytest.raises(spx.InputError, match="non-negative"):
        spx.prepare(spx.hadamard(8, coding="signed"), "dgi")
