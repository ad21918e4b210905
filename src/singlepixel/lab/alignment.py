"""Tests of runs that were found without a trigger, by more than the slots' levels."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from singlepixel.errors import Array
from singlepixel.lab.clock import Slots
from singlepixel.lab.samples import moments
from singlepixel.lab.windows import Span, thinned
from singlepixel.patterns.patterns import Patterns

_CLEAR, _SURE = 3, 5.5  # standard errors, for one test and for the worst of many
_FEWEST = 32  # frames; fewer cannot show it
_STRETCH = 28
_SHIFTS = np.arange(-8, 9)
_LEAD = 1.3  # of one shift's peak over all the others'


def check_steps(signal: Array, slots: Slots, window: Span, shown: Array) -> tuple[Array, Array]:
    """For each run: whether the signal steps between its slots, and whether anywhere within them.

    Stray light has no steps, and those of a run that was cut to the rhythm of hum fall anywhere.
    """
    if shown.shape[1] < _FEWEST:
        return np.ones(len(shown), bool), np.zeros(len(shown), bool)
    rows = shown[:, :-1][:, thinned(shown.shape[1], slots.lengths[shown[:, 0]].sum())]
    slopes = [
        moments(signal, *(slots.at(end + late)[rows.ravel()] for end in window)).slope
        for late in (0, 0.3, 0.5, 0.7)  # one of the later windows has the edge near its middle
    ]
    sizes = np.reshape(slopes, (len(slopes), *rows.shape))
    # Hum that was taken for the clock repeats its slopes in every slot, or in every second.
    sizes = np.abs(sizes[..., 2:] - sizes[..., :-2])
    # Capped, or the few strongest patterns would drown all the others.
    sizes = np.minimum(sizes, 4 * sizes.mean(axis=-1, keepdims=True).max(axis=0))
    excess = sizes[1:] - sizes[0]
    stretches = sliding_window_view(-excess[1], _STRETCH, axis=-1)[:, ::4]
    return _is_positive(excess, _CLEAR).max(axis=0), _is_positive(stretches, _SURE).max(axis=1)


def _is_positive(values: Array, errors: float) -> Array:
    """Whether the mean along the last axis lies so many standard errors above zero."""
    return values.mean(axis=-1) * values.shape[-1] ** 0.5 > errors * values.std(axis=-1)


def has_dark_end(light: Array, first: int, stop: int) -> bool:
    """Whether a frame at either end is dark, or one just past it lit, so the run could slide."""
    ends = light[max(first - 8, 0) : stop], light[first : stop + 8][::-1]
    for series, outside in zip(ends, (min(first, 8), min(len(light) - stop, 8)), strict=True):
        if outside:
            dark, run = np.median(series[:outside]), series[outside : outside + 32]
            level, beside = run.mean() - dark, series[:outside][-4:].max() - dark
            if abs(run[0] - dark) < 0.35 * level or beside > level > 0:
                return True
    return False


def sharpest_start(light: Array, start: int, patterns: Patterns) -> int | None:
    """The start near this one that clearly gives the image with the highest peak, if any does.

    Dark frames come from a scene of a few points, and each point's readings follow its own pixel
    through the patterns only when they are in step.
    """
    frames, starts = patterns.frame_count, start + _SHIFTS
    starts = starts[(starts >= 0) & (starts + frames <= len(light))]
    runs = light[starts[:, None] + np.arange(frames)]
    runs -= runs.mean(axis=1, keepdims=True)
    peaks = patterns.adjoint(runs).real.max(axis=(-2, -1)) / (runs.std(axis=1) + 1e-300)
    return int(starts[peaks.argmax()]) if (_LEAD * peaks > peaks.max()).sum() == 1 else None
