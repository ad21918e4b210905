"""Find the pulses, their time axes and their references in a file or a folder."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from singlepixel.errors import InputError, require_memory
from singlepixel.files.arrays import choose_among, list_entries, load_entry, reading
from singlepixel.files.dotthz import TIME_NAME, Measurement, is_dotthz, open_dotthz
from singlepixel.files.entry import NUMERIC_KINDS, Entry
from singlepixel.files.layouts import name_order
from singlepixel.progress import track
from singlepixel.pulses.records import FEWEST_SAMPLES, PulseFormat, Pulses, even_times
from singlepixel.pulses.tables import table_pulses
from singlepixel.store import FilePath, stored_content

Source = FilePath | Pulses

_REFERENCE = re.compile(r"(?<![a-z])e?(?:ref|reference|air)(?![a-z])", re.IGNORECASE)
_NO_SAMPLE = re.compile(r"baseline|dark|freq", re.IGNORECASE)
_SHORTEN = "Check the file, or save shorter records."
_SUFFIXES = (".txt", ".csv", ".tsv", ".dat", ".npy")


@dataclass(frozen=True)
class Recording:
    """A source's pulses, and the references that belong to all of them."""

    samples: list[Pulses]
    references: list[Pulses]


@contextmanager
def open_pulses(
    source: Source, reference: Source | None, form: PulseFormat, count: int | None = None
) -> Iterator[Recording]:
    """Yield what a source holds. `count` is how many pulses are expected, if that is known.

    `reference` is another source, or a name in this one; it replaces this one's own.
    """
    is_name = isinstance(reference, str) and not Path(reference).exists()
    with _open(source, form, str(reference) if is_name else None, count) as found:
        if reference is None or is_name:
            if is_name and not found.references and found.samples[0].reference is None:
                raise InputError(
                    f"Expected a file, or a pulse in {source}, named {reference!r} as the "
                    "reference, found neither. Check the name."
                )
            yield found
            return
        with _open(reference, replace(form, key=None, time_axis=None), None, None) as other:
            own = [each.reference for each in other.samples if each.reference]
            samples = [replace(each, reference=None) for each in found.samples]
            yield Recording(samples, other.references or own or other.samples)


@contextmanager
def _open(
    source: Source, form: PulseFormat, named: str | None, count: int | None
) -> Iterator[Recording]:
    if isinstance(source, Pulses):
        yield Recording([source], [])
        return
    path = Path(source)

    def is_reference(name: str) -> bool:
        last = name.rsplit("/", 1)[-1]
        return named in (name, last, Path(last).stem) if named else bool(_REFERENCE.search(name))

    def gather(groups: list[Measurement], form: PulseFormat) -> Recording:
        finder = _Finder(path, form, is_reference, count if len(groups) == 1 else None)
        with reading(path):
            found = [finder.pulses(group) for group in track(groups, "Opening the pulses")]
        alone = [is_reference(each.name) and not each.reference for each in found]
        alone = alone if not all(alone) else [False] * len(found)
        samples = [each for each, chosen in zip(found, alone, strict=True) if not chosen]
        return Recording(samples, [found[at] for at in np.flatnonzero(alone)])

    if is_dotthz(path):
        with open_dotthz(path) as groups:
            if any(group.name == form.key for group in groups):
                groups = [g for g in groups if g.name == form.key or is_reference(g.name)]
                form = replace(form, key=None)
            yield gather(groups, form)
        return
    if content := stored_content(path):
        raise InputError(f"Expected pulses in {path}, found {content}. Check the name.")
    paths = [path]
    if path.is_dir():
        paths = [p for p in path.iterdir() if p.suffix.lower() in _SUFFIXES and p.name[0] != "."]
        if not paths:
            raise InputError(f"Expected files ending in {', '.join(_SUFFIXES)} in {path}.")
        paths.sort(key=lambda each: name_order(each.name))
    groups = [
        Measurement(each.name, list_entries(each, form.text), {})
        for each in track(paths, "Reading the pulses")
    ]
    yield gather(groups, form)


@dataclass(frozen=True)
class _Finder:
    """Tells a measurement's arrays apart: times, sample and reference."""

    path: Path
    form: PulseFormat
    is_reference: Callable[[str], bool]
    count: int | None

    def pulses(self, group: Measurement) -> Pulses:
        where = str(self.path) if group.name == self.path.name else f"{group.name!r} of {self.path}"
        if is_dotthz(self.path) and group.mismatch and self.form.time_step is None:
            raise InputError(
                f"Expected a time for each sample in {where}, but {group.mismatch}. Export the "
                "scan again, or pass --time-step if you know the pulses' step in ps."
            )
        arrays = {
            name: entry
            for name, entry in group.datasets.items()
            if entry.dtype.kind in NUMERIC_KINDS and entry.size >= FEWEST_SAMPLES
        }
        clocks = {name: entry for name, entry in arrays.items() if _is_clock(name, entry)}
        fields = {name: entry for name, entry in arrays.items() if name not in clocks}
        references = [name for name in fields if self.is_reference(name) and name != self.form.key]
        references = references if len(references) < len(fields) else []
        if len(references) > 1:
            raise InputError(
                f"Expected one reference in {where}, found {', '.join(references)}. Choose one "
                "with --reference NAME."
            )
        samples = {name: entry for name, entry in fields.items() if name not in references}
        if self.form.key is None:
            samples = {n: e for n, e in samples.items() if not _NO_SAMPLE.search(n)} or samples
            longest = max((e.size for e in samples.values()), default=0)
            samples = {n: e for n, e in samples.items() if e.size == longest}
        entry = choose_among(samples, where, "pulses", self.form.key)
        # The reference's own times, such as "time_ref", go last for a sample and first for it.
        timed = sorted(clocks.items(), key=lambda clock: bool(_REFERENCE.search(clock[0])))
        found = self._timed(entry, timed, where, self.form.time_axis, self.count)
        if references:
            own = self._timed(fields[references[0]], timed[::-1], where, None, None)
            found = replace(found, reference=replace(own, name=f"the reference in {where}"))
        return replace(found, name=group.name, metadata=group.metadata)

    def _timed(
        self,
        entry: Entry,
        clocks: list[tuple[str, Entry]],
        where: str,
        axis: int | None,
        count: int | None,
    ) -> Pulses:
        # Pulses are read in pieces, but times and a table's first rows are held whole.
        require_memory(400.0 * max(entry.shape), f"An array of {entry.shape} in {where}", _SHORTEN)
        if entry.part is None:
            entry = Entry.of(load_entry(self.path, entry, finite=False), entry.headings)
        step, unit = self.form.time_step, self.form.time_unit
        is_table = len(entry.sides) == len(entry.shape) == 2 and (not clocks or 2 in entry.shape)
        if is_table and (table := table_pulses(entry, where, self.form, self.is_reference)):
            return table
        timing, sides = (0.0, step or 0.0), entry.shape
        if step is None:
            if not clocks:
                raise InputError(
                    f"Expected a time axis in {where}, as an array named time or as evenly spaced "
                    "values in the first column, found none. Add it, or pass --time-step in ps."
                )
            name, clock = next((c for c in clocks if c[1].size in sides), clocks[0])
            timing = even_times(load_entry(self.path, clock), where, unit, name.rsplit("/", 1)[-1])
            axes = [at for at, side in enumerate(sides) if side == clock.size]
            if not axes:
                raise InputError(
                    f"Expected a time for each sample in {where}, found {clock.size} times for "
                    f"pulses of shape {sides}. Save them again, or pass --time-step in ps."
                )
        else:
            axes = [at for at, side in enumerate(sides) if side * (count or 0) == entry.size]
            axes = axes or [at for at, side in enumerate(sides) if side == max(sides)]
        if axis is not None:
            allowed = range(len(sides)) if step else axes
            if not -len(sides) <= axis < len(sides) or axis % len(sides) not in allowed:
                raise InputError(f"Expected a --time-axis among {list(allowed)}, found {axis}.")
            axes = [axis % len(sides)]
        elif is_dotthz(self.path) and len(sides) == 3:
            axes = [2]
        if len(axes) > 1:
            raise InputError(
                f"Expected one axis of time in the pulses of shape {sides} in {where}, found that "
                f"it could be {' or '.join(map(str, axes))}. Say which with --time-axis."
            )
        return Pulses(entry, axes[0], *timing, where)


def _is_clock(name: str, entry: Entry) -> bool:
    last = name.rsplit("/", 1)[-1]
    named = TIME_NAME.fullmatch(last) or re.search(r"[ _](?:t|time)$", last, re.IGNORECASE)
    return bool(named) and len(entry.sides) == 1
