"""Open a file of any format, choose one of its arrays, and load it."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from singlepixel.errors import Array, InputError, finite_array, require_memory
from singlepixel.files.entry import NUMERIC_KINDS, Entry
from singlepixel.files.hdf5_files import hdf5_entries
from singlepixel.files.image_files import IMAGE_SUFFIXES, folder_entries, image_entries
from singlepixel.files.matlab_files import mat_entries
from singlepixel.files.numpy_files import npy_entries, npz_entries
from singlepixel.files.text_tables import TextFormat, table_entries
from singlepixel.store import FilePath

_READERS: dict[str, Callable[[Path], dict[str, Entry]]] = {
    ".npy": npy_entries,
    ".npz": npz_entries,
    ".mat": mat_entries,
    **dict.fromkeys((".h5", ".hdf5", ".hdf", ".thz"), hdf5_entries),
    **dict.fromkeys(IMAGE_SUFFIXES, image_entries),
}
# Formats that hold several arrays by name.
CONTAINERS = (".npz", ".mat", ".h5", ".hdf5")


def read_array(path: FilePath, *, key: str | None = None, text: TextFormat | None = None) -> Array:
    """Read one array from a file, with its shape and type as stored.

    Parameters
    ----------
    path : path
        NPY, NPZ, MAT, HDF5, a picture or a folder of pictures. Any other suffix is a text table.
    key : str, optional
        The array's name, where the file holds several.
    text : TextFormat, optional
        What to assume about a text table.

    Returns
    -------
    ndarray
        Finite numbers; (rows, columns) from a text table.
    """
    return load_entry(path, choose_entry(path, "numbers", key, text))


def list_entries(path: FilePath, text: TextFormat | None = None) -> dict[str, Entry]:
    """What a file holds, by name, loading as little as its format allows."""
    path = Path(path)
    with reading(path):
        if path.is_dir():
            return folder_entries(path)
        require_file(path)
        reader = _READERS.get(path.suffix.lower())
        return reader(path) if reader else table_entries(path, text or TextFormat())


def require_file(path: Path) -> None:
    """Refuse a file that is missing or empty."""
    if not path.exists():
        raise InputError(f"Expected a file at {path}, found none. Check the name.")
    if path.stat().st_size == 0:
        raise InputError(f"Expected data in {path}, found an empty file. Save it again.")


def is_2d(entry: Entry) -> bool:
    """Whether an entry has at least the two sides of an image."""
    return len(entry.sides) >= 2


def choose_entry(
    path: FilePath,
    wanted: str,
    key: str | None,
    text: TextFormat | None,
    suits: Callable[[Entry], bool] = lambda entry: entry.size > 1,
) -> Entry:
    """The array named `key`, or the only one, or the only one that `suits` what is `wanted`."""
    return choose_among(list_entries(path, text), path, wanted, key, suits)


def choose_among(
    entries: dict[str, Entry],
    path: FilePath,
    wanted: str,
    key: str | None,
    suits: Callable[[Entry], bool] = lambda entry: entry.size > 1,
) -> Entry:
    """As `choose_entry`, among entries of the file that are listed already."""
    numeric = {name: entry for name, entry in entries.items() if entry.dtype.kind in NUMERIC_KINDS}
    if not numeric:
        raise InputError(
            f"Expected {wanted} in {path}, found {_listing(entries) or 'no arrays'}. Save a plain "
            "array of numbers; pickled objects are never loaded."
        )
    if key is not None:
        name = key if key in numeric else key.strip("/").replace(".", "/")
        if name not in numeric:
            raise InputError(
                f"Expected an array of numbers named {key!r} in {path}, found "
                f"{_listing(numeric)}. Pass one of those as --key."
            )
        return numeric[name]
    suitable = {name: entry for name, entry in numeric.items() if suits(entry)} or numeric
    if len(suitable) > 1:
        raise InputError(
            f"Expected one array of {wanted} in {path}, found several: {_listing(suitable)}. "
            "Choose one with --key (key= in Python)."
        )
    return next(iter(suitable.values()))


def load_entry(path: FilePath, entry: Entry, *, finite: bool = True) -> Array:
    """Load an entry's values, if they fit in memory and, where asked, are `finite`."""
    if entry.dtype.kind not in NUMERIC_KINDS:
        raise InputError(f"Expected numbers in {path}, found {entry.dtype}. Convert them first.")
    require_memory(
        entry.size * (entry.dtype.itemsize + 8),  # as stored, and once more as floats
        f"The array of shape {entry.shape} in {path}",
        "Save a part of it, or use a computer with more memory.",
    )
    with reading(path):
        values = np.asarray(entry.load())
    if finite and (values.dtype.kind not in "biu" or values.size == 0):
        finite_array(values, f"values in {path}")
    return values


def _listing(entries: dict[str, Entry], limit: int = 12) -> str:
    names = [f"{name} {entry.shape} {entry.dtype}" for name, entry in entries.items()]
    return ", ".join(names[:limit]) + (f" and {len(names) - limit} more" * (len(names) > limit))


@contextmanager
def reading(path: FilePath) -> Iterator[None]:
    """Turn any failure to read `path` inside the block into an `InputError`."""
    try:
        yield
    except InputError:
        raise
    except MemoryError as error:  # some formats give no size before their values
        raise InputError(
            f"Expected data that fit in memory, but {path} declares more. If the file is not "
            "damaged, save a part of it, or use a computer with more memory."
        ) from error
    except PermissionError as error:
        raise InputError(
            f"Could not open {path}: {error.strerror}. Close it in other programs, and check "
            "its permissions."
        ) from error
    except Exception as error:  # each library has its own, open-ended, errors for a damaged file
        raise InputError(
            f"Expected a whole {Path(path).suffix or 'data'} file, but {path} is cut short, "
            f"damaged or of another format ({error}). Copy or save it again."
        ) from error
