"""`gaussian`: the posterior under a stationary prior whose spectrum is fitted to the readings."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from singlepixel.errors import Array
from singlepixel.patterns.cyclic import CyclicOperator
from singlepixel.patterns.fourier import FourierOperator
from singlepixel.patterns.hadamard import HadamardOperator
from singlepixel.patterns.matrix import DenseOperator, ScanOperator
from singlepixel.patterns.operator import Operator
from singlepixel.solvers.base import Data, Estimate, Solver
from singlepixel.solvers.stationary.dense import DenseGeometry
from singlepixel.solvers.stationary.evidence import Evidence, fit
from singlepixel.solvers.stationary.geometry import Geometry, Posterior
from singlepixel.solvers.stationary.periodic import CyclicGeometry, FourierGeometry
from singlepixel.solvers.stationary.scan import ScanGeometry
from singlepixel.solvers.stationary.spectrum import NOISE, spectrum
from singlepixel.solvers.stationary.transform import TransformGeometry
from singlepixel.solvers.system import System

_GEOMETRIES: dict[type[Operator], Callable[[System], Geometry]] = {
    ScanOperator: ScanGeometry,
    DenseOperator: DenseGeometry,
    HadamardOperator: TransformGeometry,
    FourierOperator: FourierGeometry,
    CyclicOperator: CyclicGeometry,
}


def _geometry(system: System) -> Geometry:
    (make,) = (own for kind, own in _GEOMETRIES.items() if isinstance(system.operator, kind))
    return make(system)


class FittedPrior:
    """The spectrum and the noise of one image, and the filter that they make."""

    def __init__(self, data: Data, start: Array | None = None) -> None:
        self._system, values = data.system, data.values[0]
        self.complex_field = np.iscomplexobj(values)
        self.scale = float(data.scale[0])
        # Rounding in a covariance matrix acts as noise of about this variance.
        self._least = 1e-11 * data.system.typical_strength
        groups = self._system.derived(_geometry).groups(values / self.scale)
        self.theta, self.converged = fit(
            Evidence(groups, self._system.operator.pixels, self._least),
            float(data.noise[0]) / self.scale,
            known=data.noise_is_certain,
            tilt=self.complex_field and self._system.operator.kind == "scan",
            start=start,
        )
        self.noise = float(np.exp(self.theta[NOISE] / 2) * self.scale)
        self._quiet = min(self.noise, float(data.noise[0]))

    @property
    def is_smooth_or_noisy(self) -> bool:
        """Whether the spectrum falls steeply, or under the noise, at the finest scale measured."""
        finest = max(self._system.operator.shape) * np.sqrt(self._system.coverage) / 2
        coarse, fine = spectrum(self.theta, np.array([0.5, 1]) * finest, np.zeros(2))
        noise = np.exp(self.theta[NOISE]) / self._system.typical_strength
        return bool(coarse > 30 * fine or noise > fine)

    def posterior(self, system: System) -> Posterior:
        if system is self._system:
            return self._own_posterior
        return self._posterior(system)

    def _posterior(self, system: System) -> Posterior:
        noise = np.exp(self.theta[NOISE]) + self._least
        return system.derived(_geometry).posterior(
            self.theta, noise, complex_field=self.complex_field
        )

    @cached_property
    def _own_posterior(self) -> Posterior:
        return self._posterior(self._system)

    @cached_property
    def std(self) -> Array:
        return np.sqrt(self._own_posterior.variance()) * self.scale

    def _with_misfit(self, data: Data, images: Array) -> Array:
        """Put back what `images` leave of the readings, where that is far more than noise.

        The fit sees only a sample of a transform, and a symmetric scene can read zero through all
        of it. The spectrum is then no guide.
        """
        system = data.system
        left = data.amplitudes - system.modes.amplitudes(system.operator.forward(images))
        power = (np.abs(left) ** 2 * system.modes.strength).reshape(len(left), -1).sum(axis=1)
        ignored = power > 30 * len(system.measured) * self._quiet**2
        if ignored.any():
            images[ignored] += system.modes.synthesise(left[ignored])
        return images

    def estimate(self, data: Data, *, std: bool = True) -> Estimate:
        posterior, count = self.posterior(data.system), len(data.values)
        image = posterior.mean(data.values * (1 / self.scale))
        image *= self.scale
        if data.system.operator.kind == "transform":
            image = self._with_misfit(data, image)
        return Estimate(
            image,
            self.converged and posterior.converged,
            np.repeat(self.std[None], count, axis=0) if std else None,
            {"spectrum": np.tile(self.theta[:NOISE], (count, 1))},
            np.full(count, self.noise) if data.given_noise is None else data.given_noise,
        )


def _latest_fit(_: System) -> list[tuple[Array, FittedPrior]]:
    return []


def fit_prior(data: Data) -> FittedPrior:
    """`FittedPrior(data)`. The search for a scan's faults has often just made the same one."""
    if data.given_noise is not None or data.system.operator.kind != "scan":
        return FittedPrior(data)
    latest = data.system.derived(_latest_fit)
    for values, prior in latest[:]:
        if values.dtype == data.values.dtype and np.array_equal(values, data.values):
            return prior
    latest[:] = [(data.values.copy(), prior := FittedPrior(data))]
    return prior


@dataclass(kw_only=True, eq=False)
class Gaussian(Solver):
    keep_prior: bool = False
    _kept: FittedPrior | None = field(default=None, init=False)

    @property
    def remembers(self) -> bool:
        return self.keep_prior and self._kept is None

    def prepare(self, system: System) -> None:
        super().prepare(system)
        self.prepare_filter(system)

    def prepare_filter(self, system: System) -> None:
        """Prepare for a prior that was fitted elsewhere."""
        system.derived(_geometry)

    def __call__(self, data: Data) -> Estimate:
        if self._kept is not None and self._kept.complex_field == np.iscomplexobj(data.values):
            return self._kept.estimate(data)
        estimates = []
        for single in data.singles():
            prior = fit_prior(single)
            estimates.append(prior.estimate(single))
            if self.keep_prior and single.values.any():  # a dark frame teaches nothing
                self._kept = prior
        return Estimate.join(estimates)
