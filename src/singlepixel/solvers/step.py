"""The data step on float32 planes, for the iterative methods."""

import numpy as np

from singlepixel.errors import Array, InputError
from singlepixel.solvers.base import Data

_CONFINING_STEPS = 3


class DataStep:
    """A batch, scaled so that each image is near unit size and split into real planes.

    Attributes
    ----------
    scale : (batch,)
        What one unit of the planes is in the scene's units.
    noise : (batch,)
        σ in the planes' units, for each of the real and imaginary parts.
    mode_noise : (batch,)
        The same for the amplitude of a typical mode.
    """

    def __init__(self, data: Data) -> None:
        system, amplitudes = data.system, data.amplitudes
        self._modes, self._shape = system.modes, system.operator.shape
        self._strength = system.typical_strength
        self.parts = 2 if np.iscomplexobj(amplitudes) else 1
        self.scale = data.scale
        self.noise = np.minimum(
            data.noise / self.scale / self.parts**0.5, 1e6 * self._strength**0.5
        )
        self.mode_noise = self.noise / self._strength**0.5
        self._amplitudes = self.planes(amplitudes)
        self._inside = system.field_of_view
        self._push: Array | float = 0.0

    def planes(self, images: Array) -> Array:
        """Scaled float32 (batch, parts, ...) from (batch, ...) in the scene's units."""
        planes = np.empty((len(images), self.parts, *images.shape[1:]), np.float32)
        scale = self.scale.reshape(-1, *(1,) * (images.ndim - 1))
        np.divide(images.real, scale, out=planes[:, 0])
        if self.parts == 2:
            np.divide(images.imag, scale, out=planes[:, 1])
        return planes

    def images(self, planes: Array) -> Array:
        """The inverse of `planes`."""
        images = planes[:, 0] if self.parts == 1 else planes[:, 0] + 1j * planes[:, 1]
        return images * self.scale[:, None, None]

    def __call__(self, planes: Array, rho: Array) -> None:
        """Pull `planes` to the readings, in place: argmin ‖W^½(Ax − y)‖² + ρ‖x − planes‖²."""
        rho = rho.astype(np.float32, copy=False)
        if self._inside is None:
            self._modes.pull(planes, self._amplitudes, rho)
            return
        # Outside the field of view, v is free. It is moved until the step leaves darkness there,
        # and goes on from where it was at the last call.
        wish = planes * self._inside
        for _ in range(_CONFINING_STEPS):
            np.add(wish, self._push, out=planes)
            self._modes.pull(planes, self._amplitudes, rho)
            self._push = self._push - planes * ~self._inside
        planes *= self._inside

    def start(self) -> Array:
        """The zero-filled inverse, with the modes that noise swamps damped."""
        planes = np.zeros((len(self.scale), self.parts, *self._shape), np.float32)
        self(planes, np.clip(self.noise**2, 1e-7 * self._strength, self._strength))
        return planes

    def require_real(self) -> None:
        if self.parts == 2:
            raise InputError(
                "Expected a real image for `nonnegative`, found complex readings. Leave the "
                "option out, or pass field='real'."
            )
