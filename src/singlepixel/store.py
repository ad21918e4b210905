"""Atomic writing, and the versioned HDF5 container of patterns, results and models."""

import io
import os
import secrets
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from singlepixel.errors import Array, InputError, require_memory

FilePath = str | os.PathLike[str]
FORMAT_VERSION = 1
# What h5py and NumPy raise where a file's parts are missing, damaged or of the wrong kind.
_DAMAGE = (OSError, LookupError, ValueError, TypeError, RuntimeError, AttributeError, OverflowError)


def require_writable(path: FilePath, *, overwrite: bool) -> None:
    """Refuse a path whose writing would destroy something unasked."""
    path = Path(path)
    if path.is_dir():
        raise InputError(f"Expected a file name, found the folder {path}. Name a file inside it.")
    if path.exists() and not overwrite:
        raise InputError(
            f"{path} exists already. Choose another name, or pass --overwrite "
            "(overwrite=True in Python)."
        )


@contextmanager
def atomic_write(path: FilePath, *, overwrite: bool = False) -> Iterator[Path]:
    """Yield a temporary path with the same suffix, which takes the place of `path` once whole.

    The caller closes the file before leaving the block, as Windows requires.
    """
    path = Path(path)
    require_writable(path, overwrite=overwrite)
    draft = path.with_name(f".{secrets.token_hex(6)}.partial{path.suffix}")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            yield draft
            with draft.open("rb+") as file:
                os.fsync(file.fileno())
            require_writable(path, overwrite=overwrite)
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)
    except InputError:
        raise
    except Exception as error:
        # Matplotlib's PDF writer stumbles while it tidies up after the real failure.
        cause = error if isinstance(error, OSError) else error.__context__
        if not isinstance(cause, OSError):
            raise
        raise InputError(
            f"Could not write {path}: {cause.strerror or cause}. "
            "Check the folder, its permissions and its free space."
        ) from error


class _PatientFile(io.FileIO):
    """Keeps a failed write from HDF5, which would print tracebacks and can crash on closing."""

    failure: BaseException | None = None

    def write(self, data: Any) -> int:
        rest = memoryview(data)
        try:
            while rest and not self.failure:
                rest = rest[super().write(rest) :]
        except (OSError, KeyboardInterrupt) as error:
            self.failure = error.with_traceback(None)  # its frames would hold HDF5's buffer
        return len(data)

    def truncate(self, size: int | None = None) -> int:
        try:
            return super().truncate(size)
        except OSError as error:
            self.failure = self.failure or error
            return 0


@contextmanager
def write_hdf5(
    path: Path, mode: str = "w", opener: Callable[[Any, str], Any] | None = None
) -> Iterator[Any]:
    """Yield an HDF5 file, new ("w") or to add to ("r+"). A full disk is an OSError at the end."""
    import h5py

    with _PatientFile(path, "w+" if mode == "w" else mode) as raw:
        try:
            with (opener or h5py.File)(raw, mode) as file:
                yield file
        finally:
            if raw.failure:
                raise raw.failure


@contextmanager
def create_container(path: FilePath, content: str, *, overwrite: bool = False) -> Iterator[Any]:
    """Yield a new HDF5 file, marked with its `content` and the format's version."""
    with atomic_write(path, overwrite=overwrite) as draft, write_hdf5(draft) as file:
        file.attrs.update(singlepixel=content, format_version=FORMAT_VERSION)
        yield file


def stored_content(path: FilePath) -> str | None:
    """Say what one of our files holds ("patterns", "result", ...); None for any other file."""
    import h5py

    try:
        with h5py.File(path, "r") as file:
            return stored_text(file, "singlepixel")
    except _DAMAGE:
        return None


def stored_text(node: Any, name: str) -> str:
    """An attribute as text. Other programs store it as bytes, or in an array of one."""
    text = np.asarray(node.attrs[name]).item()
    return text.decode() if isinstance(text, bytes) else str(text)


def stored_array(dataset: Any) -> Array:
    """A data set's values, if they fit in memory."""
    require_memory(
        dataset.nbytes,
        f"The array {dataset.name} of shape {dataset.shape} in {dataset.file.filename}",
        "Use a computer with more memory.",
    )
    return np.asarray(dataset[()])


@contextmanager
def open_container(path: FilePath, *contents: str) -> Iterator[Any]:
    """Yield one of our HDF5 files for reading, if it holds one of `contents`."""
    import h5py

    expected = f"a singlepixel file of {' or '.join(contents)}"
    if not Path(path).is_file():
        raise InputError(f"Expected {expected} at {path}, found no file. Check the name.")
    try:
        with h5py.File(path, "r") as file:
            is_ours = "singlepixel" in file.attrs
            content = stored_text(file, "singlepixel") if is_ours else "other data"
            if content not in contents:
                raise InputError(
                    f"Expected {expected}, found {content} in {path}. Check the name, or import "
                    "your own array with `singlepixel patterns`."
                )
            if (version := file.attrs["format_version"]) > FORMAT_VERSION:
                raise InputError(
                    f"{path} has format version {version}, and this release reads up to "
                    f"{FORMAT_VERSION}. Upgrade singlepixel."
                )
            yield file
    except InputError:
        raise
    except _DAMAGE as error:
        raise InputError(
            f"Expected {expected}, but {path} is empty, cut short or of another format "
            f"({error}). Copy or create it again."
        ) from error
