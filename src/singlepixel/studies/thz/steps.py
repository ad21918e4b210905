"""The steps of the THz study. Each is a pure function of its arguments."""

import json
import tracemalloc
from functools import partial
from typing import Any, NamedTuple

import numpy as np

import singlepixel as spx
from singlepixel.errors import Array
from singlepixel.studies.runner import cpu_seconds, seed_for
from singlepixel.studies.tuning import Ladder, climb

_BLOCKS = Ladder((2, 4, 8, 16, 32), 4)
_SPG = {
    "residual": Ladder((0.3, 0.1, 0.03, 3e-3, 3e-4, 3e-5), 3e-3),
    "tolerance": Ladder((0.1, 0.01, 1e-3, 1e-4, 1e-5), 1e-3),
}
# `noise` is the deviation that `bsbl` is told, over the readings' root mean square. Below the
# last rung, its low-rank updates can lose all their digits on these noise-free readings.
LADDERS = {
    "bsbl": {
        "block_size": _BLOCKS,
        "noise": Ladder((0.3, 0.1, 0.03, 0.01, 3e-3, 1e-3), 0.01),
        "eta": Ladder((0.1, 0.01, 1e-3, 1e-4), 1e-3),
    },
    "spgl1": _SPG,
    "sl0": {
        "step": Ladder((0.25, 0.5, 1.0, 2.0, 3.0), 1.0),
        "decay": Ladder((0.3, 0.5, 0.7, 0.85, 0.93), 0.5),
        "tolerance": Ladder((0.1, 0.03, 0.01, 1e-3, 1e-4, 1e-5), 0.01),
    },
    "spg-group": {"block_size": _BLOCKS, **_SPG},
    "bzap": {
        "block_size": _BLOCKS,
        "alpha": Ladder((0.3, 0.6, 1.0, 1.4, 2.0, 3.0), 1.0),
        "step": Ladder((0.003, 0.01, 0.03, 0.1, 0.3), 0.03),
        "tolerance": Ladder((0.01, 1e-3, 1e-4, 1e-5), 1e-3),
    },
    "spg-mmv": _SPG,
}
RIVALS = tuple(LADDERS)[1:]
_REPORTED, _TUNING = 0, 1


class Case(NamedTuple):
    """`masks` is "gaussian", "designed", or the number of ones in each column of 0/1 masks."""

    scene: str
    size: int
    ratio: float
    masks: str | int

    def __str__(self) -> str:
        masks = self.masks if isinstance(self.masks, str) else f"0/1 (k = {self.masks})"
        return f"{self.scene}, N = {self.size}, CR {self.ratio}, {masks} masks"

    def draw(self, seed: int, trial: int, purpose: int = _REPORTED) -> spx.Patterns:
        count, seed = round((1 - self.ratio) * self.size), seed_for(seed, purpose, trial)
        if self.masks == "designed":
            return spx.design_scan_masks((self.size, self.size), count, ideal_rig=True)
        if isinstance(self.masks, str):
            return spx.scan_masks(self.size, count, kind=self.masks, seed=seed)
        return spx.scan_masks(self.size, count, ones=self.masks, seed=seed)


def _job(
    method: str, scene: Array, masks: spx.Patterns, options: dict[str, Any]
) -> partial[spx.Result]:
    """The reconstruction from noise-free readings, ready to be called."""
    readings = spx.simulate(scene, masks)
    if method != "auto":
        options = {"basis": "dft", "max_iterations": 5000, **options}
        options["noise_std"] = options.pop("noise", 0) * np.sqrt(np.mean(np.abs(readings) ** 2))
    return partial(spx.reconstruct, readings, masks, method, **options)


def tune(method: str, case: Case, scene: Array, draws: int, seed: int) -> dict[str, Any]:
    """The options of the best mean SNR, on masks that no reported trial uses."""
    drawn = [case.draw(seed, trial, _TUNING) for trial in range(draws)]

    def score(options: dict[str, Any]) -> float:
        images = [_job(method, scene, masks, options)().image for masks in drawn]
        return float(np.mean(spx.metrics.snr(scene, images)))

    return {"options": json.dumps(climb(score, LADDERS[method]))}


def trials(
    method: str, case: Case, scene: Array, options: dict[str, Any], count: int, seed: int
) -> dict[str, Any]:
    """Each trial's SNR, and the first one's image. All methods meet the same masks."""
    images = [_job(method, scene, case.draw(seed, i), options)().image for i in range(count)]
    return {"snr": spx.metrics.snr(scene, images), "image": images[0].astype(np.complex64)}


def timing(
    method: str, case: Case, scene: Array, options: dict[str, Any], count: int, seed: int
) -> dict[str, Any]:
    jobs = [_job(method, scene, case.draw(seed, trial), options) for trial in range(count)]
    jobs[0]()  # loads the compiled code
    return {"seconds": [cpu_seconds(job) for job in jobs]}


def _same_problem(layout: str, case: Case, scene: Array, seed: int) -> partial[spx.Result]:
    """SPG-L1 for the columns' DFT codes, with ΦF as a scan or with ΦF ⊗ I as full frames."""
    masks = case.draw(seed, 0).frames()
    readings, atoms = masks @ scene, np.fft.ifft(masks, norm="ortho")
    if layout == "scan":
        patterns = spx.Patterns.from_scan_masks(atoms, case.size)
    else:
        frames = np.kron(atoms, np.eye(case.size)).reshape(-1, *scene.shape)
        patterns, readings = spx.Patterns.from_array(frames), readings.ravel()
    return partial(spx.reconstruct, readings, patterns, "spgl1", basis="pixel", noise_std=0)


def layout_memory(layout: str, case: Case, scene: Array, seed: int) -> dict[str, Any]:
    """The entries of the sensing matrix, the peak of allocated memory, and the SNR."""
    _same_problem("scan", case, scene, seed)()  # so that imports are not counted
    tracemalloc.start()
    try:
        job = _same_problem(layout, case, scene, seed)
        image = np.fft.ifft(job().image, axis=0, norm="ortho")
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    snr = spx.metrics.snr(scene, image)
    return {"entries": [job.args[1].frames().size], "megabytes": [peak / 1e6], "snr": [snr]}


def layout_timing(layout: str, case: Case, scene: Array, seed: int) -> dict[str, Any]:
    _same_problem("scan", case, scene, seed)()
    return {"seconds": [cpu_seconds(_same_problem(layout, case, scene, seed))]}
