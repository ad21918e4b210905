import numpy as np
import pytest

import singlepixel as spx
from singlepixel.files import (
    read_noise,
    read_patterns,
    read_readings,
    read_reference,
    read_scan_masks,
    write_readings,
)

PAIRS = spx.hadamard((4, 8), 20)
SCAN = spx.scan_masks((16, 10), 6)
RNG = np.random.default_rng(0)
RUN, RUNS, SCANNED = RNG.random(40), RNG.random((3, 40)), RNG.random((6, 10))


@pytest.fixture
def saved(tmp_path):
    def save(values):
        np.save(tmp_path / "a.npy", values)
        return tmp_path / "a.npy"

    return save


@pytest.mark.parametrize(
    ("patterns", "stored", "expected"),
    [
        (PAIRS, RUN[None], RUN),
        (PAIRS, RUN[:, None], RUN),
        (PAIRS, RUN.reshape(20, 2), RUN),
        (PAIRS, RUN.reshape(20, 2).T, RUN),
        (PAIRS, np.c_[1:41, RUN], RUN),
        (PAIRS, np.c_[RUN, RUNS[0].cumsum()], RUN),
        (PAIRS, np.c_[0:20, RUN.reshape(20, 2)], RUN),
        (PAIRS, RUNS, RUNS),
        (PAIRS, RUNS.T, RUNS),
        (PAIRS, np.c_[0:3, RUNS], RUNS),
        (SCAN, SCANNED, SCANNED),
        (SCAN, SCANNED.T, SCANNED),
        (SCAN, np.c_[0:6, SCANNED], SCANNED),
        (SCAN, np.dstack([SCANNED, -SCANNED]), np.stack([SCANNED, -SCANNED])),
    ],
)
def test_the_layout_is_found_from_the_frame_count(saved, patterns, stored, expected):
    np.testing.assert_array_equal(read_readings(saved(stored), patterns), expected, strict=True)


@pytest.mark.parametrize("stored", [RUN, RUN[:25], RUN.reshape(20, 2)])
def test_first_takes_a_whole_or_a_stopped_run(saved, stored):
    np.testing.assert_array_equal(read_readings(saved(stored), PAIRS, first=8), RUN[:16])


@pytest.mark.parametrize(
    ("stored", "message"),
    [
        (RUN[:30], "Expected 40 .* found 30.*--first 15"),
        (RUN[:20], "signed"),
        (RNG.random((40, 40)), "--layout"),
        (np.c_[RNG.permutation(40), RUN], "frame numbers"),
        (np.c_[np.r_[0:7, 8:41], RUN], "8 after 6"),
    ],
)
def test_misfits_are_named(saved, stored, message):
    with pytest.raises(spx.InputError, match=message):
        read_readings(saved(stored), PAIRS)


def test_options_choose_the_layout_and_the_column(saved, tmp_path):
    square = RNG.random((40, 40))
    assert (read_readings(saved(square), PAIRS, layout="frames-first") == square.T).all()
    np.savetxt(tmp_path / "a.csv", RUNS.T, delimiter=",", header="a,Signal,c", comments="")
    assert (read_readings(tmp_path / "a.csv", PAIRS, columns=["signal"]) == RUNS[1]).all()


def test_frames_in_each_layout(saved):
    frames = RNG.random((7, 4, 4))
    for stored in (frames, frames.transpose(1, 2, 0), frames.reshape(7, 16).T):
        np.testing.assert_allclose(read_patterns(saved(stored)).frames(), frames)
    by_columns = saved([frame[:3].T.ravel() for frame in frames])
    imported = read_patterns(by_columns, (3, 4), column_major=True)
    np.testing.assert_allclose(imported.frames(), frames[:, :3])
    with pytest.raises(spx.InputError, match="--layout"):
        read_patterns(saved(frames[:4]))


def test_scan_masks_may_be_transposed(saved):
    imported = read_scan_masks(saved(SCANNED.T), (10, 3))
    assert imported.shape == (10, 3)
    np.testing.assert_allclose(imported.frames(), SCANNED)


def test_measured_readings(data):
    path = data / "hadamard_dmd" / "usaf1_271125.txt"
    expected = [float(word.replace(",", ".")) for word in path.read_text().split()]
    assert read_readings(path, spx.hadamard((64, 64))).tolist() == expected
    (path,) = (data / "photon_counts").glob("*.npy")
    assert (read_readings(path, spx.hadamard((32, 32))) == np.load(path).ravel()).all()


def test_measured_matlab_files(data):
    (path,) = (data / "explicit_patterns").glob("*.mat")
    assert read_readings(path, read_patterns(path, layout="frames-first")).shape == (1024,)
    (path,) = (data / "light_sensor_trace").glob("peppers*.mat")
    frames = read_patterns(path, key="csdata.sensmat", layout="frames-first").frames()
    rows = frames.reshape(1024, -1).astype(float)
    np.testing.assert_array_equal(rows @ rows.T, 1024 * np.eye(1024))


def test_headings_tell_a_pair_apart_and_reveal_a_missing_column(tmp_path):
    path = tmp_path / "a.csv"
    np.savetxt(path, RUN.reshape(20, 2)[:, ::-1], header="negative positive", comments="")
    assert (read_readings(path, PAIRS) == RUN).all()
    np.savetxt(path, range(40), "%d,", header="frame,signal", comments="")
    with pytest.raises(spx.InputError, match="only the row numbers"):
        read_readings(path, PAIRS)


def test_pairs_in_two_halves(saved):
    halves = np.r_[RUN[::2], RUN[1::2]]
    assert (read_readings(saved(halves), PAIRS, layout="halves") == RUN).all()
    assert (read_readings(saved(halves), PAIRS, layout="halves", first=3) == RUN[:6]).all()
    with pytest.raises(spx.InputError, match="whole run"):
        read_readings(saved(halves[:30]), PAIRS, layout="halves", first=3)


def test_measured_phase_steps_in_a_row(data):
    path = data / "complex_field" / "data_exp_Dog_1024.csv"
    readings = read_readings(path, spx.hadamard((32, 32), coding="steps-3"))
    assert (readings == np.loadtxt(path, delimiter=",", skiprows=1)[:, 1:].ravel()).all()


@pytest.mark.parametrize("hole", ["", " ", '""', "---", "# lost", "timeout"])
def test_a_skipped_line_never_shifts_a_short_run(tmp_path, hole):
    path, lines = tmp_path / "a.txt", [str(value) for value in RUN]
    for at, stop in ((0, 40), (7, 40), (7, 30)):
        path.write_text("\n".join([*lines[:at], hole, *lines[at + 1 : stop]]))
        with pytest.raises(spx.InputError, match=f"line {at + 1}"):
            read_readings(path, PAIRS, first=8)


def test_empty_lines_that_cannot_be_readings_are_harmless(tmp_path):
    path, lines = tmp_path / "a.txt", [str(value) for value in RUN]
    for text in ([*lines[:7], "", *lines[7:]], [*lines[:20], "", *lines[21:]], ["V", *lines[:30]]):
        path.write_text("\n".join(text))
        assert (read_readings(path, PAIRS, first=8) == RUN[:16]).all()
    path.write_text("\n\n".join(lines[:30]))
    assert (read_readings(path, PAIRS, first=8) == RUN[:16]).all()


def test_half_of_a_pair_is_refused(tmp_path):
    rows = [f"{row},{value}," for row, value in enumerate(RUN[::2])]
    (tmp_path / "b.csv").write_text("\n".join(["n,positive,negative", *rows]))
    with pytest.raises(spx.InputError, match="both columns"):
        read_readings(tmp_path / "b.csv", PAIRS, first=8)
    np.savetxt(tmp_path / "a.csv", RUN[::2], header="positive", comments="")
    with pytest.raises(spx.InputError, match="both columns"):
        read_readings(tmp_path / "a.csv", PAIRS, first=8)


@pytest.mark.parametrize("suffix", [".h5", ".mat", ".npz"])
@pytest.mark.parametrize("readings", [RUN, RUNS])
def test_noise_and_reference_travel_with_the_readings(tmp_path, suffix, readings):
    path, noise = tmp_path / f"a{suffix}", np.where(readings > 0.9, np.inf, readings / 9)
    write_readings(path, readings, noise_std=noise, reference=readings + 1)
    assert np.array_equal(read_readings(path, PAIRS, first=8), readings[..., :16])
    assert np.array_equal(read_noise(path, PAIRS, first=8), noise[..., :16])
    assert np.array_equal(read_reference(path, PAIRS, first=8), readings[..., :16] + 1)


def test_a_reference_column_by_frame_or_by_pattern(tmp_path):
    path, monitor = tmp_path / "a.csv", RUNS[0]
    tables = {
        "n,monitor,signal": (np.c_[0:40, monitor, RUN], monitor),
        "monitor,plus,minus": (np.c_[monitor[:20], RUN.reshape(20, 2)], monitor[:20].repeat(2)),
    }
    for header, (table, expected) in tables.items():
        np.savetxt(path, table, delimiter=",", header=header, comments="")
        assert np.array_equal(read_readings(path, PAIRS, reference="monitor"), RUN)
        assert np.array_equal(read_reference(path, PAIRS, "monitor"), expected)
        assert read_reference(path, PAIRS) is None and read_noise(path, PAIRS) is None
