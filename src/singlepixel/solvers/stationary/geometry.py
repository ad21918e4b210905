"""What each kind of patterns supplies to the stationary prior."""

from abc import ABC, abstractmethod
from collections.abc import Callable

import numpy as np

from singlepixel.errors import Array
from singlepixel.solvers.stationary.evidence import Groups, mean_variance
from singlepixel.solvers.stationary.spectrum import spectrum
from singlepixel.solvers.system import System


class Posterior(ABC):
    """The linear filter of one spectrum and one noise level."""

    converged = True

    @abstractmethod
    def mean(self, values: Array) -> Array:
        """Images from a batch of coefficients."""

    @abstractmethod
    def variance(self) -> Array:
        """Each pixel's posterior variance."""


class Geometry(ABC):
    def __init__(self, system: System) -> None:
        self.system = system
        self.shape = height, width = system.operator.shape
        # Cosine k has k/2 cycles along its own side.
        self.fy = np.arange(height) * max(self.shape) / height / 2
        self.fx = np.arange(width) * max(self.shape) / width / 2

    def variances(self, theta: Array, fy: Array, fx: Array) -> Array:
        return spectrum(theta, fy, fx) + mean_variance(fy, fx, self.system.operator.pixels)

    @abstractmethod
    def groups(self, values: Array) -> Groups:
        """Enough of one image's coefficients to fit a spectrum to."""

    @abstractmethod
    def posterior(self, theta: Array, noise: float, *, complex_field: bool) -> Posterior:
        """`noise` is the variance σ²."""


def conjugate_gradients(
    apply: Callable[[Array], Array],
    precondition: Callable[[Array], Array],
    target: Array,
    tolerance: float,
    steps: int = 200,
) -> tuple[Array, bool]:
    """Solve C·x = target, until the preconditioned residual has this mean power."""
    x, residual = np.zeros_like(target), target.copy()
    direction = precondition(residual)
    power = np.vdot(residual, direction).real
    least = min(tolerance * target.size, 1e-3 * power)
    for _ in range(steps):
        if power <= least:
            return x, True
        moved = apply(direction)
        rate = power / np.vdot(direction, moved).real
        x += rate * direction
        residual -= rate * moved
        smoothed = precondition(residual)
        last, power = power, np.vdot(residual, smoothed).real
        direction = smoothed + power / last * direction
    return x, False
