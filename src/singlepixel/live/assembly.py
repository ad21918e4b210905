"""Cut a flow of readings into images."""

from collections.abc import Iterable
from math import prod
from typing import NamedTuple

import numpy as np

from singlepixel.errors import Array, require_choice
from singlepixel.patterns.patterns import Patterns

LAYOUTS = ("frames-last", "transposed")


class Piece(NamedTuple):
    """An image's readings, or the flat run of them that a start marker cut short."""

    readings: Array
    is_image: bool


class Assembler:
    """Holds the readings of the unfinished image, and no others. NaN stands for a missing one."""

    def __init__(self, patterns: Patterns, layout: str | None = None) -> None:
        require_choice(layout or LAYOUTS[0], "layout", LAYOUTS)
        self.shape, self.size = patterns.readings_shape, prod(patterns.readings_shape)
        self.by_columns = layout == "transposed" and patterns.kind == "scan"
        self._values, self._count = np.empty(self.size), 0

    @property
    def unfinished(self) -> Array:
        """In the order of arrival. Later readings never overwrite these."""
        return self._values[: self._count]

    def add(self, readings: Array, starts: Iterable[int] = ()) -> list[Piece]:
        """What these flat readings finish. An image begins at each of the indices `starts`."""
        if np.iscomplexobj(readings):
            self._values = self._values.astype(complex, copy=False)
        pieces = []
        for number, part in enumerate(np.split(readings, list(starts))):
            if number and self._count:
                pieces.append(Piece(self._take(), False))
            while len(part):
                head, part = np.split(part, [self.size - self._count])
                self._values[self._count : self._count + len(head)] = head
                self._count += len(head)
                if self._count == self.size:
                    image = self._take().reshape(self.shape, order="F" if self.by_columns else "C")
                    pieces.append(Piece(image, True))
        return pieces

    def _take(self) -> Array:
        taken, self._values, self._count = self.unfinished, np.empty_like(self._values), 0
        return taken
