"""`inverse`: the least-squares image of least energy. Unmeasured patterns count as zero."""

from singlepixel.errors import Array
from singlepixel.patterns.operator import Modes
from singlepixel.solvers.base import Data, Estimate
from singlepixel.solvers.device import DeviceSolver
from singlepixel.solvers.system import System


class Inverse(DeviceSolver):
    def prepare(self, system: System) -> None:
        _ = system.modes

    def __call__(self, data: Data) -> Estimate:
        if self.device is None:  # the estimate of the noise shares these amplitudes
            return Estimate(data.system.modes.synthesise(data.amplitudes))
        return Estimate(self._run(data.system.modes, _invert, data.values))


def _invert(modes: Modes, values: Array) -> Array:
    return modes.synthesise(modes.amplitudes(values))
