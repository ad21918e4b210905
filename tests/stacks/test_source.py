"""Every way of storing a stack gives the images of `reconstruct`."""

import itertools

import h5py
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import singlepixel as spx
from singlepixel.stacks import source
from tests.kinds import KINDS, noise

PATTERNS = KINDS["signed"]()


@pytest.fixture(autouse=True)
def everything_is_large(monkeypatch):
    monkeypatch.setattr(source, "LARGEST_LOADED", 0)


def save_matlab(path, values):
    stored = values.T
    if np.iscomplexobj(values):
        stored = np.rec.fromarrays([stored.real, stored.imag], names="real,imag")
    with h5py.File(path, "w", userblock_size=512) as file:
        file.create_dataset("y", data=stored, compression="gzip").attrs["MATLAB_class"] = b"double"


def save_hdf5(path, **arrays):
    with h5py.File(path, "w") as file:
        file.update(arrays)


WRITERS = {
    "c.npy": lambda path, values: np.save(path, np.ascontiguousarray(values)),
    "fortran.npy": lambda path, values: np.save(path, np.asfortranarray(values)),
    "gruppe ä.h5": lambda path, values: save_hdf5(path, **{"run/y": values, "time": np.arange(7)}),
    "matlab.mat": save_matlab,
}


def images(path, patterns=PATTERNS, **options):
    output = path.with_name("images.npy")
    settings = {"workers": 1, "chunk": 4, "overwrite": True} | options
    spx.reconstruct_stack(path, patterns, output, "inverse", **settings)
    return np.load(output)


def expected(readings, patterns=PATTERNS, **options):
    return pytest.approx(spx.reconstruct(readings, patterns, "inverse", **options).image, abs=1e-9)


@pytest.mark.parametrize("name", WRITERS)
@pytest.mark.parametrize("kind", ["signed", "complex scan"])
def test_formats_and_layouts(tmp_path, monkeypatch, name, kind):
    monkeypatch.setattr(source, "read_readings", None)  # nothing may be loaded whole
    patterns = KINDS[kind]()
    rank = len(patterns.readings_shape)
    for batch, frames_first in itertools.product([(7,), (2, 6)], [False, True]):
        readings = noise(batch + patterns.readings_shape, kind != "signed")
        moved = np.moveaxis(readings, range(-rank, 0), range(rank))
        WRITERS[name](tmp_path / name, moved if frames_first else readings)
        assert images(tmp_path / name, patterns) == expected(readings, patterns)


@pytest.mark.parametrize("dtype", [">i2", "u1", "f4", "c8"])
def test_types_and_axes_of_length_one(tmp_path, dtype):
    readings = np.abs(40 * noise((6, 50))).astype(dtype)
    np.save(tmp_path / "y.npy", readings.T[None, :, None])
    assert images(tmp_path / "y.npy", correct=False) == expected(readings, correct=False)


@pytest.mark.parametrize(("name", "batch"), [("y.npz", (5,)), ("y.csv", (5,)), ("y.npy", ())])
def test_small_formats_and_a_single_image(tmp_path, name, batch):
    spx.files.write_readings(tmp_path / name, readings := noise((*batch, 50)))
    assert images(tmp_path / name) == expected(readings)


@pytest.mark.parametrize("name", ["y.h5", "y.npz"])
def test_stored_noise_reference_and_frequencies(tmp_path, name):
    readings, reference = noise((6, 50)), 2 + noise((6, 50), seed=1) ** 2
    deviations = np.where(noise((6, 50), seed=2) > 2, np.inf, 0.3)
    spx.files.write_readings(
        tmp_path / name, readings, noise_std=deviations, reference=reference, frequencies=range(6)
    )
    spx.reconstruct_stack(
        tmp_path / name, PATTERNS, tmp_path / "r.h5", "inverse", noise="stored", chunk=4, workers=1
    )
    result = spx.load(tmp_path / "r.h5")
    whole = spx.reconstruct(
        readings, PATTERNS, "inverse", noise_std=deviations, reference=reference
    )
    assert np.allclose(result.image, whole.image)
    assert np.allclose(result.noise_std, whole.noise_std)
    assert result.details["frequencies"].tolist() == list(range(6))


def test_a_stopped_run(tmp_path):
    np.save(tmp_path / "y.npy", readings := noise((40, 9)))
    with pytest.raises(spx.InputError, match=r"Expected 50 readings.*\(40, 9\).*--first"):
        images(tmp_path / "y.npy")
    assert images(tmp_path / "y.npy", first=30) == expected(readings[:30].T, PATTERNS[:30])


def test_doubt_is_refused_until_it_is_settled(tmp_path):
    save_hdf5(tmp_path / "y.h5", a=noise((50, 50)), b=(readings := noise((50, 50), seed=1)))
    with pytest.raises(spx.InputError, match="--key"):
        images(tmp_path / "y.h5")
    with pytest.raises(spx.InputError, match="frames-last or frames-first"):
        images(tmp_path / "y.h5", key="b")
    assert images(tmp_path / "y.h5", key="/b", layout="frames-first") == expected(readings.T)


@pytest.mark.parametrize("name", WRITERS)
def test_a_file_that_is_cut_short_or_missing(tmp_path, name):
    with pytest.raises(spx.InputError, match="found none"):
        images(tmp_path / name)
    WRITERS[name](tmp_path / name, noise((9, 50)))
    (tmp_path / name).write_bytes((tmp_path / name).read_bytes()[:-100])
    with pytest.raises(spx.InputError, match="cut short"):
        images(tmp_path / name)
    assert [path.name for path in tmp_path.iterdir()] == [name]


@given(batch=st.lists(st.integers(1, 6), max_size=3).map(tuple), size=st.integers(1, 50))
def test_chunks_run_through_the_images_in_order(batch, size):
    numbers, seen = np.arange(int(np.prod(batch))).reshape(batch), []
    for chunk in source.Source({}, batch, 1, None, None).chunks(size):
        assert chunk.start == len(seen)
        assert numbers[chunk.where].size <= size
        seen += numbers[chunk.where].ravel().tolist()
    assert seen == list(range(numbers.size))
