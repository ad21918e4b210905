import shlex

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.io import loadmat
from scipy.linalg import hadamard
from skimage.data import camera
from skimage.transform import resize

import singlepixel as spx
from singlepixel.cli import main
from singlepixel.diagnosis import diagnose_file
from singlepixel.patterns.orders import ORDERS

SCENE = resize(camera(), (32, 32), anti_aliasing=True)


def record(scene=SCENE, count=None, seed=0, **convention):
    """Readings as sums over the frames themselves, with noise."""
    frames = spx.hadamard(scene.shape, count, **convention).frames()
    noise = np.random.default_rng(seed).normal(0, 0.1, len(frames))
    return np.einsum("kij,ij->k", frames, scene) + noise


def likeness(candidate, scene=SCENE):
    image = spx.reconstruct(candidate.readings, candidate.patterns, "inverse").image
    return np.corrcoef(image.ravel()[1:], scene.ravel()[1:])[0, 1]


def run(capsys, *words, status=0):
    with pytest.raises(SystemExit) as stopped:
        main(list(map(str, words)))
    printed = capsys.readouterr()
    assert stopped.value.code == status, printed.err
    return printed.out + printed.err


@settings(max_examples=6)
@given(
    order=st.sampled_from(ORDERS),
    way=st.sampled_from(
        [("pairs", "interleaved"), ("pairs", "halves"), ("plain", "single"), ("signed", "single")]
    ),
    start=st.integers(-5, 5),
    gain=st.sampled_from([-1e-6, -1, 1, 1e6]),
    seed=st.integers(0, 99),
)
def test_any_convention_is_named_and_gives_the_scene(order, way, start, gain, seed):
    coding, layout = way
    readings = record(order=order, coding=coding, seed=seed)
    if layout == "halves":
        readings = np.r_[readings[::2], readings[1::2]]
    found = spx.diagnose(gain * np.roll(readings, start), 32)
    best = found.best
    assert found.fits
    assert (best.order, best.coding, best.layout, best.start) == (order, coding, layout, start)
    assert best.inverted == (gain < 0) and likeness(best) > 0.99


@pytest.mark.parametrize("coding", ["pairs", "plain"])
def test_a_short_run_after_dark_frames_with_drift_and_an_offset(coding):
    readings = np.r_[0, 0, 0, record(count=400, order="cake-cutting", coding=coding)]
    best = spx.diagnose(readings * np.linspace(1, 0.9, len(readings)) + 50, 32).best
    assert (best.order, best.coding, best.start) == ("cake-cutting", coding, 3)
    assert len(best.patterns) == 400


@pytest.mark.parametrize("axes", [(0, 1), (1, 0)])
def test_two_columns_with_the_complement_first(axes):
    readings = record()
    best = spx.diagnose(readings.reshape(-1, 2)[:, ::-1].transpose(axes), 32).best
    assert best.layout == "columns" and best.inverted and likeness(best) > 0.99
    assert best.readings.mean() == pytest.approx(readings.mean(), rel=0.01)


def test_column_major_is_told_in_an_oblong_but_not_in_a_square():
    oblong = resize(camera(), (16, 64), anti_aliasing=True)
    best = spx.diagnose(hadamard(1024) @ oblong.ravel("F"), (16, 64), max_shift=0).best
    assert best.column_major and likeness(best, oblong) > 0.99
    found = spx.diagnose(hadamard(1024) @ SCENE.ravel("F"), 32, max_shift=0)
    assert likeness(found.best, SCENE.T) > 0.99 and "transpose" in found.describe()["note"]


def test_the_orders_of_other_programs():
    matrix = hadamard(32)
    dyadic = matrix[[int(f"{row:05b}"[::-1], 2) for row in range(32)]]
    walsh = matrix[np.count_nonzero(np.diff(matrix), axis=1).argsort()]
    by_sum = np.add.outer(np.arange(32), np.arange(32)).argsort(axis=None, kind="stable")
    for order, readings in (
        ("dyadic", (dyadic @ SCENE @ dyadic.T).ravel()),
        ("diagonal", (walsh @ SCENE @ walsh.T).ravel()[by_sum]),
    ):
        found = spx.diagnose(readings, 32, max_shift=0)
        (named,) = (each for each in (found.best, *found.ties) if each.order == order)
        assert likeness(named) > 0.999


def test_orders_that_scatter_points_alike_are_tied():
    found = spx.diagnose(record(spx.scenes.points(32, 3), order="walsh"), 32)
    assert {"walsh", "natural"} <= {each.order for each in (found.best, *found.ties)}
    assert "tied" in found.describe()


@pytest.mark.parametrize("kind", ["noise", "wander", "shuffled", "outliers", "speckle"])
def test_none_fits(kind):
    random = np.random.default_rng(1)
    readings = {
        "noise": random.normal(size=2048),
        "wander": random.normal(size=2048).cumsum(),
        "shuffled": random.permutation(record()),
        "outliers": random.standard_cauchy(2048),
        "speckle": spx.simulate(SCENE, spx.speckle(32, 1024)),
    }[kind]
    found = spx.diagnose(readings, 32)
    assert not found.fits and "None fits" in found.describe()["verdict"]


@pytest.mark.parametrize("order", ["zigzag", "natural", "walsh"])
def test_a_wrong_size_is_named(order):
    found = spx.diagnose(record(order=order), 64, max_shift=0)
    assert not found.fits and "--size 32x32" in found.describe()["verdict"]


@pytest.mark.parametrize(
    ("readings", "shape", "message"),
    [
        (np.arange(8192), 32, "--size 64"),
        (np.arange(9), 32, "more patterns"),
        (np.ones(2048), 32, "vary"),
        (np.ones(2048) * 1j, 32, "real part"),
        (np.ones((1024, 3)), 32, "--column"),
        (np.r_[np.arange(99), np.nan], 32, "NaN"),
        (np.arange(99), 30, "powers of two"),
        (np.arange(99), 1024, "512×512"),
    ],
)
def test_bad_input_is_named(readings, shape, message):
    with pytest.raises(spx.InputError, match=message):
        spx.diagnose(readings, shape)


def test_the_printed_command_gives_the_picture(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    readings = record(order="walsh")
    table = np.column_stack([np.arange(2048), np.r_[readings[::2], readings[1::2]]])
    np.savetxt("my run.csv", table, delimiter=",", header="frame,volts", comments="")
    command = run(capsys, "diagnose", "my run.csv", "--size", 32).splitlines()[-1]
    words = [word.strip("'\"") for word in shlex.split(command, posix=False)]
    run(capsys, *words[1:], "-o", "image.npy")
    assert np.abs(np.load("image.npy") - SCENE).mean() < 0.02
    assert len(list(tmp_path.glob("my run-diagnosis/*"))) == 4
    assert "--overwrite" in run(capsys, "diagnose", "my run.csv", "--size", 32, status=2)


def test_no_patterns_are_written_when_none_fits(tmp_path):
    np.save(tmp_path / "noise.npy", np.random.default_rng(0).normal(size=512))
    report = diagnose_file(tmp_path / "noise.npy", 16, tmp_path / "out")
    assert report.command is None
    assert [path.name for path in (tmp_path / "out").iterdir()] == ["candidates.png"]


@pytest.mark.parametrize(
    ("file", "size", "name"),
    [
        ("hadamard_dmd/usaf1_271125.txt", 64, "zigzag order, pairs coding"),
        ("hadamard_dmd/ala1_181125.txt", 64, "zigzag order, pairs coding"),
        ("explicit_patterns/Car_boat_roi_1_data.mat", 32, "natural order, signed coding"),
    ],
)
def test_measured_files(data, tmp_path, file, size, name):
    report = diagnose_file(data / file, size, tmp_path)
    assert report.diagnosis.describe()["verdict"] == name and not report.diagnosis.ties
    assert not (tmp_path / "readings.npy").exists()
    if file.endswith(".mat"):
        frames = spx.load(tmp_path / "patterns.h5").frames()
        np.testing.assert_array_equal(frames.reshape(1024, -1), loadmat(data / file)["vecs"])
