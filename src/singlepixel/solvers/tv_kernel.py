"""One over-relaxed primal-dual step for isotropic total variation (Chambolle and Pock).

Planes are flat. `fresh` comes in as the data step's output and leaves as its next input. The
dual field (`down`, `across`) lies in the unit disc and is padded in front with one row of
zeros. Indices are unsigned, because Numba's test for negative ones prevents SIMD.
"""

import numpy as np

from singlepixel.compute import inlined, kernel
from singlepixel.errors import Array

_RELAXATION = np.float32(1.8)
_ZERO, _ONE = np.float32(0), np.float32(1)


@inlined
def _ascend(
    x: Array, fresh: Array, dual: Array, inner: Array, rate: np.float32, parts: tuple[int, ...]
) -> np.float32:
    """Move the dual field along the gradient of 2·fresh − x. Returns Σ|∇fresh|.

    `parts` is (0,) or (0, 1). As a tuple, its length is known when the loop is compiled.
    """
    pixels = len(inner)
    width = dual.shape[-1] - pixels
    variation = _ZERO
    for start, stop, below in ((0, pixels - width, width), (pixels - width, pixels - 1, 0)):
        for pixel in range(stop - start):
            i = np.uint64(start + pixel)
            j, k, p = i + np.uint64(below), i + np.uint64(1), i + np.uint64(width)
            length, slope = _ZERO, _ZERO
            first = last = (_ZERO, _ZERO)
            for c in range(len(parts)):
                dy, dx = fresh[c, j] - fresh[c, i], (fresh[c, k] - fresh[c, i]) * inner[i]
                qy = dual[0, c, p] + rate * (dy + dy - (x[c, j] - x[c, i]))
                qx = dual[1, c, p] + rate * (dx + dx - (x[c, k] - x[c, i]) * inner[i])
                length += qy * qy + qx * qx
                slope += dy * dy + dx * dx
                first, last = last, (qy, qx)
            variation += np.sqrt(slope)
            shrink = _ONE / np.sqrt(max(length, _ONE))
            for c in range(len(parts)):
                qy, qx = last if c == len(parts) - 1 else first
                dual[0, c, p] += _RELAXATION * (qy * shrink - dual[0, c, p])
                dual[1, c, p] += _RELAXATION * (qx * shrink - dual[1, c, p])
    return variation


@inlined
def _descend(x: Array, fresh: Array, down: Array, across: Array, step: np.float32) -> np.float32:
    """Relax x, and step along the dual field's divergence. Returns Σ(fresh − x)²."""
    pad = len(down) - len(x)
    here, right, left = down[pad:], across[pad:], across[pad - 1 :]
    change = _ZERO
    for i in range(len(x)):
        move = fresh[i] - x[i]
        change += move * move
        x[i] += _RELAXATION * move
        fresh[i] = x[i] + step * (here[i] - down[i] + right[i] - left[i])
    return change


@kernel
def iterate(
    x: Array,
    fresh: Array,
    dual: Array,
    push: Array,
    inner: Array,
    step: Array,
    report: Array,
    parts: tuple[int, ...],
) -> None:
    """Advance every image of a batch, and `report` its mean gradient and its RMS move.

    `push` is the dual variable of x ≥ 0, empty without that bound. `inner` is zero in the
    last column and one elsewhere.
    """
    pixels, bounded = len(inner), push.shape[1]
    for b in range(len(step)):
        rate = np.float32(1 / ((9 if bounded else 8) * step[b]))
        report[0, b] = _ascend(x[b], fresh[b], dual[b], inner, rate, parts) / pixels
        for i in range(bounded):
            aim = max(push[b, i] - rate * (fresh[b, 0, i] + fresh[b, 0, i] - x[b, 0, i]), _ZERO)
            push[b, i] += _RELAXATION * (aim - push[b, i])
        moved = _ZERO
        for c in range(len(parts)):
            moved += _descend(x[b, c], fresh[b, c], dual[b, 0, c], dual[b, 1, c], step[b])
        for i in range(bounded):
            fresh[b, 0, i] += step[b] * push[b, i]
        report[1, b] = np.sqrt(moved / pixels)
