"""Every method on Fourier and cyclic patterns."""

import numpy as np
import pytest

import singlepixel as spx
from singlepixel.patterns.cyclic import CyclicOperator
from singlepixel.patterns.fourier import FourierOperator
from tests.kinds import blocks


def error(scene, readings, patterns, method, **options):
    return np.std(spx.reconstruct(readings, patterns, method, **options).image - scene)


@pytest.mark.parametrize("patterns", [spx.fourier((50, 75), 400), spx.cyclic(41, 500)])
def test_priors_beat_the_inverse_without_a_matrix(patterns, monkeypatch):
    for operator in FourierOperator, CyclicOperator:
        monkeypatch.delattr(operator, "rows")
    scene = blocks(patterns.shape) + np.linspace(0, 0.5, patterns.shape[1])
    readings = spx.simulate(scene, patterns, noise_std=0.05, seed=0)
    plain = error(scene, readings, patterns, "inverse")
    for method, share in ("auto", 0.5), ("tv", 0.5), ("patch", 0.7), ("gaussian", 0.97):
        assert error(scene, readings, patterns, method) < share * plain


@pytest.mark.parametrize("patterns", [spx.fourier((11, 14)), spx.cyclic(11)])
@pytest.mark.parametrize("method", ["gi", "dgi", "ngi", "omp", "fista", "bsbl", "sl0", "bzap"])
def test_the_other_methods_find_a_sparse_scene(patterns, method):
    scene = np.zeros(patterns.shape)
    scene[2:4, 3:6], scene[8, 9] = 1, 0.5
    readings = spx.simulate(scene, patterns, noise_std=1e-3, seed=0)
    image = spx.reconstruct(readings, patterns, method).image
    assert np.corrcoef(image.ravel(), scene.ravel())[0, 1] > 0.9


@pytest.mark.parametrize("patterns", [spx.fourier(30, 200), spx.cyclic(29, 400)])
def test_readings_of_other_patterns_do_not_fit(patterns):
    readings = spx.simulate(blocks(patterns.shape), patterns, noise_std=0.05, seed=0)
    assert spx.reconstruct(readings, patterns).fits
    shuffled = patterns[np.r_[0, 1 + np.random.default_rng(0).permutation(len(patterns) - 1)]]
    assert not spx.reconstruct(readings, shuffled).fits


@pytest.mark.parametrize("method", ["auto", "gaussian", "patch"])
@pytest.mark.parametrize(
    "patterns",
    [spx.fourier(1), spx.fourier((1, 9)), spx.fourier(6, 1), spx.cyclic(3), spx.cyclic(5, 12)],
)
def test_the_smallest_runs(patterns, method):
    readings = spx.simulate(np.ones(patterns.shape), patterns)
    image = spx.reconstruct(readings, patterns, method).image
    np.testing.assert_allclose(image, 1, atol=0.15)
