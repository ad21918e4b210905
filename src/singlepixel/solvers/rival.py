"""What the THz paper's rivals share: each seeks sparse codes Z with Y = ΦF·Z."""

from abc import abstractmethod
from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from numpy.typing import ArrayLike

from singlepixel.errors import Array, require_memory, whole_number
from singlepixel.patterns.matrix import MatrixModes, hermitian
from singlepixel.solvers.base import Data, Estimate, Solver
from singlepixel.solvers.basis import Basis, shared_modes
from singlepixel.solvers.system import System


@dataclass(frozen=True)
class Problem:
    """One image's equations, atoms·Z = values, with a mean |value|² of one.

    The rows are the patterns' singular modes. That leaves the solutions as they are, and removes
    the large common component of 0/1 patterns, which would slow every method down.
    """

    atoms: Array  # (modes, atoms)
    inverse: Array  # the pseudo-inverse of `atoms`
    values: Array  # (modes, columns)
    variances: Array  # of each mode's noise, (modes, 1)

    def project(self, codes: Array) -> Array:
        """Move `codes` onto the equations, in place: all the way where there is no noise."""
        codes += self.inverse @ ((self.values - self.atoms @ codes) / (1 + self.variances))
        return codes

    def least_norm(self) -> Array:
        shape = self.atoms.shape[1], self.values.shape[1]
        return self.project(np.zeros(shape, self.values.dtype))


def block_norms(codes: Array, size: int) -> Array:
    """The norm of each run of `size` rows, column by column. The last run may be shorter."""
    if size == 1:
        return np.abs(codes)
    power = codes.real**2 + codes.imag**2 if np.iscomplexobj(codes) else codes**2
    sums = power[::size].copy()
    for offset in range(1, min(size, len(codes))):
        rows = power[offset::size]
        sums[: len(rows)] += rows
    return np.sqrt(sums)


def scale_blocks(codes: Array, factors: Array, size: int) -> Array:
    """`codes` with each run of `size` rows multiplied by its factor."""
    return codes * np.repeat(factors, min(size, len(codes)), axis=0)[: len(codes)]


@dataclass(kw_only=True, eq=False)
class Rival(Solver):
    """`basis` is by default the DFT for complex readings, as in the paper, and else the DCT."""

    name: ClassVar[str]
    basis: str | ArrayLike | None = None
    max_iterations: int = 1000

    def __post_init__(self) -> None:
        whole_number(self.max_iterations, "max_iterations", high=10**7)

    @abstractmethod
    def solve(self, problem: Problem) -> tuple[Array, int]:
        """The codes, and the iterations that they took."""

    def _modes(self, system: System) -> MatrixModes:
        return shared_modes(system, self.name)

    def _dictionary(self, system: System, default: str) -> tuple[Basis, Array, Array]:
        basis = Basis(default if self.basis is None else self.basis, system.operator)
        modes = system.derived(self._modes)
        require_memory(96.0 * modes.vectors.size, f"`{self.name}`", "Use the default method.")
        atoms = basis.analyse(modes.vectors)[modes.strength[:, 0] > 0]
        if self.basis is None or isinstance(self.basis, str):  # the named bases are tight frames
            return basis, atoms, hermitian(atoms)
        return basis, atoms, np.linalg.pinv(atoms)

    def _real_dictionary(self, system: System) -> tuple[Basis, Array, Array]:
        return self._dictionary(system, "dct")

    def _complex_dictionary(self, system: System) -> tuple[Basis, Array, Array]:
        return self._dictionary(system, "dft")

    def __call__(self, data: Data) -> Estimate:
        system = data.system
        complex_field = np.iscomplexobj(data.values)
        make = self._complex_dictionary if complex_field else self._real_dictionary
        basis, atoms, inverse = system.derived(make)
        modes = system.derived(self._modes)
        measured = modes.strength[:, 0] > 0
        strength = modes.strength[measured]
        amplitudes = modes.amplitudes(system.fill(data.values))[:, measured]
        dtype = np.result_type(atoms, amplitudes)
        atoms, inverse = atoms.astype(dtype, copy=False), inverse.astype(dtype, copy=False)
        images = np.zeros((len(amplitudes), *system.operator.shape), dtype)
        steps = np.zeros(len(images), int)
        for i, (values, noise) in enumerate(zip(amplitudes, data.noise, strict=True)):
            if values.any() and atoms.any():
                scale = np.sqrt(np.mean(np.abs(values) ** 2))
                variances = (noise / scale) ** 2 / strength
                problem = Problem(atoms, inverse, (values / scale).astype(dtype), variances)
                codes, steps[i] = self.solve(problem)
                images[i] = scale * basis.synthesise(codes.T).T.reshape(system.operator.shape)
        converged = bool(steps.max() < self.max_iterations)
        return Estimate(
            images if complex_field else images.real, converged, details={"iterations": steps}
        )
