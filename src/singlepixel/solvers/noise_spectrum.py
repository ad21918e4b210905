"""Noise as the floor under a falling spectrum.

The readings are rotated into nearly independent components and sorted by the power r that a
generic scene would give them. The variance a·r^p + σ² is then fitted to the weak ones.
"""

import numpy as np

from singlepixel.compute import eigh, kernel
from singlepixel.errors import Array
from singlepixel.patterns.hadamard import HadamardOperator
from singlepixel.patterns.matrix import MatrixModes, hermitian, multiply
from singlepixel.patterns.orders import sign_changes
from singlepixel.solvers.cosine import dct
from singlepixel.solvers.system import System
from singlepixel.solvers.waves import Waves

_BINS = 16


def generic_modes(system: System) -> tuple[Array, Array]:
    """Whitened patterns, rotated so that a generic scene gives them independent readings.

    Returns their expected powers (ascending), and the rotation of the modes' amplitudes. A scan's
    masks are taken along the height alone.
    """
    modes = system.separable.modes
    assert isinstance(modes, MatrixModes)
    height, width = system.operator.shape
    width = 1 if system.operator.kind == "scan" else width
    kept = modes.strength[:, 0] > 0
    root = np.sqrt(modes.strength[kept])
    rows = dct(dct((modes.vectors[kept] * root).reshape(-1, height, width), -1), -2)
    fy, fx = np.ogrid[:height, :width]
    rows = rows.reshape(-1, height * width)
    colour = (1 + fy**2 + fx**2) ** -0.6
    colour[0, 0] = 30  # the mean is far stronger than the rest, so it gets a component of its own
    rows *= colour.ravel()
    expected, vectors = eigh(rows @ hermitian(rows))
    rotation = np.zeros((len(rows), len(kept)), vectors.dtype)
    rotation[:, kept] = hermitian(vectors) * root.T
    return expected, rotation


class SpectrumFloor:
    """Gives a best value and an upper bound of σ for each image."""

    def __init__(self, system: System) -> None:
        operator, strength = system.operator, system.separable.modes.strength
        self._waves: Waves | None = None
        if isinstance(operator, HadamardOperator):
            u, v = sign_changes(operator.shape, np.arange(operator.pixels))
            expected = strength / ((1.0 + u**2 + v**2) * (1 + u) * (1 + v)) ** 0.6
            self._whiten = np.sqrt(strength)
        elif operator.kind == "transform":
            self._waves = waves = system.derived(Waves)
            expected = waves.strength / (1 + waves.fy**2 + waves.fx**2) ** 1.2
            if min(operator.shape) > 2:
                # The scene's sides do not match, which puts strong fine waves along the axes.
                expected *= waves.fy * waves.fx > 0
        else:
            expected, self._whiten = system.derived(generic_modes)
            if operator.kind == "scan":
                expected = np.outer(expected, 1 / (1 + np.arange(operator.shape[1]) ** 2)).ravel()
        measured = np.flatnonzero(expected > 0)
        ranked = measured[expected[measured].argsort()]
        self._weak = ranked[: len(ranked) * 7 // 8]
        edges = np.unique(np.linspace(0, len(self._weak), _BINS + 1).astype(int))
        self._starts, self._sizes = edges[:-1], np.diff(edges).astype(float)
        self._levels = np.add.reduceat(np.log(expected[self._weak]), self._starts) / self._sizes

    def __call__(self, amplitudes: Array) -> Array:
        if len(self._weak) < 4:
            return np.outer([0, np.inf], np.ones(len(amplitudes)))
        if self._waves is not None:
            components = self._waves(amplitudes)
        elif self._whiten.ndim == 1:
            components = amplitudes * self._whiten
        else:
            components = dct(multiply(self._whiten, amplitudes), -1)
        power = np.abs(components.reshape(len(amplitudes), -1)[:, self._weak]) ** 2
        means = np.add.reduceat(power, self._starts, axis=1) / self._sizes
        return _fit(
            means, self._sizes * (1.0 if np.iscomplexobj(amplitudes) else 0.5), self._levels
        )


@kernel
def _fit(means: Array, shape: Array, levels: Array) -> Array:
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
    noise = np.zeros((2, len(means)))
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
        noise[0, image], noise[1, image] = np.exp(mean / mass / 2), np.sqrt(highest)
    return noise
