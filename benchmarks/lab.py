"""`segment` on a measured trace and on a long one, and `export`, beside NumPy and Pillow."""

import time
import tracemalloc
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from PIL import Image
from scipy.io import loadmat

import singlepixel as spx
from benchmarks.timing import ms, show, side_by_side


def trace_correlation(data, readings):
    """TRACE: against the authors' pair differences, without their five largest."""
    (path,) = Path(data, "light_sensor_trace").glob("touch*.mat")
    theirs = loadmat(path)["meas"].ravel()
    kept = np.argsort(-np.abs(theirs))[5:]
    return np.corrcoef((readings[::2] - readings[1::2])[kept], theirs[kept])[0, 1]


def measured_trace(data):
    (path,) = Path(data, "light_sensor_trace").glob("*.csv")
    signal = spx.files.read_trace(path, 0).signal
    readings = spx.lab.segment(signal, spx.hadamard((32, 32), order="walsh")).readings
    show("segment", "readings", "correlation")
    show("TRACE", len(readings), f"{trace_correlation(data, readings):.3f}")


def write_long_trace(path, readings, samples, *, gap, trigger):
    """Noisy float32 samples: rows of signal and trigger, or signal alone."""
    shape = (1 + trigger, samples)
    file = np.lib.format.open_memmap(path, "w+", np.float32, shape)
    levels = np.r_[np.zeros(20), readings, np.zeros(20)].astype(np.float32)
    noise = np.random.default_rng(0).standard_normal(2**20, np.float32) * np.float32(0.05)
    for start in range(0, samples, len(noise)):
        times = np.arange(start, min(start + len(noise), samples)) * (len(levels) / samples)
        frame = times.astype(int)
        part, phase = slice(start, start + len(times)), times - frame
        file[0, part] = levels[frame] * (phase < 1 - gap) + noise[: len(times)]
        if trigger:
            file[1, part] = (phase < 0.5) & (frame >= 20) & (frame < len(levels) - 20)
    file.flush()


def long_trace(path, side, samples, *, gap, trigger):
    patterns = spx.hadamard((side, side))
    readings = spx.simulate(spx.scenes.named("chart", patterns.shape), patterns)
    write_long_trace(path, readings, samples, gap=gap, trigger=trigger)

    def ours():
        raw = spx.files.read_trace(path, 0, trigger=1 if trigger else None)
        return spx.lab.segment(raw.signal, patterns, trigger=raw.trigger).readings

    seconds, peer = side_by_side(ours, lambda: np.load(path).sum(), rounds=3)
    tracemalloc.start()
    error = np.sqrt(np.mean((ours() - readings) ** 2))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    clock = "trigger" if trigger else "black gaps" if gap else "steps only"
    figures = ms(seconds), ms(peer), f"{seconds / peer:.1f}×", f"{peak / 1e6:.0f} MB"
    show(f"{patterns.frame_count:,} frames, {clock}", *figures, f"{error:.2g}")


def long_traces(samples=100_000_000):
    show(f"segment, {samples:,} samples", "ours", "load and sum", "ratio", "peak", "rms error")
    for side, gap, trigger in ((64, 0, False), (64, 0, True), (512, 0.3, False)):
        with TemporaryDirectory() as folder:
            long_trace(Path(folder, "trace.npy"), side, samples, gap=gap, trigger=trigger)


def export(frames=8192):
    """Once each, since the files take 2 GB."""
    patterns = spx.hadamard((64, 64), frames // 2)
    with TemporaryDirectory() as folder:
        start = time.perf_counter()
        spx.lab.export(patterns, Path(folder, "frames"), "dlp6500")
        seconds = time.perf_counter() - start
        with Image.open(sorted(Path(folder).glob("frames/batch*/*.bmp"))[-1]) as file:
            ready = file.copy()
    with TemporaryDirectory() as folder:
        start = time.perf_counter()
        for number in range(frames):
            ready.save(Path(folder, f"{number}.bmp"))
        peer = time.perf_counter() - start
    show("export", "ours", "Pillow", "ratio")
    show(f"{frames:,} frames for a DLP6500", ms(seconds), ms(peer), f"{seconds / peer:.2f}×")


def run(data):
    if data:
        measured_trace(data)
    long_traces()
    export()
