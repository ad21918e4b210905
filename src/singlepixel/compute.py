"""How numeric work runs: compiled kernels, our threads and BLAS's threads."""

import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache
from typing import Any, TypeVar

import numba
from threadpoolctl import ThreadpoolController

Function = TypeVar("Function", bound=Callable[..., Any])
Item = TypeVar("Item")
Output = TypeVar("Output")

THREADS: int = numba.config.NUMBA_NUM_THREADS
_THREAD_NAME = "singlepixel"
_OPTIONS = {
    "nogil": True,
    "fastmath": {"reassoc", "contract", "nsz", "arcp", "afn"},
    "error_model": "numpy",
}


def kernel(function: Function) -> Function:
    """Compile a loop with Numba: cached on disk, free of the GIL, and free to use SIMD."""
    return numba.njit(cache=True, **_OPTIONS)(function)


def inlined(function: Function) -> Function:
    """A part of a kernel that is compiled into each caller, where its constants are known."""
    return numba.njit(forceinline=True, **_OPTIONS)(function)


@cache
def _pool() -> ThreadPoolExecutor:
    return ThreadPoolExecutor(THREADS, _THREAD_NAME)


def in_threads(work: Callable[[Item], Output], items: Sequence[Item]) -> Iterator[Output]:
    """Map `work` over `items` on all cores. Work that is on those threads already stays put."""
    if len(items) < 2 or threading.current_thread().name.startswith(_THREAD_NAME):
        return map(work, items)
    return _pool().map(work, items)


@cache
def _blas() -> Any:
    import scipy.linalg  # noqa: F401  (SciPy brings a BLAS of its own, which must be seen too)

    return ThreadpoolController().select(user_api="blas")


@contextmanager
def one_blas_thread(wanted: bool = True) -> Iterator[None]:
    """Hold BLAS to one thread, which is faster on small matrices, and far so on a busy machine."""
    with _blas().limit(limits=1 if wanted else None):
        yield
