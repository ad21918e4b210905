"""Test scenes made by code, at any (height, width), with a peak of one."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np

from singlepixel.errors import (
    Array,
    InputError,
    image_shape,
    require_choice,
    require_memory,
    whole_number,
)

__all__ = ["NAMES", "letters", "named", "points", "resolution_chart", "slits", "thz_shapes"]

Shape = int | tuple[int, int]

_GLYPH_SIDE = 28  # letters and slits are defined on this grid, and scaled to any other


def thz_shapes(shape: Shape = 64, index: int = 0) -> Array:
    """Low-pass filtered complex shapes, like the synthetic images S0 to S2 of the THz paper.

    The paper gives no recipe, so these follow its description and are not its pixels.

    Parameters
    ----------
    shape : int or (height, width)
    index : {0, 1, 2}
        A disc; a square beside a disc; or a ring, a triangle and a cross. Each shape delays the
        wave by its own phase.

    Returns
    -------
    (height, width) complex
    """
    height, width = _blank(shape).shape
    y, x = np.meshgrid(_centres(height), _centres(width), indexing="ij")

    def disc(row: float, column: float, radius: float) -> Array:
        return np.hypot(y - row, x - column) <= radius

    def box(row: float, column: float, tall: float, wide: float) -> Array:
        return (abs(y - row) <= tall / 2) & (abs(x - column) <= wide / 2)

    parts = (
        [disc(0.5, 0.5, 0.25)],
        [box(0.32, 0.32, 0.3, 0.3), disc(0.68, 0.68, 0.17)],
        [
            disc(0.3, 0.3, 0.2) & ~disc(0.3, 0.3, 0.09),
            (y <= 0.5) & (abs(x - 0.74) <= 0.5 * (y - 0.14)),
            box(0.74, 0.5, 0.12, 0.5) | box(0.74, 0.5, 0.34, 0.12),
        ],
    )[whole_number(index, "the index of the shapes", 0, 2)]
    field = sum(part * np.exp(1j * (0.8 + 0.7 * rank)) for rank, part in enumerate(parts))
    # The cut-off is in cycles per image, so that every size shows the same scene.
    cycles = np.hypot(*np.ix_(np.fft.fftfreq(height) * height, np.fft.fftfreq(width) * width))
    field = np.fft.ifft2(np.fft.fft2(field) * np.exp(-((cycles / 6) ** 2)))
    return field / (abs(field).max() or 1)


def resolution_chart(shape: Shape = 64) -> Array:
    """Groups of three vertical and three horizontal bars, from coarse to fine.

    Parameters
    ----------
    shape : int or (height, width)

    Returns
    -------
    (height, width) of 0 and 1
    """
    chart = _blank(shape)
    height, width = chart.shape
    # Bar width, top and left of each group, on a grid of 64.
    for size, top, left in ((4, 4, 4), (3, 28, 4), (2, 48, 4), (2, 30, 40), (1, 50, 36)):
        bar = max(1, size * min(height, width) // 64)
        group = np.tile(np.repeat([1.0, 0, 1, 0, 1], bar), (5 * bar, 1))
        both = np.hstack([group, np.zeros((5 * bar, bar)), group.T])
        place = chart[top * height // 64 :, left * width // 64 :][: 5 * bar, : 11 * bar]
        if place.shape == both.shape and not place.any():
            place[:] = both
    return chart


def letters(shape: Shape = 28, text: str = "A") -> Array:
    """White text in DejaVu Sans Bold, centred on black.

    The text is 20 pixels high in 28, and scales with the height. If too wide, it shrinks.

    Parameters
    ----------
    shape : int or (height, width)
    text : str

    Returns
    -------
    (height, width) in [0, 1]
    """
    from matplotlib import get_data_path
    from PIL import Image, ImageDraw, ImageFont

    scene = _blank(shape)
    height, width = scene.shape
    font = ImageFont.truetype(Path(get_data_path(), "fonts", "ttf", "DejaVuSans-Bold.ttf"), 400)
    left, top, right, bottom = font.getbbox(text)
    canvas = Image.new("L", (int(right - left), int(bottom - top)))
    ImageDraw.Draw(canvas).text((-left, -top), text, fill=255, font=font)
    if canvas.getbbox() is None:
        raise InputError(f"Expected text to draw, found {text!r}. Give at least one letter.")
    ink = canvas.crop(canvas.getbbox())
    room = width if len(text) == 1 else 0.9 * width  # a word keeps a margin
    scale = min(20 / _GLYPH_SIDE * height / ink.height, room / ink.width)
    rows, columns = max(1, round(ink.height * scale)), max(1, round(ink.width * scale))
    glyphs = np.asarray(ink.resize((columns, rows), Image.Resampling.BOX), dtype=float)
    scene[_centred(rows, height), _centred(columns, width)] = glyphs / glyphs.max()
    return scene


def slits(shape: Shape = 28, gap: int | None = None) -> Array:
    """Two white vertical slits, centred on black: 3×18 pixels in 28×28, and scaled elsewhere.

    Parameters
    ----------
    shape : int or (height, width)
    gap : int, optional
        Black pixels between the slits; by default a seventh of the width.

    Returns
    -------
    (height, width) of 0 and 1
    """
    scene = _blank(shape)
    height, width = scene.shape
    whole_number(width, "the width of two slits", 3)
    tall, wide = round(18 * height / _GLYPH_SIDE), max(1, round(3 * width / _GLYPH_SIDE))
    gap = max(1, width // 7) if gap is None else whole_number(gap, "the gap", 1, width - 2 * wide)
    profile = np.repeat([1.0, 0, 1], [wide, gap, wide])
    scene[_centred(tall, height), _centred(len(profile), width)] = profile
    return scene


def points(shape: Shape = 64, count: int = 8, *, seed: int | None = 0) -> Array:
    """A few bright pixels on black, at random places, from half to full brightness.

    Parameters
    ----------
    shape : int or (height, width)
    count : int
    seed : int or None

    Returns
    -------
    (height, width) in [0, 1]
    """
    scene = _blank(shape)
    count = whole_number(count, "the count of points", high=scene.size)
    places = np.random.default_rng(seed).choice(scene.size, count, replace=False)
    scene.flat[places] = np.linspace(1, 0.5, count)
    return scene


_NAMED: dict[str, Callable[[Shape], Array]] = {
    "chart": resolution_chart,
    "letters": partial(letters, text="GI"),
    "slits": slits,
    "points": points,
    **{f"s{index}": partial(thz_shapes, index=index) for index in range(3)},
    "empty": lambda shape: _blank(shape) + 1,
}
NAMES = tuple(_NAMED)


def named(name: str, shape: Shape) -> Array:
    """The scene of this name, one of `NAMES`, with its default options.

    Examples
    --------
    >>> named("chart", (48, 64)).shape
    (48, 64)
    """
    require_choice(name, "scene", NAMES)
    return _NAMED[name](shape)


def _blank(shape: Shape) -> Array:
    height, width = image_shape(shape)
    require_memory(64 * height * width, f"A scene of {height}×{width}", "Choose a smaller size.")
    return np.zeros((height, width))


def _centres(count: int) -> Array:
    return (np.arange(count) + 0.5) / count


def _centred(length: int, total: int) -> slice:
    return slice((total - length) // 2, (total - length) // 2 + length)
