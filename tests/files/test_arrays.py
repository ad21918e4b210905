import h5py
import numpy as np
import pytest
import tifffile
from PIL import Image
from scipy.io import savemat
from scipy.sparse import csc_array

from singlepixel import InputError
from singlepixel.files import read_array, read_scene

VALUES = np.random.default_rng(0).integers(0, 65536, (6, 5)).astype(np.uint16)


def save_hdf5(path, values):
    with h5py.File(path, "w") as file:
        file["run/values"] = values


SAVERS = {
    "a.npy": np.save,
    "a.npz": lambda path, values: np.savez(path, values=values, gain=2, note="text"),
    "a.mat": lambda path, values: savemat(path, {"run": {"values": values, "note": "text"}}),
    "sparse.mat": lambda path, values: savemat(path, {"values": csc_array(values * 1.0)}),
    "a.h5": save_hdf5,
    "a.png": lambda path, values: Image.fromarray(values).save(path),
    "a.tif": tifffile.imwrite,
}


@pytest.mark.parametrize("name", SAVERS)
def test_each_format_whole_cut_short_and_empty(tmp_path, name):
    path = tmp_path / name
    SAVERS[name](path, VALUES)
    np.testing.assert_array_equal(read_array(path), VALUES)
    whole = path.read_bytes()
    for length, message in ((len(whole) * 3 // 4, "cut short"), (0, "empty")):
        path.write_bytes(whole[:length])
        with pytest.raises(InputError, match=message):
            read_array(path)


def test_matlab_7_3_has_reversed_axes_and_its_own_complex_type(tmp_path):
    stored = np.array([[(1, 2), (3, 4)]], dtype=[("real", float), ("imag", float)])
    with h5py.File(tmp_path / "a.mat", "w", userblock_size=512) as file:
        file.create_dataset("z", data=stored).attrs["MATLAB_class"] = np.bytes_("double")
        file.create_dataset("note", data=[104, 105]).attrs["MATLAB_class"] = np.bytes_("char")
    assert read_array(tmp_path / "a.mat").tolist() == [[1 + 2j], [3 + 4j]]


def test_several_arrays_need_a_key(tmp_path):
    np.savez(tmp_path / "a.npz", dark=VALUES * 0, light=VALUES)
    with pytest.raises(InputError, match=r"dark.*light.*--key"):
        read_array(tmp_path / "a.npz")
    np.testing.assert_array_equal(read_array(tmp_path / "a.npz", key="light"), VALUES)


@pytest.mark.parametrize(
    ("values", "message"), [(np.array([{}, 1]), "pickled"), ([1, np.nan], "NaN"), ([], "empty")]
)
def test_arrays_that_are_not_numbers(tmp_path, values, message):
    np.save(tmp_path / "a.npy", values)
    with pytest.raises(InputError, match=message):
        read_array(tmp_path / "a.npy")


def test_the_size_is_judged_from_the_header(tmp_path):
    with h5py.File(tmp_path / "a.h5", "w") as file:
        file.create_dataset("huge", (10**7, 10**7), float, chunks=(8, 8))
    with pytest.raises(InputError, match="GB of memory"):
        read_array(tmp_path / "a.h5")


def test_stacks_keep_their_order(tmp_path):
    for number in (10, 2, 1):
        Image.new("L", (3, 2), number).save(tmp_path / f"frame{number}.png")
    assert read_array(tmp_path)[:, 0, 0].tolist() == [1, 2, 10]
    for number in range(3):
        tifffile.imwrite(tmp_path / "pages.tif", np.full((4, 5), number), append=True)
    assert read_array(tmp_path / "pages.tif")[:, 0, 0].tolist() == [0, 1, 2]


@pytest.mark.parametrize("suffix", [".png", ".tif"])
def test_colour_scenes_become_grey_in_0_to_1(tmp_path, suffix):
    path = tmp_path / f"green{suffix}"
    Image.new("RGB", (6, 4), (0, 255, 0)).save(path)
    with pytest.raises(InputError, match="--resize"):
        read_scene(path, (2, 3))
    np.testing.assert_allclose(read_scene(path, (2, 3), resize=True), np.full((2, 3), 150 / 255))


def test_a_batch_of_scenes_may_come_last(tmp_path):
    scenes = np.arange(24.0).reshape(2, 3, 4)
    np.save(tmp_path / "a.npy", scenes)
    np.testing.assert_array_equal(read_scene(tmp_path / "a.npy", (2, 3))[1], scenes[..., 1])
