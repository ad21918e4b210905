import numpy as np
import pytest

import singlepixel as spx
from tests.kinds import blocks

PATTERNS = spx.hadamard((64, 64))


@pytest.mark.parametrize("is_complex", [False, True])
def test_gaussian_noise_has_the_stated_power(is_complex):
    scenes = blocks((64, 64), is_complex) * np.array([1, 100])[:, None, None]
    clean = spx.simulate(scenes, PATTERNS)
    error = spx.simulate(scenes, PATTERNS, snr_db=20, seed=0) - clean
    ratio = np.mean(np.abs(clean) ** 2, axis=1) / np.mean(np.abs(error) ** 2, axis=1)
    np.testing.assert_allclose(ratio, 100, rtol=0.05)
    error = spx.simulate(scenes, PATTERNS, noise_std=[2, 3], seed=0) - clean
    np.testing.assert_allclose(error.std(axis=1), [2, 3], rtol=0.03)
    assert error.imag.var() == pytest.approx(is_complex * error.real.var(), rel=0.06)


def test_photons_are_poisson_counts():
    counts = spx.simulate(blocks((64, 64)), PATTERNS, photons=500, seed=0)
    sums = counts[::2] + counts[1::2]
    assert (counts == counts.round()).all()
    assert (sums.mean(), sums.var()) == pytest.approx((500, 500), rel=0.06)


def test_a_seed_repeats_the_noise():
    a, b, c = (spx.simulate(blocks((64, 64)), PATTERNS, snr_db=30, seed=s) for s in (1, 1, 2))
    assert (a == b).all() and (a != c).all()


def test_bad_requests_are_named():
    with pytest.raises(spx.InputError, match="Resize"):
        spx.simulate(np.ones((8, 8)), PATTERNS)
    with pytest.raises(spx.InputError, match="at most one"):
        spx.simulate(np.ones((64, 64)), PATTERNS, snr_db=3, photons=5)
    with pytest.raises(spx.InputError, match="non-negative"):
        spx.simulate(blocks(), spx.hadamard((8, 16), coding="signed"), photons=5)
