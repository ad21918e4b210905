"""A scan stored as a list, with one entry for each mask and position."""

import numpy as np

from singlepixel.errors import Array, InputError
from singlepixel.patterns.patterns import Patterns

MASK_WORDS = {"mask", "plate", "pattern", "frame"}
POSITION_WORDS = {"position", "pos", "column", "col", "stage"}


def scan_places(
    count: int, mask: Array | None, position: Array | None, patterns: Patterns, layout: str | None
) -> Array:
    """Which of `count` entries belongs at each (mask, column).

    `mask` and `position` label the entries. A missing one follows the order of the list.
    """
    masks, width = patterns.readings_shape
    if mask is not None:
        numbers, rows = np.unique(mask, return_inverse=True)
        if (gaps := np.flatnonzero(np.diff(numbers) != 1)).size:
            raise InputError(
                f"Expected mask numbers that rise by one, found none just after "
                f"{numbers[gaps[0]]:g}. Restore the missing entries."
            )
        columns = _visits(rows) if position is None else _columns(position, width)
    elif position is not None:
        columns = _columns(position, width)
        rows = _visits(columns)
    elif layout == "frames-last":
        rows, columns = np.divmod(np.arange(count), width)
    elif layout == "transposed":
        columns, rows = np.divmod(np.arange(count), masks)
    else:
        raise InputError(
            f"Expected {masks} masks × {width} positions, found a list of {count} that are not "
            "labelled with mask and position. Label them, or pass --layout frames-last if they "
            "go mask by mask, or --layout transposed if they go position by position."
        )
    shape = (rows.max() + 1, columns.max() + 1)
    cells, places, counts = np.unique(
        rows * shape[1] + columns, return_index=True, return_counts=True
    )
    if len(cells) < shape[0] * shape[1] or counts.max() > 1:
        wrong = np.append((cells != np.arange(len(cells))) | (counts > 1), True).argmax()
        row, column = divmod(wrong, shape[1])
        raise InputError(
            f"Expected one entry for each mask and position, found {counts[cells == wrong].sum()} "
            f"for mask {row} at position {column} (both counted from 0). Restore missing entries "
            "and remove repeated ones."
        )
    return places.reshape(shape)


def _columns(positions: Array, width: int) -> Array:
    """Number a stage's positions in rising order. Measured ones scatter about their places."""
    levels, ranks = np.unique(positions, return_inverse=True)
    if len(levels) <= width:
        return ranks
    apart = np.diff(levels) > 0.4 * np.ptp(levels) / width
    return np.append(0, apart.cumsum())[ranks]


def _visits(groups: Array) -> Array:
    """For each entry, how many earlier ones are of its group."""
    order = np.argsort(groups, kind="stable")
    visits = np.empty_like(order)
    visits[order] = np.arange(len(order)) - np.searchsorted(groups[order], groups[order])
    return visits
