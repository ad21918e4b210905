"""What is known of a rig's faults in one scan, and their undoing."""

from dataclasses import dataclass

import numpy as np

from singlepixel.errors import Array
from singlepixel.lab.scan.faults import shifted, turned

_OVERHANG = 0.2  # columns by which readings may be extended past their ends


@dataclass(frozen=True)
class Rig:
    """Mask m was recorded with `gains[m]`, and saw the scene `shifts[m]` columns to the right."""

    gains: Array
    shifts: Array
    back_and_forth: bool = False

    @property
    def is_ideal(self) -> bool:
        return not (self.back_and_forth or self.shifts.any() or (self.gains != 1).any())

    def undo(self, readings: Array) -> Array:
        """The readings (masks, columns) of an ideal rig, except where `outside` is true."""
        readings = (turned(readings) if self.back_and_forth else readings) / self.gains[:, None]
        return shifted(readings, self.shifts) if self.shifts.any() else readings

    def outside(self, width: int) -> Array:
        """The columns that a mask never saw."""
        places = np.arange(width) + self.shifts[:, None]
        return (places < -_OVERHANG) | (places > width - 1 + _OVERHANG)

    def move(self, marks: Array) -> Array:
        """Values that belong to single readings, such as their noise, in their new places."""
        width = marks.shape[-1]
        places = np.rint(np.arange(width) + self.shifts[:, None]).astype(int).clip(0, width - 1)
        return np.take_along_axis(turned(marks) if self.back_and_forth else marks, places, -1)
