"""Follow the frame clock through a trace, as a lock-in amplifier would."""

from dataclasses import dataclass, field

import numpy as np
from scipy.fft import fft, fftfreq, next_fast_len
from scipy.ndimage import correlate1d, uniform_filter1d

from singlepixel.compute import in_threads
from singlepixel.errors import Array
from singlepixel.lab.period import Line, stretches, usual_range
from singlepixel.lab.samples import block_means

_BLOCK_FRAMES = 8
_WIDTHS = (3, 9, 27, 81)  # of the smoothing, in blocks
_LOCKED, _PRECISE = 10, 100  # signal-to-noise power ratios
_MOST_SEARCHED = 2**19  # points of spectra, over all the drifts that are tried


@dataclass(frozen=True)
class Slots:
    """The times at which frames could have been shown, idle time included.

    Attributes
    ----------
    starts, lengths : (slots,)
        In samples.
    seen : (slots,) of bool
        Whether a trigger pulse, or else the rhythm of the signal, was there to show each slot.
    ignored : array
        The samples of trigger pulses that fit no slot.
    """

    starts: Array
    lengths: Array
    seen: Array
    ignored: Array = field(default_factory=lambda: np.empty(0))

    def at(self, share: float) -> Array:
        """The sample that lies this share of the way through each slot."""
        return self.starts + share * self.lengths

    def within(self, samples: int, share: float) -> "Slots":
        """The slots for which that point lies inside a trace of so many samples."""
        kept = slice(*np.searchsorted(self.at(share), [0, samples]))
        return Slots(self.starts[kept], self.lengths[kept], self.seen[kept], self.ignored)


def follow_clock(signal: Array, line: Line) -> Slots:
    """Slots over the whole trace, at the drifting phase of `line`."""
    phasors, block = _demodulate(signal, line)
    count = np.arange(len(phasors))
    phase, quality = _lock(phasors, _even_drift(phasors))
    if np.mean(quality >= _PRECISE) < 0.98:
        rival = _lock(phasors, np.cumsum(_turns(phasors)))
        if np.log1p(rival[1]).mean() > 1.02 * np.log1p(quality).mean():
            phase, quality = rival
    locked = quality >= _LOCKED
    times = np.r_[-block, (count + 0.5) * block, len(signal) + block]
    ends = np.polyval(np.polyfit(times[1:-1], phase, min(len(phase) - 1, 1)), times[[0, 1, -2, -1]])
    phase = np.r_[phase[0] + ends[0] - ends[1], phase, phase[-1] + ends[3] - ends[2]]
    cycles = times / line.period + phase / (2 * np.pi)
    edges = np.interp(np.arange(np.ceil(cycles[0]), cycles[-1]), cycles, times)
    edges = edges[(edges > -2 * line.period) & (edges < len(signal) + 2 * line.period)]
    seen = locked[np.clip(edges[:-1] / block, 0, len(locked) - 1).astype(int)]
    return Slots(edges[:-1], np.diff(edges), seen)


def _even_drift(phasors: Array) -> Array:
    """The parabola of phase along which the phasors add up best.

    The line's frequency is known only to a bin, and may drift: too coarse for long averages.
    """
    count, size = np.arange(len(phasors)), next_fast_len(4 * len(phasors))
    # Bends a radian apart at the ends. Long traces get few, and leave more drift to `_turns`.
    most = int(min(len(count) / 4, _MOST_SEARCHED / size / 2))
    bow, best = (2 * count / len(count) - 1) ** 2, (0.0, 0.0 * count)
    noise = np.sum(np.abs(np.diff(phasors)) ** 2) / 2  # its power in a bin
    for bend in range(-most, most + 1):
        spectrum = np.abs(fft(phasors * np.exp(-1j * bend * bow), size))
        # A steady clock is likelier, so a bend must earn its place.
        if (height := spectrum.max() ** 2 - (5 * noise if bend else 0)) > best[0]:
            best = height, bend * bow + 2 * np.pi * fftfreq(size)[spectrum.argmax()] * count
    return best[1]


def _turns(phasors: Array) -> Array:
    """The phase gained from block to block, which a drifting rate makes too uneven to average.

    Where it drowns in noise, its trend is carried on.
    """
    count, width = np.arange(len(phasors)), _WIDTHS[2]
    products = phasors * np.roll(phasors, 1).conj()
    mean, power = _smooth(products, width), _smooth(np.abs(products) ** 2, width)
    clear = np.abs(mean) ** 2 * 1.5 * width > 15 * power.clip(1e-12 * power.max())
    if clear.sum() < 2:
        return np.zeros(len(phasors))
    turns = np.unwrap(np.angle(mean[clear]))
    trend = np.polyval(np.polyfit(count[clear], turns, 1), count)
    return trend + _smooth(np.interp(count, count[clear], turns - trend[clear]), width)


def _lock(phasors: Array, guess: Array) -> tuple[Array, Array]:
    """The phase of each phasor, from averages along a `guess`, and its signal-to-noise ratio."""
    count = np.arange(len(phasors))

    def refine(phase: Array) -> tuple[Array, Array, Array]:
        mean, quality = _adaptive_mean(phasors * np.exp(-1j * phase))
        locked = quality >= min(_LOCKED, quality.max())
        turn = np.interp(count, count[locked], np.unwrap(np.angle(mean[locked])))
        return phase + turn, quality, locked

    phase, _, locked = refine(guess)
    # Beyond the ends of a run there is only noise, so the run's own trend must carry on there.
    weights = _smooth(np.abs(phasors) ** 2, 3).clip(0) * locked
    weights = np.minimum(weights / (np.median(weights[weights > 0]) if weights.any() else 1), 1)
    return refine(guess + _local_line(phase - guess, weights**2 + 1e-9))[:2]


def _local_line(values: Array, weights: Array) -> Array:
    """At each point, the weighted straight line through its neighbours."""
    x = np.arange(-16.0, 17.0)
    taper = 17 - np.abs(x)
    w0, w1, w2, v0, v1 = (
        correlate1d(series, taper * x**power, mode="constant")
        for series, powers in ((weights, (0, 1, 2)), (weights * values, (0, 1)))
        for power in powers
    )
    w2 = w2 + 0.01 * w0
    return (w2 * v0 - w1 * v1) / (w0 * w2 - w1**2)


def _demodulate(signal: Array, line: Line) -> tuple[Array, int]:
    """The line's complex amplitude in each block of a few frames, and a block's samples."""
    size = max(int(line.period / 6), 1)
    points = min(round(_BLOCK_FRAMES * line.period / size), len(signal) // size)
    block = points * size

    def series(means: Array) -> Array:
        return np.abs(np.diff(means, prepend=means[..., :1])) if line.in_steps else means

    limits = usual_range(series(stretches(signal, size)))
    carrier = np.exp(-2j * np.pi * np.arange(points) * size / line.period)
    table = (carrier - carrier.mean()).view(float).reshape(-1, 2)
    blocks = max(2**16 // points, 1)

    def work(first: int) -> Array:
        means = block_means(signal[first * block : (first + blocks) * block], size)
        values = np.clip(series(means[: len(means) // points * points]), *limits)
        return (values.reshape(-1, points) @ table).view(complex)[:, 0]

    phasors = np.concatenate(list(in_threads(work, range(0, len(signal) // block, blocks))))
    return phasors * np.exp(-2j * np.pi * np.arange(len(phasors)) * block / line.period), block


def _smooth(values: Array, width: int) -> Array:
    return uniform_filter1d(uniform_filter1d(values, width), width)


def _adaptive_mean(phasors: Array) -> tuple[Array, Array]:
    """The shortest local mean that stands clear of the noise, and its signal-to-noise ratio."""
    power = np.abs(np.diff(phasors, prepend=phasors[0])) ** 2 / 2
    noise = _smooth(power, _WIDTHS[1]).clip(0) + 1e-12 * np.abs(phasors).max() ** 2 + 1e-300
    best, quality = np.zeros_like(phasors), np.zeros(len(phasors))
    for width in _WIDTHS:
        mean = _smooth(phasors, width)
        ratio = np.abs(mean) ** 2 / np.maximum(noise, _smooth(power, width)) * 1.5 * width
        # A longer mean that points elsewhere has smoothed a real turn away.
        turn = np.angle(mean * best.conj())
        agrees = (quality < 2 * _LOCKED) | (turn**2 * quality < 4)
        better = (quality < _PRECISE) & (ratio > quality) & agrees
        best, quality = np.where(better, mean, best), np.where(better, ratio, quality)
    return best, quality
