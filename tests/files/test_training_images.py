import gzip

import numpy as np
import pytest
from PIL import Image
from scipy.io import savemat

import singlepixel as spx
from singlepixel.files.training import read_training_images

IMAGES = np.random.default_rng(0).integers(0, 256, (12, 5, 4), dtype=np.uint8)
IDX = b"\0\0\x08\x03" + np.array(IMAGES.shape, ">u4").tobytes() + IMAGES.tobytes()


def write_folder(path):
    path.mkdir()
    for number, image in enumerate(IMAGES):
        Image.fromarray(image).save(path / f"{number}.png")


WRITERS = {
    "folder": write_folder,
    "bytes.npy": lambda path: np.save(path, IMAGES),
    "wide.npy": lambda path: np.save(path, IMAGES.astype(np.int64)),
    "deep.npy": lambda path: np.save(path, IMAGES.astype(np.uint16) * 257),
    "floats.npy": lambda path: np.save(path, IMAGES[..., None] / 255),
    "set.npz": lambda path: np.savez(path, x_train=IMAGES, x_test=IMAGES[:3], y_train=range(12)),
    "set.mat": lambda path: savemat(path, {"images": np.moveaxis(IMAGES, 0, -1)}),
    "images.idx3-ubyte": lambda path: path.write_bytes(IDX),
    "images-idx3-ubyte.gz": lambda path: path.write_bytes(gzip.compress(IDX)),
}


@pytest.mark.parametrize("name", WRITERS)
def test_every_format_gives_the_same_images(name, tmp_path):
    WRITERS[name](tmp_path / name)
    np.testing.assert_allclose(read_training_images(tmp_path / name), IMAGES / 255)


def test_rows_of_pixels_need_a_size_unless_they_make_squares(tmp_path):
    np.savez(
        tmp_path / "a.npz", oblong=IMAGES.reshape(12, 20), square=IMAGES[:, :4].reshape(12, 16)
    )
    assert read_training_images(tmp_path / "a.npz", "square").shape == (12, 4, 4)
    assert read_training_images(tmp_path / "a.npz", "oblong", shape=(5, 4)).shape == (12, 5, 4)
    with pytest.raises(spx.InputError, match="size"):
        read_training_images(tmp_path / "a.npz", "oblong")
    with pytest.raises(spx.InputError, match="several"):
        read_training_images(tmp_path / "a.npz")


@pytest.mark.parametrize(
    "content", [IDX[:6], IDX[:-1], gzip.compress(IDX)[:-30], gzip.compress(b"1")]
)
def test_damaged_idx_files(content, tmp_path):
    (tmp_path / "images").write_bytes(content)
    with pytest.raises(spx.InputError, match=r"cut short|Expected grey"):
        read_training_images(tmp_path / "images")
