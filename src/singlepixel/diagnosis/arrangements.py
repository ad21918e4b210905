"""The ways in which a series of readings may line up with the frames of a run."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from singlepixel.errors import Array

FEWEST_PATTERNS = 16


@dataclass(frozen=True)
class Arrangement:
    """Frame k of the run is reading k + `start`, counted round the end if the display `looped`."""

    layout: str  # "single", "interleaved" or "halves"
    start: int = 0
    looped: bool = False

    def places(self, length: int, pixels: int) -> tuple[Array, Array]:
        """The patterns that were read whole, and their readings' places: (patterns, frames)."""
        steps = 1 if self.layout == "single" else 2
        recorded = length if self.looped or self.layout == "halves" else length - self.start
        shown = np.arange(min(recorded // steps, pixels))
        if self.layout == "halves":
            frames = np.column_stack([shown, shown + len(shown)])
        else:
            frames = np.arange(steps * len(shown)).reshape(-1, steps)
        frames += self.start
        if self.looped:
            return shown, frames % length
        whole = (frames[:, 0] >= 0) & (frames[:, -1] < length)
        return shown[whole], frames[whole]


def arrangements(length: int, pixels: int, max_shift: int) -> Iterator[Arrangement]:
    """Each arrangement that leaves only a few readings over, the plainest first."""
    for start in sorted(range(-max_shift, max_shift + 1), key=abs):
        for layout, steps in (("interleaved", 2), ("single", 1), ("halves", 2)):
            if steps * (FEWEST_PATTERNS + abs(start)) <= length <= steps * pixels + 2 * max_shift:
                yield Arrangement(layout, start)
                if start and length == steps * pixels:
                    yield Arrangement(layout, start, looped=True)


def split(frames: Array) -> tuple[Array, Array]:
    """Coefficients from readings (patterns, frames), and the sums of pairs, each less its level.

    Pairs are turned rather than halved, which keeps the scores of all layouts in one unit.
    """
    if frames.shape[1] == 1:
        return frames[:, 0] - level(frames[:, 0]), np.empty(0)
    first, second = frames.T / 2**0.5
    differences, sums = first - second, first + second
    return differences - level(differences), sums - level(sums)


def level(values: Array) -> Array:
    """The slow trend of a series, which its few strong patterns do not move."""
    terms, trend, ends = _slow_terms(len(values)), np.zeros(len(values)), len(values) // 50 + 1
    for _ in range(2):  # the first round's limits also cut off the ends of a steep trend
        rest = values - trend
        usual = rest.clip(*np.partition(rest, (ends, -ends - 1))[[ends, -ends - 1]])
        sizes = terms @ usual
        # A trend no larger than the scatter gives would only add to the coefficients near zero.
        sizes *= np.abs(sizes) > 4 * np.diff(usual).std() / 2**0.5
        trend += usual.mean() + sizes @ terms
    return trend


@lru_cache(maxsize=2)
def _slow_terms(length: int) -> Array:
    """Legendre's polynomials, which are orthogonal enough on an even grid, with length 1."""
    time = (2 * np.arange(length) + 1) / length - 1
    terms = np.polynomial.legendre.legvander(time, min(length // 32 + 1, 6)).T[1:]
    return terms / np.linalg.norm(terms, axis=1, keepdims=True)


def upright(frames: Array, has_all_on: bool) -> tuple[Array, str, bool]:
    """Readings with light positive, their coding, and whether the sign had to be changed.

    No scene is negative, so the all-on pattern has the largest coefficient, and a positive one.
    """
    coefficients = split(frames)[0]
    middle = float(np.mean(level(frames.mean(axis=1))))
    # 0/1 patterns pass half of the light on average, which is as much as the largest swing.
    is_plain = abs(middle) > 0.3 * np.abs(coefficients).max()
    coding = "pairs" if frames.shape[1] == 2 else "plain" if is_plain else "signed"
    inverted = bool(coefficients[0] < 0 if has_all_on else coding != "signed" and middle < 0)
    if inverted:
        # About a positive level, the mirror image turns each frame into its complement.
        frames = (2 * max(middle, 0) if coding != "signed" else 0) - frames
    return frames.ravel(), coding, inverted
