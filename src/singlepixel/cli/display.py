"""What commands print. Text goes out as it is, so brackets in a file name are never markup."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from time import monotonic
from typing import TYPE_CHECKING

import typer

from singlepixel.progress import report_progress

if TYPE_CHECKING:
    from rich.progress import Progress, TaskID

PATIENCE_SECONDS = 0.7


def show(lines: Mapping[str, str], *written: Path) -> None:
    """Print labelled lines, and then the files that were written."""
    rows = [*lines.items(), *(("wrote", str(path)) for path in written)]
    width = max(len(label) for label, _ in rows)
    for label, text in rows:
        typer.echo(f"{label:{width}}  {text}")


@contextmanager
def showing_progress() -> Iterator[None]:
    """Show a bar on standard error for each loop in the block that lasts more than a moment."""
    bars = _Bars()
    try:
        with report_progress(bars.update):
            yield
    finally:
        bars.close()


class _Bars:
    def __init__(self) -> None:
        self._started: dict[str, float] = {}
        self._tasks: dict[str, TaskID] = {}
        self._announced: set[str] = set()
        self._display: Progress | None = None

    def update(self, label: str, done: int, total: int) -> None:
        if done >= total:
            self._finish(label)
        elif monotonic() - self._started.setdefault(label, monotonic()) >= PATIENCE_SECONDS:
            display = self._display or self._open()
            if label not in self._tasks:
                self._tasks[label] = display.add_task(label, total=total)
                if display.disable and label not in self._announced:  # a log gets one line
                    self._announced.add(label)
                    typer.echo(f"{label}...", err=True)
            display.update(self._tasks[label], completed=done, total=total)

    def close(self) -> None:
        if self._display is not None and not self._display.disable:
            self._display.stop()
        self._display = None

    def _finish(self, label: str) -> None:
        self._started.pop(label, None)
        if self._display is not None and label in self._tasks:
            self._display.remove_task(self._tasks.pop(label))
            if not self._tasks:
                self.close()

    def _open(self) -> "Progress":
        from rich import progress
        from rich.console import Console

        console = Console(stderr=True)
        self._display = progress.Progress(
            progress.TextColumn("{task.description}", markup=False),
            progress.BarColumn(),
            progress.MofNCompleteColumn(),
            progress.TimeElapsedColumn(),
            console=console,
            transient=True,
            disable=not console.is_terminal,
        )
        self._display.start()
        return self._display
