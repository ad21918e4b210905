import hashlib

import numpy as np
import pytest

import singlepixel as spx

RANDOM = np.random.default_rng(0)
COMPLETE = {
    "transform": spx.hadamard((8, 16)),
    "scan": spx.Patterns.from_scan_masks(np.eye(8), 16),
}
DOWN, ACROSS = np.ogrid[-1:1:8j, -1:1:16j]
BEAM = 3 * np.exp(-0.5 * (DOWN**2 + ACROSS**2))


@pytest.mark.parametrize("kind", COMPLETE)
@pytest.mark.parametrize("turn", [1, np.exp(0.7j)])
def test_dark_and_flat_runs_give_the_transmission(kind, turn):
    patterns, scenes = COMPLETE[kind], RANDOM.random((3, 8, 16)) * turn
    dark = spx.simulate(RANDOM.random((8, 16)) * turn, patterns) + 0.3 * turn
    readings = spx.simulate(scenes * BEAM * turn, patterns) + dark
    flat = spx.simulate(BEAM * turn, patterns) + dark
    result = spx.reconstruct(readings, patterns, "inverse", dark=dark, flat=flat, inverse=True)
    assert np.allclose(result.image, scenes, atol=0.02)
    assert np.array_equal(result.details["inverse"], result.image)


def test_each_band_has_its_own_flat_and_unlit_pixels_are_zero():
    patterns, beams = COMPLETE["transform"], np.stack([BEAM, 7 * BEAM]) * (ACROSS < 0.8)
    readings = spx.simulate(0.5 * beams, patterns)
    result = spx.reconstruct([readings] * 3, patterns, "inverse", flat=2 * readings)
    assert np.allclose(result.image, 0.5 * (beams > 0), atol=0.01)
    assert np.array_equal(result.details["unlit"][0], beams == 0)


def test_a_dark_of_doubtful_meaning_is_refused():
    patterns = spx.hadamard(2, coding="signed")
    with pytest.raises(spx.InputError, match="dark run or one level"):
        spx.reconstruct(np.eye(4), patterns, dark=np.ones(4))


@pytest.mark.parametrize("method", ["auto", "tv", "patch", "gaussian", "inverse", "fista", "dgi"])
@pytest.mark.parametrize("kind", ["speckle", "scan"])
def test_a_field_of_view_is_dark_outside_and_better_inside(method, kind):
    inside = np.hypot(*np.ogrid[-1:1:24j, -1:1:24j]) < 0.6
    scene = inside * (1 + 0.3 * np.sin(np.arange(24) / 2)[:, None] * np.cos(np.arange(24) / 3))
    patterns = (
        spx.speckle(24, 100, seed=0) if kind == "speckle" else spx.scan_masks(24, 8, ones=3, seed=0)
    )
    readings = spx.simulate(scene, patterns, noise_std=0.01, seed=0)
    plain = spx.reconstruct(readings, patterns, method).image
    image = spx.reconstruct(readings, patterns, method, field_of_view=inside).image
    if method != "patch":  # the others also beat blacking out their result
        plain = plain * inside
    assert not image[~inside].any()
    assert method == "dgi" or np.linalg.norm(image - scene) < np.linalg.norm(plain - scene)


def test_a_stored_result_says_how_it_was_made(tmp_path):
    from singlepixel.cli import main

    patterns = spx.hadamard(8)
    patterns.save(tmp_path / "p.h5")
    readings = spx.simulate(RANDOM.random((8, 8)), patterns) + 2
    np.save(tmp_path / "y.npy", readings)
    words = f"reconstruct {tmp_path}/y.npy -p {tmp_path}/p.h5 --method tv --weight 0.5 --dark 2,0"
    with pytest.raises(SystemExit, match="0"):
        main([*words.split(), "-o", f"{tmp_path}/r.h5", "-o", f"{tmp_path}/r.mat"])
    result = spx.load(tmp_path / "r.h5")
    record = result.provenance
    assert record["file_sha256"] == hashlib.sha256((tmp_path / "y.npy").read_bytes()).hexdigest()
    assert record["readings_sha256"] == hashlib.sha256(readings.tobytes()).hexdigest()
    assert (record["file"], record["method"], record["version"]) == ("y.npy", "tv", "0.1.0")
    assert (record["options"]["weight"], record["options"]["dark"]) == (0.5, 2)
    assert result.details["corrections"]["offset"] == 2
    assert spx.files.describe(tmp_path / "r.h5")["file"] == "y.npy"


def test_the_hash_is_of_the_readings_as_they_were_and_a_notebook_gets_a_picture():
    readings = np.arange(8.0)
    result, expected = (
        spx.reconstruct(readings, spx.hadamard(2)),
        hashlib.sha256(readings).hexdigest(),
    )
    readings[:] = 0
    assert result.provenance["readings_sha256"] == expected
    assert result._repr_png_().startswith(b"\x89PNG")
