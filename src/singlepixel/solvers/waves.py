"""Fourier and cyclic patterns, seen as independent measurements of single waves."""

import numpy as np
import scipy.fft

from singlepixel.errors import Array
from singlepixel.patterns.cyclic import CyclicModes
from singlepixel.patterns.fourier import FourierModes, signed_frequencies
from singlepixel.solvers.system import System


class Waves:
    """Component i is √strength[i] times the amplitude of one wave, plus noise of variance σ².

    That is exact for Fourier patterns. A cyclic plate only turns each wave's phase, so its
    readings, laid out by their shifts, have the scene's power spectrum. Where shifts are missing
    they are interpolated, and only the waves that the others resolve are kept.

    Attributes
    ----------
    fy, fx : (components,)
        In cycles across the image's longer side, the slowest wave first.
    """

    def __init__(self, system: System) -> None:
        self._modes, shape = system.modes, system.operator.shape
        pixels, share = system.operator.pixels, system.coverage
        if isinstance(self._modes, FourierModes):
            (u, v), strength = self._modes.frequencies(), self._modes.strength
            most = int(np.count_nonzero(strength))
        else:
            assert isinstance(self._modes, CyclicModes)
            u, v = signed_frequencies(shape, np.arange(pixels))
            self._weight = share / np.mean(1 / self._modes.weights)
            strength = np.full(pixels, self._modes.rows.overlap * self._weight)
            strength[0] *= pixels + 1
            most = max(round(pixels * share * (0.4 + 0.6 * share)), 1)
            # Shepard's interpolation: weights fall steeply with the distance.
            self._kernel = scipy.fft.fft2(((u**2 + v**2 + 0.5) ** -2.5).reshape(shape)).real
            self._known = self._laid_out(np.ones((1, self._modes.rows.count)))
            self._support = np.maximum(self._smoothed(self._known), 1e-12)
        fy, fx = np.abs(u) * max(shape) / shape[0], np.abs(v) * max(shape) / shape[1]
        self._kept = np.lexsort((fy**2 + fx**2, strength == 0))[:most]
        self.fy, self.fx, self.strength = fy[self._kept], fx[self._kept], strength[self._kept]

    def __call__(self, amplitudes: Array) -> Array:
        """The components of a batch, from the amplitudes of the patterns' modes."""
        if not isinstance(self._modes, CyclicModes):
            return amplitudes[:, self._kept] * np.sqrt(self.strength)
        if np.iscomplexobj(amplitudes):
            return self(amplitudes.real) + 1j * self(amplitudes.imag)
        readings = self._modes.readings(amplitudes)
        mean = readings.mean(axis=1, keepdims=True)
        grid = self._laid_out(readings - mean)
        grid += (1 - self._known) * self._smoothed(grid) / self._support + mean[..., None]
        spectrum = scipy.fft.fft2(grid, norm="ortho").reshape(len(grid), -1)[:, self._kept]
        return (spectrum.real - spectrum.imag) * self._weight**0.5  # Hartley's waves are real

    def _laid_out(self, readings: Array) -> Array:
        assert isinstance(self._modes, CyclicModes)
        rows = self._modes.rows
        grid = np.zeros((len(readings), rows.pixels))
        grid[:, rows.shifts] = readings
        return grid.reshape(-1, *rows.shape)

    def _smoothed(self, grid: Array) -> Array:
        return scipy.fft.ifft2(scipy.fft.fft2(grid) * self._kernel).real
