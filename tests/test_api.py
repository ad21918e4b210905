import pickle

import numpy as np
import pytest

import singlepixel as spx
from tests.kinds import KINDS, SHAPE, blocks, frame_matrix, noise

METHODS = "auto", "inverse", "tv", "bsbl", "gaussian", "patch"
every_method = pytest.mark.parametrize("method", METHODS)


@every_method
@pytest.mark.parametrize("make", KINDS.values(), ids=KINDS)
@pytest.mark.parametrize("is_complex", [False, True])
def test_units_and_batches_change_nothing(method, make, is_complex):
    patterns = make()
    readings = spx.simulate(blocks(patterns.shape, is_complex), patterns, noise_std=0.02, seed=0)
    solve, units = spx.prepare(patterns, method), np.array([[1e-9, 1], [1e9, 0]])
    one, many = solve(readings), solve(np.multiply.outer(units, readings))
    assert np.iscomplexobj(one.image) == np.iscomplexobj(readings)
    assert many.image.shape == (2, 2, *patterns.shape)
    assert not many.image[1, 1].any()
    for at in (0, 0), (0, 1), (1, 0):
        np.testing.assert_allclose(many.image[at] / units[at], one.image, atol=3e-3)
        assert many.noise_std[at] / units[at] == pytest.approx(one.noise_std, rel=0.01)


@pytest.mark.parametrize("method", [*METHODS, "gi", "dgi", "ngi"])
@pytest.mark.parametrize("scan", [False, True])
@pytest.mark.parametrize("alive", [0, 1])
def test_repeated_and_dark_masks(method, scan, alive):
    masks = (spx.scan_masks(SHAPE, 6, ones=2) if scan else spx.speckle(SHAPE, 20)).frames()
    masks = np.concatenate([masks, masks[:3], 0 * masks[:2]]) * alive
    patterns = spx.Patterns.from_scan_masks(masks, 16) if scan else spx.Patterns.from_array(masks)
    result = spx.reconstruct(spx.simulate(blocks(), patterns), patterns, method)
    assert np.isfinite(result.image).all() and np.isfinite(result.noise_std)


@every_method
@pytest.mark.parametrize("shape", [(1, 1), (1, 32), (32, 1), (2, 2)])
def test_degenerate_shapes(method, shape):
    for patterns in spx.hadamard(shape), spx.scan_masks(shape, shape[0] + 1, kind="gaussian"):
        image = spx.reconstruct(spx.simulate(np.ones(shape), patterns), patterns, method).image
        np.testing.assert_allclose(image, 1, atol=0.06)


@pytest.mark.parametrize("make", KINDS.values(), ids=KINDS)
def test_inverse_is_the_pseudo_inverse(make):
    patterns = make()
    if patterns.coding.name == "pairs":
        patterns = spx.hadamard(SHAPE)
    readings = spx.simulate(noise(patterns.shape, True), patterns)
    expected = np.linalg.pinv(frame_matrix(patterns), 1e-9) @ readings.ravel()
    np.testing.assert_allclose(
        spx.reconstruct(readings, patterns, "inverse").image.ravel(), expected, atol=1e-7
    )


def test_a_real_field_needs_half_the_complex_masks():
    patterns = spx.scan_masks(SHAPE, 4, kind="gaussian")
    image = spx.reconstruct(
        spx.simulate(blocks(), patterns), patterns, "inverse", field="real"
    ).image
    assert image.dtype == float
    np.testing.assert_allclose(image, blocks(), atol=1e-8)


@every_method
@pytest.mark.parametrize(
    "patterns", [spx.hadamard(32, 500), spx.speckle(32, 300), spx.scan_masks(32, 16)]
)
def test_infinite_noise_leaves_readings_out(method, patterns):
    readings = spx.simulate(blocks((32, 32)), patterns, noise_std=0.01, seed=0)
    lost = np.random.default_rng(0).random(readings.shape) < 0.02
    deviation = np.where(lost, np.inf, 0.01)
    a, b = (
        spx.reconstruct(readings + k * lost, patterns, method, noise_std=deviation) for k in (0, 50)
    )
    np.testing.assert_allclose(a.image, b.image, atol=1e-3)


def test_photon_counts_are_weighted_by_their_variance():
    frames = spx.speckle((16, 16), 600).frames() * np.geomspace(0.003, 1, 600)[:, None, None]
    patterns, scene = spx.Patterns.from_array(frames), blocks((16, 16))
    counts = spx.simulate(scene, patterns, photons=1e6, seed=0)
    rows = frames.reshape(600, -1) / np.sqrt(counts[:, None])
    expected = np.linalg.lstsq(rows, np.sqrt(counts))[0]
    weighted, even = (
        spx.reconstruct(counts, patterns, "inverse", noise=n).image.ravel()
        for n in ("poisson", "gaussian")
    )
    assert np.std(weighted - expected) < 0.02 * np.std(even - expected)


@pytest.mark.parametrize("method", ["tv", "patch"])
def test_a_warm_start_follows_a_moving_scene(method):
    patterns = spx.speckle((32, 32), 300)
    scenes = np.array([np.roll(blocks((32, 32)), shift, 1) for shift in (0, 0, 1)])
    readings = spx.simulate(scenes, patterns, noise_std=0.05, seed=0)
    cold, warm = (spx.reconstruct(readings, patterns, method, warm_start=w) for w in (False, True))
    assert (
        spx.metrics.psnr(scenes, warm.image)
        > np.minimum(spx.metrics.psnr(scenes, cold.image), 35) - 3
    ).all()
    if method == "tv":
        assert warm.details["iterations"][1] < cold.details["iterations"][1]


def test_a_result_crosses_processes_and_ignores_a_reused_buffer():
    patterns = spx.hadamard(32, coding="signed")
    readings = spx.simulate(blocks((32, 32)), patterns, noise_std=1, seed=0)
    result = spx.reconstruct(readings, patterns, "inverse")
    readings[:] = 0
    assert pickle.loads(pickle.dumps(result)).noise_std == pytest.approx(1, rel=0.2)


@pytest.mark.parametrize(
    ("readings", "options", "message"),
    [
        (np.ones(30), {}, r"\(32,\).*\(30,\).*patterns\[:15\]"),
        (np.ones((32, 3)), {}, "Transpose"),
        (np.r_[np.ones(31), np.nan], {}, "1 NaN"),
        ([], {}, "empty"),
        (["a"] * 32, {}, "numbers"),
        (np.ones(32), {"method": "magic"}, "Choose from"),
        (np.ones(32), {"method": "tv", "wieght": 1}, "weight"),
        (np.ones(32), {"method": "tv", "weight": -1}, "zero or more"),
        (np.ones(32), {"noise_std": -1}, "negative"),
        (np.ones(32), {"noise_std": np.ones(5)}, "broadcasts"),
        (-np.ones(32), {"noise": "poisson"}, "counts"),
        (1j * np.ones(32), {"method": "tv", "nonnegative": True}, "real image"),
    ],
)
def test_bad_input_is_named(readings, options, message):
    with pytest.raises(spx.InputError, match=message):
        spx.reconstruct(readings, spx.hadamard(4), **options)
