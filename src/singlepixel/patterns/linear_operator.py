"""Patterns as a SciPy `LinearOperator`."""

import numpy as np
from scipy.sparse.linalg import LinearOperator

from singlepixel.errors import Array
from singlepixel.patterns.codings import ReferenceSteps
from singlepixel.patterns.patterns import Patterns


class PatternsOperator(LinearOperator):  # type: ignore[misc]
    """The frames as the rows of a matrix that is never built; see `as_linear_operator`."""

    def __init__(self, patterns: Patterns) -> None:
        self._patterns = patterns
        is_complex = patterns.operator.is_complex or isinstance(patterns.coding, ReferenceSteps)
        shape = int(np.prod(patterns.readings_shape)), patterns.operator.pixels
        super().__init__(np.dtype(complex if is_complex else float), shape)

    def _matmat(self, columns: Array) -> Array:
        patterns, images = self._patterns, self._rows(columns, self._patterns.shape)
        # A detector keeps only the real part of phase steps, which `forward` does too.
        total = images.sum(axis=(1, 2))[:, None]
        readings = patterns.coding.encode(patterns.operator.forward(images), total, -1)
        return readings.reshape(len(images), -1).T

    def _rmatmat(self, columns: Array) -> Array:
        images = self._patterns.adjoint(self._rows(columns, self._patterns.readings_shape))
        return images.reshape(len(images), -1).T

    def _rmatvec(self, readings: Array) -> Array:
        return self._rmatmat(readings.reshape(-1, 1))

    def _rows(self, columns: Array, shape: tuple[int, ...]) -> Array:
        return np.asarray(columns.T, np.result_type(columns, float)).reshape(-1, *shape)
