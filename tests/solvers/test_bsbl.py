from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import minimize_scalar

import singlepixel as spx
from benchmarks import cases
from tests.kinds import noise


def covariance(a, sizes, gamma, variance):
    return variance * np.eye(len(a)) + (a * np.repeat(gamma, sizes)) @ a.conj().T


def cost(a, y, sizes, gamma, variance):
    """The paper's equation 17, for each column."""
    c = covariance(a, sizes, gamma, variance)
    return np.linalg.slogdet(c)[1] + np.vdot(y, np.linalg.solve(c, y)).real / y.shape[1]


def oracle(a, y, sizes, variance, eta):
    """The paper's figure 4, with each block's cost (equation 20) minimised by plain search."""
    gamma, edges = np.zeros(len(sizes)), np.cumsum([0, *sizes])
    while True:
        moves = []
        for i, (start, stop) in enumerate(pairwise(edges)):
            others = np.where(np.arange(len(sizes)) == i, 0, gamma)
            seen = (
                np.linalg.solve(covariance(a, sizes, others, variance), a[:, start:stop]).conj().T
            )
            s, q = seen @ a[:, start:stop], seen @ y

            def own(g, s=s, q=q):
                core = np.eye(len(s)) + g * s
                return (
                    np.linalg.slogdet(core)[1]
                    - g * np.vdot(q, np.linalg.solve(core, q)).real / y.shape[1]
                )

            found = minimize_scalar(
                lambda t, own=own: own(np.exp(t)), bounds=(-14, 8), method="bounded"
            )
            best = np.exp(found.x) if found.fun < 0 else 0.0
            moves.append((own(gamma[i]) - own(best), i, best))
        fall, i, best = max(moves)
        if fall <= eta * len(a):
            return gamma
        gamma[i] = best


def problem(sizes, rows, columns, is_complex, seed):
    masks = noise((rows, sum(sizes)), is_complex, seed)
    active = np.repeat(np.arange(len(sizes)) % 3 == seed % 3, sizes)
    scene = noise((sum(sizes), columns), is_complex, seed + 1) * active[:, None]
    patterns = spx.Patterns.from_scan_masks(masks, columns)
    return masks, scene, patterns, spx.simulate(scene, patterns, noise_std=0.1, seed=seed)


@pytest.mark.parametrize("sizes", [[4] * 6, [1, 5, 2, 3, 7, 2, 4]])
@pytest.mark.parametrize(
    ("columns", "is_complex"), [(1, False), (6, True), (30, True), (30, False)]
)
def test_against_the_plain_algorithm(sizes, columns, is_complex):
    a, _, patterns, y = problem(sizes, 16, columns, is_complex, 0)
    result = spx.reconstruct(
        y, patterns, "bsbl", basis="pixel", block_size=sizes, noise_std=0.1, eta=1e-4
    )
    gamma = oracle(a, y, sizes, 0.01, 1e-4)
    np.testing.assert_allclose(result.details["gamma"], gamma, rtol=0.01, atol=1e-5)
    prior = np.repeat(gamma, sizes)
    gain = prior[:, None] * a.conj().T @ np.linalg.inv(covariance(a, sizes, gamma, 0.01))
    np.testing.assert_allclose(result.image, gain @ y, atol=2e-3)
    np.testing.assert_allclose(
        result.std[:, 0] ** 2, prior - np.diag(gain @ a).real * prior, atol=1e-5
    )


@given(
    st.lists(st.integers(1, 5), min_size=5, max_size=9),
    st.integers(1, 12),
    st.booleans(),
    st.integers(0, 99),
)
def test_the_cost_never_rises(sizes, columns, is_complex, seed):
    a, _, patterns, y = problem(sizes, sum(sizes) // 2, columns, is_complex, seed)
    options = {"basis": "pixel", "block_size": sizes, "noise_std": 0.1, "eta": 1e-6}
    path = [spx.reconstruct(y, patterns, "bsbl", max_iterations=n, **options) for n in range(1, 16)]
    costs = [cost(a, y, sizes, result.details["gamma"], 0.01) for result in path]
    assert (np.diff(costs) <= 1e-6).all()


def test_a_block_is_deleted_again():
    # The last column is nearly the sum of two others, so it is added first and then outdone.
    masks = np.c_[np.eye(4)[:, :2], [1, 1, 0.3, 0]]
    patterns = spx.Patterns.from_scan_masks(masks, 1)
    options = {"basis": "pixel", "block_size": 1, "noise_std": 0.01, "eta": 1e-7}
    first, last = (
        spx.reconstruct([[1], [1], [0], [0]], patterns, "bsbl", max_iterations=n, **options)
        for n in (1, 99)
    )
    assert (first.details["gamma"] > 0).tolist() == [False, False, True]
    assert (last.details["gamma"] > 0).tolist() == [True, True, False]


def test_the_users_basis_on_full_frames():
    basis = np.linalg.qr(noise((64, 64)))[0]
    scene = (basis[:, 8:16] @ noise(8, seed=1)).reshape(8, 8)
    patterns = spx.speckle((8, 8), 32)
    image = spx.reconstruct(
        spx.simulate(scene, patterns), patterns, "bsbl", basis=basis, block_size=4, noise_std=0
    ).image
    assert spx.metrics.snr(scene, image) > 50


@pytest.mark.parametrize("is_complex", [False, True])
def test_coarse_patterns_do_not_invite_fine_atoms(is_complex):
    scene, patterns = spx.scenes.thz_shapes(32, 1), spx.hadamard(32, 150)
    scene = scene if is_complex else np.abs(scene)
    readings = spx.simulate(scene, patterns, noise_std=0.05, seed=0)
    ours, plain = (
        spx.metrics.snr(scene, spx.reconstruct(readings, patterns, m).image)
        for m in ("bsbl", "inverse")
    )
    assert ours > plain


@pytest.mark.parametrize("count", [6, 13, 32])
@pytest.mark.parametrize("basis", ["dft", "padded-dft"])
def test_clean_readings_stay_stable(count, basis):
    scene = spx.scenes.thz_shapes(64, 1)
    for seed in range(4):
        patterns = spx.scan_masks(64, count, kind="gaussian", seed=seed)
        case = cases.Case(scene, patterns, spx.simulate(scene, patterns))
        result = case.solve("bsbl", noise_std=0, eta=1e-4, basis=basis)
        assert result.converged
        assert spx.metrics.snr(scene, result.image) > {6: -5, 13: 5, 32: 25}[count]


def test_limits_are_named():
    with pytest.raises(spx.InputError, match="as a matrix"):
        spx.prepare(spx.hadamard(256), "bsbl")
    with pytest.raises(spx.InputError, match="add up"):
        spx.reconstruct(np.ones((6, 8)), spx.scan_masks(8, 6), "bsbl", block_size=[3, 3])


@pytest.mark.parametrize(("size", "floor"), [(64, 19.5), (128, 20)])
def test_floor_on_the_real_scene(data, size, floor):
    assert cases.mean_snr(cases.thz(data, size), "bsbl") >= floor
    assert cases.mean_snr(cases.thz(data, size), "bsbl", basis="dft") >= floor
