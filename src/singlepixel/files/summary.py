"""Say in a few lines what a file or a result holds."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from singlepixel.files.arrays import list_entries, load_entry, reading
from singlepixel.files.dotthz import describe_dotthz, is_dotthz
from singlepixel.files.entry import NUMERIC_KINDS, Entry
from singlepixel.files.results import read_result
from singlepixel.files.text_tables import TextFormat
from singlepixel.patterns.storage import load_patterns
from singlepixel.result import Result
from singlepixel.store import FilePath, stored_content

_LARGEST_TO_LOAD = 2**24


def describe(path: FilePath, *, text: TextFormat | None = None) -> dict[str, str]:
    """Describe a file of patterns, a model, a result, pulses, or the arrays in any other file.

    Parameters
    ----------
    path : path
    text : TextFormat, optional
        What to assume about a text table.

    Returns
    -------
    dict
        Lines of text by their labels.
    """
    if is_dotthz(path):
        return describe_dotthz(path)
    content = stored_content(path)
    if content == "patterns":
        return load_patterns(path).describe()
    if content == "model":
        from singlepixel.solvers.model import load_model

        return load_model(path).describe()
    if content == "result":
        result = read_result(path)
        with reading(path):
            return describe_result(result) | _describe_provenance(result.provenance)
    entries = list_entries(path, text)
    lines = {name: _describe_entry(path, entry) for name, entry in entries.items()}
    return lines or {"arrays": "none"}


def describe_result(result: Result, *, noise: bool = True) -> dict[str, str]:
    """Describe a result: its size, method and noise, and any doubts about it.

    Parameters
    ----------
    result : Result
    noise : bool
        Whether to give the noise, which a linear method estimates only when asked.

    Returns
    -------
    dict
        Lines of text by their labels.
    """
    *batch, height, width = result.image.shape
    lines = {"image": f"{height}×{width}, {'complex' if np.iscomplexobj(result.image) else 'real'}"}
    if batch:
        lines["batch"] = f"{'×'.join(map(str, batch))} images"
    lines["method"] = result.method
    if blend := result.details.get("blend"):
        shares = (f"{name} {np.mean(share):.0%}" for name, share in blend.items() if np.any(share))
        lines["method"] += f" (blend: {', '.join(shares)})"
    if np.any(result.details.get("blend", {}).get("auto", 0)):
        lines["model"] = "The readings are unlike the training set, so a general method was used."
    lines |= _describe_corrections(result.details.get("corrections", {}))
    if noise:
        lines["noise"] = f"{_span(result.noise_std)} (standard deviation of one reading)"
    if result.r2 is not None:
        lines["r2"] = f"{_span(result.r2)} (share of held-back readings' power predicted)"
    if not result.converged:
        lines["converged"] = "no: the method stopped at its limit. Raise --max-iterations."
    if result.fits is not None and not np.all(result.fits):
        failed = np.size(result.fits) - np.count_nonzero(result.fits)
        lines["warning"] = (
            f"The readings{f' of {failed} of the images' if batch else ''} do not fit the "
            "patterns, so do not trust the picture. The order or the coding may be wrong, or "
            "the readings too few or too noisy. `singlepixel diagnose` tries other conventions. "
            "A scan may need --fit-rig, and a field of view may be too small."
        )
    return lines


def _describe_corrections(corrections: dict[str, Any]) -> dict[str, str]:
    lines = {}
    if np.any(offset := corrections.get("offset", 0)):
        lines["offset"] = f"{_span(abs(offset) if np.iscomplexobj(offset) else offset)}, removed"
    if np.any(corrections.get("back_and_forth", False)):
        lines["direction"] = "every second mask ran backward, and was turned round"
    if np.any(shifts := corrections.get("mask_shifts", 0)):
        lines["shifts"] = f"up to {np.abs(shifts).max():.2f} columns between masks, corrected"
    if np.abs((gains := corrections.get("mask_gains", 1)) - 1).max() > 1e-6:
        size, angle = np.std(np.abs(gains)), np.std(np.angle(gains, deg=True))
        lines["masks"] = f"gains differed by {size:.1%} and phases by {angle:.1f}°, corrected"
    if np.any(drift := corrections.get("drift", 0)):
        lines["drift"] = f"the source changed by {np.max(drift):.1%}, corrected"
    for fault in ("dropped", "saturated"):
        if (found := np.argwhere(np.atleast_1d(corrections.get(fault, False)))).size:
            places = np.unique(found[:, -1])
            listed = ", ".join(map(str, places[:8])) + (", ..." if len(places) > 8 else "")
            lines[fault] = f"{len(found)} readings left out (at {listed}, counting from 0)"
    return lines


def _describe_provenance(record: dict[str, Any]) -> dict[str, str]:
    lines = {name.replace("_", " "): str(own) for name, own in record.items() if own != ""}
    if "method" in lines:
        lines["method asked"] = lines.pop("method")
        lines["options"] = (
            ", ".join(f"{k}={v}" for k, v in record.get("options", {}).items()) or "defaults"
        )
    return lines


def _span(values: ArrayLike) -> str:
    array = np.asarray(values, dtype=float)
    low, high = f"{array.min():.4g}", f"{array.max():.4g}"
    return low if low == high else f"{low} to {high}"


def _describe_entry(path: FilePath, entry: Entry) -> str:
    line = f"{'×'.join(map(str, entry.shape)) or 'one value'}, {entry.dtype}"
    if entry.dtype.kind in NUMERIC_KINDS and 0 < entry.size <= _LARGEST_TO_LOAD:
        values = load_entry(path, entry, finite=False)
        finite = values[np.isfinite(values)]
        if finite.size:
            is_complex = np.iscomplexobj(finite)
            line += f", amplitude {_span(abs(finite))}" if is_complex else f", {_span(finite)}"
        if finite.size < values.size:
            line += f", {values.size - finite.size} NaN or infinite"
    return line + (f", columns: {', '.join(entry.headings)}" if entry.headings else "")
