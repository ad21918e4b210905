"""Sets of training images."""

import gzip
from math import isqrt, prod
from pathlib import Path

import numpy as np

from singlepixel.errors import Array, InputError, image_shape, require_memory
from singlepixel.files.arrays import (
    CONTAINERS,
    choose_entry,
    is_2d,
    list_entries,
    load_entry,
    reading,
)
from singlepixel.files.image_files import unit_scale
from singlepixel.store import FilePath

_IDX_TYPES = {8: "u1", 9: "i1", 11: ">i2", 12: ">i4", 13: ">f4", 14: ">f8"}


def read_training_images(
    path: FilePath, key: str | None = None, *, shape: int | tuple[int, int] | None = None
) -> Array:
    """Read a set of images.

    Parameters
    ----------
    path : path
        A folder of pictures, a stack of pages, NPY, NPZ, MAT, HDF5, or MNIST's IDX, gzipped or not.
    key : str, optional
        The array's name. Among several stacks, the default is the one with "train" in its name.
    shape : int or (height, width), optional
        An image's size, which settles the layout. Without it the images are counted along the
        first axis, or along the last if the first two sides alone are equal or a MAT file's last
        axis is its longest; and rows of pixels must make squares.

    Returns
    -------
    (count, height, width)
        Whole-number grey levels are scaled to [0, 1]. Other values stay as they are.
    """
    path = Path(path)
    values, is_picture = _read_idx(path), False
    if values is None:
        entry = choose_entry(path, "training images", key or _training_key(path), None, is_2d)
        values, is_picture = load_entry(path, entry), entry.is_picture
    if is_picture:
        return grey_levels(values.reshape(-1, *values.shape[-2:]))
    return grey_levels(_as_stack(values, None if shape is None else image_shape(shape), path))


def grey_levels(values: Array) -> Array:
    """Floats, with whole numbers scaled by the range of the narrowest picture type they fit."""
    if values.dtype.kind in "iu" and values.size and values.min() >= 0:
        if values.dtype not in (np.uint8, np.uint16):
            values = values.astype(np.min_scalar_type(values.max()))
        values = unit_scale(values)
    return values.astype(complex if values.dtype.kind == "c" else float, copy=False)


def _training_key(path: Path) -> str | None:
    if path.suffix.lower() not in CONTAINERS:
        return None
    entries = list_entries(path).items()
    names = [name for name, entry in entries if is_2d(entry) and "train" in name.lower()]
    return names[0] if len(names) == 1 else None


def _as_stack(values: Array, shape: tuple[int, int] | None, path: Path) -> Array:
    found = values.shape
    values = values.squeeze() if values.ndim > 3 else values
    if values.ndim == 2:
        side = isqrt(found[1])
        size = shape or (side, side)
        if found[1] == prod(size) and found != shape:
            return values.reshape(-1, *size)
    elif values.ndim == 3:
        first, middle, last = values.shape
        if shape is not None:
            count_last = (first, middle) == shape != (middle, last)
        else:
            matlab = path.suffix.lower() == ".mat" and last > max(first, middle)
            count_last = middle != last and (first == middle or matlab)
        return np.moveaxis(values, -1, 0) if count_last else values
    raise InputError(
        f"Expected grey images (count, height, width) or (count, pixels) in {path}, found shape "
        f"{found}. Reshape them, or give an image's size."
    )


def _read_idx(path: Path) -> Array | None:
    """The array of an IDX file; None if this is another format, or no file."""
    if not path.is_file():
        return None
    with reading(path), path.open("rb") as raw:
        zipped = raw.peek(2).startswith(b"\x1f\x8b")
        file = gzip.GzipFile(fileobj=raw) if zipped else raw
        magic = file.read(4)
        if len(magic) < 4 or magic[:2] != b"\0\0" or magic[2] not in _IDX_TYPES:
            if zipped:
                raise ValueError("only IDX files are unpacked")
            return None
        shape = np.frombuffer(file.read(4 * magic[3]), ">u4").tolist()
        dtype = np.dtype(_IDX_TYPES[magic[2]])
        size = prod(shape) * dtype.itemsize
        require_memory(size + 8.0 * prod(shape), f"The array in {path}", "Check the file.")
        values = np.frombuffer(file.read(size), dtype).reshape(shape)
        file.read(1)  # gzip compares its checksum only at the end
        return values
