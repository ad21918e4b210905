"""One array in a file, known by its header, so that it can be judged before it is loaded."""

from collections.abc import Callable
from dataclasses import dataclass
from math import prod
from typing import Any

import numpy as np

from singlepixel.errors import Array

NUMERIC_KINDS = "biufc"


@dataclass(frozen=True)
class Entry:
    """An array that a file offers.

    Attributes
    ----------
    shape, dtype
        As the header gives them.
    load : callable
        Reads the values.
    headings : tuple of str
        The names of a text table's columns, where it has them.
    is_picture : bool
        Whether it comes from an image format, whose last two axes are always height and width.
    skipped : tuple of (int, int)
        For each line of a text table that was left out but could stand for a missing row: its
        number, and how many rows of values come before it.
    part : callable, optional
        Reads some slices of the values, where the format can do that without reading all.
    """

    shape: tuple[int, ...]
    dtype: np.dtype[Any]
    load: Callable[[], Array]
    headings: tuple[str, ...] = ()
    is_picture: bool = False
    skipped: tuple[tuple[int, int], ...] = ()
    part: Callable[[tuple[slice, ...]], Array] | None = None

    @classmethod
    def of(cls, values: Array, headings: tuple[str, ...] = ()) -> "Entry":
        """The entry of an array that is in memory already."""
        return cls(values.shape, values.dtype, lambda: values, headings, part=values.__getitem__)

    @property
    def size(self) -> int:
        return prod(self.shape)

    @property
    def sides(self) -> tuple[int, ...]:
        """The shape without the axes of length one, which MATLAB and tables add."""
        return tuple(side for side in self.shape if side != 1)
