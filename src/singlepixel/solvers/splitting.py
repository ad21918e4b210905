"""Minimise ½‖W^½(Az − y)‖² + weight·Σ|z| by Douglas–Rachford splitting.

Gradient steps are limited by the strongest mode, and 0/1 patterns have one that is hundreds of
times the rest. The exact data step gives every mode its own step length, and has the same minimum.
"""

from dataclasses import dataclass

import numpy as np

from singlepixel.errors import Array
from singlepixel.progress import track
from singlepixel.solvers.base import Data
from singlepixel.solvers.coded import bulk_strength
from singlepixel.solvers.fista_kernel import reflect
from singlepixel.solvers.step import DataStep

_ROUND = 5  # iterations between looks at the weight and the stopping rule
_EPOCH = 20  # iterations between changes of the step and of which codes are spared
_SETTLED = 200  # iterations after which the step stays as it is, which convergence needs


@dataclass
class Codes:
    """A batch of solutions, in the planes' units."""

    planes: Array
    weight: Array
    misfit: Array  # the root mean square of the weighted residual
    iterations: Array
    converged: Array

    @property
    def sizes(self) -> Array:
        return _sizes(self.planes.reshape(*self.planes.shape[:2], -1))

    def take(self, chosen: Array) -> "Codes":
        return Codes(*(values[chosen] for values in vars(self).values()))


class Splitting:
    """The problem of one batch. The data step's ρ stays above `damping` times a typical strength.

    Attributes
    ----------
    size, readings, rank : int
        How many codes there are, how many readings were kept, and how many are independent.
    column : float
        The length of a typical column of W^½A, so noise σ gives gradients of σ·column.
    """

    def __init__(self, data: Data, nonnegative: bool, tolerance: float, damping: float) -> None:
        self.pull, self._data, self._tolerance = DataStep(data), data, tolerance
        if nonnegative:
            self.pull.require_real()
        self._nonnegative, self._damping = nonnegative, damping
        system = data.system
        kept = data.values[0].size if system.weights is None else np.count_nonzero(system.weights)
        self.size, self.readings = system.operator.pixels, max(int(kept), 1)
        self.rank = max(round(system.coverage * system.operator.pixels), 1)
        bulk = bulk_strength(system.modes.strength).sum() / len(system.measured)
        self.column = float(np.sqrt(bulk * system.coverage)) or 1.0

    def take(self, chosen: Array) -> "Splitting":
        """The problem of some of the images, in the same units."""
        data = self._data
        part = Data(data.system, data.readings[chosen], data.values[chosen], data.noise[chosen])
        return Splitting(part, self._nonnegative, self._tolerance, self._damping)

    def solve(
        self,
        most: int,
        weight: Array,
        ratio: float | None = None,
        start: Codes | None = None,
    ) -> Codes:
        """Run at most `most` iterations.

        With a `ratio`, the weight follows ratio·column·misfit, as in the square-root lasso, and
        `weight` is its ceiling. With a `start`, large codes are spared the penalty.
        """
        pull, ceiling = self.pull, weight
        planes = pull.start() if start is None else start.planes.copy()
        pulled = planes.reshape(*planes.shape[:2], -1)
        state, codes, sizes = pulled.copy(), pulled.copy(), _sizes(pulled)
        level = typical = _typical(sizes)
        thresholds = np.empty_like(sizes)
        strength = self._data.system.typical_strength
        if ratio is not None:
            first = 0.03 * level * self.column**2 if start is None else start.weight
            weight = np.minimum(first, ceiling)
        tolerance = self._tolerance * (1 if start is None else 0.03)
        zeros = np.zeros(len(planes))
        result = Codes(planes.copy(), zeros, zeros.copy(), zeros.astype(int), zeros.astype(bool))
        for done in track(range(0, most, _ROUND), "Sparse codes"):
            weight = np.maximum(weight, 1e-7 * strength * typical)
            if done < _SETTLED and done % _EPOCH == 0:
                sizes = _sizes(codes)
                fresh = _typical(sizes)
                if start is not None:
                    knee = np.maximum(self._crowd(start), weight / self.column**2)
                    knee = np.maximum(knee, 0.01 * typical)
                    fresh = np.minimum(fresh, 1.5 * knee)
                if self._damping:
                    fresh = np.minimum(fresh, weight / (self._damping * strength))
                state -= codes  # what is left is the gradient, in units of the level
                state *= (fresh / level)[:, None, None]
                state += codes
                level = fresh
                thresholds[:] = level[:, None]
                if start is not None:
                    thresholds /= 1 + np.minimum(sizes / knee[:, None], 1e4) ** 4
            count = min(_ROUND, most - done)
            for _ in range(count):
                reflect(pulled, state, codes, thresholds, 0.0 if self._nonnegative else -np.inf)
                pull(planes, weight / level)
            running = ~result.converged
            result.planes[running] = codes.reshape(planes.shape)[running]
            np.copyto(result.weight, weight, where=running)
            result.iterations += count * running
            gap = _energy(pulled - codes) / np.maximum(_energy(codes), 1e-2 * self.size)
            settled = gap <= tolerance**2
            if ratio is not None:
                misfit = self.misfit(planes)
                np.copyto(result.misfit, misfit, where=running)
                wanted = np.minimum(ratio * self.column * misfit, ceiling)
                negligible = np.maximum(weight, wanted) < tolerance * typical * self.column**2
                settled &= negligible | (np.abs(wanted - weight) <= 0.02 * weight)
                # The misfit is nearly proportional to the weight, so plain updates would crawl.
                weight = np.minimum(weight * np.clip(wanted / weight, 0.4, 1.6) ** 1.5, ceiling)
            result.converged |= settled & (start is None or done >= 2 * _EPOCH)
            if result.converged.all():
                break
        return result

    def _crowd(self, codes: Codes) -> Array:
        """A size that few codes exceed. If many were spared, they would fit anything."""
        place = self.size - 1 - self.rank // 3
        return 2 * np.partition(codes.sizes, place)[:, place]

    def misfit(self, planes: Array) -> Array:
        """The root mean square of the weighted residual, in the planes' units."""
        system = self._data.system
        residual = system.operator.forward(self.pull.images(planes)) - self._data.values
        power = np.abs(residual.reshape(len(planes), -1) / self.pull.scale[:, None]) ** 2
        if system.weights is not None:
            power *= system.weights.ravel()
        return np.sqrt(power.sum(axis=1) / self.readings)


def _sizes(planes: Array) -> Array:
    return np.abs(planes[:, 0]) if planes.shape[1] == 1 else np.hypot(planes[:, 0], planes[:, 1])


def _energy(planes: Array) -> Array:
    flat = planes.reshape(len(planes), -1)
    return np.vecdot(flat, flat)


def _typical(sizes: Array) -> Array:
    """The threshold at which the splitting is fastest: about half the size of a typical code."""
    return np.maximum(0.5 * np.sqrt(_energy(sizes) / np.maximum((sizes > 0).sum(axis=1), 1)), 0.1)
