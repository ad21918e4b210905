"""Calls shared between this process and helper processes.

Threads would wait for the GIL. `multiprocessing` would run the user's script again in each helper,
and its helpers outlive a parent that is killed. These end when their input is closed.
"""

import _thread
import os
import pickle
import subprocess
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from queue import SimpleQueue
from typing import IO, Any, Self

from singlepixel.errors import InputError
from singlepixel.progress import track

Call = Callable[[Any], None]

_PROGRAM = (
    "import signal, sys; signal.signal(signal.SIGINT, signal.SIG_IGN); sys.path[:] = sys.argv[1:]; "
    f"from {__name__} import serve; serve()"
)


@contextmanager
def heeding_ctrl_c() -> Iterator[None]:
    """Repeat a Ctrl-C that Python drops because it came during a finaliser, as h5py's often do."""
    usual = sys.unraisablehook

    def hook(dropped: Any) -> None:
        if isinstance(dropped.exc_value, KeyboardInterrupt):
            # A moment later, or it would be raised in this hook and be dropped again.
            threading.Timer(0.02, _thread.interrupt_main).start()
        else:
            usual(dropped)

    sys.unraisablehook = hook
    try:
        yield
    finally:
        sys.unraisablehook = usual


class Helpers:
    """`count` processes that each make their state with `start`, while the caller makes its own.

    A helper takes calls only once it is ready, so a short job never waits for one to start.
    """

    def __init__(self, count: int, start: Callable[[], Any]) -> None:
        self._count, self._start = count, start
        self._calls: deque[Call] = deque()
        self._outcomes: SimpleQueue[Exception | None] = SimpleQueue()
        self._released = threading.Event()
        self._helpers: list[tuple[subprocess.Popen[bytes], threading.Thread]] = []

    def __enter__(self) -> Self:
        command = [sys.executable, "-c", _PROGRAM, *map(str, sys.path)]
        for _ in range(self._count):
            process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
            feeder = threading.Thread(target=self._feed, args=[process], daemon=True)
            self._helpers.append((process, feeder))
            feeder.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._calls.clear()
        self._released.set()
        for process, feeder in self._helpers:
            process.kill()
            with suppress(OSError), process:  # this closes its pipes and waits for it
                feeder.join()

    def run(self, calls: Sequence[Call], state: Any) -> None:
        """Make each call, here with `state` or in a helper with its own."""
        self._calls.extend(calls)
        self._released.set()
        for _ in track(calls, "Chunks"):
            if self._outcomes.empty() and (call := self._take()):
                call(state)
            elif error := self._outcomes.get():
                raise error

    def _take(self) -> Call | None:
        try:
            return self._calls.popleft()
        except IndexError:
            return None

    def _feed(self, process: Any) -> None:
        def ask(call: Callable[..., Any]) -> Exception | None:
            _send(call, process.stdin)
            return pickle.load(process.stdout)

        try:
            if error := ask(self._start):
                self._outcomes.put(error)
                return
            self._released.wait()
            while call := self._take():
                self._outcomes.put(ask(call))
        except (OSError, EOFError, pickle.UnpicklingError):
            self._outcomes.put(
                InputError(
                    "A worker process stopped, probably for lack of memory. Run this again with "
                    "fewer --workers (workers= in Python); it resumes."
                )
            )
        except Exception as error:  # `run` would otherwise wait for ever
            self._outcomes.put(error)


def _send(message: object, pipe: IO[bytes]) -> None:
    pickle.dump(message, pipe, pickle.HIGHEST_PROTOCOL)
    pipe.flush()


def serve() -> None:
    """A helper's life. The first message makes the state, and later ones are called with it."""
    # Libraries print to the standard output, and on Windows some wait for a busy standard input.
    incoming, outgoing = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    null = os.open(os.devnull, os.O_RDWR)
    os.dup2(null, 0)
    os.dup2(null, 1)
    messages: SimpleQueue[Callable[..., Any]] = SimpleQueue()

    def listen() -> None:
        try:
            while True:
                messages.put(pickle.load(incoming))
        finally:
            os._exit(0)

    threading.Thread(target=listen, daemon=True).start()
    state: list[Any] = []
    while True:
        failure = None
        try:
            outcome = messages.get()(*state)
            state = state or [outcome]
        except Exception as error:
            failure = error
        with suppress(OSError):  # the parent is gone, and `listen` is about to see that
            _send(failure, outgoing)
