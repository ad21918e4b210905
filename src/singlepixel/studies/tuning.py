"""Find the options at which a method scores best."""

from collections.abc import Callable, Mapping, Sequence
from functools import cache
from typing import Any, NamedTuple


class Ladder(NamedTuple):
    """An option's candidate values in order, and the one to start from."""

    values: Sequence[Any]
    start: Any


LEAST_GAIN = 0.02  # dB; a smaller gain is not worth the iterations that usually buy it


def climb(
    score: Callable[[dict[str, Any]], float], ladders: Mapping[str, Ladder]
) -> dict[str, Any]:
    """Move one option at a time to a neighbouring value, until no such move raises `score`."""

    def options(rungs: tuple[int, ...]) -> dict[str, Any]:
        return {name: ladders[name].values[rung] for name, rung in zip(ladders, rungs, strict=True)}

    @cache
    def height(rungs: tuple[int, ...]) -> float:
        return score(options(rungs))

    best, before = tuple(ladder.values.index(ladder.start) for ladder in ladders.values()), None
    while best != before:
        before = best
        for axis, ladder in enumerate(ladders.values()):
            for direction in (1, -1):
                while 0 <= best[axis] + direction < len(ladder.values):
                    moved = (*best[:axis], best[axis] + direction, *best[axis + 1 :])
                    if height(moved) < height(best) + LEAST_GAIN:
                        break
                    best = moved
    return options(best)
