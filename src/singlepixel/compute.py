"""How numeric work runs: compiled kernels, our threads and BLAS's threads."""

import logging
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext
from contextvars import ContextVar
from functools import cache
from typing import Any, TypeVar

import numba
import numpy as np
from numba.core import event
from threadpoolctl import ThreadpoolController

from singlepixel.errors import Array

Function = TypeVar("Function", bound=Callable[..., Any])
Item = TypeVar("Item")
Output = TypeVar("Output")

THREADS: int = numba.config.NUMBA_NUM_THREADS
_THREAD_NAME = "singlepixel"
_OPTIONS = {
    "nogil": True,
    "fastmath": {"reassoc", "contract", "nsz", "arcp", "afn"},
    "error_model": "numpy",
    "no_cfunc_wrapper": True,
}
_on_one_core = ContextVar("on_one_core", default=False)


def kernel(function: Function) -> Function:
    """Compile a loop with Numba: cached on disk, free of the GIL, and free to use SIMD."""
    try:
        return numba.njit(cache=True, **_OPTIONS)(function)
    except RuntimeError:  # no folder can be written, so each process compiles for itself
        return numba.njit(**_OPTIONS)(function)


def inlined(function: Function) -> Function:
    """A part of a kernel that is compiled into each caller, where its constants are known.

    A part that is a `kernel` of its own can round differently once it is loaded from the cache.
    """
    return numba.njit(forceinline=True, no_cpython_wrapper=True, **_OPTIONS)(function)


class _Announcer(event.Listener):  # type: ignore[misc]
    _said = False

    def on_start(self, _: object) -> None:
        if not self._said:
            self._said = True
            logging.getLogger("singlepixel").info(
                "Compiling for this computer; later runs are quick..."
            )

    def on_end(self, _: object) -> None:
        pass


event.register("numba:compile", _Announcer())


@cache
def _pool() -> ThreadPoolExecutor:
    return ThreadPoolExecutor(THREADS, _THREAD_NAME)


def cores() -> int:
    """How many threads work may be divided among, here."""
    return 1 if _on_one_core.get() else THREADS


def in_threads(work: Callable[[Item], Output], items: Sequence[Item]) -> Iterator[Output]:
    """Map `work` over `items` on all cores. Work that is on those threads already stays put."""
    stays = cores() == 1 or threading.current_thread().name.startswith(_THREAD_NAME)
    if len(items) < 2 or stays:
        return map(work, items)
    return _pool().map(work, items)


@cache
def _blas() -> Any:
    import scipy.linalg  # noqa: F401  (SciPy brings a BLAS of its own, which must be seen too)

    return ThreadpoolController().select(user_api="blas")


class _BlasLimit:
    """BLAS has one setting for the process, so the limit lasts until its last holder leaves."""

    def __init__(self) -> None:
        self._lock, self._holders, self._limit = threading.Lock(), 0, ExitStack()

    def __enter__(self) -> None:
        with self._lock:
            if not self._holders:
                self._limit.enter_context(_blas().limit(limits=1))
            self._holders += 1

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._holders -= 1
            if not self._holders:
                self._limit.close()


_blas_limit = _BlasLimit()


def one_blas_thread(wanted: bool = True) -> AbstractContextManager[None]:
    """Hold BLAS to one thread, which is faster on small matrices, and far so on a busy machine."""
    return _blas_limit if wanted else nullcontext()


def eigh(matrices: Array) -> tuple[Array, Array]:
    """`numpy.linalg.eigh`, which threads hardly speed up, and slow down on a busy machine."""
    with one_blas_thread(matrices.shape[-1] <= 2048):
        return np.linalg.eigh(matrices)


@contextmanager
def one_core() -> Iterator[None]:
    """Keep the block on the calling thread, so that its rounding does not depend on the cores."""
    token = _on_one_core.set(True)
    try:
        with one_blas_thread():
            yield
    finally:
        _on_one_core.reset(token)
