"""Bases in which an image, or each column of a scan, is sparse."""

from functools import lru_cache, reduce

import numpy as np
from numpy.typing import ArrayLike

from singlepixel.errors import Array, InputError, finite_array, require_choice, require_memory
from singlepixel.patterns.matrix import DenseOperator, MatrixModes, MatrixOperator
from singlepixel.patterns.operator import Operator
from singlepixel.solvers.cosine import cosine_basis
from singlepixel.solvers.system import System

BASES = ("padded-dft", "dft", "dct", "pixel")
MAX_ENTRIES = 2**27


def operator_matrix(operator: Operator, method: str) -> Array:
    """Φ, for a method that needs it: (count, pixels), or a scan's (count, height)."""
    if isinstance(operator, MatrixOperator):
        return operator.matrix
    if operator.count * operator.pixels > MAX_ENTRIES:
        raise InputError(
            f"`{method}` needs the patterns as a matrix, of at most {MAX_ENTRIES:,} entries; these "
            f"have {operator.count * operator.pixels:,}. Use the default method, or `tv`."
        )
    # For the matrix, its modes and the method's atoms, before any of them is built.
    size = 120.0 * operator.count * operator.pixels
    require_memory(size, f"`{method}`", "Use the default method, or `tv`.")
    return operator.rows().reshape(operator.count, -1).astype(float)


def shared_modes(system: System, method: str) -> MatrixModes:
    """The modes of the patterns as one matrix that all columns share; see `System.fill`."""
    if isinstance(modes := system.separable.modes, MatrixModes):
        return modes
    matrix = operator_matrix(system.operator, method)
    return DenseOperator(system.operator.shape, matrix).modes(system.weights)


@lru_cache(maxsize=4)
def _axis_basis(name: str, size: int) -> tuple[Array, Array]:
    """The atoms of one axis as columns, and each one's frequency."""
    if name == "dct":
        return cosine_basis(size), np.arange(size) / size
    # A period longer than the image frees its two ends from having to match.
    period = 8 * -(-size * 9 // 64) if name == "padded-dft" else size
    turns = np.exp(2j * np.pi * np.arange(period) / period) / np.sqrt(period)
    return turns[np.outer(np.arange(size), np.arange(period)) % period], np.fft.fftfreq(period)


class Basis:
    """Atoms F, for images F·z. Transforms act axis by axis, without their full matrix.

    The atoms of a 2-D transform are sorted by frequency, so that neighbours have like power.
    """

    def __init__(self, basis: str | ArrayLike, operator: Operator) -> None:
        self._sides = operator.shape[:1] if operator.kind == "scan" else operator.shape
        length = int(np.prod(self._sides))
        self._factors: list[Array] = []
        self._order: Array | slice = slice(None)
        if not isinstance(basis, str):
            atoms = finite_array(basis, "the basis")
            if atoms.ndim != 2 or len(atoms) != length:
                raise InputError(
                    f"Expected a basis of shape ({length}, atoms), one atom a column, found "
                    f"{atoms.shape}. Transpose or reshape it."
                )
            self._sides, self._factors = (length,), [atoms]
            return
        require_choice(basis, "basis", BASES)
        if basis != "pixel":
            axes = [_axis_basis(basis, side) for side in self._sides]
            self._factors = [atoms for atoms, _ in axes]
            if len(axes) == 2:
                radius = reduce(np.add.outer, [frequency**2 for _, frequency in axes])
                self._order = radius.ravel().argsort(kind="stable")

    def analyse(self, rows: Array) -> Array:
        """rows·F, for (..., length)."""
        return _along_axes(rows, self._factors)[..., self._order]

    def synthesise(self, codes: Array) -> Array:
        """F·z, for (..., atoms)."""
        unsorted = np.empty_like(codes)
        unsorted[..., self._order] = codes
        return _along_axes(unsorted, [factor.T for factor in self._factors])

    def power(self, variances: Array) -> Array:
        """The diagonal of F·diag(variances)·Fᴴ."""
        unsorted = np.empty_like(variances)
        unsorted[self._order] = variances
        return _along_axes(unsorted, [np.abs(factor.T) ** 2 for factor in self._factors])


def _along_axes(rows: Array, factors: list[Array]) -> Array:
    """rows·(factors[0] ⊗ factors[1])."""
    if not factors:
        return rows
    result = rows.reshape(-1, len(factors[-1])) @ factors[-1]
    if len(factors) == 2:
        result = factors[0].T @ result.reshape(-1, len(factors[0]), result.shape[-1])
    return result.reshape(*rows.shape[:-1], -1)
