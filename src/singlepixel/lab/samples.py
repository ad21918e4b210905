"""The passes over raw samples. Each works a piece at a time, so a mapped file is never copied."""

from typing import NamedTuple

import numpy as np

from singlepixel.compute import in_threads, kernel
from singlepixel.errors import Array, InputError

PIECE = 2**21
_COMPILED_TYPES = (np.dtype(np.int16), np.dtype(np.float32), np.dtype(np.float64))


class Moments(NamedTuple):
    """What is measured in each of some windows.

    `slope` is the second half's mean less the first's. `early` and `late` are each half's mean
    square step from sample to sample, which tells noise from a slow trend.
    """

    mean: Array
    slope: Array
    early: Array
    late: Array


def piece(signal: Array, start: int, stop: int) -> Array:
    """Some samples, in one of the few forms for which the loops are compiled."""
    dtype = signal.dtype if signal.dtype in _COMPILED_TYPES else np.dtype(float)
    values = np.ascontiguousarray(signal[start:stop], dtype).view(np.ndarray)
    values.flags.writeable = False
    return values


def block_means(signal: Array, size: int) -> Array:
    """The mean of each `size` samples in turn."""
    means = np.empty(len(signal) // size)
    blocks = max(PIECE // size, 1)

    def work(first: int) -> None:
        values = piece(signal, first * size, (first + blocks) * size)
        _block_means(values, size, means[first : first + blocks])

    list(in_threads(work, range(0, len(means), blocks)))
    return finite(means)


@kernel
def whole_samples(total: int, starts: Array, stops: Array) -> tuple[Array, Array]:
    """Windows held inside the trace, with a sample or more. Equal lengths stay equal."""
    low, high = np.empty(len(starts), np.int64), np.empty(len(starts), np.int64)
    for i in range(len(starts)):
        low[i] = min(max(round(starts[i]), 0), total - 1)
        high[i] = min(low[i] + max(round(stops[i] - starts[i]), 1), total)
    return low, high


def moments(signal: Array, starts: Array, stops: Array) -> Moments:
    """Measure windows that come in order."""
    low, high = whole_samples(len(signal), np.asarray(starts, float), np.asarray(stops, float))
    found = np.empty((4, len(low)))
    cuts = np.unique([*np.searchsorted(low, np.arange(0, len(signal), PIECE)), len(low)])

    def work(number: int) -> None:
        first, last = cuts[number : number + 2]
        lows, highs = low[first:last], high[first:last]
        start = lows.min()
        _moments(piece(signal, start, highs.max()), lows - start, highs - start, found, first)

    list(in_threads(work, range(len(cuts) - 1)))
    finite(found[0])
    return Moments(*found)


def crossings(signal: Array, low: float, high: float) -> tuple[Array, Array]:
    """The samples at which a signal passes above `high`, and below `low`, strictly in turn."""
    found, above = [], bool(signal[0] > high)
    began_above, scratch = above, np.empty(PIECE, np.int64)
    for start in range(0, len(signal), PIECE):
        count = _crossings(piece(signal, start, start + PIECE), low, high, above, scratch)
        found.append(scratch[:count] + start)
        above ^= bool(count % 2)
    every = np.concatenate(found)
    return every[int(began_above) :: 2], every[1 - began_above :: 2]


def finite(values: Array) -> Array:
    """Refuse a trace that gave these values, unless they are finite."""
    if not np.isfinite(values).all():
        raise InputError(
            "Expected finite samples in the trace, found NaN or infinity. Replace them; an "
            "oscilloscope writes them where the signal leaves its range."
        )
    return values


@kernel
def _block_means(values: Array, size: int, means: Array) -> None:
    for block in range(len(means)):
        total, first = 0.0, np.uint64(block * size)
        for i in range(size):
            total += values[first + np.uint64(i)]
        means[block] = total / size


@kernel
def _half(values: Array, first: int, size: int) -> tuple[float, float]:
    start = np.uint64(first)  # unsigned, or the check for negative indices would prevent SIMD
    total, squares = float(values[start]), 0.0
    for i in range(1, size):
        value = np.float64(values[start + np.uint64(i)])
        total += value
        squares += (value - values[start + np.uint64(i - 1)]) ** 2
    return total, squares / max(size - 1, 1)


@kernel
def _moments(values: Array, lows: Array, highs: Array, found: Array, first: int) -> None:
    for i in range(len(lows)):
        size = highs[i] - lows[i]
        half = size // 2
        before = after = early = late = 0.0
        if half:
            before, early = _half(values, lows[i], half)
            after, late = _half(values, highs[i] - half, half)
        middle = np.float64(values[lows[i] + half]) if size % 2 else 0.0
        found[0, first + i] = (before + middle + after) / size
        # An odd window's halves lie further apart than half its length.
        found[1, first + i] = (after - before) / max(half, 1) * size / (2 * (size - half))
        found[2, first + i] = early
        found[3, first + i] = late


@kernel
def _crossings(values: Array, low: float, high: float, above: bool, found: Array) -> int:
    count = 0
    for i in range(len(values)):
        if (values[i] < low) if above else (values[i] > high):
            above = not above
            found[count] = i
            count += 1
    return count
