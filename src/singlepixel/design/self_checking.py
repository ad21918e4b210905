"""Scan masks for a rig whose plates have gain and phase errors.

All masks are built from a few cells fewer than there are masks. The spare masks are then sums of
the others, so their readings reveal every mask's gain and shift, whatever the scene.
"""

from dataclasses import replace

import numpy as np

from singlepixel.design.flips import Goal, flip_bits
from singlepixel.errors import Array

_MASKS_FOR_A_CHECK, _FEWEST_MASKS = 19, 8
_LEFT_OVER = 0.055  # the share of a gain error that the checks leave, as noise to design for
_DRAWS = 12


def cells(goal: Goal, count: int, smallest: int) -> Array:
    """`count` bands (count, height) of at least `smallest` rows, narrow where scenes vary most."""
    moments = np.tensordot(goal.shares, goal.moments, 1)
    height = len(moments)
    steps = moments.diagonal()[1:] + moments.diagonal()[:-1] - 2 * moments.diagonal(1)
    density = np.cbrt(steps.clip(0) + 1e-3 * steps.mean() + 1e-300) if height > 1 else np.ones(1)
    density = np.interp(np.arange(height), np.arange(len(density)) + 0.5, density)
    total = np.append(0, density.cumsum())
    edges = np.interp(np.linspace(0, total[-1], count + 1), total, np.arange(height + 1))
    least = smallest * np.arange(count + 1)
    edges = np.maximum.accumulate((edges.round() - least).clip(0, height - least[-1])) + least
    rows = np.arange(height)
    return 1.0 * ((edges[:-1, None] <= rows) & (rows < edges[1:, None]))


def on_cells(goal: Goal, bands: Array) -> Goal:
    """The goal for masks that open or close whole bands."""
    return replace(goal, moments=bands @ goal.moments @ bands.T)


def self_checking(goal: Goal, count: int, error: float, smallest: int, seed: int | None) -> Array:
    """Masks (count, height) for complex gain errors of deviation `error`."""
    checks = max(round(count / _MASKS_FOR_A_CHECK), 1) if count >= _FEWEST_MASKS else 0
    bands = cells(goal, min(count - checks, goal.moments.shape[1] // smallest), smallest)
    coarse = on_cells(goal, bands)
    noisy = replace(
        coarse, mask_noise=(error * (_LEFT_OVER if checks else 1)) ** 2 * coarse.moments
    )
    masks = flip_bits(noisy, np.eye(len(bands)), 12)
    random = np.random.default_rng(seed)
    spares = random.random((_DRAWS, count - len(bands), len(bands))) < 0.5
    spares[..., 0] |= ~spares.any(axis=-1)
    choices = (np.vstack([masks, spare]) for spare in spares)
    return min(choices, key=lambda own: error_with_gains(coarse, own, error)) @ bands


def error_with_gains(goal: Goal, masks: Array, error: float) -> float:
    """The expected squared error, to first order, when unknown gains are fitted with the image.

    With readings of covariance R, of which S is the signal's, each column adds R⁻¹∘S to the
    information on the gains.
    """
    cross, inverse = goal.conditioned(masks)
    signal, filters = cross @ masks.T, inverse @ cross
    information = np.tensordot(goal.shares, inverse * signal, 1)
    left = np.linalg.inv(information + np.eye(len(masks)) / error**2)
    return goal.error(masks) + goal.shares @ (left * signal * (filters @ filters.mT)).sum((1, 2))
