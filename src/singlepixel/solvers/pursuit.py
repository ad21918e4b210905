"""Orthogonal matching pursuit for many signals that share one dictionary."""

from functools import cached_property

import numpy as np
from scipy.sparse import csr_array

from singlepixel.errors import Array
from singlepixel.solvers.omp_kernel import pursue

_MOST_ATOMS_FOR_GRAM = 4096
_BLOCK = 256  # signals whose correlations are held at once


class Pursuit:
    """Finds sparse z with signal ≈ matrix·z, for a `matrix` (rows, atoms) of any column lengths."""

    def __init__(self, matrix: Array) -> None:
        lengths = np.linalg.norm(matrix, axis=0)
        seen = lengths > 1e-9 * lengths.max()
        self._inverse = seen / np.where(seen, lengths, 1)
        self._atoms = np.ascontiguousarray((matrix * self._inverse).T)
        self.size = len(self._atoms)

    @cached_property
    def _gram(self) -> Array:
        return self._atoms @ (self._atoms.conj() if self._is_complex else self._atoms).T

    @property
    def _is_complex(self) -> bool:
        return self._atoms.dtype.kind == "c"

    def __call__(self, signals: Array, prices: Array, enough: Array | float = 0.0) -> csr_array:
        """Sparse codes (signals, atoms) for (signals, rows). See `pursue` for when each stops."""
        atoms = self._atoms.astype(np.result_type(self._atoms, signals), copy=False)
        worthwhile = self.size <= min(_MOST_ATOMS_FOR_GRAM, 16 * len(signals) * len(prices))
        gram = (self._gram if worthwhile else np.empty((0, 0))).astype(atoms.dtype, copy=False)
        energies = np.linalg.norm(signals, axis=1) ** 2
        enough = np.maximum(enough, 1e-14 * energies)
        adjoint = atoms.conj().T
        spans = [slice(start, start + _BLOCK) for start in range(0, len(signals), _BLOCK)]
        blocks = [
            pursue(atoms, gram, signals[span] @ adjoint, energies[span], enough[span], prices)
            for span in spans
        ]
        chosen, codes = (np.concatenate(part).ravel() for part in zip(*blocks, strict=True))
        starts = np.arange(len(signals) + 1) * len(prices)
        sparse = csr_array(
            (codes * self._inverse[chosen], chosen, starts), (len(signals), self.size)
        )
        sparse.eliminate_zeros()
        return sparse
