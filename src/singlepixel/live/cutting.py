"""Cut raw samples into readings as they come."""

from math import prod

import numpy as np

from singlepixel.errors import Array
from singlepixel.lab.clock import Slots
from singlepixel.lab.period import SHORTEST_PERIOD
from singlepixel.lab.samples import moments
from singlepixel.lab.triggers import MOST_LOST, local_period
from singlepixel.lab.windows import Windows, find_windows
from singlepixel.live.edges import Counter, Edges, Grid, Warn
from singlepixel.live.wiring import LONGEST_PERIOD, Wiring
from singlepixel.patterns.patterns import Patterns

_LEARNT_FROM = 128  # frames
_MOST_HELD = 8 * LONGEST_PERIOD  # samples, while the frames are being looked for
_GAPS_AVERAGED = 32


class Cutter:
    """Learns the period and the settled part of a frame from the first frames, as `segment` would.

    It needs a trigger or a known period. `warn` is given each doubt as a sentence.
    """

    def __init__(self, patterns: Patterns, wiring: Wiring, warn: Warn) -> None:
        self._frames, self._wiring, self._warn = prod(patterns.readings_shape), wiring, warn
        self.clock: Counter | Grid | None = None
        self._windows, self._trigger = Windows((0, 1), None, False), Edges()
        self._offset = 0  # the number of the first sample held
        self._signal, self._pulses, self._syncs = np.empty((3, 0))
        self._starts, self._firsts, self._gaps = np.empty(0), np.empty(0, bool), np.empty(0)

    @property
    def period(self) -> float | None:
        """In samples, once it is known."""
        return self.clock.period if self.clock else None

    def __call__(
        self, signal: Array, trigger: Array, syncs: Array, *, last: bool = False
    ) -> tuple[Array, Array]:
        """The readings that these samples finish, and the indices of those that begin an image.

        `trigger` is empty where there is none, and `syncs` are indices into the samples. With
        `last`, no more samples will come.
        """
        first = self._offset + len(self._signal)
        self._signal = np.concatenate([self._signal, signal])
        end, syncs = first + len(signal), syncs + first
        if self.clock is None:
            self._syncs = syncs = np.concatenate([self._syncs, syncs])
            self._pulses = np.r_[self._pulses, np.nan_to_num(trigger, posinf=0, neginf=0)]
            pulses = self._learn(last)
            if self.clock is None:
                return np.empty(0), np.empty(0, int)
        else:
            pulses = self._edges(trigger) + first
        starts, firsts = self.clock(pulses, syncs, end)
        self._starts = np.concatenate([self._starts, starts])
        self._firsts = np.concatenate([self._firsts, firsts])
        return self._measure(self.clock.period, end, last)

    def _edges(self, trigger: Array) -> Array:
        (rising, falling), edge = self._trigger(trigger), self._wiring.edge
        if edge == "both":
            return np.union1d(rising, falling)
        return rising if edge == "rising" else falling

    def _learn(self, last: bool) -> Array:
        """Set the clock and the windows, if enough frames are held. Returns the pulses so far."""
        wiring, held = self._wiring, len(self._signal)
        is_full, enough = held >= _MOST_HELD, max(min(self._frames, _LEARNT_FROM), 3)
        wanted = 3 if last or is_full else enough
        starts = pulses = self._first_pulses(wanted)
        if wiring.period:
            begin = self._syncs[:1] - self._offset if wiring.has_sync else np.zeros(1)
            starts = (begin[:, None] + wiring.period * np.arange(enough)).ravel()
            starts = starts[starts + wiring.period <= held + 0.5]
        if len(starts := starts[:enough]) < wanted:
            if is_full or (last and held):
                lacking = "frames after a sync marker" if wiring.period else "trigger pulses"
                self._warn(f"Found no {lacking} in {held:,} samples.")
            if is_full:
                self._forget(self._offset + held - _MOST_HELD // 2)
            return pulses
        self.clock = (
            Grid(wiring.period, self._offset + starts[0])
            if wiring.period
            else self._counter(starts)
        )
        self._windows = Windows(wiring.window or (0, 1), None, bool(wiring.invert))
        if wiring.window is None and self.clock.period >= SHORTEST_PERIOD:
            count = len(starts) - 1  # the last frame's samples may not all be here yet
            slots = Slots(starts[:-1], np.full(count, self.clock.period), np.ones(count, bool))
            signal = np.nan_to_num(self._signal[: int(starts[-1]) + 1])
            self._windows = find_windows(signal, slots, wiring.invert)
        self._pulses = self._syncs = np.empty(0)
        return pulses + self._offset

    def _counter(self, pulses: Array) -> Counter:
        period = np.median(local_period(pulses))
        ratios = np.diff(pulses) / period
        is_steady = bool(np.mean(np.abs(ratios - ratios.round()) < 0.15 + 1 / period) > 0.9)
        if not is_steady:
            period = np.quantile(np.diff(pulses), 0.02)
            if not self._wiring.has_sync:
                self._warn("The trigger is uneven, so a lost pulse cannot be seen. Pass --sync.")
        return Counter(float(period), self._frames, self._warn, is_steady=is_steady)

    def _first_pulses(self, wanted: int) -> Array:
        """The pulses in the samples held; none if the trigger shows only noise so far."""
        trigger = self._pulses
        if len(trigger) < 2 * wanted:
            return np.empty(0)
        rank = min(wanted // 2, 8)  # not the extremes, so that a spike does not set the levels
        low, high = np.partition(trigger, [rank, -rank - 1])[[rank, -rank - 1]]
        self._trigger = Edges((low, high))
        pulses = self._edges(trigger).astype(float)
        if len(pulses) < 2:
            return np.empty(0)
        # Noise crosses any threshold too, but at random times, and hum lingers between levels.
        short, usual = np.quantile(np.diff(pulses[:_LEARNT_FROM]), [0.1, 0.5])
        between = np.mean(np.abs(trigger - (low + high) / 2) < 0.15 * (high - low))
        if usual < 8:
            is_trigger = usual >= SHORTEST_PERIOD and short >= 0.7 * usual - 0.25
        else:
            is_trigger = between < 0.15 and short >= 0.45 * usual
        if not is_trigger:
            return np.empty(0)
        # A recording that the first pulse started holds that pulse without its edge.
        is_high = trigger[0] > (low + high) / 2
        began_in_pulse = {"rising": is_high, "falling": not is_high}.get(self._wiring.edge, True)
        return np.r_[0, pulses] if began_in_pulse and abs(pulses[0] - usual) <= 1.5 else pulses

    def _measure(self, period: float, end: int, last: bool) -> tuple[Array, Array]:
        lit, dark, inverted = self._windows
        reach = sum(lit) / 2 if last else max(lit[1], dark[1] if dark else 0)
        ready = np.searchsorted(self._starts + reach * period, end + 0.5)
        starts, self._starts = np.split(self._starts, [ready])
        firsts, self._firsts = np.split(self._firsts, [ready])

        def means(span: tuple[float, float]) -> Array:
            # Rounded before the offset is taken away, so that blocks of any size round alike.
            lows = np.floor(starts + span[0] * period + 0.5) - self._offset
            return _means(self._signal, lows, lows + (span[1] - span[0]) * period)

        readings = means(lit) if ready else np.empty(0)
        if dark and ready:
            gaps = means(dark)
            before = self._gaps if len(self._gaps) else np.full(_GAPS_AVERAGED - 1, gaps[0])
            gaps = np.concatenate([before, gaps])
            readings -= np.convolve(gaps, np.ones(_GAPS_AVERAGED), "valid") / _GAPS_AVERAGED
            self._gaps = gaps[1 - _GAPS_AVERAGED :]
        # Frames whose pulses were lost are known only when the next pulse comes.
        self._forget(int(min([end - (MOST_LOST + 2) * period, *self._starts[:1]]) - period))
        return -readings if inverted else readings, np.flatnonzero(firsts)

    def _forget(self, before: int) -> None:
        count = max(before - self._offset, 0)
        self._signal, self._pulses = self._signal[count:], self._pulses[count:]
        self._offset += count
        self._syncs = self._syncs[self._syncs >= self._offset]


def _means(signal: Array, lows: Array, highs: Array) -> Array:
    """Of each window, without its missing samples (NaN); NaN if it has no others."""
    if not (missing := np.isnan(signal)).any():
        return moments(signal, lows, highs).mean
    sums, shares = (moments(own, lows, highs).mean for own in (np.nan_to_num(signal), ~missing))
    return sums / np.where(shares, shares, np.nan)
