"""A recorded run: its readings, their patterns, and whatever else its files hold."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from singlepixel.errors import Array, InputError, whole_number
from singlepixel.files.companions import read_noise, read_reference
from singlepixel.files.readings import read_frequencies, read_readings, refuse_pulses
from singlepixel.files.spectra import is_acquisition, read_acquisition
from singlepixel.patterns.patterns import Patterns
from singlepixel.patterns.storage import load_patterns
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
        used = cube.patterns[
            : whole_number(planned if first is None else first, "first", high=planned)
        ]
        kept = slice(used.frame_count)
        return Run(
            cube.readings[:, kept], used, planned, cube.failed[kept], wavelengths=cube.wavelengths
        )
    shown = load_patterns(patterns)
    readings = read_readings(
        path, shown, first=first, columns=columns, reference=reference, **reading
    )
    noise = read_noise(path, shown, first=first)
    return Run(
        readings,
        shown[:first] if first else shown,
        len(shown),
        None if noise is None else np.isinf(noise),
        noise,
        read_reference(path, shown, reference, first=first, **reading),
        frequencies=read_frequencies(path),
    )
