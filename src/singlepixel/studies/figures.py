"""A report's charts and galleries, as PNG."""

from collections.abc import Sequence
from io import BytesIO
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from singlepixel.studies.report import Chart, Gallery, deviation, mean

# Okabe and Ito's colours, which colour-blind readers can tell apart.
_COLOURS = ("#d55e00", "#0072b2", "#56b4e9", "#009e73", "#e69f00", "#cc79a7", "#000000", "#777777")
_MARKERS = "osv^DPX*"
_MOST_ACROSS = 3


def draw_charts(charts: Sequence[Chart], methods: Sequence[str]) -> bytes:
    """Charts side by side, with one legend. A method's place in `methods` sets its colour."""
    across = 2 if len(charts) == 4 else min(len(charts), _MOST_ACROSS)
    down = -(-len(charts) // across)
    figure = Figure(
        figsize=(max(8, min(5.5 * across, 12.5)), 3.7 * down + 0.6), layout="constrained"
    )
    legend: dict[str, Any] = {}
    for place, chart in enumerate(charts, 1):
        axes = figure.add_subplot(down, across, place)
        _draw_chart(axes, chart, methods)
        handles, labels = axes.get_legend_handles_labels()
        legend.update(zip(labels, handles, strict=True))
    figure.legend(
        legend.values(), legend.keys(), loc="outside lower center", ncols=4, frameon=False
    )
    return _png(figure)


def _draw_chart(axes: Axes, chart: Chart, methods: Sequence[str]) -> None:
    xs, width = chart.xs, 0.8 / len(chart.series)
    for rank, (name, points) in enumerate(chart.series.items()):
        style = (methods.index(name) if name in methods else rank) % len(_COLOURS)
        own = [x for x in xs if x in points]
        means = [mean(points[x]) for x in own]
        errors = [deviation(points[x]) or 0 for x in own]
        if isinstance(xs[0], str):
            places = [xs.index(x) - 0.4 + (rank + 0.5) * width for x in own]
            axes.bar(places, means, width, yerr=errors, color=_COLOURS[style], ecolor="#999")
            axes.containers[-1].set_label(name)
            axes.set_xticks(range(len(xs)), map(str, xs))
        else:
            look: dict[str, Any] = {"color": _COLOURS[style], "marker": _MARKERS[style], "ms": 4}
            axes.errorbar(np.array(own), means, errors, label=name, elinewidth=0.5, **look)
    axes.set(title=chart.title, xlabel=chart.x_label, ylabel=chart.y_label, axisbelow=True)
    axes.set_yscale("log" if chart.log else "linear")
    axes.grid(alpha=0.3)


def draw_gallery(gallery: Gallery) -> bytes:
    columns = list(dict.fromkeys(name for row in gallery.rows.values() for name in row))
    inches = min(1.3, 11.5 / len(columns))
    size = inches * len(columns) + 1.4, inches * len(gallery.rows) + 0.5
    figure = Figure(figsize=size, layout="compressed")
    grid = figure.subplots(len(gallery.rows), len(columns), squeeze=False)
    for line, (label, row) in zip(grid, gallery.rows.items(), strict=True):
        line[0].set_ylabel(label.replace(", ", ",\n"), rotation=0, ha="right", va="center")
        for axes, name in zip(line, columns, strict=True):
            axes.set(xticks=[], yticks=[], frame_on=False)
            if name in row:
                image = np.abs(row[name]) if np.iscomplexobj(row[name]) else row[name]
                axes.imshow(image, "gray", vmin=0, vmax=1, interpolation="nearest")
    for axes, name in zip(grid[0], columns, strict=True):
        axes.set_title(name.replace(", ", ",\n"), fontsize=10)
    return _png(figure)


def _png(figure: Figure) -> bytes:
    buffer = BytesIO()
    figure.savefig(buffer, format="png", dpi=100)
    return buffer.getvalue()
