"""Chunks on a Dask cluster. Only this process touches the files."""

import pickle
import threading
from collections.abc import Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import contextmanager
from importlib import import_module
from importlib.metadata import version
from importlib.util import find_spec
from itertools import islice
from typing import Any
from weakref import WeakKeyDictionary

from singlepixel.errors import InputError
from singlepixel.stacks.job import Arrays, ChunkSolver, Job
from singlepixel.stacks.source import Chunk, Source

PATIENCE_SECONDS = 10
_MOST_AT_ONCE = 256  # chunks on their way; they bound this process's memory

_per_thread = threading.local()


@contextmanager
def connect(address: str) -> Iterator[Any]:
    """Yield a client of the scheduler at this address."""
    if find_spec("distributed") is None:
        raise InputError(
            'A scheduler needs the `cluster` extra. In your clone, run: pip install ".[cluster]"'
        )
    dask = import_module("dask")
    try:
        client = import_module("distributed").Client(
            address, timeout=PATIENCE_SECONDS, set_as_default=False
        )
    except (OSError, ValueError) as error:
        raise InputError(
            f"Expected a Dask scheduler at {address!r}, such as tcp://HOST:8786, found none "
            f"({error}). Start it with `dask scheduler`, and check the address."
        ) from error
    # Readings and patterns go through the scheduler on purpose, so that it can send them again.
    with client, dask.config.set({"distributed.admin.large-graph-warning-threshold": "1 TB"}):
        yield client


def solve_on_cluster(
    client: Any, job: Job, source: Source, chunks: Sequence[Chunk]
) -> Iterator[tuple[Chunk, Arrays]]:
    """Each chunk with its result, as they come. Dask repeats the work of a worker that is lost."""
    distributed = import_module("distributed")
    try:
        # A task, unlike scattered data, can be made again when the worker that held it is lost.
        shared = client.submit(pickle.loads, pickle.dumps(job), pure=False)
        waiting, finished = iter(chunks), distributed.as_completed(loop=client.loop)
        sent: dict[Any, Chunk] = {}
        for _ in chunks:
            wanted = min(2 * sum(client.nthreads().values()) + 1, _MOST_AT_ONCE)
            for chunk in islice(waiting, max(wanted - len(sent), 0)):
                parcel = pickle.dumps((chunk.where, source.read(chunk.where)))
                future = client.submit(_solve, shared, parcel, pure=False)
                sent[future] = chunk
                finished.add(future)
            future = next(finished)
            yield sent.pop(future), future.result()
    except (distributed.KilledWorker, CancelledError, ImportError, OSError, RuntimeError) as error:
        raise InputError(
            f"The cluster did not finish a chunk ({error}). Check that the scheduler and its "
            "workers run, with singlepixel and enough memory, and run this again; it resumes."
        ) from error


def _solve(job: Job, parcel: bytes) -> Arrays:
    solvers = vars(_per_thread).setdefault("solvers", WeakKeyDictionary())
    if job not in solvers:
        if (own := version("singlepixel")) != job.version:
            raise InputError(
                f"Expected singlepixel {job.version} on the cluster's workers, found {own}. "
                "Install the same version everywhere."
            )
        solvers[job] = ChunkSolver(job)
    return solvers[job].solve(*pickle.loads(parcel))
