"""Import the user's own frames and scan masks."""

from math import isqrt

import numpy as np

from singlepixel.errors import Array, InputError, image_shape, require_choice
from singlepixel.files.arrays import choose_entry, is_2d, load_entry
from singlepixel.files.image_files import unit_scale
from singlepixel.files.layouts import only_layout, without_row_numbers
from singlepixel.files.text_tables import TextFormat
from singlepixel.patterns.patterns import Patterns
from singlepixel.store import FilePath, stored_content


def read_patterns(
    path: FilePath,
    shape: int | tuple[int, int] | None = None,
    *,
    key: str | None = None,
    layout: str | None = None,
    column_major: bool = False,
    text: TextFormat | None = None,
) -> Patterns:
    """Read full frames: a stack of them, or a matrix with one flattened frame a row or column.

    Parameters
    ----------
    path : path
        Any file that `read_array` takes. Grey levels of pictures are scaled to [0, 1].
    shape : int or (height, width), optional
        Of one frame. By default the frames of a matrix are taken to be square.
    key : str, optional
        The array's name, where several could be the frames.
    layout : {"frames-first", "frames-last"}, optional
        Whether the first or the last axis counts the frames.
    column_major : bool
        Whether a matrix's frames were flattened column by column, as MATLAB does.
    text : TextFormat, optional
        What to assume about a text table.

    Returns
    -------
    Patterns
    """
    size = None if shape is None else image_shape(shape)
    stored, is_picture = _load(path, "frames", key, text)
    if is_picture and layout is None and (stored.ndim == 3 or size in (None, stored.shape)):
        stored, layout = stored.reshape(-1, *stored.shape[-2:]), "frames-first"
    fitting = {}
    for name, frames in _orientations(stored, layout).items():
        if frames.ndim == 2:
            height, width = size or (isqrt(frames.shape[1]),) * 2
            if height * width == frames.shape[1]:
                by_columns = frames.reshape(-1, width, height).swapaxes(1, 2)
                fitting[name] = by_columns if column_major else frames.reshape(-1, height, width)
        elif frames.ndim == 3 and size in (None, frames.shape[1:]):
            fitting[name] = frames
    if not fitting:
        raise InputError(
            f"Expected frames{f' of {size[0]}×{size[1]}' if size else ''} in {path}, as a stack or "
            f"one to a row, found shape {stored.shape}. Give the size of one frame with --size."
        )
    square = {name: frames for name, frames in fitting.items() if len({*frames.shape[1:]}) == 1}
    return Patterns.from_array(only_layout(square or fitting, path, stored.shape))


def read_scan_masks(
    path: FilePath,
    shape: int | tuple[int, int],
    *,
    rig: str = "moving",
    key: str | None = None,
    layout: str | None = None,
    text: TextFormat | None = None,
) -> Patterns:
    """Read a scan's mask matrix, stored as (masks, height) or as its transpose.

    Parameters
    ----------
    path : path
        Any file that `read_array` takes. Grey levels of pictures are scaled to [0, 1].
    shape : int or (height, width)
        Of the image: the length of a mask, and the count of columns scanned.
    rig : {"moving", "line"}
        One moving receiver, or a line of them.
    key, layout, text
        As in `read_patterns`.

    Returns
    -------
    Patterns
    """
    height, width = image_shape(shape)
    stored, _ = _load(path, "masks", key, text)
    fitting = {
        name: masks
        for name, masks in _orientations(np.atleast_2d(stored), layout).items()
        if masks.shape[1:] == (height,)
    }
    if not fitting:
        raise InputError(
            f"Expected masks of {height} values each in {path}, found shape {stored.shape}. "
            "Give the image's height and width with --size."
        )
    return Patterns.from_scan_masks(
        only_layout(fitting, path, stored.shape), columns=width, rig=rig
    )


def _load(
    path: FilePath, wanted: str, key: str | None, text: TextFormat | None
) -> tuple[Array, bool]:
    if content := stored_content(path):
        raise InputError(
            f"Expected your own {wanted} in {path}, found a singlepixel file of {content}. "
            "Such a file needs no importing."
        )
    entry = choose_entry(path, wanted, key, text, is_2d)
    values = load_entry(path, entry)
    return unit_scale(values) if entry.is_picture else without_row_numbers(values), entry.is_picture


def _orientations(stored: Array, layout: str | None) -> dict[str, Array]:
    stored = np.atleast_1d(stored)
    both = {"frames-first": stored, "frames-last": np.moveaxis(stored, -1, 0)}
    if layout is None:
        return both
    require_choice(layout, "layout", both)
    return {layout: both[layout]}
