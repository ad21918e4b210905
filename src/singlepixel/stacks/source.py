"""A stack's readings, with what their file holds beside them, cut into chunks."""

from collections.abc import Mapping
from dataclasses import dataclass
from math import prod
from pathlib import Path
from typing import NamedTuple

import h5py
import numpy as np

from singlepixel.errors import Array, InputError, require_choice
from singlepixel.files.arrays import CONTAINERS, choose_entry, list_entries, load_entry
from singlepixel.files.companions import read_noise, read_reference
from singlepixel.files.entry import NUMERIC_KINDS, Entry
from singlepixel.files.layouts import only_layout
from singlepixel.files.readings import LAYOUTS, own_key, read_frequencies, read_readings
from singlepixel.patterns.patterns import Patterns
from singlepixel.stacks.stored import Index, Stored
from singlepixel.store import stored_content, write_hdf5

LARGEST_LOADED = 2**21  # values; smaller files go through `read_readings`, with all its layouts


class Chunk(NamedTuple):
    """Images that follow each other: the first one's flat number, and slices of the batch axes."""

    start: int
    where: Index


@dataclass(frozen=True)
class Source:
    """`arrays` has "readings", and perhaps "noise_std" and "reference": (*batch, frames, ...)."""

    arrays: Mapping[str, Stored]
    batch: tuple[int, ...]
    frames: int
    path: Path
    stamp: tuple[int, int] | None  # of the user's file, when it was opened

    def chunks(self, size: int) -> list[Chunk]:
        """Chunks of at most `size` images, each a box of the batch axes."""
        batch = self.batch
        if not batch:
            return [Chunk(0, ())]
        axis = next(axis for axis in range(len(batch)) if prod(batch[axis + 1 :]) <= size)
        inner = prod(batch[axis + 1 :])
        step, whole = size // inner, tuple(slice(0, side) for side in batch[axis + 1 :])
        return [
            Chunk(
                (row * batch[axis] + at) * inner,
                (*(slice(i, i + 1) for i in outer), slice(at, min(at + step, batch[axis])), *whole),
            )
            for row, outer in enumerate(np.ndindex(batch[:axis]))
            for at in range(0, batch[axis], step)
        ]

    def read(self, where: Index) -> dict[str, Array]:
        parts = {name: own.read((*where, slice(self.frames))) for name, own in self.arrays.items()}
        if _stamp(self.path) != self.stamp:
            raise InputError(
                f"{self.path} changed while it was read. Run this again once it is whole."
            )
        return parts


def _stamp(path: Path) -> tuple[int, int] | None:
    return (path.stat().st_size, path.stat().st_mtime_ns) if path.exists() else None


def open_source(
    path: Path,
    patterns: Patterns,
    used: Patterns,
    scratch: Path,
    *,
    key: str | None,
    layout: str | None,
    reference: str | None,
) -> Source:
    """Find the readings of the patterns `used`. What cannot be read in parts goes to `scratch`."""
    lengths = range(used.frame_count, patterns.frame_count + 1)
    if layout is not None:
        require_choice(layout, "layout", LAYOUTS)
    stamp, is_npy = _stamp(path), path.suffix.lower() == ".npy"
    if (is_npy or h5py.is_hdf5(path)) and layout != "halves" and not stored_content(path):

        def suits(entry: Entry) -> bool:
            is_the_patterns = entry.size == patterns.frame_count * prod(patterns.shape)
            return not is_the_patterns and bool(_layouts(entry.shape, patterns, lengths))

        entries, name = list_entries(path), key or own_key(path)
        largest = max((entry.size for entry in entries.values()), default=0)
        if largest > max(LARGEST_LOADED, 4 * prod(patterns.readings_shape)):
            shape = choose_entry(path, "readings", name, None, suits).shape
            alike = [
                own
                for own, entry in entries.items()
                if entry.shape == shape and entry.dtype.kind in NUMERIC_KINDS
            ]
            names = {"readings": _named(name or alike[0], alike, path, shape)}
            if names["readings"] == "readings":  # as `write_readings` stores them
                names |= {own: own for own in ("noise_std", "reference") if own in entries}
                layout = layout or (None if read_frequencies(path) is None else "frames-last")
            if reference is not None:
                names["reference"] = reference
            axes = _only_layout(path, shape, patterns, lengths, layout)
            arrays = {
                role: Stored.find(path, None if is_npy else _named(own, alike, path, shape), axes)
                for role, own in names.items()
            }
            batch = tuple(shape[axis] for axis in axes[: -len(patterns.readings_shape)])
            unpacked = {role: own.unpacked(scratch) for role, own in arrays.items()}
            return Source(unpacked, batch, used.frame_count, path, stamp)

    first = len(used)
    readings = read_readings(
        path, patterns, first=first, key=key, layout=layout, reference=reference
    )
    loaded = {
        "readings": readings,
        "noise_std": read_noise(path, patterns, first=first),
        "reference": read_reference(path, patterns, reference, first=first, key=key, layout=layout),
    }
    with write_hdf5(scratch) as file:
        for role, values in loaded.items():
            if values is not None:
                file[role] = _spread(values, readings.shape, role, path)
        arrays = {role: Stored(scratch, role, tuple(range(readings.ndim))) for role in file}
    batch = readings.shape[: -len(patterns.readings_shape)]
    return Source(arrays, batch, used.frame_count, path, stamp)


def read_bands(path: Path, batch: tuple[int, ...]) -> dict[str, Array]:
    """The arrays "frequencies" and "wavelengths", where the file has them for a batch axis."""
    return {
        name: load_entry(path, entry, finite=False).ravel()
        for name, entry in (list_entries(path) if path.suffix.lower() in CONTAINERS else {}).items()
        if name in ("frequencies", "wavelengths")
        and entry.dtype.kind in NUMERIC_KINDS
        and entry.size in batch
    }


def _spread(values: Array, shape: tuple[int, ...], role: str, path: Path) -> Array:
    try:
        return np.broadcast_to(values, shape)
    except ValueError:
        raise InputError(
            f"Expected the {role} in {path} to match readings of shape {shape}, found "
            f"{values.shape}. Save one value for each reading."
        ) from None


def _named(name: str, alike: list[str], path: Path, shape: tuple[int, ...]) -> str:
    """The path inside the file of an array that must be among those of the readings' shape."""
    inner = name if name in alike else name.strip("/").replace(".", "/")
    if inner not in alike:
        raise InputError(
            f"Expected an array {name!r} of the readings' shape {shape} in {path}, found only "
            f"{', '.join(alike)}. Save one value for each reading."
        )
    return inner


def _layouts(
    shape: tuple[int, ...], patterns: Patterns, lengths: range
) -> dict[str, tuple[int, ...]]:
    """For each layout that the shape allows, its axes in the order (*batch, frames, ...)."""
    rank, columns = len(patterns.readings_shape), patterns.readings_shape[1:]
    axes = tuple(axis for axis, side in enumerate(shape) if side != 1 or rank == 2)
    if len(axes) < rank:
        return {}
    orders = {"frames-last": axes, "frames-first": axes[rank:] + axes[:rank]}
    if rank == 2:
        orders["transposed"] = (*axes[:-2], axes[-1], axes[-2])
    return {
        name: own
        for name, own in orders.items()
        if shape[own[-rank]] in lengths and (not columns or (shape[own[-1]],) == columns)
    }


def _only_layout(
    path: Path, shape: tuple[int, ...], patterns: Patterns, lengths: range, layout: str | None
) -> tuple[int, ...]:
    # A whole run is the likelier meaning, so a stopped one is considered only if none fits.
    for allowed in (lengths[-1:], lengths):
        fitting = {
            name: axes
            for name, axes in _layouts(shape, patterns, allowed).items()
            if layout in (None, name)
        }
        if fitting:
            orders = {name: np.array(axes) for name, axes in fitting.items()}
            return tuple(only_layout(orders, path, shape).tolist())
    raise InputError(
        f"Expected {'×'.join(map(str, patterns.readings_shape))} readings for each image in "
        f"{path}, with {layout or 'frames first or last'}, found an array of shape {shape}. Check "
        "that these are the patterns of this run. If it stopped early, pass --first."
    )
