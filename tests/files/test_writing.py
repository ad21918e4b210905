import numpy as np
import pytest
import tifffile
from PIL import Image
from scipy.io import loadmat

from singlepixel import InputError, Result, files

IMAGE = np.array([[0.0, 1, 2], [3, 4, 5]])
DETAILS = {"weight": 0.5, "basis": "dft", "gamma": np.ones(3), "blend": {"tv": 0.7, "spg-mmv": 0.3}}
RESULT = Result(IMAGE, IMAGE / 10, 0.25, "tv", True, DETAILS, r2=0.9, fits=False)
COMPLEX = Result(IMAGE * 1j, None, 0.0, "bsbl", False)


@pytest.mark.parametrize("result", [RESULT, COMPLEX])
def test_hdf5_gives_the_result_back_whole(tmp_path, result):
    files.write_result(tmp_path / "r.h5", result)
    np.testing.assert_equal(vars(files.read_result(tmp_path / "r.h5")), vars(result))


def test_other_programs_read_each_format(tmp_path):
    for suffix in ("png", "tiff", "NPY", "mat"):
        files.write_result(tmp_path / f"r.{suffix}", RESULT)
    with Image.open(tmp_path / "r.png") as picture:
        assert np.array(picture).tolist() == [[0, 0, 64], [128, 191, 255]]
    np.testing.assert_array_equal(tifffile.imread(tmp_path / "r.tiff"), IMAGE)
    np.testing.assert_array_equal(np.load(tmp_path / "r.NPY"), IMAGE)
    matlab = loadmat(tmp_path / "r.mat", simplify_cells=True)
    np.testing.assert_array_equal(matlab["std"], IMAGE / 10)
    assert matlab["details"]["blend"] == {"tv": 0.7, "spg_mmv": 0.3}


def test_a_complex_tiff_holds_amplitude_and_phase(tmp_path):
    files.write_result(tmp_path / "r.tif", COMPLEX)
    amplitude, phase = tifffile.imread(tmp_path / "r.tif")
    np.testing.assert_allclose(amplitude * np.exp(1j * phase), COMPLEX.image, atol=1e-6)


@pytest.mark.parametrize("suffix", [".npy", ".mat", ".h5", ".csv", ".txt"])
@pytest.mark.parametrize("unit", [1e-9, 1 - 2j])
def test_readings_lose_nothing(tmp_path, suffix, unit):
    readings = unit * np.random.default_rng(0).normal(size=(5, 3))
    files.write_readings(tmp_path / f"y{suffix}", readings)
    np.testing.assert_array_equal(files.read_array(tmp_path / f"y{suffix}"), readings)


def test_a_refused_write_leaves_the_folder_as_it_was(tmp_path):
    (tmp_path / "r.npy").write_text("mine")
    for name, message in (("r.npy", "--overwrite"), ("r.doc", "suffix"), ("r.npy/a.npy", "folder")):
        with pytest.raises(InputError, match=message):
            files.write_result(tmp_path / name, RESULT)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]


def test_the_description_gives_the_blend_and_the_doubts():
    lines = files.describe_result(RESULT)
    assert lines["method"] == "tv (blend: tv 70%, spg-mmv 30%)"
    assert "do not fit" in lines["warning"]
    assert not {"warning", "r2"} & files.describe_result(COMPLEX).keys()


@pytest.mark.parametrize("suffix", [".npz", ".mat", ".h5"])
def test_frequencies_are_kept_beside_the_readings(tmp_path, suffix):
    files.write_readings(tmp_path / f"y{suffix}", IMAGE, frequencies=[0.5, 1])
    kept = files.read_array(tmp_path / f"y{suffix}", key="frequencies")
    assert kept.ravel().tolist() == [0.5, 1]


def test_frequencies_that_would_be_lost_or_misplaced_are_refused(tmp_path):
    with pytest.raises(InputError, match="hold the frequencies"):
        files.write_readings(tmp_path / "y.npy", IMAGE, frequencies=[0.5, 1])
    with pytest.raises(InputError, match="a frequency for each"):
        files.write_readings(tmp_path / "y.h5", IMAGE, frequencies=[0.5, 1, 2])
    files.write_readings(tmp_path / "y.npy", IMAGE, frequencies=[0.5])
    assert [path.name for path in tmp_path.iterdir()] == ["y.npy"]


def test_a_tiff_keeps_the_frequencies(tmp_path):
    cube = Result(np.stack([IMAGE, IMAGE]), None, 0.0, "tv", True, {"frequencies": [0.5, 1]})
    files.write_result(tmp_path / "r.tiff", cube)
    with tifffile.TiffFile(tmp_path / "r.tiff") as file:
        assert file.shaped_metadata[0]["frequencies"] == [0.5, 1]


def test_a_figure_shows_the_inverse_that_the_result_holds(tmp_path):
    files.write_result(tmp_path / "r.svg", Result(IMAGE, None, 0.0, "tv", True, {"inverse": IMAGE}))
    assert ">plain inverse<" in (tmp_path / "r.svg").read_text(encoding="utf-8")
