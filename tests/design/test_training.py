"""Training, the model's file and the method `learned`, on small scenes of one bright disc."""

import subprocess
import sys

import h5py
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import singlepixel as spx
from singlepixel.cli import main

pytest.importorskip("torch")
SHAPE = 8, 16


def discs(count, seed):
    row, column, radius = np.random.default_rng(seed).uniform([2, 3, 1.5], [5, 12, 3], (count, 3)).T
    y, x = np.indices(SHAPE)[..., None]
    return np.clip(radius - np.hypot(y - row, x - column) + 0.5, 0, 1).transpose(2, 0, 1)


def psnr(truth, image):
    return np.mean(spx.metrics.psnr(truth, image))


def decode(readings, model, **options):
    return spx.reconstruct(readings, model.patterns, "learned", model=model, **options)


@pytest.fixture(scope="module")
def model():
    return spx.train(discs(1000, 0), 16, noise_std=0.05, steps=150)


@pytest.fixture(scope="module")
def scenes():
    return discs(60, 1)


@pytest.fixture(scope="module")
def readings(model, scenes):
    return spx.simulate(scenes, model.patterns, noise_std=0.05, seed=0)


def test_it_beats_the_best_linear_decoder_as_its_report_says(model, scenes, readings):
    frames = model.patterns.frames()
    assert frames.shape == (16, *SHAPE)
    assert set(np.unique(frames)) == {0, 1}
    examples = discs(3000, 2)
    seen = spx.simulate(examples, model.patterns, noise_std=0.05, seed=1)
    linear = np.linalg.lstsq(seen, examples.reshape(3000, -1))[0]
    plain = psnr(scenes, (readings @ linear).reshape(scenes.shape))
    ours = psnr(scenes, decode(readings, model).image)
    assert ours > plain + 4
    assert model.report["validation_psnr"] == pytest.approx(ours, abs=1.5)
    assert model.report["linear_psnr"] == pytest.approx(plain, abs=1.5)


@given(exponent=st.floats(-30, 30), sign=st.sampled_from([1, -1]), index=st.integers(0, 59))
def test_the_image_scales_with_the_detectors_gain(model, readings, exponent, sign, index):
    gain = sign * 10**exponent
    result = decode(gain * readings[index], model)
    assert np.allclose(result.image / gain, decode(readings[index], model).image, atol=1e-3)
    assert result.details["gain"] / gain == pytest.approx(1, abs=0.3)


def test_a_batch_gives_the_images_of_single_calls(model, readings):
    singles = [decode(own, model).image for own in readings[:3]]
    assert np.allclose(decode(readings[:3], model).image, singles, atol=1e-3)


@pytest.mark.parametrize("noise_std", [None, 0, 0.1])
def test_darkness_gives_a_dark_image(model, noise_std):
    result = spx.reconstruct(np.zeros(16), model.patterns, model=model, noise_std=noise_std)
    assert not result.image.any()


@given(lost=st.sets(st.integers(0, 15), min_size=1, max_size=2))
def test_readings_that_are_left_out_do_not_matter(model, scenes, readings, lost):
    noise, spoilt = np.full(16, 0.05), readings.copy()
    noise[list(lost)], spoilt[:, list(lost)] = np.inf, 1e6
    image = decode(spoilt, model, noise_std=noise).image
    assert np.allclose(image, decode(readings, model, noise_std=noise).image, atol=1e-4)
    assert psnr(scenes, image) > psnr(scenes, decode(readings, model).image) - 5


def test_strange_scenes_fall_back_and_say_so(model, readings):
    stripes = np.indices(SHAPE)[1] % 7 < 1
    strange = spx.simulate(1.0 * stripes, model.patterns)
    result = spx.reconstruct([readings[0], strange], model.patterns, model=model)
    assert result.details["blend"]["learned"].tolist() == [1, 0]
    assert np.allclose(result.image[1], spx.reconstruct(strange, model.patterns).image, atol=1e-3)
    assert spx.reconstruct(strange, model.patterns, model=model).method == "auto"
    assert decode(strange, model).method == "learned"
    assert np.mean(decode(readings, model).details["strangeness"] > 1) < 0.1


def test_other_patterns_and_missing_models_are_refused(model, readings):
    for other in (model.patterns[::-1], model.patterns[:8], spx.speckle(SHAPE, 16, seed=0)):
        with pytest.raises(spx.InputError, match="model's own"):
            spx.reconstruct(np.ones(len(other)), other, model=model)
    with pytest.raises(spx.InputError, match="Expected a model"):
        spx.reconstruct(readings, model.patterns, "learned")
    with pytest.raises(spx.InputError, match="real readings"):
        decode(1j * readings, model)


@pytest.mark.parametrize(
    "patterns",
    [
        *(spx.hadamard(SHAPE, 40, coding=coding) for coding in ("pairs", "plain", "signed")),
        spx.Patterns.from_scan_masks(np.tri(8)[1::2], 16),
    ],
    ids=["pairs", "plain", "signed", "scan"],
)
def test_own_patterns_are_kept(patterns, scenes):
    model = spx.train(40 * discs(300, 0), patterns=patterns, noise_std=1, steps=12)
    assert model.patterns is patterns
    readings = spx.simulate(40 * scenes, patterns, noise_std=1, seed=0)
    plain = spx.reconstruct(readings, patterns, "inverse").image
    assert psnr(scenes, decode(readings, model).image / 40) > psnr(scenes, plain / 40) + 2


def test_more_patterns_than_pixels_leave_nothing_singular(scenes):
    patterns = spx.speckle(SHAPE, 150, seed=0)
    model = spx.train(discs(300, 0), patterns=patterns, steps=12)
    assert psnr(scenes, decode(spx.simulate(scenes, patterns), model).image) > 35


def test_training_is_seeded_and_shows_progress():
    labels = set()
    with spx.report_progress(lambda label, done, total: labels.add(label)):
        a, b, c = (spx.train(discs(40, 0), 6, steps=3, seed=seed) for seed in (1, 1, 2))
    assert "Training" in labels
    assert all(np.array_equal(a.weights[name], b.weights[name]) for name in a.weights)
    assert not np.array_equal(a.patterns.frames(), c.patterns.frames())


@pytest.mark.parametrize(
    ("images", "options", "message"),
    [
        (discs(30, 0), {}, "neither"),
        (discs(30, 0), {"count": 4, "patterns": spx.hadamard(SHAPE)}, "both"),
        (discs(30, 0), {"count": 129}, "count"),
        (discs(30, 0), {"count": 4, "steps": 0}, "steps"),
        (discs(30, 0), {"count": 4, "noise_std": -1}, "noise_std"),
        (discs(30, 0), {"count": 4, "device": "abacus"}, "device"),
        (discs(30, 0), {"patterns": spx.hadamard(8)}, "size"),
        (discs(30, 0), {"patterns": spx.hadamard(256)}, "at most"),
        (discs(30, 0), {"patterns": spx.Patterns.from_array(1j * discs(3, 0))}, "real patterns"),
        (discs(5, 0), {"count": 4}, "at least 20"),
    ],
)
def test_bad_input_is_refused(images, options, message):
    with pytest.raises(spx.InputError, match=message):
        spx.train(images, **options)


def test_without_pytorch_a_model_runs_and_training_names_the_extra(model, readings, tmp_path):
    model.save(tmp_path / "model.h5")
    np.save(tmp_path / "readings.npy", readings)
    script = """
import sys; sys.modules["torch"] = None
import numpy as np, singlepixel as spx
patterns = spx.load("model.h5").patterns
result = spx.reconstruct(np.load("readings.npy"), patterns, "learned", model="model.h5")
np.save("image", result.image)
spx.train(np.random.default_rng(0).random((30, 4, 4)), 4)
"""
    run = subprocess.run([sys.executable, "-c", script], cwd=tmp_path, capture_output=True)
    assert b'pip install ".[train]"' in run.stderr.splitlines()[-1]
    assert np.allclose(np.load(tmp_path / "image.npy"), decode(readings, model).image, atol=1e-4)


def test_files_are_not_overwritten_and_damage_is_found(model, tmp_path):
    path = tmp_path / "model.h5"
    model.save(path)
    assert spx.load(path).describe() == model.describe() == spx.files.describe(path)
    with pytest.raises(spx.InputError, match="exists already"):
        model.save(path)
    with h5py.File(path, "r+") as file:
        del file["decoder/bias1"]
        file["decoder/bias1"] = np.zeros(3)
    with pytest.raises(spx.InputError, match="bias1"):
        spx.load(path)


def test_the_command_trains_and_checks_its_output_first(tmp_path, capsys):
    np.save(tmp_path / "discs.npy", discs(40, 0))
    options = ["--count", "6", "--steps", "2", "-o", str(tmp_path / "model.h5")]
    for name, status, message in [("discs.npy", 0, "validation"), ("none.npy", 2, "exists")]:
        with pytest.raises(SystemExit) as stop:
            main(["train", str(tmp_path / name), *options])
        assert stop.value.code == status
        assert message in "".join(capsys.readouterr())


def test_grey_faces_reach_30_db_from_56_patterns(data):
    faces = np.load(data / "frey_faces" / "frey_faces.npz")["faces"] / 255
    faces = np.random.default_rng(0).permutation(faces)
    model = spx.train(faces[50:], 56, steps=120)
    assert psnr(faces[:50], decode(spx.simulate(faces[:50], model.patterns), model).image) > 30
