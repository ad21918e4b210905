"""Scan masks for a rig whose plates have gain and phase errors.

The masks fall in groups, and each group in two halves. Every row is open in as many masks of one
half as of the other, so the halves' readings have equal sums, whatever the scene. What is left of
that equation in each column reveals the masks' gains and shifts.
"""

from dataclasses import replace

import numpy as np

from singlepixel.design.bands import even_bands
from singlepixel.design.flips import Goal, flip_bits
from singlepixel.errors import Array
from singlepixel.progress import track

_GROUP, _FEWEST_MASKS = 19, 8
_LEFT_OVER = 0.055  # the share of a gain error that the checks leave, as noise to design for
_STRIDE = 32  # rows this far apart hardly affect each other, and are changed together
_SWEEPS = 5


def self_checking(goal: Goal, count: int, error: float, seed: int | None) -> Array:
    """Masks (count, length) for complex gain errors of deviation `error`."""
    length = goal.moments.shape[1]
    spread = (error * _LEFT_OVER) ** 2
    goal = replace(goal, mask_noise=spread * goal.moments)
    bands = even_bands(length, min(count, length))
    masks = flip_bits(goal, bands[np.arange(count) % len(bands)], 12)
    if count < _FEWEST_MASKS:
        return masks
    # Each group has masks of both directions of the stage.
    owners = np.arange(count) // 2 % max(round(count / _GROUP), 1)
    groups = [np.flatnonzero(owners == group) for group in range(owners.max() + 1)]
    random = np.random.default_rng(seed)
    signs = [_nearly_balanced(masks[group], random) for group in groups]

    def sweep(among: Array, *, forced: bool = False) -> None:
        for rows in (among[start::_STRIDE] for start in range(min(_STRIDE, len(among)))):
            _move(goal, spread, masks, rows, list(zip(groups, signs, strict=True)), forced)

    while (uneven := np.any([s @ masks[g] for g, s in zip(groups, signs, strict=True)], 0)).any():
        sweep(np.flatnonzero(uneven))
    for _ in track(range(_SWEEPS), "Checks"):
        sweep(np.arange(length))
    # A smooth scene does not mind rows that all masks treat alike, but a sharp one does.
    alike = (masks[:, 1:] == masks[:, :-1]).all(axis=0)
    sweep(np.flatnonzero(np.append(False, alike) | ~masks.any(axis=0)), forced=True)
    return masks


def _nearly_balanced(masks: Array, random: np.random.Generator) -> Array:
    """Signs under which these masks nearly cancel."""
    signs = random.choice([-1.0, 1.0], (4000, len(masks)))
    return signs[np.vecdot(signs @ (masks @ masks.T), signs).argmin()]


def _move(
    goal: Goal,
    spread: float,
    masks: Array,
    rows: Array,
    groups: list[tuple[Array, Array]],
    forced: bool,
) -> None:
    """Change `rows` in place: by one flip in each group that is out of balance, and else by the
    best pair of flips that keeps the balance, if that gains or is `forced`."""
    gains = _Gains(goal, spread, masks, rows)
    best, pairs = np.full(len(rows), -np.inf if forced else 0.0), np.zeros((2, len(rows)), int)
    repaired = np.zeros(len(rows), bool)
    for group, signs in groups:
        bits = masks[group][:, rows].T
        scores, effects = gains(group, 1 - 2 * bits), signs * (1 - 2 * bits)
        excess = bits @ signs
        singles = np.where(effects * excess[:, None] < 0, np.einsum("rii->ri", scores), -np.inf)
        flips = group[singles.argmax(axis=1)][excess != 0], rows[excess != 0]
        masks[flips] = 1 - masks[flips]
        repaired |= excess != 0

        scores = np.where(effects[:, :, None] == -effects[:, None], scores, -np.inf)
        if forced:  # not into the likeness of the next row
            after = bits != masks[group][:, np.minimum(rows + 1, masks.shape[1] - 1)].T
            scores[
                after[:, :, None] & after[:, None] & (after.sum(axis=1) == 2)[:, None, None]
            ] = -np.inf
        scores = scores.reshape(len(rows), -1)
        better = scores.max(axis=1) > best
        best[better] = scores.max(axis=1)[better]
        pairs[:, better] = group[np.array(np.divmod(scores.argmax(axis=1), len(group)))][:, better]
    moved = (pairs[0] != pairs[1]) & ~repaired
    masks[pairs[:, moved], rows[moved]] = 1 - masks[pairs[:, moved], rows[moved]]


class _Gains:
    """How much expected error is saved by adding d to the masks' entries for one row r.

    With the filter K, the readings' covariance R, and the posterior covariance p of all rows with
    row r, it is (2b·dᵀKp + |p|²·dᵀR⁻¹d − pᵣ·|Kᵀd|²)/(b² + pᵣ·dᵀR⁻¹d), where b = 1 + dᵀK[:, r].
    """

    def __init__(self, goal: Goal, spread: float, masks: Array, rows: Array) -> None:
        cross, self._inverse = goal.conditioned(masks)
        filters, self._shares = self._inverse @ cross, goal.shares
        posterior = goal.moments[:, rows] - cross[:, :, rows].mT @ filters
        self._gram, self._own = filters @ filters.mT, filters[:, :, rows].mT
        self._pull = posterior @ filters.mT
        self._variance = posterior[:, np.arange(len(rows)), rows, None, None]
        self._power = np.vecdot(posterior, posterior)[..., None, None]
        # A mask's own noise grows with its signal, which costs this much to first order.
        price = spread * np.einsum("tii->ti", self._gram)[:, None]
        self._slope = 2 * price * cross[:, :, rows].mT
        self._bend = price * goal.moments[:, rows, rows, None]

    def __call__(self, group: Array, steps: Array) -> Array:
        """(rows, i, j), for d with `steps` (rows, group) at two masks, or at one where i = j."""
        other = 1 - np.eye(len(group))

        def added(each: Array) -> Array:
            return each[..., None] + each[..., None, :] * other

        def form(matrices: Array) -> Array:
            own = matrices[:, None, group][..., group] * steps[:, None] * steps[..., None]
            return added(np.einsum("...ii->...i", own)) + 2 * own * other

        b, surprise = 1 + added(self._own[..., group] * steps), form(self._inverse)
        top = 2 * b * added(self._pull[..., group] * steps) + self._power * surprise
        saved = (top - self._variance * form(self._gram)) / (b**2 + self._variance * surprise)
        saved -= added(self._slope[..., group] * steps + self._bend[..., group])
        return np.tensordot(self._shares, saved, 1)
