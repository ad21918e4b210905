"""Fourier and cyclic patterns, with a prior that is diagonal in the cosine basis.

The fit takes the scene as periodic, which makes its waves independent. The posterior does not,
since the two sides of a real scene do not match and a periodic image would ring along them.
"""

import numpy as np
import scipy.fft

from singlepixel.errors import Array
from singlepixel.patterns.cyclic import CyclicModes
from singlepixel.patterns.fourier import FourierModes
from singlepixel.solvers.cosine import cosine_basis
from singlepixel.solvers.stationary.evidence import Groups
from singlepixel.solvers.stationary.iterative import IterativeGeometry
from singlepixel.solvers.system import System
from singlepixel.solvers.waves import Waves

_FITTED = 1500  # waves, at most
_LONGEST = 2048  # pixels of a side whose cosines' leakage is tabulated


class _PeriodicGeometry(IterativeGeometry):
    def groups(self, values: Array) -> Groups:
        waves = self.system.derived(Waves)
        count = len(waves.strength)
        # Slow waves are few and set the spectrum's shape, so all are kept; fast ones are sampled.
        chosen = np.arange(count)
        if count > _FITTED:
            chosen = np.unique((np.linspace(0, 1, _FITTED) ** 2 * (count - 1)).astype(int))
        components = waves(self.system.modes.amplitudes(values[None]))[0]
        fy, fx, strength, own = (
            each[chosen, None] for each in (waves.fy, waves.fx, waves.strength, components)
        )
        return Groups(np.sqrt(strength)[..., None], fy, fx, own)


class _Leakage:
    """The share of each cosine's power that is in each wave, along one side."""

    def __init__(self, size: int) -> None:
        self._size, self._table = size, None
        if size <= _LONGEST:
            self._table = np.abs(scipy.fft.fft(cosine_basis(size), axis=0, norm="ortho")) ** 2

    def to_waves(self, power: Array) -> Array:
        """Along the first axis, which becomes the last."""
        if self._table is not None:
            return power.T @ self._table.T
        waves = np.arange(self._size)
        return power[np.minimum(2 * np.minimum(waves, self._size - waves), self._size - 1)].T

    def to_cosines(self, power: Array) -> Array:
        """The reverse of `to_waves`."""
        if self._table is not None:
            return power.T @ self._table
        nearest = np.arange(self._size) // 2
        return (power[nearest] + power[-nearest]).T / 2


class FourierGeometry(_PeriodicGeometry):
    def __init__(self, system: System) -> None:
        super().__init__(system)
        assert isinstance(system.modes, FourierModes)
        self._modes, self.root = system.modes, np.sqrt(system.modes.strength)
        self._down, self._across = map(_Leakage, self.shape)

    def whiten(self, values: Array) -> Array:
        return self._modes.amplitudes(values) * self.root

    def measure(self, codes: Array) -> Array:
        return self.root * self._modes.analyse(scipy.fft.idctn(codes, norm="ortho"))

    def back(self, whitened: Array) -> Array:
        return scipy.fft.dctn(self._modes.synthesise(self.root * whitened), norm="ortho")

    def signal(self, spectrum: Array) -> Array:
        power = self._across.to_waves(self._down.to_waves(spectrum))
        return self.root**2 * power[self._modes.frequencies()]

    def seen(self) -> Array:
        # Each mode is half in its frequency and half in the opposite one. A cosine is alike in
        # all four quadrants, so those need not be told apart.
        strength = np.zeros(self.shape)
        np.add.at(strength, self._modes.frequencies(), self.root**2)
        copies = np.zeros(self.shape)
        u, v = np.indices(self.shape)
        folded = np.minimum(u, self.shape[0] - u), np.minimum(v, self.shape[1] - v)
        np.add.at(copies, folded, 1)
        spread = strength[folded] / copies[folded]
        return self._across.to_cosines(self._down.to_cosines(spread))

    def pool(self, power: Array) -> Array:
        """The error differs only with the distance from each edge."""
        return np.outer(power.mean(axis=1), power.mean(axis=0)) / (power.mean() + 1e-300)


class CyclicGeometry(_PeriodicGeometry):
    mixes_scales = True

    def __init__(self, system: System) -> None:
        super().__init__(system)
        assert isinstance(system.modes, CyclicModes)
        self._modes, self._rows = system.modes, system.modes.rows
        self._even = self._rows.modes()
        self._whitener = np.sqrt(system.modes.weights)
        self.root = self._whitener * self._rows.overlap**0.5

    def whiten(self, values: Array) -> Array:
        return self._modes.readings(self._modes.amplitudes(values)) * self._whitener

    def measure(self, codes: Array) -> Array:
        return self._whitener * self._rows.forward(scipy.fft.idctn(codes, norm="ortho"))

    def back(self, whitened: Array) -> Array:
        return scipy.fft.dctn(self._rows.adjoint(self._whitener * whitened), norm="ortho")

    def signal(self, spectrum: Array) -> Array:
        return self.root**2 * spectrum.ravel()[1:].mean()

    def seen(self) -> Array:
        seen = np.full(self.shape, np.sum(self.root**2) / self._rows.pixels)
        seen[0, 0] *= self._rows.pixels + 1
        return seen

    def tighten(self, codes: Array, whitened: Array, share: float) -> Array:
        misfit = (whitened - self.measure(codes)) / self._whitener
        image = self._even.synthesise(self._even.amplitudes(misfit))
        return codes + share * scipy.fft.dctn(image, norm="ortho")

    def pool(self, power: Array) -> Array:
        """The plate spreads each error over the whole image."""
        return np.full(self.shape, power.mean())
