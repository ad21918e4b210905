"""Where, among the slots of a trace, each run of the patterns starts."""

from itertools import pairwise

import numpy as np
from scipy.fft import irfft, next_fast_len, rfft
from scipy.ndimage import maximum_filter1d

from singlepixel.errors import Array, InputError, whole_number
from singlepixel.lab.alignment import check_steps, has_dark_end, sharpest_start
from singlepixel.lab.clock import Slots
from singlepixel.lab.doubts import (
    HOLE,
    NO_STEPS,
    UNCLEAR,
    equal_twos,
    misfit,
    unlike_runs,
    unseen_clock,
    unused,
)
from singlepixel.lab.windows import Windows
from singlepixel.patterns.patterns import Patterns

_SLOT_COST = 0.1  # of leaving one active slot out of a run, against a perfect match of 1
_LONGEST_SEARCH = 2**18


def free_runs(
    signal: Array,
    light: Array,
    slots: Slots,
    windows: Windows,
    expected: Array,
    patterns: Patterns | None,
) -> tuple[Array, list[str]]:
    """The first slot of each whole run in a trace without a trigger, and any doubts."""
    frames, has_gaps = len(expected), windows.dark is not None
    active = _active_slots(light, expected, 0 if has_gaps else None)
    starts, doubts = _find_runs(light, active, expected)
    if not has_gaps:
        shown = starts[:, None] + np.arange(frames)
        stepping, slipped = check_steps(signal, slots, windows.lit, shown)
        starts = starts[stepping] if stepping.any() else starts
        if not stepping.any() or slipped[stepping].any():
            doubts.append(NO_STEPS)
    if _is_unipolar(expected) and expected.max() < 1.5 * expected.mean():  # no all-on frame
        starts, doubts = _slid(light, starts, frames, patterns, doubts)
    used = _used(starts, frames, len(light))
    runs = light[starts[:, None] + np.arange(frames)]
    # Without gaps, long stretches of light beside a run are as likely stray light as frames.
    if has_gaps or np.count_nonzero(active & ~used) < HOLE:
        doubts += unused(active, used, slots, last_is_lit=expected[-1] > 0.2 * expected.max())
    if _is_unipolar(expected) and not doubts:
        doubts += misfit(light, active & ~used, starts, frames, slots)
    doubts = doubts or unlike_runs(runs, has_gaps=has_gaps)
    return starts, doubts + equal_twos(runs[0]) + unseen_clock(slots.seen[used])


def _slid(
    light: Array, starts: Array, frames: int, patterns: Patterns | None, doubts: list[str]
) -> tuple[Array, list[str]]:
    """Runs whose ends are dark, moved to where the patterns explain them, or else doubted."""
    loops = np.split(starts.copy(), np.flatnonzero(np.diff(starts) > frames) + 1)
    for loop in loops:
        if has_dark_end(light, loop[0], loop[-1] + frames):
            start = sharpest_start(light, loop[0], patterns) if patterns else None
            if start is None or start + len(loop) * frames > len(light):
                return starts, doubts if UNCLEAR in doubts else [*doubts, UNCLEAR]
            loop += start - loop[0]
            doubts = [doubt for doubt in doubts if doubt != UNCLEAR or len(loops) > 1]
    return np.concatenate(loops), doubts


def triggered_runs(light: Array, slots: Slots, expected: Array) -> tuple[Array, list[str]]:
    """The first slot of each whole run in a trace with a trigger, and any doubts."""
    frames, pulses = len(expected), np.flatnonzero(slots.seen)
    # Pulses that make up whole runs need no help from the signal, which only checks them.
    if len(pulses) % frames == 0 and (np.ptp(pulses.reshape(-1, frames), axis=1) < frames).all():
        starts = pulses[::frames]
    elif np.ptp(pulses) + 1 == frames:
        starts = pulses[:1]
    else:
        starts, doubts = _find_runs(light, slots.seen, expected)
        used = _used(starts, frames, len(light))
        return starts, doubts + unused(slots.seen, used, slots, last_is_lit=True)
    if (better := better_start(light, expected, starts)) is not None:
        return starts, [
            f"The signal looks as if the first frame came at pulse {better - starts[0]}, "
            "not at pulse 0. Check the plot and the signal's sign (--invert), or pass --start."
        ]
    return starts, []


def better_start(light: Array, expected: Array, starts: Array) -> int | None:
    """The slot at which a run seems to start, if it matches far better than all of `starts`."""
    if np.ptp(expected) <= 0.2 * expected.max():
        return None
    match = _step_match(light, expected)
    return int(match.argmax()) if match[starts].max() < 0.5 * match.max() else None


def given_run(middles: Array, start: int, frames: int) -> Array:
    """The first slot whose reading, at `middles`, comes after the sample `start`."""
    first = np.searchsorted(middles, [whole_number(start, "start", 0)])
    if (found := len(middles) - first[0]) < frames:
        raise InputError(
            f"Expected {frames} frames after sample {start}, found {found}. Check --start, or pass "
            "--first if the run stopped early."
        )
    return first


def _active_slots(light: Array, expected: Array, dark: float | None) -> Array:
    """Which slots have light in them or close on both sides. `dark` is its level, if known."""
    if not _is_unipolar(expected):  # signed readings say nothing of this
        return np.ones(len(light), bool)
    dark = light.min() if dark is None else dark
    rank = -(len(expected) // 4) - 1
    return _closed(light > dark + 0.3 * (np.partition(light, rank)[rank] - dark), 3)


def _find_runs(light: Array, active: Array, expected: Array) -> tuple[Array, list[str]]:
    """The first slot of each whole run, and any doubts.

    A run is placed where it covers the active slots, and where the steps in `light` best match
    those `expected` of a plain scene. The all-on frame makes that match sharp.
    """
    frames, count = len(expected), len(light)
    if count < frames:
        raise InputError(_too_few(frames, count))
    match = _step_match(light, expected)
    # Short holes are dropped frames or lost pulses, which must not push a run aside.
    filled = _closed(active, HOLE)
    sums = np.r_[0, np.cumsum(filled)]
    cover = sums[np.minimum(np.arange(count) + frames, count)] - sums[:-1]
    score = match - _SLOT_COST * (maximum_filter1d(cover, 2 * (frames // 2) + 1) - cover)
    # Inside a loop every place is covered, so the loop's ends must speak for the runs between.
    stretches = np.flatnonzero(np.diff(np.r_[False, filled, False])).reshape(-1, 2)
    for first, stop in stretches[np.diff(stretches)[:, 0] > 1.5 * frames]:
        if (stop - first) % frames == 0:
            score[first:stop:frames] += 0.5
    whole = score[: count - frames + 1]
    if whole.max() < 0.5 * score.max():
        raise InputError(_too_few(frames, count - int(score.argmax())))
    free = np.ones(len(whole), bool)
    candidates = np.flatnonzero(
        (whole >= whole.max() - 0.5 * abs(whole.max()))
        & (cover[: len(whole)] >= 0.8 * cover.max())
        & (whole == maximum_filter1d(whole, 2 * (frames // 2) + 1))
    )
    starts = []
    for start in candidates[np.argsort(-whole[candidates], kind="stable")]:
        if free[start]:
            starts.append(start)
            free[max(start - frames + 1, 0) : start + frames] = False
    starts = starts or [whole.argmax()]
    if cover[starts[0]] < 0.9 * frames:
        raise InputError(_too_few(frames, int(cover[starts[0]])))
    rivals = whole[max(starts[0] - frames // 2, 0) : starts[0] + frames // 2 + 1]
    is_unclear = np.count_nonzero(rivals > whole[starts[0]] - _SLOT_COST / 2) > 1
    # Lit time for whole runs between two runs is more turns of one loop.
    for first, last in pairwise(sorted(starts)):
        if (last - first) % frames == 0 and filled[first + frames : last].all():
            starts.extend(range(first + frames, last, frames))
    return np.sort(starts), [UNCLEAR] * bool(is_unclear)


def _step_match(light: Array, expected: Array) -> Array:
    """For a run that starts at each slot, how well its steps match, with 1 for the best."""
    template = np.diff(np.r_[0, expected, 0])[:_LONGEST_SEARCH]
    steps = np.diff(light, prepend=light[0])
    taps = np.flatnonzero(np.abs(template) > 1e-6 * np.abs(template).max())
    if len(taps) <= 16:  # as for Hadamard patterns, which are half on but for the first
        match = np.zeros(len(steps))
        for tap in taps[taps < len(steps)]:
            match[: len(steps) - tap] += template[tap] * steps[tap:]
    else:
        size = next_fast_len(len(steps) + len(template), real=True)
        match = irfft(rfft(steps, size) * rfft(template, size).conj(), size)[: len(steps)]
    return match / (np.abs(match).max() or 1)


def _used(starts: Array, frames: int, count: int) -> Array:
    used = np.zeros(count, bool)
    used[starts[:, None] + np.arange(frames)] = True
    return used


def _is_unipolar(expected: Array) -> bool:
    return bool(expected.mean() >= 0.1 * np.abs(expected).max())


def _closed(values: Array, width: int) -> Array:
    """True also in each hole that is narrower than `width`."""
    edges = np.flatnonzero(values[1:] != values[:-1]) + 1
    holes = edges[int(not values[0]) :]
    holes = holes[: len(holes) // 2 * 2].reshape(-1, 2)
    short = holes[holes[:, 1] - holes[:, 0] < width]
    marks = np.zeros(len(values), np.int8)
    marks[short[:, 0]], marks[short[:, 1]] = 1, -1
    return values | marks.cumsum(dtype=np.int8).astype(bool)


def _too_few(frames: int, found: int) -> str:
    return (
        f"Expected a run of {frames} frames in the trace, found about {found}. Check that these "
        "are the patterns of this run. If it stopped early, pass --first with the count of "
        "patterns shown; if the period or the start was misjudged, pass --period or --start."
    )
