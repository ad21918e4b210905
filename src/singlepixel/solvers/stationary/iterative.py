"""The posterior under a fast transform, with a prior that is diagonal in the cosine basis."""

from abc import abstractmethod

import numpy as np

from singlepixel.errors import Array
from singlepixel.solvers.cosine import idct
from singlepixel.solvers.stationary.geometry import Geometry, Posterior, conjugate_gradients
from singlepixel.solvers.stationary.spectrum import ANISOTROPY


class IterativeGeometry(Geometry):
    """Whitened readings are B·codes plus noise of variance σ², for an image's cosine codes."""

    root: Array  # the norm of each row of B
    mixes_scales = False  # whether each reading sees slow and fast cosines alike

    @abstractmethod
    def whiten(self, values: Array) -> Array:
        """Whitened readings from a batch of coefficients."""

    @abstractmethod
    def measure(self, codes: Array) -> Array:
        """B·codes."""

    @abstractmethod
    def back(self, whitened: Array) -> Array:
        """Bᵀ·whitened."""

    @abstractmethod
    def signal(self, spectrum: Array) -> Array:
        """Roughly the diagonal of B·diag(spectrum)·Bᵀ."""

    @abstractmethod
    def seen(self) -> Array:
        """Roughly the diagonal of Bᵀ·B."""

    @abstractmethod
    def pool(self, power: Array) -> Array:
        """An image of squared errors, averaged over pixels that the patterns treat alike."""

    def tighten(self, codes: Array, whitened: Array, share: float) -> Array:
        """Put back this share of the readings' misfit, which a floor under the noise has left."""
        return codes

    def posterior(self, theta: Array, noise: float, *, complex_field: bool) -> Posterior:
        # A scene of stripes asks for more anisotropy than conjugate gradients can bear.
        theta = np.where(np.arange(len(theta)) == ANISOTROPY, theta.clip(-3, 3), theta)
        return _IterativePosterior(self, self.variances(theta, self.fy[:, None], self.fx), noise)


class _IterativePosterior(Posterior):
    """Conjugate gradients, on the readings or on the cosines, whichever is better conditioned."""

    def __init__(self, geometry: IterativeGeometry, spectrum: Array, noise: float) -> None:
        self._geometry, self._spectrum, self._noise = geometry, spectrum, noise
        strength = geometry.system.typical_strength
        self._diagonal = geometry.signal(spectrum) + noise
        self._seen = geometry.seen()
        # The power of the cosines that are half measured. A steep spectrum has far less there
        # than its slow cosines leak into the fine patterns.
        share = (self._seen / strength).clip(0, 1)
        partly = (share * (1 - share)) ** 2 + 1e-12
        edge = strength * np.exp(np.sum(partly * np.log(spectrum)) / partly.sum())
        typical = np.median(self._diagonal[geometry.root > 0]) if geometry.root.any() else noise
        self._steep = geometry.mixes_scales or typical > 60 * (edge + noise)
        self._floor = max(noise, 0.03 * edge, 1e-4 * typical)
        signal = self._diagonal - noise
        self._give = signal / self._diagonal / (geometry.root**2 + 1e-300)
        # What is left must be small beside the noise, or beside the weakest readings.
        self._tolerance = np.clip(0.03 * noise / typical, 2e-4, 2e-3)

    def _codes(self, whitened: Array) -> Array:
        """The posterior mean in the cosine basis."""
        if np.iscomplexobj(whitened):
            return self._codes(whitened.real) + 1j * self._codes(whitened.imag)
        if self._steep:
            penalty = self._floor / self._spectrum
            codes, settled = conjugate_gradients(
                lambda x: self._geometry.back(self._geometry.measure(x)) + penalty * x,
                lambda x: x / (self._seen + penalty),
                self._geometry.back(whitened),
                1e-6 * self._floor,
                steps=400,
            )
            codes = self._geometry.tighten(codes, whitened, 1 - self._noise / self._floor)
        else:
            solved, settled = conjugate_gradients(
                lambda x: (
                    self._geometry.measure(self._spectrum * self._geometry.back(x))
                    + self._noise * x
                ),
                lambda x: x / self._diagonal,
                whitened,
                self._tolerance,
            )
            codes = self._spectrum * self._geometry.back(solved)
            # That rule is lax on the strongest readings, so what is left of them is put back.
            left = whitened - self._geometry.measure(codes) - self._noise * solved
            codes += self._geometry.back(left * self._give)
        self.converged &= settled
        return codes

    def mean(self, values: Array) -> Array:
        codes = np.array([self._codes(own) for own in self._geometry.whiten(values)])
        return idct(idct(codes, -1), -2)

    def variance(self) -> Array:
        """The error on scenes drawn from the prior, pooled over pixels that the patterns treat
        alike, such as mirror images."""
        height, width = shape = self._geometry.shape
        random, root = np.random.default_rng(0), self._geometry.root
        draws = int(np.clip(2**14 // (height * width), 1, 32))
        power = np.zeros(shape)
        for _ in range(draws):
            codes = np.sqrt(self._spectrum) * random.standard_normal(shape)
            noise = self._noise**0.5 * random.standard_normal(root.shape) * (root > 0)
            power += (
                idct(idct(self._codes(self._geometry.measure(codes) + noise) - codes, -1), -2) ** 2
            )
        power = (power + power[::-1] + power[:, ::-1] + power[::-1, ::-1]) / (4 * draws)
        return self._geometry.pool(power)
