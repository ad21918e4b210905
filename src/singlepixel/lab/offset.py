"""A detector's dark offset under dense patterns, where no dark frame shows it."""

import numpy as np

from singlepixel.errors import Array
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
            expected, rotation = system.derived(generic_modes)
            whitening = rotation / np.sqrt(expected.clip(1e-14 * expected[-1]))[:, None]
            self._whitening = system.modes.amplitudes(np.eye(count))[..., 0] @ whitening[:-1].T
        self._latest = np.zeros(0), np.zeros(0)

    def _unexplained(self, readings: Array) -> Array:
        modes = self._system.modes
        return readings - self._system.operator.forward(
            modes.synthesise(modes.amplitudes(readings))
        )

    def _components(self, readings: Array) -> Array:
        """Nearly independent, weakest first, and without the one that holds the scene's mean."""
        if self._exact:
            return self._unexplained(readings)
        return readings @ self._whitening

    def __call__(self, readings: Array, faults: Array) -> Array:
        """How much of each of `faults` (faults, frames) is in each image's readings.

        The first is the offset's shape. Alone, it counts only where it is significant.
        """
        if not np.array_equal((latest := self._latest)[0], faults):
            self._latest = latest = faults, self._components(faults)
        values, responses = self._components(readings), latest[1]
        pieces = (
            np.array_split(own, 1 if self._exact else 6, axis=1) for own in (values, responses)
        )
        spans = list(zip(*pieces, strict=True))
        sizes = np.array([own.shape[1] for own, _ in spans])
        powers = np.stack([np.vecdot(own, own) for own, _ in spans], axis=1)
        crosses = np.stack([own @ shapes.T for own, shapes in spans], axis=1)
        grams = np.stack([shapes @ shapes.T for _, shapes in spans])
        # Rounding, or a leak from the scene's mean, must not pass for an offset.
        power = np.vecdot(readings, readings) / readings.shape[1] * np.mean(responses[0] ** 2)
        least = (1e-20 if self._exact else 1e-5) * power[:, None] + 1e-200
        amounts = np.zeros((len(readings), len(faults)))
        for _ in range(4):  # the variances depend on the amounts, and those on them
            taken = 2 * crosses - np.einsum("sij,bj->bsi", grams, amounts)
            weights = 1 / ((powers - np.vecdot(taken, amounts[:, None])).clip(0) / sizes + least)
            information = np.einsum("bs,sij->bij", weights, grams)
            covariance = (
                np.linalg.pinv(information, hermitian=True)
                if len(faults) > 1
                else 1 / (information + 1e-300)
            )
            amounts = np.einsum("bij,bs,bsj->bi", covariance, weights, crosses)
        if len(faults) == 1:
            amounts *= np.abs(amounts) > _SIGNIFICANCE * np.sqrt(covariance[:, 0])
        return amounts
