"""What `diagnose` found, in words and in pictures."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from singlepixel.api import reconstruct
from singlepixel.errors import Array
from singlepixel.patterns.patterns import Patterns

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_DRAWN, _ACROSS = 6, 3


@dataclass(frozen=True, eq=False)
class Candidate:
    """One convention. ``reconstruct(candidate.readings, candidate.patterns)`` is its picture.

    Attributes
    ----------
    order, coding, column_major
        As `hadamard` takes them. The order may also be "dyadic" or "diagonal".
    layout : {"single", "interleaved", "halves", "columns"}
        Where the two readings of a pair were.
    inverted : bool
        Whether the sign was changed: light drove the detector down, or complements came first.
    start : int
        How many readings came before the first frame. Negative if the first frames were missed.
    looped : bool
        Whether the frames missed at one end of the recording were found at the other.
    score : float
        The logarithm of how much better this explains the readings than no order at all.
    correlation : float
        Of held-back coefficients with what the others predict, coarse and fine ones alike.
    patterns : Patterns
        Those that were read whole.
    readings : (frames,)
        Rearranged to suit `patterns`.
    """

    order: str
    coding: str
    column_major: bool
    layout: str
    inverted: bool
    start: int
    looped: bool
    score: float
    correlation: float
    patterns: Patterns = field(repr=False)
    readings: Array = field(repr=False)

    @property
    def name(self) -> str:
        """The convention in a few words."""
        parts = {
            f"{self.order} order": True,
            f"{self.coding} coding": True,
            "column-major": self.column_major,
            f"in two {self.layout}": self.layout in ("halves", "columns"),
            "sign changed": self.inverted,
            f"starts {self.start} late": self.start > 0,
            f"first {-self.start} missed": self.start < 0,
            "looped": self.looped,
        }
        return ", ".join(words for words, applies in parts.items() if applies)


@dataclass(frozen=True, eq=False)
class Diagnosis:
    """The conventions that were tried in full, and the verdict.

    Attributes
    ----------
    candidates : tuple of Candidate
        The best first.
    fits : bool
        Whether the best one explains the readings. If not, it is only the least bad.
    ties : tuple of Candidate
        Others that the readings cannot tell from the best.
    better_shape : (height, width) or None
        Another size that explains the readings better, in which case none `fits`.
    """

    candidates: tuple[Candidate, ...]
    fits: bool
    ties: tuple[Candidate, ...]
    better_shape: tuple[int, int] | None

    @property
    def best(self) -> Candidate:
        """The first of the candidates."""
        return self.candidates[0]

    def describe(self) -> dict[str, str]:
        """Facts for a person, by name."""
        height, width = self.best.patterns.shape
        if self.fits:
            count, pixels = len(self.best.patterns), height * width
            facts = {"verdict": self.best.name, "patterns": f"{count} of {pixels}"}
        elif self.better_shape:
            facts = {
                "verdict": f"None fits at {height}×{width}. The readings suit another size: try "
                f"--size {self.better_shape[0]}x{self.better_shape[1]}."
            }
        else:
            facts = {
                "verdict": f"None fits at {height}×{width}. The readings may be mostly noise, be "
                "out of step or of another size, or come from other patterns or your own order."
            }
        for rank, each in enumerate(self.candidates[:_DRAWN], 1):
            facts[f"rank {rank}"] = (
                f"score {each.score:7.0f}, correlation {each.correlation:.2f}: {each.name}"
            )
        if self.fits:
            if self.ties:
                facts["tied"] = "; ".join(each.name for each in self.ties) + ". Judge by eye."
            facts["note"] = (
                "A transpose or a mirror image cannot be told from the readings. Image a letter F "
                "to settle them."
            )
        return facts

    def plot(self) -> "Figure":
        """Draw the plain inverse under each of the best few conventions."""
        from textwrap import fill

        from singlepixel import plots

        panels = [
            (
                fill(f"{rank}. {each.name}", 38) + f"\nscore {each.score:.0f}",
                reconstruct(each.readings, each.patterns, "inverse").image,
            )
            for rank, each in enumerate(self.candidates[:_DRAWN], 1)
        ]
        rows = [dict(panels[first : first + _ACROSS]) for first in range(0, len(panels), _ACROSS)]
        figure = plots.comparison(rows)
        if not self.fits:
            figure.suptitle("None of these conventions fits the readings")
        return figure
