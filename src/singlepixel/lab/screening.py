"""A quick look at raw readings. Most runs are plainly sound, and need no closer one."""

import numpy as np

from singlepixel.compute import kernel
from singlepixel.errors import Array

_BLOCKS = 16


@kernel
def screen(
    readings: Array, shares: Array, steps: tuple[int, ...], dark: Array, sound: Array
) -> None:
    """Mark the runs (batch, frames) that are clearly inside every bound of the corrections.

    The steady series is the sum of readings·shares over each pattern's frames; `shares` is empty
    if there is none. `steps` is a tuple so that its length is known when this is compiled.
    `dark` lists the all-off frames.
    """
    count = len(shares) // len(steps)
    size = count // _BLOCKS
    series = np.empty(count)
    for image in range(len(readings)):
        run = readings[image]
        top, ties = run[0], 0
        for value in run:
            if value >= top:
                top, ties = value, ties * (value == top) + 1
        sound[image] = ties == 1 and (count > 0 or len(dark) == 0)
        if count == 0:
            continue
        mean = 0.0
        for i in range(count):
            total = 0.0
            for step in range(len(steps)):
                at = np.uint64(i * len(steps) + step)
                total += run[at] * shares[at]
            series[i] = total
            mean += total / count

        # The noise is that of the quietest quarter, which outliers elsewhere do not raise.
        noise = np.inf
        for quarter in range(4):
            own, power = series[quarter * (count // 4) : (quarter + 1) * (count // 4)], 0.0
            for i in range(len(own) - 1):
                power += (own[i + 1] - own[i]) ** 2
            noise = min(noise, power / (2 * len(own) - 2))
        trend, level, outliers = 0.0, 0.0, 0
        for block in range(_BLOCKS):
            own, total = series[block * (count - size) // (_BLOCKS - 1) :], 0.0
            for i in range(size):
                total += own[i] - mean
            trend += total * total / size
        allowed = max(30 * noise, (0.06 * mean) ** 2)
        for i in range(count):
            outliers += (series[i] - mean) ** 2 > allowed
        for at in dark:
            level += run[at] / len(dark)
        sound[image] &= (
            outliers == 0
            and trend <= max(40 * noise, 1e-8 * mean**2 * count)
            and level**2 <= max(8 * noise / len(steps) / max(len(dark), 1), (1e-9 * top) ** 2)
        )
