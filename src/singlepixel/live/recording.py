"""A recording that survives a kill or a full disk.

HDF5 cannot be appended to safely, so readings go to NPY files that are valid at every moment.
They become one HDF5 file at the end, and are deleted only once that is whole.
"""

import io
from array import array
from collections.abc import Iterable
from math import prod
from pathlib import Path
from typing import Any

import numpy as np

from singlepixel.errors import Array, InputError
from singlepixel.files.readings import own_key, read_frequencies, read_readings
from singlepixel.live.assembly import Piece
from singlepixel.patterns.patterns import Patterns
from singlepixel.store import FilePath, atomic_write, require_writable, write_hdf5

_HEADER = 128  # bytes; NumPy pads a header to this for any shape that we write
_COPIED_AT_ONCE = 2**20


def read_mean_run(path: FilePath, patterns: Patterns, **reading: Any) -> Array:
    """One dark or flat run: the mean of a file's runs, such as those of an earlier recording.

    The keywords of `read_readings` are not applied to our own files, which are in order already.
    """
    readings = read_readings(path, patterns, **({} if own_key(path) else reading))
    if (frequencies := read_frequencies(path)) is not None and len(frequencies) > 1:
        raise InputError(
            f"Expected one frequency in {path}, found {len(frequencies)}. Give `pulses` only the "
            "--frequency of this run."
        )
    return readings.reshape(-1, *patterns.readings_shape).mean(axis=0)


class _Journal:
    """An NPY file whose header is changed only after the values that it counts are written."""

    def __init__(self, path: Path, dtype: np.dtype[Any]) -> None:
        self.path, self.dtype = path, dtype
        self._file = path.open("xb", buffering=0)
        self.declare((0,))

    def write(self, at: int, values: Array) -> None:
        self._put(_HEADER + at * self.dtype.itemsize, values.astype(self.dtype).tobytes())

    def declare(self, shape: tuple[int, ...]) -> None:
        header = io.BytesIO()
        facts = {"descr": self.dtype.str, "fortran_order": False, "shape": shape}
        np.lib.format.write_array_header_1_0(header, facts)
        assert header.tell() == _HEADER
        self._put(0, header.getvalue())

    def copy(self, dataset: Any) -> None:
        """Fill an HDF5 data set from the start of the file."""
        each = prod(dataset.shape[1:])
        rows = max(_COPIED_AT_ONCE // each, 1)
        for first in range(0, len(dataset), rows):
            count = min(rows, len(dataset) - first) * each
            offset = _HEADER + first * each * self.dtype.itemsize
            values = np.fromfile(self.path, self.dtype, count, offset=offset)
            dataset[first : first + rows] = values.reshape(-1, *dataset.shape[1:])

    def close(self) -> None:
        self._file.close()

    def _put(self, at: int, data: bytes) -> None:
        self._file.seek(at)
        rest = memoryview(data)
        while rest:  # a disk that fills takes part of a write before it refuses
            rest = rest[self._file.write(rest) :]


class Recording:
    """Every reading that is given to it, in the HDF5 file `path`.

    Its data sets are `readings`, (images, *shape); `unfinished`, flat; and where there are any,
    `set_aside`, flat, with a row in `set_aside_runs` for each run: images before it, and length.
    """

    def __init__(self, path: FilePath, shape: tuple[int, ...], *, overwrite: bool = False) -> None:
        self.path, self._shape, self._overwrite = Path(path), shape, overwrite
        if self.path.suffix.lower() not in (".h5", ".hdf5"):
            raise InputError(f"Expected a name ending in .h5 for the recording, found {path}.")
        require_writable(path, overwrite=overwrite)
        self._names = [self.path.with_suffix(f".{name}.npy") for name in ("partial", "set-aside")]
        for name in self._names:
            if name.exists():
                raise InputError(
                    f"{name} holds a recording that is running or was killed. Move it, or choose "
                    "another name for this one."
                )
        self._images = self._aside = 0
        self._runs, self._unfinished = array("q"), np.empty(0)
        self._journals: list[_Journal] = []
        try:
            self.path.parent.mkdir(parents=True, exist_ok=True)
            self._open(np.dtype(float))
        except OSError as error:
            self._delete()
            raise InputError(
                f"Could not record to {path}: {error.strerror}. Pass --output with a name in a "
                "folder that you can write to, or --no-record."
            ) from error

    @property
    def count(self) -> int:
        """How many readings are recorded."""
        return self._images * prod(self._shape) + self._aside + len(self._unfinished)

    def add(self, pieces: Iterable[Piece], unfinished: Array) -> None:
        """Record what an `Assembler` has finished since the last call, and what it holds now."""
        try:
            if unfinished.dtype != self._journals[0].dtype:
                self._turn_complex()
            main, aside = self._journals
            size = prod(self._shape)
            for values, is_image in pieces:
                # `reconstruct` refuses NaN, and one gap must not cost all the other images.
                if is_image and not np.isnan(values).any():
                    main.write(self._images * size, values)
                    main.declare((self._images + 1, *self._shape))
                    self._images += 1
                else:
                    aside.write(self._aside, values)
                    aside.declare((self._aside + values.size,))
                    self._runs.extend((self._images, values.size))
                    self._aside += values.size
                self._unfinished = unfinished[:0]
            written = len(self._unfinished)
            main.write(self._images * size + written, unfinished[written:])
            if not self._images:
                main.declare(unfinished.shape)
            self._unfinished = unfinished
        except OSError as error:
            raise InputError(
                f"Could not go on recording to {self.path}: {error.strerror}. Free some space."
            ) from error

    def close(self, by_columns: bool = False) -> bool:
        """Write the HDF5 file, and say whether there was anything to write.

        `by_columns` says that a scan came a column at a time.
        """
        for journal in self._journals:
            journal.close()
        if self.count:
            try:
                with atomic_write(self.path, overwrite=self._overwrite) as draft:
                    self._convert(draft, by_columns)
            except InputError as error:
                raise InputError(
                    f"{error} The {self._images} whole images stay in {self._names[0]}, which "
                    "`reconstruct` reads."
                ) from error
        self._delete()
        return bool(self.count)

    def _convert(self, draft: Path, by_columns: bool) -> None:
        main, aside = self._journals
        with write_hdf5(draft) as file:
            file["unfinished"] = self._unfinished
            if self._images:
                main.copy(file.create_dataset("readings", (self._images, *self._shape), main.dtype))
            else:  # a run that stopped early, as `reconstruct --first` reads it
                row = () if by_columns else self._shape[1:]
                whole = len(self._unfinished) // prod(row)
                file["readings"] = self._unfinished[: whole * prod(row)].reshape(whole, *row)
            if self._aside:
                aside.copy(file.create_dataset("set_aside", (self._aside,), aside.dtype))
                file["set_aside_runs"] = np.reshape(self._runs, (-1, 2))

    def _open(self, dtype: np.dtype[Any]) -> None:
        for name in self._names:
            self._journals.append(_Journal(name, dtype))

    def _turn_complex(self) -> None:
        if self._images or self._aside:
            raise InputError(
                "Expected real readings like the earlier ones, found complex ones. Start a new "
                "recording for them."
            )
        self._delete()
        self._unfinished = np.empty(0)
        self._open(np.dtype(complex))

    def _delete(self) -> None:
        while self._journals:
            journal = self._journals.pop()
            journal.close()
            journal.path.unlink(missing_ok=True)
