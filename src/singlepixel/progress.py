"""Long loops report here, and whoever shows progress listens. Silent by default."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TypeVar

Item = TypeVar("Item")
Listener = Callable[[str, int, int], None]

_listener: ContextVar[Listener | None] = ContextVar("listener", default=None)


@contextmanager
def report_progress(listener: Listener) -> Iterator[None]:
    """Call `listener(label, done, total)` from each long loop that runs inside the block.

    Loops nest, and each ends with a call in which `done == total`.
    """
    token = _listener.set(listener)
    try:
        yield
    finally:
        _listener.reset(token)


def track(items: Sequence[Item], label: str) -> Iterator[Item]:
    """Yield `items`, telling the listener how far the loop has come."""
    listener = _listener.get()
    if listener is None:
        yield from items
        return
    try:
        for done, item in enumerate(items):
            listener(label, done, len(items))
            yield item
    finally:
        listener(label, len(items), len(items))
