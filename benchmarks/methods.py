"""Every method on every kind of patterns, from 32² to 1024², with its peak of arrays."""

import time
import tracemalloc
from functools import cache, partial

import numpy as np

import singlepixel as spx
from benchmarks import cases
from benchmarks.timing import show
from singlepixel.solvers.registry import METHODS

SIZES, BATCH = (32, 128, 512, 1024), 16
PATIENCE = 4  # seconds; a case that would take longer by the pixels alone is left out
TWINS = {32: 29, 128: 137, 512: 521, 1024: 1019}
KINDS = {
    "Hadamard": lambda n: spx.hadamard(n, n * n // 4),
    "Fourier": lambda n: spx.fourier(n, n * n // 8),
    "cyclic": lambda n: spx.cyclic(TWINS[n], n * n // 4),
    "speckle": lambda n: spx.speckle(n, min(n * n // 4, 1024)) if n <= 128 else None,
    "scan": lambda n: spx.scan_masks(n, n // 4),
}
RIVALS = "omp", "spgl1", "spg-group", "spg-mmv", "sl0", "bzap", "bsbl"
TRAINED = "learned", "trained-prior"


@cache
def case(kind, size, is_complex, batch):
    """A quarter of the patterns, on photographs with readings at 60 dB."""
    if (patterns := KINDS[kind](size)) is None:
        return None
    height, width = patterns.shape
    scenes = cases.photos(max(height, width))[np.arange(batch) % 5, :height, :width]
    scenes = scenes * np.exp(2j * scenes[:, ::-1]) if is_complex else scenes
    return cases.Case(scenes, patterns, spx.simulate(scenes, patterns, snr_db=60, seed=0))


def measure(job):
    """The best seconds of a few runs, and the peak megabytes of arrays in the first."""
    tracemalloc.start()
    try:
        job()
        peak = tracemalloc.get_traced_memory()[1] / 1e6
    finally:
        tracemalloc.stop()
    seconds = []
    while sum(seconds) < 0.1:
        start = time.perf_counter()
        job()
        seconds.append(time.perf_counter() - start)
    return min(seconds), peak


def cell(seconds, peak):
    return f"{seconds * 1e3:,.{1 if seconds < 0.1 else 0}f}/{peak:.0f}"


def row(method, kind, is_complex):
    def timed(size, batch=1):
        own = case(kind, size, is_complex, batch)
        return own and measure(lambda: own.solve(method))

    cells, expected, batched = [], 0, "-"
    try:
        case(kind, 32, is_complex, 1).solve(method)  # compiles
        for size, following in zip(SIZES, (*SIZES[1:], 0), strict=True):
            if expected > PATIENCE or not (figures := timed(size)):
                break
            cells.append(cell(*figures))
            if size == 32 and BATCH * figures[0] < PATIENCE / 4:
                seconds, peak = timed(size, BATCH)
                batched = cell(seconds / BATCH, peak)
            if method in RIVALS and kind != "scan":
                break  # these need a matrix, and take minutes from 128² on
            expected = figures[0] * (following / size) ** (3 if kind == "scan" else 2)
            expected *= 0.2 if figures[0] < 0.1 and size == 32 else 1  # mostly overhead
    except spx.InputError:
        cells.append("refused")
    cells += ["-"] * (len(SIZES) - len(cells))
    show(f"{method}, {kind}, {'complex' if is_complex else 'real'}", batched, *cells)


def trained():
    tiles = cases.photos(512).reshape(5, 16, 32, 16, 32).swapaxes(2, 3).reshape(-1, 32, 32)
    model = spx.train(tiles, 128, steps=50)
    for method, patterns, options in (
        ("learned", model.patterns, {"model": model}),
        ("trained-prior", spx.design_patterns(32, 128, training=tiles), {}),
    ):
        many, one = (
            cases.Case(own, patterns, spx.simulate(own, patterns, snr_db=60, seed=0))
            for own in (tiles[:BATCH], tiles[0])
        )
        seconds, peak = measure(lambda m=method, c=many, o=options: c.solve(m, **o))
        single = measure(lambda m=method, c=one, o=options: c.solve(m, **o))
        show(f"{method}, designed, real", cell(seconds / BATCH, peak), cell(*single))


def growth():
    show("sixteen times the pixels, or ten the images", "time", "memory")
    for method in ("inverse", "tv", "auto"):
        for label, small, large in (
            ("Hadamard, 128² to 512²", ("Hadamard", 128, False, 1), ("Hadamard", 512, False, 1)),
            ("scan, 128² to 512²", ("scan", 128, True, 1), ("scan", 512, True, 1)),
            ("Hadamard 32², 16 to 160", ("Hadamard", 32, False, 16), ("Hadamard", 32, False, 160)),
        ):
            few, many = (measure(partial(case(*own).solve, method)) for own in (small, large))
            show(f"{method}, {label}", *(f"{b / a:.1f}×" for a, b in zip(few, many, strict=True)))


def run(data, methods=METHODS):
    show("ms an image, with prepare / peak MB", f"32², {BATCH} images", *(f"{n}²" for n in SIZES))
    for method in methods:
        for kind in KINDS if method not in TRAINED else ():
            for is_complex in (False, True):
                row(method, kind, is_complex)
    trained()
    growth()
