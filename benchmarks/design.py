"""Pattern design, `fista` and the trained prior, beside PyLops, scikit-learn and spgl1."""

import time
import tracemalloc
from functools import cache
from pathlib import Path

import numpy as np
import pylops
from scipy.sparse import csr_array
from sklearn.linear_model import orthogonal_mp_gram

import singlepixel as spx
from benchmarks import cases, peers
from benchmarks.timing import ms, show, side_by_side
from singlepixel.design.mdf import best_pair, random_start

PEER_IMAGES = 20  # the peer takes one image at a time, so a few give its time for all


@cache
def digits(data):
    """5,000 training images and the 500 of DIGITS."""
    with np.load(Path(data) / "mnist" / "mnist.npz") as file:
        return file["x_train"][:5000] / 255, file["x_test"][:500] / 255


def digit_case(data, method, count, images=500, **noise):
    training, scenes = digits(data)
    if method == "mdf":
        patterns = spx.design_mdf(28, count, training, keep_prior=False).patterns
    else:
        patterns = spx.design_patterns(28, count, method=method)
    scenes = scenes[:images]
    return cases.Case(scenes, patterns, spx.simulate(scenes, patterns, seed=0, **noise))


def face_case(data):
    """56 patterns from 1,915 random faces, and the other 50 as scenes."""
    with np.load(Path(data) / "frey_faces" / "frey_faces.npz") as file:
        faces = np.random.default_rng(0).permutation(file["faces"]) / 255
    patterns = spx.design_patterns((28, 20), 56, training=faces[:1915])
    return cases.Case(faces[1915:], patterns, spx.simulate(faces[1915:], patterns))


def scan_scores(data, snr_db, draws=3):
    """THZ-128 by `auto` from designed masks, Walsh masks and single rows, at one detector noise.

    That is the noise which the paper's masks have at `snr_db`.
    """
    scene, _, readings = cases.thz(data, 128, draws=[0])[0]
    noise = 0.0 if snr_db is None else np.mean(np.abs(readings) ** 2) ** 0.5 / 10 ** (snr_db / 20)
    walsh = spx.hadamard((128, 1), 38, order="sequency", coding="plain").frames()[:, :, 0]
    rows = np.eye(128)[((np.arange(38) + 0.5) * 128 / 38).astype(int)]
    rivals = [spx.Patterns.from_scan_masks(masks, 128) for masks in (walsh, rows)]
    return [
        cases.mean_snr(
            cases.Case(scene, masks, spx.simulate(scene, masks, noise_std=noise, seed=seed))
            for seed in range(draws if noise else 1)
        )
        for masks in (spx.design_scan_masks(128, 38, noise_std=noise, ideal_rig=True), *rivals)
    ]


def quality(data):
    show("DIGITS with fista", "mdf", "UGI", "gain", "floor")
    for count, snr_db, floor in ((392, 40, "30.5 dB"), (51, None, "+1.5 dB"), (118, None, "+4 dB")):
        ours, plain = (
            cases.mean_psnr(digit_case(data, method, count, snr_db=snr_db), "fista")
            for method in ("mdf", "ugi")
        )
        label = f"{count} patterns, {f'readings at {snr_db} dB' if snr_db else 'noise-free'}"
        show(label, f"{ours:.2f} dB", f"{plain:.2f} dB", f"{ours - plain:+.2f} dB", floor)
    show(
        "Frey faces, 56 patterns, auto (floor 30 dB)", f"{cases.mean_psnr(face_case(data)):.2f} dB"
    )
    show("THZ-128, auto (floor 33 dB noise-free)", "designed", "Walsh", "single rows")
    for snr_db in (None, 30, 20):
        label = f"noise of the paper's masks at {snr_db} dB" if snr_db else "noise-free"
        show(label, *(f"{score:.2f} dB" for score in scan_scores(data, snr_db)))


def sklearn_mdf(training, count):
    """The steps of `design_mdf`, with scikit-learn's pursuit."""
    x = training.reshape(len(training), -1)
    sampling, start = random_start(x.shape[1], count, 1024, 0)
    atoms = sampling @ start
    lengths = np.linalg.norm(atoms, axis=0)
    atoms /= lengths
    codes = orthogonal_mp_gram(atoms.T @ atoms, atoms.T @ (sampling @ x.T), n_nonzero_coefs=10)
    return best_pair(x, csr_array(codes.T / lengths), training.shape[1:], count)


def seconds(job, *arguments, **options):
    """The time of one call, for jobs too long to repeat."""
    start = time.perf_counter()
    job(*arguments, **options)
    return time.perf_counter() - start


def mdf_speed(data):
    training, _ = digits(data)
    spx.design_mdf(28, 12, training[:100])  # compiles
    show("mdf design (target 4×)", "ours", "scikit-learn", "speed-up")
    for count in (51, 392):
        ours = seconds(spx.design_mdf, 28, count, training, keep_prior=False)
        theirs = seconds(sklearn_mdf, training, count)
        show(f"{count} patterns", ms(ours), ms(theirs), f"{theirs / ours:.1f}×")


def fista_speed(data):
    """The peer stops, image by image, at the first step whose objective is as low as ours."""
    case = digit_case(data, "mdf", 392, snr_db=40)
    matrix = case.patterns.frames().reshape(392, -1)
    operator, step = pylops.MatrixMult(matrix), 1 / np.linalg.norm(matrix, 2) ** 2
    weight = float(np.median(case.solve("fista", refit=False).details["weight"]))
    images = case.solve("fista", weight=weight).image

    def objective(x, y):
        return np.sum((matrix @ x.ravel() - y) ** 2) / 2 + weight * np.abs(x).sum()

    def peer(y, steps, callback=None):
        options = {"niter": steps, "eps": 2 * weight, "alpha": step, "tol": 0}
        return pylops.optimization.sparsity.fista(operator, y, callback=callback, **options)

    needed = []
    for image, y in zip(images[:PEER_IMAGES], case.readings, strict=False):
        seen = []
        peer(y, 1500, lambda x, y=y, seen=seen: seen.append(objective(x, y)))
        reached = np.array(seen) <= objective(image, y)
        needed.append((y, int(reached.argmax()) + 1 if reached.any() else 1500))
    ours, theirs = side_by_side(
        lambda: case.solve("fista", weight=weight),
        lambda: [peer(y, steps) for y, steps in needed],
        rounds=3,
    )
    theirs *= len(images) / PEER_IMAGES
    show("fista to one objective (target 50×)", "ours", "PyLops", "its steps", "speed-up")
    steps = f"{np.mean([steps for _, steps in needed]):.0f}"
    show("500 digits, 392 patterns", ms(ours), ms(theirs), steps, f"{theirs / ours:.0f}×")


def design_speed(data):
    if data:
        case = cases.thz(data, 128, draws=[0])[0]
        times = side_by_side(
            lambda: spx.design_scan_masks(128, 38), lambda: peers.spgl1_columns(case), rounds=1
        )
        show("38 scan masks; one spgl1 image of THZ-128", *map(ms, times))
    spx.design_patterns(8, 4)  # compiles
    tracemalloc.start()
    took, peak = seconds(spx.design_patterns, 64, 400), tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    show("400 patterns at 64×64: time, peak arrays", f"{took:.0f} s", f"{peak / 1e6:.0f} MB")


def run(data):
    if data:
        quality(data)
        mdf_speed(data)
        fista_speed(data)
    design_speed(data)
