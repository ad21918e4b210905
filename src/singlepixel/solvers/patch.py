"""`patch`: alternate the data step with a denoiser of overlapping cosine patches.

The threshold falls from step to step, so strong structure is settled before fine detail.
"""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from singlepixel.compute import in_threads
from singlepixel.errors import Array, whole_number
from singlepixel.patterns.hadamard import HadamardOperator
from singlepixel.progress import track
from singlepixel.solvers.base import Data, Estimate, Solver
from singlepixel.solvers.patch_kernel import ABOVE, BEFORE, SIDE, TILE, pad, shrink
from singlepixel.solvers.step import DataStep
from singlepixel.solvers.tv import Tv

_STRIDE = 4  # between rows of patches; the rows change from step to step
_THREADED = 128 * 128  # pixels, from which threads pay


@lru_cache(maxsize=8)
def _mirrored(height: int, width: int) -> tuple[Array, Array]:
    """Where each row and column of a padded plane comes from."""
    after = -width % TILE + 3 * SIDE - BEFORE
    rows = np.pad(np.arange(height), (ABOVE, SIDE - 1 - ABOVE), "symmetric")
    return rows, np.pad(np.arange(width), (BEFORE, after), "symmetric")


def denoise(planes: Array, threshold: float, turn: int) -> None:
    """Shrink one image's planes in place. Odd turns shear along the other axis."""
    view = planes.mT if turn % 2 else planes
    parts, height, width = view.shape
    padded = pad(np.ascontiguousarray(view), *_mirrored(height, width))
    stride = min(_STRIDE, height)
    shears = np.arange(3)
    tops = np.arange(0, height, stride)[:, None] + (3 * (turn // 2) + shears) % stride
    jobs = np.stack(np.broadcast_arrays(tops, shears - 1), axis=-1)[tops < height]

    def run(share: Array) -> Array:
        sums = np.zeros((parts + 1, *padded.shape[1:]), np.float32)
        shrink(padded, threshold, share, sums)
        return sums[:, ABOVE : ABOVE + height, BEFORE : BEFORE + width]

    # The split does not depend on the machine, so neither does the rounding.
    sums, *others = in_threads(run, np.array_split(jobs, 2 if height * width >= _THREADED else 1))
    for other in others:
        sums += other
    np.divide(sums[:parts], sums[parts], out=view, where=sums[parts] > 0)


@dataclass(kw_only=True, eq=False)
class Patch(Solver):
    iterations: int = 14
    warm_start: bool = False

    def __post_init__(self) -> None:
        whole_number(self.iterations, "iterations", high=100_000)
        self._starter = Tv(tolerance=0.02, warm_start=self.warm_start)

    @property
    def remembers(self) -> bool:
        return self.warm_start

    def __call__(self, data: Data) -> Estimate:
        return self.refine(data, self._starter(data).image)

    def refine(self, data: Data, start: Array, *, strength: Array | float = 1.0) -> Estimate:
        """Improve the images `start`. `strength` scales the thresholds; less suits a good start."""
        pull, system = DataStep(data), data.system
        planes = pull.planes(start)
        scale = strength * _typical_gradient(planes) + 1e-5
        if isinstance(system.operator, HadamardOperator):
            # These patterns leave a blocky start, with larger blocks the fewer they are.
            scale *= np.clip(0.3 / system.coverage, 0.8, 3)
        noise = pull.noise * pull.parts**0.5
        floor = 2.4 * noise * (system.coverage / system.typical_strength) ** 0.5
        least = 1e-7 * system.typical_strength
        levels = np.geomspace(2.7, 0.4, self.iterations)[:, None] * scale
        for turn in track(range(self.iterations), "Patches"):
            thresholds = np.hypot(levels[turn], floor)
            pull(planes, 0.5 * (noise / thresholds) ** 2 + least)
            for own, threshold in zip(planes, thresholds, strict=True):
                denoise(own, threshold, turn)
        # This last step restores what clean readings know, and lets little noise back in.
        pull(planes, 1.5 * (noise / levels[-1]) ** 2 + least)
        return Estimate(pull.images(planes))


def _typical_gradient(planes: Array) -> Array:
    """A mean of |∇x| that a few strong edges do not dominate."""
    power = np.diff(planes, axis=2, append=planes[:, :, -1:]) ** 2
    power += np.diff(planes, axis=3, append=planes[..., -1:]) ** 2
    return np.sqrt(np.sqrt(power.sum(axis=1))).mean(axis=(1, 2), dtype=float) ** 2
