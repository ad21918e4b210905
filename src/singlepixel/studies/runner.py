"""Run a study's steps on all cores, and keep each result so that a later call can resume."""

import hashlib
import multiprocessing
import os
import signal
import threading
import time
from collections.abc import Callable, Generator, Hashable, Iterator, Mapping
from concurrent.futures import ProcessPoolExecutor, as_completed
from concurrent.futures.process import BrokenProcessPool
from contextlib import closing, contextmanager
from dataclasses import dataclass
from functools import partial
from importlib.metadata import version
from pathlib import Path
from typing import Any, TypeVar
from zipfile import BadZipFile

import numpy as np

from singlepixel.compute import one_blas_thread
from singlepixel.errors import Array, InputError
from singlepixel.progress import report_progress, track
from singlepixel.store import atomic_write

Key = TypeVar("Key", bound=Hashable)
Outcome = dict[str, Array]
# A module-level function with all its arguments, which decide its outcome alone.
Step = partial[dict[str, Any]]

_THREAD_LIMITS = ("NUMBA_NUM_THREADS", "OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS")


def seed_for(*parts: int) -> int:
    """A seed for one purpose, independent of that for any other `parts`."""
    return int(np.random.SeedSequence([len(parts), *parts]).generate_state(1)[0])


def cpu_seconds(job: Callable[[], object]) -> float:
    """The CPU time of one call. Short jobs are repeated, as Windows counts in steps of 16 ms."""
    start, calls = time.process_time(), 1
    job()
    while (spent := time.process_time() - start) < 0.1:
        job()
        calls += 1
    return spent / calls


@dataclass
class Runner:
    """Keeps outcomes in `folder`. Without `timings`, timed steps are left for a later call."""

    folder: Path
    jobs: int = 1
    timings: bool = True
    resume: bool = True
    computed: int = 0
    resumed: int = 0

    def run(self, label: str, steps: Mapping[Key, Step]) -> dict[Key, Outcome]:
        """Each step's outcome."""
        return self._run(label, steps, self.jobs)

    def time(self, label: str, steps: Mapping[Key, Step]) -> dict[Key, Outcome]:
        """Each step's outcome, taken with nothing else running; nothing if timings are put off."""
        return self._run(label, steps, 1) if self.timings else {}

    def _run(self, label: str, steps: Mapping[Key, Step], jobs: int) -> dict[Key, Outcome]:
        paths = {key: self.folder / _file_name(step) for key, step in steps.items()}
        known = {path: _load(path) if self.resume else None for path in paths.values()}
        pending = {paths[key]: step for key, step in steps.items() if known[paths[key]] is None}
        outcomes = {path: outcome for path, outcome in known.items() if outcome is not None}
        self.resumed += len(outcomes)
        with closing(_execute(pending, min(jobs, len(pending)))) as finished:
            for _ in track(list(pending), label):
                path, outcome = next(finished)
                with atomic_write(path, overwrite=True) as draft:
                    np.savez(draft, allow_pickle=False, **outcome)
                outcomes[path] = outcome
                self.computed += 1
        return {key: outcomes[path] for key, path in paths.items()}


def _file_name(step: Step) -> str:
    """Named after everything that goes into the step, so that other inputs are never resumed."""
    digest = hashlib.sha256(version("singlepixel").encode())
    for value in (step.func.__module__, *step.args, *sorted(step.keywords.items())):
        for part in value if isinstance(value, tuple) else (value,):
            if isinstance(part, np.ndarray):
                digest.update(repr((part.shape, part.dtype.str)).encode() + part.tobytes())
            else:
                digest.update(repr(part).encode())
    words = [step.func.__name__, *(word for word in step.args if isinstance(word, str))]
    return f"{'_'.join(words)}_{digest.hexdigest()[:20]}.npz"


def _load(path: Path) -> Outcome | None:
    """A stored outcome. One that is missing or damaged is simply computed again."""
    try:
        with path.open("rb") as file, np.load(file, allow_pickle=False) as stored:
            return dict(stored)
    except (OSError, ValueError, EOFError, TypeError, BadZipFile):
        return None


def _perform(step: Step) -> Outcome:
    with one_blas_thread(), report_progress(lambda *_: None):
        return {name: np.asarray(value) for name, value in step().items()}


def _execute(steps: Mapping[Path, Step], jobs: int) -> Generator[tuple[Path, Outcome], None, None]:
    if jobs < 2:
        yield from ((path, _perform(step)) for path, step in steps.items())
        return
    others = set(multiprocessing.active_children())
    with ProcessPoolExecutor(jobs, multiprocessing.get_context("spawn"), _start_worker) as pool:
        try:
            with _one_thread_each():
                paths = {pool.submit(_perform, step): path for path, step in steps.items()}
            for future in as_completed(paths):
                yield paths[future], future.result()
        except BrokenProcessPool as error:
            raise InputError(
                "A worker process stopped, probably for lack of memory. Run the same command "
                "with fewer --jobs; it resumes. In a script, call `reproduce` under "
                "`if __name__ == '__main__':`."
            ) from error
        finally:  # after Ctrl-C or an error, leaving the pool would wait for every step
            for worker in set(multiprocessing.active_children()) - others:
                worker.terminate()


@contextmanager
def _one_thread_each() -> Iterator[None]:
    """Workers that start inside the block take one core each."""
    before = {name: os.environ[name] for name in _THREAD_LIMITS if name in os.environ}
    os.environ.update(dict.fromkeys(_THREAD_LIMITS, "1"))
    try:
        yield
    finally:
        for name in _THREAD_LIMITS:
            del os.environ[name]
        os.environ.update(before)


def _start_worker() -> None:
    """Leave Ctrl-C to the parent, and never outlive it."""

    def follow_parent() -> None:
        if (parent := multiprocessing.parent_process()) is not None:
            parent.join()
            os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=follow_parent, daemon=True).start()
