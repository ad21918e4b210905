"""The fast Walsh–Hadamard transform, in Sylvester's order and without normalisation."""

import numpy as np

from singlepixel.compute import inlined, kernel
from singlepixel.errors import Array
from singlepixel.patterns.tensors import is_tensor, library


def walsh_rows(size: int) -> Array:
    """For each count of sign changes, the row of Sylvester's matrix that has it."""
    # This is bit_reverse(u XOR (u >> 1)), built by reflection as the Gray code is.
    rows = np.zeros(1, np.intp)
    while len(rows) < size:
        rows = np.concatenate([rows, rows[::-1] + size // (2 * len(rows))])
    return rows


def sylvester(rows: Array, size: int) -> Array:
    """These rows of Sylvester's matrix of order `size`, as float32 ±1."""
    parity = np.bitwise_count(rows[:, None] & np.arange(size)) & 1
    return 1 - 2 * parity.astype(np.float32)


@inlined
def _butterfly(a: float, b: float, c: float, d: float) -> tuple[float, float, float, float]:
    return (a + b) + (c + d), (a - b) + (c - d), (a + b) - (c + d), (a - b) - (c - d)


@inlined
def _radix4(x: Array, stride: int) -> None:
    # Unsigned indices spare Numba its test for negative ones, which would prevent SIMD.
    s = np.uint64(stride)
    for start in range(0, len(x), 4 * stride):
        for offset in range(stride):
            i = np.uint64(start + offset)
            j, k, m = i + s, i + s + s, i + s + s + s
            x[i], x[j], x[k], x[m] = _butterfly(x[i], x[j], x[k], x[m])


@inlined
def _radix4_rotating(x: Array, out: Array) -> None:
    """Transform the lowest two bits of the index of 256 values, and move them to the top."""
    for i in range(64):
        out[i], out[i + 64], out[i + 128], out[i + 192] = _butterfly(
            x[4 * i], x[4 * i + 1], x[4 * i + 2], x[4 * i + 3]
        )


@inlined
def _radix2(x: Array, stride: int) -> None:
    for start in range(0, len(x), 2 * stride):
        low, high = x[start : start + stride], x[start + stride : start + 2 * stride]
        for i in range(stride):
            low[i], high[i] = low[i] + high[i], low[i] - high[i]


@inlined
def fwht(x: Array) -> None:
    """Transform a vector whose length is a power of two, in place.

    Sylvester's matrix is a Kronecker product, so this is also the 2-D transform of an image.
    """
    size, stride = len(x), 1
    if size >= 256:
        # Short strides defeat SIMD. Rotating passes have none, and four restore the order.
        spare = np.empty(256, x.dtype)
        for start in range(0, size, 256):
            block = x[start : start + 256]
            for _ in range(2):
                _radix4_rotating(block, spare)
                _radix4_rotating(spare, block)
        stride = 256
    while 4 * stride <= size:
        _radix4(x, stride)
        stride *= 4
    if stride < size:
        _radix2(x, stride)


@kernel
def _fwht_rows(rows: Array) -> None:
    for i in range(len(rows)):
        fwht(rows[i])


def transform(vectors: Array, *, overwrite: bool = False) -> Array:
    """The transform along the last axis, in double precision; in place if that is allowed."""
    if is_tensor(vectors):  # each pass takes the index's lowest bit, and moves it to the top
        for _ in range(vectors.shape[-1].bit_length() - 1):
            even, odd = vectors[..., ::2], vectors[..., 1::2]
            vectors = library(vectors).cat([even + odd, even - odd], -1)
        return vectors
    if np.iscomplexobj(vectors):
        return transform(vectors.real) + 1j * transform(vectors.imag)
    out = np.array(vectors, float, order="C", copy=None if overwrite else True)
    _fwht_rows(out.reshape(-1, out.shape[-1]))
    return out


@kernel
def pull(planes: Array, amplitudes: Array, strength: Array, rho: Array) -> None:
    """`Modes.pull` for flattened planes."""
    size = len(strength)
    unit = np.float32(size**-0.5)
    for image in range(planes.shape[0]):
        damping = rho[image]
        for plane in range(planes.shape[1]):
            x, target = planes[image, plane], amplitudes[image, plane]
            fwht(x)
            for i in range(size):
                own = x[i] * unit
                x[i] = (own + strength[i] / (strength[i] + damping) * (target[i] - own)) * unit
            fwht(x)
