"""What is done to each chunk. Its outcome depends on the job and the chunk's readings alone."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from hashlib import sha256
from importlib.metadata import version
from typing import Any

import numpy as np

from singlepixel.api import Prepared
from singlepixel.compute import one_core
from singlepixel.errors import Array, InputError
from singlepixel.patterns.patterns import Patterns
from singlepixel.progress import report_progress
from singlepixel.solvers.registry import QUICK
from singlepixel.stacks.stored import Index

Arrays = dict[str, Array]  # those of a result have names like "details/blend/tv"

_LEAST_CHUNKS = 32  # of a slow method, so that all workers end at about the same time


@dataclass(frozen=True, eq=False)
class Job:
    """All that a worker must know. `settings` are keywords of `prepare`."""

    patterns: Patterns
    method: str
    settings: Mapping[str, Any]
    stored_noise: bool  # whether to use the noise that comes with the readings
    wants_noise: bool  # linear methods estimate it only when asked
    version: str = field(default_factory=lambda: version("singlepixel"))

    def chunk_size(self, images: int) -> int:
        """The default, which must never depend on the machine or on the number of workers."""
        values = max(self.patterns.operator.pixels, int(np.prod(self.patterns.readings_shape)))
        if self.settings.get("keep_prior") or self.settings.get("warm_start"):
            return min(max(2**21 // values, 4), 64)
        if self.method in QUICK and not self.settings.get("check"):
            return max(2**20 // values, 1)
        return max(min(2**18 // values, -(-images // _LEAST_CHUNKS)), 1)


def fingerprint(*values: Any) -> str:
    """A hash of all that plain values, arrays, and objects made of those hold."""

    def parts(value: Any) -> Iterator[Any]:
        if isinstance(value, np.ndarray):
            yield repr((value.shape, value.dtype.str)).encode()
            yield np.ascontiguousarray(value).data
        elif isinstance(value, Mapping):
            yield from parts(sorted(value.items()))
        elif isinstance(value, list | tuple):
            yield f"[{len(value)}".encode()
            for own in value:
                yield from parts(own)
        elif hasattr(value, "__dict__"):
            # What an object has cached depends on what it was used for before.
            kind = type(value)
            held = {
                name: own
                for name, own in vars(value).items()
                if not isinstance(getattr(kind, name, None), cached_property)
            }
            yield from parts((kind.__name__, held))
        else:
            yield f"{value!r},".encode()

    digest = sha256()
    for part in parts(values):
        digest.update(part)
    return digest.hexdigest()


def bad_image(where: Index, at: tuple[int, ...], cause: object) -> InputError:
    """The error for the image at `at` in the chunk at `where`."""
    index = tuple(int(span.start + i) for span, i in zip(where, at, strict=True))
    name = index if len(index) > 1 else sum(index)
    return InputError(f"Image {name} of the stack (counting from 0): {cause}")


class ChunkSolver:
    """A prepared method that starts every chunk afresh, on one core."""

    def __init__(self, job: Job) -> None:
        with one_core():
            self.prepared = Prepared(job.patterns, job.method, **job.settings)
        self._stored_noise, self._wants_noise = job.stored_noise, job.wants_noise

    def solve(self, where: Index, arrays: Arrays) -> Arrays:
        """The result's arrays by name, from those of `Source.read`."""
        with one_core(), report_progress(lambda *_: None):
            try:
                return self._solve(arrays)
            except InputError:
                for at in np.ndindex(arrays["readings"].shape[: len(where)]):
                    try:
                        self._solve({name: own[at] for name, own in arrays.items()})
                    except InputError as error:
                        raise bad_image(where, at, error) from None
                raise

    def _solve(self, arrays: Arrays) -> Arrays:
        noise = arrays.get("noise_std")
        result = self.prepared.fresh()(
            arrays["readings"],
            noise_std=noise if self._stored_noise else None,
            reference=arrays.get("reference"),
            missing=None if noise is None else np.isinf(noise),
        )
        names = ["image", "std", "r2", "fits", "converged", "details"]
        names += ["noise_std"] * self._wants_noise
        return dict(_flat({name: getattr(result, name) for name in names}))


def _flat(values: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Array]]:
    for name, value in values.items():
        if isinstance(value, Mapping):
            yield from _flat(value, f"{prefix}{name}/")
        elif value is not None:
            yield prefix + name, np.asarray(value)
