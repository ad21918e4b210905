"""What a method is given, what it returns, and the class that it derives from."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from singlepixel.errors import Array
from singlepixel.solvers.noise import NoiseEstimator
from singlepixel.solvers.readings import pair_noise
from singlepixel.solvers.system import System


@dataclass
class Data:
    """A batch of images' readings, raw and as coefficients, along one leading axis."""

    system: System
    readings: Array
    values: Array
    given_noise: Array | None = None

    @cached_property
    def amplitudes(self) -> Array:
        return self.system.modes.amplitudes(self.values)

    @cached_property
    def noise(self) -> Array:
        """For each image, the deviation σ of a coefficient of weight one."""
        if self.given_noise is not None:
            return self.given_noise
        estimator = self.system.derived(NoiseEstimator)
        bound = pair_noise(self.readings, self.system.patterns)
        return estimator(self.values, self.amplitudes, bound)


@dataclass
class Estimate:
    """A method's answer. Every array, those in `details` too, leads with the batch axis."""

    image: Array
    converged: bool = True
    std: Array | None = None
    details: dict[str, Any] = field(default_factory=dict)
    noise: Array | None = None  # σ, where the method has fitted it better than `Data.noise`


@dataclass(kw_only=True, eq=False)
class Solver(ABC):
    """A method. Its fields are its options."""

    @property
    def remembers(self) -> bool:
        """Whether a call depends on the one before, so that images must come one at a time."""
        return False

    def prepare(self, system: System) -> None:
        """Compute what depends on the patterns alone. `system` keeps it."""
        system.derived(NoiseEstimator)

    @abstractmethod
    def __call__(self, data: Data) -> Estimate: ...
