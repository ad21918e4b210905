"""From a lab's file to the files, and the command, that give its picture."""

import os
import re
import shlex
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from singlepixel import files
from singlepixel.diagnosis.findings import Candidate, Diagnosis
from singlepixel.diagnosis.search import checked_shape, diagnose
from singlepixel.errors import Array, InputError
from singlepixel.files.arrays import choose_entry
from singlepixel.files.entry import Entry
from singlepixel.files.readings import own_key
from singlepixel.patterns.families import Shape, hadamard
from singlepixel.store import FilePath


@dataclass(frozen=True)
class Report:
    """A diagnosis, the files written, and the command that gives the picture if one fits."""

    diagnosis: Diagnosis
    written: tuple[Path, ...]
    command: str | None


def diagnose_file(
    path: FilePath,
    shape: Shape,
    folder: FilePath | None = None,
    *,
    max_shift: int = 8,
    key: str | None = None,
    columns: Sequence[int | str] = (),
    text: files.TextFormat | None = None,
    overwrite: bool = False,
) -> Report:
    """Diagnose the readings in a file, and write what is needed to reconstruct them.

    Parameters
    ----------
    path : path
    shape, max_shift
        As `diagnose` takes them.
    folder : path, optional
        Gets ``candidates.png``; if a convention fits, ``patterns.h5``; and if that needs the
        readings rearranged, ``readings.npy``. By default NAME-diagnosis, in the current folder.
    key, columns, text
        As `files.read_readings` takes them.
    overwrite : bool
        Whether existing files may be replaced.
    """
    from singlepixel import plots

    shape = checked_shape(shape)
    folder = Path(f"{Path(path).stem}-diagnosis" if folder is None else folder)
    figure, patterns, readings = (
        folder / name for name in ("candidates.png", "patterns.h5", "readings.npy")
    )
    for output, content in ((figure, "figure"), (patterns, "patterns"), (readings, "readings")):
        if output.resolve() == Path(path).resolve():
            raise InputError(f"Expected a folder apart from {path}. Choose another with -o.")
        files.check_outputs([output], content, overwrite=overwrite)
    found = diagnose(_read(path, shape, key, columns, text), shape, max_shift=max_shift)
    plots.save(found.plot(), figure, overwrite=overwrite)
    if not found.fits:
        return Report(found, (figure,), None)
    found.best.patterns.save(patterns, overwrite=overwrite)
    written, source = [figure, patterns], Path(path)
    if not _reads_as_it_is(path, found.best):
        files.write_readings(readings, found.best.readings, overwrite=overwrite)
        written, source = [*written, readings], readings
    names = map(_quoted, (source, patterns, folder / "image.png"))
    command = "singlepixel reconstruct {} --patterns {} -o {}".format(*names)
    return Report(found, tuple(written), command)


def _read(
    path: FilePath,
    shape: Shape,
    key: str | None,
    columns: Sequence[int | str],
    text: files.TextFormat | None,
) -> Array:
    """The series of a file as (frames,) or (series, frames), without row numbers or times."""

    def is_series(entry: Entry) -> bool:
        return 32 <= entry.size <= 4 * max(entry.shape)

    entry = choose_entry(path, "readings", key or own_key(path), text, is_series)
    # The reader needs only a count of frames, so any patterns of that count will do.
    stand_in = hadamard(shape, order=np.zeros(max(entry.shape, default=1), int), coding="signed")
    return files.read_readings(path, stand_in, key=key, columns=columns, text=text)


def _reads_as_it_is(path: FilePath, best: Candidate) -> bool:
    try:
        return np.array_equal(files.read_readings(path, best.patterns), best.readings)
    except InputError:
        return False


def _quoted(path: Path) -> str:
    """A path as this system's shell takes it, and never as an option."""
    name = f".{os.sep}{path}" if str(path).startswith("-") else str(path)
    if os.name != "nt":
        return shlex.quote(name)
    return name if re.fullmatch(r"[\w.:\\-]+", name) else f'"{name}"'
