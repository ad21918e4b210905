import numpy as np
import pytest
from scipy.optimize import linprog

import singlepixel as spx
from singlepixel.solvers import spg

METHODS = ("spgl1", "spg-group", "spg-mmv", "sl0", "bzap")
SIZE, COLUMNS = 64, 12


def sparse_scene(method, seed=0):
    """Codes that fit the method's own model, in the DFT basis."""
    random = np.random.default_rng(seed)
    shape = SIZE, COLUMNS
    if method == "spg-mmv":
        support = random.permutation(SIZE)[:, None] < 9
    elif method in ("spg-group", "bzap"):
        support = np.repeat(random.random((SIZE // 4, COLUMNS)).argsort(axis=0) < 3, 4, axis=0)
    else:
        support = random.random(shape).argsort(axis=0) < 7
    codes = support * random.uniform(0.5, 1, shape) * np.exp(2j * np.pi * random.random(shape))
    return np.fft.ifft(codes, axis=0)


@pytest.mark.parametrize("kind", ["gaussian", "binary"])
@pytest.mark.parametrize("method", METHODS)
def test_recovers_a_signal_of_its_own_model(method, kind):
    scene, masks = sparse_scene(method), spx.scan_masks((SIZE, COLUMNS), 32, kind=kind)
    result = spx.reconstruct(spx.simulate(scene, masks), masks, method, noise_std=0)
    assert spx.metrics.snr(scene, result.image) > 45
    assert result.converged


def test_shared_rows_are_recovered_where_single_columns_are_not():
    scene, masks = sparse_scene("spg-mmv"), spx.scan_masks((SIZE, COLUMNS), 22, kind="gaussian")
    readings = spx.simulate(scene, masks)
    joint, single = (
        spx.metrics.snr(scene, spx.reconstruct(readings, masks, method, noise_std=0).image)
        for method in ("spg-mmv", "spgl1")
    )
    assert joint > 45 > 25 > single


def test_one_call_gives_each_column_its_own_least_l1_norm():
    random = np.random.default_rng(1)
    masks, readings = random.normal(size=(8, 20)), random.normal(size=(8, 3)) * [1, 3, 0.5]
    patterns = spx.Patterns.from_scan_masks(masks, 3)
    options = {"basis": "pixel", "residual": 0, "tolerance": 1e-5, "max_iterations": 10_000}
    image = spx.reconstruct(readings, patterns, "spgl1", noise_std=0, **options).image
    least = [linprog(np.ones(40), A_eq=np.hstack([masks, -masks]), b_eq=y).fun for y in readings.T]
    np.testing.assert_allclose(masks @ image, readings, atol=1e-3)
    np.testing.assert_allclose(np.abs(image).sum(axis=0), least, rtol=5e-3)


@pytest.mark.parametrize("method", METHODS)
def test_noisy_readings_in_any_units_give_the_same_image(method):
    scene, masks = sparse_scene(method), spx.scan_masks((SIZE, COLUMNS), 40)
    readings = spx.simulate(scene, masks, snr_db=35, seed=0)
    noise = np.sqrt(np.mean(np.abs(readings - spx.simulate(scene, masks)) ** 2))
    assert (
        spx.metrics.snr(scene, spx.reconstruct(readings, masks, method, noise_std=noise).image) > 25
    )
    scales = np.array([1, 1e-9, 1e9])[:, None, None]
    images = spx.reconstruct(scales * readings, masks, method).image / scales
    assert (spx.metrics.snr(images[0], images[1:]) > 50).all()


@pytest.mark.parametrize("method", METHODS)
def test_degenerate_readings_and_masks(method):
    masks = spx.scan_masks((18, 5), 8).frames()
    masks[1], masks[2] = masks[0], 0
    patterns = spx.Patterns.from_scan_masks(masks, 5)
    scene = np.outer(np.hanning(18), [1, 0, 2, 3, 1j])
    readings = spx.simulate([scene, 0 * scene], patterns)
    images = spx.reconstruct(readings, patterns, method, noise_std=0).image
    np.testing.assert_allclose(spx.simulate(images, patterns), readings, atol=1e-2)
    dark = spx.Patterns.from_scan_masks(0 * masks, 5)
    assert not spx.reconstruct(readings[0], dark, method).image.any()


@pytest.mark.parametrize("method", METHODS)
def test_full_frames_and_an_own_dictionary(method):
    scene = np.zeros((8, 8))
    scene[2, :4] = 1, 0.8, 0.9, 0.7
    for patterns in (spx.speckle((8, 8), 32), spx.hadamard((8, 8))):
        readings = spx.simulate(scene, patterns)
        image = spx.reconstruct(readings, patterns, method, basis=3 * np.eye(64), noise_std=0).image
        assert np.isrealobj(image)
        assert spx.metrics.snr(scene, image) > 40


@pytest.mark.parametrize(
    ("method", "options"),
    [
        ("spgl1", {"residual": -1}),
        ("spg-group", {"block_size": 0}),
        ("spg-mmv", {"max_iterations": 0}),
        ("sl0", {"decay": 1}),
        ("bzap", {"alpha": float("nan")}),
    ],
)
def test_bad_options_are_named(method, options):
    with pytest.raises(spx.InputError, match=next(iter(options))):
        spx.prepare(spx.scan_masks(16, 8), method, **options)


def test_a_missing_package_names_the_extra(monkeypatch):
    monkeypatch.setattr(spg, "find_spec", lambda name: None)
    with pytest.raises(spx.InputError, match=r"\.\[rivals\]"):
        spx.prepare(spx.scan_masks(16, 8), "spg-mmv")
