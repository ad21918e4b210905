"""Which cases the ghost-imaging study runs, and what came of them."""

import json
from dataclasses import dataclass
from functools import partial
from importlib.util import find_spec
from string import ascii_uppercase, digits
from typing import Any, NamedTuple

import numpy as np

from singlepixel.errors import Array
from singlepixel.scenes import letters, slits
from singlepixel.studies.ghost import steps
from singlepixel.studies.runner import Outcome, Runner, Step, seed_for

NAMES = {
    "mdf": "OGIMDF",
    "ugi": "UGI",
    "xu": "Xu-style",
    "mdf-cut": f"OGIMDF, {steps.CUT_STEPS} steps",
    "ugi-cut": f"UGI, {steps.CUT_STEPS} steps",
    "learned": "ours, learned",
    "auto": "ours",
}
PIXELS = 28 * 28
LOW_RATE, NOISY_RATE, GLYPH_RATES = 0.15, 0.5, (0.15, 0.65)
FACE_COUNTS, FACE_TRAINING = (476, 504, 560), 1915


@dataclass(frozen=True)
class Scale:
    """How much is run. The claims name some of the rates and noise levels."""

    tests: int
    tuning: int
    rates: tuple[float, ...]
    our_rates: tuple[float, ...]
    learned_rates: tuple[float, ...]
    timed_rates: tuple[float, ...]
    snrs: tuple[int, ...] = (10, 20, 30, 40)
    training: int = 5000


class Key(NamedTuple):
    """`images` is "digits", "glyphs" or "faces". `x` is a sampling rate, or a count for faces."""

    images: str
    scheme: str
    x: float
    snr_db: int | None = None


@dataclass(frozen=True)
class Results:
    scale: Scale
    scenes: dict[str, Array]
    scores: dict[Key, Outcome]
    options: dict[Key, dict[str, Any]]
    timings: dict[tuple[str, float], Outcome]
    training_rank: int | None

    def digits(self, scheme: str, rate: float, quantity: str, snr_db: int | None = None) -> Array:
        return self.scores[Key("digits", scheme, rate, snr_db)][quantity]


def _glyphs() -> Array:
    return np.array(
        [*(letters(28, c) for c in ascii_uppercase), *(slits(28, g) for g in range(2, 9))]
    )


def _digit_keys(scale: Scale) -> list[Key]:
    rates = dict.fromkeys(NAMES, scale.rates)
    rates["auto"] = scale.our_rates
    rates["learned"] = scale.learned_rates if find_spec("torch") else ()
    keys = [Key("digits", scheme, rate) for scheme in NAMES for rate in rates[scheme]]
    keys += [Key("glyphs", "auto", rate) for rate in GLYPH_RATES if rate not in scale.our_rates]
    noisy = [scheme for scheme in NAMES if scheme != "learned"]
    return keys + [Key("digits", s, NOISY_RATE, snr) for s in noisy for snr in scale.snrs]


def _face_steps(faces: Array, scale: Scale, seed: int) -> tuple[Array, dict[Key, Step]]:
    faces = np.random.default_rng(seed_for(seed)).permutation(faces)
    training, tests = faces[:FACE_TRAINING], faces[FACE_TRAINING:][: scale.tests]
    tuning = training[: scale.tuning]
    return tests, {
        Key("faces", scheme, count): partial(
            steps.evaluate, scheme, count, None, training, tuning, seed, faces=tests
        )
        for scheme in ("mdf", "ugi", "auto")
        for count in FACE_COUNTS
    }


def measure(
    runner: Runner, mnist: tuple[Array, Array] | None, faces: Array | None, scale: Scale, seed: int
) -> Results:
    scenes = {"glyphs": _glyphs()}
    if mnist is None:
        training, tuning = None, np.array([letters(28, digit) for digit in digits])
        keys = [Key("glyphs", s, rate) for s in ("ugi", "xu", "auto") for rate in GLYPH_RATES]
    else:
        order = np.random.default_rng(seed_for(seed)).permutation(len(mnist[0]))
        training, tuning = mnist[0][order[: scale.training]], mnist[0][order[-scale.tuning :]]
        scenes["digits"], keys = mnist[1][: scale.tests], _digit_keys(scale)

    work: dict[Key, Step] = {}
    # Training and the largest come first, so that no core waits for one at the end.
    for key in sorted(keys, key=lambda key: (key.scheme != "learned", -key.x)):
        tests = {key.images: scenes[key.images]}
        if key.x in GLYPH_RATES and not key.scheme.endswith("cut"):
            tests["glyphs"] = scenes["glyphs"]
        count = round(key.x * PIXELS)
        work[key] = partial(
            steps.evaluate, key.scheme, count, key.snr_db, training, tuning, seed, **tests
        )
    if faces is not None:
        scenes["faces"], face_work = _face_steps(faces, scale, seed)
        work |= face_work

    scores: dict[Key, Outcome] = {}
    options = {}
    for key, outcome in runner.run("Designs and test images", work).items():
        options[key] = json.loads(outcome.pop("options").item())
        for name, values in outcome.items():
            images, quantity = name.split(".")
            scores.setdefault(key._replace(images=images), {})[quantity] = values

    timed = {
        (scheme, rate): partial(
            steps.timing, scheme, round(rate * PIXELS), own, training, scenes["digits"], seed
        )
        for scheme in ("mdf", "ugi", "xu", "auto")
        for rate in scale.timed_rates
        if (own := options.get(Key("digits", scheme, rate))) is not None
    }
    rank = None
    if training is not None:
        rank = int(np.linalg.matrix_rank(training.reshape(len(training), -1).astype(float)))
    return Results(scale, scenes, scores, options, runner.time("Timings", timed), rank)
