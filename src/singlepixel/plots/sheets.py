"""Arrange groups of panels on a page, in inches, so that a figure prints at the size asked for."""

from collections.abc import Sequence
from math import ceil
from typing import TYPE_CHECKING

import numpy as np

from singlepixel.errors import InputError
from singlepixel.plots.panels import POINTS, Group, Ruler

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

Row = list[tuple[int, int]]  # of each panel: its group, and its place in the group

_PANEL, _SMALLEST, _TALLEST = 2.4, 0.5, 6.0
_PAGE, _WIDEST = 7.2, 20
# The room that each decoration takes.
_GAP, _TICKS, _LINE, _BAR_ROOM = 0.12, 0.4, 0.16, 0.68
_BAR_WIDTH, _BAR_SHORTEST = 0.09, 0.85


def draw_groups(
    groups: Sequence[Group],
    ruler: Ruler,
    *,
    slices: int,
    title: str | None,
    ticks: bool,
    scale_bar: bool,
    colour_bar: bool,
    inches: float | None,
) -> "Figure":
    """Draw groups whose panels come in runs of `slices`, on a page `inches` wide."""
    from matplotlib.figure import Figure

    rows = _rows([len(group.panels) for group in groups], slices)
    columns, bar_room = max(map(len, rows)), _BAR_ROOM * colour_bar
    bars = max(len({group for group, _ in row}) for row in rows)
    margins = _GAP * (columns + 1) + _TICKS * ticks + bar_room * bars
    least = margins + columns * _SMALLEST
    if inches is None:
        inches = min(margins + columns * max(_PANEL / max(ruler.aspect, 1), _SMALLEST), _PAGE)
    elif not least <= inches <= _WIDEST:
        raise InputError(
            f"Expected a width from {ceil(25.4 * least)} to {25.4 * _WIDEST:.0f} mm for {columns} "
            f"panels in a row, found {25.4 * inches:.4g} mm."
        )
    wide = (inches - margins) / columns
    high = min(wide * ruler.aspect, _TALLEST)
    slot = max(high, _BAR_SHORTEST * colour_bar)
    # One line stays free above a colour bar for its power of ten.
    lines = max(len(text.splitlines()) for group in groups for text, _ in group.panels)
    step = slot + _GAP + _LINE * max(lines, 0.6)
    heading = 1.4 * _LINE * len((title or "").splitlines())
    page = np.array([inches, heading + len(rows) * step + _GAP + 0.7 * _TICKS * ticks])
    # Enough dots that no pixel of the image is skipped.
    dots = 1.2 * max(ruler.shape[0] / high, ruler.shape[1] / wide)
    sheet = Figure(figsize=tuple(page), dpi=min(max(300, ceil(dots)), 1200))

    def place(left: float, middle: float, width: float, height: float) -> "Axes":
        return sheet.add_axes(tuple([left, middle - height / 2, width, height] / np.tile(page, 2)))

    barred = set()
    for number, row in enumerate(rows):
        left, middle = _GAP + _TICKS * ticks, page[1] - heading - (number + 1) * step + slot / 2
        below = max(map(len, rows[number + 1 : number + 2]), default=0)
        for column, (group, panel) in enumerate(row):
            axes = place(left, middle, wide, high)
            groups[group].draw(panel, axes)
            ruler.fit(axes)
            if ticks:
                ruler.mark(axes, left=column == 0, bottom=column >= below)
            if colour_bar and group not in barred and (group, panel + 1) not in row:
                barred.add(group)
                groups[group].draw_bar(axes, place(left + wide + 0.07, middle, _BAR_WIDTH, slot))
                left += bar_room
            left += wide + _GAP
    if scale_bar and ruler.pitch:
        ruler.add_bar(sheet.axes[0])
    if title:
        sheet.suptitle(title, y=1 - 0.08 / page[1], fontsize=POINTS + 2, parse_math=False)
    return sheet


def _rows(sizes: Sequence[int], slices: int) -> list[Row]:
    """Each run of slices starts a row. The panels of one slice stand up to three in a row."""
    groups = [[(group, panel) for panel in range(size)] for group, size in enumerate(sizes)]
    if slices == 1:
        apart = sum(sizes) > 3  # then the phases go below the amplitudes
        first = [panel for n, group in enumerate(groups) if not apart or n != 1 for panel in group]
        return [first, groups[1]] if apart else [first]
    most = 6 if sum(sizes) > 9 or len(sizes) > 1 else 4
    columns = ceil(slices / ceil(slices / most))
    runs = [
        group[start : start + slices] for group in groups for start in range(0, len(group), slices)
    ]
    return [run[start : start + columns] for run in runs for start in range(0, slices, columns)]
