"""Grey levels as on and off, for binary modulators."""

import numpy as np

from singlepixel.compute import kernel
from singlepixel.errors import Array


def floyd_steinberg(grey: Array) -> Array:
    """Dither levels from 0 to 1 to on and off, keeping their local mean."""
    return _diffuse(np.ascontiguousarray(grey, dtype=float))


@kernel
def _diffuse(grey: Array) -> Array:
    height, width = grey.shape
    on = np.empty((height, width), np.bool_)
    here, below = np.zeros(width + 2), np.zeros(width + 2)
    for y in range(height):
        carried = 0.0
        for x in range(width):
            value = grey[y, x] + here[x + 1] + carried
            on[y, x] = value >= 0.5
            error = (value - 1 if value >= 0.5 else value) / 16
            carried = 7 * error
            below[x] += 3 * error
            below[x + 1] += 5 * error
            below[x + 2] += error
        here, below = below, here
        below[:] = 0
    return on
