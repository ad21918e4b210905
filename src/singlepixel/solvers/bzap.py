"""`bzap`: block zero-point attracting projection, column by column.

The penalty of a block of norm r is 2αr − α²r² up to r = 1/α, and one beyond. From the least-norm
solution, a gradient step of length κ on the penalty alternates with projection onto the equations.
κ shrinks whenever the penalty stops falling. This is the ZAP rule carried over to blocks.
"""

from dataclasses import dataclass

import numpy as np

from singlepixel.errors import Array, positive_number, whole_number
from singlepixel.solvers.rival import Problem, Rival, block_norms, scale_blocks

_SHRINK = 0.5
_STALL = 1e-4  # a smaller relative fall counts as none


@dataclass(kw_only=True, eq=False)
class Bzap(Rival):
    """Norms are in units of the column's largest starting block.

    `alpha` is α. The largest move, 2ακ, starts at `step` and ends below `tolerance`.
    """

    name = "bzap"
    block_size: int = 4
    alpha: float = 1.0
    step: float = 0.1
    tolerance: float = 1e-3

    def __post_init__(self) -> None:
        super().__post_init__()
        whole_number(self.block_size, "block_size")
        for name in ("alpha", "step", "tolerance"):
            positive_number(getattr(self, name), name)

    def solve(self, problem: Problem) -> tuple[Array, int]:
        codes = problem.least_norm()
        unit = np.maximum(block_norms(codes, self.block_size).max(axis=0), 1e-30)
        move, before = np.full(len(unit), float(self.step)), np.full(len(unit), np.inf)
        for step in range(self.max_iterations):
            norms = block_norms(codes, self.block_size) / unit
            slope = np.maximum(1 - self.alpha * norms, 0)
            penalty = (1 - slope**2).sum(axis=0)
            move[penalty >= before * (1 - _STALL)] *= _SHRINK
            move[move < self.tolerance] = 0
            if not move.any():
                return codes, step
            factors = 1 - move * slope / np.maximum(norms, 1e-30)
            codes = problem.project(scale_blocks(codes, factors, self.block_size))
            before = penalty
        return codes, self.max_iterations
