"""Score every convention at one size: all of them cheaply, and then the best few in full."""

from dataclasses import dataclass, replace

import numpy as np

from singlepixel.diagnosis import orders, scores
from singlepixel.diagnosis.arrangements import Arrangement, split
from singlepixel.errors import Array
from singlepixel.patterns.hadamard import HadamardOperator
from singlepixel.progress import track

_FINALISTS = 8
_SHIFT_COST = 6.0  # most runs start on time
_DIM_START_COST = 10.0  # the all-on pattern has the largest coefficient


@dataclass(frozen=True)
class Trial:
    """A convention with its scores. `blind` is what `sizes` would be with no order at all."""

    arrangement: Arrangement
    order: str
    column_major: bool
    sizes: float
    blind: float
    peak: float
    prediction: float = 0.0
    correlation: float = 0.0

    @property
    def total(self) -> float:
        return self.sizes + self.prediction


class Trials:
    """The conventions of one size, for a series whose mean deviation is 1."""

    def __init__(self, series: Array, shape: tuple[int, int]) -> None:
        self._series, self.shape, self._pixels = series, shape, shape[0] * shape[1]
        # In a square, column-major patterns only transpose the image.
        self._indices = {
            (order, column_major): _indices(shape, order, column_major)
            for column_major in ((False,) if shape[0] == shape[1] else (False, True))
            for order in orders.TRIED
        }
        self._bands = {key: scores.bands(shape, rows) for key, rows in self._indices.items()}

    def ranked(self, arrangements: list[Arrangement], above: float = -np.inf) -> list[Trial]:
        """The finalists whose sizes score `above` a bar, the best first."""
        screened = [
            each for way in track(arrangements, "Conventions") for each in self._screen(way)
        ]
        screened.sort(key=lambda each: -each.sizes)
        likeliest, near = screened[0].arrangement, screened[0].sizes - 0.3 * len(self._series)
        # A few bright points give coefficients of one size in every order. Peaks find those.
        plausible = [each for each in screened if each.sizes > near]
        finalists = [
            *screened[:_FINALISTS],
            *sorted(plausible, key=lambda each: -each.peak)[: _FINALISTS // 2],
            *(each for each in screened if each.arrangement == likeliest),
            *(each for each in plausible if not each.arrangement.start),
        ]
        complete = [self._complete(each) for each in dict.fromkeys(finalists) if each.sizes > above]
        # Whether the display looped changes only a few readings, and makes no other picture.
        distinct: dict[object, Trial] = {}
        for each in sorted(complete, key=lambda each: -each.total):
            way = replace(each.arrangement, looped=False)
            distinct.setdefault((way, each.order, each.column_major), each)
        return list(distinct.values())

    def evidence(self, trial: Trial) -> float:
        """What speaks for a scene behind the readings, beyond what noise or outliers could give."""
        coefficients, rows = self._decode(trial)
        # Ranks have no outliers, which a band of their own would explain by luck.
        ranks = np.searchsorted(np.sort(np.abs(coefficients)), np.abs(coefficients))
        sizes = -np.log1p(-ranks / len(ranks))
        by_band = scores.size_score(sizes, scores.bands(self.shape, rows))
        in_time = scores.size_score(sizes, scores.octaves(np.arange(len(rows))))
        # Slow noise is predicted as well far out of step as in step.
        coefficients[0] = 0
        chance = scores.prediction_score(np.roll(coefficients, len(rows) // 3), self.shape, rows)[0]
        # Sizes count for less, since an order that is only roughly right also explains them. But
        # they are all there is for slits, which have too few coefficients to predict each other.
        gain = trial.prediction - 2 * chance + 0.3 * max(by_band - in_time, 0)
        return gain if trial.total > trial.blind else 0.0

    def _decode(self, trial: Trial) -> tuple[Array, Array]:
        """The coefficients, and their rows of Sylvester's matrix."""
        shown, places = trial.arrangement.places(len(self._series), self._pixels)
        return split(self._series[places])[0], self._indices[trial.order, trial.column_major][shown]

    def _screen(self, arrangement: Arrangement) -> list[Trial]:
        shown, places = arrangement.places(len(self._series), self._pixels)
        coefficients, sums = split(self._series[places])
        in_time = scores.octaves(shown)
        rest = -_SHIFT_COST * bool(arrangement.start)
        # Every convention must account for all the readings, or it would gain by leaving some out.
        for values, labels in ((np.delete(self._series, places), 0), (sums, in_time)):
            if len(values):
                rest += scores.steady_score(values, np.broadcast_to(labels, values.shape))
        if shown[0] != 0 or abs(coefficients[0]) < 0.5 * np.abs(coefficients).max():
            rest -= _DIM_START_COST
        blind = rest + scores.size_score(coefficients, in_time)
        return [
            Trial(
                arrangement,
                *key,
                sizes=rest + scores.size_score(coefficients, self._bands[key][shown]),
                blind=blind,
                peak=scores.peakedness(coefficients, self._pixels, rows[shown]),
            )
            for key, rows in self._indices.items()
        ]

    def _complete(self, trial: Trial) -> Trial:
        coefficients, rows = self._decode(trial)
        gain, correlation = scores.prediction_score(coefficients, self.shape, rows)
        # The dyadic order is rare, and turns the finest bars of a `walsh` run into smooth blocks.
        gain *= 0.5 if trial.order == "dyadic" else 1
        return replace(trial, prediction=gain, correlation=correlation)


def _indices(shape: tuple[int, int], order: str, column_major: bool) -> Array:
    operator = orders.patterns_in(order, shape, column_major).operator
    assert isinstance(operator, HadamardOperator)
    return operator.indices
