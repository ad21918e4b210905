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
_CLEAR = 0.06  # the fall in mean log power that chance does not give


def align(
    masks: Array, readings: Array, back_and_forth: bool | None, backlash: float | None
) -> tuple[bool, float]:
    """Those of `back_and_forth` and `backlash` that are None, from (masks, columns)."""
    height, width = masks.shape[1], readings.shape[1]
    reach = min(width // 8, 16) if backlash is None else abs(round(backlash))
    margin = max(reach, (width - _LONGEST) // 2)
    plain = bool(back_and_forth), backlash or 0.0
    if width - 2 * margin < 12:
        return plain
    lags = np.arange(height) / (0.1 * height)
    smooth = masks @ toeplitz((1 + lags) * np.exp(-lags)) @ hermitian(masks)
    mixing = hermitian(np.linalg.eigh(smooth)[1])
    steady = mixing[:, ::2] @ readings[::2, margin : width - margin]
    least = 1e-14 * np.mean(np.abs(readings) ** 2) + 1e-300
    length = steady.shape[1]
    edges = np.array([1, max(length // 12, 3), length // 3])  # gain errors rule the mean

    def cost(turn: bool, shift: float) -> float:
        others = readings[1::2, ::-1] if turn else readings[1::2]
        mixed = steady + mixing[:, 1::2] @ others[:, margin + round(shift) :][:, :length]
        power = np.add.reduceat(np.abs(dct(mixed, -1)) ** 2, edges, axis=1)
        return float(np.log(power + least * length).mean())

    turns = (False, True) if back_and_forth is None else (back_and_forth,)
    shifts = range(-reach, reach + 1) if backlash is None else (backlash,)
    # Each departure from the plain scan has to pay for itself.
    costs = {
        (turn, float(shift)): cost(turn, shift)
        + _CLEAR * ((turn != plain[0]) + (shift != plain[1]))
        + 1e-3 * abs(shift)
        for turn in turns
        for shift in shifts
    }
    return min(costs, key=costs.__getitem__)
