"""`bsbl`: block sparse Bayesian learning for many columns, BSBL-FM-MMV (Liu et al., 2013).

Y = ΦF·Z + noise. The rows of Z fall in blocks, and block i has prior variance γᵢ. The γ that
maximise the evidence are found one block at a time, and the image is F times Z's posterior mean.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy.linalg import cholesky, qr, solve_triangular

from singlepixel.errors import Array, InputError, positive_number, require_memory, whole_number
from singlepixel.patterns.matrix import MatrixModes, hermitian
from singlepixel.solvers.base import Data, Estimate, Solver
from singlepixel.solvers.basis import Basis, shared_modes
from singlepixel.solvers.bsbl_kernel import fit_gammas
from singlepixel.solvers.system import System

# Of the signal's power. With less, the last factorisation would lose too many digits.
_LEAST_NOISE = 1e-8


def _matrix_modes(system: System) -> MatrixModes:
    return shared_modes(system, "bsbl")


@dataclass(kw_only=True, eq=False)
class Bsbl(Solver):
    block_size: int | Sequence[int] | None = None
    basis: str | ArrayLike | None = None
    eta: float = 1e-3
    max_iterations: int = 2000

    def __post_init__(self) -> None:
        positive_number(self.eta, "eta", zero=True)
        whole_number(self.max_iterations, "max_iterations", high=10**7)

    def prepare(self, system: System) -> None:
        system.derived(_matrix_modes)
        super().prepare(system)

    def _dictionary(self, system: System, default: str) -> tuple[Basis, Array, Array]:
        basis = Basis(default if self.basis is None else self.basis, system.operator)
        vectors = system.derived(_matrix_modes).vectors
        require_memory(96.0 * vectors.size, "`bsbl`", "Use the default method, or `tv`.")
        atoms = basis.analyse(vectors)
        # The evidence is blind to an atom's length, so it would explain coarse patterns' readings
        # by huge amounts of fine atoms that they barely see. Such atoms are left out.
        seen = np.sum(np.abs(atoms) ** 2, axis=0)
        typical = seen @ seen / (seen.sum() + 1e-300)
        if typical > (1.6 if system.operator.kind == "scan" else 1.25) * seen.mean():
            atoms = atoms * (seen > 0.4 * typical)
        return basis, atoms, self._edges(atoms.shape[1], system.operator.kind == "scan")

    def _real_dictionary(self, system: System) -> tuple[Basis, Array, Array]:
        return self._dictionary(system, "dct")

    def _complex_dictionary(self, system: System) -> tuple[Basis, Array, Array]:
        return self._dictionary(system, "padded-dft")

    def _edges(self, atoms: int, scan: bool) -> Array:
        sizes = (4 if scan else 16) if self.block_size is None else self.block_size
        if not isinstance(sizes, Sequence | np.ndarray):
            return np.append(np.arange(0, atoms, whole_number(sizes, "block_size")), atoms)
        edges = np.cumsum([0, *(whole_number(size, "each block_size") for size in sizes)])
        if edges[-1] != atoms:
            raise InputError(
                f"Expected block sizes that add up to the basis's {atoms} atoms, found a sum of "
                f"{edges[-1]}. Change them, or name the basis."
            )
        return edges

    def __call__(self, data: Data) -> Estimate:
        system = data.system
        complex_field = np.iscomplexobj(data.values)
        make = self._complex_dictionary if complex_field else self._real_dictionary
        modes = system.derived(_matrix_modes)
        amplitudes = modes.amplitudes(system.fill(data.values))
        images, deviations, gammas, steps = zip(
            *(
                self._solve(*system.derived(make), modes.strength, columns, noise)
                for columns, noise in zip(amplitudes, data.noise, strict=True)
            ),
            strict=True,
        )
        shape = len(images), *system.operator.shape
        image = np.reshape(images, shape)
        std = np.repeat(deviations, amplitudes.shape[-1], axis=-1).reshape(shape)
        return Estimate(
            image if complex_field else image.real,
            max(steps) < self.max_iterations,
            std,
            {"gamma": np.array(gammas), "iterations": np.array(steps)},
        )

    def _solve(
        self, basis: Basis, atoms: Array, edges: Array, strength: Array, y: Array, noise: float
    ) -> tuple[Array, Array, Array, int]:
        """One image, from the amplitudes `y` (modes, columns) of its measured modes."""
        rows, columns = y.shape
        power = np.sum(np.abs(y) ** 2 * strength) / max(strength.sum(), 1e-300) / columns
        scale = np.sqrt(power) or 1.0
        whitener = np.sqrt(strength / ((noise / scale) ** 2 + _LEAST_NOISE * strength + 1e-300))
        dtype = np.result_type(atoms, y)
        atoms, y = (atoms * whitener).astype(dtype, copy=False), y * (whitener / scale)
        root = hermitian(qr(hermitian(y), mode="r")[0][:rows]) if columns > rows else y
        gamma, steps = fit_gammas(
            np.array(hermitian(atoms), order="C"),
            np.ascontiguousarray(root / np.sqrt(columns), dtype),
            edges,
            self.eta * rows,
            self.max_iterations,
        )
        variances = np.repeat(gamma, np.diff(edges))
        weighted = atoms * variances
        covariance = weighted @ hermitian(atoms)
        covariance += (1 + 1e-14 * np.trace(covariance).real) * np.eye(rows)
        lower = cholesky(covariance, lower=True, check_finite=False)
        both = solve_triangular(lower, np.hstack([weighted, y]), lower=True, check_finite=False)
        gain = basis.synthesise(both[:, :-columns].conj())
        left = basis.power(variances) - (np.abs(gain) ** 2).sum(axis=0)
        image = gain.T @ both[:, -columns:]
        return image * scale, np.sqrt(left.clip(0)) * scale, gamma * scale**2, steps
