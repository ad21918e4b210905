"""`omp`: orthogonal matching pursuit. Each column of a scan is pursued on its own."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from singlepixel.errors import Array, positive_number, require_memory, whole_number
from singlepixel.patterns.matrix import MatrixModes
from singlepixel.solvers.base import Data, Estimate, Solver
from singlepixel.solvers.basis import Basis, shared_modes
from singlepixel.solvers.coded import bulk_strength
from singlepixel.solvers.pursuit import Pursuit
from singlepixel.solvers.system import System

MAX_SPARSITY = 2048


@dataclass(kw_only=True, eq=False)
class Omp(Solver):
    basis: str | ArrayLike | None = None
    sparsity: int | None = None
    tolerance: float = 0.0

    def __post_init__(self) -> None:
        if self.sparsity is not None:
            whole_number(self.sparsity, "sparsity", high=MAX_SPARSITY)
        positive_number(self.tolerance, "tolerance", zero=True)

    def prepare(self, system: System) -> None:
        system.derived(self._dictionary)

    def _dictionary(self, system: System) -> tuple[Basis, MatrixModes, Array, Pursuit]:
        basis = Basis("pixel" if self.basis is None else self.basis, system.operator)
        modes = shared_modes(system, "omp")
        require_memory(64.0 * modes.vectors.size, "`omp`", "Use `fista`, which needs no matrix.")
        # The common component of 0/1 patterns would make all atoms look alike.
        root = np.sqrt(bulk_strength(modes.strength))
        return basis, modes, root, Pursuit(basis.analyse(root * modes.vectors))

    def __call__(self, data: Data) -> Estimate:
        basis, modes, root, pursuit = data.system.derived(self._dictionary)
        whitened = root * modes.amplitudes(data.system.fill(data.values))
        batch, _, columns = whitened.shape
        signals = whitened.mT.reshape(batch * columns, -1)
        rank = max(int(np.count_nonzero(root)), 1)
        enough = self.tolerance**2 * np.linalg.norm(signals, axis=1) ** 2
        if self.sparsity is not None:
            prices = np.zeros(min(self.sparsity, rank))
        else:
            prices = _prices(rank, pursuit.size, 2 if np.iscomplexobj(signals) else 1)
            if data.given_noise is not None:
                enough = np.maximum(enough, rank * data.given_noise.repeat(columns) ** 2)
        codes = pursuit(signals, prices, enough)
        images = basis.synthesise(codes.toarray()).reshape(batch, columns, -1).mT
        images = images.reshape(batch, *data.system.operator.shape)
        return Estimate(
            images if np.iscomplexobj(data.values) else images.real,
            details={"sparsity": np.diff(codes.indptr).reshape(batch, -1).max(axis=1)},
        )


def _prices(rank: int, atoms: int, parts: int) -> Array:
    """What the best of many atoms takes off the logarithm of a residual that is only noise."""
    taken = np.arange(min(max(rank // 2, 1), MAX_SPARSITY))
    # The closer the atoms are to a basis, the more the earlier picks have skimmed off the best.
    rivals = atoms / (1 + taken * min(rank / atoms, 1) ** 2)
    return (2 / parts * np.log(rivals) + 1) / (rank - taken)
