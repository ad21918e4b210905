"""Where, among the slots of a trace, each run of the patterns starts."""

import numpy as np
from scipy.fft import irfft, next_fast_len, rfft
from scipy.ndimage import maximum_filter1d

from singlepixel.errors import Array, InputError, whole_number
from singlepixel.lab.clock import Slots

_SLOT_COST = 0.1  # of leaving one active slot out of a run, against a perfect match of 1
_HOLE = 17
_LONGEST_SEARCH = 2**18


def free_runs(
    light: Array, slots: Slots, expected: Array, *, has_gaps: bool
) -> tuple[Array, list[str]]:
    """The first slot of each whole run in a trace without a trigger, and any doubts."""
    active = active_slots(light, expected, 0 if has_gaps else None)
    starts, doubts = find_runs(light, active, expected)
    used = _used(starts, len(expected), len(light))
    # Without gaps, long stretches of light beside a run are as likely stray light as frames.
    if has_gaps or np.count_nonzero(active & ~used) < _HOLE:
        doubts += _unused(active, used, slots, last_is_lit=expected[-1] > 0.2 * expected.max())
    if _is_unipolar(expected) and not doubts:
        doubts += _misfit(light, active & ~used, starts, expected, slots)
    steps = np.abs(np.diff(light[starts[0] : starts[0] + len(expected)]))
    smaller, larger = sorted((steps[::2].mean(), steps[1::2].mean() if len(steps) > 1 else 0))
    if smaller < 0.05 * larger:
        doubts.append("Readings come in equal twos, so the period may be twice as long: --period.")
    if (unseen := 1 - slots.seen[used].mean()) > 0.1:
        doubts.append(
            f"The clock could not be seen in {unseen:.0%} of the frames, and was carried on at a "
            "steady rate. A trigger, or black between frames, would show it."
        )
    return starts, doubts


def triggered_runs(light: Array, slots: Slots, expected: Array) -> tuple[Array, list[str]]:
    """The first slot of each whole run in a trace with a trigger, and any doubts."""
    frames, pulses = len(expected), np.flatnonzero(slots.seen)
    # Pulses that make up whole runs need no help from the signal, which only checks them.
    if len(pulses) % frames == 0 and (np.ptp(pulses.reshape(-1, frames), axis=1) < frames).all():
        starts = pulses[::frames]
    elif np.ptp(pulses) + 1 == frames:
        starts = pulses[:1]
    else:
        starts, doubts = find_runs(light, slots.seen, expected)
        used = _used(starts, frames, len(light))
        return starts, doubts + _unused(slots.seen, used, slots, last_is_lit=True)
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
    match = step_match(light, expected)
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


def lit_gaps(lit: Array, dark: Array) -> list[str]:
    """A doubt if what were taken for black gaps change as widely as the frames do."""
    frames, gaps = (np.abs(np.diff(each)).mean() for each in (lit, dark))
    if gaps < 0.5 * frames or frames < 0.1 * (lit.max() - min(lit.min(), dark.min())):
        return []
    return [
        "The gaps between frames are not black, so they may be frames, and the period misjudged. "
        "Check the plot, and pass --period if so."
    ]


def slipped_pairs(readings: Array) -> list[str]:
    """A doubt if the pairs of any run in (runs, frames) go out of step."""
    for run in readings:
        if (slip := _first_slip(run)) is not None:
            return [
                f"Pairs are out of step from about frame {slip}: a frame was lost or shown twice. "
                f"Record again, or reconstruct with --first {slip // 2}."
            ]
    return []


def active_slots(light: Array, expected: Array, dark: float | None) -> Array:
    """Which slots have light in them or close on both sides. `dark` is its level, if known."""
    if not _is_unipolar(expected):  # signed readings say nothing of this
        return np.ones(len(light), bool)
    dark = light.min() if dark is None else dark
    rank = -(len(expected) // 4) - 1
    return _closed(light > dark + 0.3 * (np.partition(light, rank)[rank] - dark), 3)


def find_runs(light: Array, active: Array, expected: Array) -> tuple[Array, list[str]]:
    """The first slot of each whole run, and any doubts.

    A run is placed where it covers the active slots, and where the steps in `light` best match
    those `expected` of a plain scene. The all-on frame makes that match sharp.
    """
    frames, count = len(expected), len(light)
    if count < frames:
        raise InputError(_too_few(frames, count))
    match = step_match(light, expected)
    # Short holes are dropped frames or lost pulses, which must not push a run aside.
    filled = _closed(active, _HOLE)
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
    doubts = []
    if np.count_nonzero(rivals > whole[starts[0]] - _SLOT_COST / 2) > 1:
        doubts.append(
            "The start of the run is unclear. Check the plot, and give the first frame's sample "
            "with --start."
        )
    return np.sort(starts), doubts


def step_match(light: Array, expected: Array) -> Array:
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


def _first_slip(readings: Array) -> int | None:
    """A frame near which pairs go out of step: their sums are steadier one frame later."""
    block = 64
    count = (len(readings) - 3) // (2 * block) * block
    if count <= 0:
        return None
    own, shifted = (
        np.abs(np.diff(readings[late : late + 2 * count + 2].reshape(-1, 2) @ np.ones(2)))
        .reshape(-1, block)
        .mean(axis=1)
        for late in (0, 1)
    )
    slipped = (shifted < 0.45 * own) & (own > 1e-9 * np.abs(readings).max())
    slipped[:-1] &= slipped[1:]  # one block alone could be a dropped reading
    slipped[-1] = False
    return int(slipped.argmax()) * 2 * block if slipped.any() else None


def _used(starts: Array, frames: int, count: int) -> Array:
    used = np.zeros(count, bool)
    used[starts[:, None] + np.arange(frames)] = True
    return used


def _unused(active: Array, used: Array, slots: Slots, *, last_is_lit: bool) -> list[str]:
    """A doubt if the frames go on past the runs, or stop before their end."""
    extra = active & ~used
    beside = extra & maximum_filter1d(used, 3)
    if beside.any() or extra.sum() > used.sum() / 4:
        at = slots.starts[(beside if beside.any() else extra).argmax()]
        return [
            f"Frames were found outside the runs: {extra.sum()}, as at sample "
            f"{at:.0f}. That is harmless if the patterns were looping; "
            "if a frame was held or added within a run, the later readings are shifted."
        ]
    if last_is_lit and not active[used][-1]:
        return ["The last frame was not seen. If one was lost, the later readings are shifted."]
    return []


def _misfit(light: Array, extra: Array, starts: Array, expected: Array, slots: Slots) -> list[str]:
    """A doubt if the runs do not match the time for which the frames were lit.

    That is how a wrong period shows, such as one taken from mains hum, and a wrong start in a loop.
    """
    advice = (
        "The period or the start may be misjudged, as through hum. Check the plot, and pass "
        "--period or --start if so."
    )
    frames, dark = len(expected), light.min()
    for start in starts:
        run = light[start : start + frames]
        # Even a scene of one point is lit by about half of the frames.
        if np.mean(run > dark + 0.25 * (run.max() - dark)) < 0.3:
            return [f"The run from sample {slots.starts[start]:.0f} is mostly dark. {advice}"]
        halves = run[: frames // 2 * 2].reshape(2, -1)
        # A few points can hide every second edge, so that two turns of a loop pass for one run.
        if run.std() > max(0.15 * (run.max() - dark), 2 * np.std(halves[0] - halves[1])):
            return [f"The run's two halves are alike, as two turns of a loop would be. {advice}"]
        before, after = (
            slice(max(start - _HOLE, 0), start),
            slice(start + frames, start + frames + _HOLE),
        )
        for side, end in ((before, run[: 2 * _HOLE]), (after, run[-2 * _HOLE :])):
            # A display that idles white is brighter than its frames.
            low, high = np.quantile(end, [0.1, 0.9])
            margin = 0.2 * (high - dark)
            alike = extra[side] & (light[side] > low - margin) & (light[side] < high + margin)
            if alike.sum() >= 4:
                at = slots.starts[side][alike.argmax()]
                return [f"Frames go on beside the run, as at sample {at:.0f}. {advice}"]
    return []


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
