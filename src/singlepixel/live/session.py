"""A live run: one thread reads and records, another draws, and neither waits for the other."""

import re
import time
from collections.abc import Callable
from contextlib import suppress
from datetime import datetime
from itertools import count
from pathlib import Path
from threading import Event, Lock, Thread
from typing import Any

import numpy as np

from singlepixel.errors import Array, InputError, positive_number
from singlepixel.files import write_result
from singlepixel.live.assembly import Assembler
from singlepixel.live.channels import Channels
from singlepixel.live.edges import Counter
from singlepixel.live.painter import Job, Painter
from singlepixel.live.recording import Recording
from singlepixel.live.sources import Block, Listener, Source
from singlepixel.live.wiring import Wiring
from singlepixel.patterns.patterns import Patterns
from singlepixel.store import FilePath

_MOST_NOTES = 12


def dated_name(stem: str, *suffixes: str, folder: Path = Path()) -> Path:
    """A name with the time in it, at which there is no file with any of these suffixes."""
    dated = f"{stem}-{datetime.now():%Y%m%d-%H%M%S}"
    names = (folder / (f"{dated}-{number}" if number > 1 else dated) for number in count(1))
    free = next(name for name in names if not any(name.with_suffix(s).exists() for s in suffixes))
    return free.with_suffix(suffixes[0])


class Session:
    """Reads a source, records every reading, and keeps the newest picture ready.

    Parameters
    ----------
    source : Source
    patterns : Patterns
    method : str
    wiring : Wiring, optional
    output : path, optional
        The recording. Snapshots go beside it, or else in the current folder.
    duration : float, optional
        Seconds after which to stop.
    report : callable, optional
        Is given the first doubt of each kind.
    **settings
        Those of `prepare`.
    """

    def __init__(
        self,
        source: Source,
        patterns: Patterns,
        method: str = "auto",
        *,
        wiring: Wiring | None = None,
        output: FilePath | None = None,
        overwrite: bool = False,
        duration: float | None = None,
        report: Callable[[str], None] | None = None,
        **settings: Any,
    ) -> None:
        self._source, self._patterns, self._wiring = source, patterns, wiring or Wiring()
        self._duration = np.inf if duration is None else positive_number(duration, "the duration")
        self._output, self._overwrite, self._report = output, overwrite, report
        self._notes: dict[str, tuple[str, int]] = {}
        self._noting, self._saving = Lock(), Lock()
        self._assembler = Assembler(patterns, self._wiring.layout)
        self._channels = Channels(self._wiring, patterns, self._warn)
        self._level = settings.get("saturation")
        if self._wiring.is_raw and self._level is not None:  # a level of samples, not of readings
            positive_number(settings.pop("saturation"), "saturation")
        self.painter = Painter(patterns, method, settings, self._warn)
        self._recording: Recording | None = None
        self.written: list[Path] = []
        self.readings = self.images = self.set_aside = 0
        self._stop, self._deadline, self._seconds = Event(), np.inf, 0.0
        self._error: BaseException | None = None
        self._thread = Thread(target=self._run)

    def start(self) -> None:
        if self._output is not None:
            shape = self._assembler.shape
            self._recording = Recording(self._output, shape, overwrite=self._overwrite)
        self._thread.start()

    @property
    def is_reading(self) -> bool:
        return self._thread.is_alive()

    def should_stop(self) -> bool:
        """Whether it was stopped, failed or ran out of time. The input's end is none of these."""
        return self._stop.is_set() or time.monotonic() >= self._deadline

    def stop(self) -> None:
        """Ask it to take in what has arrived, and no more."""
        self._stop.set()

    def close(self) -> None:
        """Stop, and wait until the recording is whole. Raises what ended the run, if any."""
        patience = 3 if self.should_stop() or self.is_reading else None
        self._stop.set()
        while self.is_reading:
            with suppress(KeyboardInterrupt):  # a second Ctrl-C must not cut the recording short
                time.sleep(0.01)
        with suppress(KeyboardInterrupt):
            self.painter.close(patience)
        if self._error is not None:
            raise self._error

    def snapshot(self) -> list[Path]:
        """Save the picture on show under a new name: a PNG file, and the whole result."""
        if (picture := self.painter.picture) is None:
            raise InputError("There is no picture to save yet.")
        with self._saving:
            name = dated_name("snapshot", ".png", ".h5", folder=Path(self._output or "").parent)
            paths = [name, name.with_suffix(".h5")]
            for path in paths:
                write_result(path, picture.result)
        return paths

    def status(self) -> dict[str, Any]:
        """All that the page shows, but for the picture."""
        signal = np.nan_to_num(self._channels.signal)
        shown = np.abs(signal) if np.iscomplexobj(signal) else signal
        clipped = None
        if self._level is not None and len(signal):
            clipped = float(np.mean(np.abs(signal) >= self._level))
        with self._noting:
            notes = [_counted(*note) for note in self._notes.values()]
        return {
            "signal": shown.tolist(),
            "raw": self._wiring.is_raw,
            "clipped": clipped,
            "progress": len(self._assembler.unfinished) / self._assembler.size,
            "rate": self.painter.rate,
            "methods": self.painter.methods,
            "method": self.painter.wanted,
            "reading": self.is_reading,
            "recording": self._output and str(self._output),
            "readings": self.readings,
            "images": self.images,
            "drawn": self.painter.drawn,
            "notes": notes,
        }

    def summary(self) -> dict[str, str]:
        """Facts for a person, by name."""
        drawn, clock = self.painter.drawn, getattr(self._channels.cutter, "clock", None)
        facts = {
            "time": f"{self._seconds:.1f} s",
            "readings in": f"{self.readings}",
            "recorded": f"{self._recording.count if self._recording else 0}",
            "images": f"{self.images} whole, and {len(self._assembler.unfinished)} readings more",
            "pictures": f"{drawn} drawn, {self.images - drawn} skipped",
        }
        if self.set_aside:
            facts["set aside"] = f"{self.set_aside} readings of short or gapped images"
        if isinstance(clock, Counter):
            facts["trigger"] = (
                f"{clock.restored} lost pulses restored, {clock.ignored} stray ones ignored"
            )
        notes = enumerate(self._notes.values(), 1)
        return facts | {f"note {number}": _counted(*note) for number, note in notes}

    def _warn(self, text: str) -> None:
        kind = re.sub(r"[\d.,]", "", text)[:32]
        with self._noting:
            times = self._notes.pop(kind, ("", 0))[1] + 1
            self._notes[kind] = text, times
            if len(self._notes) > _MOST_NOTES:
                del self._notes[next(iter(self._notes))]
        if times == 1 and self._report:
            self._report(text)

    def _run(self) -> None:
        began = time.monotonic()
        self._deadline = began + self._duration
        size, marker = self._assembler.size, self._wiring.marker
        listener = Listener(self.should_stop, self._warn, size, marker, began)
        try:
            try:
                for block in self._source.blocks(listener):
                    self._take(block)
                self._add(*self._channels(None, last=True), time.monotonic())
            finally:
                self._seconds = time.monotonic() - began
                if self._recording and self._recording.close(self._assembler.by_columns):
                    self.written.append(self._recording.path)
        except BaseException as error:  # `close` raises it on the caller's thread
            self._error = error
            self._stop.set()

    def _take(self, block: Block) -> None:
        self._add(*self._channels(block.rows, last=block.is_last), block.arrived)
        if block.is_last:
            self._add(np.empty(0), np.zeros(1, int), block.arrived)
            self._channels = Channels(self._wiring, self._patterns, self._warn)

    def _add(self, readings: Array, starts: Array, arrived: float) -> None:
        if not len(readings) and not len(starts):
            return
        assembler = self._assembler
        if len(readings):
            assembler.by_columns = (
                self._channels.layout == "transposed" and len(assembler.shape) > 1
            )
        pieces = assembler.add(readings, starts)
        self.readings += len(readings)
        if self._recording:
            self._recording.add(pieces, assembler.unfinished)
        for values, is_image in pieces:
            if not is_image:
                self._warn(f"An image began after only {values.size} readings of the one before.")
            elif (gaps := np.count_nonzero(np.isnan(values))) > 0:
                self._warn(f"Missing readings: {gaps} in an image, which is recorded apart.")
            self.set_aside += values.size if not is_image or gaps else 0
            self.images += is_image
        if images := [piece.readings for piece in pieces if piece.is_image]:
            self.painter.offer(Job(images[-1], arrived))
        self.painter.offer(Job(assembler.unfinished, arrived, True, assembler.by_columns))


def _counted(text: str, times: int) -> str:
    return text if times == 1 else f"{text} ({times} times)"
