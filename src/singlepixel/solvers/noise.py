"""The noise level, estimated from the readings alone.

Scenes have less power at fine scales, and noise has the same at all. The readings are rotated
into nearly independent components and sorted by the power r that a generic scene would give
them. The variance a·r^p + σ² is then fitted to the weak ones.
"""

import numpy as np

from singlepixel.compute import kernel
from singlepixel.errors import Array
from singlepixel.patterns.hadamard import HadamardOperator
from singlepixel.patterns.matrix import MatrixModes, hermitian, multiply
from singlepixel.patterns.walsh import walsh_rows
from singlepixel.solvers.cosine import dct
from singlepixel.solvers.system import System

_BINS = 16


class NoiseEstimator:
    """Estimates σ for each image of a batch."""

    def __init__(self, system: System) -> None:
        operator, modes = system.operator, system.modes
        self._operator, self._modes, self._weights = operator, modes, system.weights
        self._root = np.sqrt(modes.strength)
        self._rotation: Array | None = None
        height, width = operator.shape
        if isinstance(operator, HadamardOperator):
            u, v = walsh_rows(height).argsort() / height, walsh_rows(width).argsort() / width
            expected = modes.strength * _walsh_power(u, v, operator.pixels).ravel()
        elif operator.kind == "scan":
            expected = modes.strength / (1 + np.arange(width) ** 2)
        else:
            assert isinstance(modes, MatrixModes)
            fy, fx = np.ogrid[:height, :width]
            rows = dct(dct(modes.vectors.reshape(-1, height, width), -1), -2)
            rows *= self._root[..., None] * (1 + fy**2 + fx**2) ** -0.6
            rows = rows.reshape(len(rows), -1)
            expected, vectors = np.linalg.eigh(rows @ hermitian(rows))
            expected[: np.count_nonzero(modes.strength == 0)] = 0
            self._rotation = hermitian(vectors)

        expected = expected.ravel()
        measured = np.flatnonzero(expected > 0)
        ranked = measured[expected[measured].argsort()]
        self._weak = ranked[: max(len(ranked) * 7 // 8, len(ranked) - 64 * _BINS)]
        edges = np.unique(np.linspace(0, len(self._weak), _BINS + 1).astype(int))
        self._starts, self._sizes = edges[:-1], np.diff(edges).astype(float)
        self._levels = np.add.reduceat(np.log(expected[self._weak]), self._starts) / self._sizes
        readings = np.prod(operator.values_shape)
        self._spare = (readings if self._weights is None else np.count_nonzero(self._weights)) - len(
            measured
        )

    def __call__(self, values: Array, amplitudes: Array, bound: Array) -> Array:
        """σ for each image. `bound` is taken where the readings allow it to be the noise."""
        if self._spare >= 32:
            return self._from_residual(values, amplitudes)
        if len(self._weak) < 4:
            return np.where(np.isfinite(bound), bound, 0.0)
        components = amplitudes * self._root
        if self._rotation is not None:
            components = multiply(self._rotation, components)
        elif self._operator.kind == "scan":
            components = dct(components, -1)
        power = np.abs(components.reshape(len(values), -1)[:, self._weak]) ** 2
        means = np.add.reduceat(power, self._starts, axis=1) / self._sizes
        shape = self._sizes * (1.0 if np.iscomplexobj(values) else 0.5)
        return _fit(means, shape, self._levels, bound)

    def _from_residual(self, values: Array, amplitudes: Array) -> Array:
        """With more readings than modes, what no image can explain is noise."""
        power = np.abs(values - self._operator.forward(self._modes.synthesise(amplitudes))) ** 2
        if self._weights is not None:
            power *= self._weights
        return np.sqrt(power.reshape(len(values), -1).sum(axis=1) / self._spare)


def _walsh_power(u: Array, v: Array, pixels: int) -> Array:
    """Roughly, the power of a photograph in the Walsh pattern with these sign changes a pixel."""
    down, across = u[:, None] ** 2 + 1 / pixels, v**2 + 1 / pixels
    return 1 / np.sqrt((down + across) * np.sqrt(down * across))


@kernel
def _fit(means: Array, shape: Array, levels: Array, bound: Array) -> Array:
    """Average log σ² over a grid of exponents and noise shares, weighted by the likelihood.

    Where the noise is hidden under the scene, the grid's many small shares pull the estimate
    down, which is the safe side for a reconstruction.
    """
    exponents = np.array([0.5, 0.75, 1.0, 1.3, 1.7, 2.2, 3.0, 4.5])
    shares = 28  # of noise in the weakest bin, as odds from 2⁻⁶ upward
    bins, total = len(levels), shape.sum()
    inverse = np.empty((len(exponents) * shares, bins))
    penalty, odds = np.empty(len(inverse)), np.empty(len(inverse))
    for e in range(len(exponents)):
        signal = np.exp(exponents[e] * (levels - levels[0]))
        for s in range(shares):
            model = e * shares + s
            odds[model] = 2.0 ** (s - 6 if s < 16 else 2 * s - 22)
            penalty[model] = 0.0
            for k in range(bins):
                inverse[model, k] = shape[k] / (odds[model] + signal[k])
                penalty[model] += shape[k] * np.log(odds[model] + signal[k])
    noise = np.zeros(len(means))
    cost, variance = np.empty(len(inverse)), np.empty(len(inverse))
    for image in range(len(means)):
        if means[image].max() == 0:
            continue
        for model in range(len(inverse)):
            scale = 0.0
            for k in range(bins):
                scale += inverse[model, k] * means[image, k] / total
            cost[model] = penalty[model] + total * np.log(scale)
            variance[model] = scale * odds[model]
        least = cost.min()
        mean, mass, highest = 0.0, 0.0, 0.0
        for model in range(len(inverse)):
            likelihood = np.exp(least - cost[model])
            mean += likelihood * np.log(variance[model])
            mass += likelihood
            if cost[model] < least + 6:
                highest = max(highest, variance[model])
        plausible = bound[image] ** 2 <= 1.5 * highest
        noise[image] = bound[image] if plausible else np.exp(mean / mass / 2)
    return noise
