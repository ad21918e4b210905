"""Shrinkage of overlapping 8×8 cosine patches, upright and sheared by 45° either way.

Each loop runs across `TILE` neighbouring patches, and the scratch arrays have fixed strides, so
the compiler turns the loops into SIMD without tests for overlap.
"""

import numpy as np

from singlepixel.compute import kernel
from singlepixel.errors import Array

SIDE, TILE = 8, 32
_ROW = TILE + SIDE  # the columns that a tile of patches covers
_GAP = _ROW + SIDE  # the same, with zeros in front
_C1, _C2, _C3, _C4, _C5, _C6, _C7 = (np.float32(np.cos(k * np.pi / 16) / 2) for k in range(1, 8))
_ONE = np.float32(1)
_SIZE = SIDE * SIDE * TILE
_CONTEXT = np.float32(0.07)  # how far a coefficient's four neighbours vouch for it
ABOVE, BEFORE = 3, 11  # the padding of a plane; sheared patches need more at the sides


@kernel
def _dct(
    source: Array, start: int, stride: int, out: Array, at: int, out_stride: int, count: int
) -> None:
    """`count` orthonormal 8-point transforms, side by side."""
    for n in range(count):
        i, s = np.uint64(start + n), np.uint64(stride)
        x0, x1, x2, x3 = source[i], source[i + s], source[i + s + s], source[i + s + s + s]
        i += s + s + s + s
        x4, x5, x6, x7 = source[i], source[i + s], source[i + s + s], source[i + s + s + s]
        a, b, c, d = x0 + x7, x1 + x6, x2 + x5, x3 + x4
        e, f, g, h = x0 - x7, x1 - x6, x2 - x5, x3 - x4
        result = (
            _C4 * ((a + d) + (b + c)),
            _C1 * e + _C3 * f + _C5 * g + _C7 * h,
            _C2 * (a - d) + _C6 * (b - c),
            _C3 * e - _C7 * f - _C1 * g - _C5 * h,
            _C4 * ((a + d) - (b + c)),
            _C5 * e - _C1 * f + _C7 * g + _C3 * h,
            _C6 * (a - d) - _C2 * (b - c),
            _C7 * e - _C5 * f + _C3 * g - _C1 * h,
        )
        for k in range(SIDE):
            out[np.uint64(at + n + k * out_stride)] = result[k]


@kernel
def _idct(
    source: Array, start: int, stride: int, out: Array, at: int, out_stride: int, count: int
) -> None:
    for n in range(count):
        i, s = np.uint64(start + n), np.uint64(stride)
        x0, x1, x2, x3 = source[i], source[i + s], source[i + s + s], source[i + s + s + s]
        i += s + s + s + s
        x4, x5, x6, x7 = source[i], source[i + s], source[i + s + s], source[i + s + s + s]
        high, low = _C4 * (x0 + x4), _C4 * (x0 - x4)
        outer, inner = _C2 * x2 + _C6 * x6, _C6 * x2 - _C2 * x6
        a, b, c, d = high + outer, low + inner, low - inner, high - outer
        e = _C1 * x1 + _C3 * x3 + _C5 * x5 + _C7 * x7
        f = _C3 * x1 - _C7 * x3 - _C1 * x5 - _C5 * x7
        g = _C5 * x1 - _C1 * x3 + _C7 * x5 + _C3 * x7
        h = _C7 * x1 - _C5 * x3 + _C3 * x5 - _C1 * x7
        result = a + e, b + f, c + g, d + h, d - h, c - g, b - f, a - e
        for k in range(SIDE):
            out[np.uint64(at + n + k * out_stride)] = result[k]


@kernel
def _transform(plane: Array, top: int, left: int, shear: int, columns: Array, out: Array) -> None:
    """The coefficients [u, v, patch] of a tile of patches."""
    width = plane.shape[1]
    _dct(plane.ravel(), top * width + left, width + shear, columns, 0, _ROW, _ROW)
    for u in range(SIDE):
        _dct(columns, u * _ROW, 1, out, u * SIDE * TILE, TILE, TILE)


@kernel
def _transform_back(coefficients: Array, spread: Array, columns: Array) -> None:
    """Replace a tile's coefficients by the sum of its patches, SIDE rows of _ROW pixels."""
    for u in range(SIDE):
        _idct(coefficients, u * SIDE * TILE, TILE, spread, SIDE, _GAP + 1, TILE)
        for x in range(_ROW):  # the skew above has put each patch's pixel in its own column
            total = spread[SIDE + x]
            for k in range(1, SIDE):
                total += spread[SIDE + x + k * _GAP]
            columns[u * _ROW + x] = total
    _idct(columns, 0, _ROW, coefficients, 0, _ROW, _ROW)


@kernel
def _add_rows(rows: Array, stride: int, plane: Array, top: int, left: int, shear: int) -> None:
    for k in range(SIDE):
        for x in range(_ROW):
            plane[top + k, np.uint64(left + k * shear + x)] += rows[np.uint64(k * stride + x)]


@kernel
def _gains(energy: Array, gain: Array, weight: Array) -> None:
    """Each coefficient's gain, from its energy over the threshold's, and each patch's weight.

    The gain is a steep, smooth threshold. Sparse patches fit their basis, and weigh far more.
    """
    for x in range(TILE):
        energy[x], gain[x], weight[x] = 0, 1, 1  # the patch's mean is always kept
    for k in range(1, SIDE * SIDE):
        u, v = k // SIDE, k % SIDE
        here = np.uint64(k * TILE)
        up = np.uint64((k - SIDE if u else k + SIDE) * TILE)
        down = np.uint64((k + SIDE if u < SIDE - 1 else k - SIDE) * TILE)
        back = np.uint64((k - 1 if v else k + 1) * TILE)
        on = np.uint64((k + 1 if v < SIDE - 1 else k - 1) * TILE)
        for patch in range(TILE):
            i = np.uint64(patch)
            around = energy[up + i] + energy[down + i] + energy[back + i] + energy[on + i]
            ratio = energy[here + i] + _CONTEXT * around
            ratio *= ratio
            own = _ONE - _ONE / (_ONE + ratio * ratio)
            gain[here + i] = own
            weight[i] += own * own
    for x in range(TILE):
        weight[x] = _ONE / (weight[x] * weight[x])


@kernel
def shrink(planes: Array, threshold: float, jobs: Array, out: Array) -> None:
    """Add weighted, shrunk patches to `out`, and their weights to its extra last plane.

    Each job is (top row, shear) of one row of patches. Real and imaginary planes share their
    gains, so a global phase changes nothing.
    """
    parts, inverse = len(planes), np.float32(threshold**-2)
    coefficients = np.empty((parts, _SIZE), np.float32)
    energy, gain = np.empty(_SIZE, np.float32), np.empty(_SIZE, np.float32)
    weight, columns = np.empty(TILE, np.float32), np.empty(SIDE * _ROW, np.float32)
    spread = np.zeros((SIDE + 1) * _GAP, np.float32)
    for job in range(len(jobs)):
        top, shear = jobs[job, 0], jobs[job, 1]
        for start in range(SIDE, planes.shape[2] - 3 * SIDE, TILE):
            left = start - 4 * shear
            energy[:] = 0
            for part in range(parts):
                own = coefficients[part]
                _transform(planes[part], top, left, shear, columns, own)
                for i in range(_SIZE):
                    energy[i] += own[i] * own[i] * inverse
            _gains(energy, gain, weight)
            for part in range(parts):
                own = coefficients[part]
                for k in range(SIDE * SIDE):
                    for x in range(TILE):
                        own[k * TILE + x] *= gain[k * TILE + x] * weight[x]
                _transform_back(own, spread, columns)
                _add_rows(own, _ROW, out[part], top, left, shear)
            columns[:_ROW] = 0
            for k in range(SIDE):
                for x in range(TILE):
                    columns[x + k] += weight[x]
            _add_rows(columns, 0, out[parts], top, left, shear)


@kernel
def pad(planes: Array, rows: Array, columns: Array) -> Array:
    """planes[:, rows][:, :, columns], in one pass."""
    out = np.empty((len(planes), len(rows), len(columns)), np.float32)
    for part in range(len(planes)):
        for i in range(len(rows)):
            for j in range(len(columns)):
                out[part, i, j] = planes[part, np.uint64(rows[i]), np.uint64(columns[j])]
    return out
