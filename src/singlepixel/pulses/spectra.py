"""Window and transform pulses, and find the band in which a reference has signal."""

from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from singlepixel.errors import Array, InputError, finite_array, positive_number, require_memory
from singlepixel.files.arrays import reading
from singlepixel.progress import track
from singlepixel.pulses.records import FEWEST_SAMPLES, Pulses

_CLEAR_OF_NOISE = 5  # times the noise's rms amplitude
_DYNAMIC_RANGE = 1e-5  # below this share of the peak, a noise-free spectrum is rounding
_MANY_FREQUENCIES = 64


@dataclass(frozen=True)
class Window:
    """The part of each record that is transformed. It is flat, so a delay does not weaken a pulse.

    Attributes
    ----------
    start, stop : float, optional
        In ps, on the sample's time axis; by default the whole record. They can cut off an echo.
    taper : float
        The length of a cosine flank inside each end, in ps, but at most a tenth of the window.
        The mean of the field under the flanks is removed as the detector's offset. With 0 the
        record is transformed as it is.
    """

    start: float | None = None
    stop: float | None = None
    taper: float = 1.0

    def __post_init__(self) -> None:
        positive_number(self.taper, "the taper", zero=True)
        finite_array([self.start or 0, self.stop or 0], "limits of the window")

    def moved(self, by: float) -> "Window":
        """The same window on a record that starts `by` ps later."""
        start, stop = (None if at is None else at + by for at in (self.start, self.stop))
        return Window(start, stop, self.taper)

    def weights(self, pulses: Pulses) -> Array:
        """(samples,), from 0 to 1."""
        times, half = pulses.times, abs(pulses.step) / 2
        low = max(times.min() - half, -np.inf if self.start is None else self.start)
        high = min(times.max() + half, np.inf if self.stop is None else self.stop)
        depth = np.minimum(times - low, high - times)
        if np.count_nonzero(depth > 0) < FEWEST_SAMPLES:
            raise InputError(
                f"Expected a window with at least {FEWEST_SAMPLES} samples of the record from "
                f"{times.min():.6g} to {times.max():.6g} ps, found {self.start} to {self.stop}."
            )
        if flank := min(self.taper, (high - low) / 10):
            return np.sin(np.pi / 2 * np.clip(depth / flank, 0, 1)) ** 2
        return (depth > 0).astype(float)


class Spectra(NamedTuple):
    """Spectra (pulses, frequencies), and the time at which the pulses are strongest."""

    values: Array
    arrival: float


def transform(pulses: Pulses, frequencies: Array, window: Window) -> Spectra:
    """∫E(t)·w(t)·exp(+2πi·f·t)dt of each pulse, at exactly these frequencies."""
    nyquist = 0.5 / abs(pulses.step)
    if frequencies.max() >= nyquist:
        raise InputError(
            f"Expected frequencies below {nyquist:.4g} THz, the Nyquist limit of samples "
            f"{abs(pulses.step):.4g} ps apart, found {frequencies.max():g}. Frequencies are in THz."
        )
    require_memory(32.0 * pulses.count * len(frequencies), "These spectra", "Choose fewer.")
    weights = window.weights(pulses)
    power, parts = np.zeros(pulses.samples), []
    pieces = pulses.pieces()
    for _ in track(pulses.cuts(), "Transforming the pulses"):
        with reading(pulses.name):
            piece = next(pieces)
        centred = piece - piece.mean(axis=1, keepdims=True)
        power += np.einsum("ps,ps->s", centred, centred)
        parts.append(_fourier(_without_offset(piece, weights) * weights, pulses.step, frequencies))
    _require_whole(pulses, power, weights)
    origin = abs(pulses.step) * np.exp(2j * np.pi * frequencies * pulses.start)
    return Spectra(np.concatenate(parts) * origin, pulses.times[np.argmax(power * weights)])


def _without_offset(piece: Array, weights: Array) -> Array:
    flanks = np.where(weights > 0, 1 - weights, 0)
    return piece - (piece @ flanks / flanks.sum())[:, None] if flanks.any() else piece


def _fourier(piece: Array, step: float, frequencies: Array) -> Array:
    gaps = np.diff(frequencies)
    if len(frequencies) > _MANY_FREQUENCIES and np.ptp(gaps) < 1e-9 * gaps[0]:
        from scipy.signal import zoom_fft

        ends = -frequencies[[0, -1]] * step
        return zoom_fft(piece, ends, len(frequencies), fs=1, endpoint=True)
    waves = _waves(piece.shape[1], step, tuple(frequencies))
    return (piece @ waves.view(float)).view(complex)


@lru_cache(maxsize=2)
def _waves(samples: int, step: float, frequencies: tuple[float, ...]) -> Array:
    require_memory(40.0 * samples * len(frequencies), "These frequencies", "Choose fewer.")
    return np.exp(2j * np.pi * step * np.outer(np.arange(samples), frequencies))


def _require_whole(pulses: Pulses, power: Array, weights: Array) -> None:
    """Refuse pulses that a flank would weaken."""
    under_flank = power * ((weights > 0) & (weights < 1))
    # Most of a record is quiet, so the median is the noise.
    if under_flank.max() > max(0.15**2 * power.max(), 100 * np.median(power)):
        raise InputError(
            f"Expected the pulses in {pulses.name} to lie inside the window, found a strong field "
            f"at its edge, at {pulses.times[under_flank.argmax()]:.6g} ps. Widen --window or the "
            "record, or pass --taper 0 to use the record as it is."
        )


@dataclass(frozen=True)
class Band:
    """The rms amplitude of some pulses at their own frequencies, and the least that is signal."""

    frequencies: Array
    amplitude: Array
    floor: float
    name: str

    @classmethod
    def of(cls, pulses: Pulses, window: Window, *, is_reference: bool) -> "Band":
        """The band of the first few of these pulses."""
        weights = window.weights(pulses)
        with reading(pulses.name):
            piece = _without_offset(next(pulses.pieces())[:256], weights)
        power = np.mean(np.abs(np.fft.rfft(piece * weights)) ** 2, axis=0)
        # Either measure of the noise can only be too high: by signal that reaches the highest
        # frequencies, or that fills the record.
        spread = 1.48 * np.median(abs(piece - np.median(piece, axis=1, keepdims=True)))
        noise = min(
            1.2 * np.sqrt(np.median(power[-len(power) // 4 :])), spread * np.linalg.norm(weights)
        )
        inner = slice(1, (pulses.samples + 1) // 2)
        amplitude = np.sqrt(power[inner])
        floor = max(_CLEAR_OF_NOISE * noise, _DYNAMIC_RANGE * amplitude.max())
        name = "the reference" if is_reference else pulses.name
        peak = np.argmax((piece**2).sum(axis=0))
        if is_reference and weights[peak] == 0:
            raise InputError(
                f"Expected the window to hold the reference pulse, found that at "
                f"{pulses.times[peak]:.6g} ps, outside it. Widen --window."
            )
        if not (amplitude > floor).any():
            raise InputError(f"Expected a pulse in {name}, found only noise. Check the file.")
        frequencies = np.fft.rfftfreq(pulses.samples, abs(pulses.step))[inner]
        return cls(frequencies, amplitude, floor, name)

    @property
    def span(self) -> Array:
        """The frequencies around the peak, up to where the signal ends for more than a line."""
        strong = np.flatnonzero(self.amplitude > self.floor)
        runs = np.split(strong, np.flatnonzero(np.diff(self.frequencies[strong]) > 0.15) + 1)
        run = max(runs, key=lambda run: self.amplitude[run].max())
        return self.frequencies[run[0] : run[-1] + 1]

    def has_signal(self, frequencies: Array) -> Array:
        """Whether each frequency stands clear of the noise."""
        return self._at(frequencies) > self.floor

    def choose(self, frequencies: ArrayLike | None) -> Array:
        """Check the frequencies that were asked for, or take up to five round, strong ones."""
        if frequencies is None:
            strong = max(self.amplitude.max() / 2, self.floor)
            for hundredths in (1, 2, 5, 10, 25, 50, 100, 200, 500, 1000):
                grid = np.arange(hundredths, 100 * self.frequencies[-1], hundredths) / 100
                if 1 <= len(chosen := grid[self._at(grid) > strong]) <= 5:
                    return chosen
            return self.frequencies[[self.amplitude.argmax()]]
        chosen = finite_array(frequencies, "frequencies").ravel()
        for frequency in chosen.tolist():
            positive_number(frequency, "each frequency")
        # `transform` names the Nyquist limit.
        weak = ~self.has_signal(chosen) & (chosen < self.frequencies[-1] + self.frequencies[0] / 2)
        if weak.any():
            raise InputError(
                f"Expected frequencies at which {self.name} has signal, about {self.span[0]:.2g} "
                f"to {self.span[-1]:.2g} THz, found only noise at {chosen[weak][0]:g} THz. "
                "Choose another."
            )
        return chosen

    def _at(self, frequencies: Array) -> Array:
        return np.interp(frequencies, np.append(0, self.frequencies), np.append(0, self.amplitude))
