"""The errors that users can mend, and the checks that many modules share."""

from collections.abc import Collection
from contextlib import suppress
from numbers import Integral, Real
from pathlib import Path
from typing import Any

import numpy as np
import psutil
from numpy.typing import ArrayLike, NDArray

Array = NDArray[Any]

_CONTAINER_LIMITS = ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes")


class InputError(ValueError):
    """Bad input. The message says what was expected, what was found and what to do."""


class OptionError(InputError, TypeError):
    """An option that the chosen method does not have."""


def finite_array(values: ArrayLike, name: str) -> Array:
    """Return `values` as a float64 or complex128 array, refusing anything but finite numbers."""
    if np.ma.is_masked(values):
        raise InputError(f"Expected {name} without masked values. Fill them or leave them out.")
    try:
        array = np.asarray(values)
    except ValueError as error:
        raise InputError(f"Expected {name} as one array, found rows of unequal length.") from error
    if array.dtype.kind not in "biufc":
        raise InputError(f"Expected numbers as {name}, found {array.dtype}. Convert them first.")
    if array.size == 0:
        raise InputError(f"Expected {name}, found an empty array of shape {array.shape}.")
    dtype = np.dtype(complex if array.dtype.kind == "c" else float)
    size = array.size * (1 + dtype.itemsize * (array.dtype != dtype))
    require_memory(size, f"Holding {name}", "Use a part at a time.")
    finite = np.isfinite(array)
    if not finite.all():
        first = tuple(int(i) for i in np.unravel_index(finite.argmin(), array.shape))
        raise InputError(
            f"Expected finite {name}, found {finite.size - finite.sum()} NaN or infinite "
            f"(the first at index {first}). Replace them, or record them again."
        )
    return array.astype(dtype, copy=False)


def whole_number(value: object, name: str, low: int = 1, high: int | None = None) -> int:
    """Return `value` as an int, refusing fractions and anything outside [low, high]."""
    if isinstance(value, Integral) and int(value) >= low and (high is None or int(value) <= high):
        return int(value)
    span = f"of at least {low}" if high is None else f"from {low} to {high}"
    raise InputError(f"Expected {name} to be a whole number {span}, found {value!r}.")


def positive_number(value: object, name: str, *, zero: bool = False) -> float:
    """Return `value` as a float, refusing anything not finite and above zero (or at it)."""
    if isinstance(value, Real) and (0 < float(value) < np.inf or (zero and value == 0)):
        return float(value)
    bound = "zero or more" if zero else "above zero"
    raise InputError(f"Expected {name} to be a finite number, {bound}, found {value!r}.")


def image_shape(shape: object) -> tuple[int, int]:
    """Return `shape` as (height, width); one number means a square."""
    sides = np.atleast_1d(np.asarray(shape, dtype=object))
    if sides.ndim != 1 or len(sides) not in (1, 2):
        raise InputError(f"Expected a shape (height, width), found {shape!r}.")
    return whole_number(sides[0], "the height"), whole_number(sides[-1], "the width")


def require_choice(value: object, name: str, choices: Collection[str]) -> None:
    """Refuse a `value` that is not one of `choices`."""
    if not isinstance(value, str) or value not in choices:
        raise InputError(f"Unknown {name} {value!r}. Choose from: {', '.join(choices)}.")


def free_memory() -> int:
    """The bytes that this process can still take, also under `ulimit -v` or in a container."""
    process = psutil.Process()
    used, rooms = process.memory_info(), [psutil.virtual_memory().available]
    if hasattr(psutil, "RLIMIT_AS") and (cap := process.rlimit(psutil.RLIMIT_AS)[0]) >= 0:
        rooms.append(cap - used.vms)
    for limit in _CONTAINER_LIMITS:
        # The container's own count of use includes cached files, which it would give up.
        with suppress(OSError, ValueError):
            rooms.append(int(Path(limit).read_text()) - used.rss)
    return max(min(rooms), 0)


def require_memory(size: float, job: str, remedy: str) -> None:
    """Refuse a `job` that needs `size` bytes, before it starts, if they are not free."""
    if size > 2**26 and size > (free := free_memory()):
        raise InputError(
            f"{job} needs about {size / 1e9:,.1f} GB of memory, and {free / 1e9:.1f} GB is free. "
            f"{remedy}"
        )
