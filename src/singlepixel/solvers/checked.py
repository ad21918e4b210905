"""Any method, with a check on held-back readings."""

from dataclasses import dataclass, replace

from singlepixel.solvers.auto import Plan
from singlepixel.solvers.base import Data, Estimate, Solver
from singlepixel.solvers.correlation import Correlation
from singlepixel.solvers.validation import r_squared, spread_folds


@dataclass(eq=False)
class Checked(Solver):
    """R² is the method's own. Whether the readings fit the patterns is `auto`'s verdict, since a
    plain inverse predicts nothing even from good readings."""

    solver: Solver

    @property
    def remembers(self) -> bool:
        return self.solver.remembers

    def __call__(self, data: Data) -> Estimate:
        estimate, folds = self.solver(data), data.system.derived(spread_folds)
        if "r2" in estimate.details or not folds.systems:
            return estimate
        estimate.details.update(Plan(data).trust)
        if not isinstance(self.solver, Correlation):  # those images predict no readings
            images = [replace(self.solver)(part).image for part in folds.split(data)]
            estimate.details["r2"] = r_squared(folds.errors(data, images), folds.detail(data))
        return estimate
