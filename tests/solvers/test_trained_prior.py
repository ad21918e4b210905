from dataclasses import replace

import numpy as np
import pytest

import singlepixel as spx
from singlepixel.patterns.prior import Prior
from singlepixel.solvers.base import Data
from singlepixel.solvers.system import System
from singlepixel.solvers.trained_prior import TrainedPrior


def problem(kind, noise=0.3):
    """Patterns with a prior, scenes drawn from it, their readings, and its covariance."""
    random = np.random.default_rng(0)
    patterns = {
        "dense": spx.speckle(16, 160),
        "transform": spx.hadamard(16, 160, coding="signed"),
        "scan": spx.scan_masks((24, 10), 14),
        "complex scan": spx.scan_masks((24, 10), 14, kind="gaussian"),
    }[kind]
    shape = (24, 1) if patterns.kind == "scan" else patterns.shape
    components = random.normal(size=(8, *shape)).astype(np.float32) / 4
    prior = Prior(2 + random.random(shape), components, np.full(shape, 1e-4), 100)
    flat = components.reshape(8, -1).astype(float)
    covariance = flat.T @ flat + 1e-4 * np.eye(flat.shape[1])
    columns = patterns.operator.pixels // prior.mean.size
    draws = random.multivariate_normal(prior.mean.ravel(), covariance, (40, columns))
    scenes = draws.mT.reshape(40, *patterns.shape)
    readings = spx.simulate(scenes, patterns, noise_std=noise, seed=1)
    return replace(patterns, prior=prior), scenes, readings, covariance


def solve(patterns, readings, noise=None, weights=None):
    given = None if noise is None else np.full(len(readings), noise)
    return TrainedPrior()(Data(System(patterns, weights), readings, readings, given))


@pytest.mark.parametrize("kind", ["dense", "transform", "scan", "complex scan"])
@pytest.mark.parametrize("known", [True, False])
def test_it_is_near_the_posterior_with_everything_known(kind, known):
    patterns, scenes, readings, covariance = problem(kind)
    matrix, mean = patterns.frames().reshape(len(patterns), -1), patterns.prior.mean.reshape(-1, 1)
    cross = covariance @ matrix.conj().T
    gain = cross @ np.linalg.inv(matrix @ cross + 0.09 * np.eye(len(matrix)))
    best = mean + gain @ (readings.reshape(40, len(matrix), -1) - matrix @ mean)
    estimate = solve(patterns, readings, 0.3 if known else None)
    error = np.mean(np.abs(estimate.image - scenes) ** 2)
    assert error < 1.25 * np.mean(np.abs(best.reshape(scenes.shape) - scenes) ** 2)
    assert np.mean(estimate.std**2) == pytest.approx(error, rel=0.3)
    assert known or np.median(estimate.noise) == pytest.approx(0.3, rel=0.15)


@pytest.mark.parametrize("gain", [1e-9, 1e9, -2, 3j, 0])
@pytest.mark.parametrize("noise", [None, 0.0, 0.3])
def test_the_detector_gain_only_scales_the_image(gain, noise):
    patterns, _, readings, _ = problem("dense")
    scaled = solve(patterns, gain * readings, noise and noise * abs(gain))
    np.testing.assert_allclose(scaled.image, gain * solve(patterns, readings, noise).image, 1e-5)


@pytest.mark.parametrize("kind", ["dense", "transform", "scan"])
def test_a_zero_weight_leaves_a_pattern_out(kind):
    patterns, _, readings, _ = problem(kind)
    weights = np.ones(patterns.readings_shape)
    weights[:3] = 0
    expected = solve(patterns[3:], readings[:, 3:]).image
    np.testing.assert_allclose(solve(patterns, readings, weights=weights).image, expected, 1e-5)
    assert not solve(patterns, readings, weights=0 * weights).image.any()


def test_one_pattern_is_enough_and_no_prior_is_refused():
    patterns, _, readings, _ = problem("dense")
    assert np.isfinite(solve(patterns[:1], readings[:, :1]).std).all()
    with pytest.raises(spx.InputError, match="prior"):
        solve(replace(patterns, prior=None), readings)
