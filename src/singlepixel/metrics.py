"""How close an image is to the truth. Leading axes are a batch, and each image gets a score."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import ArrayLike

from singlepixel.errors import Array, InputError, finite_array, positive_number, whole_number

__all__ = ["mssim", "psnr", "snr"]

_PIXELS = (-2, -1)
_PSNR_CAP = 60.0  # so that one perfect image does not make an average infinite


def snr(truth: ArrayLike, image: ArrayLike) -> float | Array:
    """Signal-to-noise ratio in dB: 10·log₁₀(‖truth‖² / ‖image − truth‖²).

    Parameters
    ----------
    truth, image : (..., height, width)
        Real or complex.

    Returns
    -------
    float or (...)
        Infinite for an exact image.

    Examples
    --------
    >>> round(snr([[3.0, 4.0]], [[3.0, 4.5]]), 6)
    20.0
    """
    truth, image = _comparable(truth, image)
    signal = np.linalg.norm(truth, axis=_PIXELS)
    error = np.linalg.norm(image - truth, axis=_PIXELS)
    with np.errstate(divide="ignore", invalid="ignore"):
        return _scores(np.where(error == 0, np.inf, 20 * np.log10(signal / error)))


def psnr(truth: ArrayLike, image: ArrayLike, peak: float = 1) -> float | Array:
    """Peak signal-to-noise ratio in dB, after clipping `image` to [0, peak], capped at 60 dB.

    Parameters
    ----------
    truth, image : (..., height, width)
        Real.
    peak : float
        The value of white.

    Returns
    -------
    float or (...)
    """
    truth, image = _in_units_of_peak(truth, image, peak)
    error = np.mean((image - truth) ** 2, axis=_PIXELS)
    return _scores(-10 * np.log10(np.maximum(error, 10 ** (-_PSNR_CAP / 10))))


def mssim(
    truth: ArrayLike, image: ArrayLike, peak: float = 1, *, window: int = 14
) -> float | Array:
    """Mean structural similarity over every uniform window that fits, at a stride of one pixel.

    Each window scores (2μₜμᵢ + c₁)(2σₜᵢ + c₂) / ((μₜ² + μᵢ² + c₁)(σₜ² + σᵢ² + c₂)), with
    c₁ = (0.01·peak)² and c₂ = (0.03·peak)². As in `psnr`, `image` is first clipped to [0, peak].

    Parameters
    ----------
    truth, image : (..., height, width)
        Real.
    peak : float
        The value of white.
    window : int
        The side of a window in pixels.

    Returns
    -------
    float or (...)
    """
    truth, image = _in_units_of_peak(truth, image, peak)
    window = whole_number(window, "the window", high=min(truth.shape[-2:]))

    def local_mean(values: Array) -> Array:
        for axis in _PIXELS:
            values = sliding_window_view(values, window, axis=axis).mean(axis=-1)
        return values

    mean_truth, mean_image = local_mean(truth), local_mean(image)
    product, squares = mean_truth * mean_image, mean_truth**2 + mean_image**2
    covariance = local_mean(truth * image) - product
    variances = local_mean(truth**2 + image**2) - squares
    c1, c2 = 0.01**2, 0.03**2
    similarity = (2 * product + c1) * (2 * covariance + c2) / ((squares + c1) * (variances + c2))
    return _scores(similarity.mean(axis=_PIXELS))


def _comparable(truth: ArrayLike, image: ArrayLike) -> tuple[Array, Array]:
    truth, image = finite_array(truth, "the truth"), finite_array(image, "the image")
    one_truth = truth.shape == image.shape[-2:]
    if truth.ndim < 2 or not (one_truth or truth.shape == image.shape):
        raise InputError(
            f"Expected a truth and an image of one shape (..., height, width), found "
            f"{truth.shape} and {image.shape}. Reshape or resize one of them."
        )
    return truth, image


def _in_units_of_peak(truth: ArrayLike, image: ArrayLike, peak: float) -> tuple[Array, Array]:
    truth, image = _comparable(truth, image)
    if np.iscomplexobj(truth) or np.iscomplexobj(image):
        raise InputError("Expected real images, found complex ones. Use snr, or compare abs().")
    peak = positive_number(peak, "the peak")
    return truth / peak, np.clip(image / peak, 0, 1)


def _scores(values: Array) -> float | Array:
    return float(values) if values.ndim == 0 else values
