"""What a method is given, what it returns, and the class that it derives from."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from singlepixel.errors import Array
from singlepixel.solvers.noise import NoiseEstimator
from singlepixel.solvers.system import System


def _trust(system: System) -> Array:
    """Weak modes may hold nothing but amplified noise, so they do not count in full."""
    return np.sqrt(np.minimum(system.modes.strength / system.typical_strength, 1))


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
    def scale(self) -> Array:
        """Roughly, each image's RMS value; never zero."""
        trusted = (self.amplitudes * self.system.derived(_trust)).reshape(len(self.values), -1)
        return np.sqrt(np.vecdot(trusted, trusted).real / self.system.operator.pixels) + 1e-150

    @property
    def noise_is_certain(self) -> bool:
        return self.given_noise is not None or self.system.derived(NoiseEstimator).is_exact

    def with_noise(self, noise: Array | None) -> "Data":
        """The same readings with another given noise, sharing what has been computed."""
        other = replace(self, given_noise=noise)
        vars(other).update(amplitudes=self.amplitudes, scale=self.scale)
        return other

    def singles(self) -> list["Data"]:
        """The batch as batches of one."""
        if len(self.values) == 1:
            return [self]
        noise = self.given_noise
        return [
            Data(
                self.system,
                self.readings[[i]],
                self.values[[i]],
                None if noise is None else noise[[i]],
            )
            for i in range(len(self.values))
        ]

    @cached_property
    def noise(self) -> Array:
        """For each image, the deviation σ of a coefficient of weight one."""
        if self.given_noise is not None:
            return self.given_noise
        return self.system.derived(NoiseEstimator)(self.values, self.amplitudes, self.readings)


@dataclass
class Estimate:
    """A method's answer. Every array, those in `details` too, leads with the batch axis."""

    image: Array
    converged: bool = True
    std: Array | None = None
    details: dict[str, Any] = field(default_factory=dict)
    noise: Array | None = None  # σ, where the method has fitted it better than `Data.noise`

    @staticmethod
    def join(pieces: Sequence["Estimate"]) -> "Estimate":
        """One estimate for the pieces' batches in turn. What any piece lacks is left out."""
        if len(pieces) == 1:
            return pieces[0]
        arrays = _join([{**vars(piece), "converged": None} for piece in pieces])
        return Estimate(converged=all(piece.converged for piece in pieces), **arrays)


def _join(pieces: list[Any]) -> Any:
    if any(piece is None for piece in pieces):
        return None
    if not isinstance(pieces[0], dict):
        return np.concatenate(pieces)
    joined = {name: _join([piece.get(name) for piece in pieces]) for name in pieces[0]}
    return {name: value for name, value in joined.items() if value is not None}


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
