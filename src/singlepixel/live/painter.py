"""Draws the newest image on a thread of its own, and skips those that it has no time for."""

import base64
import time
from collections import deque
from threading import Condition, Thread
from typing import Any, NamedTuple

import numpy as np

from singlepixel.errors import Array, InputError, require_choice
from singlepixel.live.edges import Warn, has_landmark, is_shifted
from singlepixel.live.video import Video, gradient
from singlepixel.patterns.patterns import Patterns
from singlepixel.plots import grey_levels
from singlepixel.result import Result
from singlepixel.solvers.registry import Options

_OFFERED = ("auto", "tv", "gaussian", "patch", "inverse", "dgi")
_PATIENCE = 2.0  # seconds for which a finished image stays before previews of the next replace it


class Job(NamedTuple):
    """An image's readings, or with `is_preview` the first of them, flat."""

    readings: Array
    arrived: float
    is_preview: bool = False
    by_columns: bool = False


class Picture(NamedTuple):
    """A result, and what the page shows of it."""

    result: Result
    view: dict[str, Any]


class Painter:
    """Holds one waiting job at most, so a slow method costs pictures and nothing else."""

    def __init__(
        self, patterns: Patterns, method: str, settings: dict[str, Any], warn: Warn
    ) -> None:
        self._patterns, self._warn = patterns, warn
        self._settings, self._first = {"check": True} | settings, method
        self.methods = list(dict.fromkeys((method, *_OFFERED)))
        self._prepare(method)
        self.method = self.wanted = method
        self.picture: Picture | None = None
        self.drawn = 0
        self._times: deque[float] = deque(maxlen=32)
        self._job: Job | None = None
        self._last: Job | None = None
        self._changed, self._ending = Condition(), False
        self._finished, self._previewed = -np.inf, 0
        self._fit: dict[str, Any] = {"r2": None, "fits": None}
        self._white = patterns.forward(np.ones(patterns.shape)).real
        self._thread = Thread(target=self._run, daemon=True)
        self._thread.start()

    @property
    def rate(self) -> float | None:
        """Finished pictures a second, of late. It falls when they stop coming."""
        times = list(self._times)
        if len(times) < 2:
            return None
        gaps = len(times) - 1
        return min(gaps / (times[-1] - times[0] + 1e-9), len(times) / (time.monotonic() - times[0]))

    def offer(self, job: Job) -> None:
        """Replace the waiting job. A preview waits its turn, and only if it shows more."""
        with self._changed:
            if job.is_preview:
                usable = self._video.previews.usable(len(job.readings), by_columns=job.by_columns)
                is_waiting = self._job is not None and not self._job.is_preview
                if is_waiting or usable == self._previewed:
                    return
                if time.monotonic() < self._finished + _PATIENCE:
                    return
                self._previewed = usable
            else:
                self._finished, self._previewed = time.monotonic(), 0
            self._job = job
            self._changed.notify()

    def choose(self, method: str) -> None:
        """Change the method, and draw the last image again with it."""
        require_choice(method, "method", self.methods)
        with self._changed:
            self.wanted = method
            self._changed.notify()

    def close(self, patience: float | None) -> None:
        """Draw what is waiting, for at most `patience` seconds, and end."""
        with self._changed:
            self._ending = True
            self._changed.notify()
        self._thread.join(patience)

    def _prepare(self, method: str) -> None:
        # A method's own options belong to the one that they were given with.
        settings = {
            name: value
            for name, value in self._settings.items()
            if method == self._first or name not in Options.__annotations__
        }
        self._video = Video(self._patterns, method, **settings)

    def _run(self) -> None:
        while True:
            with self._changed:
                self._changed.wait_for(
                    lambda: self._job or self._ending or self.wanted != self.method
                )
                job, self._job, wanted = self._job, None, self.wanted
            if job is None and self._ending:
                return
            try:
                if wanted != self.method:
                    self._prepare(wanted)
                    self.method = wanted
                if job := job or self._last:
                    self._draw(job)
            except Exception as error:  # whatever a method does, the recording must go on
                cause = error if isinstance(error, InputError) else repr(error)
                self._warn(f"No picture from `{wanted}`: {cause}")
                if self.wanted == wanted:
                    self.wanted = self.method

    def _draw(self, job: Job) -> None:
        is_new, self._last = job is not self._last, job
        if job.is_preview:
            result = self._video.previews(job.readings, by_columns=job.by_columns)
        else:
            result = self._video.next(job.readings)
        if result is None:
            return
        if result.r2 is not None:
            self._judge(result, job.readings)
        view = _view(result) | self._fit
        view["preview"] = job.is_preview
        view["delay"] = time.monotonic() - job.arrived
        if self.picture and not is_new:
            view["delay"] = self.picture.view["delay"]
        if is_new and not job.is_preview:
            self.drawn += 1
            self._times.append(time.monotonic())
        self.picture = Picture(result, view)

    def _judge(self, result: Result, readings: Array) -> None:
        self._fit = {"r2": result.r2, "fits": result.fits}
        if result.fits is False:
            self._warn(
                "Some images' readings do not fit the patterns. They may be out of step (pass "
                "--sync or --marker), of another order or coding, or too noisy."
            )
        is_plain = readings.ndim == 1 and np.isrealobj(readings) and np.isfinite(readings).all()
        # Without a landmark, as in the dark, some step of the noise always matches best.
        if is_plain and has_landmark(readings) and is_shifted(readings, self._white):
            self._warn(
                "Some images do not begin with the first frame's signal, so the readings seem out "
                "of step. Pass --sync or --marker."
            )


def _view(result: Result) -> dict[str, Any]:
    image = result.image
    is_complex = np.iscomplexobj(image)
    shown = np.abs(image) if is_complex else image
    phase = np.rint(np.angle(image) * 128 / np.pi).astype(int) % 256 if is_complex else None
    saturated = result.details.get("corrections", {}).get("saturated")
    size = np.sqrt(np.mean(shown**2))
    return {
        "height": image.shape[0],
        "width": image.shape[1],
        "amplitude": _encoded(grey_levels(shown)),
        "phase": None if phase is None else _encoded(phase),
        "range": [float(shown.min()), float(shown.max())],
        "method": result.method,
        "noise": float(result.noise_std),
        "saturation": None if saturated is None else float(np.mean(saturated)),
        "focus": float(100 * np.sqrt(np.mean(gradient(shown) ** 2)) / size) if size else 0.0,
    }


def _encoded(levels: Array) -> str:
    return base64.b64encode(levels.astype(np.uint8).tobytes()).decode()
