"""dotTHz files: HDF5 with one group for each measurement of terahertz pulses."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import IO, Any

import h5py
import numpy as np

from singlepixel.errors import Array, InputError
from singlepixel.files.arrays import load_entry, reading, require_file
from singlepixel.files.entry import Entry
from singlepixel.files.layouts import name_order
from singlepixel.store import FilePath

TIME_NAME = re.compile(r"(?:t|ts|times?|delays?|time[ _]?axis)(?![a-z]).*", re.IGNORECASE)
_MOST_LISTED = 6


@dataclass(frozen=True)
class Measurement:
    """A group's data sets and attributes, by the names that its descriptions give them."""

    name: str
    datasets: dict[str, Entry]
    metadata: dict[str, Any]

    @property
    def mismatch(self) -> str | None:
        """How an image's pulses differ in length from its time axis, if they do."""
        times = [entry for name, entry in self.datasets.items() if TIME_NAME.fullmatch(name)]
        name, entry = max(
            self.datasets.items(), key=lambda item: (len(item[1].sides), item[1].size)
        )
        if not times or not entry.shape or any(each.size in entry.shape for each in times):
            return None
        return (
            f"the time axis has {times[0].size} samples, while the pulses in {name!r} "
            f"({'×'.join(map(str, entry.shape))}) have {entry.shape[-1]}"
        )


def is_dotthz(path: FilePath) -> bool:
    """Whether a path names a dotTHz file."""
    return Path(path).suffix.lower() == ".thz"


def dotthz_file(path: FilePath | IO[bytes], mode: str = "r") -> Any:
    """pydotthz's view of a file."""
    try:
        from pydotthz import DotthzFile
    except ImportError as error:
        raise InputError(
            'dotTHz files need the thz extra. In a clone, run: pip install ".[thz]".'
        ) from error
    return DotthzFile(path, mode)


@contextmanager
def open_dotthz(path: FilePath) -> Iterator[list[Measurement]]:
    """Yield a file's measurements, whose data sets can be loaded inside the block."""
    require_file(Path(path))
    with reading(path):
        file = dotthz_file(path)
    with file:
        with reading(path):
            found = [
                _measurement(name, each.group)
                for name, each in file.items()
                if isinstance(each.group, h5py.Group)
            ]
        if not any(each.datasets for each in found):
            raise InputError(
                f"Expected groups of measurements in {path}, found none with data. If it is plain "
                "HDF5, give it the suffix .h5."
            )
        yield [each for each in found if each.datasets]


def describe_dotthz(path: FilePath) -> dict[str, str]:
    """Lines of text on a file's measurements, by their labels."""
    with open_dotthz(path) as measurements:
        lines = {"format": f"dotTHz, measurements: {len(measurements)}"}
        for each in sorted(measurements, key=lambda each: name_order(each.name))[:_MOST_LISTED]:
            parts = [_describe(path, name, entry) for name, entry in each.datasets.items()]
            lines[repr(each.name)] = "; ".join(parts)
        if len(measurements) > _MOST_LISTED:
            lines["..."] = f"and {len(measurements) - _MOST_LISTED} more"
        first = measurements[0]
        facts = (f"{name}: {value}" for name, value in first.metadata.items() if name != "user")
        if listed := "; ".join(facts):
            lines["metadata"] = f"of {first.name!r}: {' '.join(listed.split())}"
        if faulty := next((each for each in measurements if each.mismatch), None):
            lines["warning"] = f"In {faulty.name!r} {faulty.mismatch}."
    return lines


def _measurement(name: str, group: Any) -> Measurement:
    # pydotthz's own proxies keep "ds1:" in a name and take byte strings for lists of numbers.
    attributes = {key: _plain(value) for key, value in group.attrs.items()}
    names = _names(attributes.pop("dsDescription", None), "ds")
    names |= _names(attributes.pop("mdDescription", None), "md")
    datasets: dict[str, Entry] = {}
    for key, node in group.items():
        if isinstance(node, h5py.Dataset) and node.size:
            part = partial(_part, group, key)
            label = names.get(key, key)
            label = f"{label} ({key})" if label in datasets else label
            datasets[label] = Entry(node.shape, node.dtype, partial(part, ()), part=part)
    metadata = {
        names.get(key, key): value for key, value in attributes.items() if value not in (None, "")
    }
    return Measurement(name, datasets, metadata)


def _part(group: Any, key: str, index: tuple[slice, ...]) -> Array:
    return group[key][index]


def _plain(value: Any) -> Any:
    """An attribute as text, a number, a list of those, or None."""
    if isinstance(value, h5py.Empty):
        return None
    items = [
        item.decode(errors="replace") if isinstance(item, bytes) else item
        for item in np.ravel(value).tolist()
    ]
    return items[0] if len(items) == 1 else items or None


def _names(description: Any, prefix: str) -> dict[str, str]:
    """The names in "Sample,Reference" or "ds1:Sample, ds2:Ref", by their keys."""
    parts = description if isinstance(description, list) else str(description or "").split(",")
    names = {}
    for number, part in enumerate(map(str, parts), 1):
        match = re.fullmatch(rf"\s*(?:({prefix}\d+)\s*:)?(.*)", part, re.DOTALL)
        if match and match[2].strip():
            names[match[1] or f"{prefix}{number}"] = match[2].strip()
    return names


def _describe(path: FilePath, name: str, entry: Entry) -> str:
    line = f"{name} {'×'.join(map(str, entry.shape))}"
    if entry.dtype.kind != "f":
        return line
    if len(entry.shape) == 2 and 2 in entry.shape:
        values = load_entry(path, entry, finite=False)
        times = values[:, 0] if entry.shape[1] == 2 else values[0]
    elif len(entry.sides) == 1 and TIME_NAME.fullmatch(name):
        times = load_entry(path, entry, finite=False).ravel()
    else:
        return line
    return f"{line} (times {times[0]:.6g} to {times[-1]:.6g})"
