"""Patterns seen through a basis: A·F, which acts on an image's codes as A acts on its pixels."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from singlepixel.errors import Array
from singlepixel.patterns.matrix import DenseOperator, ScanOperator
from singlepixel.patterns.operator import Modes, Operator
from singlepixel.patterns.patterns import Patterns
from singlepixel.solvers.basis import Basis, operator_matrix
from singlepixel.solvers.system import System


def bulk_strength(strength: Array) -> Array:
    """The modes' strengths, with the common component of 0/1 patterns cut down to the others'.

    Random patterns without one stay as they are: their strongest mode has at most 4 times the mean.
    """
    others = np.sort(strength[strength > 0])[: -strength.shape[-1] if strength.ndim > 1 else -1]
    return np.minimum(strength, 5 * others.mean()) if others.size else strength


class Coded:
    """The `system` whose images are codes (atoms, columns), and the way back to pixels."""

    def __init__(self, system: System, basis: str | ArrayLike | None, method: str) -> None:
        operator = system.operator
        self.system, self._shape, self._basis = system, operator.shape, None
        if basis is None or (isinstance(basis, str) and basis == "pixel"):
            return
        self._basis = Basis(basis, operator)
        coded: Operator
        if operator.kind == "transform" and isinstance(basis, str):
            coded = _Framed(operator, self._basis)
        else:
            matrix = self._basis.analyse(operator_matrix(operator, method))
            scan = operator.kind == "scan"
            shape = matrix.shape[1], operator.shape[1] if scan else 1
            coded = (ScanOperator if scan else DenseOperator)(shape, matrix)
        self.system = System(Patterns(coded, system.patterns.coding, "codes"), system.weights)

    def images(self, codes: Array) -> Array:
        if self._basis is None:
            return codes
        return self._basis.synthesise(codes.mT).mT.reshape(-1, *self._shape)


class _Framed(Operator):
    """A fast transform after a basis with F·Fᴴ = I, which keeps its modes and needs no matrix."""

    kind = "transform"

    def __init__(self, inner: Operator, basis: Basis) -> None:
        self.inner, self._basis, self.count = inner, basis, inner.count
        probe = basis.analyse(np.zeros(inner.pixels))
        self.shape, self.is_complex = (len(probe), 1), np.iscomplexobj(probe)

    def to_images(self, codes: Array) -> Array:
        return self._basis.synthesise(codes[..., 0]).reshape(*codes.shape[:-2], *self.inner.shape)

    def to_codes(self, images: Array) -> Array:
        return self._basis.analyse(images.reshape(*images.shape[:-2], -1).conj()).conj()[..., None]

    def forward(self, images: Array) -> Array:
        return self.inner.forward(self.to_images(images))

    def adjoint(self, values: Array) -> Array:
        return self.to_codes(self.inner.adjoint(values))

    def rows(self) -> Array:
        return self.to_codes(self.inner.rows()).conj()

    def take(self, chosen: Array) -> Self:
        return type(self)(self.inner.take(chosen), self._basis)

    def modes(self, weights: Array | None = None) -> Modes:
        return _FramedModes(self, self.inner.modes(weights))


class _FramedModes(Modes):
    def __init__(self, operator: _Framed, inner: Modes) -> None:
        self._operator, self._inner, self.strength = operator, inner, inner.strength

    def amplitudes(self, values: Array) -> Array:
        return self._inner.amplitudes(values)

    def synthesise(self, amplitudes: Array) -> Array:
        return self._operator.to_codes(self._inner.synthesise(amplitudes))

    def pull(self, planes: Array, amplitudes: Array, rho: Array) -> None:
        before = _split(self._operator.to_images(_join(planes)), planes.shape[1])
        after = before.copy()
        self._inner.pull(after, amplitudes, rho)
        planes += _split(self._operator.to_codes(_join(after - before)), planes.shape[1])


def _join(planes: Array) -> Array:
    return planes[:, 0] if planes.shape[1] == 1 else planes[:, 0] + 1j * planes[:, 1]


def _split(images: Array, parts: int) -> Array:
    return np.stack([images.real, images.imag][:parts], axis=1, dtype=np.float32)
