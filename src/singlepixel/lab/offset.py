"""A detector's dark offset under dense patterns, where no dark frame shows it."""

import numpy as np

from singlepixel.errors import Array
from singlepixel.patterns.matrix import multiply
from singlepixel.solvers.noise_spectrum import generic_modes
from singlepixel.solvers.system import System

_SIGNIFICANCE = 6  # deviations


class OffsetEstimator:
    """An offset adds the same to each reading, whatever its frame's brightness. No plausible
    scene does that, so generalised least squares under a generic prior can find it."""

    def __init__(self, system: System) -> None:
        self._system = system
        count = system.operator.count
        outside = self._unexplained(np.ones((1, count)))
        self._exact = count - len(system.measured) >= 32 and np.mean(outside**2) > 1e-9
        if not self._exact:
            expected, rotation, _ = system.derived(generic_modes)
            self._rotation = rotation / np.sqrt(expected.clip(1e-14 * expected[-1]))[:, None]

    def _unexplained(self, readings: Array) -> Array:
        modes = self._system.modes
        return readings - self._system.operator.forward(
            modes.synthesise(modes.amplitudes(readings))
        )

    def _components(self, readings: Array) -> Array:
        """Nearly independent, weakest first, and without the one that holds the scene's mean."""
        if self._exact:
            return self._unexplained(readings)
        return multiply(self._rotation, self._system.modes.amplitudes(readings))[:, :-1, 0]

    def __call__(self, readings: Array, faults: Array) -> Array:
        """How much of each of `faults` (faults, frames) is in each image's readings.

        The first is the offset's shape. Alone, it counts only where it is significant.
        """
        values, responses = self._components(readings), self._components(faults)
        spans = np.array_split(np.arange(values.shape[1]), 1 if self._exact else 6)
        amounts, weights = np.zeros((len(readings), len(faults))), np.empty(values.shape)
        # Rounding, or a leak from the scene's mean, must not pass for an offset.
        power = np.mean(readings**2, axis=1) * np.mean(responses[0] ** 2)
        least = (1e-20 if self._exact else 1e-5) * power + 1e-200
        for _ in range(4):  # the variances depend on the amounts, and those on them
            left = values - amounts @ responses
            for span in spans:
                weights[:, span] = 1 / (np.mean(left[:, span] ** 2, axis=1) + least)[:, None]
            weighted = weights[:, None] * responses
            covariance = np.linalg.pinv(weighted @ responses.T, hermitian=True)
            amounts = (covariance @ (weighted @ values[..., None]))[..., 0]
        if len(faults) == 1:
            amounts *= np.abs(amounts) > _SIGNIFICANCE * np.sqrt(covariance[:, 0])
        return amounts
