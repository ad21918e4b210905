import numpy as np
import pytest
import scipy.linalg
from hypothesis import given
from hypothesis import strategies as st

import singlepixel as spx
from singlepixel.patterns.codings import REFERENCE_STEPS
from tests.kinds import SHAPE, blocks, noise

SCENE = blocks(SHAPE, True)


@given(st.sampled_from(REFERENCE_STEPS), st.booleans(), st.integers(0, 99))
def test_readings_are_interference_and_invert_exactly(coding, own, seed):
    scene = noise((4, 8), True, seed)
    patterns = spx.hadamard((4, 8), coding=coding)
    if own:
        patterns = spx.Patterns.from_array(noise((40, 4, 8), True, seed + 1), coding=coding)
    readings, reference = spx.simulate(scene, patterns), np.abs(scene).sum()
    intensity = np.abs(reference + np.tensordot(patterns.frames(), scene)) ** 2
    assert readings.dtype == float
    np.testing.assert_allclose(readings, intensity / (2 * reference), rtol=1e-5)
    image = spx.reconstruct(readings, patterns, "inverse").image
    np.testing.assert_allclose(image, scene, atol=1e-8)


def test_three_steps_follow_the_published_formula():
    i0, i1, i2 = readings = noise((3, 16))
    y = (2 * i0 - i1 - i2) / 3 + 1j * (i2 - i1) / 3**0.5
    expected = (scipy.linalg.hadamard(16) @ y / 16).reshape(4, 4)
    for coding, field in ("steps-3", expected), ("steps-3-reversed", expected.conj()):
        patterns = spx.hadamard(4, order="natural", coding=coding)
        image = spx.reconstruct(readings.T.ravel(), patterns, "inverse").image
        np.testing.assert_allclose(image, field)


@pytest.mark.parametrize("coding", REFERENCE_STEPS)
def test_slices_and_files_keep_the_steps(coding, tmp_path):
    patterns = spx.hadamard(SHAPE, 9, coding=coding)
    patterns[2:5].save(tmp_path / "p.h5")
    steps = patterns.frame_count // 9
    np.testing.assert_array_equal(
        spx.load(tmp_path / "p.h5").frames(), patterns.frames()[2 * steps : 5 * steps]
    )


@pytest.mark.parametrize(
    "patterns",
    [
        spx.hadamard(64, coding="steps-3"),
        spx.hadamard(64, coding="steps-4"),
        spx.fourier(64, steps=3),
        spx.fourier(64),
    ],
)
def test_noise_is_that_of_one_raw_reading(patterns):
    scene = blocks((64, 64), patterns.coding.name.startswith("steps"))
    readings = spx.simulate(scene, patterns, noise_std=2, seed=0)
    assert spx.reconstruct(readings, patterns, "inverse").noise_std == pytest.approx(2, rel=0.2)
    added = readings - spx.simulate(scene, patterns)
    coefficients = patterns.coding.decode(added[None], patterns.operator, None)
    assert np.var(coefficients) == pytest.approx(4 * patterns.coding.noise_gain, rel=0.06)


@pytest.mark.parametrize("method", ["auto", "tv", "gaussian"])
def test_a_left_out_step_changes_nothing(method):
    patterns = spx.hadamard(SHAPE, 90, coding="steps-4")
    readings = spx.simulate(SCENE, patterns, noise_std=0.01, seed=0)
    lost = np.arange(360) % 101 == 50
    a, b = (
        spx.reconstruct(
            readings + k * lost, patterns, method, noise_std=np.where(lost, np.inf, 0.01)
        )
        for k in (0, 50)
    )
    np.testing.assert_allclose(a.image, b.image, atol=1e-3)
    assert np.abs(a.image - SCENE).mean() < 0.1


def test_photon_counts_and_a_real_field():
    patterns = spx.hadamard(SHAPE, coding="steps-3")
    counts = spx.simulate(SCENE, patterns, photons=1e8, seed=0)
    unit = 1e8 / (2 * np.abs(SCENE).sum())
    image = spx.reconstruct(counts, patterns, "inverse", noise="poisson").image
    np.testing.assert_allclose(image / unit, SCENE, atol=0.01)
    image = spx.reconstruct(counts, patterns, "inverse", field="real").image
    np.testing.assert_allclose(image / unit, SCENE.real, atol=0.01)


def test_what_makes_no_sense_is_refused():
    patterns = spx.Patterns.from_array(np.ones((3, 2, 2)), coding="steps-3")
    with pytest.raises(spx.InputError, match="combined already"):
        spx.reconstruct(1j * np.ones(9), patterns)
    with pytest.raises(spx.InputError, match="non-negative frames"):
        spx.reconstruct(np.ones(9), patterns, "dgi")
