import sys
import tracemalloc

import numpy as np
import pytest
import tifffile
from matplotlib import colormaps
from PIL import Image, ImageSequence

from singlepixel import InputError, Result, files
from singlepixel.files.pictures import open_images, write_pictures

# Odd sides, and a brightness that a scale for each frame would hide.
BATCH = np.random.default_rng(0).random((7, 9)) * np.array([1, 1, 2, 4])[:, None, None]
BATCH[:, -1, -2:] = [[0, 1], [0, 1], [0, 2], [0, 4]]


def result(image, **details):
    return Result(image, None, 0.0, "tv", True, details)


def decode(path):
    """RGB frames, and the seconds that they take."""
    if path.suffix == ".gif":
        with Image.open(path) as movie:
            pages = ImageSequence.all_frames(movie, lambda page: page.convert("RGB"))
        return np.array(pages, float), sum(page.info["duration"] for page in pages) / 1000
    reader = pytest.importorskip("imageio_ffmpeg").read_frames(str(path))
    facts = next(reader)
    frames = [np.frombuffer(raw, np.uint8).reshape(*facts["size"][::-1], 3) for raw in reader]
    return np.array(frames, float), len(frames) / facts["fps"]


@pytest.mark.parametrize(("suffix", "error"), [(".gif", 0.5), (".mp4", 8)])
@pytest.mark.parametrize("limits", [None, (1, 2)])
def test_a_movie_has_whole_blocks_on_one_scale(tmp_path, suffix, error, limits):
    files.write_result(tmp_path / f"m{suffix}", result(BATCH), fps=16, limits=limits)
    frames, seconds = decode(tmp_path / f"m{suffix}")
    low, high = limits or (0, 4)
    wanted = np.kron(255 * np.clip((BATCH - low) / (high - low), 0, 1), np.ones((58, 58)))
    assert np.percentile(abs(frames - wanted[..., None]), 99.9) <= error
    assert seconds == pytest.approx(0.25)


def test_a_complex_movie_has_amplitude_beside_masked_phase(tmp_path):
    field = np.array([[[1, 0, 2j, -1j]], [[2, 2, 2, 0.1j]]])
    files.write_result(tmp_path / "m.gif", result(field))
    frames = decode(tmp_path / "m.gif")[0][:, 64]
    np.testing.assert_allclose(frames[:, 64:512:128, 0], 127.5 * abs(field[:, 0]), atol=2)
    colours = 255 * colormaps["twilight_shifted"](np.angle(field[:, 0]) / 2 / np.pi + 0.5)[..., :3]
    colours[abs(field[:, 0]) < 0.2] = 128
    np.testing.assert_allclose(frames[:, -448::128], colours, atol=5)


def test_large_odd_frames_and_oblong_pixels(tmp_path):
    write_pictures([tmp_path / "odd.mp4"], np.ones((2, 3, 601)) * np.arange(601))
    assert decode(tmp_path / "odd.mp4")[0].shape == (2, 6, 1202, 3)
    write_pictures([tmp_path / "m.gif"], np.ones((3, 8, 8)), pitch="2x1mm", rotate=90)
    assert decode(tmp_path / "m.gif")[0].shape == (3, 256, 512, 3)


def test_a_stack_keeps_values_pitch_and_bands(tmp_path):
    cube = result(BATCH, wavelengths=[1, 2, 3, 4])
    files.write_result(tmp_path / "s.tif", cube, slices=[3, 1], pitch="0.5x0.25mm", rotate=90)
    with tifffile.TiffFile(tmp_path / "s.tif") as file:
        np.testing.assert_allclose(file.asarray(), BATCH[[3, 1], :, ::-1].mT, rtol=1e-6)
        assert file.shaped_metadata[0]["wavelengths"] == [4, 2]
        assert file.pages[0].get_resolution(tifffile.RESUNIT.MILLIMETER) == pytest.approx((2, 4))


@pytest.mark.parametrize("suffix", [".tiff", ".gif", ".mp4"])
def test_a_stored_result_is_never_loaded_whole(tmp_path, suffix):
    image = np.arange(100.0)[:, None, None] * np.ones((64, 512))
    files.write_result(tmp_path / "r.h5", result(image))
    tracemalloc.start()
    with open_images(tmp_path / "r.h5") as stored:
        write_pictures([tmp_path / f"m{suffix}"], stored)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < image.nbytes / 5
    read = tifffile.imread if suffix == ".tiff" else lambda path: decode(path)[0] * 99 / 255
    np.testing.assert_allclose(
        read(tmp_path / f"m{suffix}").reshape(100, -1).mean(1), range(100), atol=1
    )


def test_a_failed_movie_leaves_the_earlier_file(tmp_path, monkeypatch):
    def refuse(message, image=BATCH, **options):
        with pytest.raises(InputError, match=message):
            files.write_result(tmp_path / "m.mp4", result(image), overwrite=True, **options)
        assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]

    (tmp_path / "m.mp4").write_text("mine")
    refuse("frame rate", fps=0)
    refuse("found unwrap", unwrap=True)
    refuse("finite", np.r_[BATCH, np.nan * BATCH], limits=(0, 1))
    monkeypatch.setenv("IMAGEIO_FFMPEG_EXE", sys.executable)  # which fails on these arguments
    refuse("Could not write")
    monkeypatch.setitem(sys.modules, "imageio_ffmpeg", None)
    refuse("video extra")
