"""The direction of every second mask, and its backlash in whole columns.

Combinations of masks that answer to fine detail read little from any usual scene, unless the
masks are out of step. So the right alignment gives those combinations the least power.
"""

import numpy as np
from scipy.linalg import toeplitz

from singlepixel.errors import Array
from singlepixel.patterns.matrix import hermitian
from singlepixel.solvers.cosine import dct

_LONGEST = 512  # columns that are enough to tell
_CLEAR = 25  # the log likelihood that a departure from the plain scan has to gain


def align(
    masks: Array, readings: Array, back_and_forth: bool | None, backlash: float | None
) -> tuple[bool, float]:
    """Those of `back_and_forth` and `backlash` that are None, from (masks, columns)."""
    height, width = masks.shape[1], readings.shape[1]
    reach = min(width // 8, 16) if backlash is None else abs(round(backlash))
    margin = max(reach, (width - _LONGEST) // 2)
    plain = bool(back_and_forth), backlash or 0.0
    energy = (np.abs(readings) / (np.abs(readings).max() + 1e-300)) ** 2
    # A few bright readings can be brought into line by chance.
    if width - 2 * margin < 12 or energy.sum() ** 2 < 12 * np.sum(energy**2):
        return plain
    lags = np.arange(height) / (0.1 * height)
    smooth = masks @ toeplitz((1 + lags) * np.exp(-lags)) @ hermitian(masks)
    mixing = hermitian(np.linalg.eigh(smooth)[1])
    steady = mixing[:, ::2] @ dct(readings[::2, margin : width - margin], -1)
    least = 1e-14 * np.mean(np.abs(readings) ** 2) + 1e-300
    length = steady.shape[1]
    edges = np.array([1, max(length // 12, 3), length // 3])  # gain errors rule the mean
    numbers = np.diff(edges, append=length) / (1 if np.iscomplexobj(readings) else 2)

    def power(spectra: Array) -> Array:
        return np.add.reduceat(np.abs(spectra) ** 2, edges, axis=1) + least * length

    def cost(turn: bool, shift: float) -> float:
        """Taken against the halves' own power, so that shifting light out of view is no gain."""
        others = readings[1::2, ::-1] if turn else readings[1::2]
        moved = mixing[:, 1::2] @ dct(others[:, margin + round(shift) :][:, :length], -1)
        left = power(steady + moved) / (power(steady) + power(moved))
        return float(np.log(left).sum(axis=0) @ numbers)

    turns = (False, True) if back_and_forth is None else (back_and_forth,)
    shifts = range(-reach, reach + 1) if backlash is None else (backlash,)
    costs = {
        (turn, float(shift)): cost(turn, shift)
        + _CLEAR * ((turn != plain[0]) + (shift != plain[1]))
        + 3 * (len(masks) * abs(shift)) ** 0.5  # a shift brings other columns' noise into view
        for turn in turns
        for shift in shifts
    }
    return min(costs, key=costs.__getitem__)
