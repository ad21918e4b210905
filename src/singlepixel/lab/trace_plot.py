"""A figure for checking by eye how a trace was cut."""

from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from singlepixel.errors import Array
from singlepixel.lab.segmentation import Segmented

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_FRAMES_SHOWN = 12


def plot_segments(signal: ArrayLike, segmented: Segmented) -> "Figure":
    """Draw the trace, its first, middle and last frames with their windows, and the readings.

    Parameters
    ----------
    signal : (samples,)
    segmented : Segmented
        What `segment` made of it.
    """
    from matplotlib.figure import Figure

    samples, windows, period = np.asarray(signal), segmented.windows, segmented.period
    figure = Figure(figsize=(13, 8), layout="constrained")
    axes = figure.subplot_mosaic("aaa;bcd;eef")
    _draw_samples(axes["a"], samples, 0, len(samples))
    for run in windows[:100]:
        axes["a"].axvspan(run[0, 0], run[-1, 1], color="C1", alpha=0.15)
    if segmented.restored_triggers is not None:
        lost = segmented.restored_triggers
        axes["a"].plot(lost, np.ones(len(lost)), "rv", transform=axes["a"].get_xaxis_transform())
    axes["a"].set(title="the whole trace, with its runs shaded", xlabel="sample")

    frames = windows.shape[1]
    count = min(_FRAMES_SHOWN, frames)
    views = {
        "b": ("first", 0),
        "c": ("middle", (frames - count) // 2),
        "d": ("last", frames - count),
    }
    for key, (name, first) in views.items():
        shown = windows[0, first : first + count]
        _draw_samples(axes[key], samples, shown[0, 0] - 3 * period, shown[-1, 1] + 3 * period)
        for start, stop in shown:
            axes[key].axvspan(start, stop, color="C1", alpha=0.3, linewidth=0)
        axes[key].set(title=f"the {name} frames, with what is averaged", xlabel="sample")
        axes[key].locator_params(axis="x", nbins=4)

    _draw_samples(axes["e"], segmented.readings.reshape(-1, frames)[0], 0, frames)
    axes["e"].set(title="readings", xlabel="frame")
    drift = (windows[0, :, 0] - np.linspace(windows[0, 0, 0], windows[0, -1, 0], frames)) / period
    _draw_samples(axes["f"], drift, 0, frames)
    axes["f"].set(title="the clock against a steady one, in frames", xlabel="frame")
    return figure


def _draw_samples(axes: "Axes", samples: Array, start: float, stop: float) -> None:
    """Draw each sample, or their envelope where there are too many."""
    first, last = max(int(start), 0), min(int(stop), len(samples))
    values = samples[first:last]
    if len(values) <= 4000:
        axes.plot(np.arange(first, last) + 0.5, values, linewidth=0.8)
    else:
        cuts = np.linspace(0, len(values), 2000, endpoint=False).astype(int)
        low, high = (extreme.reduceat(values, cuts) for extreme in (np.minimum, np.maximum))
        axes.fill_between(first + cuts, low, high, color="C0", linewidth=0.6)
    axes.margins(x=0)
