"""Checks on training images."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from singlepixel.errors import Array, InputError, finite_array, image_shape
from singlepixel.files.training import grey_levels

LEAST_IMAGES = 10


def checked_images(
    images: ArrayLike,
    shape: int | tuple[int, int] | None = None,
    *,
    least: int = LEAST_IMAGES,
    allow_complex: bool = False,
) -> Array:
    """Training images as floats (count, height, width), with whole numbers scaled to [0, 1].

    Refuses fewer than `least`, mixed sizes, a size other than `shape`, and a constant set.
    """
    if isinstance(images, Sequence) and len(sizes := {np.shape(image) for image in images}) > 1:
        raise InputError(
            f"Expected training images of one size, found {', '.join(map(str, sorted(sizes)[:4]))}."
            " Crop or resize them."
        )
    stack = finite_array(images, "training images")
    if (stored := np.asarray(images)).dtype.kind in "iu":
        stack = grey_levels(stored)
    size = None if shape is None else image_shape(shape)
    if size and stack.ndim == 2 and stack.shape[1] == size[0] * size[1]:
        stack = stack.reshape(-1, *size)
    if stack.ndim != 3:
        raise InputError(
            f"Expected training images of shape (count, height, width), found {stack.shape}. "
            "Stack several grey images."
        )
    if size not in (None, stack.shape[1:]):
        raise InputError(
            f"Expected training images of size {size}, found {stack.shape[1:]}. Resize them, or "
            "ask for patterns of their size."
        )
    if np.iscomplexobj(stack) and not allow_complex:
        raise InputError("Expected real training images, found complex ones. Pass their abs().")
    if len(stack) < least:
        raise InputError(
            f"Expected at least {least} training images, found {len(stack)}, which is too few. "
            "Add more: hundreds work well."
        )
    if not (stack != stack[0]).any() or not (stack != stack[:, :1, :1]).any():
        raise InputError(
            "Expected training images that vary, found a constant set: all are the same, or all "
            "are flat. Check the file and its key."
        )
    return stack
