"""Atomic writing, and the versioned HDF5 container of patterns, results and models."""

import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from singlepixel.errors import InputError

FilePath = str | os.PathLike[str]
FORMAT_VERSION = 1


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
    except OSError as error:
        raise InputError(
            f"Could not write {path}: {error.strerror or error}. "
            "Check the folder, its permissions and its free space."
        ) from error


@contextmanager
def create_container(path: FilePath, content: str, *, overwrite: bool = False) -> Iterator[Any]:
    """Yield a new HDF5 file, marked with its `content` and the format's version."""
    import h5py

    with atomic_write(path, overwrite=overwrite) as draft, h5py.File(draft, "w") as file:
        file.attrs.update(singlepixel=content, format_version=FORMAT_VERSION)
        yield file


def stored_content(path: FilePath) -> str | None:
    """Say what one of our files holds ("patterns", "result", ...); None for any other file."""
    import h5py

    try:
        with h5py.File(path, "r") as file:
            return file.attrs.get("singlepixel")
    except OSError:
        return None


@contextmanager
def open_container(path: FilePath, *contents: str) -> Iterator[Any]:
    """Yield one of our HDF5 files for reading, if it holds one of `contents`."""
    import h5py

    expected = f"a singlepixel file of {' or '.join(contents)}"
    if not Path(path).is_file():
        raise InputError(f"Expected {expected} at {path}, found no file. Check the name.")
    try:
        with h5py.File(path, "r") as file:
            content = file.attrs.get("singlepixel", "other data")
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
    except (OSError, KeyError, ValueError, TypeError, RuntimeError) as error:
        raise InputError(
            f"Expected {expected}, but {path} is empty, cut short or of another format "
            f"({error}). Copy or create it again."
        ) from error
