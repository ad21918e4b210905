"""The times at which frames start, from samples that come a block at a time."""

from collections import deque
from collections.abc import Callable

import numpy as np

from singlepixel.errors import Array
from singlepixel.lab.runs import better_start
from singlepixel.lab.samples import crossings
from singlepixel.lab.triggers import MOST_LOST, SPARE

Warn = Callable[[str], None]


def is_shifted(readings: Array, white: Array) -> bool:
    """Whether an image's readings match those of a `white` scene far better at another start."""
    size = len(readings)
    start = better_start(np.tile(readings, 2), white, np.array([0, size]))
    return start is not None and start % size > 0


def has_landmark(readings: Array) -> bool:
    """Whether some step stands far above the others, as that of the all-on frame does."""
    steps = np.abs(np.diff(readings, append=readings[0]))
    return bool(steps.max() > 12 * np.median(steps))


class Edges:
    """Where a two-level channel goes high, and where it goes low.

    Without `levels`, they are the extremes so far, once those stand clear of the noise. That suits
    a sync channel, whose first pulse may be long in coming.
    """

    def __init__(self, levels: tuple[float, float] | None = None) -> None:
        self._fixed, self._levels = levels is not None, levels or (np.inf, -np.inf)
        self._last: float | None = None
        self._noise = 0.0

    def __call__(self, values: Array) -> tuple[Array, Array]:
        """The indices of the rising edges and of the falling ones."""
        none = np.empty(0, int)
        if not len(values):
            return none, none
        values = np.r_[float(values[0]) if self._last is None else self._last, values.astype(float)]
        low, high = self._levels
        if not self._fixed:
            low, high = np.fmin.reduce(values, initial=low), np.fmax.reduce(values, initial=high)
            self._levels = low, high
            if len(values) > 16:
                self._noise = float(np.median(np.nan_to_num(np.abs(np.diff(values[:1024])))))
        if not high - low > 16 * self._noise:
            self._last = values[-1]
            return none, none
        under, over = 0.65 * low + 0.35 * high, 0.35 * low + 0.65 * high
        if self._last is None and not self._fixed:  # a pulse may be there from the first sample
            values[0] = low
        rising, falling = crossings(values, under, over)
        # A sample between the thresholds says nothing of the state, so the last clear one is kept.
        is_high = (values[0] > over) + len(rising) - len(falling) > 0
        self._last = high if is_high else low
        return rising - 1, falling - 1


class Grid:
    """Frames of a known `period`, counted from the sample `origin` and from each sync pulse."""

    def __init__(self, period: float, origin: float) -> None:
        self.period, self._origin, self._count = period, origin, 0

    def __call__(self, pulses: Array, syncs: Array, end: int) -> tuple[Array, Array]:
        """The frames that start before the sample `end`, and which of them begin an image."""
        starts, firsts = [], []
        for number, until in enumerate([*syncs, end]):
            # A sync pulse that comes within half a frame takes that frame's place.
            count = max(int(np.ceil((until - self._origin) / self.period - 0.5)), self._count)
            frames = np.arange(self._count, count)
            starts.append(self._origin + frames * self.period)
            firsts.append(frames == 0)
            self._origin, self._count = (until, 0) if number < len(syncs) else (self._origin, count)
        return np.concatenate(starts), np.concatenate(firsts)


class Counter:
    """Frames from trigger pulses, numbered by time so that a lost pulse shifts nothing.

    A silence that cannot be told from lost pulses goes to `warn`.
    """

    def __init__(self, period: float, frames: int, warn: Warn, *, is_steady: bool) -> None:
        self.period, self._frames, self._warn, self._is_steady = period, frames, warn, is_steady
        self.restored = self.ignored = 0
        self._last: float | None = None
        self._count = 0  # frames since an image is known to have begun
        self._loops: bool | None = None  # whether images follow one another without a pause
        self._waiting, self._has_sync = np.empty(0), False
        self._syncs: deque[float] = deque(maxlen=2**16)

    def __call__(self, pulses: Array, syncs: Array, end: int) -> tuple[Array, Array]:
        """The frames' starts, and which of them begin an image."""
        self._syncs.extend(syncs.tolist())
        self._has_sync |= bool(len(syncs))
        # A frame's sync pulse may come a little after its trigger, and so in the next block.
        pulses = np.concatenate([self._waiting, pulses])
        pulses, self._waiting = np.split(pulses, [np.searchsorted(pulses, end - self.period / 2)])
        starts: list[float] = []
        firsts: list[bool] = []
        shortest = (0.75 if self._is_steady else 0.5) * self.period - 0.5
        for pulse in pulses.tolist():
            last = pulse - self.period if self._last is None else self._last
            if pulse - last < shortest:
                self.ignored += 1
                continue
            lost, is_first = 0, False
            if self._is_steady and pulse - last > 1.5 * self.period:
                lost, is_first = self._explain((pulse - last) / self.period)
            elif self._count and self._count % self._frames == 0:
                self._loops = True
            self.restored += lost
            for step in range(1, lost + 2):
                start = last + (pulse - last) * step / (lost + 1)
                while self._syncs and self._syncs[0] < start + self.period / 2:
                    self._syncs.popleft()
                    is_first = True
                starts.append(start)
                firsts.append(is_first)
                self._count, is_first = 1 if is_first else self._count + 1, False
            self._last = pulse
        return np.array(starts), np.array(firsts, bool)

    def _explain(self, silence: float) -> tuple[int, bool]:
        """How many pulses a silence of so many frames lacks, and whether an image begins next."""
        lost, owed = round(silence) - 1, -self._count % self._frames
        on_the_clock = lost <= MOST_LOST and abs(silence - lost - 1) <= 0.3 + 1 / self.period
        if on_the_clock and (lost <= owed or self._loops):
            if not self._has_sync:
                self._warn(
                    "Lost trigger pulses were restored by their times. If the rig held a frame "
                    "instead, later readings are shifted: pass --sync."
                )
            return lost, False
        if on_the_clock and self._loops is None and lost <= SPARE:
            self._warn(
                f"{lost} trigger pulses are missing between two images, and were taken as lost. "
                "If the rig pauses there, later readings are shifted: pass --sync."
            )
            return lost, False
        if not owed and not self._loops:
            self._loops = False
        elif 0 < owed <= SPARE and not self._loops:
            self._warn(f"An image ended {owed} trigger pulses short, and was set aside.")
            return 0, True
        else:
            self._warn(
                f"The trigger was silent for {silence:.1f} frames after frame "
                f"{self._frames - owed - 1}, which was taken as a pause. If frames were shown "
                "meanwhile, the readings are shifted until the next sync marker."
            )
        return 0, False
