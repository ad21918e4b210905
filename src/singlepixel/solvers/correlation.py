"""Ghost imaging by correlation, of readings B with frames I whose sums are R.

    gi  = ⟨BI⟩ − ⟨B⟩⟨I⟩
    dgi = ⟨BI⟩ − (⟨B⟩/⟨R⟩)⟨RI⟩
    ngi = ⟨(B/R − ⟨B⟩/⟨R⟩)(I − ⟨I⟩)⟩

Each is ⟨cI⟩ for some c made from the readings. The images have a gain and an offset of their
own. A scan's columns are correlated one by one.
"""

from abc import abstractmethod

import numpy as np

from singlepixel.errors import Array, InputError
from singlepixel.patterns.matrix import MatrixOperator
from singlepixel.patterns.patterns import Patterns
from singlepixel.solvers.base import Data, Estimate
from singlepixel.solvers.device import DeviceSolver
from singlepixel.solvers.system import System


def _frame_shares(system: System) -> Array:
    """Each frame's share in a mean. Frames that were left out have none."""
    patterns = system.patterns
    weights = np.ones(system.operator.values_shape) if system.weights is None else system.weights
    whole = (weights > 0).reshape(len(patterns), -1, *weights.shape[1:]).all(axis=1)
    kept = np.repeat(whole, patterns.coding.frames_per_pattern, axis=0)
    return kept / np.maximum(kept.sum(axis=0), 1)


def _frame_sums(system: System) -> Array:
    patterns, operator = system.patterns, system.operator
    signed = not patterns.coding.offset
    if patterns.coding.name == "direct":
        signed = isinstance(operator, MatrixOperator) and (
            operator.is_complex or operator.matrix.min() < 0
        )
    if signed:
        raise InputError(
            "Expected non-negative frames for `dgi` and `ngi`, which divide by each frame's "
            "brightness, found signed or complex ones. Use `gi`, or the default method."
        )
    return patterns.forward(np.ones(patterns.shape))


class Correlation(DeviceSolver):
    def prepare(self, system: System) -> None:
        system.derived(_frame_shares)

    def __call__(self, data: Data) -> Estimate:
        factors = self._factors(data.readings, data.system) * data.system.derived(_frame_shares)
        return Estimate(self._run(data.system.patterns, Patterns.adjoint, factors))

    @abstractmethod
    def _factors(self, readings: Array, system: System) -> Array: ...


def _mean(values: Array, system: System) -> Array:
    shares = system.derived(_frame_shares)
    return (values * shares).sum(axis=-shares.ndim, keepdims=True)


def _ratio(top: Array, bottom: Array) -> Array:
    return top / np.where(bottom > 0, bottom, np.inf)


class Gi(Correlation):
    def _factors(self, readings: Array, system: System) -> Array:
        return readings - _mean(readings, system)


class Dgi(Correlation):
    def prepare(self, system: System) -> None:
        super().prepare(system)
        system.derived(_frame_sums)

    def _factors(self, readings: Array, system: System) -> Array:
        sums = system.derived(_frame_sums)
        return readings - _ratio(_mean(readings, system), _mean(sums, system)) * sums


class Ngi(Dgi):
    def _factors(self, readings: Array, system: System) -> Array:
        # B/R − ⟨B⟩/⟨R⟩ is DGI's factor over R, and a dark frame says nothing.
        factors = _ratio(super()._factors(readings, system), system.derived(_frame_sums))
        return factors - _mean(factors, system)
