"""Each stated limit refuses before it allocates, just past it and far past it.

The cases run in a process of their own, which may take 2 GB more than its imports.
"""

import json
import struct
import subprocess
import sys
import tracemalloc
from pathlib import Path

import h5py
import numpy as np
import psutil
import pytest
from numpy.lib import format as npy

import singlepixel as spx
from singlepixel import errors, files, lab, pulses
from singlepixel.live.wiring import Wiring
from singlepixel.patterns.codings import CODINGS
from singlepixel.patterns.matrix import DenseOperator

FAR = 10**12
SMALL, MASKS = spx.hadamard(8), spx.scan_masks((8, 4), 4, ones=2)
IMAGES = np.random.default_rng(0).random((60, 8, 8))


def ones(*shape):
    """An array that takes no memory."""
    return np.broadcast_to(1.0, shape)


def varied(*shape):
    return np.random.default_rng(0).random((60, *shape))


def dense(count):
    return spx.Patterns(DenseOperator((1, count), ones(count, count)), CODINGS["direct"], "ones")


def declared_npy(count):
    with Path("a.npy").open("wb") as file:
        npy.write_array_header_1_0(
            file, {"descr": "<f8", "fortran_order": False, "shape": (count,)}
        )
    return "a.npy"


def declared_idx(count):
    Path("a.idx").write_bytes(struct.pack(">4I", 0x803, count, 28, 28))
    return "a.idx"


def declared_in(stored, name, *shape):
    """One of the stored files, with an array of this shape that was never written."""
    Path("a.h5").write_bytes((Path(__file__).parent / "stored" / stored).read_bytes())
    with h5py.File("a.h5", "r+") as file:
        file.pop(name, None)
        file.create_dataset(name, shape, float, chunks=True)
    return "a.h5"


def declared_pulses(samples):
    with h5py.File("a.h5", "w") as file:
        file.create_dataset("field", (4, 4, samples), float, chunks=True)
    return pulses.to_readings("a.h5", MASKS, form=pulses.PulseFormat(time_step=0.1))


def long_text(size):
    with Path("a.csv").open("wb") as file:
        file.truncate(size)
    return "a.csv"


def points(count):
    pulse = pulses.simulate(None, MASKS).reference
    return pulses.Pulses.from_arrays(pulse.times, ones(count, pulse.samples), reference=pulse)


def solve(patterns, method, **options):
    return spx.reconstruct(ones(*patterns.readings_shape), patterns, method, **options)


# What is limited: a call, sizes just past the limit and far past it, and a part of the refusal.
LIMITS = {
    "hadamard": (lambda n: spx.hadamard((4096, n)), 8192, 2**40, "4096×4096"),
    "fourier": (lambda n: spx.fourier((4096, n)), 4097, FAR, "4096×4096"),
    "cyclic": (lambda n: spx.cyclic((n, n + 2)), 4127, FAR + 61, "4096×4096"),
    "speckle": (lambda n: spx.speckle(128, n), 8000, FAR, "memory"),
    "masks": (lambda n: spx.scan_masks((n, 4), 1000), 50_000, FAR, "memory"),
    "columns": (lambda n: spx.scan_masks((8, n), 6), 1_000_001, FAR, "1000000"),
    "own frames": (lambda n: spx.Patterns.from_array(ones(n, 64, 64)), 60_000, FAR, "memory"),
    "frames": (lambda n: spx.hadamard(n, 8192).frames(), 128, 512, "memory"),
    "rank": (lambda n: spx.prepare(dense(n), "inverse"), 16_385, 50_000, "16384"),
    "dithering": (
        lambda n: spx.simulate(ones(512, 512), spx.fourier(512, n, dither=True)),
        *(4097, 100_000, "4,294,967,296"),
    ),
    "scene": (lambda n: spx.scenes.named("chart", n), 6000, FAR, "memory"),
    "simulated batch": (lambda n: spx.simulate(ones(n, 8, 8), SMALL), 400_000, FAR, "memory"),
    "batch": (lambda n: spx.reconstruct(ones(n, 8), spx.hadamard(64, 4)), 70_000, FAR, "memory"),
    "bsbl": (lambda n: solve(spx.hadamard(256, n), "bsbl"), 2049, 65_536, "134,217,728"),
    "omp": (lambda n: solve(spx.hadamard(256, n), "omp"), 2049, 65_536, "134,217,728"),
    "sl0": (lambda n: solve(spx.hadamard(256, n), "sl0"), 2049, 65_536, "134,217,728"),
    "bsbl's memory": (lambda n: solve(spx.hadamard(256, n), "bsbl"), 400, 2048, "memory"),
    "omp's memory": (lambda n: solve(spx.hadamard(256, n), "omp"), 600, 2048, "memory"),
    "sl0's memory": (lambda n: solve(spx.hadamard(256, n), "sl0"), 400, 2048, "memory"),
    "sparsity": (lambda n: solve(SMALL, "omp", sparsity=n), 2049, FAR, "2048"),
    "iterations": (lambda n: solve(SMALL, "patch", iterations=n), 100_001, FAR, "100000"),
    "steps": (lambda n: solve(MASKS, "bsbl", max_iterations=n), 10**7 + 1, FAR, "10000000"),
    "design": (lambda n: spx.design_patterns((96, n), 10), 97, FAR, "9216"),
    "design's memory": (lambda n: spx.design_patterns(n, 10), 86, 96, "memory"),
    "design's count": (lambda n: spx.design_patterns(8, n), 65, FAR, "64"),
    "scan design": (lambda n: spx.design_scan_masks((n, 8), 10), 2049, FAR, "2048"),
    "atoms": (lambda n: spx.design_mdf(8, 4, IMAGES, atoms=n), 60, FAR, "59"),
    "training pixels": (lambda n: spx.train(varied(128, n), 10), 129, 400, "16384"),
    "training count": (lambda n: spx.train(varied(128, 128), n), 4097, 16_384, "4096"),
    "diagnosis": (lambda n: spx.diagnose(IMAGES.ravel(), (512, n)), 1024, 2**40, "512×512"),
    "shift": (lambda n: spx.diagnose(IMAGES.ravel(), 64, max_shift=n), 65, FAR, "64"),
    "device": (lambda n: lab.export(SMALL, "out", f"{n}x100"), 16_385, FAR, "16384"),
    "board": (lambda n: lab.export(SMALL, "out", "dlp6500", batch=n), 401, FAR, "400"),
    "plates": (lambda n: lab.export_plates(spx.hadamard(64, n), "out", 1), 129, 4096, "2048"),
    "trace": (
        lambda n: lab.Bench(samples_per_frame=n).trace(IMAGES[0], SMALL),
        *(300_000, FAR, "memory"),
    ),
    "live period": (lambda n: Wiring(period=n), 2**19 + 1, FAR, "524288"),
    "workers": (
        lambda n: spx.reconstruct_stack("a.npy", SMALL, "out.h5", workers=n),
        *(1025, FAR, "1024"),
    ),
    "slices": (lambda n: spx.plots.figure(ones(n, 8, 8), slices=slice(None)), 37, 10**5, "36"),
    "figure's width": (lambda n: spx.plots.figure(IMAGES[0], width=n), 509, FAR, "508"),
    "dpi": (lambda n: files.write_pictures(["a.png"], IMAGES[0], dpi=n), 1201, FAR, "1200"),
    "frame rate": (lambda n: files.write_pictures(["a.gif"], IMAGES, fps=n), 51, FAR, "50"),
    "movie": (lambda n: files.write_pictures(["a.gif"], ones(2, 2, n)), 16_386, 10**6, "16384"),
    "array": (lambda n: files.read_array(declared_npy(n)), 130_000_000, FAR, "memory"),
    "idx": (lambda n: files.read_training_images(declared_idx(n)), 300_000, 2**32 - 1, "memory"),
    "text": (lambda n: files.read_array(long_text(n)), 51_000_000, 10**9, "memory"),
    "indices": (lambda n: spx.load(declared_in("cyclic.h5", "indices", n)), 2**28, FAR, "memory"),
    "matrix": (lambda n: spx.load(declared_in("dense.h5", "matrix", n, 6)), 2**25, FAR, "memory"),
    "prior": (lambda n: spx.load(declared_in("prior.h5", "prior/mean", n)), 2**28, FAR, "memory"),
    "weights": (
        lambda n: spx.load(declared_in("model.h5", "decoder/factor", n, 4)),
        *(2**26, FAR, "memory"),
    ),
    "result": (lambda n: spx.load(declared_in("result.h5", "details/a", n)), 2**28, FAR, "memory"),
    "pulses": (declared_pulses, 6_000_000, FAR, "memory"),
    "slab": (lambda n: pulses.simulate(pulses.Slab(thickness=n), MASKS), 400_000, FAR, "memory"),
    "spectra": (lambda n: pulses.transmission(points(n)), 1001, 10**5, "1000"),
}


def refusal(call, size):
    """What a call raises, and the most memory that it took."""
    tracemalloc.start()
    try:
        call(size)
        said = "nothing"
    except Exception as error:
        said = f"{type(error).__name__}: {error}"
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return said, peak


@pytest.fixture(scope="module")
def refusals(tmp_path_factory):
    if not hasattr(psutil, "RLIMIT_AS"):
        pytest.skip("this system cannot cap a process's memory")
    folder = tmp_path_factory.mktemp("limits")
    done = subprocess.run(
        [sys.executable, __file__], cwd=folder, capture_output=True, text=True, timeout=300
    )
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


@pytest.mark.parametrize("name", LIMITS)
def test_a_limit_refuses_before_it_allocates(refusals, name):
    for said, peak in refusals[name]:
        assert said.startswith("InputError")
        assert LIMITS[name][-1] in said
        assert peak < 100e6


@pytest.mark.parametrize("limit", ["max\n", "1000\n"])
def test_a_containers_limit_counts(tmp_path, monkeypatch, limit):
    (tmp_path / "memory.max").write_text(limit)
    monkeypatch.setattr(errors, "_CONTAINER_LIMITS", [tmp_path / "none", tmp_path / "memory.max"])
    assert (errors.free_memory() > 0) == (limit == "max\n")


def cap_memory():
    from singlepixel.solvers import bsbl, omp, patch, sl0, tv  # noqa: F401

    assert all(getattr(spx, name) for name in spx.__all__)
    process = psutil.Process()
    process.rlimit(psutil.RLIMIT_AS, (process.memory_info().vms + 2 * 10**9,) * 2)


if __name__ == "__main__":
    cap_memory()
    found = {name: [refusal(call, n) for n in sizes] for name, (call, *sizes, _) in LIMITS.items()}
    print(json.dumps(found))
