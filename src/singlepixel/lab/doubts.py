"""Signs that the readings of a trace are out of step. Each check returns its doubts, in words."""

import numpy as np
from scipy.ndimage import maximum_filter1d

from singlepixel.errors import Array
from singlepixel.lab.clock import Slots

HOLE = 17  # slots; a shorter dark stretch lies within a run
UNCLEAR = (
    "The start of the run is unclear. Check the plot, and give the first frame's sample with "
    "--start."
)
OUTSIDE, BESIDE = "Frames were found outside the runs", "Frames go on beside the run"
_MISJUDGED = (
    "The period or the start may be misjudged, as through hum. Check the plot, and pass --period "
    "or --start if so."
)
NO_STEPS = f"The signal's steps do not keep to the frames' edges. {_MISJUDGED}"


def unused(active: Array, used: Array, slots: Slots, *, last_is_lit: bool) -> list[str]:
    """A doubt if the frames go on past the runs, or stop before their end."""
    extra = active & ~used
    beside = extra & maximum_filter1d(used, 3)
    if beside.any() or extra.sum() > used.sum() / 4:
        at = slots.starts[(beside if beside.any() else extra).argmax()]
        return [
            f"{OUTSIDE}: {extra.sum()}, as at sample "
            f"{at:.0f}. That is harmless if the patterns were looping; "
            "if a frame was held or added within a run, the later readings are shifted."
        ]
    if last_is_lit and not active[used][-1]:
        return ["The last frame was not seen. If one was lost, the later readings are shifted."]
    return []


def misfit(light: Array, extra: Array, starts: Array, frames: int, slots: Slots) -> list[str]:
    """A doubt if the runs do not match the time for which the frames were lit.

    That is how a wrong period shows, such as one taken from mains hum, and a wrong start in a loop.
    """
    dark = light.min()
    for start in starts:
        run = light[start : start + frames]
        # Even a scene of one point is lit by about half of the frames.
        if np.mean(run > dark + 0.25 * (run.max() - dark)) < 0.3:
            return [f"The run from sample {slots.starts[start]:.0f} is mostly dark. {_MISJUDGED}"]
        halves = run[: frames // 2 * 2].reshape(2, -1)
        # A few points can hide every second edge, so that two turns of a loop pass for one run.
        if run.std() > max(0.15 * (run.max() - dark), 2 * np.std(halves[0] - halves[1])):
            return [
                f"The run's two halves are alike, as two turns of a loop would be. {_MISJUDGED}"
            ]
        before, after = (
            slice(max(start - HOLE, 0), start),
            slice(start + frames, start + frames + HOLE),
        )
        for side, end in ((before, run[: 2 * HOLE]), (after, run[-2 * HOLE :])):
            # A display that idles white is brighter than its frames.
            low, high = np.quantile(end, [0.1, 0.9])
            margin = 0.2 * (high - dark)
            alike = extra[side] & (light[side] > low - margin) & (light[side] < high + margin)
            if alike.sum() >= 4:
                at = slots.starts[side][alike.argmax()]
                return [f"{BESIDE}, as at sample {at:.0f}. {_MISJUDGED}"]
    return []


def lit_gaps(lit: Array, dark: Array, idle: float) -> list[str]:
    """A doubt if what were taken for gaps change as the frames do, or lie far above `idle`."""
    steps, changes = np.diff(lit), np.diff(dark)
    # A slow detector leaves a share of each frame in the gap after it.
    changes -= np.clip(steps @ changes / (steps @ steps or 1), 0, 0.5) * steps
    frames, gaps = np.abs(steps).mean(), np.abs(changes).mean()
    is_calm = gaps < 0.5 * frames or frames < 0.1 * (lit.max() - min(lit.min(), dark.min()))
    if is_calm and np.median(dark[:32]) - idle < 3 * np.abs(lit - dark).mean():  # else it is hum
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


def unlike_runs(runs: Array, *, has_gaps: bool) -> list[str]:
    """A doubt if the steps of a run, of (runs, frames), do not agree with those of the others."""
    steps = np.diff(runs)
    others = steps.sum(axis=0) - steps
    sizes = np.linalg.norm(steps, axis=1) * np.linalg.norm(others, axis=1)
    agreement = np.vecdot(steps, others) / (sizes + 1e-300)
    # Gaps show the clock even where noise hides the steps, so that no runs agree.
    if not sizes.any() or agreement.min() > 0.25 or (has_gaps and agreement.max() < 0.6):
        return []
    return [f"The {len(runs)} runs are not alike. {_MISJUDGED}"]


def equal_twos(run: Array) -> list[str]:
    """A doubt if every second step is missing."""
    steps = np.abs(np.diff(run))
    smaller, larger = sorted((steps[::2].mean(), steps[1::2].mean() if len(steps) > 1 else 0))
    if smaller >= 0.05 * larger:
        return []
    return ["Readings come in equal twos, so the period may be twice as long: --period."]


def unseen_clock(seen: Array) -> list[str]:
    """A doubt if the clock was lost for more than a little of the runs."""
    if seen.mean() >= 0.9:
        return []
    return [
        f"The clock could not be seen in {1 - seen.mean():.0%} of the frames, and was carried on "
        "at a steady rate. A trigger, or black between frames, would show it."
    ]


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
