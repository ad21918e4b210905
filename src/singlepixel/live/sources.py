"""Where numbers come from: a growing file, standard input, or the simulated bench."""

import os
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path
from queue import Empty, Queue
from threading import Event, Thread
from typing import NamedTuple, Protocol

import numpy as np

from singlepixel.errors import Array, InputError, finite_array, positive_number
from singlepixel.files.arrays import CONTAINERS
from singlepixel.lab.bench import Bench
from singlepixel.live.decoding import BinaryDecoder, Format, Rows, TextDecoder
from singlepixel.live.edges import Warn
from singlepixel.patterns.patterns import Patterns
from singlepixel.simulation import simulate

_TICK = 0.01  # seconds between looks at a source that had nothing more
_MOST_BYTES = 2**20
_TAIL = 4096  # bytes read again to see a replacement; photon counts may end in many zeros
_REWRITING = 0.5  # seconds for which a file may be shorter than it was
_CATCHING_UP = 3  # seconds for which a backlog is still read after a stop
_ORBIT = 8  # seconds that the bench's scene takes to go round


class Block(NamedTuple):
    """Rows, and when by `time.monotonic` the last of them was there to be read.

    With `is_last`, the source has been replaced, and its rows will start again.
    """

    rows: Rows | None
    arrived: float
    is_last: bool = False


class Listener(NamedTuple):
    """What a source needs from its reader."""

    should_stop: Callable[[], bool]
    warn: Warn
    size: int  # of an image, in readings
    marker: str | None
    began: float  # by `time.monotonic`

    def decoder(self, form: Format) -> BinaryDecoder | TextDecoder:
        if form.dtype:
            return BinaryDecoder(form)
        return TextDecoder(form.text, self.size, self.marker, self.warn)

    def rest(self, decode: BinaryDecoder | TextDecoder) -> Block:
        """What a decoder still holds at the end."""
        rows = decode.flush()
        if decode.unused:
            self.warn("The last row has no end, so it may be half written and was not used.")
        return Block(rows, time.monotonic())


class Source(Protocol):
    def blocks(self, listener: Listener) -> Iterator[Block]:
        """Blocks until the end or, once it should stop, until what has arrived is taken."""


@dataclass(frozen=True)
class GrowingFile:
    """A file that another program writes, read from its start. It need not exist yet."""

    path: Path
    form: Format = field(default_factory=Format)

    def __post_init__(self) -> None:
        if self.path.exists() and not self.path.is_file():
            raise InputError(f"Expected a file at {self.path}. For a pipe, pass --stdin.")
        if self.path.suffix.lower() in (".npy", *CONTAINERS):
            raise InputError(
                f"Expected text or raw binary to follow, found {self.path}, a format that does "
                "not grow. Pass it to `singlepixel reconstruct`."
            )

    def blocks(self, listener: Listener) -> Iterator[Block]:
        decode, position, tail = listener.decoder(self.form), 0, b""
        whole = time.monotonic()  # when the file last had all that was read from it
        stopped = np.inf
        if not self.path.exists():
            listener.warn(f"Waiting for {self.path} to appear.")
        while True:
            stopping, now = listener.should_stop(), time.monotonic()
            data = self._read(position - len(tail), listener.warn)
            if data is None or len(data) >= len(tail):
                whole = now
            elif now < whole + _REWRITING:  # some programs write the whole file again each time
                data = None
            if data is not None and not data.startswith(tail):
                listener.warn(f"{self.path} was replaced, so it is read again from its start.")
                yield listener.rest(decode)._replace(is_last=True)
                decode, position, tail = listener.decoder(self.form), 0, b""
                continue
            if data := data and data[len(tail) :]:
                position, tail = position + len(data), (tail + data[-_TAIL:])[-_TAIL:]
                yield Block(decode(data), now)
            if not data or len(data) < _MOST_BYTES // 2:
                if stopping:
                    break
                time.sleep(_TICK)
            elif stopping and now > (stopped := min(stopped, now)) + _CATCHING_UP:
                listener.warn(f"Only the first {position:,} bytes of {self.path} were read.")
                break
        yield listener.rest(decode)

    def _read(self, position: int, warn: Warn) -> bytes | None:
        # Opened each time: on Windows an open file could not be replaced by its writer.
        try:
            with self.path.open("rb") as file:
                file.seek(position)
                return file.read(_MOST_BYTES)
        except FileNotFoundError:
            return None
        except OSError as error:
            warn(f"Could not read {self.path}, and will keep trying: {error.strerror}.")
            return None


@dataclass(frozen=True)
class Pipe:
    """An open file descriptor, by default standard input, read until its end."""

    form: Format = field(default_factory=Format)
    descriptor: int = 0

    def blocks(self, listener: Listener) -> Iterator[Block]:
        pieces: Queue[tuple[bytes | None, float]] = Queue(256)
        done = Event()

        # No portable call waits on a pipe with a time limit, so a thread does the waiting.
        def read() -> None:
            data: bytes | None = b"?"
            while data and not done.is_set():
                stopping = listener.should_stop()
                try:
                    data = os.read(self.descriptor, _MOST_BYTES)
                except OSError as error:
                    listener.warn(f"Could not read the input: {error.strerror}.")
                    data = None
                if not data:  # if Ctrl-C ended the writer, its last line may be half written
                    time.sleep(20 * _TICK)
                    data = None if listener.should_stop() else data
                pieces.put((data, time.monotonic()))
                if stopping:
                    return

        Thread(target=read, daemon=True).start()
        decode = listener.decoder(self.form)
        try:
            while True:
                stopping = listener.should_stop()
                try:
                    batch = [pieces.get(timeout=10 * _TICK)]
                except Empty:
                    if stopping:
                        break
                    continue
                batch += [pieces.get() for _ in range(min(pieces.qsize(), 64))]
                final, arrived = batch[-1]
                data = b"".join(piece or b"" for piece, _ in batch)
                yield Block(decode(data, last=final == b""), arrived)
                if not final:
                    break
        finally:
            done.set()
        yield listener.rest(decode)


@dataclass(frozen=True)
class SimulatedBench:
    """A scene that circles, read with noise at `rate` readings a second of real time.

    With `trace`, the rows are raw samples, 20 to a frame, in the columns signal, trigger and sync.
    One trigger pulse in 10,000 is lost.
    """

    scene: Array
    patterns: Patterns
    rate: float = 22_000.0
    trace: bool = False

    def __post_init__(self) -> None:
        positive_number(self.rate, "the rate")
        if (scene := finite_array(self.scene, "the scene")).ndim != 2:
            raise InputError(f"Expected one scene for the bench, found shape {scene.shape}.")
        self._image(0)

    def blocks(self, listener: Listener) -> Iterator[Block]:
        images = map(self._image, count())
        held, sent, began = next(images), 0, listener.began
        rate = self.rate * len(held) / listener.size
        headings = ("signal", "trigger", "sync") if self.trace else ()
        while True:
            stopping, owed = listener.should_stop(), int((time.monotonic() - began) * rate) - sent
            parts = [held]
            while sum(map(len, parts)) < (due := min(owed, _MOST_BYTES)):
                parts.append(next(images))
            rows, held = np.split(np.concatenate(parts) if len(parts) > 1 else held, [due])
            sent += due
            yield Block(Rows(rows, headings) if due else None, began + sent / rate)
            if stopping:
                return
            if due == owed:
                time.sleep(_TICK)

    def _image(self, number: int) -> Array:
        seconds = number * np.prod(self.patterns.readings_shape) / self.rate
        turn = np.exp(2j * np.pi * seconds / _ORBIT) - 1
        shift = np.rint(np.array([turn.imag, turn.real]) * self.scene.shape / 16).astype(int)
        scene = np.roll(self.scene, shift, (0, 1))
        seen = scene.shape[0] if self.patterns.kind == "scan" else scene.size
        noise = 0.01 * seen**0.5 * np.abs(scene).max()
        if not self.trace:
            return simulate(scene, self.patterns, noise_std=noise, seed=number).reshape(-1, 1)
        rig = Bench(noise_std=noise, gap=0.25, idle=0, lost_triggers=1e-4)
        raw = rig.trace(scene, self.patterns, seed=number)
        sync = np.arange(len(raw.signal)) < rig.samples_per_frame / 2
        return np.column_stack([raw.signal, raw.trigger, sync])
