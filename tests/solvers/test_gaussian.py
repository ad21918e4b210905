import numpy as np
import pytest
import scipy.fft
from scipy.stats import multivariate_normal

import singlepixel as spx
from singlepixel.solvers.gaussian import _geometry
from singlepixel.solvers.stationary.evidence import Evidence, Groups
from singlepixel.solvers.stationary.spectrum import CENTRE, spectrum
from singlepixel.solvers.system import System
from tests.kinds import KINDS, noise, signed_matrix

THETA = CENTRE + 0.1 * noise(len(CENTRE))


def groups(is_complex):
    fy, fx = noise((2, 3, 9), seed=1) * 3
    return Groups(noise((3, 5, 9), is_complex), fy, fx, noise((3, 5), is_complex, 2))


def test_the_cost_is_the_negative_log_density():
    g = groups(False)
    expected = 0
    for a, s, y in zip(g.rows, spectrum(THETA, g.fy, g.fx), g.values, strict=True):
        expected -= multivariate_normal(cov=a * s @ a.T + np.exp(THETA[-1]) * np.eye(5)).logpdf(y)
    assert Evidence(g, 9, 0)(THETA)[0] + 7.5 * np.log(2 * np.pi) == pytest.approx(expected)


@pytest.mark.parametrize("is_complex", [False, True])
def test_the_gradient_is_the_costs(is_complex):
    evidence = Evidence(groups(is_complex), 9, 0)
    slopes = [(evidence(THETA + h)[0] - evidence(THETA - h)[0]) / 2e-5 for h in 1e-5 * np.eye(11)]
    np.testing.assert_allclose(evidence(THETA)[1], slopes, atol=1e-5)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("uneven", [False, True])
def test_the_posterior_is_the_dense_one(kind, uneven):
    patterns, variance = KINDS[kind](), 0.05
    shape = patterns.operator.values_shape
    weights = np.abs(noise(shape)) + 0.1 if uneven else np.ones(shape)
    geometry = _geometry(System(patterns, weights if uneven else None))
    down, across = (scipy.fft.idct(np.eye(n), axis=0, norm="ortho") for n in patterns.shape)
    if patterns.kind == "scan":
        down = scipy.fft.ifft(np.eye(geometry.period), norm="ortho")[: patterns.shape[0]]
    basis = np.kron(down, across)
    prior = (
        basis
        * geometry.variances(THETA, geometry.fy[:, None], geometry.fx).ravel()
        @ basis.conj().T
    )
    a, y = (
        signed_matrix(patterns),
        patterns.operator.forward(noise((1, *patterns.shape), True) * 0.1 + 1),
    )
    gain = (
        prior
        @ a.conj().T
        @ np.linalg.inv(a @ prior @ a.conj().T + np.diag(variance / weights.ravel()))
    )

    posterior = geometry.posterior(THETA, variance, complex_field=True)
    np.testing.assert_allclose(posterior.mean(y).ravel(), gain @ y.ravel(), atol=0.01)
    if not uneven:
        expected = np.diag(prior - gain @ a @ prior).real
        tolerance = 0.3 if patterns.kind == "transform" else 1e-3  # the first is sampled
        np.testing.assert_allclose(
            np.sqrt(posterior.variance()).ravel(), np.sqrt(expected), rtol=tolerance
        )


@pytest.mark.parametrize(
    "patterns", [spx.hadamard(32, 400), spx.speckle(32, 400), spx.scan_masks(32, 14)]
)
def test_intervals_hold_on_a_scene_from_the_prior(patterns):
    k = np.hypot(*np.ogrid[:32, :32])
    scene = scipy.fft.idctn(noise((32, 32)) * (4 + k**2) ** -0.8, norm="ortho")
    result = spx.reconstruct(
        spx.simulate(scene, patterns, noise_std=0.01, seed=1), patterns, "gaussian"
    )
    assert 0.8 < np.mean(np.abs(result.image - scene) < 1.645 * result.std) < 0.97


@pytest.mark.parametrize("method", ["gaussian", "auto"])
def test_a_kept_prior_serves_later_frames(method):
    patterns = spx.scan_masks(64, 24)
    scenes = np.array([np.roll(spx.scenes.thz_shapes(64, 1), s, 1) for s in (0, 2, 4)])
    readings = spx.simulate(scenes, patterns, snr_db=35, seed=0)
    solve = spx.prepare(patterns, method, keep_prior=True)
    solve(0 * readings[0])
    first, later = solve(readings[0]), solve(readings[1:])
    assert (later.noise_std == first.noise_std).all()
    fresh = spx.metrics.snr(scenes[1:], spx.reconstruct(readings[1:], patterns, method).image)
    assert (spx.metrics.snr(scenes[1:], later.image) > fresh - 1).all()
