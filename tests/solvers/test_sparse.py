"""`fista` and `omp`."""

import numpy as np
import pylops
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.fft import idctn
from scipy.optimize import nnls
from sklearn.linear_model import Lasso, orthogonal_mp

import singlepixel as spx

SHUFFLED = np.random.default_rng(0).permutation(256)
KINDS = {
    "transform": lambda: spx.hadamard(16, 128, order=SHUFFLED),
    "dense": lambda: spx.speckle(16, 128),
    "scan": lambda: spx.scan_masks((32, 8), 20),
    "complex scan": lambda: spx.scan_masks((32, 8), 20, kind="gaussian"),
}
METHODS = pytest.mark.parametrize("method", ["fista", "omp"])


def speckle_problem(seed, noise=0.05):
    patterns = spx.speckle(8, 40, seed=seed)
    scene = spx.scenes.points(8, 5, seed=seed)
    readings = spx.simulate(scene, patterns, noise_std=noise, seed=seed)
    return patterns, patterns.frames().reshape(40, -1), readings


@given(st.integers(0, 1000), st.floats(0.05, 3), st.booleans(), st.booleans())
def test_fista_finds_the_lasso_minimum(seed, weight, nonnegative, uneven):
    patterns, matrix, readings = speckle_problem(seed)
    deviations = np.linspace(0.5, 1.3, 40) if uneven else np.ones(40)
    root = np.sqrt(np.mean(deviations**2)) / deviations
    options = {"weight": weight, "nonnegative": nonnegative, "noise_std": deviations}
    image = spx.reconstruct(readings, patterns, "fista", tolerance=1e-5, **options).image
    peer = Lasso(weight / 40, fit_intercept=False, positive=nonnegative, tol=1e-10, max_iter=10**5)
    expected = peer.fit(root[:, None] * matrix, root * readings).coef_
    np.testing.assert_allclose(image.ravel(), expected, atol=2e-3)


def test_complex_fista_meets_the_conditions_for_a_minimum():
    patterns = KINDS["complex scan"]()
    readings = spx.simulate(spx.scenes.points((32, 8), 9) * 1j, patterns, noise_std=0.3, seed=0)
    x = spx.reconstruct(readings, patterns, "fista", weight=2, tolerance=1e-5).image
    gradient = patterns.adjoint(readings - patterns.forward(x))
    assert np.abs(gradient).max() < 2.01
    np.testing.assert_allclose(gradient[x != 0], 2 * np.sign(x[x != 0]), atol=0.02)


def test_no_weight_and_a_bound_is_nonnegative_least_squares():
    patterns, matrix, readings = speckle_problem(1, noise=0.3)
    result = spx.reconstruct(
        readings, patterns, "fista", weight=0, nonnegative=True, tolerance=1e-5
    )
    np.testing.assert_allclose(result.image.ravel(), nnls(matrix, readings)[0], atol=2e-3)


@pytest.mark.parametrize("steps", [1, 60])
def test_plain_steps_are_the_published_iteration(steps):
    patterns, matrix, readings = speckle_problem(2)
    options = {"niter": steps, "eps": 1.0, "alpha": np.linalg.norm(matrix, 2) ** -2, "tol": 0}
    expected = pylops.optimization.sparsity.fista(pylops.MatrixMult(matrix), readings, **options)[0]
    image = spx.reconstruct(readings, patterns, "fista", weight=0.5, steps=steps).image
    np.testing.assert_allclose(image.ravel(), expected, atol=1e-4)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("phase", [1, 1j])
def test_plain_steps_reach_the_same_minimum(kind, phase):
    patterns = KINDS[kind]()
    readings = spx.simulate(phase * spx.scenes.points(patterns.shape, 4), patterns)
    plain = spx.reconstruct(readings, patterns, "fista", weight=1, steps=1500).image
    fast = spx.reconstruct(readings, patterns, "fista", weight=1, tolerance=1e-5).image
    np.testing.assert_allclose(plain, fast, atol=5e-3)


@given(st.integers(0, 1000), st.integers(1, 12))
def test_omp_agrees_with_scikit_learn(seed, sparsity):
    random = np.random.default_rng(seed)
    matrix, readings = random.normal(size=(30, 64)), random.normal(size=(3, 30))
    patterns = spx.Patterns.from_array(matrix.reshape(30, 8, 8))
    lengths = np.linalg.norm(matrix, axis=0)
    expected = orthogonal_mp(matrix / lengths, readings.T, n_nonzero_coefs=sparsity).T / lengths
    image = spx.reconstruct(readings, patterns, "omp", sparsity=sparsity).image
    np.testing.assert_allclose(image.reshape(3, -1), expected, atol=1e-9)


def test_omp_stops_at_its_tolerance():
    patterns, _, readings = speckle_problem(3, noise=0)
    counts = [
        spx.reconstruct(readings, patterns, "omp", tolerance=tolerance).details["sparsity"]
        for tolerance in (0.6, 0)
    ]
    assert counts[0] < counts[1] == 5


@METHODS
@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("phase", [1, np.exp(1j)])
def test_points_are_recovered_in_any_units(method, kind, phase):
    patterns = KINDS[kind]()
    scales = np.array([1, 1e-9, 1e9])[:, None, None]
    scenes = scales * phase * spx.scenes.points(patterns.shape, 4)
    result = spx.reconstruct(spx.simulate(scenes, patterns), patterns, method)
    assert result.converged
    assert spx.metrics.snr(scenes, result.image).min() > 55


@METHODS
@pytest.mark.parametrize("basis", ["dct", "dft", "padded-dft", "own"])
@pytest.mark.parametrize("kind", ["transform", "dense", "scan"])
def test_scenes_that_are_sparse_in_a_basis(method, basis, kind):
    patterns = KINDS[kind]()
    if kind == "transform":  # with every slow pattern, which a smooth scene needs
        patterns = spx.hadamard(16, 160)
    scene = np.ones(patterns.shape) + np.cos(np.pi * np.arange(patterns.shape[0]) / 4)[:, None]
    if basis == "dct":
        codes = np.zeros(patterns.shape)
        codes[0, 0], codes[2, 1] = 3, -1
        scene = idctn(codes)
    if basis == "own":
        length = patterns.shape[0] if kind == "scan" else scene.size
        basis = np.random.default_rng(1).normal(size=(length, length + 9))
        scene = np.resize(basis[:, 3].repeat(scene.size // length), patterns.shape)
    image = spx.reconstruct(spx.simulate(scene, patterns), patterns, method, basis=basis).image
    assert not np.iscomplexobj(image)
    assert spx.metrics.snr(scene, image) > (8 if str(basis) == "padded-dft" else 40)


@pytest.mark.parametrize("make", [lambda: spx.speckle(32, 120), lambda: spx.hadamard(32, 400)])
def test_fista_tells_points_from_noise(make):
    patterns, scene = make(), spx.scenes.points(32, 6)
    result = spx.reconstruct(
        spx.simulate(scene, patterns, noise_std=0.1, seed=0), patterns, "fista"
    )
    assert result.details["refitted"]
    assert spx.metrics.snr(scene, result.image) > 27
    assert result.noise_std == pytest.approx(0.1, rel=0.25)


@pytest.mark.parametrize("basis", ["pixel", "dct"])
def test_fista_needs_no_matrix_on_hadamard_patterns(basis):
    patterns = spx.hadamard(256, 16384)
    readings = spx.simulate(spx.scenes.points(256), patterns)
    spx.reconstruct(readings, patterns, "fista", basis=basis, max_iterations=5)
    with pytest.raises(spx.InputError, match="at most"):
        spx.reconstruct(readings, patterns, "omp", basis=basis)


@METHODS
@pytest.mark.parametrize("kind", ["transform", "dense", "scan"])
def test_a_reading_that_is_left_out_has_no_effect(method, kind):
    patterns = KINDS[kind]()
    readings = spx.simulate(spx.scenes.points(patterns.shape, 4), patterns)
    noise, spoilt = np.full(readings.shape, 1e-3), readings.copy()
    noise.flat[5], spoilt.flat[5] = np.inf, 1e3
    images = [
        spx.reconstruct(y, patterns, method, noise_std=noise).image for y in (readings, spoilt)
    ]
    np.testing.assert_allclose(*images, atol=1e-4)


@pytest.mark.parametrize(
    ("method", "options"),
    [("omp", {}), ("fista", {}), ("fista", {"steps": 3}), ("fista", {"nonnegative": True})],
)
@pytest.mark.parametrize("lit", [0, 1, 6])
def test_blank_readings_and_blank_or_repeated_masks(method, options, lit):
    frames = np.zeros((6, 4, 4))
    frames[:lit, 1:] = 1
    for patterns in (
        spx.Patterns.from_array(frames),
        spx.Patterns.from_scan_masks(frames[..., 0], 4),
    ):
        readings = spx.simulate([np.zeros((4, 4)), np.eye(4)], patterns)
        images = spx.reconstruct(readings, patterns, method, **options).image
        assert np.isfinite(images).all()
        assert not images[0].any()


@pytest.mark.parametrize(
    ("method", "options"),
    [
        ("fista", {"weight": -1}),
        ("fista", {"steps": 0}),
        ("fista", {"basis": "wavelet"}),
        ("fista", {"basis": "dft", "nonnegative": True}),
        ("omp", {"sparsity": 2.5}),
        ("omp", {"basis": np.eye(3)}),
    ],
)
def test_bad_options(method, options):
    patterns, _, readings = speckle_problem(0)
    with pytest.raises(spx.InputError):
        spx.reconstruct(readings, patterns, method, **options)
