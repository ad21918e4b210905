"""The steps of the ghost-imaging study. Each is a pure function of its arguments."""

import json
from functools import cache, partial
from typing import Any

import numpy as np

import singlepixel as spx
from singlepixel.errors import Array
from singlepixel.solvers.base import Data
from singlepixel.solvers.registry import make_solver
from singlepixel.solvers.system import System
from singlepixel.studies.runner import cpu_seconds, seed_for
from singlepixel.studies.tuning import LEAST_GAIN, Ladder, climb

CUT_STEPS = 300
SHOWN = 8
OURS_TIMED = 20
_WEIGHTS = (1e-4, 1e-3, 0.01, 0.1, 0.3, 1, 3, 10, 30, 100, 300, 1000)
_STEPS = (10, 30, 100, 200, CUT_STEPS, 500, 1000)
_SHARES = (0.03, 0.06, 0.1, 0.15, 0.2, 0.3, 0.4, 0.5, 0.7, 1.0)
_CAP = 60  # dB, of PSNR and of SNR; past it, a score shows only where the solver stopped
_DESIGN, _NOISE, _TUNING_NOISE = range(3)
Options = dict[str, Any]


def unit_range(images: Array) -> Array:
    return images / 255 if images.dtype == np.uint8 else images


def shown(images: Array) -> Array:
    """The images of a set that galleries show: evenly spaced, never picked by their result."""
    return images[np.linspace(0, len(images) - 1, SHOWN).astype(int)]


def _design(
    scheme: str, count: int, shape: tuple[int, int], training: Array | None, seed: int
) -> tuple[spx.Patterns, Options]:
    """The scheme's patterns, and the options of its reconstruction that are not tuned."""
    seed = seed_for(seed, _DESIGN)
    if scheme == "xu":
        patterns = spx.design_patterns(shape, count, method="coherence", seed=seed)
        return patterns, {"method": "omp", "basis": "dct"}
    fista = {"method": "fista", "noise_std": 0}  # with a given weight, the noise plays no part
    if scheme.startswith("ugi"):
        return spx.design_patterns(shape, count, method="ugi", seed=seed), fista
    images = None if training is None else unit_range(training)
    if scheme == "auto":
        return spx.design_patterns(shape, count, training=images, seed=seed), {}
    assert images is not None
    if scheme == "learned":
        model = spx.train(images, count, seed=seed, device="cpu")
        return model.patterns, {"model": model}
    return spx.design_mdf(shape, count, images, keep_prior=False, seed=seed).patterns, fista


def _tune(
    scheme: str, patterns: spx.Patterns, fixed: Options, scenes: Array, readings: Array
) -> Options:
    """The options of the best mean PSNR. Our own schemes are never tuned."""
    if scheme in ("auto", "learned"):
        return {}

    # All candidates share one system, whose preparation costs more than a few images do.
    given_noise = np.zeros(len(readings)) if "noise_std" in fixed else None
    data = Data(System(patterns), readings, readings, given_noise)

    @cache
    def psnr(**options: Any) -> float:
        solver = make_solver(fixed["method"], {"basis": fixed.get("basis"), **options})
        return float(np.mean(spx.metrics.psnr(scenes, solver(data).image)))

    def score(options: Options) -> float:
        return psnr(**options)

    if scheme == "xu":
        atoms = [max(1, round(share * len(patterns))) for share in _SHARES]
        ladder = Ladder(sorted(set(atoms)), atoms[4])
        return max(climb(score, {"sparsity": ladder}), {}, key=score)
    noise = np.std(readings - spx.simulate(scenes, patterns))

    def weights(near: float) -> Ladder:
        return Ladder(_WEIGHTS, min(_WEIGHTS, key=lambda weight: abs(weight - near)))

    def stopped(steps: tuple[int, ...], weight: float) -> Options:
        return climb(score, {"steps": Ladder(steps, CUT_STEPS), "weight": weights(weight)})

    if scheme.endswith("cut"):
        return stopped((CUT_STEPS,), 0.1 + 5 * noise)
    # Converging and stopping early are two separate hills, so both are climbed.
    converged = climb(score, {"weight": weights(1e-3 + 5 * noise)})
    if score(converged) > _CAP - LEAST_GAIN:
        return converged
    early = stopped(_STEPS, stopped((CUT_STEPS,), 0.1 + 5 * noise)["weight"])
    return max(converged, early, key=score)


def evaluate(
    scheme: str,
    count: int,
    snr_db: float | None,
    training: Array | None,
    tuning: Array,
    seed: int,
    **tests: Array,
) -> dict[str, Any]:
    """Design, tune, and score each set of test images. Scores are named "<set>.<quantity>"."""
    patterns, fixed = _design(scheme, count, tuning.shape[1:], training, seed)
    tuning = unit_range(tuning)
    readings = spx.simulate(tuning, patterns, snr_db=snr_db, seed=seed_for(seed, _TUNING_NOISE))
    options = _tune(scheme, patterns, fixed, tuning, readings)
    rank = np.linalg.matrix_rank(patterns.frames().reshape(count, -1).astype(float))
    outcome: dict[str, Any] = {"options": json.dumps(options)}
    for name, stored in tests.items():
        scenes = unit_range(stored)
        readings = spx.simulate(scenes, patterns, snr_db=snr_db, seed=seed_for(seed, _NOISE))
        images = spx.reconstruct(readings, patterns, **fixed, **options).image
        scores = {
            "psnr": spx.metrics.psnr(scenes, images),
            "mssim": spx.metrics.mssim(scenes, images),
            "snr": np.minimum(spx.metrics.snr(scenes, images), _CAP),
            "noise": np.std(readings - spx.simulate(scenes, patterns), axis=1),
            "rank": [rank],
            "images": shown(images).astype(np.float32),
        }
        outcome |= {f"{name}.{quantity}": values for quantity, values in scores.items()}
    return outcome


def timing(
    scheme: str, count: int, options: Options, training: Array | None, tests: Array, seed: int
) -> dict[str, Any]:
    """The CPU time of the design, and of reconstruction for each image of one batch."""
    if scheme == "auto":  # it gains little from a larger batch
        tests = tests[:OURS_TIMED]
    design = partial(_design, scheme, count, tests.shape[1:], training, seed)
    patterns, fixed = design()
    readings = spx.simulate(unit_range(tests), patterns)
    solve = partial(spx.reconstruct, patterns=patterns, **fixed, **options)
    solve(readings=readings[:2])  # loads the compiled code
    return {
        "design": [cpu_seconds(design)],
        "image": [cpu_seconds(partial(solve, readings=readings)) / len(tests)],
    }
