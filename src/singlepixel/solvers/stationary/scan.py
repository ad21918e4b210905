"""A scan: a cosine transform along the scan leaves one small problem for each frequency.

Along the masks the prior has a period longer than the image, so its ends need not match.
"""

from functools import cached_property
from itertools import pairwise

import numpy as np
import scipy.fft

from singlepixel.errors import Array, require_memory
from singlepixel.solvers.cosine import cosine_basis, dct, idct
from singlepixel.solvers.stationary.evidence import Groups
from singlepixel.solvers.stationary.geometry import Geometry, Posterior, conjugate_gradients
from singlepixel.solvers.system import System


def _spread_out(size: int, growth: float) -> Array:
    """Indices below `size` that start one apart and then grow by this share each."""
    indices = [0]
    while (following := indices[-1] + max(1, round(indices[-1] * growth))) < size:
        indices.append(following)
    return np.array(indices)


def regular_inverse(signal: Array, noise: float) -> tuple[Array, float]:
    """(signal + noise·I)⁻¹, and that noise, which is raised above the signal's rounding errors."""
    noise = max(noise, 1e-12 * np.abs(signal).max(initial=0))
    return np.linalg.inv(signal + noise * np.eye(signal.shape[-1])), noise


class ScanGeometry(Geometry):
    def __init__(self, system: System) -> None:
        super().__init__(system)
        weights = system.separable.weights
        weights = np.ones(system.operator.count) if weights is None else weights[:, 0]
        self.kept = np.flatnonzero(weights)
        self.root = np.sqrt(weights[self.kept])
        self.period = scipy.fft.next_fast_len(self.shape[0] * 5 // 4 + 1)
        self.fy = np.fft.fftfreq(self.period) * max(self.shape)
        masks = system.operator.rows()[self.kept] * self.root[:, None]
        size = 16.0 * 300 * len(masks) * max(self.period, len(masks))
        require_memory(size, "`gaussian` on this scan", "Use `tv` or `patch`.")
        self._fourier = scipy.fft.ifft(masks, self.period, norm="ortho")

    def rows(self, complex_field: bool) -> Array:
        """The masks in the Fourier basis; for a real field, in Hartley's, which is real."""
        return self._fourier if complex_field else self._fourier.real + self._fourier.imag

    def synthesise(self, codes: Array) -> Array:
        """Columns of the image from coefficients along the last axis."""
        field = scipy.fft.ifft(codes, norm="ortho")[..., : self.shape[0]]
        return field if np.iscomplexobj(codes) else field.real + field.imag

    def whiten(self, values: Array) -> Array:
        """(batch, frequencies, masks) from (batch, masks, columns)."""
        return dct(values[:, self.kept] * self.root[:, None], -1).mT

    def groups(self, values: Array) -> Groups:
        chosen = _spread_out(self.shape[1], 0.14 if len(self.kept) < 80 else 0.5)
        whitened = self.whiten(self.system.fill(values[None]))[0, chosen]
        fy, fx = np.broadcast_arrays(self.fy, self.fx[chosen, None])
        return Groups(self.rows(np.iscomplexobj(values))[None], fy, fx, whitened)

    def posterior(self, theta: Array, noise: float, *, complex_field: bool) -> Posterior:
        return ScanPosterior(self, theta, noise, self.rows(complex_field))


class ScanPosterior(Posterior):
    """The filter changes slowly with the frequency along the scan, so neighbours share one."""

    def __init__(self, geometry: ScanGeometry, theta: Array, noise: float, rows: Array) -> None:
        self._geometry = geometry
        width = geometry.shape[1]
        edges = np.append(_spread_out(width, 0.08), width)
        self.bins = [slice(*span) for span in pairwise(edges)]
        self._bin_of = np.repeat(np.arange(len(self.bins)), np.diff(edges))
        fx = (geometry.fx[edges[:-1]] + geometry.fx[edges[1:] - 1]) / 2
        self._spectra = geometry.variances(theta, geometry.fy, fx[:, None])
        # Each mask's covariance with each pixel of a column.
        self._cross = geometry.synthesise(rows.conj() * self._spectra[:, None])
        masks = geometry.system.operator.rows()[geometry.kept] * geometry.root[:, None]
        self.signal = self._cross @ masks.T  # transposed, as it acts on rows of readings
        self._inverse, self._noise = regular_inverse(self.signal, noise)

    @cached_property
    def _gain(self) -> Array:
        return self._inverse @ self._cross

    def _filter(self, spectra: Array, matrices: Array) -> Array:
        out = np.empty((*spectra.shape[:2], matrices.shape[-1]), np.result_type(spectra, matrices))
        for own, matrix in zip(self.bins, matrices, strict=True):
            np.matmul(spectra[:, own], matrix, out=out[:, own])
        return out

    def mean(self, values: Array) -> Array:
        geometry, system = self._geometry, self._geometry.system
        if system.separable is system:
            spectra = self._filter(np.ascontiguousarray(geometry.whiten(values)), self._gain)
        else:
            solved = np.concatenate([self._solve_uneven(own[None]) for own in values])
            spectra = self._filter(dct(solved, 1), self._cross)
        return idct(spectra.mT, -1)

    def _solve_uneven(self, values: Array) -> Array:
        """C⁻¹y where the noise varies along the scan, with the even case as preconditioner."""
        geometry, weights = self._geometry, self._geometry.system.weights
        assert weights is not None
        relative = weights[geometry.kept].T / geometry.root**2
        kept = relative > 0
        noise = self._noise / np.where(kept, relative, 1)

        def through(matrices: Array, x: Array) -> Array:
            return kept * idct(self._filter(dct(x, 1), matrices), 1)

        solved, settled = conjugate_gradients(
            lambda x: through(self.signal, x) + noise * x,
            lambda x: through(self._inverse, x),
            kept * values[:, geometry.kept].mT * geometry.root,
            1e-5,
            steps=500,
        )
        self.converged &= settled
        return solved

    def variance(self) -> Array:
        explained = np.einsum("bmh,bmh->bh", self._cross.conj(), self._gain).real
        left = (self._spectra.mean(axis=1, keepdims=True) - explained).clip(0)
        width = self._geometry.shape[1]
        if width > 4096:  # the cosines' squares average out
            return np.repeat(left[self._bin_of].mean(axis=0)[:, None], width, axis=1)
        return left[self._bin_of].T @ cosine_basis(width).T ** 2
