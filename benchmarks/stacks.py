"""`singlepixel stack` as a whole process: two cores against one, and memory against length."""

import tempfile
from pathlib import Path

import numpy as np
import psutil

import singlepixel as spx
from benchmarks.timing import process, show

PAIRS = spx.hadamard(64, 1024)
SCAN = spx.scan_masks((128, 128), 38, kind="gaussian")
CASES = (
    ("inverse, 64², 25% pairs", "inverse", PAIRS, 60_000),
    ("tv, 64², 25% pairs", "tv", PAIRS, 30_000),
    ("auto, 64², 25% pairs", "auto", PAIRS, 512),
    ("bsbl, scan of 128², 38 masks", "bsbl", SCAN, 4096),
)


def record(folder, patterns, count):
    """Readings of a chart that slides sideways, with fresh noise in each image."""
    patterns.save(folder / "p.h5", overwrite=True)
    chart, width = spx.scenes.resolution_chart(patterns.shape[0]), patterns.shape[1]
    scenes = np.array([np.roll(chart, shift, axis=1) for shift in range(width)])
    turns = [
        spx.simulate(scenes, patterns, noise_std=0.5, seed=seed)
        for seed in range(-(-count // width))
    ]
    np.save(folder / "y.npy", np.concatenate(turns)[:count])


def stack(folder, method, cores):
    """The seconds and the peak megabytes, of all its processes, of one run on these cores."""
    line = f"-m singlepixel stack y.npy -p p.h5 -o cube.h5 --method {method} --workers {len(cores)}"
    (folder / "cube.h5").unlink(missing_ok=True)
    return process(line.split(), folder, cores=cores)


def run(data):
    cores = psutil.Process().cpu_affinity()[:2]
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        show("a stack, file to file", "images", "one core", "two cores", "gain")
        for label, method, patterns, count in CASES:
            record(folder, patterns, 2)
            stack(folder, method, cores[:1])  # compiles
            record(folder, patterns, count)
            one, two = (stack(folder, method, own)[0] for own in (cores[:1], cores))
            show(label, f"{count:,}", f"{one:.1f} s", f"{two:.1f} s", f"{one / two:.2f}×")
        show("inverse, 64², on two cores", "images", "output", "time", "peak memory")
        for count in (3000, 30_000):
            record(folder, PAIRS, count)
            seconds, peak = stack(folder, "inverse", cores)
            size = (folder / "cube.h5").stat().st_size / 1e6
            show("", f"{count:,}", f"{size:,.0f} MB", f"{seconds:.1f} s", f"{peak:,.0f} MB")
