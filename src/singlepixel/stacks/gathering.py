"""From the chunks' records to the rest of the result, and a few lines about it."""

from collections import Counter
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from singlepixel.errors import Array
from singlepixel.files.arrays import reading
from singlepixel.files.summary import describe_result
from singlepixel.progress import track
from singlepixel.result import Result
from singlepixel.stacks.stored import Index

_BLEND, _CORRECTIONS = "details/blend/", "details/corrections/"


def gather(
    records: Mapping[Path, Index], image: Array, method: str, file: Any
) -> tuple[Result, dict[str, str]]:
    """Copy the records into an open HDF5 `file`, if there is one, a chunk at a time.

    Returns an outline of the result, which has only the arrays with one number for each image
    or mask, and its description. `image` stands in for the images, with their shape and type.
    """
    batch = image.shape[:-2]
    counts: Counter[str] = Counter()
    for path in records:
        with reading(path), np.load(path) as record:
            counts.update(record.files)
    # As in a batch, what any chunk lacks is left out. A method that was not tried has no share.
    kept = {name for name, n in counts.items() if n == len(records) or name.startswith(_BLEND)}
    small: dict[str, Any] = {}
    large: dict[str, Any] = {}
    converged, faults = True, Counter[str]()
    for path in track(list(records), "Gathering"):
        with reading(path), np.load(path) as record:
            arrays = {name: record[name] for name in record.files if name in kept}
        converged &= bool(arrays.pop("converged"))
        for name, values in arrays.items():
            rest = values.shape[len(batch) :]
            if name.removeprefix(_CORRECTIONS) in ("dropped", "saturated"):
                faults[name.removeprefix(_CORRECTIONS)] += int(np.count_nonzero(values))
            if not rest or name.startswith(f"{_CORRECTIONS}mask_"):
                if name not in small:
                    small[name] = np.zeros(batch + rest, values.dtype)
                # Gains are real in a chunk whose scans needed no phase corrected.
                small[name] = small[name].astype(np.result_type(small[name], values), copy=False)
                small[name][records[path]] = values
            elif file is not None:
                if name not in large:
                    large[name] = file.create_dataset(name, batch + rest, values.dtype)
                large[name][records[path]] = values
    if file is not None:
        file.update(small)

    def group(prefix: str) -> dict[str, Array]:
        return {n.removeprefix(prefix): own for n, own in small.items() if n.startswith(prefix)}

    blend = group(_BLEND)
    outline = Result(
        image=image,
        std=None,
        noise_std=small.get("noise_std"),
        method=max(blend, key=lambda name: blend[name].sum(), default=method),
        converged=converged,
        details={"blend": blend, "corrections": group(_CORRECTIONS)},
        r2=small.get("r2"),
        fits=small.get("fits"),
    )
    lines = describe_result(outline, noise="noise_std" in small)
    return outline, lines | {name: f"{n} readings left out" for name, n in faults.items() if n}
