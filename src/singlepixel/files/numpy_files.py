"""NPY and NPZ files. Nothing is ever unpickled."""

from functools import partial
from pathlib import Path
from typing import IO, Any
from zipfile import ZipFile

import numpy as np
from numpy.lib import format as npy

from singlepixel.errors import Array
from singlepixel.files.entry import Entry


def npy_entries(path: Path) -> dict[str, Entry]:
    """The one array of an NPY file."""
    with path.open("rb") as file:
        load = partial(np.load, path, allow_pickle=False)
        return {"array": Entry(*_header(file), load, part=lambda at: load(mmap_mode="r")[at])}


def npz_entries(path: Path) -> dict[str, Entry]:
    """The arrays of an NPZ file, by name."""
    entries = {}
    with ZipFile(path) as archive:
        for member in archive.namelist():
            if member.endswith(".npy"):
                with archive.open(member) as file:
                    entries[member[:-4]] = Entry(*_header(file), partial(_load, path, member))
    return entries


def _header(file: IO[bytes]) -> tuple[tuple[int, ...], np.dtype[Any]]:
    major, _ = npy.read_magic(file)
    shape, _, dtype = (npy.read_array_header_1_0 if major == 1 else npy.read_array_header_2_0)(file)
    return shape, dtype


def _load(path: Path, member: str) -> Array:
    with ZipFile(path) as archive, archive.open(member) as file:
        return npy.read_array(file, allow_pickle=False)
