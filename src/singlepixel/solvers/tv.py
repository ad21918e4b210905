"""`tv`: minimise ½‖W^½(Ax − y)‖² + weight·Σ|∇x|, with real and imaginary parts shrunk together."""

from dataclasses import dataclass, field

import numpy as np

from singlepixel.errors import Array, positive_number, whole_number
from singlepixel.progress import track
from singlepixel.solvers.base import Data, Estimate, Solver
from singlepixel.solvers.step import DataStep
from singlepixel.solvers.system import System
from singlepixel.solvers.tv_kernel import iterate

_ROUND = 5  # iterations between looks at the weight, the step and the stopping rule


@dataclass(kw_only=True, eq=False)
class Tv(Solver):
    weight: float | None = None
    nonnegative: bool = False
    tolerance: float = 5e-3
    max_iterations: int = 1000
    warm_start: bool = False
    _previous: tuple[Array, Array] | None = field(default=None, init=False)

    def __post_init__(self) -> None:
        if self.weight is not None:
            positive_number(self.weight, "weight", zero=True)
        positive_number(self.tolerance, "tolerance", zero=True)
        whole_number(self.max_iterations, "max_iterations")

    @property
    def remembers(self) -> bool:
        return self.warm_start

    def __call__(self, data: Data) -> Estimate:
        pull = DataStep(data)
        if self.nonnegative:
            pull.require_real()
        planes = pull.start()
        batch, parts, height, width = planes.shape
        dual = np.zeros((batch, 2, parts, (height + 1) * width), np.float32)
        if self._previous is not None and self._previous[1].shape == dual.shape:
            planes, dual = pull.planes(self._previous[0]), self._previous[1]
        fresh = planes.reshape(batch, parts, -1)
        push = np.zeros((batch, height * width if self.nonnegative else 0), np.float32)
        inner = np.ones((height, width), np.float32)
        inner[:, -1] = 0
        report = np.empty((2, batch))
        roughness, change = report
        step = np.ones(batch, np.float32)
        state = fresh.copy(), fresh, dual, push, inner.ravel(), step, report, tuple(range(parts))
        roughness[:] = _roughness(planes)

        result, weight = np.empty_like(planes), np.empty(batch)
        iterations, running = np.zeros(batch, int), np.ones(batch, bool)
        for done in track(range(0, self.max_iterations, _ROUND), "Total variation"):
            level = roughness + 1e-4
            step[:] = 0.3 * level
            current = self._weight(pull, level, data.system)
            rho = (current / step).astype(np.float32)
            count = min(_ROUND, self.max_iterations - done)
            for _ in range(count):
                iterate(*state)
                pull(planes, rho)
            np.copyto(result, planes, where=running[:, None, None, None])
            np.copyto(weight, current, where=running)
            iterations += count * running
            running &= change > self.tolerance * level
            if not running.any():
                break
        images = pull.images(np.maximum(result, 0) if self.nonnegative else result)
        if self.warm_start:
            self._previous = images.copy(), dual
        details = {"weight": weight * pull.scale, "iterations": iterations}
        return Estimate(images, not running.any(), details=details)

    def _weight(self, pull: DataStep, roughness: Array, system: System) -> Array:
        """σ² over the mean gradient, as a Laplace prior gives; near σ where noise dominates."""
        strength = system.typical_strength
        if self.weight is not None:
            return np.clip(self.weight / pull.scale, 1e-9 * strength * roughness, 1e12 * strength)
        noise = np.maximum(pull.mode_noise, 0.02 * roughness)
        return (
            0.55 * strength * noise**2 / np.hypot(roughness, 0.65 * noise / system.coverage**0.75)
        )


def _roughness(planes: Array) -> Array:
    """A first guess of the mean gradient."""
    flat = planes.reshape(len(planes), -1)
    return 1.5 * np.abs(flat[:, 1:] - flat[:, :-1]).sum(axis=1) / flat.shape[1]
