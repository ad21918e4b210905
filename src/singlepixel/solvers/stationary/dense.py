"""Dense patterns, with a prior that is diagonal in the cosine basis.

The fit uses the patterns rotated so that their readings are nearly independent, and neglects
the correlation between groups of them. The posterior is exact.
"""

import numpy as np
from scipy.linalg import cho_solve, cholesky, solve_triangular

from singlepixel.errors import Array
from singlepixel.patterns.matrix import MatrixModes, hermitian, multiply
from singlepixel.solvers.cosine import cosine_basis, dct, idct
from singlepixel.solvers.noise_spectrum import generic_modes
from singlepixel.solvers.stationary.evidence import Groups
from singlepixel.solvers.stationary.geometry import Geometry, Posterior
from singlepixel.solvers.system import System

_GROUP = 64


class DenseGeometry(Geometry):
    def __init__(self, system: System) -> None:
        super().__init__(system)
        assert isinstance(system.modes, MatrixModes)
        self._rotation = system.derived(generic_modes)[1]
        rotated = (self._rotation @ system.modes.vectors).reshape(-1, *self.shape)
        self.rows = dct(dct(rotated, -1), -2).reshape(-1, system.operator.pixels)
        if not len(self.rows):  # dark patterns only: one reading of nothing stands in
            self._rotation = np.zeros((1, self._rotation.shape[1]))
            self.rows = np.zeros((1, system.operator.pixels))
        count = len(self.rows)
        # The strongest readings set the spectrum's shape and the weakest the noise.
        groups = -(-count // _GROUP)
        chosen = np.unique(np.rint(groups - np.geomspace(1, groups, 6)).astype(int))
        self._members = (
            (chosen[:, None] + 1) * _GROUP - groups * _GROUP + count + np.arange(-_GROUP, 0)
        )
        self._members = self._members[:, -count:]
        self._grouped = self.rows[self._members] * (self._members >= 0)[..., None]

    def whiten(self, values: Array) -> Array:
        return multiply(self._rotation, self.system.modes.amplitudes(values))

    def groups(self, values: Array) -> Groups:
        whitened = self.whiten(values[None])[0, self._members, 0] * (self._members >= 0)
        fy, fx = (f.reshape(1, -1) for f in np.broadcast_arrays(self.fy[:, None], self.fx))
        return Groups(self._grouped, fy, fx, whitened)

    def posterior(self, theta: Array, noise: float, *, complex_field: bool) -> Posterior:
        return _DensePosterior(self, self.variances(theta, self.fy[:, None], self.fx), noise)


class _DensePosterior(Posterior):
    def __init__(self, geometry: DenseGeometry, spectrum: Array, noise: float) -> None:
        self._geometry, self._spectrum = geometry, spectrum
        coloured = geometry.rows * np.sqrt(spectrum.ravel())
        covariance = coloured @ hermitian(coloured)
        diagonal = np.einsum("ii->i", covariance)
        diagonal += noise + 1e-12 * diagonal.real
        self._lower = cholesky(covariance, lower=True, check_finite=False)

    def _images(self, codes: Array) -> Array:
        return idct(idct(codes.reshape(-1, *self._geometry.shape) * self._spectrum, -1), -2)

    def mean(self, values: Array) -> Array:
        whitened = self._geometry.whiten(values)[..., 0]
        solved = cho_solve((self._lower, True), whitened.T, check_finite=False).T
        return self._images(multiply(hermitian(self._geometry.rows), solved[..., None]))

    def variance(self) -> Array:
        seen = solve_triangular(self._lower, self._geometry.rows, lower=True, check_finite=False)
        down, across = (cosine_basis(side) ** 2 for side in self._geometry.shape)
        explained = (np.abs(self._images(seen)) ** 2).sum(axis=0)
        return (down @ self._spectrum @ across.T - explained).clip(0)
