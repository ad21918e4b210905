"""Scenes to simulate."""

from math import prod
from pathlib import Path
from typing import Any

import numpy as np

from singlepixel.errors import (
    Array,
    InputError,
    finite_array,
    image_shape,
    require_choice,
    require_memory,
)
from singlepixel.files.arrays import choose_entry, is_2d, load_entry
from singlepixel.files.image_files import unit_scale
from singlepixel.files.layouts import only_layout, without_row_numbers
from singlepixel.files.text_tables import TextFormat
from singlepixel.store import FilePath, stored_content


def read_scene(
    path: FilePath,
    shape: int | tuple[int, int] | None = None,
    *,
    resize: bool = False,
    key: str | None = None,
    layout: str | None = None,
    text: TextFormat | None = None,
) -> Array:
    """Read a scene, or a batch of them.

    Parameters
    ----------
    path : path
        Any file that `read_array` takes. Pictures become grey, and are scaled to [0, 1].
    shape : int or (height, width), optional
        The size that the scene must have.
    resize : bool
        Resample a scene of another size to `shape` (bicubic, anti-aliased), instead of refusing it.
    key : str, optional
        The array's name, where several could be the scene.
    layout : {"batch-first", "batch-last"}, optional
        Where the batch axes are. By default `shape` decides, and without it they come first.
    text : TextFormat, optional
        What to assume about a text table.

    Returns
    -------
    (..., height, width), real or complex
    """
    size = None if shape is None else image_shape(shape)
    if key is None and stored_content(path) == "result":
        key = "image"
    entry = choose_entry(path, "scenes", key, text, is_2d)
    values = load_entry(path, entry)
    values = finite_array(unit_scale(values) if entry.is_picture else values, f"a scene in {path}")
    if size and values.shape != size:
        values = without_row_numbers(values)
        if values.squeeze().shape == (prod(size),):
            values = values.reshape(size)
    if values.ndim < 2:
        raise InputError(
            f"Expected a scene (height, width) in {path}, found shape {values.shape}. Reshape it."
        )
    scenes = {"batch-first": values, "batch-last": np.moveaxis(values, (0, 1), (-2, -1))}
    if layout is None and (size is None or entry.is_picture):
        layout = "batch-first"
    if layout is not None:
        require_choice(layout, "layout", scenes)
        scenes = {layout: scenes[layout]}
    if fitting := {name: s for name, s in scenes.items() if size in (None, s.shape[-2:])}:
        return only_layout(fitting, path, values.shape)
    assert size is not None
    if resize:
        return _resized(only_layout(scenes, path, values.shape), size)
    raise InputError(
        f"Expected a scene of {size[0]}×{size[1]} in {path}, found shape {values.shape}. "
        "Make the two sizes match; `simulate` does so with --resize."
    )


def _resized(scenes: Array, size: tuple[int, int]) -> Array:
    from PIL import Image

    require_memory(24.0 * prod((*scenes.shape[:-2], *size)), "Resizing", "Choose a smaller size.")
    if np.iscomplexobj(scenes):
        return _resized(scenes.real, size) + 1j * _resized(scenes.imag, size)
    planes = [
        np.asarray(Image.fromarray(plane).resize(size[::-1], Image.Resampling.BICUBIC))
        for plane in scenes.reshape(-1, *scenes.shape[-2:]).astype(np.float32)
    ]
    # Bicubic weights overshoot at edges, and a negative brightness has no photon count.
    resized = np.clip(np.array(planes, dtype=float), scenes.min(), scenes.max())
    return resized.reshape(*scenes.shape[:-2], *size)


def find_scene(name: str, shape: tuple[int, int], **options: Any) -> Array:
    """The built-in scene of this name, or else the file, read with `read_scene`'s `options`."""
    from singlepixel import scenes

    if name not in scenes.NAMES and (Path(name).suffix or Path(name).exists()):
        return read_scene(name, shape, **options)
    return scenes.named(name, shape)
