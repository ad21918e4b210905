"""`diagnose`: checks, the search, and the verdict."""

import numpy as np
from numpy.typing import ArrayLike

from singlepixel.compute import one_blas_thread
from singlepixel.diagnosis.arrangements import FEWEST_PATTERNS, Arrangement, arrangements, upright
from singlepixel.diagnosis.findings import Candidate, Diagnosis
from singlepixel.diagnosis.orders import patterns_in
from singlepixel.diagnosis.trials import Trial, Trials
from singlepixel.errors import Array, InputError, finite_array, image_shape, whole_number
from singlepixel.patterns.families import Shape
from singlepixel.patterns.hadamard import require_hadamard_shape

MAX_PIXELS = 512 * 512
MAX_SHIFT = 64
_CLEAR = 12.0  # nats; chance gives a few


def diagnose(readings: ArrayLike, shape: Shape, *, max_shift: int = 8) -> Diagnosis:
    """Find the Hadamard convention behind readings that give no picture.

    Every order, coding, layout of pairs, sign and late start is tried, and ranked by how well it
    explains the readings as those of a real scene.

    Parameters
    ----------
    readings : (frames,), or the two readings of each pair as (patterns, 2) or (2, patterns)
        Real, in any units. The run may hold only the first patterns.
    shape : (height, width)
        Powers of two, with at most 512×512 pixels.
    max_shift : int
        By how many frames, up to 64, the run may have started early or late.

    Examples
    --------
    >>> import singlepixel as spx
    >>> patterns = spx.hadamard(32, order="walsh")
    >>> readings = spx.simulate(spx.scenes.resolution_chart(32), patterns, noise_std=1, seed=0)
    >>> found = diagnose(-readings, 32)
    >>> found.fits, found.best.name
    (True, 'walsh order, pairs coding, sign changed')
    >>> image = spx.reconstruct(found.best.readings, found.best.patterns).image
    """
    shape = checked_shape(shape)
    max_shift = whole_number(max_shift, "max_shift", 0, MAX_SHIFT)
    series, in_columns = _series(readings, shape, max_shift)
    centred = series - np.median(series)
    unit = centred / np.abs(centred).mean()

    def ways(size: tuple[int, int]) -> list[Arrangement]:
        every = arrangements(len(series), size[0] * size[1], max_shift)
        return [way for way in every if not in_columns or way.layout == "interleaved"]

    with one_blas_thread(True):
        trials = Trials(unit, shape)
        ranked = trials.ranked(ways(shape))
        best = ranked[0]
        # A lab usually knows its size, so another one needs a clear lead.
        better_shape, to_beat = None, best.total + 0.5 * _margin(best) + _CLEAR
        for other in _other_shapes(shape, len(series), max_shift):
            if likely := [way for way in ways(other) if way.start in (0, best.arrangement.start)]:
                rivals = Trials(unit, other)
                # Enlarging an image changes how well it is predicted, so sizes must speak for it.
                for rival in rivals.ranked(likely, above=best.sizes + _CLEAR)[:1]:
                    if rival.total > to_beat and rivals.evidence(rival) > _CLEAR:
                        better_shape, to_beat = other, rival.total
        fits = better_shape is None and trials.evidence(best) > _CLEAR
    zero = max(trial.blind for trial in ranked)
    candidates = tuple(_candidate(trial, series, shape, in_columns, zero) for trial in ranked)
    ties = tuple(each for each in candidates[1:] if each.score > best.total - zero - _margin(best))
    return Diagnosis(candidates, fits, ties, better_shape)


def checked_shape(shape: Shape) -> tuple[int, int]:
    """`shape` as (height, width), if it can be diagnosed."""
    height, width = image_shape(shape)
    if not 4 * FEWEST_PATTERNS <= height * width <= MAX_PIXELS:
        raise InputError(
            f"Expected 8×8 to 512×512 pixels to diagnose, found {height}×{width}. Record a run of "
            "such a size with the same program: its convention will be the same."
        )
    require_hadamard_shape((height, width))
    return height, width


def _series(readings: ArrayLike, shape: tuple[int, int], max_shift: int) -> tuple[Array, bool]:
    """The readings in one row, and whether they came as two columns."""
    array = finite_array(readings, "readings").squeeze()
    if np.iscomplexobj(array):
        raise InputError("Expected real readings, found complex ones. Diagnose their real part.")
    in_columns = array.ndim == 2 and 2 in array.shape
    if array.ndim > 1 and not in_columns:
        raise InputError(
            f"Expected one series of readings, or two columns of pairs, found shape {array.shape}. "
            "Choose a column (--column), or add up a batch."
        )
    series = (array.T if in_columns and len(array) == 2 else array).ravel()
    fewest, most = 2 * FEWEST_PATTERNS, 2 * (shape[0] * shape[1] + max_shift)
    if not fewest <= len(series) <= most:
        side = _side(len(series), max_shift)
        raise InputError(
            f"None fits: expected {fewest} to {most} readings for {shape[0]}×{shape[1]}, found "
            f"{len(series)}. "
            + (
                f"Try --size {side}, keep one of several runs, or `segment` a raw trace first."
                if len(series) > most
                else "Record more patterns."
            )
        )
    if np.ptp(series) == 0:
        raise InputError(
            f"Expected readings that vary, found only {series[0]:g}. Check the column, that the "
            "detector is neither dark nor saturated, and that the modulator shows the patterns."
        )
    return series, in_columns


def _side(length: int, max_shift: int) -> int:
    """The side of the smallest square that has pairs enough for so many readings."""
    return int(2 ** np.ceil(np.log2(max(length / 2 - max_shift, 1)) / 2))


def _other_shapes(shape: tuple[int, int], length: int, max_shift: int) -> list[tuple[int, int]]:
    """The sizes that the given one is most easily mistaken for."""
    height, width = shape
    side = _side(length, max_shift)
    others = {(height // 2, width // 2), (2 * height, 2 * width), (height // 2, 2 * width)}
    others = (others | {(side, side)}) - {shape, shape[::-1]}
    return sorted(each for each in others if 4 * FEWEST_PATTERNS <= np.prod(each) <= MAX_PIXELS)


def _margin(trial: Trial) -> float:
    """The lead that tells two conventions apart. Predictions are rough, so it grows with them."""
    return 0.75 * _CLEAR + 0.2 * trial.prediction


def _candidate(
    trial: Trial, series: Array, shape: tuple[int, int], in_columns: bool, zero: float
) -> Candidate:
    way = trial.arrangement
    shown, places = way.places(len(series), shape[0] * shape[1])
    readings, coding, inverted = upright(series[places], has_all_on=shown[0] == 0)
    patterns = patterns_in(trial.order, shape, trial.column_major, coding)
    return Candidate(
        order=trial.order,
        coding=coding,
        column_major=trial.column_major,
        layout="columns" if in_columns else way.layout,
        inverted=inverted,
        start=way.start,
        looped=way.looped,
        score=trial.total - zero,
        correlation=trial.correlation,
        patterns=patterns[shown],
        readings=readings,
    )
