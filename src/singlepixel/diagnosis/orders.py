"""The orders that are tried: those of `hadamard`, and two that other programs use."""

import numpy as np

from singlepixel.errors import Array
from singlepixel.patterns.families import hadamard
from singlepixel.patterns.orders import ORDERS, order_indices, sign_changes
from singlepixel.patterns.patterns import Patterns

# Where orders agree on all the patterns shown, the first of them is named. The last two share
# enough with `walsh` and `zigzag` to pass for them, with a spoilt picture, were they not tried.
TRIED = tuple(dict.fromkeys(("zigzag", *ORDERS, "dyadic", "diagonal")))


def patterns_in(
    order: str, shape: tuple[int, int], column_major: bool, coding: str = "signed"
) -> Patterns:
    """All the patterns of one of the orders that are tried."""
    rows = order if order in ORDERS else _rows(order, shape[::-1] if column_major else shape)
    return hadamard(shape, order=rows, coding=coding, column_major=column_major)


def _rows(order: str, shape: tuple[int, int]) -> Array:
    rows = order_indices(shape, "walsh")
    u, v = sign_changes(shape, rows)
    keys = (u, u + v) if order == "diagonal" else (v ^ (v >> 1), u ^ (u >> 1))
    return rows[np.lexsort(keys)]
