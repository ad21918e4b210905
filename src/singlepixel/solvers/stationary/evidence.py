"""Maximum evidence for a spectrum and a noise level.

Each group of readings is y ~ N(0, C), with C = A·diag(S)·Aᴴ + σ²I. The cost is
Σ log|C| + yᴴC⁻¹y, and its gradient for one spectral value is aᴴC⁻¹a − |aᴴC⁻¹y|². Steps are
damped Newton steps on the average information, which costs little beyond that gradient.
"""

from dataclasses import dataclass
from functools import partial

import numpy as np

from singlepixel.compute import in_threads
from singlepixel.errors import Array
from singlepixel.patterns.matrix import hermitian
from singlepixel.solvers.stationary import spectrum as family
from singlepixel.solvers.stationary.spectrum import NOISE, spectrum

_STEPS = 30


@dataclass
class Groups:
    """Independent groups of whitened readings. Axes of length one are shared by all groups.

    A row of zeros is padding.
    """

    rows: Array  # (groups, readings, atoms)
    fy: Array  # (groups, atoms)
    fx: Array
    values: Array  # (groups, readings)


def mean_variance(fy: Array, fx: Array, pixels: int) -> Array:
    """A wide prior on the image's mean, so that it does not bend the spectrum."""
    return ((fy == 0) & (fx == 0)) * float(pixels)


class Evidence:
    """The cost of `groups`, which are scaled so that the image has about unit power."""

    def __init__(self, groups: Groups, pixels: int, least_noise: float) -> None:
        self._groups, self._least = groups, least_noise
        self._adjoint = hermitian(groups.rows)
        self._mean = mean_variance(groups.fy, groups.fx, pixels)
        self._real = np.broadcast_to(groups.rows.any(axis=-1), groups.values.shape)
        self._share = 1.0 if np.iscomplexobj(groups.values) else 0.5
        # The split does not depend on the machine, so neither does the rounding.
        middle = (
            len(groups.values) // 2 if groups.values.size * groups.rows.shape[-1] > 2**16 else 0
        )
        self._halves = [slice(middle), slice(middle, None)] if middle else [slice(None)]

    def __call__(self, theta: Array) -> tuple[float, Array, Array]:
        """The negative log evidence, its gradient and the average information."""
        spectra = spectrum(theta, self._groups.fy, self._groups.fx, gradient=True)
        terms = zip(*in_threads(partial(self._terms, theta, spectra), self._halves), strict=True)
        cost, gradient, information = (self._share * np.sum(own, axis=0) for own in terms)
        return cost, gradient, information

    def _terms(self, theta: Array, spectra: Array, span: slice) -> tuple[float, Array, Array]:
        """The same for some of the groups."""
        rows, adjoint, mean, real = (
            own if len(own) == 1 else own[span]
            for own in (self._groups.rows, self._adjoint, self._mean, self._real)
        )
        spectra = spectra if spectra.shape[1] == 1 else spectra[:, span]
        y = self._groups.values[span, :, None]
        noise = np.exp(theta[NOISE])
        covariance = (rows * (spectra[0] + mean)[:, None]) @ adjoint
        diagonal = np.einsum("gii->gi", covariance)
        diagonal += np.where(real, noise + self._least + 1e-13 * diagonal.real, 1)
        lower = np.linalg.cholesky(covariance)
        inverse = np.linalg.inv(covariance)
        alpha = inverse @ y
        cost = 2 * np.log(np.einsum("gii->gi", lower).real).sum() + np.vdot(y, alpha).real

        seen = (adjoint @ alpha)[..., 0]
        trace = np.einsum("gik,gik->gk", rows.conj(), inverse @ rows).real
        by_noise = np.einsum("gii->gi", inverse).real[real].sum() - np.vdot(alpha, alpha).real
        gradient = np.append(
            (spectra[1:] * (trace - np.abs(seen) ** 2)).sum((1, 2)), noise * by_noise
        )
        moved = np.concatenate([rows @ (spectra[1:] * seen).transpose(1, 2, 0), noise * alpha], -1)
        information = (hermitian(moved) @ inverse @ moved).sum(axis=0).real
        return cost, gradient, information

    def start(self, noise: float) -> Array:
        """The prior's centre, with amplitudes that suit the readings."""
        groups, theta = self._groups, family.CENTRE.copy()
        theta[NOISE] = np.log(noise**2 + self._least)
        shape = spectrum(theta, groups.fy, groups.fx)
        expected = (np.abs(groups.rows) ** 2 @ shape[..., None])[..., 0][self._real]
        # A symmetric scene without noise reads zero through most patterns.
        power = np.abs(groups.values[self._real]) ** 2 + 100 * self._least
        if power.size:
            strong = expected >= np.median(expected)
            gain = np.quantile(power[strong] / (expected[strong] + 1e-300), 0.7)
            theta[[family.SCENE, family.FLOOR]] += np.log(gain + 1e-12)
        return theta


def fit(
    evidence: Evidence, noise: float, *, known: bool, tilt: bool, start: Array | None = None
) -> tuple[Array, bool]:
    """The best parameters, and whether the search settled. `noise` is σ, or a guess of it."""
    theta = centre = evidence.start(noise)
    if start is not None:
        theta = np.append(start[:NOISE], centre[NOISE])
    free = np.ones(len(theta), bool)
    free[NOISE], free[family.TILT] = not known, tilt

    def penalised(theta: Array) -> tuple[float, Array, Array]:
        cost, gradient, information = evidence(theta)
        # Student's t with three degrees, so that strong evidence overrules the prior.
        spread = family.SPREAD**2 * 3 + (theta - centre) ** 2
        precision = 4 / spread
        gradient = gradient + precision * (theta - centre)
        curvature = information + np.diag(precision)
        return cost + 2 * np.log(spread).sum(), gradient[free], curvature[free][:, free]

    cost, gradient, curvature = penalised(theta)
    # No parameter moves by much more than its own spread, or by e² in amplitude, in one step.
    reach = np.minimum(family.SPREAD, 2.0)[free]
    damping = 1.0
    for _ in range(_STEPS):
        step = np.linalg.solve(curvature + damping * np.diag(reach**-2), -gradient)
        while (np.abs(step) > 1.5 * reach).any():
            damping *= 2
            step = np.linalg.solve(curvature + damping * np.diag(reach**-2), -gradient)
        if -gradient @ step < 1.0:
            return theta, True
        trial = theta.copy()
        trial[free] += step
        try:
            outcome = penalised(trial)
        except np.linalg.LinAlgError:
            outcome = np.inf, gradient, curvature
        if outcome[0] < cost:
            theta, (cost, gradient, curvature) = trial, outcome
            damping = max(damping / 5, 0.05)
        else:
            damping = 6 * damping + 2
    return theta, False
