"""Hadamard patterns, with a prior that is diagonal in the cosine basis.

A Walsh function with u sign changes overlaps cosine k only where u and k have the same number of
trailing zero bits. So the coefficients fall into independent classes, and the slowest few of
each class give an exact evidence that still covers every scale.
"""

import numpy as np

from singlepixel.errors import Array
from singlepixel.patterns.hadamard import HadamardOperator
from singlepixel.patterns.walsh import sylvester, walsh_rows
from singlepixel.solvers.cosine import dct
from singlepixel.solvers.stationary.evidence import Groups
from singlepixel.solvers.stationary.iterative import IterativeGeometry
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


class TransformGeometry(IterativeGeometry):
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

    def measure(self, codes: Array) -> Array:
        return self.root * self.across.to_walsh(self.down.to_walsh(codes))

    def back(self, whitened: Array) -> Array:
        return self.across.to_cosines(self.down.to_cosines(self.root * whitened))

    def signal(self, spectrum: Array) -> Array:
        return self.root**2 * self.across.to_walsh(self.down.to_walsh(spectrum, 2), 2)

    def seen(self) -> Array:
        return self.across.to_cosines(self.down.to_cosines(self.root**2, 2), 2)

    def pool(self, power: Array) -> Array:
        """Pixels at the same place in blocks of 16 are alike."""
        height, width = self.shape
        rows, columns = min(height, 16), min(width, 16)
        tile = power.reshape(-1, rows, width // columns, columns).mean(axis=(0, 2))
        return np.tile(tile, (height // rows, width // columns))
