"""Raw detector traces, with their channels by number or name."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

from singlepixel.errors import Array, InputError, require_memory
from singlepixel.files.arrays import CONTAINERS, choose_entry, list_entries, load_entry, reading
from singlepixel.files.entry import NUMERIC_KINDS, Entry
from singlepixel.files.layouts import column_number
from singlepixel.files.text_tables import TextFormat
from singlepixel.store import FilePath, stored_content

Column = int | str | None
_Channels = tuple[Sequence[Callable[[], Array]], tuple[str, ...]]  # loaders and names
_MOST_CHANNELS = 64


@dataclass(frozen=True)
class Trace:
    """The channels of a recording, each (samples,); None where one was not asked for."""

    signal: Array
    trigger: Array | None = None
    reference: Array | None = None


def read_trace(
    path: FilePath,
    column: Column = None,
    *,
    trigger: Column = None,
    reference: Column = None,
    key: str | None = None,
    text: TextFormat | None = None,
) -> Trace:
    """Read the channels of a raw trace. NPY and most WAV files are mapped, not loaded.

    Parameters
    ----------
    path : path
        A text table, with or without an oscilloscope's preamble; NPY, NPZ, MAT, HDF5, WAV or TDMS.
    column : int or str, optional
        The detector's channel, by number from 0 or by name. By default it is the only one left
        beside time and the other two.
    trigger, reference : int or str, optional
        The channels of the trigger and of a reference detector.
    key : str, optional
        The array that holds the channels, where a file has several.
    text : TextFormat, optional
        What to assume about a text table.
    """
    with reading(path):
        loaders, names = _channels(Path(path), key, text)
        chosen = [
            None if wanted is None else column_number(wanted, names, len(loaders))
            for wanted in (column, trigger, reference)
        ]
        if column is None:
            others = [i for i, load in enumerate(loaders) if i not in chosen]
            others = [i for i in others if not _is_time(loaders[i]())]
            if len(others) != 1:
                listed = [f"{i} ({names[i]})" if names else str(i) for i in others]
                raise InputError(
                    f"Expected one channel of signal in {path}, found "
                    f"{', '.join(listed) or 'none'}. Choose it with --column."
                )
            chosen[0] = others[0]
        if chosen[0] in chosen[1:]:
            raise InputError(f"Expected different channels, found {chosen[0]} twice. Check them.")
        signal, *rest = (None if at is None else loaders[at]() for at in chosen)
    assert signal is not None
    if _is_time(signal):
        raise InputError(
            f"Expected a signal in column {column} of {path}, found values that only rise, like "
            "time. Choose another --column; they count from 0."
        )
    return Trace(signal, *rest)


def _channels(path: Path, key: str | None, text: TextFormat | None) -> _Channels:
    suffix = path.suffix.lower()
    if path.is_file() and suffix == ".tdms":
        return _tdms_channels(path)
    if path.is_file() and suffix == ".wav":
        return _columns(_wav(path), ())
    if content := stored_content(path):
        raise InputError(f"Expected a trace in {path}, found {content}. Check the name.")
    if suffix in CONTAINERS and key is None:
        arrays = {n: e for n, e in list_entries(path).items() if e.dtype.kind in NUMERIC_KINDS}
        longest = max((entry.size for entry in arrays.values()), default=0)
        series = {name: entry for name, entry in arrays.items() if entry.sides == (longest,)}
        if series:  # an array for each channel, beside a few settings
            return [partial(_series, path, entry) for entry in series.values()], tuple(series)
    entry = choose_entry(path, "samples", key, text, lambda entry: entry.size > _MOST_CHANNELS)
    if suffix == ".npy":
        return _columns(np.load(path, mmap_mode="r", allow_pickle=False), ())
    return _columns(load_entry(path, entry, finite=False), entry.headings)


def _series(path: Path, entry: Entry) -> Array:
    return load_entry(path, entry, finite=False).ravel()


def _columns(values: Array, names: tuple[str, ...]) -> _Channels:
    table = np.atleast_2d(values.squeeze())
    table = table.T if len(table) > table.shape[-1] else table
    if table.ndim != 2 or len(table) > _MOST_CHANNELS:
        raise InputError(
            f"Expected a long series for each of a few channels, found shape {values.shape}. "
            "Save the samples in one row or column for each channel."
        )
    loaders = [partial(table.__getitem__, number) for number in range(len(table))]
    return loaders, names if len(names) == len(table) else ()


def _wav(path: Path) -> Array:
    from scipy.io import wavfile

    try:
        return wavfile.read(path, mmap=True)[1]
    except ValueError:  # 24-bit samples cannot be mapped
        require_memory(3.0 * path.stat().st_size, f"Reading {path}", "Save it with 32-bit samples.")
        return wavfile.read(path)[1]


def _tdms_channels(path: Path) -> _Channels:
    try:
        from nptdms import TdmsFile
    except ImportError as error:
        raise InputError(
            f'Reading {path} needs npTDMS. In a clone, run: pip install ".[tdms]".'
        ) from error

    def load(group: str, name: str) -> Array:
        with TdmsFile.open(path) as file:
            channel = file[group][name]
            require_memory(16.0 * len(channel), f"Reading {path}", "Save the channel as NPY.")
            return channel[:]

    found = [
        (group.name, channel.name)
        for group in TdmsFile.read_metadata(path).groups()
        for channel in group.channels()
        if len(channel) and channel.dtype.kind in NUMERIC_KINDS
    ]
    if not found:
        raise InputError(f"Expected channels of numbers in {path}, found none. Save it again.")
    is_unique = len({name for _, name in found}) == len(found)
    names = tuple(name if is_unique else f"{group}/{name}" for group, name in found)
    return [partial(load, *place) for place in found], names


def _is_time(series: Array) -> bool:
    some = series[:: len(series) // 1000 + 1].real.astype(float)
    return bool(len(some) > 2 and (np.diff(some) >= 0).all() and np.mean(np.diff(some) > 0) > 0.05)
