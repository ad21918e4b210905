"""An array in an NPY or HDF5 file that is read a part at a time."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from io import BytesIO
from pathlib import Path
from typing import Any

import h5py
import numpy as np
from numpy.lib import format as npy

from singlepixel.errors import Array
from singlepixel.files.arrays import reading
from singlepixel.store import write_hdf5

Index = tuple[slice, ...]


@dataclass(frozen=True)
class Stored:
    """`axes` are the file's, in the order in which they are handed out; others have length one."""

    path: Path
    name: str | None  # None in an NPY file
    axes: tuple[int, ...]

    @classmethod
    def find(cls, path: Path, name: str | None, axes: tuple[int, ...]) -> "Stored":
        """`axes` are those that the user sees, which MATLAB and Fortran store in reverse."""
        with reading(path), _dataset(path, name) as dataset:
            if "MATLAB_class" in dataset.attrs or "fortran_order" in dataset.attrs:
                axes = tuple(dataset.ndim - 1 - axis for axis in axes)
        return cls(path, name, axes)

    def unpacked(self, scratch: Path) -> "Stored":
        """Itself, or a plain copy of compressed data, whose blocks many chunks would unpack."""
        with _dataset(self.path, self.name) as packed:
            if not packed.compression:
                return self
            with write_hdf5(scratch, "r+" if scratch.exists() else "w") as file:
                name = str(len(file))
                plain = file.create_dataset(name, packed.shape, packed.dtype, chunks=packed.chunks)
                for block in packed.iter_chunks():
                    with reading(self.path):
                        values = packed[block]
                    plain[block] = values
        return replace(self, path=scratch, name=name)

    def read(self, index: Index) -> Array:
        """The part with these slices of the leading axes, as float64 or complex128."""
        slices = dict.fromkeys(self.axes, slice(None)) | dict(zip(self.axes, index, strict=False))
        with reading(self.path), _dataset(self.path, self.name) as dataset:
            values = dataset[tuple(slices.get(axis, 0) for axis in range(dataset.ndim))]
        if values.dtype.names:  # MATLAB's complex numbers
            values = values["real"] + 1j * values["imag"]
        values = values.transpose(np.argsort(np.argsort(self.axes)))
        return np.ascontiguousarray(values, complex if values.dtype.kind == "c" else float)


@contextmanager
def _dataset(path: Path, name: str | None) -> Iterator[Any]:
    if name is not None:
        # Without its two caches HDF5 reads just what is wanted, of each block and of each row.
        access = h5py.h5p.create(h5py.h5p.FILE_ACCESS)
        access.set_cache(0, 1, 0, 0)
        access.set_sieve_buf_size(0)
        with h5py.File(h5py.h5f.open(os.fsencode(path), h5py.h5f.ACC_RDONLY, access)) as file:
            yield file[name]
        return
    # HDF5 reads the NPY file's slices too. A memory map would count as this process's memory.
    with path.open("rb") as raw:
        read = (
            npy.read_array_header_1_0 if npy.read_magic(raw)[0] == 1 else npy.read_array_header_2_0
        )
        (shape, fortran, dtype), start = read(raw), raw.tell()
    size = dtype.itemsize * int(np.prod(shape))
    if (short := start + size - path.stat().st_size) > 0:  # HDF5 would fill in zeros
        raise EOFError(f"{short} bytes are missing")
    with h5py.File(BytesIO(), "w") as file:
        shape = shape[::-1] if fortran else shape
        dataset = file.create_dataset("array", shape, dtype, external=[(path, start, size)])
        if fortran:
            dataset.attrs["fortran_order"] = True
        yield dataset
