"""`bsbl` and `tv` with their defaults, beside spgl1 and PyProximal."""

import tracemalloc

import numpy as np

import singlepixel as spx
from benchmarks import cases, peers
from benchmarks.timing import ms, show, side_by_side


def tuned_tv(case):
    """The mean PSNR when each image gets the weight that is best against its truth."""
    unit = np.mean(case.patterns.frames()[:8].var(axis=(1, 2))[1:]) * case.scene[0].size
    options = {"tolerance": 1e-3}
    images = [
        case.solve("tv", weight=w * unit, **options).image for w in np.geomspace(1e-4, 0.03, 11)
    ]
    return float(np.max([spx.metrics.psnr(case.scene, image) for image in images], axis=0).mean())


def bsbl(data):
    show("bsbl", "ours", "plain DFT", "spgl1", "ours", "spgl1", "speed-up")
    for size in (64, 128):
        draws = cases.thz(data, size)
        peer = np.mean([spx.metrics.snr(c.scene, peers.spgl1_columns(c)) for c in draws[:3]])
        quality = cases.mean_snr(draws, "bsbl"), cases.mean_snr(draws, "bsbl", basis="dft"), peer
        ours, theirs = side_by_side(
            lambda draws=draws: [c.solve("bsbl") for c in draws],
            lambda draws=draws: peers.spgl1_columns(draws[0]),
            rounds=3,
        )
        ours /= len(draws)
        figures = ms(ours), ms(theirs), f"{theirs / ours:.0f}×"
        show(f"THZ-{size}", *(f"{q:.2f} dB" for q in quality), *figures)


def against_pyproximal(method, size):
    """Mean PSNR and seconds an image: ours, then the peer's."""
    case = cases.photo(size, 0.25)
    jobs = [
        lambda: [spx.reconstruct(y, case.patterns, method).image for y in case.readings],
        lambda: [peers.pyproximal_tv(y, case.patterns) for y in case.readings],
    ]
    quality = [spx.metrics.psnr(case.scene, np.array(job())).mean() for job in jobs]
    return quality, [seconds / len(case.scene) for seconds in side_by_side(*jobs, rounds=3)]


def tv():
    show("tv", "inverse", "ours", "tuned TV")
    named = {f"PHOTO {n}², {share:.0%}": cases.photo(n, share) for n, share in cases.PHOTO_CELLS}
    for name, case in {**named, "SPECKLE": cases.speckle()}.items():
        quality = cases.mean_psnr(case, "inverse"), cases.mean_psnr(case, "tv"), tuned_tv(case)
        show(name, *(f"{q:.2f} dB" for q in quality))
    show("tv at 25%", "ours", "PyProximal", "ours", "PyProximal", "speed-up")
    for size in (64, 128, 256, 512):
        quality, (ours, theirs) = against_pyproximal("tv", size)
        figures = ms(ours), ms(theirs), f"{theirs / ours:.1f}×"
        show(f"PHOTO {size}²", *(f"{q:.2f} dB" for q in quality), *figures)


def memory():
    patterns = spx.hadamard((1024, 1024), 1024**2 // 10)
    readings = spx.simulate(cases.photos(1024)[0], patterns, noise_std=5, seed=0)
    for method in ("tv", "auto"):
        tracemalloc.start()
        spx.reconstruct(readings, patterns, method)
        show(
            f"{method}: peak arrays at 1024², 10%",
            f"{tracemalloc.get_traced_memory()[1] / 1e6:.0f} MB",
        )
        tracemalloc.stop()


def run(data):
    if data:
        bsbl(data)
    tv()
    memory()
