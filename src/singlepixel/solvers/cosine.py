"""The orthonormal cosine transform (DCT-II) along one axis."""

import numpy as np
import scipy.fft

from singlepixel.errors import Array


def dct(x: Array, axis: int) -> Array:
    return scipy.fft.dct(x, axis=axis, norm="ortho")


def idct(x: Array, axis: int) -> Array:
    return scipy.fft.idct(x, axis=axis, norm="ortho")


def cosine_basis(size: int) -> Array:
    """The basis functions as columns, slowest first."""
    return idct(np.eye(size), 0)
