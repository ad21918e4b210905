"""What a run of patterns reveals about the rig, whatever the scene."""

from functools import cached_property

import numpy as np

from singlepixel.errors import Array
from singlepixel.lab.drift import fit_trend, scatter
from singlepixel.lab.screening import screen
from singlepixel.patterns.matrix import MatrixOperator
from singlepixel.patterns.patterns import Patterns

_FEWEST = 32  # patterns, from which their statistics mean something


class Witnesses:
    """Dark frames, a frame that is shown again and again, and a series that should be steady.

    That series is the sum over each pattern's frames. With one frame a pattern it is the reading
    over the frame's brightness, for families in which that hardly depends on the frame.
    """

    def __init__(self, patterns: Patterns) -> None:
        operator, coding = patterns.operator, patterns.coding
        self.steps = coding.frames_per_pattern
        self.any = self.hides_offset = False
        rows = operator.matrix if isinstance(operator, MatrixOperator) else None
        lights = (
            coding.offset > 0
            if rows is None
            else not operator.is_complex and (coding.offset > 0 or rows.min() >= 0)
        )
        if patterns.kind == "scan" or not lights or patterns.coding.name.startswith("steps"):
            return
        self.any = True
        brightness = patterns.forward(np.ones(patterns.shape)) / operator.pixels
        self.dark_frames = brightness < 1e-12 * brightness.max()
        totals = operator.forward(np.ones(patterns.shape))[:: coding.rows_per_pattern]
        self.all_on = np.isclose(totals, operator.pixels)
        self.all_on_shares = (
            (coding.offset + np.real(coding.slopes)) / coding.offset / self.steps
            if coding.offset
            else 1.0
        )
        self._brightness = np.where(self.dark_frames, 1, brightness)
        balanced = patterns.kind == "transform" or patterns.family.endswith("speckle")
        self._has_steady = len(patterns) >= _FEWEST and (self.steps > 1 or balanced)

        # Equal frames read the same from any scene, and others differ on a random one.
        marks = patterns.forward(np.random.default_rng(0).random(patterns.shape))
        marks = np.round(marks / (marks.max() or 1), 13)
        values, counts = np.unique(marks[~self.dark_frames], return_counts=True)
        self.repeated = marks == values[counts.argmax()] if counts.size else self.dark_frames
        shown = np.flatnonzero(self.repeated)
        if np.ptp(shown if shown.size else 0) < 0.7 * len(marks):
            self.repeated = np.zeros(len(marks), bool)
        if rows is not None and self.steps == 1 and not self.dark_frames.any():
            # Designed patterns light some pixels only, and their scenes are far from generic.
            light = rows.sum(axis=0)
            self.hides_offset = bool(
                len(rows) >= 4 * _FEWEST
                and patterns.prior is None
                and light.min() > 0.5 * light.mean()
                and rows.mean() > 0.3 * rows.max()
            )

    @cached_property
    def _screening(self) -> tuple[Array, tuple[int, ...], Array] | None:
        """The arguments of `screen`; None where these patterns have witnesses that it lacks."""
        dark = np.flatnonzero(self.dark_frames)
        if self.steps == 1 and (dark.size or self.all_on[0] or self.repeated.any()):
            return None
        if not self._has_steady and self.repeated.any():
            return None
        shares = 1 / self._brightness if self.steps == 1 else np.ones(len(self._brightness))
        return shares[: len(shares) * self._has_steady], (0,) * self.steps, dark

    def sound(self, readings: Array) -> Array:
        """Which of a batch are plainly without any fault that these witnesses can show."""
        sound = np.zeros(len(readings), bool)
        if self._screening is not None:
            screen(readings, *self._screening, sound)
        return sound

    def steady(self, levels: Array) -> Array | None:
        """One value a pattern, for (..., frames) without their offset; None if there is none."""
        if not self._has_steady:
            return None
        if self.steps == 1:
            return levels / self._brightness
        return levels.reshape(*levels.shape[:-1], -1, self.steps).sum(axis=-1)

    def dark_level(self, readings: Array, missing: Array) -> Array:
        """Each image's mean over its dark frames, where that stands clear of the noise."""
        kept = self.dark_frames & ~missing
        count = kept.sum(axis=1)
        level = (readings * kept).sum(axis=1) / np.maximum(count, 1)
        for i in np.flatnonzero(count):
            series = self.steady(readings[i]) if self.steps > 1 else readings[i, kept[i]]
            if series is None or len(series) < 2:
                # One dark reading: its noise would enter every other, so it must be large.
                level[i] *= abs(level[i]) > 0.02 * np.abs(readings[i]).mean()
            else:
                noise = scatter(np.diff(series)) / (2 * self.steps * count[i]) ** 0.5
                level[i] *= abs(level[i]) > max(3 * noise, 1e-9 * np.abs(readings[i]).max())
        return level

    def all_on_excess(self, readings: Array, missing: Array) -> float:
        """With one frame a pattern: twice a half-lit frame, less the all-on frame, at the start.

        That is the offset, where it is clear. One of over half the all-on reading shows clipping.
        """
        steady, kept = self.steady(readings), ~missing
        if (
            self.steps > 1
            or steady is None
            or not (self.all_on[0] and kept[0])
            or kept.sum() < _FEWEST
        ):
            return 0.0
        times, others = np.linspace(-1, 1, len(steady)), kept & ~self.all_on
        trend, is_drift = fit_trend(times[others], steady[others], times)
        excess = (trend[0] if is_drift else np.median(steady[others])) - readings[0]
        bound = 3 * np.quantile(np.abs(steady - trend)[others], 0.9) + 0.01 * abs(readings[0])
        return float(excess) if abs(excess) > bound else 0.0

    def too_low(self, deviation: Array, spread: float) -> Array:
        """Which patterns lost light, given each one's relative deviation from the trend."""
        low = deviation < -max(7 * spread, 0.08)
        if self.steps > 1:
            return low
        # A scene can darken a frame too, but then it brightens others as much.
        low &= deviation < -0.5
        is_the_scene = (
            np.abs(deviation[~low & ~self.all_on]).max(initial=0) > 0.3 or low.mean() > 0.05
        )
        return low & (not is_the_scene and (low.sum() > 1 or not self.all_on.any()))

    def piled_up(self, readings: Array) -> Array:
        """Readings that were clipped: they pile up at the largest value."""
        top = readings == readings.max(axis=1, keepdims=True)
        piled = np.zeros(readings.shape, bool)
        for i in np.flatnonzero(top.sum(axis=1) >= 2):
            if self.steps > 1 and (sums := self.steady(readings[i])) is not None:
                # Frames that all see the whole scene tie as well, but their sums are whole.
                hit = top[i].reshape(-1, self.steps).any(axis=1)
                beside = (
                    np.interp(np.flatnonzero(hit), np.flatnonzero(~hit), sums[~hit])
                    if not hit.all()
                    else sums
                )
                short = np.mean(beside - sums[hit])
                piled[i] = top[i] & (short > 3 * scatter(np.diff(sums)) + 1e-9 * abs(sums).max())
            elif self.steps == 1:
                values, counts = np.unique(readings[i], return_counts=True)
                # Without noise, ties come from the scene, and it leaves a gap below them.
                close = (
                    len(values) >= _FEWEST
                    and values[-1] - values[-2] < (values[-2] - values[-12]) / 2
                )
                piled[i] = top[i] & (close and counts[-1] >= 5 * counts[-9:-1].mean())
        return piled
