"""Whole figures, and saving them."""

from collections.abc import Mapping, Sequence
from io import BytesIO
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from singlepixel.errors import Array, InputError, require_choice, whole_number
from singlepixel.lengths import Length, Pitch, parse_length
from singlepixel.plots import levels
from singlepixel.plots.levels import PHASE_COLOURS, WEAK, checked_limits, value_range
from singlepixel.plots.panels import Group, Ruler
from singlepixel.plots.sheets import draw_groups
from singlepixel.plots.views import Slices, View
from singlepixel.result import Result
from singlepixel.store import FilePath, atomic_write

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_USUAL_SLICES, _MOST_SLICES = 6, 36
_TURN = (-np.pi, np.pi)


def figure(
    source: Result | ArrayLike,
    *,
    pitch: Pitch | None = None,
    limits: Sequence[float] | None = None,
    flip: str = "none",
    rotate: int = 0,
    slices: Slices | None = None,
    at: ArrayLike | None = None,
    mask_below: float = WEAK,
    unwrap: bool = False,
    phase_limits: Sequence[float] | None = None,
    deviation: bool = False,
    inverse: ArrayLike | bool | None = None,
    colours: str = "gray",
    label: str | None = None,
    title: str | None = None,
    axes: bool = True,
    scale_bar: bool = True,
    colour_bar: bool = True,
    width: Length | None = None,
) -> "Figure":
    """Draw a result for a paper. A complex one is shown as amplitude and phase.

    Parameters
    ----------
    source : Result or (..., height, width)
    pitch : str, float or pair, optional
        A pixel's size: "13.7um", or height by width as "0.5x0.25mm". Numbers are millimetres.
    limits : (low, high), optional
        Of the values or the amplitude; by default the range of the images shown.
    flip : {"none", "left-right", "up-down", "both"}
    rotate : {0, 90, 180, 270}
        Degrees anticlockwise, after the flip. The pitch turns with the image.
    slices : int, slice or list of int, optional
        Up to 36 images of a batch, counted from 0; by default up to 6, evenly spread.
    at : float or list, optional
        Instead, the slices nearest to these frequencies (THz) or wavelengths (nm).
    mask_below : float
        Phase is hidden where the amplitude is below this share of the image's peak.
    unwrap : bool
        Whether to remove the jumps of 2π from the phase.
    phase_limits : (low, high), optional
        In radians.
    deviation : bool
        Whether to add the map of `source.std`.
    inverse : (..., height, width) or bool, optional
        The plain inverse, to show beside the result. True takes `source.details["inverse"]`.
    colours : str
        One of Matplotlib's colour maps, for the values or the amplitude.
    label, title : str, optional
        Of their colour bar, and of the figure.
    axes, scale_bar, colour_bar : bool
        Whether to draw these. The scale bar needs a pitch.
    width : str or float, optional
        Of the figure as printed, such as "85mm". The text stays at 8 points.

    Returns
    -------
    matplotlib.figure.Figure
        `save` writes it with its text as text.
    """
    from matplotlib import colormaps

    if colours not in colormaps:
        require_choice(colours, "colour map", ("gray", "gray_r", "viridis", "inferno", "RdBu_r"))
    view = View(source, pitch=pitch, flip=flip, rotate=rotate, slices=slices, at=at)
    if view.is_whole:
        view.chosen = np.unique(np.linspace(0, view.total - 1, _USUAL_SLICES).round().astype(int))
    whole_number(len(view.chosen), "the count of slices in a figure", high=_MOST_SLICES)
    if (unwrap or phase_limits is not None) and not view.is_complex:
        raise InputError("Expected a complex image for the options of phase, found a real one.")

    def titled(arrays: Sequence[Array], name: str = "") -> list[tuple[str, Array]]:
        return [
            ("\n".join(filter(None, (name, text))), view.turn(array))
            for text, array in zip(view.labels(), arrays, strict=True)
        ]

    own = list(view.read())
    shown = {"": own}
    if inverse is not None and inverse is not False:
        name = source.method if isinstance(source, Result) else "result"
        shown = {name: own, "plain inverse": list(view.read(_inverse(view, inverse)))}
    values = [
        panel
        for name, fields in shown.items()
        for panel in titled([abs(f) if view.is_complex else f.real for f in fields], name)
    ]
    span = value_range(own) if limits is None else checked_limits(limits, "the limits")
    groups = [Group(values, span, colours, label or "amplitude" * view.is_complex)]
    if view.is_complex:
        phases = [
            panel
            for name, fields in shown.items()
            for panel in titled([_phase(field, mask_below, unwrap) for field in fields], name)
        ]
        groups.append(_phase_group(phases, len(own), unwrap, phase_limits))
    if deviation:
        if not isinstance(source, Result) or source.std is None:
            raise InputError(
                "Expected a result with a deviation map, found none. Reconstruct with "
                "--method gaussian or bsbl, and save it as .h5."
            )
        maps = list(view.read(source.std))
        groups.append(Group(titled(maps), (0, value_range(maps)[1]), "magma", "standard deviation"))
    if view.is_whole and len(own) < view.total and title is None:
        title = f"{len(own)} of {view.total} images"
    return draw_groups(
        groups,
        Ruler(view.shape, view.pitch),
        slices=len(own),
        title=title,
        ticks=axes,
        scale_bar=scale_bar,
        colour_bar=colour_bar,
        inches=None if width is None else parse_length(width, "the figure's width") / 25.4,
    )


def _inverse(view: View, inverse: ArrayLike) -> Any:
    if inverse is True and "inverse" not in view.details:
        raise InputError(
            "Expected a result that holds its plain inverse, found none. Make one with "
            "`singlepixel reconstruct --inverse -o result.h5`, or pass inverse=image in Python."
        )
    array = view.details["inverse"] if inverse is True else levels.images(inverse, "the inverse")
    if array.shape != view.image.shape:
        raise InputError(f"Expected an inverse of shape {view.image.shape}, found {array.shape}.")
    return array


def _phase(field: Array, mask_below: float = WEAK, unwrap: bool = False) -> Array:
    return levels.masked_phase(field, value_range([abs(field)])[1], mask_below, unwrap)


def _phase_group(
    panels: Sequence[tuple[str, Array]], own: int, unwrap: bool, limits: Sequence[float] | None
) -> Group:
    """The first `own` panels set the range of an unwrapped phase."""
    if limits is not None:
        return Group(panels, checked_limits(limits, "the phase limits"), "viridis", "phase (rad)")
    if not unwrap:
        return Group(panels, _TURN, PHASE_COLOURS, "phase (rad)")
    known = np.concatenate([phase[np.isfinite(phase)] for _, phase in panels[:own]])
    span = (known.min(), known.max()) if known.size and np.ptp(known) > 1e-9 else _TURN
    return Group(panels, span, "viridis", "phase (rad)")


def png_bytes(source: Result | ArrayLike) -> bytes:
    """The default `figure` as a PNG file's bytes, at a size for a screen."""
    picture = BytesIO()
    figure(source).savefig(picture, format="png", dpi=120)
    return picture.getvalue()


def amplitude_and_phase(image: ArrayLike) -> "Figure":
    """Draw a complex image's amplitude beside its phase, each with a colour bar.

    Parameters
    ----------
    image : (..., height, width)
        A batch is tiled row by row.
    """
    return comparison([{"": levels.images(image).astype(complex)}])


def comparison(rows: Sequence[Mapping[str, ArrayLike]]) -> "Figure":
    """Draw rows of titled images. A complex image takes two panels: amplitude and phase.

    Parameters
    ----------
    rows : sequence of {title: (..., height, width)}
    """
    from matplotlib.figure import Figure

    groups = [[g for t, image in row.items() for g in _tiled_groups(t, image)] for row in rows]
    columns = max(map(len, groups))
    sheet = Figure(figsize=(3.3 * columns, 2.8 * len(groups)), layout="constrained")
    for top, row in enumerate(groups):
        for left, group in enumerate(row):
            axes = sheet.add_subplot(len(groups), columns, top * columns + left + 1)
            group.draw(0, axes)
            group.draw_bar(axes, axes.inset_axes((1.04, 0, 0.05, 1)))
    return sheet


def _tiled_groups(title: str, image: ArrayLike) -> list[Group]:
    image = levels.images(image)
    span = value_range([image])
    if not np.iscomplexobj(image):
        return [Group([(title, levels.tiled(image, np.nan))], span)]
    lead = f"{title}\n" if title else ""
    return [
        Group([(f"{lead}amplitude", levels.tiled(abs(image), np.nan))], span),
        Group([(f"{lead}phase (rad)", levels.tiled(_phase(image), np.nan))], _TURN, PHASE_COLOURS),
    ]


def save(
    figure: "Figure", path: FilePath, *, dpi: int | None = None, overwrite: bool = False
) -> None:
    """Write a figure atomically, in the format of the path's suffix, with its text as text."""
    from matplotlib import rc_context

    dots = max(figure.dpi, 150) if dpi is None else whole_number(dpi, "dpi", 30, 1200)
    # Journals refuse the Type 3 fonts that Matplotlib embeds by default.
    fonts = rc_context({"pdf.fonttype": 42, "svg.fonttype": "none"})
    with fonts, atomic_write(path, overwrite=overwrite) as draft:
        figure.savefig(draft, dpi=dots)
