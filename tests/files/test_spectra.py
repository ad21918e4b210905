import json

import numpy as np
import pytest
import tifffile
from scipy.io import loadmat
from scipy.linalg import hadamard
from scipy.ndimage import gaussian_filter

import singlepixel as spx
from singlepixel.files import is_acquisition, read_acquisition, write_result

CUBE = gaussian_filter(np.random.default_rng(0).random((3, 8, 8)), (0, 1.5, 1.5))
BANDS = [450.5, 550.0, 650.25]
WALSH = np.array(sorted(hadamard(8).tolist(), key=lambda row: np.count_nonzero(np.diff(row))))
MATRICES = {"natural": hadamard(64), "walsh": np.kron(WALSH, WALSH)}


def spectra(rows):
    return np.stack([1 + rows, 1 - rows], 1).reshape(-1, 64) / 2 @ CUBE.reshape(3, 64).T


def write_spas(folder, rows, word="{}", **settings):
    np.savez(folder / "cat_spectraldata.npz", spectral_data=spectra(MATRICES["walsh"][rows]))
    numbers = ", ".join(word.format(2 * row + sign) for row in rows for sign in (0, 1))
    settings |= {"patterns": f"[{numbers}]", "wavelengths": str(BANDS)}
    parts = [{"class_description": "Metadata"}, {"class_description": "Acquisition parameters"}]
    (folder / "cat_metadata.json").write_text(json.dumps([parts[0], parts[1] | settings]))


def write_one_pix(folder, order):
    labels = [f"H{sign}({j},{k})" for j in range(8) for k in range(8) for sign in ("pos", "neg")]
    arrays = {"spectra": spectra(MATRICES[order]), "wavelengths": BANDS, "patterns_order": labels}
    for name, values in arrays.items():
        np.save(folder / f"{name}_01_02_2024_10-00-00.npy", values)


def cube(acquisition):
    return spx.reconstruct(acquisition.readings, acquisition.patterns, "inverse")


@pytest.mark.parametrize("word", ["{}", "np.int32({})"])
def test_spas_from_any_of_its_paths(tmp_path, word):
    write_spas(tmp_path, np.random.default_rng(0).permutation(64), word)
    for path in (tmp_path, *tmp_path.iterdir()):
        assert is_acquisition(path)
        found = read_acquisition(path)
        np.testing.assert_allclose(cube(found).image, CUBE, atol=1e-9)
        assert found.wavelengths.tolist() == BANDS
        assert not found.failed.any()


def test_a_part_of_the_patterns_takes_its_size_from_the_settings(tmp_path):
    write_spas(tmp_path, [0, 1, 8], pattern_dimension_x=8, pattern_dimension_y=8)
    patterns = read_acquisition(tmp_path).patterns
    assert (2 * patterns.frames()[::2].reshape(3, 64) - 1 == MATRICES["walsh"][[0, 1, 8]]).all()


@pytest.mark.parametrize("order", MATRICES)
def test_one_pix_in_the_order_of_either_release(tmp_path, order):
    write_one_pix(tmp_path, order)
    for path in (tmp_path, *tmp_path.iterdir()):
        np.testing.assert_allclose(cube(read_acquisition(path)).image, CUBE, atol=1e-9)


def test_failed_reads_are_marked(tmp_path):
    write_one_pix(tmp_path, "natural")
    (path,) = tmp_path.glob("spectra*")
    values = np.load(path)
    values[40], values[77, 1] = 0, np.nan
    np.save(path, values)
    assert np.flatnonzero(read_acquisition(path).failed).tolist() == [40, 77]
    np.save(path, values[:50])
    with pytest.raises(spx.InputError, match="128 spectra"):
        read_acquisition(path)


def test_other_files_are_not_acquisitions(tmp_path):
    np.save(tmp_path / "spectra_mine.npy", CUBE)
    (tmp_path / "run_metadata.json").write_text("{}")
    assert not any(map(is_acquisition, (tmp_path, *tmp_path.iterdir())))


def test_cubes_keep_their_wavelengths(tmp_path):
    write_spas(tmp_path, np.arange(64))
    result = cube(read_acquisition(tmp_path))
    for suffix in ("h5", "mat", "tiff"):
        write_result(tmp_path / f"a.{suffix}", result, wavelengths=BANDS)
    assert spx.load(tmp_path / "a.h5").details["wavelengths"].tolist() == BANDS
    details = loadmat(tmp_path / "a.mat", simplify_cells=True)["details"]
    assert details["wavelengths"].tolist() == BANDS
    with tifffile.TiffFile(tmp_path / "a.tiff") as file:
        assert file.shaped_metadata[0]["wavelengths"] == BANDS
