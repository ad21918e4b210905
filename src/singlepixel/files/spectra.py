"""Acquisitions of the two open hyperspectral single-pixel cameras, SPAS and ONE-PIX."""

import json
import re
from dataclasses import dataclass, replace
from math import isqrt
from pathlib import Path

import numpy as np

from singlepixel.errors import Array, InputError, finite_array, require_choice, whole_number
from singlepixel.files.arrays import choose_entry, load_entry, read_array, reading
from singlepixel.patterns.families import hadamard
from singlepixel.patterns.orders import order_indices, sign_changes
from singlepixel.patterns.patterns import Patterns
from singlepixel.store import FilePath

_SPAS_ENDS = ("_spectraldata.npz", "_metadata.json")
_ONE_PIX_STARTS = ("spectra", "wavelengths", "patterns_order")
_ORDERS = ("natural", "walsh")


@dataclass(frozen=True)
class Acquisition:
    """A spectrum for each frame, with the patterns that were shown.

    Attributes
    ----------
    readings : (wavelengths, frames)
    patterns : Patterns
    wavelengths : (wavelengths,)
        As the spectrometer gave them, usually in nanometres.
    failed : (frames,) of bool
        The frames whose spectrum is all zeros or not finite. Their readings are 0.
    source : str
        "SPAS" or "ONE-PIX".
    """

    readings: Array
    patterns: Patterns
    wavelengths: Array
    failed: Array
    source: str


def is_acquisition(path: FilePath) -> bool:
    """Whether `path` is the folder, or one of the files, of a SPAS or ONE-PIX acquisition."""
    return bool(_spas_files(Path(path)) or _one_pix_files(Path(path)))


def read_acquisition(path: FilePath, *, order: str | None = None) -> Acquisition:
    """Read a SPAS or ONE-PIX acquisition.

    Parameters
    ----------
    path : path
        Its folder, or any one of its files.
    order : {"natural", "walsh"}, optional
        Of the matrix that the file's pattern numbers refer to. For SPAS it is "walsh". Releases
        of ONE-PIX use either under the same labels, so by default the readings decide.
    """
    if order is not None:
        require_choice(order, "order", _ORDERS)
    spas = _spas_files(Path(path))
    found = spas or _one_pix_files(Path(path))
    if len(found) != 1:
        raise InputError(
            f"Expected one SPAS or ONE-PIX acquisition at {path}, found {len(found)}. Name its "
            "NAME_spectraldata.npz, or its spectra_*.npy with patterns_order_*.npy beside it."
        )
    data, *others = found[0]
    entry = choose_entry(data, "spectra", "spectral_data" if spas else None, None)
    numbers, wavelengths, shape = _spas_settings(*others) if spas else _one_pix_settings(*others)
    if entry.shape != (len(numbers), len(wavelengths)):
        raise InputError(
            f"Expected {len(numbers)} spectra of {len(wavelengths)} wavelengths in {data}, found "
            f"shape {entry.shape}. Check that the files are from one acquisition."
        )
    frames = np.argsort(numbers, kind="stable")
    plus, minus = frames[numbers[frames] % 2 == 0], frames[numbers[frames] % 2 == 1]
    is_known = numbers.min() >= 0 and numbers.max() < 2 * shape[0] * shape[1]
    if not (is_known and np.array_equal(numbers[plus] + 1, numbers[minus])):
        raise InputError(
            f"Expected both frames of each Hadamard pattern of {shape[0]}×{shape[1]} in "
            f"{others[-1]}, found other patterns. Give the spectra to `reconstruct` with your own."
        )
    pairs = np.column_stack([plus, minus])[np.argsort(plus)]
    spectra = load_entry(data, entry, finite=False)[pairs.ravel()].astype(float)
    failed = ~(np.isfinite(spectra).all(axis=1) & spectra.any(axis=1))
    spectra[failed] = 0
    failed &= numbers[pairs.ravel()] != 1  # the all-off frame, for which zeros are right
    rows, source = numbers[pairs[:, 0]] // 2, "SPAS" if spas else "ONE-PIX"
    hadamard(shape, 1)  # refuses a size that no such patterns have
    order = order or ("walsh" if spas else _likelier_order(spectra, failed, rows, shape))
    patterns = hadamard(shape, order=order_indices(shape, order)[rows])
    patterns = replace(patterns, family=f"hadamard, {source}'s {order} order")
    return Acquisition(np.ascontiguousarray(spectra.T), patterns, wavelengths, failed, source)


def _spas_files(path: Path) -> list[tuple[Path, ...]]:
    named = sorted(path.glob(f"*{_SPAS_ENDS[0]}")) if path.is_dir() else [path]
    sets = [
        tuple(file.with_name(file.name.removesuffix(end) + other) for other in _SPAS_ENDS)
        for file in named
        for end in _SPAS_ENDS
        if file.name.endswith(end)
    ]
    return [files for files in sets if files[0].exists()]


def _one_pix_files(path: Path) -> list[tuple[Path, ...]]:
    named = sorted(path.glob("spectra_*.npy")) if path.is_dir() else [path]
    sets = [
        tuple(file.with_name(other + file.name.removeprefix(start)) for other in _ONE_PIX_STARTS)
        for file in named
        for start in _ONE_PIX_STARTS
        if file.name.startswith(f"{start}_") and file.suffix == ".npy"
    ]
    if len(sets) == 1 and not sets[0][-1].exists():  # the time stamps in the names may differ
        alone = [list(sets[0][0].parent.glob(f"{start}_*.npy")) for start in _ONE_PIX_STARTS]
        sets = [tuple(file for (file,) in alone)] if {*map(len, alone)} == {1} else []
    return [files for files in sets if files[-1].exists()]


def _spas_settings(path: Path) -> tuple[Array, Array, tuple[int, int]]:
    """Each frame's number (twice its pattern's, plus 1 if negative), wavelengths and shape."""
    if not path.is_file():
        raise InputError(f"Expected the acquisition's settings at {path}, found no file.")
    with reading(path):
        sections = {part.get("class_description"): part for part in json.loads(path.read_bytes())}
        settings = sections["Acquisition parameters"]
        numbers, wavelengths = (_listed(settings[name]) for name in ("patterns", "wavelengths"))
        numbers = numbers.astype(int)
    least = 1 << (int(numbers.max() // 2).bit_length() + 1) // 2
    height, width = (
        whole_number(settings.get(f"pattern_dimension_{axis}", least), f"the size in {path}")
        for axis in "yx"
    )
    return numbers, wavelengths, (height, width)


def _listed(value: object) -> Array:
    """A list of numbers that may be written as a string, also as "[np.int32(0), ...]"."""
    text = re.sub(r"(?:np|numpy)\.\w+", "", str(value))
    return finite_array([float(word) for word in re.findall(r"[^\s,()\[\]]+", text)], "a list")


def _one_pix_settings(wavelengths: Path, labels: Path) -> tuple[Array, Array, tuple[int, int]]:
    with reading(labels):
        names = np.load(labels, allow_pickle=False).astype(str).ravel().tolist()
    matches = [re.fullmatch(r"H(pos|neg)\((\d{1,4}), ?(\d{1,4})\)", name) for name in names]
    if not names or not all(matches):
        odd = next((name for name, match in zip(names, matches, strict=True) if not match), "")
        raise InputError(
            f"Expected labels such as Hpos(0,0) in {labels}, found {odd!r}. Only ONE-PIX's "
            "Hadamard method is read; give other spectra to `reconstruct` with your own patterns."
        )
    negative, j, k = np.array([(m[1] == "neg", int(m[2]), int(m[3])) for m in matches if m]).T
    side = 1 << int(max(j.max(), k.max(), isqrt(len(names) // 2) - 1)).bit_length()
    return 2 * (j * side + k) + negative, read_array(wavelengths).ravel(), (side, side)


def _likelier_order(spectra: Array, failed: Array, rows: Array, shape: tuple[int, int]) -> str:
    """The order that gives the strong coefficients to coarse patterns, as real scenes do."""
    whole = ~failed.reshape(-1, 2).any(axis=1) & (rows > 0)
    sizes = np.abs(np.diff(spectra.sum(axis=1).reshape(-1, 2))[whole, 0])

    def fineness(order: str) -> float:
        u, v = sign_changes(shape, order_indices(shape, order)[rows[whole]])
        return float(sizes**2 @ np.log((u + 1.0) * (v + 1.0)))

    return min(_ORDERS, key=fineness)
