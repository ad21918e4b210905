import json
import tracemalloc

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

import singlepixel as spx
from singlepixel.lab import Device, export

PATTERNS = spx.hadamard((4, 8), 27)


def decode(folder):
    """Every frame as the device would show it, by the makers' rules alone."""
    manifest = json.loads((folder / "manifest.json").read_text())
    frames = []
    for batch in manifest["batches"]:
        path, own = folder / batch["path"], []
        assert batch["first_frame"] == len(frames)
        if path.suffix == ".npy":
            array = np.load(path)
            assert array.dtype == np.uint8 and array.flags.c_contiguous
            own = list(
                np.unpackbits(array, axis=-1) if "packed" in manifest["format"] else array / 255
            )
        for file in sorted(path.glob("*")):
            with Image.open(file) as image:
                pixels = np.array(image)
            if pixels.ndim == 2:
                assert pixels.dtype == bool
                own.append(pixels)
            else:
                bytes_ = [pixels[..., "rgb".index(c)] for c in manifest["channels"]]
                own += [bytes_[k // 8] >> k % 8 & 1 for k in range(24)]
        assert not np.any(own[batch["frames"] :])
        frames += own[: batch["frames"]]
    return np.array(frames)


@given(
    format=st.sampled_from(["bmp", "png", "planes-bmp", "planes-png", "vialux"]),
    scale=st.integers(1, 3),
    corner=st.tuples(st.integers(0, 9), st.integers(0, 13)),
    batch=st.integers(9, 60),
    channels=st.sampled_from(["bgr", "grb"]),
)
def test_exports_decode_to_the_frames(tmp_path_factory, format, scale, corner, batch, channels):
    folder, (top, left) = tmp_path_factory.mktemp("export"), corner
    options = {"scale": scale, "top": top, "left": left, "batch": batch, "channels": channels}
    manifest = export(PATTERNS, folder, "37x21", format=format, **options)
    expected = np.kron(PATTERNS.frames(), np.ones((scale, scale)))
    margins = (0, 0), (top, 21 - top - 4 * scale), (left, 37 - left - 8 * scale)
    np.testing.assert_array_equal(decode(folder), np.pad(expected, margins))
    assert all(each.frames <= batch and each.frames % 2 == 0 for each in manifest.batches)


@pytest.mark.parametrize(
    ("device", "row_bytes", "ignored"),
    [("vialux-xga", 128, 0), ("vialux-sxga+", 176, 8), ("vialux-wuxga", 256, 0)],
)
def test_vialux_rows_are_padded_and_on_is_255(tmp_path, device, row_bytes, ignored):
    export(PATTERNS[2:3], tmp_path / "plain", device)
    export(PATTERNS[2:3], tmp_path / "packed", device, format="vialux-packed")
    plain, packed = decode(tmp_path / "plain"), decode(tmp_path / "packed")
    assert plain.max() == 1 and packed.shape[-1] == 8 * row_bytes
    assert (packed[..., ignored : ignored + plain.shape[-1]] == plain).all()


def test_no_batch_is_more_than_the_board_holds(tmp_path):
    assert spx.lab.DEVICES["dlp6500"] == Device(1920, 1080, 400)
    manifest = export(PATTERNS, tmp_path / "a", Device(16, 8, capacity=25))
    assert [batch.frames for batch in manifest.batches] == [24, 24, 6]
    with pytest.raises(spx.InputError, match="to 400, found 402"):
        export(PATTERNS, tmp_path / "b", "dlp6500", batch=402)


def test_grey_frames_are_refused_or_dithered_after_enlargement(tmp_path):
    grey = spx.speckle((3, 4), 2, grey=True)
    with pytest.raises(spx.InputError, match="--dither"):
        export(grey, tmp_path / "a", "128x96")
    assert not list(tmp_path.iterdir())
    export(grey, tmp_path / "a", "128x96", dither=True)
    means = decode(tmp_path / "a").reshape(2, 3, 32, 4, 32).mean(axis=(2, 4))
    np.testing.assert_allclose(means, grey.frames(), atol=0.02)


def test_flips_apply_to_the_frames_and_the_letter(tmp_path):
    letters = {}
    for flip in ("none", "left-right"):
        export(PATTERNS, tmp_path / flip, "80x40", flip=flip)
        with Image.open(tmp_path / flip / "alignment" / "letter_f.bmp") as image:
            letters[flip] = np.array(image)
    upright = letters["none"]
    assert upright[:20].sum() > upright[20:].sum() and upright[:, :40].sum() > upright[:, 40:].sum()
    assert (letters["left-right"] == upright[:, ::-1]).all()
    assert (decode(tmp_path / "left-right") == decode(tmp_path / "none")[..., ::-1]).all()
    assert len(list((tmp_path / "none" / "alignment").iterdir())) == 5


def test_scan_masks_become_stripes(tmp_path):
    scan = spx.scan_masks((8, 6), 5, ones=2)
    export(scan, tmp_path / "a", "6x8")
    assert (decode(tmp_path / "a") == scan.frames()[:, :, None]).all()


def test_only_an_earlier_export_is_replaced_and_only_on_request(tmp_path):
    folder = tmp_path / "a"
    export(PATTERNS, folder, "8x4")
    with pytest.raises(spx.InputError, match="--overwrite"):
        export(PATTERNS[:2], folder, "8x4")
    with pytest.raises(spx.InputError, match="-1 to 1"):
        export(spx.hadamard(4, coding="signed"), folder, "8x4", overwrite=True)
    assert len(decode(folder)) == 54
    export(PATTERNS[:2], folder, "8x4", overwrite=True)
    assert len(decode(folder)) == 4 and list(tmp_path.iterdir()) == [folder]
    (folder / "batch_0" / "notes.txt").write_text("mine")
    with pytest.raises(spx.InputError, match="notes"):
        export(PATTERNS, folder, "8x4", overwrite=True)


def test_an_earlier_export_stays_if_the_new_one_cannot_take_its_place(tmp_path, monkeypatch):
    folder, rename = tmp_path / "a", type(tmp_path).rename
    export(PATTERNS, folder, "8x4")

    def locked(path, target):
        if path.suffix == ".partial":
            raise PermissionError("in use")
        return rename(path, target)

    monkeypatch.setattr(type(tmp_path), "rename", locked)
    with pytest.raises(spx.InputError, match="in use"):
        export(PATTERNS[:2], folder, "8x4", overwrite=True)
    assert len(decode(folder)) == 54 and list(tmp_path.iterdir()) == [folder]


@pytest.mark.parametrize(
    ("device", "options", "message"),
    [
        ("dlp650", {}, "dlp6500"),
        ("4x4", {}, "smaller patterns"),
        ("xga", {"scale": 200}, "at most 128"),
        ("wxga", {"format": "vialux-packed"}, "padding"),
        ("99999x5", {}, "16384"),
    ],
)
def test_bad_requests_are_named(tmp_path, device, options, message):
    with pytest.raises(spx.InputError, match=message):
        export(PATTERNS, tmp_path / "a", device, **options)


def test_memory_does_not_grow_with_the_count(tmp_path):
    peaks = []
    for count in (256, 1024):
        patterns = spx.hadamard((64, 64), count)
        tracemalloc.start()
        export(patterns, tmp_path / str(count), "64x64", format="vialux")
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[1] < 1.2 * peaks[0]
