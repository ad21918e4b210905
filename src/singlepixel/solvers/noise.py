"""The noise level, estimated from the readings alone, for every method.

Where noise lies far below the scene's finest measured detail it cannot be seen, and then it
matters little. The estimates lean low there, which is the safe side for a reconstruction.
"""

import numpy as np

from singlepixel.errors import Array
from singlepixel.patterns.hadamard import HadamardOperator
from singlepixel.patterns.walsh import transform
from singlepixel.solvers.noise_flat import TILE, flattest
from singlepixel.solvers.noise_spectrum import SpectrumFloor
from singlepixel.solvers.readings import pair_noise
from singlepixel.solvers.system import System

_ENOUGH = 4 * TILE  # values, for an estimate


class NoiseEstimator:
    """Uses the best source that the patterns offer: spare readings, flat parts, or a spectrum."""

    def __init__(self, system: System) -> None:
        self._system = system
        operator, strength = system.operator, system.modes.strength
        readings = int(np.prod(operator.values_shape))
        modes = round(system.coverage * operator.pixels) if strength.any() else 0
        kept = readings if system.weights is None else np.count_nonzero(system.weights)
        self._spare = kept - modes
        self.is_exact = bool(self._spare >= _ENOUGH)
        self._root = np.sqrt(system.separable.modes.strength)
        self._bands = []
        if isinstance(operator, HadamardOperator):
            self._bands = _finest_bands(strength.reshape(operator.shape))
        self._long_scan = operator.kind == "scan" and operator.shape[1] >= 16 and modes >= 256
        if not self.is_exact and not self._bands and not self._long_scan:
            system.derived(SpectrumFloor)

    def __call__(self, values: Array, amplitudes: Array, readings: Array) -> Array:
        """σ for each image."""
        system = self._system
        if self.is_exact:
            return self._from_spare_readings(values, amplitudes)
        if system.separable is not system:
            amplitudes = system.separable.modes.amplitudes(system.fill(values))
        if self._bands:
            tiles = [self._haar_details(amplitudes, band) for band in self._bands]
            details = np.concatenate(tiles, axis=1)
            best, highest = flattest(details)
            if details.shape[1] < 96 * TILE:
                best = np.minimum(best, self._ceiling(amplitudes, details))
        elif self._long_scan:
            whitened = (amplitudes * self._root)[:, self._root[:, 0] > 0]
            # A fourth difference along the scan, whose taps' squares add up to 70.
            best, highest = flattest(np.diff(whitened, 4).mT / 70**0.5)
        else:
            best, highest = system.derived(SpectrumFloor)(amplitudes)
        scatter, white = pair_noise(readings, system.patterns)
        return np.where(white & (scatter <= 1.2 * highest), scatter, np.minimum(best, scatter))

    def _from_spare_readings(self, values: Array, amplitudes: Array) -> Array:
        """With more readings than modes, what no image can explain is noise."""
        system = self._system
        power = np.abs(values - system.operator.forward(system.modes.synthesise(amplitudes))) ** 2
        if system.weights is not None:
            power *= system.weights
        return np.sqrt(power.reshape(len(values), -1).sum(axis=1) / self._spare)

    def _ceiling(self, amplitudes: Array, details: Array) -> Array:
        """In few tiles, even texture passes for noise. But a scene's details typically have a
        quarter of the power of those twice their size, and only the rest can be noise."""
        down, across = (slice(2 * axis.start, None, 2 * axis.step) for axis in self._bands[0])
        if not self._root.reshape(self._system.operator.shape)[down, across].any():
            return np.full(len(details), np.inf)
        median = 0.693 if np.iscomplexobj(details) else 0.455  # of a unit Gaussian's power
        fine, coarse = (
            np.median(np.abs(own) ** 2, axis=1) / median
            for own in (details, self._haar_details(amplitudes, (down, across)))
        )
        return np.sqrt(np.maximum(fine - (coarse - fine) / 3, fine / 30))

    def _haar_details(self, amplitudes: Array, band: tuple[slice, slice]) -> Array:
        """A Hadamard transform takes a band to one detail for each block. Rows go in pairs."""
        shape = self._system.operator.shape
        root = self._root.reshape(shape)[band]
        whitened = amplitudes.reshape(-1, *shape)[:, *band] * root
        batch, rows, columns = whitened.shape
        details = transform(whitened.reshape(batch, -1)) / np.count_nonzero(root) ** 0.5
        return details.reshape(batch, -1, min(rows, 2), columns).mT.reshape(batch, -1)


def _finest_bands(strength: Array) -> list[tuple[slice, slice]]:
    """The largest one or two Haar bands that were mostly measured, as slices in Sylvester's order.

    The rows at odd multiples of 2ⁱ span the differences between neighbouring blocks of 2ⁱ pixels.
    """
    height, width = strength.shape
    levels = [(i, j) for i in range(height.bit_length() - 1) for j in range(width.bit_length() - 1)]
    bands: list[tuple[slice, slice]] = []
    least = _ENOUGH
    for i, j in sorted(levels, key=lambda level: (sum(level), abs(level[0] - level[1]))):
        size = height * width >> (i + j + 2)
        if size < least or len(bands) == 2:
            break
        band = slice(1 << i, None, 2 << i), slice(1 << j, None, 2 << j)
        if np.count_nonzero(strength[band]) >= 0.6 * size:
            bands.append(band)
            least = size
    return bands
