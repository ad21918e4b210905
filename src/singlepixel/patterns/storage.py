"""Patterns in HDF5. docs/formats.md gives the layout."""

from collections.abc import Callable
from typing import Any

import numpy as np

from singlepixel.errors import Array, finite_array, image_shape, require_memory, whole_number
from singlepixel.patterns.codings import CODINGS
from singlepixel.patterns.cyclic import CyclicOperator
from singlepixel.patterns.fourier import FourierOperator
from singlepixel.patterns.hadamard import HadamardOperator
from singlepixel.patterns.matrix import DenseOperator, MatrixOperator, ScanOperator
from singlepixel.patterns.operator import Operator
from singlepixel.patterns.patterns import MAX_COLUMNS, Patterns
from singlepixel.patterns.prior import Prior
from singlepixel.store import FilePath, create_container, open_container, stored_array, stored_text

_TRANSFORMS: dict[str, Callable[[tuple[int, int], Array], Operator]] = {
    "hadamard": HadamardOperator,
    "fourier": FourierOperator,
    "cyclic": CyclicOperator,
}


def save_patterns(patterns: Patterns, path: FilePath, *, overwrite: bool = False) -> None:
    with create_container(path, "patterns", overwrite=overwrite) as file:
        write_patterns(file, patterns)


def load_patterns(path: FilePath) -> Patterns:
    with open_container(path, "patterns", "model") as file:
        return read_patterns(file)


def write_patterns(group: Any, patterns: Patterns) -> None:
    """Put `patterns` in an open HDF5 group."""
    operator = patterns.operator
    group.attrs.update(
        kind=patterns.kind,
        shape=patterns.shape,
        coding=patterns.coding.name,
        family=patterns.family,
    )
    if patterns.dithered:
        group.attrs["dithered"] = True
    if isinstance(operator, HadamardOperator | FourierOperator | CyclicOperator):
        group.attrs["transform"] = next(
            n for n, own in _TRANSFORMS.items() if own is type(operator)
        )
        group.create_dataset("indices", data=operator.indices.astype(np.int32), fletcher32=True)
    if isinstance(operator, ScanOperator):
        group.attrs["rig"] = operator.rig
    if isinstance(operator, MatrixOperator):
        _write_matrix(group, operator.matrix)
    if patterns.prior is not None:
        _write_prior(group.create_group("prior"), patterns.prior)


def read_patterns(group: Any) -> Patterns:
    """The patterns in an open HDF5 group. `open_container` reports its errors as damage."""
    shape, kind = image_shape(group.attrs["shape"]), stored_text(group, "kind")
    operator: Operator
    if kind == "transform":
        operator = _TRANSFORMS[stored_text(group, "transform")](
            shape, stored_array(group["indices"])
        )
    elif kind == "scan":
        whole_number(shape[1], "columns", high=MAX_COLUMNS)
        operator = ScanOperator(shape, _read_matrix(group, shape[0]), stored_text(group, "rig"))
    elif kind == "dense":
        operator = DenseOperator(shape, _read_matrix(group, shape[0] * shape[1]))
    else:
        raise ValueError(f"unknown kind {kind!r}")
    coding = CODINGS[stored_text(group, "coding")]
    rows = 2 if isinstance(operator, FourierOperator) else 1
    if coding.rows_per_pattern != rows or operator.count % rows:
        raise ValueError(f"its patterns do not suit the coding {coding.name}")
    prior = None
    if "prior" in group:
        prior = _read_prior(group["prior"], (shape[0], 1) if kind == "scan" else shape)
    dithered = bool(group.attrs.get("dithered", False))
    return Patterns(operator, coding, stored_text(group, "family"), prior, dithered)


def _write_prior(group: Any, prior: Prior) -> None:
    group.attrs["image_count"] = prior.image_count
    for name in ("mean", "components", "spectrum"):
        group.create_dataset(name, data=getattr(prior, name), fletcher32=True)


def _read_prior(group: Any, shape: tuple[int, int]) -> Prior:
    mean, components, spectrum = (
        finite_array(stored_array(group[name]), "prior values")
        for name in ("mean", "components", "spectrum")
    )
    return Prior(
        mean.reshape(shape),
        components.reshape(-1, *shape).astype(np.float32),
        spectrum.reshape(shape),
        int(group.attrs["image_count"]),
    )


def _write_matrix(group: Any, matrix: Array) -> None:
    low, high = matrix.min(), matrix.max()
    bits = matrix == high
    if (bits | (matrix == low)).all():
        group.create_dataset("bits", data=np.packbits(bits, axis=1), fletcher32=True)
        group["bits"].attrs["levels"] = np.array([low, high])
    else:
        group.create_dataset("matrix", data=matrix, fletcher32=True)


def _read_matrix(group: Any, length: int) -> Array:
    stored = group["bits" if "bits" in group else "matrix"]
    require_memory(17.0 * len(stored) * length, "Loading these patterns", "Use a larger machine.")
    matrix = stored_array(stored)
    if "bits" in group:
        if matrix.shape[1:] != ((length + 7) // 8,):  # `unpackbits` would pad or cut the rows
            raise ValueError(f"bits of shape {matrix.shape} for {length} pixels")
        low, high = stored.attrs["levels"]
        matrix = np.where(np.unpackbits(matrix, axis=1, count=length), high, low)
    matrix = finite_array(matrix, "patterns").reshape(len(stored), length)
    matrix.flags.writeable = False
    return matrix
