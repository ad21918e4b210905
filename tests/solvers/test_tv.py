import tracemalloc

import numpy as np
import pytest
from scipy.optimize import minimize

import singlepixel as spx
from benchmarks import cases
from tests.kinds import KINDS, SHAPE, blocks, signed_matrix

TUNED = [26.75, 30.46, 28.96, 32.50]


@pytest.mark.parametrize("kind", ["signed", "speckle", "binary scan", "complex scan"])
@pytest.mark.parametrize("variant", ["real", "complex", "nonnegative"])
def test_reaches_the_least_objective(kind, variant):
    patterns, weight = KINDS[kind](), 0.3
    is_complex = variant == "complex" or kind == "complex scan"
    bounded = variant == "nonnegative" and not is_complex
    matrix = signed_matrix(patterns)
    y = spx.simulate(blocks(SHAPE, is_complex) - 0.25, patterns, noise_std=0.1, seed=0)
    down, across = (
        np.diff(
            np.eye(128).reshape(-1, *SHAPE),
            axis=a,
            append=np.eye(128).reshape(-1, *SHAPE).take([-1], a),
        )
        .reshape(128, -1)
        .T
        for a in (1, 2)
    )

    def objective(flat):
        x = flat.view(complex) if is_complex else flat
        misfit, dy, dx = matrix @ x - y.ravel(), down @ x, across @ x
        length = np.sqrt(np.abs(dy) ** 2 + np.abs(dx) ** 2 + 1e-8)
        gradient = matrix.conj().T @ misfit + weight * (
            down.T @ (dy / length) + across.T @ (dx / length)
        )
        return np.vdot(misfit, misfit).real / 2 + weight * length.sum(), gradient.view(float)

    start = np.zeros(256 if is_complex else 128)
    bounds = [(0, None)] * 128 if bounded else None
    best = minimize(
        objective, start, jac=True, bounds=bounds, options={"maxiter": 1500}, method="L-BFGS-B"
    )
    result = spx.reconstruct(
        y, patterns, "tv", weight=weight, nonnegative=bounded, tolerance=2e-4, max_iterations=5000
    )
    assert result.converged
    assert objective(result.image.ravel().view(float))[0] <= best.fun * 1.003
    assert not bounded or result.image.min() >= 0


@pytest.mark.parametrize("method", ["tv", "patch"])
def test_real_and_imaginary_parts_shrink_together(method):
    patterns, turn = spx.scan_masks(32, 14), np.exp(0.7j)
    y = spx.simulate(blocks((32, 32), True), patterns, noise_std=0.05, seed=0)
    plain, turned = (
        spx.reconstruct(y * k, patterns, method, noise_std=0.05).image for k in (1, turn)
    )
    np.testing.assert_allclose(turned / turn, plain, atol=0.02)


def test_says_when_it_stopped_early():
    assert not cases.photo(64, 0.1).solve("tv", max_iterations=3).converged


@pytest.mark.parametrize(("cell", "tuned"), list(zip(cases.PHOTO_CELLS, TUNED, strict=True)))
def test_floor_on_photographs(cell, tuned):
    assert cases.mean_psnr(cases.photo(*cell), "tv") >= tuned - 0.3


def test_floor_on_speckle():
    assert cases.mean_psnr(cases.speckle(), "tv") >= 26


@pytest.mark.parametrize("method", ["tv", "auto"])
def test_a_megapixel_needs_no_matrix(method):
    scene, patterns = blocks((1024, 1024)), spx.hadamard(1024, 1024**2 // 10)
    readings = spx.simulate(scene, patterns, noise_std=1, seed=0)
    tracemalloc.start()
    image = spx.reconstruct(readings, patterns, method).image
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 600e6
    assert spx.metrics.psnr(scene, image) > 30
