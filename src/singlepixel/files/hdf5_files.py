"""HDF5 files, and MATLAB 7.3 files, which are HDF5 with every array's axes reversed."""

from functools import partial
from pathlib import Path
from typing import Any

import h5py
import numpy as np

from singlepixel.errors import Array
from singlepixel.files.entry import Entry

_MATLAB_COMPLEX = ("real", "imag")


def hdf5_entries(path: Path) -> dict[str, Entry]:
    """The data sets of a file, named by their paths inside it."""
    entries = {}

    def visit(name: str, node: Any) -> None:
        if "MATLAB_sparse" in node.attrs:
            shape = (int(node.attrs["MATLAB_sparse"]), len(node["jc"]) - 1)
            entries[name] = Entry(shape, np.dtype(float), partial(_load_sparse, path, name, shape))
        elif isinstance(node, h5py.Dataset) and not _is_bookkeeping(node):
            shape = node.shape[::-1] if _from_matlab(node) else node.shape
            dtype = np.dtype(complex) if node.dtype.names == _MATLAB_COMPLEX else node.dtype
            part = partial(_load, path, name)
            entries[name] = Entry(shape, dtype, part, part=part)

    with h5py.File(path, "r") as file:
        file.visititems(visit)
    return entries


def _from_matlab(dataset: Any) -> bool:
    return "MATLAB_class" in dataset.attrs


def _is_bookkeeping(dataset: Any) -> bool:
    """MATLAB stores text, empty arrays and the parts of sparse ones as plain integers."""
    return (
        dataset.shape is None
        or dataset.name.startswith("/#")
        or dataset.attrs.get("MATLAB_class") in (b"char", "char")
        or "MATLAB_empty" in dataset.attrs
        or "MATLAB_object_decode" in dataset.attrs
        or "MATLAB_sparse" in dataset.parent.attrs
    )


def _values(dataset: Any, index: tuple[slice, ...] = ()) -> Array:
    values = np.asarray(dataset[index])
    return values["real"] + 1j * values["imag"] if values.dtype.names == _MATLAB_COMPLEX else values


def _load(path: Path, name: str, index: tuple[slice, ...] = ()) -> Array:
    with h5py.File(path, "r") as file:
        dataset = file[name]
        return _values(dataset, index[::-1]).T if _from_matlab(dataset) else _values(dataset, index)


def _load_sparse(path: Path, name: str, shape: tuple[int, int]) -> Array:
    from scipy.sparse import csc_array

    with h5py.File(path, "r") as file:
        matrix = csc_array(tuple(_values(file[name][part]) for part in ("data", "ir", "jc")), shape)
    return dense(matrix)


def dense(matrix: Any) -> Array:
    """The values of one of SciPy's sparse matrices that was read from a file."""
    columns = matrix.tocsc()
    columns.check_format()  # `toarray` would follow a damaged index out of its array
    return columns.toarray()
