"""`spgl1`, `spg-group` and `spg-mmv`: basis pursuit by the spgl1 package.

Each minimises a sum of group norms of Z, subject to ‖Y − ΦF·Z‖ ≤ σ (van den Berg and Friedlander,
2008). A group is one code, a block of one column's codes, or a row across all columns.

All columns go to the package in one call. For the first two norms the problem separates, so each
column gets its own basis pursuit solution, at one shared weight and without a Python loop.
"""

from dataclasses import dataclass
from importlib.util import find_spec

import numpy as np

from singlepixel.errors import Array, InputError, positive_number, whole_number
from singlepixel.patterns.matrix import hermitian
from singlepixel.solvers.rival import Problem, Rival, block_norms, scale_blocks

_LEAST_RESIDUAL = 1e-5


def _threshold(norms: Array, total: float) -> float:
    """The t at which Σ max(norm − t, 0) comes down to `total`."""
    falling = np.sort(norms, axis=None)[::-1]
    return max(((falling.cumsum() - total) / np.arange(1, falling.size + 1)).max(), 0)


@dataclass(kw_only=True, eq=False)
class SpgL1(Rival):
    """`residual` is σ over ‖Y‖, by default from the noise. `tolerance` is relative to σ."""

    name = "spgl1"
    residual: float | None = None
    tolerance: float = 1e-3

    def __post_init__(self) -> None:
        super().__post_init__()
        positive_number(self.tolerance, "tolerance")
        if self.residual is not None:
            positive_number(self.residual, "residual", zero=True)
        if find_spec("spgl1") is None:
            raise InputError(
                f"The method `{self.name}` needs the package spgl1, which is not installed. "
                'In a clone, run: pip install ".[rivals]".'
            )

    def _norms(self, codes: Array) -> Array:
        return np.abs(codes)

    def _scaled(self, codes: Array, factors: Array) -> Array:
        return codes * factors

    def solve(self, problem: Problem) -> tuple[Array, int]:
        from scipy.sparse.linalg import LinearOperator
        from spgl1 import spgl1

        trust = 1 / np.sqrt(1 + problem.variances)
        atoms, values = trust * problem.atoms, trust * problem.values
        adjoint, columns = hermitian(atoms), values.shape[1]
        size = float(np.linalg.norm(values))
        noise = np.sqrt(columns * np.sum(problem.variances * trust**2)) / size
        residual = max(noise if self.residual is None else self.residual, _LEAST_RESIDUAL)
        if residual >= 1:
            return np.zeros((len(adjoint), columns), values.dtype), 0

        # The package's step length goes complex on complex vectors, so it gets real pairs.
        def flat(matrix: Array) -> Array:
            return matrix.ravel().view(float)

        def matrix(vector: Array) -> Array:
            return vector.view(values.dtype).reshape(-1, columns)

        def project(vector: Array, _: object, total: float) -> Array:
            norms = self._norms(matrix(vector))
            kept = np.maximum(norms - _threshold(norms, total), 0)
            return flat(self._scaled(matrix(vector), kept / np.maximum(norms, 1e-300)))

        # Its tolerances are relative only for residuals of one or more, so σ is made one.
        sigma = residual * size
        target = flat(values / sigma)
        operator = LinearOperator(
            (target.size, target.size // len(atoms) * len(adjoint)),
            matvec=lambda vector: flat(atoms @ matrix(vector)),
            rmatvec=lambda vector: flat(adjoint @ matrix(vector)),
            dtype=float,
        )
        codes, _, _, info = spgl1(
            operator,
            target,
            sigma=1.0,
            iter_lim=self.max_iterations,
            opt_tol=self.tolerance,
            dec_tol=self.tolerance / 10,
            project=project,
            primal_norm=lambda vector, _: self._norms(matrix(vector)).sum(),
            dual_norm=lambda vector, _: self._norms(matrix(vector)).max(),
        )
        return sigma * matrix(codes), info["niters"]


@dataclass(kw_only=True, eq=False)
class SpgGroup(SpgL1):
    name = "spg-group"
    block_size: int = 4

    def __post_init__(self) -> None:
        super().__post_init__()
        whole_number(self.block_size, "block_size")

    def _norms(self, codes: Array) -> Array:
        return block_norms(codes, self.block_size)

    def _scaled(self, codes: Array, factors: Array) -> Array:
        return scale_blocks(codes, factors, self.block_size)


class SpgMmv(SpgL1):
    name = "spg-mmv"

    def _norms(self, codes: Array) -> Array:
        return np.sqrt(np.vecdot(codes, codes).real)[:, None]
