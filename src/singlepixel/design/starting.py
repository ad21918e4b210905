"""Where training starts: a decoder that is the linear estimate, and patterns that suit it."""

from itertools import pairwise

import numpy as np

from singlepixel.errors import Array
from singlepixel.solvers.decoder import ROUND, Weights

_RANK = 256  # of the prior; what lies beyond it counts as independent pixels
_SAMPLE = 10_000  # images are enough for that prior
_ROUNDS = 4
_WIDTHS = 512, 512


def starting_weights(images: Array, count: int, rng: np.random.Generator) -> dict[str, Array]:
    """The prior of the flat, shuffled `images`, and a perceptron whose output is zero."""
    sample, pixels = images[:_SAMPLE], images.shape[1]
    factor = _principal_rows(sample, rng)
    power = np.mean(sample**2, axis=0)
    rest = np.maximum(power - np.sum(factor**2, axis=0), 0)
    variance = sample.var(axis=0) + 1e-12
    weights = {
        "factor": factor,
        # New images stray from the span of a small set by far more than its own images do.
        "rest": rest + variance * min(5 / len(sample), 1) + 1e-4 * variance.mean(),
        "spread": np.sqrt(variance / variance.mean() + 0.01),
        "norm": np.sqrt([power.sum() + 1e-12]),
        "bounds": np.array([min(images.min(), 0), 1]),
        "skip": np.ones(1),
        "rounds": np.tile(list(ROUND.values()), (_ROUNDS, 1)),
    }
    hidden = [min(w, max(len(images) // 8, 32)) for w in _WIDTHS]
    widths = [min(2 * count, len(factor)), *hidden, pixels]
    for i, (inputs, outputs) in enumerate(pairwise(widths)):
        scale = 0 if i == len(hidden) else (2 / inputs) ** 0.5
        weights[f"layer{i}"] = scale * rng.standard_normal((inputs, outputs))
        weights[f"bias{i}"] = np.zeros(outputs)
    weights["gain"] = np.zeros((hidden[-1], 1))
    return {name: array.astype(np.float32) for name, array in weights.items()}


def starting_patterns(
    weights: Weights, count: int, noise: float, rng: np.random.Generator
) -> Array:
    """Leanings in [−1, 1], whose signs are the first patterns: mixtures of principal images.

    Noise hides the weak components, so the patterns then measure the strong ones several times.
    """
    factor = weights["factor"]
    strength = np.linalg.norm(factor, axis=1)
    visible = strength**2 * count * factor.shape[1] / 8 > 10 * noise**2 * np.arange(len(factor))
    used = int(np.clip(visible.sum(), 1, count))
    mixing = np.linalg.qr(rng.standard_normal((count, used)))[0]
    leaning = mixing @ (factor[:used] / np.maximum(strength[:used, None], 1e-12))
    # Pixels that training never lights get random bits, so that other scenes are still seen.
    leaning = leaning / (leaning.std() or 1) + 0.02 * rng.standard_normal(leaning.shape)
    return np.clip(0.5 * leaning, -1, 1)


def _principal_rows(images: Array, rng: np.random.Generator) -> Array:
    """F with FᵀF near E[xxᵀ], by a randomised singular value decomposition."""
    rank = min(_RANK, *images.shape)
    span = rng.standard_normal((images.shape[1], rank + 16), np.float32)
    for _ in range(2):
        span = np.linalg.qr(images.T @ (images @ span))[0]
    seen = (images @ span).astype(float)
    power, vectors = np.linalg.eigh(seen.T @ seen / len(images))
    rows = np.sqrt(np.maximum(power, 0))[:, None] * (span @ vectors).T
    return rows[::-1][:rank]
