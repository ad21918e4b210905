import errno
import tempfile
from pathlib import Path

import h5py
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import singlepixel as spx
from singlepixel.live import recording
from singlepixel.live.assembly import Assembler
from singlepixel.live.recording import Recording

PATTERNS = spx.hadamard(4, 10)
VALUES = np.random.default_rng(0).normal(size=110)


def record(path, chunks, starts=()):
    assembler, recorded, at = Assembler(PATTERNS), Recording(path, (20,)), 0
    for chunk in chunks:
        own = [start - at for start in sorted(starts) if at <= start < at + len(chunk)]
        recorded.add(assembler.add(chunk, own), assembler.unfinished)
        at += len(chunk)
    return recorded


@given(st.lists(st.integers(0, 110)), st.sets(st.integers(0, 109), max_size=3), st.booleans())
def test_every_reading_is_recorded_in_its_place(cuts, starts, is_complex):
    values = VALUES * 1j if is_complex else VALUES
    with tempfile.TemporaryDirectory() as folder:
        record(Path(folder, "run.h5"), np.split(values, sorted(cuts)), starts).close()
        assert [path.name for path in Path(folder).iterdir()] == ["run.h5"]
        with h5py.File(Path(folder, "run.h5")) as file:
            runs = np.array(file.get("set_aside_runs", np.empty((0, 2), int)))
            places = np.repeat(20 * runs[:, 0], runs[:, 1])
            again = np.insert(file["readings"][()].ravel(), places, file.get("set_aside", []))
            np.testing.assert_array_equal(np.r_[again, file["unfinished"]], values)


@pytest.mark.parametrize("is_closed", [True, False])
def test_a_stopped_first_image_is_a_stopped_run(tmp_path, is_closed):
    recorded = record(tmp_path / "run.h5", [VALUES[:13]])
    if is_closed:
        recorded.close()
    path = tmp_path / ("run.h5" if is_closed else "run.partial.npy")
    np.testing.assert_array_equal(spx.files.read_readings(path, PATTERNS, first=6), VALUES[:12])
    if not is_closed:
        recorded.close()


def test_a_stopped_scan_keeps_its_whole_masks(tmp_path):
    masks = spx.scan_masks((8, 20), 6)
    assembler, recorded = Assembler(masks), Recording(tmp_path / "run.h5", (6, 20))
    recorded.add(assembler.add(VALUES[:70]), assembler.unfinished)
    recorded.close()
    readings = spx.files.read_readings(tmp_path / "run.h5", masks, first=3)
    np.testing.assert_array_equal(readings.ravel(), VALUES[:60])


def test_a_recording_serves_as_a_flat_run(tmp_path):
    record(tmp_path / "run.h5", [VALUES]).close()
    mean = recording.read_mean_run(tmp_path / "run.h5", PATTERNS, columns=["volts"])
    np.testing.assert_allclose(mean, VALUES[:100].reshape(5, 20).mean(axis=0))


def test_an_image_with_a_gap_does_not_spoil_the_others(tmp_path):
    record(tmp_path / "run.h5", [np.where(np.arange(110) == 25, np.nan, VALUES)]).close()
    readings = spx.files.read_readings(tmp_path / "run.h5", PATTERNS)
    np.testing.assert_array_equal(readings, VALUES[:100].reshape(5, 20)[[0, 2, 3, 4]])


def test_a_full_disk_leaves_the_whole_images(tmp_path, monkeypatch):
    def full(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    assembler = Assembler(PATTERNS)
    recorded = Recording(tmp_path / "run.h5", (20,))
    recorded.add(assembler.add(VALUES[:50]), assembler.unfinished)
    monkeypatch.setattr(recording._Journal, "_put", full)
    monkeypatch.setattr(recording._Journal, "copy", full)
    with pytest.raises(spx.InputError, match="No space"):
        recorded.add(assembler.add(VALUES[50:]), assembler.unfinished)
    with pytest.raises(spx.InputError, match=r"run\.partial\.npy"):
        recorded.close()
    readings = spx.files.read_readings(tmp_path / "run.partial.npy", PATTERNS)
    np.testing.assert_array_equal(readings.ravel(), VALUES[:40])
    with pytest.raises(spx.InputError, match="was killed"):
        Recording(tmp_path / "run.h5", (20,), overwrite=True)


def test_nothing_is_overwritten_or_left_behind(tmp_path):
    (tmp_path / "old.h5").write_text("mine")
    with pytest.raises(spx.InputError, match="exists"):
        Recording(tmp_path / "old.h5", (20,))
    assert not Recording(tmp_path / "old.h5", (20,), overwrite=True).close()
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]
