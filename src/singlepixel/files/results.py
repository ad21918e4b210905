"""A whole result in one HDF5 file: a data set for each field, and a group for each dict."""

from collections.abc import Mapping
from dataclasses import fields
from typing import Any

import h5py
import numpy as np

from singlepixel.files.entry import NUMERIC_KINDS
from singlepixel.result import Result
from singlepixel.store import FilePath, create_container, open_container, stored_array


def result_fields(result: Result) -> dict[str, Any]:
    """The fields that have a value."""
    return _without_none({field.name: getattr(result, field.name) for field in fields(result)})


def store_result(path: FilePath, result: Result, *, overwrite: bool = False) -> None:
    """Write a result so that `read_result` gives it back whole."""
    with create_container(path, "result", overwrite=overwrite) as file:
        write_fields(file, result_fields(result))


def read_result(path: FilePath) -> Result:
    """Read a result that `write_result` saved as HDF5.

    Parameters
    ----------
    path : path

    Returns
    -------
    Result
    """
    with open_container(path, "result") as file:
        require_images(file)
        return Result(**{"std": None} | _read(file))


def require_images(file: Any) -> None:
    """Check an open result's images. `open_container` reports the error as a damaged file."""
    image = file["image"]
    for own in (image, file.get("std", image)):
        if own.dtype.kind not in NUMERIC_KINDS or own.ndim < 2 or not own.size:
            raise ValueError(f"{own.name} holds {own.dtype} of shape {own.shape}")
        if own.shape != image.shape:
            raise ValueError(f"{own.name} has shape {own.shape}, not {image.shape}")


def _without_none(values: Mapping[str, Any]) -> dict[str, Any]:
    return {
        name: _without_none(value) if isinstance(value, Mapping) else value
        for name, value in values.items()
        if value is not None
    }


def write_fields(group: Any, values: Mapping[str, Any]) -> None:
    """Add arrays, words and dicts of them to an open HDF5 group."""
    for name, value in values.items():
        if isinstance(value, Mapping):
            write_fields(group.create_group(name, track_order=True), value)
        elif (array := np.asarray(value)).dtype.kind == "U":
            group.create_dataset(name, data=array.astype(object), dtype=h5py.string_dtype())
        else:
            group[name] = array


def _read(node: Any) -> Any:
    if isinstance(node, h5py.Group):
        return {name: _read(child) for name, child in node.items()}
    values = stored_array(node)
    if h5py.check_string_dtype(node.dtype):
        values = np.strings.decode(values.astype(bytes))
    return values.item() if values.ndim == 0 else values
