"""A recorded run: its readings, their patterns, and whatever else its files hold."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from singlepixel.errors import Array, InputError, whole_number
from singlepixel.files.companions import read_noise, read_reference
from singlepixel.files.readings import read_frequencies, read_readings, refuse_pulses
from singlepixel.files.spectra import is_acquisition, read_acquisition
from singlepixel.patterns.patterns import Patterns
from singlepixel.patterns.storage import load_patterns
from singlepixel.provenance import file_record
from singlepixel.result import Result
from singlepixel.store import FilePath


@dataclass(frozen=True)
class Run:
    """What `reconstruct` needs. `planned` counts the patterns of the whole run."""

    readings: Array
    patterns: Patterns
    planned: int
    missing: Array | None = None
    noise_std: Array | None = None
    reference: Array | None = None
    wavelengths: Array | None = None
    frequencies: Array | None = None  # in THz, one for each image of a cube
    source: dict[str, Any] = field(default_factory=dict)  # the file, and how it was read

    def label(self, result: Result) -> Result:
        """`result` with this run's frequencies or wavelengths, and its file in the provenance."""
        bands = {"wavelengths": self.wavelengths, "frequencies": self.frequencies}
        details = result.details | {name: own for name, own in bands.items() if own is not None}
        return replace(result, details=details, provenance=result.provenance | self.source)


def require_same_frequencies(path: FilePath, other: FilePath) -> None:
    """Refuse a dark or flat run `other` that was taken at other frequencies than the readings."""
    own, theirs = (read_frequencies(each) for each in (path, other))
    if own is not None and theirs is not None and not np.array_equal(own, theirs):
        raise InputError(
            f"Expected the frequencies {own.tolist()} THz in {other}, found {theirs.tolist()}. "
            "Give `pulses` the same --frequency for both."
        )


def read_run(
    path: FilePath,
    patterns: FilePath | None = None,
    *,
    first: int | None = None,
    columns: Sequence[int | str] = (),
    reference: int | str | None = None,
    **reading: Any,
) -> Run:
    """Read readings with their patterns' file, or a SPAS or ONE-PIX acquisition without one.

    The keywords are those of `read_readings`.
    """
    if patterns is None:
        refuse_pulses(path)
        if not is_acquisition(path):
            raise InputError(
                f"Expected the patterns behind {path}, found none. Pass --patterns FILE; make "
                "it with `singlepixel patterns`, or find it with `singlepixel diagnose`."
            )
        cube = read_acquisition(path)
        planned = len(cube.patterns)
        count = planned if first is None else whole_number(first, "first", high=planned)
        used = cube.patterns[:count]
        kept = slice(used.frame_count)
        return Run(
            cube.readings[:, kept],
            used,
            planned,
            cube.failed[kept],
            wavelengths=cube.wavelengths,
            source=file_record(path),
        )
    shown = load_patterns(patterns)
    readings = read_readings(
        path, shown, first=first, columns=columns, reference=reference, **reading
    )
    noise = read_noise(path, shown, first=first)
    asked = {"first": first, "columns": list(columns), "reference": reference, **reading}
    how = ", ".join(f"{name}={own!r}" for name, own in asked.items() if own not in (None, []))
    return Run(
        readings,
        shown[:first] if first else shown,
        len(shown),
        None if noise is None else np.isinf(noise),
        noise,
        read_reference(path, shown, reference, first=first, **reading),
        frequencies=read_frequencies(path),
        source=file_record(path) | {"read_with": how},
    )
