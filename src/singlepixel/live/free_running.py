"""Cut raw samples that have no trigger and no known period, a whole image at a time."""

import warnings
from dataclasses import replace

import numpy as np

from singlepixel.errors import Array, InputError
from singlepixel.lab.doubts import BESIDE, OUTSIDE
from singlepixel.lab.segmentation import Segmented, TraceWarning, segment
from singlepixel.live.edges import Warn, has_landmark, is_shifted
from singlepixel.live.wiring import Wiring
from singlepixel.patterns.patterns import Patterns

_MOST_HELD = 2**24  # samples
_MARGIN = 24  # frames on each side of a run, from which `segment` tells where it starts and ends
_PATIENCE, _USUAL_PERIOD = 4, 100  # images without one found, and samples a frame until known
_GROWTH = 1.1  # of the samples held, between one attempt and the next
# A stretch of a loop always has frames beside its runs.
_EXPECTED_DOUBTS = BESIDE, OUTSIDE


class FreeCutter:
    """Gives `segment` the samples since the last image, each time that they may hold another."""

    def __init__(self, patterns: Patterns, wiring: Wiring, warn: Warn) -> None:
        if patterns.kind == "scan":
            raise InputError("Expected --trigger or --period for the raw samples of a scan.")
        self._white = patterns.forward(np.ones(patterns.shape)).real
        if not wiring.has_sync and not has_landmark(self._white):
            raise InputError(
                "Expected patterns with an all-on frame, which shows where an image begins, found "
                "none. Pass --sync or --trigger, or cut the finished trace with `segment`."
            )
        self._patterns, self._warn = patterns, warn
        self._has_sync, self._invert = wiring.has_sync, wiring.invert
        self.period: float | None = None
        self._blocks: list[Array] = []
        self._held, self._due, self._syncs = 0, 0.0, np.empty(0, int)
        self._used = 0  # samples held that belong to the last image

    def __call__(
        self, signal: Array, trigger: Array, syncs: Array, *, last: bool = False
    ) -> tuple[Array, Array]:
        """As `Cutter`: flat readings, and the indices of those that begin an image."""
        self._syncs = np.r_[self._syncs, syncs + self._held]
        self._blocks.append(signal)
        self._held += len(signal)
        runs, frames = [], self._patterns.frame_count
        while self._held and (last or self._held >= min(self._due, _MOST_HELD)):
            self._blocks = [np.concatenate(self._blocks)]
            try:
                cut = self._cut(last)
            except InputError as error:
                is_full = self._held >= _MOST_HELD
                is_late = self._held > _PATIENCE * frames * (self.period or _USUAL_PERIOD)
                if is_full or is_late or (last and self.period is None):
                    self._warn(f"Found no image in the last {self._held:,} samples. {error}")
                self._forget(self._held // 2 if is_full else 0)
                self._due = _GROWTH * self._held
                break
            runs.append(cut.readings.ravel())
            self.period, self._invert = cut.period, cut.inverted
            self._due = (frames + 2 * _MARGIN) * cut.period
            self._syncs, self._used = self._syncs[1:], int(cut.windows.max())
            self._forget(int(self._used - min(_MARGIN, frames / 4) * cut.period))
        readings = np.concatenate([np.empty(0), *runs])
        return readings, np.arange(0, len(readings), frames)

    def _cut(self, last: bool) -> Segmented:
        """The whole runs in the samples held, or an InputError that says why there are none."""
        frames, samples = self._patterns.frame_count, self._blocks[0]
        start = int(self._syncs[0]) if len(self._syncs) else None
        if self._has_sync and start is None:
            raise InputError("No sync marker came.")
        if start is not None and self.period:  # or a long backlog would be read for each image
            samples = samples[: start + int(1.1 * (frames + _MARGIN) * self.period)]
        if len(samples) < 0.9 * frames * (self.period or 0):
            raise InputError("The run is not whole.")
        if (missing := np.isnan(samples)).any() and not missing.all():
            self._warn("Missing samples were filled in from their neighbours.")
            known = np.flatnonzero(~missing)
            samples[missing] = np.interp(np.flatnonzero(missing), known, samples[known])
        with warnings.catch_warnings(action="ignore", category=TraceWarning):
            cut = segment(
                samples,
                self._patterns,
                period=self.period,
                start=start,
                invert=self._invert,
                average=False,
            )
        kept = self._true_runs(cut)
        doubts = [doubt for doubt in cut.doubts if not doubt.startswith(_EXPECTED_DOUBTS)]
        # All later images go by the first. In samples too few for a run at the true period, a
        # harmonic of it would be taken.
        is_clear = not doubts and len(samples) > 2.1 * frames * cut.period
        if not kept.any() or not (is_clear or last or self.period):
            raise InputError("If the patterns are being shown, pass --trigger or --period.")
        for doubt in doubts:
            self._warn(doubt)
        return replace(cut, readings=cut.readings[kept], windows=cut.windows[kept])

    def _true_runs(self, cut: Segmented) -> Array:
        """`segment` places a run even in samples that hold none, such as those of a pause."""
        noise = np.inf if cut.noise_std is None else np.median(cut.noise_std)
        is_lit = cut.readings.std(axis=1) > 2 * noise
        if self._has_sync:  # once the clock is known, the marker can be trusted in the dark too
            return is_lit | bool(self.period)
        in_step = [has_landmark(run) and not is_shifted(run, self._white) for run in cut.readings]
        return is_lit & in_step & (cut.windows[:, 0].mean(axis=1) > self._used)

    def _forget(self, count: int) -> None:
        self._blocks, self._held = [self._blocks[0][count:]], self._held - count
        self._syncs, self._used = self._syncs[self._syncs >= count] - count, self._used - count
