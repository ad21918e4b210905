"""`segment`: from a raw trace to one reading for each frame."""

import warnings
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from singlepixel.errors import Array, InputError, positive_number, require_memory, whole_number
from singlepixel.lab import detector, runs
from singlepixel.lab.clock import Slots, follow_clock
from singlepixel.lab.doubts import lit_gaps, slipped_pairs
from singlepixel.lab.period import SHORTEST_PERIOD, find_period
from singlepixel.lab.samples import moments, whole_samples
from singlepixel.lab.triggers import trigger_slots
from singlepixel.lab.windows import Windows, find_windows, plateaus
from singlepixel.patterns.patterns import Patterns

_FEWEST_FRAMES = 32
_FEW_SAMPLES = 64  # to a frame; with more, a shared window holds nearly all of a plateau


class TraceWarning(UserWarning):
    """The readings of a trace may be out of step with the frames."""


@dataclass(frozen=True)
class Segmented:
    """The readings of a trace, and how they were found. Times are in samples.

    Attributes
    ----------
    readings : (frames,), or (repeats, frames) if they are kept apart
    noise_std : array or None
        Of each reading, infinite for a clipped one. None if a reading is a single sample.
    reference : array or None
        The reference detector, over the same windows.
    windows : (repeats, frames, 2)
        The first sample of each reading, and the one after its last.
    period : float
        The mean time of a frame.
    has_gaps, inverted : bool
        Whether the level in black gaps was subtracted, and whether the sign was changed.
    time_constant, ac_coupling : float or None
        Of the slow tail and of the high-pass that were undone.
    restored_triggers, ignored_triggers : array or None
        Where pulses were missing, and where they fit no frame. None without a trigger.
    doubts : tuple of str
        Signs that readings may be out of step. Each is also raised as a `TraceWarning`.
    """

    readings: Array
    noise_std: Array | None
    reference: Array | None
    windows: Array
    period: float
    has_gaps: bool
    inverted: bool
    time_constant: float | None
    ac_coupling: float | None
    restored_triggers: Array | None
    ignored_triggers: Array | None
    doubts: tuple[str, ...]

    def describe(self) -> dict[str, str]:
        """Facts for a person, by name."""
        repeats, frames, _ = self.windows.shape
        kept = np.diff(self.windows).mean()
        facts = {
            "readings": "×".join(map(str, self.readings.shape)),
            "runs": f"{repeats} of {frames} frames, in samples "
            f"{self.windows.min()} to {self.windows.max()}",
            "period": f"{self.period:.6g} samples, of which {kept:.3g} are averaged",
            "clock": "from the signal",
        }
        if self.restored_triggers is not None and self.ignored_triggers is not None:
            facts["clock"] = (
                f"trigger; {len(self.restored_triggers)} lost pulses restored, "
                f"{len(self.ignored_triggers)} stray ones ignored"
            )
        undone = {
            "black gaps": self.has_gaps and "their level is subtracted",
            "sign": self.inverted and "changed, so that light is positive",
            "slow tail": self.time_constant and f"undone, {self.time_constant:.3g} samples",
            "AC coupling": self.ac_coupling and f"undone, {self.ac_coupling:.3g} samples",
        }
        facts |= {name: text for name, text in undone.items() if isinstance(text, str)}
        if self.noise_std is not None:
            facts["noise"] = f"{np.median(self.noise_std):.3g} a reading"
            if count := np.isinf(self.noise_std).sum():
                facts["clipped"] = f"{count} readings, marked by infinite noise"
        return facts | {f"warning {i}": doubt for i, doubt in enumerate(self.doubts, 1)}


def segment(
    signal: ArrayLike,
    patterns: Patterns | int,
    *,
    trigger: ArrayLike | None = None,
    edge: str = "rising",
    reference: ArrayLike | None = None,
    period: float | None = None,
    start: int | None = None,
    window: tuple[float, float] | None = None,
    invert: bool | None = None,
    correct: bool = True,
    average: bool = True,
) -> Segmented:
    """Cut a raw trace into one reading for each frame.

    Parameters
    ----------
    signal : (samples,)
        Evenly sampled. A memory-mapped array is read a piece at a time.
    patterns : Patterns or int
        What was shown, or only the count of frames, which makes the start harder to find.
    trigger : (samples,), optional
        A channel with one pulse a frame. Without it the clock is recovered from the signal.
    edge : {"rising", "falling", "both"}
        Of the trigger.
    reference : (samples,), optional
        A detector that watches the source.
    period : float, optional
        Samples a frame, to 5%, for a trace without a trigger whose clock is misjudged.
    start : int, optional
        The sample at which the first frame starts. One run is then read, from there.
    window : (float, float), optional
        The part of a frame to average, as shares of its length after the trigger.
    invert : bool, optional
        Whether light drives the signal down. By default black gaps tell, and else it does not.
    correct : bool
        Whether to undo a slow tail, AC coupling and the dark level, where they are found.
    average : bool
        Whether to average repeated runs, or keep them as a batch.

    Examples
    --------
    >>> import singlepixel as spx
    >>> patterns = spx.hadamard((16, 16))
    >>> trace = spx.lab.Bench(gap=0.3).trace(spx.scenes.slits((16, 16)), patterns)
    >>> bool(np.allclose(segment(trace.signal, patterns).readings, trace.clean))
    True
    """
    samples = _channel(signal, "signal")
    monitor = None if reference is None else _channel(reference, "reference", len(samples))
    pulses = None if trigger is None else _channel(trigger, "trigger", len(samples))
    known = patterns if isinstance(patterns, Patterns) else None
    expected = _expected_levels(patterns, len(samples))
    slots = _find_slots(samples, pulses, edge, len(expected), period)
    windows = find_windows(samples, slots, invert)
    if window is not None:
        windows = Windows(_checked_window(window, pulses), None, windows.inverted)
    slots = slots.within(len(samples), sum(windows.lit) / 2)
    starts_and_stops = [slots.at(share) for share in windows.lit]
    lit = moments(samples, *starts_and_stops)
    dark = moments(samples, *map(slots.at, windows.dark)) if windows.dark else None

    sign = -1 if windows.inverted else 1
    light = sign * (lit.mean - dark.mean if dark else lit.mean)
    doubts: list[str]
    if start is not None:
        starts, doubts = runs.given_run(slots.at(sum(windows.lit) / 2), start, len(expected)), []
    elif pulses is not None:
        starts, doubts = runs.triggered_runs(light, slots, expected)
    else:
        starts, doubts = runs.free_runs(samples, light, slots, windows, expected, known)
    shown = starts[:, None] + np.arange(len(expected))
    order = shown.ravel()
    if dark and pulses is None:
        gaps = sign * dark.mean
        doubts += lit_gaps(sign * lit.mean[order], gaps[order], gaps[max(order[0] - 1, 0)])

    bounds = whole_samples(len(samples), *starts_and_stops)
    is_clipped = detector.clipped(lit, order)
    restored = detector.restore(samples, slots, windows, (lit, dark), order, ~is_clipped)
    if not correct:
        restored = detector.Restored(lit.mean, restored.scatter, None, None)
    levels, noise = restored.light, None
    if (bounds[1] - bounds[0]).mean() >= 2:
        step = detector.coarse_step(samples, lit, bounds[0][order], order)
        if step and dark and slots.lengths[order[0]] <= _FEW_SAMPLES:
            means, bounds = plateaus(samples, slots, windows.lit, step)
            levels = levels - lit.mean + means
        noise = np.maximum(restored.scatter * detector.uneven_noise(lit, order), step / 12**0.5)
        noise = np.where(is_clipped[order], np.inf, noise).reshape(shown.shape)
    readings = sign * levels[shown]
    watched = None if monitor is None else moments(monitor, *bounds).mean[shown]

    if known and known.coding.name == "pairs":
        doubts += slipped_pairs(readings)
    for doubt in doubts:
        warnings.warn(doubt, TraceWarning, stacklevel=2)
    if average:
        readings = readings.mean(axis=0)
        noise = None if noise is None else np.linalg.norm(noise, axis=0) / len(starts)
        watched = None if watched is None else watched.mean(axis=0)
    return Segmented(
        readings=readings,
        noise_std=noise,
        reference=watched,
        windows=np.stack([ends[shown] for ends in bounds], axis=-1),
        period=float(slots.lengths[order].mean()),
        has_gaps=correct and dark is not None,
        inverted=windows.inverted,
        time_constant=restored.time_constant,
        ac_coupling=restored.ac_coupling,
        restored_triggers=None if pulses is None else slots.starts[order[~slots.seen[order]]],
        ignored_triggers=None if pulses is None else slots.ignored,
        doubts=tuple(doubts),
    )


def _channel(values: ArrayLike, name: str, length: int | None = None) -> Array:
    array = np.asarray(values)
    if array.ndim != 1 or array.dtype.kind not in "biuf" or length not in (None, array.size):
        raise InputError(
            f"Expected the {name} as one row of {length or 'real'} samples, found {array.dtype} "
            f"of shape {array.shape}. Pass one channel of the recording."
        )
    return array


def _expected_levels(patterns: Patterns | int, samples: int) -> Array:
    """The readings of a plain white scene."""
    if isinstance(patterns, Patterns) and patterns.kind == "scan":
        raise InputError(
            "Expected full frames, found a scan, whose order of masks and columns is the rig's "
            f"own. In Python, pass its count of exposures ({patterns.exposures}) and reshape."
        )
    frames = whole_number(getattr(patterns, "frame_count", patterns), "the count of frames", 2)
    if samples < SHORTEST_PERIOD * frames:
        raise InputError(
            f"Expected at least {SHORTEST_PERIOD} samples for each of {frames} frames, found "
            f"{samples} samples. If these are readings already, pass them to `reconstruct`."
        )
    if not isinstance(patterns, Patterns):
        return np.ones(frames)
    levels = patterns.forward(np.ones(patterns.shape)).real
    return levels if levels.any() else np.ones(frames)


def _find_slots(
    samples: Array, trigger: Array | None, edge: str, frames: int, period: float | None
) -> Slots:
    if trigger is not None:
        return trigger_slots(trigger, edge, frames)
    if frames < _FEWEST_FRAMES and period is None:
        raise InputError(
            f"Expected at least {_FEWEST_FRAMES} frames to recover a clock from, found {frames}. "
            "Pass --trigger or --period."
        )
    near = None if period is None else positive_number(period, "period")
    line = find_period(samples, 1.05 * len(samples) / frames, near)
    size = 200 * len(samples) / line.period
    require_memory(size, "A trace of this many frames", "Cut it into shorter ones.")
    return follow_clock(samples, line)


def _checked_window(window: tuple[float, float], trigger: Array | None) -> tuple[float, float]:
    if trigger is None or not 0 <= window[0] < window[1] <= 2:
        raise InputError(
            f"Expected a trigger, and a window such as (0.3, 0.9) in shares of a frame after it, "
            f"found {window}{' and no trigger' * (trigger is None)}."
        )
    return window
