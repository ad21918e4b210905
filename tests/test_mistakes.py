"""Mistakes that labs have reported in public. Each is impossible here, or named by a message."""

import ast
import json
import sys
import tracemalloc
from pathlib import Path

import numpy as np
import pytest
from scipy.linalg import hadamard

import singlepixel as spx

SCENE = 0.2 + 0.8 * spx.scenes.letters(32, "F")


def error(image, scene=SCENE):
    return np.linalg.norm(image - scene) / np.linalg.norm(scene)


def test_0_1_readings_leave_no_white_pixel_in_the_corner():
    matrix = hadamard(1024)
    readings = (matrix > 0) @ SCENE.ravel() + np.random.default_rng(0).normal(0, 0.05, 1024)
    assert (matrix @ readings / 1024)[0] > 100 * SCENE.max()  # the mistake
    best = spx.diagnose(readings, 32, max_shift=0).best
    assert best.coding == "plain"
    for offset in (0, 30):
        image = spx.reconstruct(readings + offset, best.patterns, "inverse").image
        assert image[0, 0] == pytest.approx(SCENE[0, 0], abs=0.2)


@pytest.mark.parametrize("method", ["tv", "gaussian", "fista"])
def test_the_common_part_of_0_1_patterns_does_not_stop_convergence(method):
    scene, patterns = spx.scenes.slits(16), spx.speckle(16, 200)
    readings = spx.simulate(scene, patterns, noise_std=0.01, seed=0)
    result = spx.reconstruct(readings, patterns, method)
    assert result.converged and error(result.image, scene) < 0.3


@pytest.mark.parametrize("method", ["auto", "tv", "fista"])
def test_the_weight_is_scaled_to_the_data(method):
    patterns = spx.hadamard(32, 400)
    readings = spx.simulate(SCENE, patterns, noise_std=0.3, seed=0)
    small, large = (spx.reconstruct(k * readings, patterns, method).image / k for k in (1e-9, 1e9))
    assert error(small, large) < 1e-2 and error(large) < 0.2


def test_real_data_that_gives_nothing_is_reported_and_explained():
    readings = 900 - spx.simulate(SCENE, spx.hadamard(32, order="walsh"), noise_std=0.3, seed=0)
    assert not spx.reconstruct(readings, spx.hadamard(32)).fits
    assert (
        spx.diagnose(readings, 32, max_shift=0).best.name
        == "walsh order, pairs coding, sign changed"
    )


def test_a_sequence_that_starts_late_is_put_in_step():
    patterns = spx.hadamard(32)
    readings = spx.simulate(SCENE, patterns, noise_std=0.3, seed=0)
    best = spx.diagnose(np.roll(readings, 3), 32).best
    assert "starts 3 late" in best.name
    assert error(spx.reconstruct(best.readings, best.patterns, "inverse").image) < 0.1


def test_a_vialux_device_gets_255_for_on(tmp_path):
    spx.lab.export(spx.hadamard(4), tmp_path / "out", "8x8", format="vialux")
    (batch,) = json.loads((tmp_path / "out/manifest.json").read_text())["batches"]
    frames = np.load(tmp_path / "out" / batch["path"])
    assert frames.dtype == np.uint8 and set(np.unique(frames)) == {0, 255}


def test_no_batch_is_more_than_the_board_holds(tmp_path):
    patterns = spx.hadamard(16, 201)
    manifest = spx.lab.export(patterns, tmp_path / "out", "dlp6500", scale=1, format="png")
    assert [batch.frames for batch in manifest.batches] == [400, 2]
    with pytest.raises(spx.InputError, match="400"):
        spx.lab.export(patterns, tmp_path / "more", "dlp6500", batch=402)


def test_256_by_256_needs_no_matrix():
    scene, patterns = spx.scenes.slits(256), spx.hadamard(256)
    tracemalloc.start()
    try:
        image = spx.reconstruct(spx.simulate(scene, patterns), patterns, "inverse").image
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < 1e8 and error(image, scene) < 1e-4  # the matrix would take 3.4e10 bytes
    with pytest.raises(spx.InputError, match="GB of memory"):
        spx.hadamard(1024).frames()


@pytest.mark.parametrize("method", ["tv", "fista"])
def test_real_and_imaginary_parts_are_shrunk_together(method):
    """Only then does a turn of every reading's phase turn the image, and change nothing else."""
    patterns, turn = spx.scan_masks(16, 10), np.exp(0.25j * np.pi)
    readings = spx.simulate(spx.scenes.thz_shapes(16), patterns, noise_std=0.1, seed=0)
    plain, turned = (
        spx.reconstruct(k * readings, patterns, method, noise_std=0.1).image for k in (1, turn)
    )
    assert error(turned, turn * plain) < 1e-3


def test_no_reader_needs_a_windows_driver():
    portable = {"charset_normalizer", "clevercsv", "h5py", "nptdms", "numpy", "PIL", "scipy"}
    portable |= {
        "imageio_ffmpeg",
        "lazy_loader",
        "matplotlib",
        "pydotthz",
        "pymatreader",
        "singlepixel",
        "tifffile",
    }
    portable |= sys.stdlib_module_names - {"ctypes", "msvcrt", "nt", "pickle", "winreg", "winsound"}
    for path in Path(spx.files.__file__).parent.glob("*.py"):
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.Import | ast.ImportFrom):
                names = [node.module] if hasattr(node, "module") else [n.name for n in node.names]
                assert {name.partition(".")[0] for name in names} <= portable, path
