"""A simulated rig with the faults of a real one, for tests and for planning an experiment."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from singlepixel.errors import (
    Array,
    InputError,
    finite_array,
    positive_number,
    require_memory,
    whole_number,
)
from singlepixel.patterns.patterns import Patterns
from singlepixel.simulation import simulate


@dataclass(frozen=True)
class SimulatedReadings:
    """Faulty readings, and the truth behind them. Each array has the readings' shape.

    Attributes
    ----------
    readings
        As recorded.
    clean
        Without noise or faults.
    gain
        The source's brightness, 1 at the start: what a perfect reference detector would read.
    dropped, saturated
        Which readings got no light, and which were clipped.
    """

    readings: Array
    clean: Array
    gain: Array
    dropped: Array
    saturated: Array


@dataclass(frozen=True)
class SimulatedTrace:
    """A raw trace, and the truth behind it.

    Attributes
    ----------
    signal, trigger : (samples,)
        The detector, and a pulse from 0 to 1 at the start of each frame.
    clean : (frames,)
        The readings without noise or faults.
    starts, dropped, lost_triggers : (repeats · frames,)
        The sample at which each frame starts, whether it was dark, and whether it had no pulse.
    """

    signal: Array
    trigger: Array
    clean: Array
    starts: Array
    dropped: Array
    lost_triggers: Array


@dataclass(frozen=True, kw_only=True)
class Bench:
    """A rig. Levels are in the readings' units and times in frames; by default nothing is wrong.

    Attributes
    ----------
    noise_std : float
        Of one reading. In a trace it is that of a mean over one whole frame.
    source_drift : float
        The share of its brightness that the source loses, along a warm-up curve. Negative gains.
    offset : float
        What the detector reads in the dark.
    step : float
        The converter's quantisation step.
    saturation : float, optional
        The highest level that the converter records.
    dropped : float
        The chance that a frame stays dark.
    samples_per_frame : float
        It need not be whole. This and all that follow shape only traces.
    gap : float
        The share of each frame's time, at its end, that is black.
    idle : float
        The dark time before the first frame and after the last.
    repeats : int
        How many times the patterns are shown, without a pause.
    time_constant : float
        Of the detector, a first-order low-pass of bandwidth frame rate / (2π · time_constant).
    ac_coupling : float, optional
        The time constant of a first-order high-pass.
    clock_drift : float
        The share by which the last frame is longer than the first.
    jitter : float
        The deviation of each frame's start from its place on the clock.
    lost_triggers : float
        The chance that a frame has no trigger pulse.

    Examples
    --------
    >>> import singlepixel as spx
    >>> Bench(offset=1, saturation=8).readings([[1, 2], [3, 4]], spx.hadamard(2, 2)).readings
    array([8., 1., 5., 7.])
    """

    noise_std: float = 0.0
    source_drift: float = 0.0
    offset: float = 0.0
    step: float = 0.0
    saturation: float | None = None
    dropped: float = 0.0
    samples_per_frame: float = 20.0
    gap: float = 0.0
    idle: float = 25.0
    repeats: int = 1
    time_constant: float = 0.0
    ac_coupling: float | None = None
    clock_drift: float = 0.0
    jitter: float = 0.0
    lost_triggers: float = 0.0

    def __post_init__(self) -> None:
        for name in ("noise_std", "step", "idle", "time_constant", "jitter"):
            positive_number(getattr(self, name), name, zero=True)
        shares = {"dropped": 0, "gap": 0, "lost_triggers": 0, "source_drift": -1, "clock_drift": -1}
        for name, low in shares.items():
            if not low <= getattr(self, name) < 1:
                raise InputError(
                    f"Expected {name} as a share from {low} to below 1, found "
                    f"{getattr(self, name)!r}. Write 5% as 0.05."
                )
        finite_array([self.offset, self.saturation or 0], "offset and saturation")
        positive_number(self.samples_per_frame, "samples_per_frame")
        whole_number(self.repeats, "repeats")
        if self.ac_coupling is not None:
            positive_number(self.ac_coupling, "ac_coupling")

    def readings(
        self, scene: ArrayLike, patterns: Patterns, *, seed: int | None = None
    ) -> SimulatedReadings:
        """One reading for each frame shown.

        Parameters
        ----------
        scene : (..., height, width)
            The images of a batch are seen at once, so they share their drift and dropped frames.
        patterns : Patterns
        seed : int, optional
            One seed gives the same noise whatever the faults.
        """
        clean = _real_readings(scene, patterns)
        noise, faults = np.random.default_rng(seed).spawn(2)
        shape = patterns.readings_shape
        gain = self._gain(int(np.prod(shape))).reshape(shape, order="F")
        dropped = faults.random(shape) < self.dropped
        levels = clean * gain * ~dropped + self.offset
        levels += self.noise_std * noise.standard_normal(clean.shape)
        saturated = levels >= (np.inf if self.saturation is None else self.saturation)
        gain, dropped = (np.broadcast_to(each, clean.shape) for each in (gain, dropped))
        return SimulatedReadings(self._convert(levels), clean, gain, dropped, saturated)

    def trace(
        self, scene: ArrayLike, patterns: Patterns, *, seed: int | None = None
    ) -> SimulatedTrace:
        """The samples that a digitiser would record.

        Parameters
        ----------
        scene : (height, width)
        patterns : Patterns
            Full frames.
        seed : int, optional
        """
        clean = _real_readings(scene, patterns)
        if clean.ndim != 1:
            raise InputError(
                f"Expected one scene and full frames for a trace, found readings of shape "
                f"{clean.shape}. Simulate readings instead."
            )
        count, period = clean.size * self.repeats, self.samples_per_frame
        size = 64.0 * (count + 2 * self.idle) * max(period, 1)
        require_memory(size, "This trace", "Use fewer samples a frame, or fewer repeats.")
        noise, faults = np.random.default_rng(seed).spawn(2)
        dropped, lost = faults.random((2, count)) < [[self.dropped], [self.lost_triggers]]
        lengths = period * (1 + self.clock_drift * np.linspace(0, 1, count))
        starts = self.idle * period + np.cumsum(lengths) - lengths
        starts += period * (self.jitter * faults.standard_normal(count)).clip(-0.4, 0.4)
        lengths = np.diff(starts, append=starts[-1] + lengths[-1])
        samples = int(np.ceil(starts[-1] + lengths[-1] + self.idle * period))
        levels = np.tile(clean, self.repeats) * self._gain(count) * ~dropped
        signal = _pulses(starts, lengths * (1 - self.gap), levels, samples)
        if self.time_constant:
            signal = _low_pass(signal, self.time_constant * period)
        if self.ac_coupling:
            signal -= _low_pass(signal, self.ac_coupling * period)
        signal += self.offset + self.noise_std * period**0.5 * noise.standard_normal(samples)
        trigger = _pulses(starts, lengths / 2, 1.0 * ~lost, samples).round()
        return SimulatedTrace(self._convert(signal), trigger, clean, starts, dropped, lost)

    def _gain(self, count: int) -> Array:
        return 1 - self.source_drift * np.expm1(-2 * np.linspace(0, 1, count)) / np.expm1(-2)

    def _convert(self, levels: Array) -> Array:
        if self.step:
            levels = np.round(levels / self.step) * self.step
        return levels if self.saturation is None else np.minimum(levels, self.saturation)


def _real_readings(scene: ArrayLike, patterns: Patterns) -> Array:
    readings = simulate(scene, patterns)
    if np.iscomplexobj(readings):
        raise InputError("Expected real readings on the bench, found complex ones. Use `simulate`.")
    return readings


def _pulses(starts: Array, lengths: Array, levels: Array, samples: int) -> Array:
    """Rectangular pulses, each sample being their mean over its own interval."""
    areas = levels * lengths
    knots = np.column_stack([starts, starts + lengths]).ravel()
    totals = np.column_stack([np.cumsum(areas) - areas, np.cumsum(areas)]).ravel()
    return np.diff(np.interp(np.arange(samples + 1), np.maximum.accumulate(knots), totals))


def _low_pass(signal: Array, samples: float) -> Array:
    from scipy.signal import lfilter

    keep = np.exp(-1 / samples)
    return lfilter([1 - keep], [1, -keep], signal)
