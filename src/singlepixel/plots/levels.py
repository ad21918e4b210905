"""From values to what is shown: ranges, grey levels, and phase where there is a field."""

import warnings
from collections.abc import Iterable, Sequence
from math import ceil, prod, sqrt

import numpy as np
from numpy.typing import ArrayLike

from singlepixel.errors import Array, InputError, finite_array, positive_number

Limits = tuple[float, float]

WEAK = 0.1  # of the peak amplitude
PHASE_COLOURS = "twilight_shifted"  # cyclic, and even to the eye
MASK_GREY = 0.5  # which those colours lack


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
    image = images(image)
    limits = value_range([image])
    return stretched(tiled(image, limits[0]), limits)


def images(image: ArrayLike, name: str = "the image") -> Array:
    """Return `image` as finite numbers (..., height, width)."""
    image = finite_array(image, name)
    if image.ndim < 2:
        raise InputError(f"Expected an image (height, width), found shape {image.shape}.")
    return image


def stretched(image: Array, limits: Limits, top: int = 255) -> Array:
    """Whole levels from 0 at the lower limit to `top` at the upper one."""
    low, high = limits
    return np.rint(top * np.clip((image - low) / (high - low), 0, 1)).astype(np.uint8)


def value_range(parts: Iterable[Array]) -> Limits:
    """The range to show of all these (..., height, width); of the amplitude if they are complex.

    A detector's offset lands in the first pixel of a Hadamard image, where it would wash out the
    rest. So that pixel counts only if there is nothing else to see.
    """
    low = first_low = np.inf
    high = first_high = -np.inf
    for part in parts:
        flat = (abs(part) if np.iscomplexobj(part) else part).reshape(*part.shape[:-2], -1)
        low, high = flat[..., 1:].min(initial=low), flat[..., 1:].max(initial=high)
        first_low, first_high = flat[..., 0].min(initial=first_low), flat.max(initial=first_high)
    if low >= high:
        low, high = min(low, first_low), first_high
    if low < high:
        return low, high
    return (min(low, 0), max(low, 0)) if low else (0, 1)


def checked_limits(limits: Sequence[float], name: str) -> Limits:
    """Return `limits` as (low, high)."""
    values = finite_array(limits, name)
    if values.shape != (2,) or np.iscomplexobj(values) or values[0] >= values[1]:
        raise InputError(f"Expected {name} as a lower and then a higher number, found {limits!r}.")
    return values[0], values[1]


def masked_phase(field: Array, peak: float, mask_below: float, unwrap: bool = False) -> Array:
    """The phase of (height, width), and NaN where the amplitude is below a share of `peak`."""
    if positive_number(mask_below, "mask_below", zero=True) >= 1:
        raise InputError(
            f"Expected mask_below as a share of the peak, such as 0.1, found {mask_below}."
        )
    weak = abs(field) < mask_below * peak
    phase = np.angle(field)
    return np.where(weak, np.nan, _unwrapped(phase, weak) if unwrap else phase)


def _unwrapped(phase: Array, weak: Array) -> Array:
    from scipy import ndimage
    from skimage import restoration

    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Image has a length 1 dimension")
        masked = np.ma.array(phase, mask=weak)
        smooth = restoration.unwrap_phase(masked, rng=0).filled(0)  # type: ignore[no-untyped-call]
    # Nothing ties one patch to the next, so each is turned until its mean lies within ±π.
    patches, count = ndimage.label(~weak)
    means = np.r_[0, ndimage.mean(smooth, patches, np.arange(1, count + 1))]
    return smooth - 2 * np.pi * np.rint(means / (2 * np.pi))[patches]


def tiled(batch: Array, background: float) -> Array:
    """Real (..., height, width) row by row on one sheet, a pixel apart."""
    *leading, height, width = batch.shape
    count = prod(leading)
    columns = ceil(sqrt(count))
    sheet = np.full((ceil(count / columns) * columns, height + 1, width + 1), background, "d")
    sheet[:count, :height, :width] = batch.reshape(-1, height, width)
    sheet = sheet.reshape(-1, columns, height + 1, width + 1).swapaxes(1, 2)
    return sheet.reshape(-1, columns * (width + 1))[:-1, :-1]
