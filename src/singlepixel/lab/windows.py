"""Which part of each slot holds a settled reading, and which part is black."""

from typing import NamedTuple

import numpy as np
from scipy.ndimage import uniform_filter1d

from singlepixel.errors import Array
from singlepixel.lab.clock import Slots
from singlepixel.lab.samples import moments

Span = tuple[float, float]
_PHASES = 32
_CLEAR_EDGE = 24  # over the root of the count of slots; noise alone spreads by about 6
_SHORTEST_GAP = 0.12  # of a slot; in less, a detector cannot be trusted to reach its dark level


class Windows(NamedTuple):
    """Parts of a slot, as shares of its length.

    Attributes
    ----------
    lit, dark
        The reading, and the black gap after it where there is a usable one.
    inverted
        Whether gaps show that light drives the signal down.
    """

    lit: Span
    dark: Span | None
    inverted: bool


def find_windows(signal: Array, slots: Slots, inverted: bool | None) -> Windows:
    """Fold the trace on its slots, and take the stretches in which it stands still."""
    period = float(np.median(slots.lengths[:: len(slots.lengths) // 4096 + 1]))
    chosen = thinned(len(slots.starts), period)
    cuts = slots.starts[chosen, None] + slots.lengths[chosen, None] * np.arange(_PHASES) / _PHASES
    cuts = np.rint(cuts)

    def fold(pieces: int) -> tuple[Array, ...]:
        """The means over one of so many pieces of a slot, before and after each cut."""
        width = max(period / pieces, 1)
        return tuple(
            moments(signal, cuts.ravel() + a, cuts.ravel() + b).mean.reshape(cuts.shape)
            for a, b in ((-width, 0), (0, width))
        )

    before, after = fold(_PHASES)
    levels = (before + after) / 2
    activity, busy = _activity(before, after)
    gapped = _with_gaps(levels, busy)
    if not gapped.any():
        # Narrow means place an edge best, but in noise only wider ones show it at all.
        for pieces in (12, 5):
            if np.ptp(activity) < _CLEAR_EDGE * activity.min() / busy.sum() ** 0.5:
                activity, busy = _activity(*fold(pieces))
        lit = _settled(activity, np.ones(_PHASES, bool), busy.sum(), 0.25 / period)
        return Windows(lit, None, bool(inverted))
    before, after = before[gapped], after[gapped]
    activity, busy = _activity(before, after)
    # High from the steepest rise to the steepest fall: a slow detector never nears its levels.
    rise = (after - before)[busy].mean(axis=0)
    phases = (np.arange(_PHASES) - rise.argmax()) % _PHASES
    is_high = phases < phases[rise.argmin()]
    parts = is_high & (rise > 0.1 * rise.min()), ~is_high & (rise < 0.1 * rise.max())
    high, low = (
        _settled(activity, part if part.any() else whole, busy.sum(), 0)
        for part, whole in zip(parts, (is_high, ~is_high), strict=True)
    )
    if inverted is None:  # a gap's level stays put while the frames' levels range widely
        top, bottom = (np.ptp(levels[:, int(sum(span) / 2 * _PHASES)]) for span in (high, low))
        inverted = bool(bottom > 2 * top and np.mean(~is_high) >= max(0.25, 3 / period))
    lit, dark = (low, high) if inverted else (high, low)
    turn = float(sum(dark) < sum(lit))
    usable = np.mean(is_high == inverted) >= max(_SHORTEST_GAP, 2.5 / period)
    return Windows(lit, (dark[0] + turn, dark[1] + turn) if usable else None, inverted)


def plateaus(
    signal: Array, slots: Slots, window: Span, step: float
) -> tuple[Array, tuple[Array, Array]]:
    """Each slot's mean over its own window, where it stays within one `step` of its middle.

    A coarse converter resolves a level only by flickering between two steps, so every sample of a
    frame counts, and frames that jitter have few settled samples in common. The windows are
    returned too.
    """
    middles = slots.at(sum(window) / 2).astype(np.int64).clip(0, len(signal) - 1)
    levels, starts, stops = signal[middles].astype(float), middles.copy(), middles + 1
    for ends, ahead, direction in ((starts, -1, -1), (stops, 0, 1)):
        growing = np.arange(len(ends))
        for _ in range(int(np.median(slots.lengths) * (1 + window[1] - window[0]) / 4)):
            at = ends[growing] + ahead
            near = np.abs(signal[at.clip(0, len(signal) - 1)] - levels[growing]) < 1.5 * step
            growing = growing[near & (at >= 0) & (at < len(signal))]
            ends[growing] += direction
    # The end samples may lie partly on the frame's edges, so they count half.
    sizes, ends = stops - starts, (signal[starts].astype(float) + signal[stops - 1]) / 2
    totals = moments(signal, starts, stops).mean * sizes - ends
    return np.where(sizes > 1, totals / np.maximum(sizes - 1, 1), ends), (starts, stops)


def thinned(count: int, period: float) -> slice:
    """Enough of so many slots to judge by. The step is odd, to meet both frames of a pair."""
    return slice(None, None, (count // int(np.clip(1e7 / period, 256, 4096))) | 1)


def _with_gaps(levels: Array, busy: Array) -> Array:
    """The slots, of `levels` (slots, phases), in whose stretch the `busy` ones share a deep dip."""
    centred = levels[busy] - levels[busy].mean(axis=1, keepdims=True)
    profile, found = centred.mean(axis=0), np.zeros(len(levels), bool)
    if profile.var() > 8 * centred.var() / len(centred):
        # Noisy idle time passes for busy, and flattens the mean.
        depth = uniform_filter1d(centred @ profile / (profile @ profile), 32)
        if depth.max() * np.ptp(profile) > 0.15 * np.ptp(levels.mean(axis=1)):
            found[busy] = depth > 0.3 * depth.max()
    return found


def _activity(before: Array, after: Array) -> tuple[Array, Array]:
    """The sum of the squared steps at each phase, and which slots are busy."""
    steps = (after - before) ** 2
    totals = steps.sum(axis=1)
    busy = totals >= np.quantile(totals, 0.9) / 8
    # No slot counts for more than a busy one, so stray light cannot pose as the frames' edge.
    weights = np.minimum(np.quantile(totals[busy], 0.9) / np.maximum(totals[busy], 1e-300), 1)
    return weights @ steps[busy], busy


def _settled(activity: Array, part: Array, count: int, margin: float) -> Span:
    """The quiet stretch of a part of the slot, or the half that leads up to its end if longer."""
    floor = np.quantile(activity[part], 0.25)
    tolerance = max(0.02 * (activity.max() - floor), 6 * floor / count**0.5)
    quiet = part & (activity <= floor + tolerance)
    quiet[activity.argmax()] &= quiet.sum() == 1
    # Unrolled twice, so that a stretch may pass the end of the slot.
    changes = np.flatnonzero(np.diff(np.r_[False, quiet, quiet, False])).reshape(-1, 2)
    first, stop = changes[np.diff(changes).argmax()]
    first = min(first, stop - max(int(0.45 * part.sum()), 1))
    start, end = first / _PHASES - margin, (stop - 1) / _PHASES + margin
    turns = np.floor((start + end) / 2)
    return float(start - turns), float(end - turns)
