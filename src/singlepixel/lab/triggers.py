"""Slots from a trigger channel, numbered by time so that a lost pulse shifts nothing."""

from itertools import pairwise

import numpy as np
from scipy.ndimage import median_filter, uniform_filter1d

from singlepixel.errors import Array, InputError, require_choice
from singlepixel.lab.clock import Slots
from singlepixel.lab.samples import crossings, finite

EDGES = ("rising", "falling", "both")
MOST_LOST = 32  # in a row; a longer silence is a pause
SPARE = 4  # slots beside each burst of pulses, in case its first or last were lost


def trigger_slots(trigger: Array, edge: str, frames: int) -> Slots:
    """One slot for each pulse, with lost pulses restored and stray ones ignored."""
    pulses = _pulses(trigger, edge)
    if len(pulses) < max(0.6 * frames, 2):
        raise InputError(
            f"Expected a trigger pulse for each of {frames} frames, found {len(pulses)}. If the "
            "trigger toggles once a frame, pass --edge both. If it marks only runs or pairs, leave "
            "out --trigger. If the run stopped early, pass --first."
        )
    ratios = np.diff(pulses) / local_period(pulses)
    is_steady = np.mean(np.abs(ratios - 1) < 0.25 + 1 / np.diff(pulses)) > 0.7
    kept = _without_strays(pulses, 0.75 if is_steady else 0.25)
    period = local_period(kept)
    ratios = np.diff(kept) / period
    counts = np.maximum(np.rint(ratios), 1).astype(int)
    is_pause = ratios > MOST_LOST
    if is_steady:
        is_pause |= (counts > 1) & (np.abs(ratios - counts) > 0.3 + 1 / period)
    else:  # frames timed by software say nothing of lost pulses
        counts[:] = 1
        period[:] = np.quantile(np.diff(kept), 0.01)  # the last frame may be as short as any
    if len(kept) % frames == 0:  # a silence between whole runs is a pause, whatever its length
        is_pause[frames - 1 :: frames] |= ratios[frames - 1 :: frames] > 1.5
    ends = [0, *(np.flatnonzero(is_pause) + 1), len(kept)]
    bursts = []
    for first, stop in pairwise(ends):
        before = min(SPARE, int(ratios[first - 1] - 1) // 2) if first else SPARE
        after = min(SPARE, int(ratios[stop - 1] - 1) // 2) if stop < len(kept) else SPARE
        usual = period[min(first, len(period) - 1)], period[max(stop - 2, 0)]
        bursts.append(_burst(kept[first:stop], counts[first : stop - 1], (before, after), usual))
    starts, lengths, seen = map(np.concatenate, zip(*bursts, strict=True))
    return Slots(starts, lengths, seen, pulses[~np.isin(pulses, kept)])


def _pulses(trigger: Array, edge: str) -> Array:
    require_choice(edge, "edge", EDGES)
    cuts = np.arange(0, len(trigger), max(len(trigger) // 256, 1))
    tops, bottoms = (finite(f.reduceat(trigger, cuts) * 1.0) for f in (np.maximum, np.minimum))
    # The usual swing, not the largest, so that a spike does not set the thresholds.
    swinging = tops - bottoms >= np.sort(tops - bottoms)[-min(5, len(cuts))] / 2
    high, low = np.median(tops[swinging]), np.median(bottoms[swinging])
    rising, falling = crossings(trigger, 0.65 * low + 0.35 * high, 0.35 * low + 0.65 * high)
    if edge == "both":
        return np.sort(np.r_[rising, falling])
    return rising if edge == "rising" else falling


def local_period(pulses: Array) -> Array:
    """The usual interval near each one, to a fraction of a sample."""
    intervals = np.diff(pulses).astype(float)
    groups = np.array_split(intervals, max(min(len(intervals) // 64, 256), 1))
    usual = []
    for group in groups:
        middle = np.sort(group)[(len(group) - 1) // 2]
        usual.append(group[np.abs(group - middle) <= 0.2 * middle + 1].mean())
    return np.repeat(median_filter(usual, 3, mode="nearest"), [len(group) for group in groups])


def _without_strays(pulses: Array, least: float) -> Array:
    """Drop the pulses that come sooner than `least` periods after the last good one."""
    shortest = least * local_period(pulses) - 0.5
    keep = np.ones(len(pulses), bool)
    last = pulses[0]
    for i in np.flatnonzero(np.diff(pulses) < shortest):
        last = pulses[i] if keep[i] else last
        keep[i + 1] = pulses[i + 1] - last >= shortest[i]
    return pulses[keep]


def _burst(
    pulses: Array, counts: Array, spare: tuple[int, int], period: tuple[float, float]
) -> tuple[Array, Array, Array]:
    """Starts, lengths and `seen` for pulses that are `counts` slots apart."""
    numbers = spare[0] + np.r_[0, np.cumsum(counts)]
    total = numbers[-1] + 1 + spare[1]
    first, last = pulses[0] - spare[0] * period[0], pulses[-1] + (spare[1] + 1) * period[1]
    edges = np.interp(np.arange(total + 1), np.r_[0, numbers, total], np.r_[first, pulses, last])
    # A steady clock is known to much better than the one sample to which each pulse is.
    line = np.linspace(edges[0], edges[-1], len(edges))
    smooth = line + uniform_filter1d(edges - line, 15, mode="nearest")
    edges = np.where(np.abs(smooth - edges) < 0.7, smooth, edges)
    seen = np.zeros(total, bool)
    seen[numbers] = True
    return edges[:-1], np.diff(edges), seen
