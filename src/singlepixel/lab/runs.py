"""Where, among the slots of a trace, each run of the patterns starts."""

import numpy as np
from scipy.fft import irfft, next_fast_len, rfft
from scipy.ndimage import maximum_filter1d, minimum_filter1d

from singlepixel.errors import Array, InputError

_SLOT_COST = 0.1  # of leaving one active slot out of a run, against a perfect match of 1
_HOLE = 17
_LONGEST_SEARCH = 2**18


def active_slots(light: Array, expected: Array, dark: float | None) -> Array:
    """Which slots have light in them or close on both sides. `dark` is its level, if known."""
    if expected.mean() < 0.1 * np.abs(expected).max():  # signed readings say nothing of this
        return np.ones(len(light), bool)
    filled = _closed(light, 3)
    dark = light.min() if dark is None else dark
    usual = np.partition(filled, -(len(expected) // 2) - 1)[-(len(expected) // 2) - 1]
    return filled > dark + 0.3 * (usual - dark)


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
    padded = np.pad(active, _HOLE)
    sums = np.r_[0, np.cumsum(_closed(padded, _HOLE)[_HOLE:-_HOLE])]
    cover = sums[np.minimum(np.arange(count) + frames, count)] - sums[:-1]
    score = match - _SLOT_COST * (maximum_filter1d(cover, 2 * (frames // 2) + 1) - cover)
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


def first_slip(readings: Array) -> int | None:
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


def _closed(values: Array, width: int) -> Array:
    """Without the dips that are narrower than `width`."""
    return minimum_filter1d(maximum_filter1d(values, width), width)


def _too_few(frames: int, found: int) -> str:
    return (
        f"Expected a run of {frames} frames in the trace, found about {found}. Check that these "
        "are the patterns of this run. If it stopped early, pass --first with the count of "
        "patterns shown; if the period or the start was misjudged, pass --period or --start."
    )
