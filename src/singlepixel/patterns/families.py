"""Families of patterns that need no training."""

from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from singlepixel.errors import (
    Array,
    InputError,
    finite_array,
    image_shape,
    require_choice,
    require_memory,
    whole_number,
)
from singlepixel.patterns.codings import CODINGS, REFERENCE_STEPS
from singlepixel.patterns.cyclic import CyclicOperator, shift_order, twin_shape
from singlepixel.patterns.fourier import FourierOperator, half_plane
from singlepixel.patterns.hadamard import HadamardOperator, require_hadamard_shape
from singlepixel.patterns.orders import order_indices
from singlepixel.patterns.patterns import Patterns
from singlepixel.patterns.subset import checked_indices, require_transform_size

Shape = int | tuple[int, int]


def hadamard(
    shape: Shape,
    count: int | None = None,
    *,
    order: str | ArrayLike = "zigzag",
    coding: str = "pairs",
    column_major: bool = False,
    one_based: bool = False,
) -> Patterns:
    """Hadamard patterns.

    Parameters
    ----------
    shape : (height, width)
        Powers of two.
    count : int, optional
        How many patterns to keep, before coding. All of them by default.
    order : str or list of int
        "natural", "walsh", "sequency", "zigzag", "cake-cutting", "russian-doll", or your own
        list of rows of Sylvester's matrix, counted from 0.
    coding : {"pairs", "plain", "signed", "steps-3", "steps-4"}
        Each 0/1 pattern and then its complement; 0/1 alone; ±1; or, for a complex field, ±1 at
        three or four phases φ against a reference beam, so that a coefficient y reads as a
        background plus Re(y·e^iφ). "steps-3-reversed" and "steps-4-reversed" step by −φ.
    column_major : bool
        Whether each row of the matrix fills the image column by column, as in MATLAB.
    one_based : bool
        Whether your own list counts from 1, as in MATLAB.

    Examples
    --------
    >>> hadamard((2, 2), coding="plain").frames()[1]
    array([[1., 0.],
           [1., 0.]], dtype=float32)
    """
    shape = image_shape(shape)
    require_hadamard_shape(shape)
    require_choice(coding, "coding", ("pairs", "plain", "signed", *REFERENCE_STEPS))
    height, width = shape
    if isinstance(order, str):
        name, indices = order, order_indices((width, height) if column_major else shape, order)
    else:
        name, indices = "own", checked_indices(order, height * width, one_based=one_based)
    indices, family = _first(indices, count), f"hadamard, {name} order"
    if column_major:
        # Sylvester's matrix is a Kronecker product, so a transposed pattern is another of its rows.
        across, down = np.divmod(indices, height)
        indices, family = down * width + across, f"{family}, column-major"
    return Patterns(HadamardOperator(shape, indices), CODINGS[coding], family)


def fourier(
    shape: Shape,
    count: int | None = None,
    *,
    steps: int = 4,
    sign: int = 1,
    dither: bool = False,
    frequencies: ArrayLike | None = None,
) -> Patterns:
    """Sinusoids ½ + ½·cos(2π(fy·y/height + fx·x/width) + φ), the lowest frequencies first.

    Parameters
    ----------
    shape : (height, width)
        Any size.
    count : int, optional
        How many frequencies to keep. Each measures two numbers, so all of them, the default, are
        about half as many as the pixels.
    steps : {3, 4}
        The frames of each frequency, with φ = sign·2πk/steps for k = 0, 1, ...
    sign : {1, -1}
        The direction of the steps.
    dither : bool
        Whether the frames are 0/1, by Floyd–Steinberg dithering at the image's own resolution.
        They are still reconstructed as sinusoids, so the difference acts as noise. Where a pixel
        spans several mirrors, keep them grey and let `lab.export` dither them after enlargement.
    frequencies : (count, 2), optional
        Your own list of (fy, fx), in whole cycles of either sign.

    Examples
    --------
    >>> fourier((1, 4), count=2).frames()[4:, 0].round(2)
    array([[1. , 0.5, 0. , 0.5],
           [0.5, 0. , 0.5, 1. ],
           [0. , 0.5, 1. , 0.5],
           [0.5, 1. , 0.5, 0. ]])
    """
    shape = image_shape(shape)
    require_transform_size(shape)
    if sign not in (1, -1):
        raise InputError(f"Expected the sign of the steps as 1 or -1, found {sign!r}.")
    coding = f"fourier-{whole_number(steps, 'steps', 3, 4)}{'' if sign == 1 else '-reversed'}"
    places = half_plane(shape) if frequencies is None else _places(frequencies, shape)
    order = "low frequencies first" if frequencies is None else "own order"
    return Patterns(
        FourierOperator.at(shape, _first(places, count)),
        CODINGS[coding],
        f"{'dithered' if dither else 'grey'} fourier, {order}",
        dithered=bool(dither),
    )


def _places(frequencies: ArrayLike, shape: tuple[int, int]) -> Array:
    """Where these (fy, fx) are in a flat 2-D FFT."""
    given = np.atleast_2d(finite_array(frequencies, "frequencies"))
    if given.shape[1:] != (2,) or (given != given.real.round()).any():
        raise InputError(
            f"Expected frequencies as rows (fy, fx) of whole cycles, found shape {given.shape}, "
            f"starting with {given.flat[0]:g}. Multiply cycles per pixel by the height and width."
        )
    u, v = (given.real % shape).astype(np.intp).T
    return u * shape[1] + v


def cyclic(
    shape: Shape, count: int | None = None, *, order: str | ArrayLike | None = None
) -> Patterns:
    """The 0/1 rows of a cyclic S-matrix, which are the windows of one sliding plate.

    Parameters
    ----------
    shape : (height, width) or int
        Twin primes, such as (41, 43). One number is the smaller prime, or the count of pixels.
    count : int, optional
        How many patterns to keep. All of them by default.
    order : str or list of int, optional
        "natural" is the matrix's own: the window moves diagonally. "raster" moves it along each
        row in turn. "scattered" spreads any first part of the run evenly over the plate, which an
        incomplete run needs. A list holds rows of the matrix, counted from 0. The default is
        "natural" for a whole run and "scattered" for less.

    Examples
    --------
    >>> cyclic((3, 5)).frames()[0]
    array([[0., 1., 1., 1., 1.],
           [0., 0., 1., 1., 0.],
           [0., 1., 0., 0., 1.]], dtype=float32)
    """
    shape = twin_shape(shape)
    pixels = shape[0] * shape[1]
    if order is None:
        order = "natural" if count in (None, pixels) else "scattered"
    if isinstance(order, str):
        name, indices = order, shift_order(shape, order)
    else:
        name, indices = "own", checked_indices(order, pixels)
    operator = CyclicOperator(shape, _first(indices, count))
    return Patterns(operator, CODINGS["direct"], f"cyclic, {name} order")


def _first(indices: Array, count: int | None) -> Array:
    return indices if count is None else indices[: whole_number(count, "count", high=len(indices))]


def speckle(shape: Shape, count: int, *, grey: bool = False, seed: int | None = 0) -> Patterns:
    """Random patterns with independent pixels: 0 or 1, or with `grey` uniform in [0, 1)."""
    size = whole_number(count, "count"), *image_shape(shape)
    require_memory(17 * np.prod(size, dtype=float), "This speckle", "Use Hadamard patterns.")
    random = np.random.default_rng(seed)
    frames = random.random(size) if grey else random.integers(0, 2, size, dtype=np.uint8)
    return replace(Patterns.from_array(frames), family=f"{'grey' if grey else '0/1'} speckle")


def scan_masks(
    shape: Shape,
    count: int,
    *,
    kind: str = "binary",
    ones: int = 5,
    rig: str = "moving",
    seed: int | None = 0,
) -> Patterns:
    """Random masks for a scan, as in Liu et al. (2013).

    Parameters
    ----------
    shape : (height, width)
    count : int
        The number of masks.
    kind : {"binary", "gaussian"}
        0/1, with each row of the image open in exactly `ones` of the masks; or complex, with
        standard normal real and imaginary parts.
    rig : {"moving", "line"}
        One receiver that visits each column, or a line of receivers.
    """
    require_choice(kind, "kind of mask", ("binary", "gaussian"))
    height, width = image_shape(shape)
    count = whole_number(count, "count")
    require_memory(48.0 * count * height, "These masks", "Use fewer, or shorter ones.")
    random = np.random.default_rng(seed)
    if kind == "gaussian":
        masks = random.normal(size=(count, height)) + 1j * random.normal(size=(count, height))
        family = "complex Gaussian masks"
    else:
        ones = whole_number(ones, "ones", high=count)
        masks = random.random((count, height)).argsort(axis=0) < ones
        family = f"0/1 masks, {ones} ones a column"
    return replace(Patterns.from_scan_masks(masks, width, rig=rig), family=family)
