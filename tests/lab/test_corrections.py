import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import singlepixel as spx
from benchmarks import cases
from singlepixel.lab import Bench

SCENE = cases.photos(32)[0]
TOTAL = SCENE.sum()
PAIRS, PLAIN, SPECKLE = (
    spx.hadamard(32, 400),
    spx.hadamard(32, 400, coding="plain"),
    spx.speckle(32, 400),
)


def corrections(readings, patterns, **options):
    return spx.reconstruct(readings, patterns, "inverse", **options).details["corrections"]


def quality(readings, patterns, **options):
    return spx.metrics.psnr(SCENE, spx.reconstruct(readings, patterns, "tv", **options).image)


def recorded(patterns, seed=1, **faults):
    return Bench(noise_std=0.1, **faults).readings(SCENE, patterns, seed=seed)


@given(
    st.sampled_from([PAIRS, PLAIN, SPECKLE]),
    st.integers(0, 4),
    st.integers(20, 80),
    st.integers(0, 99),
)
def test_faultless_readings_pass_unchanged(patterns, photo, snr_db, seed):
    readings = spx.simulate(cases.photos(32)[photo], patterns, snr_db=snr_db, seed=seed)
    on, off = (
        spx.reconstruct(readings, patterns, "inverse", correct=c).image for c in (True, False)
    )
    assert np.std(on - off) <= 0.01 * np.std(off)


@pytest.mark.parametrize("patterns", [PAIRS, PLAIN, SPECKLE, spx.hadamard(32, order="natural")])
def test_ties_and_dark_frames_of_a_simple_scene_are_no_fault(patterns):
    blob = np.zeros((32, 32))
    blob[20:24, 3:7] = 1
    scenes = [blob, spx.scenes.points(32, 2), spx.scenes.slits(32), np.ones((32, 32))]
    assert not any(
        np.any(found) for found in corrections(spx.simulate(scenes, patterns), patterns).values()
    )


@pytest.mark.parametrize("patterns", [PAIRS, PLAIN, SPECKLE])
@pytest.mark.parametrize("unit", [1e-9, 1e9])
def test_each_fault_is_found(patterns, unit):
    assert corrections(recorded(patterns, source_drift=0.3).readings * unit, patterns)[
        "drift"
    ] == pytest.approx(0.3, abs=0.02)
    assert corrections(recorded(patterns, offset=60).readings * unit, patterns)[
        "offset"
    ] == pytest.approx(60 * unit, rel=0.1)
    run = recorded(patterns, dropped=0.01)
    np.testing.assert_array_equal(
        corrections(run.readings * unit, patterns)["dropped"], run.dropped
    )


@pytest.mark.parametrize(("patterns", "share"), [(PAIRS, 0.6), (PLAIN, 0.63), (SPECKLE, 0.525)])
def test_saturated_readings_are_left_out(patterns, share):
    run = recorded(patterns, saturation=share * TOTAL)
    given = corrections(run.readings, patterns, saturation=share * TOTAL)
    np.testing.assert_array_equal(given["saturated"], run.saturated)
    assert corrections(run.readings, patterns)["saturated"].any()
    assert quality(run.readings, patterns) > quality(recorded(patterns).readings, patterns) - 1


@pytest.mark.parametrize(("patterns", "seed"), [(PAIRS, 0), (PAIRS, 1), (SPECKLE, 0)])
def test_all_faults_together_cost_little(patterns, seed):
    faulty = recorded(patterns, seed, source_drift=0.3, offset=0.1 * TOTAL, dropped=0.005).readings
    ours, best = (
        spx.metrics.psnr(SCENE, spx.reconstruct(y, patterns).image)
        for y in (faulty, recorded(patterns, seed).readings)
    )
    assert ours > best - (1 if patterns is PAIRS else 1.5)


@pytest.mark.parametrize("frame", range(4))
def test_the_first_readings_can_be_lost(frame):
    readings = recorded(PAIRS).readings
    best = quality(readings, PAIRS)
    readings[frame] = 0
    assert quality(readings, PAIRS) > best - 0.1


@pytest.mark.parametrize("patterns", [PAIRS, SPECKLE, spx.hadamard(32, 400, coding="signed")])
def test_a_reference_detector_removes_flicker(patterns):
    clean = recorded(patterns).readings
    source = np.linspace(1, 0.7, len(clean)) * (
        1 + 0.03 * np.random.default_rng(0).normal(size=len(clean))
    )
    image = spx.reconstruct(clean * source, patterns, "tv", reference=5 * source).image
    assert (
        spx.metrics.psnr(SCENE, image * SCENE.mean() / image.mean()) > quality(clean, patterns) - 1
    )


def test_a_noisy_reference_adds_no_noise():
    run = recorded(PAIRS, source_drift=0.3)
    reference = run.gain * (1 + 0.01 * np.random.default_rng(0).normal(size=len(run.gain)))
    assert (
        quality(run.readings, PAIRS, reference=reference)
        > quality(recorded(PAIRS).readings, PAIRS) - 1
    )


def test_reference_and_dark_frames_shown_at_intervals():
    frames = SPECKLE.frames()
    frames[::21], frames[10::100] = 1, 0
    patterns = spx.Patterns.from_array(frames)
    faulty = recorded(patterns, source_drift=0.3, offset=20).readings
    found = corrections(faulty, patterns)
    assert (found["drift"], found["offset"]) == pytest.approx((0.3, 20), rel=0.02)
    assert quality(faulty, patterns) > quality(recorded(patterns).readings, patterns) - 1.5


def test_a_known_dark_level_serves_any_kind():
    patterns = spx.scan_masks(32, 32, kind="gaussian")
    image = spx.reconstruct(spx.simulate(SCENE, patterns) + 2j, patterns, "inverse", dark=2j).image
    np.testing.assert_allclose(image, SCENE, atol=1e-6)


def test_sums_that_follow_the_pattern_are_not_drift():
    patterns = spx.hadamard(32, order="natural")
    width = (np.diff(patterns.frames()[::2]) != 0).mean(axis=(1, 2))
    readings = recorded(patterns).readings - np.repeat(0.1 * TOTAL * width, 2)
    assert corrections(readings, patterns)["drift"] == 0


def test_the_charts_four_dropped_pairs(data):
    patterns = spx.hadamard(64)
    found = corrections(
        spx.files.read_readings(data / "hadamard_dmd" / "usaf1_271125.txt", patterns), patterns
    )
    assert np.unique(np.flatnonzero(found["dropped"]) // 2).tolist() == [4086, 4087, 4088, 4089]
    assert found["drift"] == pytest.approx(0.32, abs=0.02)


def test_photon_counts_are_left_alone(data):
    counts = np.load(next((data / "photon_counts").glob("*.npy"))).ravel()
    found = corrections(counts, spx.hadamard(32, order="natural"), noise="poisson")
    assert not any(np.any(value) for value in found.values())


def test_readings_of_0_1_frames_are_not_taken_as_signed():
    with pytest.raises(spx.InputError, match="`plain` coding"):
        spx.reconstruct(recorded(PLAIN).readings, spx.hadamard(32, 400, coding="signed"))


def test_fourier_steps_are_corrected_too():
    patterns = spx.fourier(32, 200)
    faulty = recorded(patterns, source_drift=0.3, offset=50, dropped=0.005).readings
    assert quality(faulty, patterns) > quality(recorded(patterns).readings, patterns) - 1
