"""Patterns held as a matrix: dense full frames, and the masks of a scan.

Both are Y = Φ·X. A scan's X is the image. For full frames X is the image as one column.
"""

from functools import cached_property
from typing import Self

import numpy as np

from singlepixel.compute import eigh
from singlepixel.errors import Array, InputError, require_choice, require_memory
from singlepixel.patterns.operator import Modes, Operator
from singlepixel.patterns.tensors import is_complex, is_tensor, library

RIGS = ("moving", "line")
MAX_RANK = 16384
# Modes weaker than this share of the strongest are rounding errors of the Gram matrix.
_WEAKEST = 1e-13


def multiply(matrix: Array, columns: Array) -> Array:
    """`matrix @ columns` for (..., rows, T). A 3-D `matrix` holds one matrix for each column."""
    if is_complex(columns) and not is_complex(matrix):
        if matrix.ndim == 2 and columns.shape[-1] > 1 and not is_tensor(columns):
            parts = np.ascontiguousarray(columns, complex).view(float)  # side by side, as stored
            return (matrix @ parts).view(complex)
        real, imaginary = multiply(matrix, library(columns).stack([columns.real, columns.imag]))
        return real + 1j * imaginary
    if matrix.ndim == 3:
        return (matrix @ columns.mT[..., None])[..., 0].mT
    if columns.shape[-1] == 1:  # one matrix product for the whole batch
        return (columns.reshape(-1, columns.shape[-2]) @ matrix.T).reshape(
            *columns.shape[:-2], -1, 1
        )
    return matrix @ columns


def hermitian(matrix: Array) -> Array:
    """The conjugate transpose of the last two axes, without a copy if the matrix is real."""
    return matrix.mT.conj() if is_complex(matrix) else matrix.mT


class MatrixOperator(Operator):
    """Y = matrix·X, where X is the image reshaped to `columns` columns."""

    def __init__(self, shape: tuple[int, int], matrix: Array) -> None:
        self.shape, self.matrix, self.count = shape, matrix, len(matrix)
        self.columns = self.pixels // matrix.shape[1]
        self.is_complex = np.iscomplexobj(matrix)

    @property
    def _batch_end(self) -> int:
        return -len(self.values_shape)

    def forward(self, images: Array) -> Array:
        batch = images.shape[:-2]
        values = multiply(self.matrix, images.reshape(*batch, -1, self.columns))
        return values.reshape(*batch, *self.values_shape)

    def adjoint(self, values: Array) -> Array:
        batch = values.shape[: self._batch_end]
        images = multiply(hermitian(self.matrix), values.reshape(*batch, -1, self.columns))
        return images.reshape(*batch, *self.shape)

    def modes(self, weights: Array | None = None) -> "MatrixModes":
        return MatrixModes(self, weights)


class DenseOperator(MatrixOperator):
    """Full-frame patterns, one to a row of the matrix."""

    kind = "dense"

    def rows(self) -> Array:
        return self.matrix.reshape(-1, *self.shape)

    def take(self, chosen: Array) -> Self:
        return type(self)(self.shape, self.matrix[chosen])


class ScanOperator(MatrixOperator):
    """Masks that are applied to every column of the image."""

    kind = "scan"

    def __init__(self, shape: tuple[int, int], matrix: Array, rig: str = "moving") -> None:
        require_choice(rig, "rig", RIGS)
        super().__init__(shape, matrix)
        self.rig = rig

    @property
    def values_shape(self) -> tuple[int, ...]:
        return self.count, self.columns

    def rows(self) -> Array:
        return self.matrix

    def take(self, chosen: Array) -> Self:
        return type(self)(self.shape, self.matrix[chosen], self.rig)


class MatrixModes(Modes):
    """Modes from the eigenvectors of the smaller Gram matrix.

    `vectors` is V. Where a scan's weights differ from column to column, each column has its own.
    """

    def __init__(self, operator: MatrixOperator, weights: Array | None) -> None:
        self._operator = operator
        count, length = operator.matrix.shape
        root = np.ones((count, 1)) if weights is None else np.sqrt(weights).reshape(count, -1)
        root = root[:, :1] if (root == root[:, :1]).all() else root.T[:, :, None]
        remedy = "Use fewer patterns or pixels, or Hadamard patterns, which need no matrix."
        job = f"Diagonalising {count} patterns of {length} pixels"
        if min(count, length) > MAX_RANK:
            raise InputError(f"{job} is past the limit of {MAX_RANK} for the smaller. {remedy}")
        require_memory(5.0 * operator.matrix.nbytes * root.size / count, job, remedy)

        weighted = root * operator.matrix
        wide = count <= length
        gram = weighted @ hermitian(weighted) if wide else hermitian(weighted) @ weighted
        if gram.ndim == 2 and np.count_nonzero(gram) == np.count_nonzero(gram.diagonal()):
            # Orthogonal patterns, such as Hadamard's, are their own modes.
            strength, vectors = gram.diagonal().real, np.eye(len(gram), dtype=gram.dtype)
        else:
            strength, vectors = eigh(gram)
        measured = strength > _WEAKEST * strength.max()
        inverse = np.where(measured, 1 / np.where(measured, strength, 1), 0)[..., None]
        if wide:
            self._reader = np.sqrt(inverse) * hermitian(vectors)
            self.vectors = self._reader @ weighted
        else:
            self.vectors = hermitian(vectors) * measured[..., None]
            self._reader = inverse * hermitian(weighted @ vectors)
        self._reader *= root.mT
        self.strength = np.atleast_2d(strength * measured).T

    def amplitudes(self, values: Array) -> Array:
        return multiply(self._reader, values.reshape(len(values), self._operator.count, -1))

    def synthesise(self, amplitudes: Array) -> Array:
        images = multiply(hermitian(self.vectors), amplitudes)
        return images.reshape(*amplitudes.shape[:-2], *self._operator.shape)

    @cached_property
    def _inverse(self) -> Array:
        return hermitian(self.vectors) @ self._reader

    def invert(self, values: Array) -> Array:
        columns = values.reshape(len(values), self._operator.count, -1)
        return multiply(self._inverse, columns).reshape(len(values), *self._operator.shape)

    @cached_property
    def _single(self) -> tuple[Array, Array]:
        """V and the strengths in float32. A complex V acts on real and imaginary parts stacked."""
        vectors = self.vectors
        if np.iscomplexobj(vectors):
            vectors = np.block([[vectors.real, -vectors.imag], [vectors.imag, vectors.real]])
        return np.ascontiguousarray(vectors, np.float32), self.strength.astype(np.float32)

    def pull(self, planes: Array, amplitudes: Array, rho: Array) -> None:
        vectors, strength = self._single
        x = planes.reshape(-1, vectors.shape[-1], self._operator.columns)
        gap = amplitudes - multiply(vectors, x).reshape(amplitudes.shape)
        gap *= strength / (strength + rho[:, None, None, None])
        x += multiply(vectors.mT, gap.reshape(len(x), -1, x.shape[-1]))
