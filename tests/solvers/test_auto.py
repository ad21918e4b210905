import numpy as np
import pytest

import singlepixel as spx
from benchmarks import cases
from tests.solvers.test_tv import TUNED


@pytest.mark.parametrize(
    ("size", "snr_db", "floor"),
    [
        (64, None, 24),
        (128, None, 25.5),
        (64, 30, 20.5),
        (128, 30, 22.7),
        (64, 20, 16),
        (128, 20, 17.5),
    ],
)
def test_floors_on_the_real_thz_scene(data, size, snr_db, floor):
    draws = cases.thz(data, size, snr_db)
    results = [case.solve() for case in draws]
    errors = np.array([result.image - draws[0].scene for result in results])
    assert np.mean([spx.metrics.snr(draws[0].scene, r.image) for r in results]) >= floor
    if snr_db:
        for case, result in zip(draws, results, strict=True):
            truth = np.std(case.readings - case.patterns.forward(case.scene))
            assert result.noise_std == pytest.approx(truth, rel=0.15)
        radius = np.sqrt(np.log(10)) * np.array([result.std for result in results])
        assert 0.8 <= np.mean(np.abs(errors) < radius) <= 0.96


def test_floors_on_photographs():
    gains = np.array([cases.mean_psnr(cases.photo(*cell)) for cell in cases.PHOTO_CELLS]) - TUNED
    assert gains.min() > 0 and gains.mean() >= 0.7
    assert cases.mean_psnr(cases.speckle()) >= 27


@pytest.mark.parametrize(("name", "floor"), [("chart", 2), ("wing", 0.7)])
def test_floors_on_measured_runs(data, name, floor):
    case = cases.measured(data, name)
    result = case.solve()
    assert cases.measured_gain(case, result.image) >= floor
    assert result.fits


def test_explicit_patterns_fit_their_readings(data):
    path = data / "explicit_patterns" / "Car_boat_roi_1_data.mat"
    patterns = spx.Patterns.from_array(spx.files.read_array(path, key="vecs").reshape(-1, 32, 32))
    readings = spx.files.read_array(path, key="data").ravel()
    assert spx.reconstruct(readings, patterns).fits
    assert not spx.reconstruct(np.random.default_rng(0).permutation(readings), patterns).fits


@pytest.mark.parametrize(
    "patterns", [spx.hadamard(32, 400), spx.speckle(32, 300), spx.scan_masks(32, 16)]
)
def test_shuffled_readings_do_not_fit(patterns):
    readings = spx.simulate(cases.photos(32)[0], patterns, noise_std=0.05, seed=0)
    shuffled = [np.random.default_rng(seed).permutation(readings) for seed in range(6)]
    result = spx.reconstruct([readings, *shuffled], patterns)
    assert result.fits.tolist() == [True] + [False] * 6
    assert result.r2[0] > 0.5 > 0.2 > result.r2[1:].max()


def test_another_method_gets_its_own_r2_and_the_same_verdict():
    case = cases.photo(64, 0.25)
    assert case.solve("inverse").r2 is None
    plain, tv = (case.solve(method, check=True) for method in ("inverse", "tv"))
    assert plain.fits.all() and np.abs(plain.r2).max() < 1e-6 < 0.5 < tv.r2.min()


@pytest.mark.parametrize(
    ("scene", "chosen"),
    [
        (spx.scenes.points(64), {"fista"}),
        (spx.scenes.letters(64), {"tv", "patch"}),
        (cases.photos(64)[3], {"patch", "gaussian"}),
    ],
)
def test_the_choice_follows_the_scene(scene, chosen):
    patterns = spx.scan_masks(64, 28)
    readings = spx.simulate(scene, patterns, snr_db=50, seed=0)
    result = spx.reconstruct(readings, patterns)
    assert result.method in chosen
    assert sum(result.details["blend"].values()) == pytest.approx(1)
    rivals = [spx.reconstruct(readings, patterns, method).image for method in ("tv", "gaussian")]
    assert (
        spx.metrics.snr(scene, result.image)
        > spx.metrics.snr(np.array([scene] * 2), np.array(rivals)).max() - 1
    )


@pytest.mark.parametrize("patterns", [spx.hadamard(64), spx.speckle(32, 1400)])
def test_full_sampling_is_denoised(patterns):
    scene = cases.photos(patterns.shape[0])[0]
    case = cases.Case(
        scene, patterns, spx.simulate(scene, patterns, noise_std=0.04 * len(scene), seed=0)
    )
    assert cases.mean_psnr(case) > cases.mean_psnr(case, "inverse") + 3


@pytest.mark.parametrize("family", [spx.hadamard, spx.fourier])
@pytest.mark.parametrize("name", ["beam", "disc", "ramp"])
def test_a_clean_symmetric_scene_is_no_worse_than_by_the_inverse(family, name):
    down, across = np.ogrid[-1:1:16j, -1:1:32j]
    radius = down**2 + across**2
    scenes = {"beam": np.exp(-radius), "disc": 1.0 * (radius < 0.5), "ramp": down + 0 * across + 2}
    scene = scenes[name]
    patterns = family((16, 32), 100)
    readings = spx.simulate(scene, patterns)
    plain, *others = (
        spx.metrics.snr(scene, spx.reconstruct(readings, patterns, method).image)
        for method in ("inverse", "gaussian", "auto")
    )
    assert min(others) > min(plain, 50) - 1
