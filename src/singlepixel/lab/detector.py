"""Undo what a detector does to its signal: a slow tail, AC coupling and a dark level.

The light is steady within a frame, so any slope there is the detector's. Its time constants are
fitted to those slopes.
"""

from typing import NamedTuple

import numpy as np
from scipy.ndimage import uniform_filter1d

from singlepixel.errors import Array
from singlepixel.lab.clock import Slots
from singlepixel.lab.samples import Moments, moments
from singlepixel.lab.windows import Span, Windows

_MOST_ROWS = 2**15
_CLEAR = 6  # standard errors


class Restored(NamedTuple):
    """The light in each slot, with what was undone. Time constants are in samples.

    `scatter` is the noise of a reading, as the slopes that no model explains show it.
    """

    light: Array
    scatter: float
    time_constant: float | None
    ac_coupling: float | None


def restore(
    signal: Array,
    slots: Slots,
    windows: Windows,
    measured: tuple[Moments, Moments | None],
    shown: Array,
    usable: Array,
) -> Restored:
    """Correct the lit windows, fitting to the `usable` slots among those `shown` in runs."""
    lit, dark = measured
    rows = shown[:_MOST_ROWS]
    rows = rows[np.logical_and.reduce([usable[np.maximum(rows - lag, 0)] for lag in range(4)])]
    rows = rows if len(rows) >= 16 else shown[:_MOST_ROWS]
    length = (windows.lit[1] - windows.lit[0]) * slots.lengths[rows].mean()
    light, slope, droop = lit.mean, lit.slope, np.zeros(len(rows))

    def steps_into(levels: Array, at: Array | slice) -> list[Array]:
        earlier = [(dark.mean, 1)] if dark else [(levels, lag) for lag in (1, 2, 3)]
        return [levels[at] - _delayed(values, lag)[at] for values, lag in earlier]

    fit = _fit([light[rows], np.ones(len(rows)), *steps_into(light, rows)], slope[rows])
    coupling = None
    if fit.values[0] < -_CLEAR * fit.errors[0] and _hangs_about_zero(light, dark, shown):
        coupling = -length / 2 / fit.values[0]
        if dark is None:
            light, rest = _integrate(signal, slots, windows.lit, light, shown, coupling)
            slope = slope + (lit.mean - rest) * length / 2 / coupling
            droop = (lit.mean[rows] - rest) * length / 3 / coupling

    tail, scatter = None, _spread(fit.residual) / 2
    if len(rows) >= 16 and length >= 3 and not (coupling and dark):
        tail = _fit_tail(signal, slots, windows.lit, rows, steps_into(light, rows)[0], droop)
    gaps = dark.mean if dark else None
    if tail:
        light, scatter = _undo_tail(
            light, slope, steps_into(light, slice(None)), rows, length, tail
        )
        if dark and windows.dark:
            span = (windows.dark[1] - windows.dark[0]) * slots.lengths[rows].mean()
            if span >= 2:
                gaps, _ = _undo_tail(
                    dark.mean, dark.slope, [dark.mean - lit.mean], rows, span, tail
                )
    if gaps is not None:
        light = light - _baseline(gaps, rows)
    return Restored(light, scatter, tail.time_constant if tail else None, coupling)


def uneven_noise(lit: Moments, shown: Array) -> Array:
    """Each reading's noise over the usual noise.

    One window's own scatter is a rough estimate, and weights made from it would add noise. So it
    counts only as far as the two halves of the windows agree on it.
    """
    early, late = lit.early[shown], lit.late[shown]
    mean = (early.mean() + late.mean()) / 2
    some = slice(None, None, (len(shown) // _MOST_ROWS) | 1)
    first, second = (np.minimum(half[some], 5 * mean) for half in (early, late))
    if not (first.std() and second.std()):
        return np.ones(len(shown))
    agreement = np.corrcoef(first, second)[0, 1]
    if agreement < max(0.1, _CLEAR / len(first) ** 0.5):
        return np.ones(len(shown))
    trust = min(2 * agreement / (1 + agreement), 0.95)
    return np.sqrt(1 + trust * ((early + late) / 2 / mean - 1))


def clipped(lit: Moments, shown: Array) -> Array:
    """Which slots sit, without a trace of noise, at the highest or lowest level of a noisy run."""
    still = (lit.early == 0) & (lit.late == 0) & (lit.slope == 0)
    levels = lit.mean[shown]
    extreme = (lit.mean == levels.max()) | (lit.mean == levels.min())
    others = still[shown][~extreme[shown]]
    return still & extreme & bool(others.size and others.mean() < 0.001)


def coarse_step(signal: Array, lit: Moments, starts: Array, shown: Array) -> float:
    """The converter's step, if the signal is too quiet to blur it; else 0."""
    some = shown[:_MOST_ROWS]
    if np.mean(lit.slope[some] == 0) <= 0.5:
        return 0.0
    steps = np.diff(np.unique(signal[starts[:_MOST_ROWS]]).astype(float))
    return float(steps.min()) if len(steps) else 0.0


class _Fit(NamedTuple):
    values: Array
    errors: Array
    residual: Array


def _fit(columns: list[Array], target: Array) -> _Fit:
    design = np.column_stack(columns)
    scales = np.linalg.norm(design, axis=0) + 1e-300
    inverse = np.linalg.pinv(design / scales) / scales[:, None]
    values = inverse @ target
    residual = target - design @ values
    return _Fit(values, np.linalg.norm(inverse, axis=1) * residual.std(), residual)


def _delayed(values: Array, lag: int) -> Array:
    return np.r_[np.full(lag, values[0]), values][: len(values)]


def _spread(values: Array) -> float:
    """The root mean square, without outliers."""
    for _ in range(2):
        values = values[np.abs(values) <= 4 * np.sqrt(np.mean(values**2))]
    return float(np.sqrt(np.mean(values**2)))


def _hangs_about_zero(light: Array, dark: Moments | None, shown: Array) -> bool:
    """Whether the run ends up near the idle level or zero, as only AC coupling makes light do."""
    late = shown[3 * len(shown) // 4 :]
    if dark:
        swing = np.mean(light[late] - dark.mean[late])
        idle = max(0, dark.mean[max(shown[0] - 2, 0)])
        return bool(idle - dark.mean[late].mean() > 0.1 * swing)
    return bool(np.abs(light[late].mean() - np.r_[0, light[0]]).min() < 0.2 * np.ptp(light[shown]))


def _integrate(
    signal: Array, slots: Slots, window: Span, light: Array, shown: Array, coupling: float
) -> tuple[Array, float]:
    """Invert a high-pass by u = x + ∫x dt / τ. Also returns the level at which x rests."""
    # Slots are cut where the window ends, which is just before the next frame.
    whole = moments(signal, slots.at(window[1] - 1), slots.at(window[1])).mean
    settled = shown[int(8 * coupling / slots.lengths[shown[0]]) :]
    idle = whole[: max(shown[0] - 1, 0)]
    if len(settled) > len(shown) / 4:
        rest = float(whole[settled].mean())
    else:
        rest = float(np.median(idle)) if len(idle) else 0.0
    areas = (whole - rest) * slots.lengths
    areas[: max(shown[0] - 1, 0)] = 0
    past_centre = (light - rest) * slots.lengths * (window[1] - window[0]) / 2
    return light - rest + (np.cumsum(areas) - past_centre) / coupling, rest


class _Tail(NamedTuple):
    time_constant: float
    sample_noise: float  # as white noise on one sample


def _fit_tail(
    signal: Array, slots: Slots, window: Span, rows: Array, steps: Array, droop: Array
) -> _Tail | None:
    """From how the signal's approach to its level slows over three thirds of the window."""
    length = (window[1] - window[0]) * slots.lengths[rows].mean()
    most = max(int(1e7 / length), 256)
    starts, third = np.rint(slots.at(window[0])[rows[:most]]), max(int(length / 3), 1)
    thirds = [moments(signal, starts + k * third, starts + (k + 1) * third).mean for k in range(3)]
    rises = np.diff(thirds, axis=0) + droop[:most] * 3 * third / length
    first, second = (_fit([steps[:most]], rise) for rise in rises)
    if first.values[0] < max(_CLEAR * first.errors[0], 1e-4):
        return None
    ratio = second.values[0] / first.values[0]
    if not 0.05 < ratio < 0.92:
        return None
    noise = _spread(rises[1] - ratio * rises[0]) / np.linalg.norm([1, 1 + ratio, ratio])
    return _Tail(float(-third / np.log(ratio)), float(noise * third**0.5))


def _undo_tail(
    levels: Array, slope: Array, steps: list[Array], rows: Array, length: float, tail: _Tail
) -> tuple[Array, float]:
    """Extend the exponential in each window of `length` samples. Also returns the new noise.

    The mean falls short by a fixed multiple of the slope. A slope is noisy, so its fit to the
    steps that caused it is used, and its own value only as far as it stands out of the noise.
    """
    size = max(round(length), 2)
    half, decay = size // 2, np.exp(-np.arange(size) / tail.time_constant)
    reach = decay.mean() / (decay[:half].mean() - decay[-half:].mean()) * 2 * (size - half) / size
    weights = _fit([step[rows] for step in steps], slope[rows]).values
    fitted = sum(weight * step for weight, step in zip(weights, steps, strict=True))
    rest, noise = slope - fitted, 2 * tail.sample_noise / size**0.5
    trust = 1 - min(noise / (_spread(rest[rows]) or 1), 1) ** 2
    own = np.where(np.abs(rest) > 4 * noise, rest, trust * rest)
    gains = 1 + reach * weights.sum(), reach * np.linalg.norm(weights), 2 * reach * trust**0.5
    return levels + reach * (fitted + own), float(np.linalg.norm(gains) * noise / 2)


def _baseline(gaps: Array, rows: Array) -> Array:
    """The dark level at each reading: the mean of as many gaps as best predict a gap left out."""
    near = gaps[rows[0] : rows[-1] + 1][:_MOST_ROWS]

    def error(half: int) -> float:
        others = (uniform_filter1d(near, 2 * half + 1) * (2 * half + 1) - near) / (2 * half)
        return float(np.mean((others - near) ** 2))

    half = min((1, 4, 16, 64), key=error)
    if error(half) > 0.8 * near.var():
        return np.median(near)
    return uniform_filter1d(gaps, 2 * half, mode="nearest")
