"""THZ-128 on a faulty scan rig, and what a known field of view gains."""

from pathlib import Path

import numpy as np

import singlepixel as spx
from benchmarks import cases
from benchmarks.timing import show

NOISE = 0.05  # of one reading; about that of the paper's masks at 43 dB


def mask_sets():
    rows = np.eye(128)[((np.arange(38) + 0.5) * 128 / 38).astype(int)]
    return {
        "default masks": spx.design_scan_masks(128, 38),
        "masks for an ideal rig": spx.design_scan_masks(128, 38, ideal_rig=True),
        "single rows": spx.Patterns.from_scan_masks(rows, 128),
        "the paper's masks": spx.scan_masks(128, 38, seed=0),
    }


def score(data, masks, *, faulty=True, flat=False, noise=0.0, draws=10, **settings):
    """The mean SNR with 2% gain error, 3° phase error and one column of backlash, or without."""
    scene, scores = np.load(Path(data) / "thz_image" / "scene_128.npy"), []
    for seed in range(100, 100 + (draws if faulty or noise else 1)):
        faults = spx.ScanFaults(gain=0.02, phase=3, backlash=1, seed=seed) if faulty else None
        both = np.stack([scene, np.ones_like(scene)])
        readings, empty = spx.simulate(both, masks, faults=faults, noise_std=noise, seed=seed)
        result = spx.reconstruct(readings, masks, flat=empty if flat else None, **settings)
        scores.append(spx.metrics.snr(scene, result.image))
    return float(np.mean(scores))


def field_of_view():
    down, across = np.ogrid[-1:1:64j, -1:1:64j]
    inside = np.hypot(down, across) < 0.7
    scenes = cases.photos(64) * inside
    show("Five photographs in a disc, 64², 15%", "unknown", "known")
    for name, patterns in {
        "Hadamard": spx.hadamard(64, 614),
        "speckle": spx.speckle(64, 614, seed=0),
        "scan": spx.scan_masks(64, 10, seed=0),
    }.items():
        case = cases.Case(scenes, patterns, spx.simulate(scenes, patterns, noise_std=0.02, seed=0))
        show(
            name, *(f"{cases.mean_psnr(case, field_of_view=own):.2f} dB" for own in (None, inside))
        )


def run(data):
    field_of_view()
    if not data:
        return
    columns = {
        "ideal, as is": {"faulty": False, "correct": False},
        "ideal": {"faulty": False},
        "faulty, as is": {"correct": False},
        "faulty": {},
        "with a flat": {"flat": True},
    }
    for noise in (0.0, NOISE):
        show(f"THZ-128, noise_std {noise}", *columns)
        for name, masks in mask_sets().items():
            scores = (score(data, masks, noise=noise, **own) for own in columns.values())
            show(name, *(f"{own:.2f} dB" for own in scores))
