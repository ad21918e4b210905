"""Files of format version 1 must open in every later release. Never write tests/stored/ again.

A new version adds files of its own. The expected values follow from docs/formats.md alone.
"""

import shutil
from pathlib import Path

import h5py
import numpy as np
import pytest
from scipy.linalg import hadamard

import singlepixel as spx

STORED = Path(__file__).parent / "stored"
TWO = np.array([[[1, -1], [-1, -1]], [[1, 1], [-1, 1]]])


def pairs(patterns):
    return [frame for pattern in patterns for frame in ((1 + pattern) / 2, (1 - pattern) / 2)]


def fourier_frames():
    y, x = np.mgrid[:3, :4]
    angles = 2 * np.pi * x / 4, 2 * np.pi * (y / 3 + x / 4)
    return [0.5 + 0.5 * np.cos(angle - 2 * np.pi * k / 3) for angle in angles for k in range(3)]


def digits(*frames):
    return [[list(map(int, row)) for row in frame.split()] for frame in frames]


FRAMES = {
    "hadamard": pairs(hadamard(8)[[0, 5, 3]].reshape(3, 2, 4)),
    "fourier": fourier_frames(),
    # These two are the frames that were shown when the files were written.
    "dithered": digits("1100 1001", "1001 0011", "0011 0110", "1100 0110"),
    "cyclic": digits("01111 00110 01001", "01100 10010 11110", "11000 00101 11101"),
    "dense": [p * 1j**k for p in np.arange(12).reshape(2, 2, 3) / 4 - 1j for k in range(4)],
    "scan": digits("100110101 011100010")[0],
    "prior": pairs(TWO),
}


@pytest.mark.parametrize("name", FRAMES)
def test_patterns_show_the_same_frames(name):
    np.testing.assert_allclose(spx.load(STORED / f"{name}.h5").frames(), FRAMES[name], atol=1e-12)


def test_a_scan_keeps_its_rig():
    scan = spx.load(STORED / "scan.h5")
    assert (scan.shape, scan.readings_shape, scan.exposures) == ((9, 5), (2, 5), 2)


def test_a_prior():
    prior = spx.load(STORED / "prior.h5").prior
    assert prior.mean.tolist() == [[0, 0.25], [0.5, 0.75]]
    assert prior.components.tolist() == [[[0, 1], [2, 3]], [[0, -0.5], [-1, -1.5]]]
    assert prior.spectrum.tolist() == [[1, 2], [3, 4]]
    assert prior.image_count == 30


def test_a_result_with_corrections_and_provenance():
    result, scene = spx.load(STORED / "result.h5"), np.full((8, 8), 0.5)
    scene[2:6, 1:5] = 1.5
    np.testing.assert_allclose(result.image, scene, atol=1e-3)
    assert (result.method, result.converged, result.std.shape) == ("gaussian", True, (8, 8))
    assert result.noise_std == pytest.approx(1e-3, rel=0.2)
    assert np.flatnonzero(result.details["corrections"]["saturated"]).tolist() == [21]
    assert result.provenance["version"] == "0.1.0"
    assert result.provenance["options"] == {"saturation": 99, "dark": 0, "check": True}
    lines = spx.files.describe(STORED / "result.h5")
    assert "at 21," in lines["saturated"]
    assert lines["patterns"] == "hadamard, zigzag order"


def test_a_model():
    model = spx.load(STORED / "model.h5")
    np.testing.assert_array_equal(model.patterns.frames(), pairs(TWO))
    assert (model.peak, model.noise_std) == (2, 0.25)
    assert list(model.report.values()) == [30, 3, 7, 5, 21.5, 18.25]
    assert (len(model.weights), model.weights["layer1"].shape) == (13, (3, 4))
    for weights in model.weights.values():
        np.testing.assert_array_equal(16 * weights.ravel(), np.arange(weights.size) + 1)
    image = spx.reconstruct([1, 2, 2.5, 0.5], model.patterns, "learned", model=model).image
    np.testing.assert_allclose(image, np.full((2, 2), 2.5775), rtol=1e-3)  # as when it was written


def test_a_later_version_is_refused(tmp_path):
    with h5py.File(shutil.copy(STORED / "hadamard.h5", tmp_path), "r+") as file:
        file.attrs["format_version"] += 1000
    with pytest.raises(spx.InputError, match="Upgrade"):
        spx.load(tmp_path / "hadamard.h5")
