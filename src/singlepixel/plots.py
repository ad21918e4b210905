"""Figures of images. They are made without pyplot, so they need no screen and keep no state."""

from collections.abc import Mapping, Sequence
from math import ceil, prod, sqrt

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from numpy.typing import ArrayLike

from singlepixel.errors import Array, InputError, finite_array
from singlepixel.store import FilePath, atomic_write

__all__ = ["amplitude_and_phase", "comparison", "grey_levels", "save"]

_PANEL_INCHES = 3.2
_FADE_BELOW = 0.1  # of the peak amplitude


def grey_levels(image: ArrayLike) -> Array:
    """Stretch a real image to 8 bits, from black at its lowest to white at its highest.

    Parameters
    ----------
    image : (..., height, width)
        A batch is tiled row by row, on one scale.

    Returns
    -------
    2-D array of uint8
    """
    image = _images(image)
    low, high = _limits(image)
    return np.rint(255 * np.clip((_tiled(image, low) - low) / (high - low), 0, 1)).astype(np.uint8)


def amplitude_and_phase(image: ArrayLike) -> Figure:
    """Draw a complex image's amplitude beside its phase, each with a colour bar.

    Parameters
    ----------
    image : (..., height, width)
        A batch is tiled row by row.
    """
    return comparison([{"": _images(image).astype(complex)}])


def comparison(rows: Sequence[Mapping[str, ArrayLike]]) -> Figure:
    """Draw rows of titled images. A complex image takes two panels: amplitude and phase.

    Parameters
    ----------
    rows : sequence of {title: (..., height, width)}
    """
    panels = [
        [panel for title, image in row.items() for panel in _panels(title, _images(image))]
        for row in rows
    ]
    columns = max(map(len, panels))
    size = (1.2 * _PANEL_INCHES * columns, _PANEL_INCHES * len(panels))
    figure = Figure(figsize=size, layout="constrained")
    for top, row in enumerate(panels):
        for left, panel in enumerate(row):
            _draw(figure.add_subplot(len(panels), columns, top * columns + left + 1), *panel)
    return figure


def save(figure: Figure, path: FilePath, *, overwrite: bool = False) -> None:
    """Write a figure atomically, in the format of the path's suffix."""
    with atomic_write(path, overwrite=overwrite) as draft:
        figure.savefig(draft, dpi=150)


def _images(image: ArrayLike) -> Array:
    image = finite_array(image, "the image")
    if image.ndim < 2:
        raise InputError(f"Expected an image (height, width), found shape {image.shape}.")
    return image


def _panels(title: str, image: Array) -> list[tuple[str, Array]]:
    """A real image's panel, or a complex one's two, of which the complex one stands for phase."""
    if not np.iscomplexobj(image):
        return [(title, image)]
    lead = f"{title}\n" if title else ""
    return [(f"{lead}amplitude", abs(image)), (f"{lead}phase (rad)", image)]


def _draw(axes: Axes, title: str, image: Array) -> None:
    if np.iscomplexobj(image):
        # Where there is no field, the phase is noise: it fades into black.
        amplitude = _tiled(abs(image), 0)
        opacity = np.minimum(amplitude / (_FADE_BELOW * amplitude.max() or 1), 1)
        axes.set_facecolor("black")
        shown = axes.imshow(_tiled(np.angle(image), 0), "hsv", alpha=opacity)
        shown.set_clim(-np.pi, np.pi)
    else:
        shown = axes.imshow(_tiled(image, np.nan), "gray")
        shown.set_clim(*_limits(image))
    shown.set_interpolation("nearest")
    axes.set_title(title, fontsize=10, parse_math=False)
    axes.set(xticks=[], yticks=[])
    axes.figure.colorbar(shown, ax=axes, shrink=0.85)


def _limits(image: Array) -> tuple[float, float]:
    """The range to show.

    A detector's offset lands in the first pixel of a Hadamard image, where it would wash out the
    rest. So that pixel counts only if there is nothing else to see.
    """
    for values in (image.reshape(*image.shape[:-2], -1)[..., 1:], image):
        if values.size and values.min() < values.max():
            return values.min(), values.max()
    level = image.flat[0]
    return (min(level, 0), max(level, 0)) if level else (0, 1)


def _tiled(images: Array, background: float) -> Array:
    *batch, height, width = images.shape
    columns = ceil(sqrt(prod(batch)))
    sheet = np.full((ceil(prod(batch) / columns) * columns, height + 1, width + 1), background, "d")
    sheet[: prod(batch), :height, :width] = images.reshape(-1, height, width)
    sheet = sheet.reshape(-1, columns, height + 1, width + 1).swapaxes(1, 2)
    return sheet.reshape(-1, columns * (width + 1))[:-1, :-1]
