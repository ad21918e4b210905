"""`inverse`: the least-squares image of least energy. Unmeasured patterns count as zero."""

from singlepixel.solvers.base import Data, Estimate
from singlepixel.solvers.device import DeviceSolver
from singlepixel.solvers.system import System


class Inverse(DeviceSolver):
    def prepare(self, system: System) -> None:
        _ = system.modes

    def __call__(self, data: Data) -> Estimate:
        modes = data.system.modes
        return Estimate(self._run(modes, type(modes).invert, data.values))
