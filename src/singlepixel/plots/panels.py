"""Draw images that share a colour scale, with their bars and rulers."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import floor, log10
from typing import TYPE_CHECKING

import numpy as np

from singlepixel.errors import Array
from singlepixel.lengths import MILLIMETRES
from singlepixel.plots.levels import MASK_GREY, PHASE_COLOURS, Limits

if TYPE_CHECKING:
    from matplotlib.axes import Axes

POINTS = 8  # journals ask for 7 to 9
_LONGEST = 6  # of the long side over the short one, before an image without a pitch is stretched


@dataclass(frozen=True)
class Group:
    """Titled real images on one colour scale. NaN is masked."""

    panels: Sequence[tuple[str, Array]]
    limits: Limits
    colours: str = "gray"
    label: str = ""

    def draw(self, panel: int, axes: "Axes") -> None:
        """Draw one of the panels."""
        from matplotlib import colormaps

        title, image = self.panels[panel]
        masked = str(MASK_GREY) if self.colours != "gray" else "white"
        colours = colormaps[self.colours].with_extremes(bad=masked)
        # Without interpolation, PDF and SVG hold the very pixels.
        axes.imshow(image, colours, interpolation="none", origin="upper").set_clim(self.limits)
        axes.set_title(title, fontsize=POINTS + 1, pad=4, parse_math=False)
        axes.set(xticks=[], yticks=[])

    def draw_bar(self, axes: "Axes", place: "Axes") -> None:
        """Draw the colour bar of `axes`. It is pointed at an end that values pass."""
        below = any((image < self.limits[0]).any() for _, image in self.panels)
        above = any((image > self.limits[1]).any() for _, image in self.panels)
        extend = ("neither", "min", "max", "both")[below + 2 * above]
        bar = axes.figure.colorbar(axes.images[0], place, extend=extend)
        bar.set_label(self.label, fontsize=POINTS, parse_math=False)
        if self.colours == PHASE_COLOURS:
            bar.set_ticks(
                [np.pi * k / 2 for k in range(-2, 3)], labels=["−π", "−π/2", "0", "π/2", "π"]
            )
        else:
            bar.ax.ticklabel_format(axis="y", scilimits=(-3, 4))
        bar.ax.tick_params(labelsize=POINTS, length=2.5, pad=2)
        bar.ax.yaxis.offsetText.set(fontsize=POINTS, horizontalalignment="left")


@dataclass(frozen=True)
class Ruler:
    """The size of images of `shape`, whose pixels are `pitch` millimetres high and wide."""

    shape: tuple[int, ...]
    pitch: tuple[float, ...] | None

    @property
    def extent(self) -> tuple[float, float, str]:
        """Height and width, in the unit that suits them."""
        if self.pitch is None:
            return self.shape[0], self.shape[1], "pixels"
        sides = np.multiply(self.shape, self.pitch)
        unit = next((u for u in ("m", "mm", "µm") if sides.max() >= MILLIMETRES[u]), "nm")
        return sides[0] / MILLIMETRES[unit], sides[1] / MILLIMETRES[unit], unit

    @property
    def aspect(self) -> float:
        """A panel's height over its width."""
        height, width, _ = self.extent
        return height / width if self.pitch else min(max(height / width, 1 / _LONGEST), _LONGEST)

    def fit(self, axes: "Axes") -> None:
        """Give the image in `axes` its size and proportions."""
        height, width, _ = self.extent
        start = 0 if self.pitch else -0.5  # pixels are numbered at their centres
        axes.images[0].set_extent((start, start + width, start + height, start))
        axes.set_aspect(self.aspect * width / height)

    def mark(self, axes: "Axes", *, left: bool, bottom: bool) -> None:
        """Draw ticks, with numbers on the `left` and `bottom` sides where asked."""
        from matplotlib.ticker import MaxNLocator

        least = 2 if self.pitch else 1
        for axis, name, named in ((axes.xaxis, "x", bottom), (axes.yaxis, "y", left)):
            axis.set_major_locator(
                MaxNLocator("auto", steps=[1, 2, 5], integer=not self.pitch, min_n_ticks=least)
            )
            axis.set_label_text(f"{name} ({self.extent[2]})" * named, fontsize=POINTS)
        axes.tick_params(labelsize=POINTS, labelleft=left, labelbottom=bottom, length=2.5)

    def add_bar(self, axes: "Axes") -> None:
        """Draw a scale bar of a round length, at most a third of the width."""
        from mpl_toolkits.axes_grid1.anchored_artists import AnchoredSizeBar  # type: ignore

        _, width, unit = self.extent
        decade = 10.0 ** floor(log10(width / 3))
        length = decade * max(step for step in (1, 2, 5) if step * decade <= width / 2.999)
        bar = AnchoredSizeBar(
            axes.transData, length, f"{length:g} {unit}", "lower right", pad=0.3, borderpad=0.4
        )
        bar.txt_label.get_children()[0].set_fontsize(POINTS)
        bar.size_bar.get_children()[0].set(linewidth=2, joinstyle="miter")
        bar.patch.set(alpha=0.8, linewidth=0)
        axes.add_artist(bar)
