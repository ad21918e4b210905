"""MATLAB files. Fields of a struct are named "struct/field"."""

from functools import partial
from pathlib import Path
from typing import Any

import h5py
import numpy as np
import scipy  # its parts load when they are first used

from singlepixel.errors import Array
from singlepixel.files.entry import Entry
from singlepixel.files.hdf5_files import dense, hdf5_entries

_DTYPES = {"double": "float64", "single": "float32", "logical": "bool", "sparse": "float64"}


def mat_entries(path: Path) -> dict[str, Entry]:
    """The arrays of a MAT file of any version, with MATLAB's own shapes."""
    if h5py.is_hdf5(path):
        return hdf5_entries(path)
    entries: dict[str, Entry] = {}
    for name, shape, kind in scipy.io.whosmat(str(path)):
        if kind in ("struct", "cell"):
            # Their headers say nothing of what is inside.
            entries |= _members(name, _variable(path, name))
        elif kind in _DTYPES or "int" in kind:
            dtype = np.dtype(_DTYPES.get(kind, kind))
            entries[name] = Entry(shape, dtype, partial(_load, path, name))
    return entries


def _variable(path: Path, name: str) -> Any:
    return scipy.io.loadmat(str(path), variable_names=[name])[name]


def _dense(value: Any) -> Array:
    return dense(value) if scipy.sparse.issparse(value) else value


def _load(path: Path, name: str) -> Array:
    return _dense(_variable(path, name))


def _members(name: str, value: Any) -> dict[str, Entry]:
    if value is None or value.dtype.kind == "U":
        return {}
    if value.dtype.kind not in "OV":
        return {name: Entry(value.shape, value.dtype, partial(_dense, value))}
    entries: dict[str, Entry] = {}
    for number, item in enumerate(value.ravel("F"), 1):
        stem = name if value.size == 1 else f"{name}/{number}"
        parts = {f"{stem}/{field}": item[field] for field in value.dtype.names or ()}
        for inner, part in (parts or {stem: item}).items():
            if isinstance(part, np.ndarray) or scipy.sparse.issparse(part):
                entries |= _members(inner, part)
    return entries
