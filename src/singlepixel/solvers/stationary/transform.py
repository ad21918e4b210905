"""Hadamard patterns, with a prior that is diagonal in the cosine basis.

A Walsh function with u sign changes overlaps cosine k only where u and k have the same number of
trailing zero bits. So the coefficients fall into independent classes, and the slowest few of
each class give an exact evidence that still covers every scale.
"""

import numpy as np

from singlepixel.errors import Array
from singlepixel.patterns.hadamard import HadamardOperator
from singlepixel.patterns.walsh import sylvester, walsh_rows
from singlepixel.solvers.cosine import dct, idct
from singlepixel.solvers.stationary.evidence import Groups
from singlepixel.solvers.stationary.geometry import Geometry, Posterior, conjugate_gradients
from singlepixel.solvers.system import System

_GROUPS, _READINGS, _ATOMS = 12, 64, 256


class _Axis:
    """The Walsh functions in use along one side, in the cosine basis, class by class."""

    def __init__(self, used: Array) -> None:
        size = len(used)
        changes = walsh_rows(size).argsort()
        lowest_bit = np.where(changes, changes & -changes, 4 * size)
        rows = np.flatnonzero(used)
        self.rows = rows[np.lexsort((changes[rows], lowest_bit[rows]))]
        self.changes = changes[self.rows]
        bits, starts, counts = np.unique(
            lowest_bit[self.rows], return_index=True, return_counts=True
        )
        overlaps = dct(sylvester(self.rows, size).astype(float), -1) / size**0.5
        self.size, self.levels = size, np.log2(bits)
        self.walsh = [slice(start, start + n) for start, n in zip(starts, counts, strict=True)]
        self.cosines = [slice(bit, None, 2 * bit) if bit < size else slice(1) for bit in bits]
        self.blocks = [overlaps[w, k].copy() for w, k in zip(self.walsh, self.cosines, strict=True)]

    def to_cosines(self, x: Array, power: int = 1) -> Array:
        """Along the first axis, which becomes the last. With `power` 2, it carries variances."""
        out = np.zeros((self.size, x.shape[1]))
        for walsh, cosines, block in zip(self.walsh, self.cosines, self.blocks, strict=True):
            np.matmul(block.T if power == 1 else block.T**power, x[walsh], out=out[cosines])
        return out.T

    def to_walsh(self, x: Array, power: int = 1) -> Array:
        """The adjoint of `to_cosines`."""
        pairs = zip(self.cosines, self.blocks, strict=True)
        x = np.ascontiguousarray(x)
        return np.concatenate([(b if power == 1 else b**power) @ x[k] for k, b in pairs]).T


class TransformGeometry(Geometry):
    def __init__(self, system: System) -> None:
        super().__init__(system)
        assert isinstance(system.operator, HadamardOperator)
        strength = system.modes.strength.reshape(self.shape)
        self.down, self.across = _Axis(strength.sum(axis=1)), _Axis(strength.sum(axis=0))
        self._box = self.down.rows[:, None] * self.shape[1] + self.across.rows
        self.root = np.sqrt(strength.ravel()[self._box])
        self._sample: tuple[Array, Array, Array, Array] | None = None

    def whiten(self, values: Array) -> Array:
        return self.system.modes.amplitudes(values)[:, self._box] * self.root

    def _choose_sample(self) -> tuple[Array, Array, Array, Array]:
        down, across = self.down, self.across
        counts = {
            (i, j): int(np.count_nonzero(self.root[u, v]))
            for i, u in enumerate(down.walsh)
            for j, v in enumerate(across.walsh)
        }
        # Classes of like scale on both sides are typical of the scene; the axes are not.
        classes = sorted(
            (pair for pair in counts if counts[pair]),
            key=lambda p: (-min(counts[p], 24), abs(down.levels[p[0]] - across.levels[p[1]])),
        )[:_GROUPS]
        members = np.zeros((len(classes), _READINGS), int)
        rows = np.zeros((len(classes), _READINGS, _ATOMS))
        fy, fx = np.ones((2, len(classes), _ATOMS))
        for g, (i, j) in enumerate(classes):
            u, v = np.nonzero(self.root[down.walsh[i], across.walsh[j]])
            top, left = down.walsh[i].start, across.walsh[j].start
            slowest = np.hypot(down.changes[top + u], across.changes[left + v]).argsort()[
                :_READINGS
            ]
            u, v = u[slowest], v[slowest]
            tall, wide = down.blocks[i][u], across.blocks[j][v]
            own_fy, own_fx = self.fy[down.cosines[i]], self.fx[across.cosines[j]]
            share = (tall**2).T @ wide**2 / (1 + own_fy[:, None] ** 2 + own_fx**2)
            strongest = np.argpartition(-share.ravel(), min(_ATOMS, share.size - 1))[:_ATOMS]
            k, m = np.divmod(strongest, share.shape[1])
            members[g, : len(u)] = (top + u) * self.root.shape[1] + left + v
            rows[g, : len(u), : len(k)] = (
                tall[:, k] * wide[:, m] * self.root[top + u, left + v, None]
            )
            fy[g, : len(k)], fx[g, : len(k)] = own_fy[k], own_fx[m]
        return members, rows, fy, fx

    def groups(self, values: Array) -> Groups:
        members, rows, fy, fx = self._sample = self._sample or self._choose_sample()
        return Groups(rows, fy, fx, self.whiten(values[None]).ravel()[members] * rows.any(axis=-1))

    def posterior(self, theta: Array, noise: float, *, complex_field: bool) -> Posterior:
        return _TransformPosterior(self, self.variances(theta, self.fy[:, None], self.fx), noise)


class _TransformPosterior(Posterior):
    """Conjugate gradients, on the readings or on the cosines, whichever is better conditioned."""

    def __init__(self, geometry: TransformGeometry, spectrum: Array, noise: float) -> None:
        self._geometry, self._spectrum, self._noise = geometry, spectrum, noise
        down, across, strength = geometry.down, geometry.across, geometry.system.typical_strength
        self._diagonal = geometry.root**2 * across.to_walsh(down.to_walsh(spectrum, 2), 2) + noise
        self._seen = across.to_cosines(down.to_cosines(geometry.root**2, 2), 2)
        # The power of the cosines that are half measured. A steep spectrum has far less there
        # than its slow cosines leak into the fine patterns.
        share = (self._seen / strength).clip(0, 1)
        partly = (share * (1 - share)) ** 2 + 1e-12
        edge = strength * np.exp(np.sum(partly * np.log(spectrum)) / partly.sum())
        typical = np.median(self._diagonal[geometry.root > 0]) if geometry.root.any() else noise
        self._steep = typical > 60 * (edge + noise)
        self._floor = max(noise, 0.03 * edge, 1e-4 * typical)
        signal = self._diagonal - noise
        self._give = signal / self._diagonal / (geometry.root**2 + 1e-300)
        # What is left must be small beside the noise, or beside the weakest readings.
        self._tolerance = np.clip(0.03 * noise / typical, 2e-4, 2e-3)

    def _measure(self, codes: Array) -> Array:
        geometry = self._geometry
        return geometry.root * geometry.across.to_walsh(geometry.down.to_walsh(codes))

    def _back(self, whitened: Array) -> Array:
        geometry = self._geometry
        return geometry.across.to_cosines(geometry.down.to_cosines(geometry.root * whitened))

    def _codes(self, whitened: Array) -> Array:
        """The posterior mean in the cosine basis."""
        if np.iscomplexobj(whitened):
            return self._codes(whitened.real) + 1j * self._codes(whitened.imag)
        if self._steep:
            penalty = self._floor / self._spectrum
            codes, settled = conjugate_gradients(
                lambda x: self._back(self._measure(x)) + penalty * x,
                lambda x: x / (self._seen + penalty),
                self._back(whitened),
                1e-6 * self._floor,
                steps=400,
            )
        else:
            solved, settled = conjugate_gradients(
                lambda x: self._measure(self._spectrum * self._back(x)) + self._noise * x,
                lambda x: x / self._diagonal,
                whitened,
                self._tolerance,
            )
            codes = self._spectrum * self._back(solved)
            # That rule is lax on the strongest readings, so what is left of them is put back.
            left = whitened - self._measure(codes) - self._noise * solved
            codes += self._back(left * self._give)
        self.converged &= settled
        return codes

    def mean(self, values: Array) -> Array:
        codes = np.array([self._codes(own) for own in self._geometry.whiten(values)])
        return idct(idct(codes, -1), -2)

    def variance(self) -> Array:
        """The error on scenes drawn from the prior, pooled over pixels that the patterns treat
        alike: mirror images, and those at the same place in blocks of 16."""
        height, width = shape = self._geometry.shape
        random, root = np.random.default_rng(0), self._geometry.root
        draws = int(np.clip(2**16 // (height * width), 1, 64))
        power = np.zeros(shape)
        for _ in range(draws):
            codes = np.sqrt(self._spectrum) * random.standard_normal(shape)
            noise = self._noise**0.5 * random.standard_normal(root.shape) * (root > 0)
            power += idct(idct(self._codes(self._measure(codes) + noise) - codes, -1), -2) ** 2
        power = (power + power[::-1] + power[:, ::-1] + power[::-1, ::-1]) / (4 * draws)
        rows, columns = min(height, 16), min(width, 16)
        tile = power.reshape(-1, rows, width // columns, columns).mean(axis=(0, 2))
        return np.tile(tile, (height // rows, width // columns))
