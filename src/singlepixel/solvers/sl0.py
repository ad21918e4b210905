"""`sl0`: the smoothed L0 norm (Mohimani, Babaie-Zadeh and Jutten, 2009), column by column.

From the least-norm solution, z ← z − μ·z·exp(−|z|²/σ²) alternates with projection onto the
equations, while σ falls from twice the column's largest code.
"""

from dataclasses import dataclass

import numpy as np

from singlepixel.errors import Array, InputError, positive_number
from singlepixel.solvers.rival import Problem, Rival

_STEPS_PER_WIDTH = 3


@dataclass(kw_only=True, eq=False)
class Sl0(Rival):
    """σ is multiplied by `decay` until it is `tolerance` times its start. `step` is μ."""

    name = "sl0"
    decay: float = 0.8
    step: float = 2.0
    tolerance: float = 1e-3

    def __post_init__(self) -> None:
        super().__post_init__()
        positive_number(self.tolerance, "tolerance")
        for name, value, bound in (("decay", self.decay, 1), ("step", self.step, 4)):
            if positive_number(value, name) >= bound:
                raise InputError(f"Expected {name} below {bound}, found {value}. Lower it.")

    def solve(self, problem: Problem) -> tuple[Array, int]:
        codes = problem.least_norm()
        start = np.maximum(2 * np.abs(codes).max(axis=0), 1e-30)
        for step in range(self.max_iterations):
            width = self.decay ** (step // _STEPS_PER_WIDTH)
            if width < max(self.tolerance, 1e-30):
                return codes, step
            power = (codes.real**2 + codes.imag**2) / (start * width) ** 2
            # The cap keeps exp away from subnormal numbers, which are slow.
            codes *= 1 - self.step * np.exp(-np.minimum(power, 100))
            problem.project(codes)
        return codes, self.max_iterations
