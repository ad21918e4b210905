"""Prepared linear methods beside their bare matrix products, and `tv` video beside PyProximal."""

from functools import partial

import numpy as np
from scipy.linalg import hadamard
from scipy.ndimage import shift

import singlepixel as spx
from benchmarks import cases, peers
from benchmarks.timing import ms, show, side_by_side

RANDOM = np.random.default_rng(0)


def readings(patterns, batch, is_complex=False):
    scenes = cases.photos(patterns.shape[0])[np.arange(batch) % 5]
    scenes = scenes * np.exp(2j * scenes.mT) if is_complex else scenes
    return spx.simulate(scenes, patterns, snr_db=50, seed=0)


def walsh_products(size, batch, coding):
    patterns = spx.hadamard(size, size**2 // 4, coding=coding)
    matrix, grids = hadamard(size).astype(float), RANDOM.random((batch, size, size))
    return (
        spx.prepare(patterns, "inverse"),
        readings(patterns, batch),
        lambda: matrix @ grids @ matrix,
    )


def dense_products(size, batch, method):
    patterns = spx.speckle(size, size**2 // 4)
    given, matrix = readings(patterns, batch), RANDOM.random((len(patterns), size**2))
    return spx.prepare(patterns, method), given, lambda: given @ matrix


def scan_products(batch, method):
    patterns = spx.scan_masks(128, 38)
    given, matrix = readings(patterns, batch, True), RANDOM.random((128, 38)) + 1j
    if method == "inverse":
        return spx.prepare(patterns, method), given, lambda: matrix @ given
    solve, cosines = spx.prepare(patterns, method, keep_prior=True), RANDOM.random((128, 128)) + 0j
    solve(given[0])
    return solve, given, lambda: matrix @ (given @ cosines) @ cosines


def linear():
    jobs = {
        "inverse, Hadamard pairs 64²": lambda n: walsh_products(64, n, "pairs"),
        "inverse, signed Hadamard 64²": lambda n: walsh_products(64, n, "signed"),
        "inverse, Hadamard pairs 256²": lambda n: walsh_products(256, -(-n // 16), "pairs"),
        "inverse, speckle 64²": lambda n: dense_products(64, n, "inverse"),
        "dgi, speckle 64²": lambda n: dense_products(64, n, "dgi"),
        "inverse, complex scan 128²": lambda n: scan_products(-(-n // 4), "inverse"),
        "gaussian kept, complex scan 128²": lambda n: scan_products(-(-n // 4), "gaussian"),
    }
    show("over the bare products, 25% of patterns", "one image", "", "a batch", "an image")
    for label, make in jobs.items():
        figures = []
        for batch in (1, 1000):
            solve, given, bare = make(batch)
            ours, theirs = side_by_side(lambda s=solve, g=given: s(g), bare)
            figures += [f"{ours / theirs:.2f}×", ms(ours / len(given))]
        show(label, *figures)


def moving(size, frames=20):
    """The camera photograph, panned by a quarter of a pixel a frame, as in the PHOTO case."""
    photo, patterns = cases.photos(size)[0], spx.hadamard(size, size**2 // 4, coding="signed")
    scenes = np.array([shift(photo, (0.1 * i, 0.23 * i), mode="reflect") for i in range(frames)])
    return cases.Case(
        scenes, patterns, spx.simulate(scenes, patterns, noise_std=0.01 * size, seed=0)
    )


def peer_video(case, iterations=50, warm=False):
    images = [None]
    for own in case.readings:
        start = images[-1] if warm else None
        images.append(peers.pyproximal_tv(own, case.patterns, iterations=iterations, start=start))
    return np.array(images[1:])


def video():
    show("tv video, 25% of patterns", "ours", "PyProximal", "a frame", "speed-up", "warm-started")
    for size in (64, 128, 256, 512):
        case = moving(size)
        solve = spx.prepare(case.patterns, "tv", warm_start=True)

        def ours(case=case, solve=solve):
            stream = solve.fresh()
            return np.array([stream(own).image for own in case.readings])

        def psnr(images, case=case):
            return spx.metrics.psnr(case.scene, images).mean()

        quality = psnr(ours()), psnr(peer_video(case))
        steps = next(
            (n for n in (10, 15, 20, 30, 40) if psnr(peer_video(case, n, True)) >= quality[0]), 50
        )
        own, cold, warm = side_by_side(
            ours, partial(peer_video, case), partial(peer_video, case, steps, True), rounds=2
        )
        ratios = f"{cold / own:.1f}×", f"{warm / own:.1f}×"
        show(
            f"{size}²", *(f"{each:.2f} dB" for each in quality), ms(own / len(case.scene)), *ratios
        )


def run(data):
    linear()
    video()
