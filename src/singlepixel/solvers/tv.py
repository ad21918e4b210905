"""`tv`: minimise ½‖W^½(Ax − y)‖² + weight·Σ|∇x|, with real and imaginary parts shrunk together."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from singlepixel.errors import Array, positive_number, whole_number
from singlepixel.progress import track
from singlepixel.solvers.base import Data, Estimate, Solver
from singlepixel.solvers.step import DataStep
from singlepixel.solvers.system import System
from singlepixel.solvers.tv_kernel import iterate

_ROUND = 5  # iterations between looks at the weight, the step and the stopping rule

# A frame of a video goes on where the last one stopped, and the next will go on from it.
_WARM_TOLERANCE = 6
_NOISE_FRAMES = 8  # that share one estimate of the noise


class _Frame(NamedTuple):
    planes: Array
    dual: Array
    rho: Array
    scale: Array
    noise: Array
    age: int  # of the noise

    def resembles(self, data: Data) -> bool:
        return bool(np.all((data.scale < 1.2 * self.scale) & (self.scale < 1.2 * data.scale)))


@dataclass(kw_only=True, eq=False)
class Tv(Solver):
    weight: float | None = None
    nonnegative: bool = False
    tolerance: float = 5e-3
    max_iterations: int = 1000
    warm_start: bool = False
    _last: _Frame | None = field(default=None, init=False)

    def __post_init__(self) -> None:
        if self.weight is not None:
            positive_number(self.weight, "weight", zero=True)
        positive_number(self.tolerance, "tolerance", zero=True)
        whole_number(self.max_iterations, "max_iterations")

    @property
    def remembers(self) -> bool:
        return self.warm_start

    def __call__(self, data: Data) -> Estimate:
        batch, (height, width) = len(data.values), data.system.operator.shape
        parts = 2 if np.iscomplexobj(data.amplitudes) else 1
        shape, last = (batch, 2, parts, (height + 1) * width), self._last
        if last is not None and not (last.dual.shape == shape and last.resembles(data)):
            last = None
        age = (last.age + 1) % _NOISE_FRAMES if last else 0
        if last and age and data.given_noise is None:
            data = data.with_noise(last.noise)
        pull = DataStep(data)
        if self.nonnegative:
            pull.require_real()
        planes = last.planes if last else pull.start()
        dual = last.dual if last else np.zeros(shape, np.float32)
        tolerance = self.tolerance * (_WARM_TOLERANCE if last else 1)
        if last:
            pull(planes, last.rho)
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
            running &= change > tolerance * level
            if not running.any():
                break
        images = pull.images(np.maximum(result, 0) if self.nonnegative else result)
        if self.warm_start:
            self._last = _Frame(result, dual, rho, data.scale, data.noise, age)
        details = {"weight": weight * pull.scale, "iterations": iterations}
        return Estimate(images, not running.any(), details=details, noise=data.noise)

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
