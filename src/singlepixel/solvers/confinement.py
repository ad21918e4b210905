"""A field of view: the scene is known to be dark outside it."""

import numpy as np

from singlepixel.errors import Array
from singlepixel.solvers.base import Data
from singlepixel.solvers.stationary.geometry import conjugate_gradients

_RIDGE = 0.1  # keeps noise from growing where the readings hardly tell inside from outside


def confine(data: Data, images: Array) -> Array:
    """Move the light that `images` have outside the field of view to where it reads the same."""
    system = data.system
    if (inside := system.field_of_view) is None:
        return images
    modes = system.modes

    def measured(x: Array) -> Array:
        amplitudes = modes.amplitudes(system.operator.forward(x))
        return inside * modes.synthesise(amplitudes * (modes.strength > 0))

    moved = [
        conjugate_gradients(lambda x: measured(x) + _RIDGE * x, np.copy, lost[None], np.inf)[0]
        for lost in measured(images * ~inside)
    ]
    moved_in = np.concatenate(moved)
    return images * inside + (moved_in if np.iscomplexobj(images) else moved_in.real)
