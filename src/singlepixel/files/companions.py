"""What a file can hold beside each reading: its noise, and a reference detector's value."""

from typing import Any

import numpy as np

from singlepixel.errors import Array, InputError
from singlepixel.files.arrays import choose_entry, list_entries, load_entry
from singlepixel.files.readings import first_frames, holds, own_key, read_readings, select_columns
from singlepixel.files.text_tables import TextFormat
from singlepixel.patterns.patterns import Patterns
from singlepixel.store import FilePath


def read_noise(path: FilePath, patterns: Patterns, *, first: int | None = None) -> Array | None:
    """Read the noise of each reading, which `write_readings` stores in HDF5, MAT and NPZ files.

    Parameters
    ----------
    path, patterns, first
        As in `read_readings`.

    Returns
    -------
    array or None
        For `reconstruct`'s `noise_std`; infinity leaves a reading out. None if there is none.
    """
    if not (own_key(path) and holds(path, "noise_std")):
        return None
    entries = list_entries(path)
    noise = load_entry(path, entries["noise_std"], finite=False)
    if noise.shape != entries["readings"].shape or np.iscomplexobj(noise) or not (noise >= 0).all():
        raise InputError(
            f"Expected a noise_std of zero or more for each reading in {path}, found other values, "
            f"of shape {noise.shape}. Correct or remove it."
        )
    stored = load_entry(path, entries["readings"])
    readings = read_readings(path, patterns, first=first)
    rank = len(patterns.readings_shape)
    for values, own in ((stored, noise), (stored.squeeze(), noise.squeeze())):
        kept: tuple[Any, ...] = (..., *(slice(side) for side in readings.shape[-rank:]))
        if values.ndim >= rank and np.array_equal(values[kept].squeeze(), readings.squeeze()):
            return own[kept].reshape(readings.shape).astype(float)
    raise InputError(f"Expected readings and noise_std with frames last in {path}. Transpose them.")


def read_reference(
    path: FilePath,
    patterns: Patterns,
    reference: int | str | None = None,
    *,
    first: int | None = None,
    key: str | None = None,
    layout: str | None = None,
    text: TextFormat | None = None,
) -> Array | None:
    """Read a reference detector's value at each reading.

    Parameters
    ----------
    path, patterns, first, key, layout, text
        As in `read_readings`.
    reference : int or str, optional
        Its column, by heading or by number from 0, or its array's name. By default it is the
        one that `write_readings` stored, if any.

    Returns
    -------
    array or None
        One value for each frame. A table with one row for each pattern gives its value to all of
        that pattern's frames.
    """
    if reference is None and not (own_key(path) and holds(path, "reference")):
        return None
    name = "reference" if reference is None else reference
    if holds(path, name):
        return read_readings(path, patterns, first=first, key=str(name), layout=layout)
    entry = choose_entry(path, "readings", key, text)
    values = select_columns(load_entry(path, entry), entry.headings, [name])[:, 0]
    steps = patterns.coding.frames_per_pattern
    whole = read_readings(
        path, patterns, first=first, key=key, layout=layout, text=text, reference=name
    )
    by_pattern = len(values) <= len(patterns) and whole.ndim == 1 and entry.shape[1] > steps
    values = values.repeat(steps) if by_pattern else values
    return first_frames(path, values.astype(float), patterns, whole.shape[-1], layout, entry)
