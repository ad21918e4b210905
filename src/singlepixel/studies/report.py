"""What a study finds, apart from how it is shown."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import ArrayLike

from singlepixel.errors import Array

X = float | str
Finding = tuple[str, bool]  # our value in words, and whether the claim holds


@dataclass(frozen=True)
class Chart:
    """For each method, its values at each x: one for every trial or test image.

    Numbers as x give lines, and words give bars.
    """

    title: str
    x_label: str
    y_label: str
    series: Mapping[str, Mapping[X, Array]]
    log: bool = False

    @property
    def xs(self) -> list[X]:
        xs = list(dict.fromkeys(x for points in self.series.values() for x in points))
        return xs if isinstance(xs[0], str) else sorted(xs)


@dataclass(frozen=True)
class Gallery:
    """Images by row and column. Real ones run from 0 to 1; complex ones show amplitude."""

    title: str
    rows: Mapping[str, Mapping[str, Array]]


@dataclass(frozen=True)
class Section:
    title: str
    text: str
    charts: Sequence[Chart] = ()
    galleries: Sequence[Gallery] = ()


@dataclass(frozen=True)
class Claim:
    """A statement of the paper, with the test that we put it to. `holds` is None if untested."""

    where: str
    statement: str
    printed: str
    ours: str = "left out of this run"
    holds: bool | None = None

    @property
    def verdict(self) -> str:
        return "not tested" if self.holds is None else "yes" if self.holds else "no"


def tested_claim(
    results: object,
    where: str,
    statement: str,
    printed: str,
    possible: bool,
    test: Callable[..., Finding],
    *arguments: object,
) -> Claim:
    """A claim with the finding of `test(results, *arguments)`, if this run made that `possible`."""
    if not possible:
        return Claim(where, statement, printed)
    ours, holds = test(results, *arguments)
    return Claim(where, statement, printed, ours, bool(holds))


@dataclass
class Report:
    title: str
    paper: str
    setup: list[str]
    methods: Mapping[str, str]  # in the order in which they take colours
    claims: list[Claim]
    sections: list[Section]
    departures: Mapping[str, str]
    tuning: list[tuple[str, str, str]]  # case, method, options
    left_out: list[str]
    run: dict[str, str] = field(default_factory=dict)

    @property
    def summary(self) -> str:
        verdicts = [claim.verdict for claim in self.claims]
        return (
            f"{verdicts.count('yes')} of {len(verdicts)} claims hold, {verdicts.count('no')} do "
            f"not, and {verdicts.count('not tested')} were not tested."
        )


def mean(values: ArrayLike) -> float:
    return float(np.mean(np.asarray(values, float)))


def deviation(values: ArrayLike) -> float | None:
    """The sample standard deviation; None for a single value."""
    return float(np.std(np.asarray(values, float), ddof=1)) if np.size(values) > 1 else None


def spread(values: ArrayLike, unit: str = "", digits: int | None = 2) -> str:
    """Mean ± deviation with `digits` decimals, or with None, to three figures of the mean.

    Examples
    --------
    >>> spread([1, 2, 3], "dB", 1), spread([0.01234], "s", None)
    ('2.0 ± 1.0 dB', '0.0123 s')
    """
    centre, width = mean(values), deviation(values)
    if digits is None:
        digits = int(np.clip(2 - np.floor(np.log10(abs(centre) or 1)), 0, 9))
    scatter = "" if width is None else f" ± {width:.{digits}f}"
    return f"{centre:.{digits}f}{scatter} {unit}".rstrip()


def describe_options(options: Mapping[str, object]) -> str:
    return ", ".join(f"{name}={value}" for name, value in options.items())
