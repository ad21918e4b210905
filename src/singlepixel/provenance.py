"""The record of how a result was made."""

from collections.abc import Mapping
from hashlib import file_digest, sha256
from os import PathLike, fspath
from pathlib import Path
from typing import Any

import numpy as np

from singlepixel.errors import Array
from singlepixel.patterns.patterns import Patterns
from singlepixel.store import FilePath


def array_hash(values: Array) -> str:
    """SHA-256 of the values as little-endian float64 or complex128, row by row."""
    return sha256(
        np.ascontiguousarray(values, "<c16" if np.iscomplexobj(values) else "<f8").data
    ).hexdigest()


def file_record(path: FilePath) -> dict[str, str]:
    """A file's name without its folder, and the SHA-256 of its bytes. A folder has a name only."""
    path = Path(path)
    record = {"file": path.name.encode(errors="replace").decode()}
    if path.is_file():
        with path.open("rb") as file:
            record["file_sha256"] = file_digest(file, "sha256").hexdigest()
    return record


def recipe(patterns: Patterns, method: str, options: Mapping[str, Any]) -> dict[str, Any]:
    """All of the record that does not depend on the readings."""
    from importlib.metadata import version

    operator = patterns.operator
    content = array_hash(getattr(operator, "indices" if patterns.kind == "transform" else "matrix"))
    identity = type(operator).__name__, patterns.shape, patterns.coding.name, content
    return {
        "version": version("singlepixel"),
        "method": method,
        "options": {name: _plain(own) for name, own in options.items() if own is not None},
        "patterns": patterns.family,
        "patterns_sha256": sha256(repr(identity).encode()).hexdigest(),
    }


def _plain(value: Any) -> Any:
    """Numbers and words as they are, and anything larger by its hash or description."""
    if isinstance(value, str | PathLike):
        return Path(fspath(value)).name
    array = np.asarray(value)
    if array.dtype.kind not in "biufc":
        return repr(value)
    return array.item() if array.ndim == 0 else f"shape {array.shape}, sha256 {array_hash(array)}"
