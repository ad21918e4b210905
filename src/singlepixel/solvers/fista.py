"""`fista`: minimise ½‖W^½(AFz − y)‖² + weight·Σ|z|, for the image F·z."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from singlepixel.errors import positive_number, whole_number
from singlepixel.solvers.base import Data, Estimate, Solver
from singlepixel.solvers.coded import Coded
from singlepixel.solvers.fista_plain import plain_steps
from singlepixel.solvers.refit import refit
from singlepixel.solvers.splitting import Codes, Splitting
from singlepixel.solvers.system import System


@dataclass(kw_only=True, eq=False)
class Fista(Solver):
    basis: str | ArrayLike | None = None
    weight: float | None = None
    nonnegative: bool = False
    tolerance: float = 1e-3
    max_iterations: int = 1000
    refit: bool = True
    steps: int | None = None

    def __post_init__(self) -> None:
        if self.weight is not None:
            positive_number(self.weight, "weight", zero=True)
        positive_number(self.tolerance, "tolerance", zero=True)
        whole_number(self.max_iterations, "max_iterations")
        if self.steps is not None:
            whole_number(self.steps, "steps")

    def _coded(self, system: System) -> Coded:
        return Coded(system, self.basis, "fista")

    def _in_basis(self, system: System) -> Coded:
        # Without a basis nothing is worth keeping, and a system may outlive many solvers.
        return self._coded(system) if self.basis is None else system.derived(self._coded)

    def prepare(self, system: System) -> None:
        _ = self._in_basis(system).system.modes
        if self.weight is None:
            super().prepare(system)

    def __call__(self, data: Data) -> Estimate:
        coded = self._in_basis(data.system)
        values = data.values.astype(complex) if coded.system.operator.is_complex else data.values
        inner = Data(coded.system, data.readings, values, np.zeros(len(values)))
        # Under a bound, a small weight must not leave the data step undamped, or the two fight.
        damping = (1e-3 if self.weight else 2e-2) if self.nonnegative else 0.0
        problem = Splitting(inner, self.nonnegative, self.tolerance, damping)
        scale = problem.pull.scale
        if self.steps is None:
            estimate = self._converged(problem, data)
        else:
            weight = np.full(len(scale), self.weight or 0.0)
            if self.weight is None:
                weight = self._lasso(problem, data).weight * scale
            codes = plain_steps(inner, scale, weight, self.steps, self.nonnegative)
            steps = np.full(len(scale), self.steps)
            estimate = Estimate(codes, details={"weight": weight, "iterations": steps})
        images = coded.images(estimate.image)
        estimate.image = images if np.iscomplexobj(data.values) else images.real
        return estimate

    def _lasso(self, problem: Splitting, data: Data) -> Codes:
        scale = problem.pull.scale
        if self.weight is not None:
            return problem.solve(self.max_iterations, self.weight / scale)
        # The threshold, in deviations, that recovers the most codes at this rate of sampling.
        rate = problem.rank / problem.size
        ratio = max(np.sqrt(-1.7 * np.log(rate) / problem.pull.parts**0.5), 1.3)
        weight = 0.8 * ratio * problem.column * data.noise / scale
        if data.given_noise is not None:
            return problem.solve(self.max_iterations, weight)
        # A sparse scene can look like noise to the general estimate, so that is only a ceiling.
        return problem.solve(self.max_iterations, weight, ratio)

    def _converged(self, problem: Splitting, data: Data) -> Estimate:
        codes, scale = self._lasso(problem, data), problem.pull.scale
        refitted = np.zeros(len(scale), bool)
        if self.weight is None and self.refit:
            refitted = refit(problem, codes, data.given_noise, self.max_iterations)
        noise = None
        if self.weight is None and data.given_noise is None:
            spare = problem.readings - np.count_nonzero(codes.sizes, axis=1)
            own = codes.misfit * scale * np.sqrt(problem.readings / np.maximum(spare, 1))
            known = (spare > 0.1 * problem.readings) & (own > 0) & (own < 0.5 * data.noise)
            noise = np.where(known | refitted, own, data.noise)
        details = {
            "weight": codes.weight * scale,
            "iterations": codes.iterations,
            "refitted": refitted,
        }
        images = problem.pull.images(codes.planes)
        return Estimate(images, bool(codes.converged.all()), details=details, noise=noise)
