"""Judging images without the truth, by how well they predict readings that were held back."""

from dataclasses import replace

import numpy as np
from scipy.linalg import qr

from singlepixel.errors import Array
from singlepixel.patterns.cyclic import CyclicOperator
from singlepixel.patterns.fourier import FourierOperator
from singlepixel.patterns.hadamard import HadamardOperator
from singlepixel.patterns.operator import Operator
from singlepixel.patterns.orders import sign_changes
from singlepixel.solvers.base import Data
from singlepixel.solvers.cosine import dct
from singlepixel.solvers.system import System


def _coarseness(operator: Operator) -> Array:
    """The power that a generic scene's detail gives each pattern; none for the all-on one."""
    if isinstance(operator, HadamardOperator):
        u, v = sign_changes(operator.shape, operator.indices)
        return (u + v > 0) / (1.0 + u + v) ** 2
    if isinstance(operator, FourierOperator):
        fy, fx = (f / side for f, side in zip(operator.frequencies, operator.shape, strict=True))
        cycles = np.hypot(fy, fx) * max(operator.shape)
        return (cycles > 0) * operator.signs**2 / (1 + 2 * cycles) ** 2
    if isinstance(operator, CyclicOperator):  # each is a shift of the others
        return np.ones(operator.count)
    rows = operator.rows()
    rows = rows[..., None] if operator.kind == "scan" else rows
    fy, fx = np.ogrid[: rows.shape[1], : rows.shape[2]]
    power = np.abs(dct(dct(rows, -1), -2)) ** 2
    detail = (power * ((fy + fx > 0) / (1.0 + fy**2 + fx**2))).sum(axis=(1, 2))
    return detail * (detail > 1e-20 * power[:, 0, 0])


def _spare(system: System) -> Array:
    """Of an incomplete measurement: repeated patterns, and masks that are sums of the others.

    With these in, any method would predict a reading that is held back.
    """
    operator = system.operator
    weights = system.separable.weights
    used = np.arange(operator.count)
    if weights is not None:
        used = np.flatnonzero(weights.reshape(operator.count, -1)[:, 0])
    if operator.kind != "scan":
        if len(system.measured) >= min(operator.count, operator.pixels):
            return used[:0]
        marks = operator.forward(np.random.default_rng(0).random(operator.shape))
        marks = np.round(marks[used] / np.abs(marks).max(initial=1e-300), 13)
        return np.delete(used, np.unique(marks, return_index=True)[1])
    triangle, order = qr(operator.rows()[used].T, mode="r", pivoting=True)
    sizes = np.abs(triangle.diagonal())
    rank = np.count_nonzero(sizes > 1e-9 * sizes.max(initial=0))
    return used[order[rank:]] if rank < operator.shape[0] else used[:0]


def _ranked(system: System) -> tuple[Array, bool]:
    """The patterns that may be held back, coarse to fine, and whether they differ much in that."""
    coarseness = _coarseness(system.operator)
    coarseness[system.derived(_spare)] = 0
    if system.weights is not None:
        coarseness *= system.weights.reshape(len(coarseness), -1).any(axis=1)
    ranked = np.argsort(-coarseness, kind="stable")[: np.count_nonzero(coarseness)]
    if len(ranked) < (4 if system.operator.kind == "scan" else 8):
        return ranked[:0], False
    return ranked, coarseness[ranked[0]] > 10 * np.median(coarseness[ranked])


def spread_folds(system: System) -> "Folds":
    """Patterns of every scale, a twelfth at a time: the test of whether readings fit."""
    ranked, graded = system.derived(_ranked)
    ranked = ranked[3:] if graded else ranked  # without the coarsest, the problem is another one
    size = min(max(len(ranked) // 12, 1), 1000)
    wanted = 6 if system.operator.kind == "scan" else 80
    count = min(-(-wanted // size), 4, len(ranked))
    strata = np.linspace(0, len(ranked), size * count + 1).astype(int)
    return Folds(system, ranked[np.random.default_rng(0).integers(strata[:-1], strata[1:])], count)


def choosing_folds(system: System) -> "Folds":
    """The test of which method is best. What graded patterns leave open is finer than they are,
    so their finest are held back; filling a gap among them is another skill."""
    ranked, graded = system.derived(_ranked)
    if not graded:
        return system.derived(spread_folds)
    return Folds(system, ranked[-max(len(ranked) // 6, 1) :], 1)


class Folds:
    """The patterns `held`, dealt into `count` sets, and the system without each set.

    A scan's neighbouring readings would give away a single one, so it holds back whole masks.
    """

    def __init__(self, system: System, held: Array, count: int) -> None:
        operator = system.operator
        weights = np.ones(operator.values_shape) if system.weights is None else system.weights
        self.held, self._root = held, np.sqrt(weights)
        self._mean_weights = weights / (weights.sum(axis=0) + 1e-300)
        self._sets = [slice(fold, None, count) for fold in range(count)]
        self.systems = []
        for own in self._sets:
            without = weights.copy()
            without[held[own]] = without[system.derived(_spare)] = 0
            self.systems.append(system.reweighted(without))
        self._probes = [operator.take(held[own]) for own in self._sets]
        self._flat = operator.forward(np.ones(operator.shape))
        self._flat_weights = weights * self._flat.conj()
        self._flat_weights /= (self._flat_weights * self._flat).real.sum(axis=0) + 1e-300

    def split(self, data: Data) -> list[Data]:
        return [replace(data, system=system) for system in self.systems]

    def errors(self, data: Data, images: list[Array]) -> Array:
        """Weighted errors (batch, held, ...) on the held-back readings, from each fold's images."""
        errors = data.values[:, self.held]
        for own, probe, image in zip(self._sets, self._probes, images, strict=True):
            errors[:, own] -= probe.forward(image)
        return errors * self._root[self.held]

    def detail(self, data: Data) -> Array:
        """What is there to predict: the errors of a flat image (or of a scan's flat columns), or
        of the mean reading if that does better."""
        values = data.values
        flat = self._flat * (values * self._flat_weights).sum(axis=1, keepdims=True)
        mean = (values * self._mean_weights).sum(axis=1, keepdims=True)
        errors = np.array([(values - guess) * self._root for guess in (flat, mean)])
        better = (np.abs(errors) ** 2).reshape(2, len(values), -1).sum(axis=2).argmin(axis=0)
        return errors[better, np.arange(len(values))][:, self.held]


def _flat(errors: Array) -> Array:
    """(batch, real numbers)."""
    return np.ascontiguousarray(errors).reshape(len(errors), -1).view(float)


def _evened(errors: Array, largest: Array) -> Array:
    """Factors that even out the size of errors from coarse to fine, for (batch, held, ...).

    Sizes far below each image's `largest` (batch,) are rounding, and are not raised.
    """
    least = 1e-7 * largest.reshape(-1, *(1,) * (errors.ndim - 1)) + 1e-150
    factors = np.empty(errors.shape)
    for span in np.array_split(np.arange(errors.shape[1]), np.clip(errors.shape[1] // 16, 1, 8)):
        own = errors[:, span]
        size = np.sqrt(np.mean(np.abs(own) ** 2, axis=tuple(range(1, own.ndim)), keepdims=True))
        factors[:, span] = 1 / (size + least)
    return factors


def best_shares(
    errors: dict[str, Array], usual: dict[str, float], favoured: dict[str, Array]
) -> dict[str, Array]:
    """The shares, not negative and adding up to one, whose blend predicts best.

    Few readings say little, so the shares are drawn toward the `usual` ones. Nor can readings
    show differences far below their noise. So a specialist that is `favoured` for an image takes
    it whole unless it is clearly worse, and one that is not must be clearly better to join.
    """
    names, stack = list(errors), np.array(list(errors.values()))
    best = (np.abs(stack) ** 2).reshape(*stack.shape[:2], -1).sum(axis=2).argmin(axis=0)
    factors = _evened(
        stack[best, np.arange(stack.shape[1])], _flat(np.abs(stack).max(axis=0)).max(axis=1)
    )
    # Errors along a scan are far from independent.
    repeats = max(stack[0, 0, 0].size / 16, 1) * (2 if np.iscomplexobj(stack) else 1)
    columns = np.stack([_flat(own * factors) for own in stack], axis=-1) / repeats**0.5
    centre = np.array([usual.get(name, 0.0) for name in names])
    shares = np.zeros((len(columns), len(names)))
    for i, own in enumerate(columns):
        cost, allowed = (own**2).sum(axis=0), np.ones(len(names), bool)
        for name, is_favoured in favoured.items():
            k = names.index(name)
            gap = own[:, k] ** 2 - own[:, cost.argmin()] ** 2
            if is_favoured[i] and gap.sum() <= 2 * np.linalg.norm(gap) * repeats**0.5:
                allowed = np.arange(len(names)) == k
                break
            allowed[k] = is_favoured[i] or cost[k] < 0.8 * np.delete(cost, k).min()
        shares[i, allowed] = _blend(own[:, allowed], centre[allowed])
    shares[shares < 0.04] = 0  # not worth their time
    return dict(zip(names, (shares / shares.sum(axis=1, keepdims=True)).T, strict=True))


def _blend(errors: Array, centre: Array) -> Array:
    """Least squares over shares that add up to one, with a ridge toward `centre`.

    There are so few that every choice of zero shares is tried, and the best without a negative
    one is taken.
    """
    count, ridge = len(centre), 1 / 0.4**2
    gram, pull = errors.T @ errors, ridge * centre / (centre.sum() or 1)
    gram += (ridge + 1e-12 * gram.trace()) * np.eye(count)
    used = np.arange(1, 2**count)[:, None] >> np.arange(count) & 1
    grams = gram * used[:, None] * used[..., None] + np.eye(count) * (1 - used[:, None])
    free, unit = (np.linalg.solve(grams, own[..., None])[..., 0] for own in (pull * used, used))
    shares = free + unit * ((1 - free.sum(axis=1)) / unit.sum(axis=1))[:, None]
    costs = np.vecdot(shares @ gram - 2 * pull, shares)
    return shares[np.where(shares.min(axis=1) < 0, np.inf, costs).argmin()]


def r_squared(errors: Array, detail: Array) -> Array:
    return 1 - ((_flat(errors) ** 2).sum(axis=1) + 1e-300) / (
        (_flat(detail) ** 2).sum(axis=1) + 1e-300
    )


def verdict(errors: Array, detail: Array) -> Array:
    """Whether the predictions follow the held-back readings by more than chance would."""
    factors = _evened(detail, _flat(np.abs(detail) + np.abs(errors)).max(axis=1))
    products = _flat((detail - errors) * factors) * _flat(detail * factors)
    score = products.sum(axis=1) / (np.linalg.norm(products, axis=1) + 1e-300)
    sizes = np.abs(_flat(detail))
    # A clean, simple scene reads zero through most patterns, which leaves nothing to predict.
    score[np.count_nonzero(sizes > 1e-9 * sizes.max(axis=1, keepdims=True), axis=1) < 12] = np.inf
    if detail.ndim == 3:  # one lucky mask would count once for each column, so ask for more
        return (score > 1.5) & (r_squared(errors, detail) > 0.3)
    return (score > 3) | ((score > 1.5) & (r_squared(errors, detail) > 0.2))
