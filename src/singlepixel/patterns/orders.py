"""Orders of Hadamard patterns, as lists of rows of Sylvester's matrix."""

from collections.abc import Callable

import numpy as np

from singlepixel.errors import Array, require_choice
from singlepixel.patterns.walsh import walsh_rows

# Sort keys, the last one first, from the sign changes u along the height and v along the width.
# Ties keep the `walsh` order.
_KEYS: dict[str, Callable[[Array, Array], tuple[Array, ...]]] = {
    "walsh": lambda u, v: (u,),
    # Flattened, each of the rows changes sign v times, and a row's end has v's parity.
    "sequency": lambda u, v: (np.where(v % 2, -u, u), v),
    "zigzag": lambda u, v: (np.where((u + v) % 2, u, v), u + v),
    "cake-cutting": lambda u, v: ((u + 1) * (v + 1),),
    "russian-doll": lambda u, v: ((u + 1) * (v + 1), np.frexp(np.maximum(u, v))[1]),
}
ORDERS = ("natural", *_KEYS)


def order_indices(shape: tuple[int, int], order: str) -> Array:
    """Every row of Sylvester's matrix of size height·width, in the named order."""
    require_choice(order, "order", ORDERS)
    height, width = shape
    if order == "natural":
        return np.arange(height * width)
    u, v = np.divmod(np.arange(height * width), width)
    ranked = np.lexsort(_KEYS[order](u, v))
    return walsh_rows(height)[u[ranked]] * width + walsh_rows(width)[v[ranked]]


def sign_changes(shape: tuple[int, int], indices: Array) -> tuple[Array, Array]:
    """(u, v) of these rows of Sylvester's matrix."""
    row, column = np.divmod(indices, shape[1])
    return walsh_rows(shape[0]).argsort()[row], walsh_rows(shape[1]).argsort()[column]
