"""What the fast transforms share: a list of rows, which may hold repeats."""

import numpy as np
from numpy.typing import ArrayLike

from singlepixel.compute import kernel
from singlepixel.errors import Array, InputError, require_memory
from singlepixel.patterns.operator import Operator
from singlepixel.patterns.tensors import Tensor, is_complex, is_tensor

MAX_PIXELS = 4096 * 4096


def require_transform_size(shape: tuple[int, int]) -> None:
    """Refuse images past the size limit."""
    if shape[0] * shape[1] > MAX_PIXELS:
        raise InputError(
            f"Expected at most 4096×4096 pixels, found {shape[0]}×{shape[1]}. Use a smaller size."
        )


def checked_indices(order: ArrayLike, size: int, *, one_based: bool = False) -> Array:
    """`order` as a flat list of rows below `size`, counted from 0."""
    indices, first = np.asarray(order), int(one_based)
    whole = indices.dtype.kind in "iu" or (
        indices.dtype.kind == "f" and (indices == indices.round()).all()
    )
    if indices.ndim != 1 or indices.size == 0 or not whole:
        raise InputError(
            "Expected the order as a flat list of whole numbers, at least one, found "
            f"{indices.dtype} of shape {indices.shape}. Give one index for each pattern."
        )
    if indices.min() < first or indices.max() >= size + first:
        raise InputError(
            f"Expected pattern indices from {first} to {size - 1 + first}, found "
            f"{indices.min():.0f} to {indices.max():.0f}. Check the size. Indices from MATLAB "
            "count from 1: subtract 1, or for Hadamard patterns pass --one-based (one_based=True)."
        )
    return indices.astype(np.intp) - first


def scatter(indices: Array, values: Array, size: int) -> Array:
    """Lay coefficients out on a whole transform of this size. Repeats of a row add up."""
    if is_complex(values):
        return scatter(indices, values.real, size) + 1j * scatter(indices, values.imag, size)
    if is_tensor(values):
        tensor: Tensor = values
        return tensor.new_zeros(*values.shape[:-1], size).index_add_(-1, indices, values)
    grids = np.zeros((*values.shape[:-1], size))
    _add_at(
        indices,
        np.ascontiguousarray(values, float).reshape(-1, len(indices)),
        grids.reshape(-1, size),
    )
    return grids


@kernel
def _add_at(indices: Array, values: Array, grids: Array) -> None:
    for row in range(len(values)):
        for i in range(len(indices)):
            grids[row, np.uint64(indices[i])] += values[row, i]


def require_listable(operator: Operator, bytes_per_pixel: int) -> None:
    """Refuse to list rows that do not fit in memory."""
    require_memory(
        float(bytes_per_pixel) * operator.count * operator.pixels,
        f"Listing {operator.count} patterns of {operator.shape[0]}×{operator.shape[1]}",
        "Take a slice at a time, or use a matrix-free method such as `tv`.",
    )
