"""The cost of a scan's readings as a quadratic function of small faults.

Under the prior of `gaussian`, ideal readings u cost Σ uᴴC⁻¹u over the frequencies along the scan.
A small fault of one mask adds a known profile to its readings: the readings themselves for a gain,
i times them for a phase, and their slope for a shift. Unknown readings take their best values.
"""

from collections.abc import Collection
from typing import NamedTuple

import numpy as np

from singlepixel.errors import Array
from singlepixel.lab.scan.faults import shifted
from singlepixel.solvers.cosine import dct, idct
from singlepixel.solvers.gaussian import FittedPrior
from singlepixel.solvers.stationary.scan import ScanPosterior, regular_inverse
from singlepixel.solvers.system import System

# The largest deviations that are believed: of a share, in radians, and in columns.
_WIDEST = {"gain": 0.05, "phase": 0.15, "backlash": 1.0, "jitter": 0.7}
# A real scene is neither stationary nor Gaussian, so its prior is widened by a factor and a white
# floor. What redundant masks say about each other is not weakened by that.
_WIDENING, _FLOOR = 3.0, 3e-3
_PRECISION = 1.5e-3  # of a shift by part of a column, as a share of the readings
_STRETCHES = 8


class Belief(NamedTuple):
    evidence: float  # its logarithm, against no faults
    mean: Array
    covariance: Array


class Linearised:
    """cost = gradient·p + ½·p·curvature·p, for the faults p of each kind in turn."""

    def __init__(
        self,
        prior: FittedPrior,
        system: System,
        readings: Array,
        unknown: Array,
        kinds: Collection[str],
    ) -> None:
        count = len(readings)
        self._unknown, self._scale = unknown, prior.scale
        cost = _Cost(prior, system, _PRECISION * np.mean(np.abs(readings) ** 2) ** 0.5)
        self._readings, self.filling = cost.filled(readings / prior.scale, unknown)
        rich = _richness(readings, prior.noise)
        narrowing = {"gain": rich, "phase": rich**0.7}
        self._widest = {kind: own * narrowing.get(kind, 1) for kind, own in _WIDEST.items()}
        centred, odd = np.eye(count) - 1 / count, np.arange(count)[:, None] % 2
        alike = odd == odd.T  # what masks of one direction share is backlash, not jitter
        # How each kind's numbers become each mask's log gain, and then its shift.
        maps = {
            "gain": np.vstack([centred, 0 * centred]),
            "phase": np.vstack([1j * centred, 0 * centred]),
            "backlash": np.vstack([0 * odd, odd]),
            "jitter": np.vstack([0 * centred, np.eye(count) - alike / alike.sum(axis=0)]),
        }
        self._map = np.hstack([np.zeros((2 * count, 0)), *(maps[kind] for kind in kinds)])
        self._kinds = np.repeat(list(kinds), [maps[kind].shape[1] for kind in kinds])

        form, scores = cost.expanded(self._readings, unknown)
        known, rest = slice(2 * count), slice(2 * count, None)
        self._follow = -np.linalg.solve(form[rest, rest], form[rest, known])
        form = form[known, known] + form[known, rest] @ self._follow
        scores = scores[known] + self._follow.conj().T @ scores[rest]
        parts = 2 if np.iscomplexobj(readings) else 1
        self.curvature = parts * (self._map.conj().T @ form @ self._map).real
        self._scores = parts * (self._map.conj().T @ scores).real
        self.gradient = self._scores.sum(axis=1)

    def per_mask(self, faults: Array) -> tuple[Array, Array]:
        """Each mask's log gain and shift."""
        logs, shifts = np.split(self._map @ faults, 2)
        return logs, shifts.real

    def filled(self, step: Array) -> Array:
        """The readings with the unknown ones at their best after `step`."""
        filled = self._readings.copy()
        filled[self._unknown] += self._follow @ self._map @ step
        return filled * self._scale

    def posterior(self, target: Array, variances: dict[str, float]) -> Belief:
        """Of the faults, where `target` is minus the gradient at no faults."""
        root = np.sqrt([variances.get(kind, 0.0) for kind in self._kinds])
        relative = root[:, None] * self.curvature * root + np.eye(len(root))
        covariance = root[:, None] * np.linalg.inv(relative) * root
        mean = covariance @ target
        return Belief((target @ mean - np.linalg.slogdet(relative)[1]) / 2, mean, covariance)

    def best_variances(self, target: Array, kinds: Collection[str]) -> dict[str, float]:
        """By MacKay's fixed point: the faults' power over the number that the readings settle."""
        variances = {kind: self._widest[kind] ** 2 / 9 for kind in kinds}
        for _ in range(3 if kinds else 0):
            _, mean, covariance = self.posterior(target, variances)
            settled = np.einsum("ij,ji->i", covariance, self.curvature)
            for kind in kinds:
                own = self._kinds == kind
                best = np.sum(mean[own] ** 2) / max(settled[own].sum(), 1e-9)
                variances[kind] = min(best, self._widest[kind] ** 2)
        return variances

    def support(self, kind: str, target: Array, variances: dict[str, float]) -> float:
        """The log evidence that is lost without this kind of fault."""
        without = self.posterior(target, variances | {kind: 0}).evidence
        return self.posterior(target, variances).evidence - without

    def agreement(self, kind: str, variances: dict[str, float]) -> float:
        """By how many deviations stretches of the scan that do not touch agree on these faults."""
        stretches = np.array_split(self._scores, _STRETCHES, axis=1)
        scores = np.stack([stretch.sum(axis=1) for stretch in stretches], axis=1)
        own = self._kinds == kind
        estimates = (self.posterior(self.gradient, variances).covariance @ scores)[own]
        products = estimates.T @ self.curvature[own][:, own] @ estimates
        apart = products[np.triu_indices(_STRETCHES, 2)]
        return float(apart.sum() / (np.linalg.norm(apart) + 1e-300))


def _richness(readings: Array, noise: float) -> float:
    """The readings' rank above the noise, as a share of the most that it could be.

    The prior takes each frequency along the scan for a new draw of a column. A scene of few
    different columns is not that, and its shape would be taken for the masks' errors.
    """
    sizes = np.linalg.svd(readings, compute_uv=False)
    return float(np.mean(sizes > max(1.3 * noise * np.sqrt(readings.shape).sum(), 3e-3 * sizes[0])))


class _Cost:
    """Σ uᴴC⁻¹u, for readings u (masks, columns) in the prior's units."""

    def __init__(self, prior: FittedPrior, system: System, least_noise: float) -> None:
        posterior, masks = prior.posterior(system), system.operator.rows()
        assert isinstance(posterior, ScanPosterior)
        signal = _WIDENING * posterior.signal + _FLOOR * masks.conj() @ masks.T
        inverse = regular_inverse(signal, (max(prior.noise, least_noise) / prior.scale) ** 2)[0]
        self._bins = list(zip(posterior.bins, inverse.mT, strict=True))

    def _pull(self, readings: Array) -> tuple[Array, Array]:
        """C⁻¹u, and the part of each mask's readings that the other masks do not predict."""
        spectrum = dct(readings, -1)
        pull, surprise = np.empty_like(spectrum), np.empty_like(spectrum)
        for own, matrix in self._bins:
            pull[:, own] = matrix @ spectrum[:, own]
            surprise[:, own] = pull[:, own] / matrix.diagonal().real[:, None]
        return idct(pull, -1), idct(surprise, -1)

    def _form(self, profiles: Array, owners: Array) -> Array:
        """VᴴC⁻¹V, for profiles along the scan that each belong to one mask."""
        spectra = dct(profiles, -1)
        form = np.zeros((len(owners),) * 2, np.result_type(spectra, self._bins[0][1]))
        for own, matrix in self._bins:
            form += (spectra[:, own].conj() @ spectra[:, own].T) * matrix[owners][:, owners]
        return form

    def filled(self, readings: Array, unknown: Array) -> tuple[Array, float]:
        """The readings with the unknown ones at their best, and the cost that this saves."""
        if not unknown.any():
            return readings, 0.0
        pull, filled = self._pull(readings)[0][unknown], readings.copy()
        change = np.linalg.solve(self._form(*_spikes(unknown)), pull)
        filled[unknown] -= change
        return filled, float(np.vdot(pull, change).real)

    def expanded(self, readings: Array, unknown: Array) -> tuple[Array, Array]:
        """VᴴC⁻¹V and each column's share of VᴴC⁻¹u, for V of gains, shifts and unknown readings."""
        count = len(readings)
        spikes, rows = _spikes(unknown)
        owners = np.concatenate([np.arange(count), np.arange(count), rows])

        def profiles(u: Array) -> Array:
            slope = shifted(u, np.zeros(count), slope=True)
            return np.concatenate([-u * ~unknown, slope * ~unknown, spikes])

        # With its own readings as its profile, a mask that sees more texture than the prior expects
        # would be taken for too bright. What the other masks predict for it has no such bias.
        pull, surprise = self._pull(readings)
        scores = profiles(readings - surprise).conj() * pull[owners]
        return self._form(profiles(readings), owners), scores


def _spikes(unknown: Array) -> tuple[Array, Array]:
    """A profile for each unknown reading, and its mask."""
    rows, columns = np.nonzero(unknown)
    return 1.0 * (columns[:, None] == np.arange(unknown.shape[1])), rows
