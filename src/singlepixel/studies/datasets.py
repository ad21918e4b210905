"""Find and read the papers' public data sets."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from PIL import Image

from singlepixel.errors import Array, InputError
from singlepixel.files import read_array

THZ_SOURCE = "KAC.mat, from github.com/liubenyuan/STSBL-FM"
MNIST_SOURCE = (
    "mnist.npz with x_train and x_test, from storage.googleapis.com/tensorflow/tf-keras-datasets"
)
FREY_SOURCE = "frey_rawface.mat, from cs.nyu.edu/~roweis/data.html"

_COIN = np.s_[0:200, 99:299]  # the crop in the author's own demonstration
_FACE = 28, 20


def _find(folder: Path | None, names: Sequence[str]) -> Path | None:
    """The first file of one of these names, in `folder` or one level below."""
    if folder is None:
        return None
    globs = (*names, *(f"*/{name}" for name in names))
    return next((path for each in globs for path in sorted(folder.glob(each))), None)


def _refuse(path: Path, found: Array, expected: str, source: str) -> InputError:
    return InputError(
        f"Expected {expected} in {path}, found {found.dtype} of shape {found.shape}. Get {source}."
    )


def thz_image(folder: Path | None) -> Array | None:
    """The measured complex image, cropped to 200×200."""
    if (path := _find(folder, ["KAC.mat"])) is None:
        return None
    image = read_array(path)
    if image.shape != (211, 401) or not np.iscomplexobj(image) or not image[_COIN].any():
        raise _refuse(path, image, "a complex image of 211×401", THZ_SOURCE)
    return image[_COIN]


def resized(image: Array, size: int) -> Array:
    """A complex image at size×size, bicubic, with a peak of one."""
    real, imaginary = (
        np.asarray(Image.fromarray(part).resize((size, size), Image.Resampling.BICUBIC), float)
        for part in (image.real.astype(np.float32), image.imag.astype(np.float32))
    )
    return (real + 1j * imaginary) / np.hypot(real, imaginary).max()


def _bytes(path: Path, images: Array, least: int, shape: tuple[int, int], source: str) -> Array:
    if images.shape[1:] != shape or len(images) < least or images.dtype != np.uint8:
        raise _refuse(path, images, f"{least} or more uint8 images of shape {shape}", source)
    return images


def mnist(folder: Path | None) -> tuple[Array, Array] | None:
    """The training digits and the test digits, uint8."""
    if (path := _find(folder, ["mnist.npz"])) is None:
        return None
    training = _bytes(path, read_array(path, key="x_train"), 6000, (28, 28), MNIST_SOURCE)
    return training, _bytes(path, read_array(path, key="x_test"), 500, (28, 28), MNIST_SOURCE)


def frey_faces(folder: Path | None) -> Array | None:
    """All 1965 faces, uint8."""
    if (path := _find(folder, ["frey_faces.npz", "frey_rawface.mat"])) is None:
        return None
    faces = read_array(path)
    if faces.ndim == 2 and len(faces) == np.prod(_FACE):  # the original has a face a column
        faces = faces.T.reshape(-1, *_FACE)
    return _bytes(path, faces, 1965, _FACE, FREY_SOURCE)
