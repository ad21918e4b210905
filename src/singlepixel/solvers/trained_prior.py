"""The Gaussian posterior under the prior that designed patterns carry.

The scene is g·mean + h·deviation, where the deviation has the prior's covariance. The gain g, the
contrast h and the noise are fitted to each image, so the readings can be in any units.
"""

import numpy as np

from singlepixel.compute import eigh
from singlepixel.errors import Array, InputError
from singlepixel.patterns.matrix import hermitian
from singlepixel.patterns.tensors import product
from singlepixel.solvers.base import Data, Estimate
from singlepixel.solvers.basis import shared_modes
from singlepixel.solvers.device import DeviceSolver
from singlepixel.solvers.system import System

_NOISE_LEVELS = 96


class _Channels:
    """Combinations of the readings that are independent under both the prior and the noise.

    Channel k reads g·means[k], plus a signal of variance h²·power[k], plus noise of variance σ².
    `lift[k]` is its covariance with the pixels.
    """

    def __init__(self, system: System) -> None:
        prior = system.patterns.prior
        if prior is None:
            raise InputError(
                "Expected patterns that carry a prior, found none. Design them from images."
            )
        self.modes = shared_modes(system, "trained prior")
        self.kept = self.modes.strength[:, 0] > 0
        root = np.sqrt(self.modes.strength[self.kept])
        rows = root * self.modes.vectors[self.kept]
        self.mean, self.variances = prior.mean.ravel(), prior.variances()
        spread = prior.spread(rows) if len(rows) else rows
        power, vectors = eigh(spread @ hermitian(rows))
        self.power = np.maximum(power, 1e-14 * power.max(initial=1e-280))
        self.reader = hermitian(vectors) * root.T
        self.lift = hermitian(vectors) @ spread
        self.means = hermitian(vectors) @ (rows @ self.mean)

    def posterior(
        self, signals: Array, ratio: Array, gain: Array, contrast: Array
    ) -> tuple[Array, Array]:
        """The images (batch, columns, pixels) and their deviations, for the numbers of `_fit`."""
        inverse = 1 / (self.power + ratio[:, None])
        surprise = inverse[..., None] * (signals - gain[:, None, None] * self.means[:, None])
        lift = self.lift.conj()
        moved = product(surprise.mT.reshape(-1, len(lift)), lift)
        image = gain[:, None, None] * self.mean + moved.reshape(len(gain), -1, len(self.mean))
        # The gain's own error moves the part of the mean that the readings do not pin down.
        loose = abs(self.mean - (inverse * self.means) @ lift) ** 2
        certainty = 1 + signals.shape[-1] * inverse @ abs(self.means) ** 2
        left = self.variances - inverse @ abs(lift) ** 2 + loose / certainty[:, None]
        return image, (left.clip(0) * contrast[:, None]) ** 0.5


class TrainedPrior(DeviceSolver):
    def prepare(self, system: System) -> None:
        system.derived(_Channels)

    def __call__(self, data: Data) -> Estimate:
        channels = data.system.derived(_Channels)
        shape = len(data.values), *data.system.operator.shape
        if not channels.kept.any():
            return Estimate(np.zeros(shape, data.values.dtype), noise=np.zeros(shape[0]))
        amplitudes = channels.modes.amplitudes(data.system.fill(data.values))
        signals = channels.reader @ amplitudes[:, channels.kept]
        scale = np.abs(signals).max(axis=(1, 2)) + 1e-150
        signals /= scale[:, None, None]
        given = None if data.given_noise is None else np.minimum(data.given_noise / scale, 1e6)
        ratio, gain, contrast = _fit(channels, signals, given)
        image, std = self._run(channels, _Channels.posterior, signals, ratio, gain, contrast)
        return Estimate(
            image.mT.reshape(shape) * scale[:, None, None],
            std=(std * scale[:, None]).repeat(signals.shape[-1], axis=1).reshape(shape),
            details={"gain": gain * scale},
            noise=np.sqrt(ratio * contrast) * scale if given is None else None,
        )


def _fit(channels: _Channels, signals: Array, noise: Array | None) -> tuple[Array, Array, Array]:
    """σ²/h², g and h² of each image, averaged by their evidence over a grid of σ²/h²."""
    _, count, columns = signals.shape
    power, means = channels.power, channels.means
    ratios = np.geomspace(1e-4 * power[0], 1e3 * power[-1], _NOISE_LEVELS)
    inverse = 1 / (power[:, None] + ratios)
    certainty = columns * np.abs(means) ** 2 @ inverse + 1e-9
    gain = (signals.sum(axis=2) * means.conj()) @ inverse / certainty
    energy = (np.abs(signals) ** 2).sum(axis=2) @ inverse
    misfit = np.maximum(energy - np.abs(gain) ** 2 * certainty, 1e-15 * energy + 1e-200)
    freedom = max(count * columns - 1, 1)
    contrast = misfit / freedom
    if noise is not None:
        # Noise below the whole grid is as good as none.
        faint = noise[:, None] ** 2 <= ratios[0] * contrast[:, :1]
        contrast = np.where(faint, contrast, noise[:, None] ** 2 / ratios)
    cost = misfit / contrast + freedom * np.log(contrast) + np.log(1 + certainty)
    cost -= columns * np.log(inverse).sum(axis=0)
    if noise is not None:
        cost[:, 1:][faint[:, 0]] = np.inf
    # Few readings leave the noise in doubt, and an average is steadier than the best level.
    belief = np.exp((cost.min(axis=1, keepdims=True) - cost) / 2)
    belief /= belief.sum(axis=1, keepdims=True)
    return (belief @ np.sqrt(ratios)) ** 2, np.vecdot(belief, gain), np.vecdot(belief, contrast)
