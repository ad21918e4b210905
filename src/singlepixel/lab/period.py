"""The frame period of a trace that has no trigger, from lines in its spectrum.

Black gaps put a line at the frame rate into the signal itself. Without them the line is in the
size of the signal's steps, which all fall between frames.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy.ndimage import maximum_filter1d, median_filter

from singlepixel.errors import Array, InputError
from singlepixel.lab.samples import block_means

SHORTEST_PERIOD = 2.5
_LENGTH, _STRETCHES = 2048, 24
_LEAST_GAP_DEPTH = 0.04  # a line's amplitude over the signal's range; hum is usually below it


class Line(NamedTuple):
    """A periodic part of the trace."""

    period: float
    strength: float
    in_steps: bool


def find_period(signal: Array, longest: float, near: float | None = None) -> Line:
    """The line of the frame clock, up to `longest` samples, or else within 5% of `near`."""
    low, high = (SHORTEST_PERIOD, longest) if near is None else (0.95 * near, 1.05 * near)
    # Twice as long is searched too: a scene whose pairs all lean one way has a line there.
    top = high if near else 2 * high
    lines, swing = [], 0.0
    for size, rows in _scales(signal, low, top):
        band = max(low / size, 4 if size > 1 else 0), min(top / size, 16)
        swing = max(swing, np.ptp(rows))  # of the finest scale, so that aliases stay weak
        steps = np.abs(np.diff(rows))
        steps = np.minimum(steps, usual_range(steps)[1])
        for in_steps, series, unit in ((False, rows, swing), (True, steps, None)):
            lines += [Line(p * size, a, in_steps) for p, a in _lines(series, band, unit)]
    gaps = [line for line in lines if not line.in_steps and line.strength > _LEAST_GAP_DEPTH]
    for chosen in (gaps, [line for line in lines if line.in_steps and line.period <= high]):
        if chosen and (line := _fundamental(chosen)).period <= high:
            return line
    raise InputError(
        f"Expected frames at a steady rate, of {low:.4g} to {high:.4g} samples each, found no such "
        "rhythm in the trace. Check the column and the patterns, and pass --first if the run "
        "stopped early. If the steps between frames drown in noise, record a trigger or show black "
        "between the frames."
    )


def _fundamental(chosen: list[Line]) -> Line:
    # Sharp edges have harmonics as strong as the fundamental.
    best = max(chosen, key=lambda line: line.strength)
    ratios = {line: line.period / best.period for line in chosen}
    family = [
        line
        for line, ratio in ratios.items()
        if abs(ratio - round(ratio)) < 0.02 * ratio and line.strength > 0.75 * best.strength
    ]
    return max(family, key=lambda line: (round(ratios[line]), line.strength))


def stretches(signal: Array, size: int) -> Array:
    """Rows of means of `size` samples: all of a short trace, or pieces spread over a long one."""
    span = _LENGTH * size
    if len(signal) <= _STRETCHES * span:
        return _rows(block_means(signal, size))
    starts = np.linspace(0, len(signal) - span, _STRETCHES).astype(int)
    return np.array([block_means(signal[start : start + span], size) for start in starts])


def usual_range(values: Array) -> Array:
    """Limits that keep the few strongest patterns from outweighing all the others."""
    return np.quantile(values[values != 0] if values.any() else values, [0.02, 0.98])


def _rows(series: Array) -> Array:
    length = min(_LENGTH, len(series))
    starts = np.linspace(0, len(series) - length, -(-len(series) // length)).astype(int)
    return np.array([series[start : start + length] for start in starts])


def _scales(signal: Array, low: float, high: float) -> Iterator[tuple[int, Array]]:
    """The trace at each halving of its rate that leaves 4 to 16 points to a possible period."""
    size, whole = 2 ** int(max(np.log2(low / 8), 0)), None
    while size == 1 or 4 * size <= high:
        if whole is not None:
            whole = block_means(whole, 2)
        elif len(signal) <= _STRETCHES * _LENGTH * size:
            whole = block_means(signal, size)
        if len(signal) // size < 16:
            return
        yield size, stretches(signal, size) if whole is None else _rows(whole)
        size *= 2


def _lines(rows: Array, band: tuple[float, float], unit: float | None) -> list[tuple[float, float]]:
    """The period and amplitude of each clear line, in `unit` or else over the series' mean."""
    length = rows.shape[1]
    taper = np.minimum(8 * np.hanning(length + 2)[1:-1], 1)
    centred = rows - rows.mean(axis=1, keepdims=True)
    each = np.abs(np.fft.rfft(centred * taper, 2 * _LENGTH) * 2 / taper.sum()) ** 2
    shares = np.median(each, axis=1)
    if not shares.any():
        return []
    count = shares.sum() ** 2 / (shares @ shares)  # idle stretches add nothing to the average
    power, bin_width = each.mean(axis=0), 2 * _LENGTH // length
    floor = median_filter(power, min(64 * bin_width + 1, 513), mode="mirror")
    peaks = power == maximum_filter1d(power, 8 * bin_width + 1)
    peaks &= power > floor * (1 + 6 / count**0.5 + 14 / count)
    found: list[tuple[float, float]] = []
    for peak in np.flatnonzero(peaks[1:]) + 1:
        if band[0] <= (period := 2 * _LENGTH / int(peak)) <= band[1]:
            if unit is None:
                found.append((period, (power[peak] - floor[peak]) ** 0.5 / np.mean(rows**2) ** 0.5))
            else:
                found.append((period, each[:, peak].max() ** 0.5 / unit))
    return found
