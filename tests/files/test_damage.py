"""A damaged file is read or refused with an InputError. Nothing else may happen."""

import h5py
import numpy as np
import pytest

import singlepixel as spx
from singlepixel import InputError, files
from tests.files.samples import PATTERNS, damage_bytes, damage_structure, write_samples

pytestmark = pytest.mark.filterwarnings(
    "ignore"
)  # of NumPy and SciPy, on values that make no sense


@pytest.fixture
def samples(tmp_path):
    return write_samples(tmp_path)


def cut_short(path, random):
    path.write_bytes(path.read_bytes()[: random.integers(path.stat().st_size)])


def test_every_reader_reads_or_refuses(samples):
    random, refused = np.random.default_rng(0), set()
    for path, read in samples.items():
        read(path)
        whole = path.read_bytes()
        # Changed bytes can crash or stall the compiled readers of HDF5 and SciPy themselves.
        is_compiled = path.suffix == ".mat" or h5py.is_hdf5(path)
        ways = [damage_structure if h5py.is_hdf5(path) else cut_short] * 6
        for damage in [cut_short, *(ways if is_compiled else [damage_bytes, damage_structure] * 5)]:
            how = damage(path, random)
            for use in (read, files.describe):
                try:
                    use(path)
                except InputError:
                    refused.add((path, use))
                except Exception as error:
                    error.add_note(f"{path.name}: {how}")
                    raise
            path.write_bytes(whole)
    assert refused >= samples.items()


@pytest.mark.parametrize("name", ["pages.tif", "pages.gif"])
def test_a_stack_that_is_cut_short_never_loses_pages_in_silence(samples, tmp_path, name):
    path = tmp_path / name
    whole = path.read_bytes()
    for length in range(0, len(whole) - 50, 2):
        path.write_bytes(whole[:length])
        with pytest.raises(InputError):
            files.read_array(path)


def test_pages_that_point_in_a_circle(samples, tmp_path):
    from tifffile import TiffFile

    with TiffFile(tmp_path / "pages.tif", mode="r+b") as file:
        file.filehandle.seek(file.pages.next_page_offset)
        file.filehandle.write(file.pages.first.offset.to_bytes(4, "little"))
    with pytest.raises(InputError, match="damaged"):
        files.read_array(tmp_path / "pages.tif")


@pytest.mark.parametrize(
    ("name", "attributes"),
    [
        ("scan", {"shape": [17, 5]}),
        ("scan", {"shape": [9, 2**40]}),
        ("dense", {"kind": "new"}),
        ("hadamard", {"coding": "fourier-4"}),
        ("fourier", {"coding": "pairs"}),
    ],
)
def test_attributes_that_contradict_the_patterns(samples, tmp_path, name, attributes):
    with h5py.File(tmp_path / f"stored-{name}.h5", "r+") as file:
        file.attrs.update(attributes)
    with pytest.raises(InputError):
        spx.load(tmp_path / f"stored-{name}.h5")


def test_attributes_may_be_strings_of_fixed_length(tmp_path):
    PATTERNS.save(tmp_path / "p.h5")
    with h5py.File(tmp_path / "p.h5", "r+") as file:
        file.attrs.update({k: np.bytes_(v) for k, v in file.attrs.items() if isinstance(v, str)})
    assert spx.load(tmp_path / "p.h5").describe() == PATTERNS.describe()


def test_noise_beside_one_frequency(samples, tmp_path):
    run = files.read_run(tmp_path / "run.h5", tmp_path / "p.h5")
    assert run.readings.shape == (1, 32)
    assert run.noise_std.tolist() == [[0.1] * 32]
