"""The source's brightness over a run, from a series that an ideal rig would hold constant."""

import numpy as np
from numpy.polynomial import legendre

from singlepixel.errors import Array

_MAD = 1.4826  # a Gaussian's deviation over its median absolute value


def scatter(residuals: Array) -> float:
    """A deviation that outliers do not move."""
    return _MAD * float(np.median(np.abs(residuals)))


def fit_trend(times: Array, levels: Array, at: Array) -> tuple[Array, bool]:
    """A smooth curve through `levels`, evaluated `at` other times, and whether it is drift.

    Times lie in [−1, 1]. The curve is a polynomial through the medians of blocks, of the degree
    that the Bayesian information criterion picks. It counts as drift if it stands clear of the
    noise, of what it fails to follow, and of outliers, which show that levels follow the pattern.
    """
    size = max(len(levels) // 48, 9 if len(levels) >= 54 else 1)
    used = np.linspace(0, len(levels) - size, len(levels) // size).astype(int)[:, None]
    blocks, centres = levels[used + np.arange(size)], times[used + np.arange(size)].mean(axis=1)
    medians = np.median(blocks, axis=1)
    error = np.full(len(blocks), scatter(np.diff(levels, 2)) / 6**0.5)
    if size > 1:
        own = _MAD * np.median(np.abs(np.diff(blocks)), axis=1) / 2**0.5
        error = 1.25 * np.maximum(own, np.median(own)) / size**0.5
    error += 1e-7 * np.abs(medians).max() + 1e-150

    basis = legendre.legvander(centres, min(len(blocks) // 3, 10))
    q, r = np.linalg.qr(basis / error[:, None])
    terms = q.T @ (medians / error)
    beyond = np.sum((medians / error - q @ terms) ** 2)
    unit = max(beyond / (len(blocks) - len(terms)), 1)
    worth = np.cumsum(terms**2 / unit - 2 * np.log(len(blocks)))
    count = int(worth.argmax()) + 1
    curve = np.linalg.solve(r[:count, :count], terms[:count])

    span = np.ptp(basis[:, :count] @ curve)
    residuals = levels - legendre.legval(times, curve)
    bright = residuals[residuals > 0]  # dark outliers are dropped frames, not the pattern
    outliers = np.sqrt(max(np.mean(bright**2) - scatter(bright) ** 2, 0)) if bright.size else 0
    missed = np.sqrt(np.mean((medians - basis[:, :count] @ curve) ** 2))
    is_drift = worth[count - 1] - worth[0] > 25 and span > max(5 * missed, outliers)
    return legendre.legval(at, curve), bool(is_drift and span > 2e-3 * np.abs(medians).max())


def reference_gain(reference: Array, levels: Array | None) -> Array:
    """The gain at each frame from a reference detector, 1 at the start.

    Dividing by the reference adds its noise. So where `levels` show how much of its fast part
    the readings share, only that much is used.
    """
    if len(reference) < 8:
        return reference / reference[0]
    times = np.linspace(-1, 1, len(reference))
    slow = fit_trend(times, reference, times)[0]
    if slow.min() <= 0:
        return reference / np.median(reference[:8])
    fast, share = reference / slow - 1, 1.0
    if levels is not None and levels.any():
        steps = len(reference) // len(levels)
        own = levels / slow[::steps] / np.median(levels / slow[::steps]) - 1
        flicker = fast.reshape(-1, steps).mean(axis=1)
        limit = 4 * scatter(own) + 1e-150
        usable = (np.abs(own) < limit) & (np.abs(flicker) < limit)
        power = np.sum(flicker[usable] ** 2)
        if power > limit**2:  # so that the slope is known to a quarter
            share = np.clip(flicker[usable] @ own[usable] / power, 0, 1)
    return slow * (1 + share * fast) / slow[0]
