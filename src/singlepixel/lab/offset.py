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
        ones = np.ones((1, system.operator.count))
        self._outside = self._unexplained(ones)[0]
        self._spare = system.operator.count - len(system.measured)
        self._exact = self._spare >= 32 and self._outside @ self._outside > 1e-9 * ones.size
        if not self._exact:
            expected, rotation, _ = system.derived(generic_modes)
            self._rotation = rotation / np.sqrt(expected.clip(1e-14 * expected[-1]))[:, None]
            self._response = self._components(ones)[0]

    def _unexplained(self, readings: Array) -> Array:
        modes = self._system.modes
        return readings - self._system.operator.forward(
            modes.synthesise(modes.amplitudes(readings))
        )

    def _components(self, readings: Array) -> Array:
        """Nearly independent, weakest first, and without the one that holds the scene's mean."""
        return multiply(self._rotation, self._system.modes.amplitudes(readings))[:, :-1, 0]

    def __call__(self, readings: Array) -> Array:
        """Each image's offset, or zero where it is not significant."""
        if self._exact:
            values, response, bands = self._unexplained(readings), self._outside, 1
        else:
            values, response, bands = self._components(readings), self._response, 6
        spans = np.array_split(np.arange(len(response)), bands)
        offset, weights = np.zeros(len(readings)), np.empty(values.shape)
        # Rounding, or a leak from the scene's mean, must not pass for an offset.
        least = (1e-20 if self._exact else 1e-5) * np.mean(readings**2, axis=1) * np.mean(
            response**2
        ) + 1e-280
        for _ in range(4):  # the variances depend on the offset, and it on them
            for span in spans:
                left = values[:, span] - offset[:, None] * response[span]
                weights[:, span] = 1 / (np.mean(left**2, axis=1) + least)[:, None]
            precision = weights @ response**2 + 1e-300
            offset = (weights * values) @ response / precision
        return offset * (np.abs(offset) * np.sqrt(precision) > _SIGNIFICANCE)
