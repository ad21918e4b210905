"""`reconstruct_stack`: check the readings, solve the chunks that are not done, and gather them."""

import os
from collections.abc import Mapping
from contextlib import ExitStack, nullcontext
from dataclasses import dataclass
from functools import partial
from math import prod
from pathlib import Path
from typing import Any, Unpack

import numpy as np

from singlepixel.api import Settings
from singlepixel.compute import THREADS
from singlepixel.errors import InputError, free_memory, whole_number
from singlepixel.files.results import write_fields
from singlepixel.files.writing import check_outputs
from singlepixel.patterns.matrix import MatrixOperator
from singlepixel.patterns.patterns import Patterns
from singlepixel.patterns.storage import load_patterns
from singlepixel.progress import track
from singlepixel.solvers.model import load_model
from singlepixel.stacks.cluster import connect, solve_on_cluster
from singlepixel.stacks.draft import Draft
from singlepixel.stacks.gathering import gather
from singlepixel.stacks.job import ChunkSolver, Job
from singlepixel.stacks.source import Chunk, Source, open_source, read_bands
from singlepixel.stacks.survey import survey
from singlepixel.stacks.workers import Helpers, heeding_ctrl_c
from singlepixel.store import FilePath, write_hdf5


@dataclass(frozen=True)
class Stack:
    """A finished stack. Its images are in the file at `path`.

    Attributes
    ----------
    path : Path
    shape : (..., height, width)
    resumed : int
        How many images an earlier run had finished.
    summary : dict
        The method, noise, corrections and any warning, as lines of text by their labels.
    """

    path: Path
    shape: tuple[int, ...]
    resumed: int
    summary: Mapping[str, str]


def reconstruct_stack(
    source: FilePath,
    patterns: Patterns | FilePath,
    output: FilePath,
    method: str = "auto",
    *,
    workers: int | None = None,
    scheduler: str | None = None,
    chunk: int | None = None,
    first: int | None = None,
    key: str | None = None,
    layout: str | None = None,
    reference: str | None = None,
    overwrite: bool = False,
    **settings: Unpack[Settings],
) -> Stack:
    """Reconstruct a stack of any size from file to file. After a kill, the same call resumes.

    Parameters
    ----------
    source : path
        Readings of shape (..., frames) or (frames, ...); a scan has (frames, columns) there.
        NPY, HDF5 and MAT 7.3 files are read a chunk at a time, and others whole.
    patterns : Patterns or path
    output : path
        ``.h5`` for the whole result, or ``.npy`` for the images (..., height, width).
    method, **settings
        As in `reconstruct`, but all images share one `noise_std`, `dark` and `flat`.
        ``noise="stored"`` takes each reading's noise from the source.
    workers : int, optional
        How many cores to use; by default all. The images do not depend on it.
    scheduler : str, optional
        The address of a Dask scheduler, whose workers then do the work.
    chunk : int, optional
        The most images in a chunk. `keep_prior` and `warm_start` begin again with each chunk.
    first, key, layout
        As in `files.read_readings`.
    reference : str, optional
        The name of a reference detector's array in the source.
    overwrite : bool
        Whether to replace an existing output, and unfinished work on something else.

    Returns
    -------
    Stack
    """
    if not isinstance(source, str | os.PathLike):
        raise InputError(
            f"Expected the name of a file of readings, found {type(source).__name__}. Readings "
            "that are in memory go to `reconstruct`."
        )
    path, draft = Path(source).absolute(), Draft(Path(output).absolute())
    _check_output(Path(output), path, overwrite)
    if workers is not None and scheduler is not None:
        raise InputError("A scheduler brings its own workers. Leave out one of the two options.")
    shown = patterns if isinstance(patterns, Patterns) else load_patterns(patterns)
    if first is not None:
        whole_number(first, "first", high=len(shown))
    job = _job(shown[:first] if first else shown, method, dict(settings), not draft.is_npy)
    workers = (
        _usual_workers(job) if workers is None else whole_number(workers, "workers", high=1024)
    )

    with heeding_ctrl_c(), draft.claim():
        stack = open_source(
            path, shown, job.patterns, draft.scratch, key=key, layout=layout, reference=reference
        )
        if job.stored_noise and "noise_std" not in stack.arrays:
            raise InputError(f"Expected each reading's noise in {source}, found none.")
        bands, shape = read_bands(path, stack.batch), stack.batch + shown.shape
        size = job.chunk_size(prod(stack.batch)) if chunk is None else whole_number(chunk, "chunk")
        chunks = stack.chunks(size)
        with ExitStack() as running:
            client = None if scheduler is None else running.enter_context(connect(scheduler))
            count = 0 if client else min(workers, len(chunks)) - 1
            helpers = running.enter_context(Helpers(count, partial(ChunkSolver, job)))
            solver = ChunkSolver(job)
            keys, readings_hash = survey(job, stack, chunks)
            done = draft.resume(list(keys.values()), overwrite=overwrite)
            if not done:
                corner = (slice(0, 1),) * len(stack.batch)
                draft.allocate(shape, solver.solve(corner, stack.read(corner))["image"].dtype)
            pending = [own for own in chunks if keys[own.start] not in done]
            if client:
                results = solve_on_cluster(client, job, stack, pending)
                for _, (own, made) in zip(track(pending, "Chunks"), results, strict=True):
                    draft.save(keys[own.start], own.start, made)
            else:
                calls = [partial(_work, stack, draft, own, keys[own.start]) for own in pending]
                helpers.run(calls, solver)

        image = np.broadcast_to(np.zeros((), draft.restore()), shape)
        with nullcontext() if draft.is_npy else write_hdf5(draft.file, "r+") as file:
            records = {draft.record(keys[own.start]): own.where for own in chunks}
            outline, summary = gather(records, image, method, file)
            if file is not None:
                provenance = solver.prepared.provenance(readings_hash) | {"chunk": size}
                facts = {"method": outline.method, "converged": outline.converged}
                write_fields(file, facts | {"provenance": provenance})
                write_fields(file.require_group("details"), bands)
        draft.publish(overwrite=overwrite)
    resumed = prod(stack.batch) - sum(image[own.where][..., 0, 0].size for own in pending)
    return Stack(Path(output), shape, resumed, summary)


def _check_output(output: Path, source: Path, overwrite: bool) -> None:
    if output.suffix.lower() not in (".h5", ".hdf5", ".npy"):
        raise InputError(
            f"Expected a name ending in .h5, .hdf5 or .npy for a stack, found {output}. Change its "
            "suffix."
        )
    if output.resolve() == source.resolve():
        raise InputError(f"Expected an output apart from the readings, found {output} for both.")
    check_outputs([output], "result", overwrite=overwrite)


def _job(patterns: Patterns, method: str, settings: dict[str, Any], wants_noise: bool) -> Job:
    # A default that is spelt out makes no other job.
    usual = {"check": False, "correct": True}
    settings = {name: own for name, own in settings.items() if own is not usual.get(name)}
    if isinstance(settings.get("model"), str | os.PathLike):  # a cluster does not see the file
        settings["model"] = load_model(settings["model"])
    stored = settings.get("noise") == "stored"
    if stored or settings.get("noise") == "gaussian":
        del settings["noise"]
    for name in ("noise_std", "dark", "flat"):
        if np.shape(settings.get(name, 0)) == (1, *patterns.readings_shape):  # a batch of one
            settings[name] = settings[name][0]
        if (shape := np.shape(settings.get(name, 0))) not in ((), patterns.readings_shape):
            raise InputError(
                f"Expected one {name} for the whole stack, a number or of shape "
                f"{patterns.readings_shape}, found shape {shape}. `reconstruct` takes one for "
                "each image."
            )
    return Job(patterns, method, settings, stored, wants_noise)


def _usual_workers(job: Job) -> int:
    """All cores, if the memory holds a prepared method for each. One process fills a device."""
    operator = job.patterns.operator
    matrix = operator.matrix.nbytes if isinstance(operator, MatrixOperator) else 0
    each = 4e8 + 1000 * operator.pixels + 30 * matrix
    room = int(free_memory() / each)
    return 1 if "device" in job.settings else max(min(THREADS, room), 1)


def _work(source: Source, draft: Draft, chunk: Chunk, key: str, solver: ChunkSolver) -> None:
    draft.save(key, chunk.start, solver.solve(chunk.where, source.read(chunk.where)))
