"""Shrinkage of overlapping 8×8 cosine patches, upright and sheared by 45° either way.

Each loop runs across `TILE` neighbouring patches, and the scratch arrays have fixed strides, so
the compiler turns the loops into SIMD without tests for overlap.
"""

import numpy as np

from singlepixel.compute import inlined, kernel
from singlepixel.errors import Array

SIDE, TILE = 8, 32
_ROW = TILE + SIDE  # the columns that a tile of patches covers
_GAP = _ROW + SIDE  # the same, with zeros in front
_C1, _C2, _C3, _C4, _C5, _C6, _C7 = (np.float32(np.cos(k * np.pi / 16) / 2) for k in range(1, 8))
_ONE = np.float32(1)
_SIZE = SIDE * SIDE * TILE
_RUN, _PITCH = SIDE * TILE, (SIDE + 2) * TILE  # a row of coefficients, bare and with a border
_CONTEXT = np.float32(0.07)  # how far a coefficient's four neighbours vouch for it
ABOVE, BEFORE = 3, 11  # the padding of a plane; sheared patches need more at the sides


@inlined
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


@inlined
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


@inlined
def _transform(plane: Array, top: int, left: int, shear: int, columns: Array, out: Array) -> None:
    """The coefficients [u, v, patch] of a tile of patches."""
    width = plane.shape[1]
    _dct(plane.ravel(), top * width + left, width + shear, columns, 0, _ROW, _ROW)
    for u in range(SIDE):
        _dct(columns, u * _ROW, 1, out, u * SIDE * TILE, TILE, TILE)


@inlined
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


@inlined
def _add_rows(rows: Array, stride: int, plane: Array, top: int, left: int, shear: int) -> None:
    for k in range(SIDE):
        for x in range(_ROW):
            plane[top + k, np.uint64(left + k * shear + x)] += rows[np.uint64(k * stride + x)]


@inlined
def _gains(energy: Array, gain: Array, weight: Array) -> None:
    """Each coefficient's gain, from its energy over the threshold's, and each patch's weight.

    The gain is a steep, smooth threshold. Sparse patches fit their basis, and weigh far more.
    """
    # `energy` has a border of one coefficient, which mirrors its inside. The mean is always kept.
    for x in range(TILE):
        energy[_PITCH + TILE + x] = 0
    for u in range(1, SIDE + 1):
        row = energy[u * _PITCH :]
        for x in range(TILE):
            row[x], row[_RUN + TILE + x] = row[2 * TILE + x], row[_RUN - TILE + x]
    for i in range(_PITCH):
        energy[i] = energy[2 * _PITCH + i]
        energy[(SIDE + 1) * _PITCH + i] = energy[(SIDE - 1) * _PITCH + i]
    for u in range(SIDE):
        near, own = energy[u * _PITCH :], gain[u * _RUN :]
        for i in range(_RUN):
            at = _PITCH + TILE + i
            around = near[at - _PITCH] + near[at + _PITCH] + near[at - TILE] + near[at + TILE]
            ratio = near[at] + _CONTEXT * around
            ratio *= ratio
            own[i] = _ONE - _ONE / (_ONE + ratio * ratio)
    gain[:TILE] = 1
    # Loops as short as a tile are unrolled and lose their SIMD, so rows are summed first.
    for i in range(_RUN):
        total = gain[i] * gain[i]
        for u in range(1, SIDE):
            total += gain[u * _RUN + i] * gain[u * _RUN + i]
        weight[i] = total
    for x in range(TILE):
        total = weight[x]
        for v in range(1, SIDE):
            total += weight[v * TILE + x]
        total = _ONE / (total * total)
        for v in range(SIDE):
            weight[v * TILE + x] = total


@kernel
def shrink(planes: Array, threshold: float, jobs: Array, out: Array) -> None:
    """Add weighted, shrunk patches to `out`, and their weights to its extra last plane.

    Each job is (top row, shear) of one row of patches. Real and imaginary planes share their
    gains, so a global phase changes nothing.
    """
    parts, inverse = len(planes), np.float32(threshold**-2)
    coefficients = np.empty((parts, _SIZE), np.float32)
    energy, gain = np.empty((SIDE + 2) * _PITCH, np.float32), np.empty(_SIZE, np.float32)
    weight, columns = np.empty(_RUN, np.float32), np.empty(SIDE * _ROW, np.float32)
    spread = np.zeros((SIDE + 1) * _GAP, np.float32)
    for job in range(len(jobs)):
        top, shear = jobs[job, 0], jobs[job, 1]
        for start in range(SIDE, planes.shape[2] - 3 * SIDE, TILE):
            left = start - 4 * shear
            energy[:] = 0
            for part in range(parts):
                own = coefficients[part]
                _transform(planes[part], top, left, shear, columns, own)
                for u in range(SIDE):
                    for i in range(_RUN):
                        energy[(u + 1) * _PITCH + TILE + i] += (
                            own[u * _RUN + i] * own[u * _RUN + i] * inverse
                        )
            _gains(energy, gain, weight)
            for part in range(parts):
                own = coefficients[part]
                for u in range(SIDE):
                    for i in range(_RUN):
                        own[u * _RUN + i] *= gain[u * _RUN + i] * weight[i]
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
