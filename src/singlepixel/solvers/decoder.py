"""The learned decoder's arithmetic, written once for NumPy arrays and PyTorch tensors.

Images are flat rows in units of the training set's peak. There are three stages:

1. `wiener`: the best linear estimate under the training set's second moments.
2. `draft`: a perceptron finds the detector's gain and corrects that estimate.
3. `refine`: the draft is made to agree with the readings, where it is most in doubt.

Every stage scales with the readings, so their units never matter.
"""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np

from singlepixel.patterns.tensors import Tensor, is_tensor, library

Weights = Mapping[str, Tensor]

# The columns of the weights' "rounds", and the values that training starts from.
ROUND = {
    "mean_now": 1.0,
    "mean_draft": 0.0,
    "mean_shift": 0.0,
    "doubt_now": 1.5,
    "doubt_draft": 0.0,
    "doubt_centre": 0.0,
    "log_doubt": -2.0,
    "log_floor": -4.5,
    "log_reach": 0.0,
    "log_nugget": -7.0,
}
ITERATIONS = 7  # of conjugate gradients, in each round
_TINY = 1e-20


class Backend(NamedTuple):
    """The few functions that NumPy and PyTorch spell differently."""

    exp: Callable[[Tensor], Tensor]
    silu: Callable[[Tensor], Tensor]
    clip: Callable[[Tensor, Any, Any], Tensor]
    constant: Callable[[Tensor], Tensor]  # the same values, without a gradient


NUMPY = Backend(np.exp, lambda x: x / (1 + np.exp(np.minimum(-x, 30))), np.clip, np.asarray)


def backend(values: Tensor) -> Backend:
    """The functions for this kind of array."""
    if not is_tensor(values):
        return NUMPY
    torch = library(values)
    return Backend(torch.exp, torch.nn.functional.silu, torch.clamp, torch.detach)


class Draft(NamedTuple):
    """The perceptron's answer: the image is gain × clip(levels)."""

    levels: Tensor
    gain: Tensor
    inputs: list[Tensor]  # of each layer


class Basis(NamedTuple):
    """Patterns recombined so that conjugate gradients converge in a few steps."""

    rows: Tensor
    noise: Tensor  # each row's noise variance, over a coefficient's
    down: Tensor  # distances between the image's rows
    across: Tensor  # and between its columns


def layer_count(weights: Weights) -> int:
    return sum(name.startswith("layer") for name in weights)


def wiener(weights: Weights, matrix: Tensor, variance: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """For y = Φx + noise of covariance `variance`, and the prior E[xxᵀ] = FᵀF + diag(rest).

    Returns G = E[yyᵀ], and the maps from G⁻¹y to the scores of F's rows and to the image.
    """
    seen, rest = matrix @ weights["factor"].T, matrix * weights["rest"]
    return seen @ seen.T + rest @ matrix.T + variance, seen, seen @ weights["factor"] + rest


def draft(weights: Weights, scores: Tensor, linear: Tensor, xp: Backend) -> Draft:
    """Run the perceptron on the linear estimate, given as `scores` of F's rows and as an image."""
    size = ((linear * linear).sum(axis=1, keepdims=True) + _TINY) ** 0.5 / weights["norm"]
    signal, inputs = scores[:, : len(weights["layer0"])] / size, []
    for i in range(layer_count(weights)):
        inputs.append(xp.silu(signal) if i else signal)
        signal = inputs[-1] @ weights[f"layer{i}"] + weights[f"bias{i}"]
    gain = size * xp.exp(xp.clip(inputs[-1] @ weights["gain"], -3, 3))
    return Draft(signal + linear * (weights["skip"] / xp.constant(gain)), gain, inputs)


def refine(
    weights: Weights, levels: Tensor, values: Tensor, noise: Tensor, basis: Basis, xp: Backend
) -> Tensor:
    """Condition the draft on `values`, the readings of `basis.rows` at gain one.

    Each round takes a Gaussian prior with covariance D·K·D around the image so far. K makes
    neighbours move together, and the diagonal D is large at half-lit pixels, which are edges.
    `noise` is each image's variance of one coefficient, as a column.
    """
    low, high = (float(bound) for bound in weights["bounds"])
    first = now = levels - 0.5
    for own in weights["rounds"]:
        mean = own[0] * now + own[1] * first + (own[2] + 0.5)
        edge = own[3] * now + own[4] * first + own[5]
        doubt = xp.exp(own[6] - xp.clip(edge * edge, 0, 20)) + xp.exp(own[7]) * weights["spread"]
        down, across = (xp.exp(-gap * xp.exp(-own[8])) for gap in (basis.down, basis.across))
        gap = values - xp.clip(mean, low, high) @ basis.rows.T
        variance = noise * basis.noise + xp.exp(2 * own[9])
        now = mean + _correction(gap, variance, basis.rows, doubt, down, across) - 0.5
    return xp.clip(now + 0.5, low, high)


def _correction(
    gap: Tensor, variance: Tensor, rows: Tensor, doubt: Tensor, down: Tensor, across: Tensor
) -> Tensor:
    """V·Φᵀ(Φ·V·Φᵀ + diag(variance))⁻¹·gap by conjugate gradients, with V = D·(down ⊗ across)·D."""
    scale = 1 / (variance + (doubt * doubt).mean(axis=1, keepdims=True))
    direction, correction = gap * scale, 0
    power = (gap * direction).sum(axis=1, keepdims=True)
    for _ in range(ITERATIONS):
        image = ((direction @ rows) * doubt).reshape(-1, len(across)) @ across
        image = (down @ image.reshape(len(gap), len(down), -1)).reshape(doubt.shape) * doubt
        response = image @ rows.T + variance * direction
        length = power / ((direction * response).sum(axis=1, keepdims=True) + 1e-12)
        correction, gap = correction + length * image, gap - length * response
        previous, power = power, (gap * gap * scale).sum(axis=1, keepdims=True)
        direction = gap * scale + power / (previous + 1e-12) * direction
    return correction
