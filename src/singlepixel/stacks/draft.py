"""The output while it is being made, in a folder beside it.

A kill can corrupt an open HDF5 file, so the images go into theirs as plain bytes, at places that
were set aside. A chunk is done once its record exists, which holds its other arrays and is
written after the images have reached the disk. HDF5 opens the file only to add those arrays at
the end, and the bytes around the images are kept so that this step can be undone.
"""

import os
import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from math import prod
from pathlib import Path
from typing import Any

import numpy as np
import psutil

from singlepixel.errors import InputError
from singlepixel.stacks.job import Arrays
from singlepixel.store import atomic_write, create_container, require_writable

_RECORDS = "chunk-*.npz"


@dataclass(frozen=True)
class Draft:
    """The unfinished `output`. Any process may call `save`."""

    output: Path

    @property
    def folder(self) -> Path:
        return self.output.with_name(f"{self.output.name}.unfinished")

    @property
    def file(self) -> Path:
        return self.folder / "output"

    @property
    def scratch(self) -> Path:
        return self.folder / "readings.h5"

    @property
    def is_npy(self) -> bool:
        return self.output.suffix.lower() == ".npy"

    @property
    def _blank(self) -> Path:
        return self.folder / "blank.npz"

    def record(self, key: str) -> Path:
        return self.folder / _RECORDS.replace("*", key)

    @contextmanager
    def claim(self) -> Iterator[None]:
        """Hold the folder for this process. It goes unless it has work that can be resumed."""
        owner = self.folder / "owner"
        try:
            self.folder.mkdir(parents=True, exist_ok=True)
            if pid := _living(owner):
                raise InputError(
                    f"{self.output} is being written by process {pid}. Wait for it, or choose "
                    "another name."
                )
            owner.write_text(_identity(psutil.Process()))
            try:
                self.scratch.unlink(missing_ok=True)
                yield
            finally:
                for path in (self.scratch, owner):
                    path.unlink(missing_ok=True)
                if not (self.file.exists() and any(self.folder.glob(_RECORDS))):
                    shutil.rmtree(self.folder, ignore_errors=True)
        except OSError as error:
            raise InputError(
                f"Could not write {self.output}: {error.strerror or error}. Check the folder, its "
                "permissions and its free space, and run this again; it resumes."
            ) from error

    def resume(self, keys: Sequence[str], *, overwrite: bool) -> set[str]:
        """Those of the chunks' `keys` that are done. Other chunks go only with `overwrite`."""
        records = {self.record(key): key for key in keys}
        found = set(self.folder.glob(_RECORDS))
        done = found & records.keys()
        if not (self.file.exists() and self._blank.exists()):
            done = set()
        elif found - done and not overwrite:
            raise InputError(
                f"{self.folder} holds unfinished work on other readings, patterns or options, or "
                "by another version. Repeat that command to finish it, choose another name, or "
                "pass --overwrite (overwrite=True in Python) to drop what does not match."
            )
        for path in found - done:
            path.unlink()
        return {records[path] for path in done}

    def allocate(self, shape: tuple[int, ...], dtype: np.dtype[Any]) -> None:
        """Start the file, with room for images of this shape."""
        self.file.unlink(missing_ok=True)
        size = prod(shape) * dtype.itemsize
        if size > (free := shutil.disk_usage(self.folder).free):
            raise InputError(
                f"The images need {size / 1e9:,.1f} GB in {self.output.parent}, and "
                f"{free / 1e9:,.1f} GB is free. Make room, or write to another disk."
            )
        if self.is_npy:
            with self.file.open("wb") as raw:
                header = {"descr": dtype.str, "fortran_order": False, "shape": shape}
                np.lib.format.write_array_header_1_0(raw, header)
                start = raw.tell()
                raw.truncate(start + size)
        else:
            with create_container(self.file, "result") as file:
                images = file.create_dataset("image", shape, dtype)
                images[(-1,) * len(shape)] = 0  # HDF5 sets the room aside on the first write
                start = images.id.get_offset()
        with self.file.open("rb") as raw:
            head = np.frombuffer(raw.read(start), np.uint8)
            raw.seek(start + size)
            tail = np.frombuffer(raw.read(), np.uint8)
        blank = {"head": head, "tail": tail, "size": np.array(size), "pixel": np.zeros((), dtype)}
        _save(self._blank, blank)

    def save(self, key: str, start: int, arrays: Arrays) -> None:
        """Keep the result of the chunk whose first image has the flat number `start`."""
        with np.load(self._blank) as blank:
            offset, dtype = len(blank["head"]), blank["pixel"].dtype
        images = arrays.pop("image").astype(dtype, order="C", casting="safe", copy=False)
        with self._writing() as raw:
            raw.seek(offset + start * prod(images.shape[-2:]) * images.itemsize)
            raw.write(images.data)
        _save(self.record(key), arrays)

    def restore(self) -> np.dtype[Any]:
        """Make the file hold the images alone, whatever an earlier run added. Gives their type."""
        with np.load(self._blank) as blank, self._writing() as raw:
            raw.write(blank["head"].data)
            raw.seek(int(blank["size"]), os.SEEK_CUR)
            raw.write(blank["tail"].data)
            raw.truncate()
            return blank["pixel"].dtype

    def publish(self, *, overwrite: bool) -> None:
        """Give the whole file its name."""
        with self._writing():
            require_writable(self.output, overwrite=overwrite)
        self.file.replace(self.output)

    @contextmanager
    def _writing(self) -> Iterator[Any]:
        with self.file.open("rb+") as raw:
            yield raw
            raw.flush()
            os.fsync(raw.fileno())


def _living(owner: Path) -> int | None:
    """The process that this file names, if it still runs."""
    with suppress(FileNotFoundError, ValueError, psutil.Error):
        named = owner.read_text()
        process = psutil.Process(int(named.partition(" ")[0]))
        if named == _identity(process) and process.status() != psutil.STATUS_ZOMBIE:
            return process.pid
    return None


def _identity(process: Any) -> str:
    """With its start, since numbers of processes are used again."""
    return f"{process.pid} {process.create_time()}"


def _save(path: Path, arrays: dict[str, Any]) -> None:
    with atomic_write(path, overwrite=True) as partial:
        np.savez(partial, **arrays)
