"""`inverse`: the least-squares image of least energy. Unmeasured patterns count as zero."""

from singlepixel.solvers.base import Data, Estimate, Solver
from singlepixel.solvers.system import System


class Inverse(Solver):
    def prepare(self, system: System) -> None:
        _ = system.modes

    def __call__(self, data: Data) -> Estimate:
        return Estimate(data.system.modes.synthesise(data.amplitudes))
