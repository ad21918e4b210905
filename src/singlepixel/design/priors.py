"""Priors to design for: fitted to training images, or smooth where there are none."""

import numpy as np
from scipy.linalg import toeplitz

from singlepixel.compute import eigh
from singlepixel.errors import Array
from singlepixel.patterns.prior import Prior
from singlepixel.solvers.cosine import dct, idct

MAX_RANK = 1024
_SHARES = np.geomspace(1e-3, 0.99, 16)
# A scene without training images lies in [0, 1], about this mean and with this deviation.
_MEAN, _DEVIATION = 0.5, 0.25
_REACH = 0.15  # the length over which it is correlated, as a share of its size
_BANDS = 4


def fit_prior(samples: Array, image_count: int) -> Prior:
    """The mean and covariance of real `samples` (count, height, width).

    A small set spans only a part of what its kind of scene can be. So its covariance is blended
    with its own cosine spectrum, by the share that best predicts each sample from the others.
    """
    count, shape = len(samples), samples.shape[1:]
    mean = samples.mean(axis=0)
    white = dct(dct(samples - mean, 1), 2).reshape(count, -1)
    spectrum = np.einsum("ij,ij->j", white, white) / count
    spectrum += 1e-9 * (spectrum.mean() or 1)
    white /= np.sqrt(spectrum * count)
    wide = count < white.shape[1]
    power, vectors = eigh(white @ white.T if wide else white.T @ white)
    power, vectors = power[::-1].clip(0), vectors[:, ::-1]
    scores = vectors * np.sqrt(power) if wide else white[:: 1 + count // 2000] @ vectors
    share = _best_share(power, scores**2, count, white.shape[1])
    rank = min(MAX_RANK, max(np.count_nonzero(power > 0.01 * share), 1))
    kept = vectors[:, :rank].T @ white if wide else (vectors * np.sqrt(power))[:, :rank].T
    kept *= np.sqrt(1 - share)
    left = spectrum * (1 - (kept**2).sum(axis=0))
    components = idct(idct((kept * np.sqrt(spectrum)).reshape(-1, *shape), 1), 2)
    return Prior(mean, components.astype(np.float32), left.reshape(shape), image_count)


def _best_share(power: Array, energies: Array, count: int, pixels: int) -> float:
    """The a in (1 − a)·S + a·I with the best leave-one-out likelihood, by Sherman and Morrison."""
    blended = np.outer(power, 1 - _SHARES) + _SHARES
    distance = energies @ (1 / blended) * count / (count - 1)
    rest = np.maximum(1 - (1 - _SHARES) * distance, 1e-12)
    volume = np.log(blended).sum(axis=0) + (pixels - len(power)) * np.log(_SHARES)
    misfit = np.log(rest) + distance / rest * count**2 / (count - 1)
    return float(_SHARES[np.argmin(volume + misfit.mean(axis=0))])


def smooth_covariance(shape: tuple[int, int]) -> Array:
    """E[xxᵀ] of a scene like a photograph, whose correlation falls exponentially with distance."""
    down, across = np.arange(shape[0]), np.arange(shape[1])
    distance = np.hypot(down[:, None], across) / (_REACH * max(shape))
    table = _MEAN**2 + _DEVIATION**2 * np.exp(-distance)
    moments = table[toeplitz(down)[:, None, :, None], toeplitz(across)[None, :, None, :]]
    return moments.reshape(table.size, table.size)


def smooth_bands(shape: tuple[int, int]) -> tuple[Array, Array]:
    """`column_bands` for a scene that optics have smoothed: a Matérn spectrum, (c + k²)^−2."""
    height, width = shape
    down, across = np.fft.fftfreq(4 * height), np.arange(width) / (2 * width)
    corner = 1 / (2 * np.pi * _REACH * max(shape))
    spectrum = (corner**2 + down**2 + across[:, None] ** 2) ** -2.0
    lags = np.fft.ifft(spectrum * _DEVIATION**2 / spectrum.mean()).real[:, :height]
    lags[0] += _MEAN**2 * width
    bands = _bands(width)
    return np.array([toeplitz(lags[band].mean(axis=0)) for band in bands]), _sizes(bands)


def column_bands(images: Array) -> tuple[Array, Array]:
    """E[xxᵀ] of a column in each band of frequencies along the scan, and each band's size.

    After a cosine transform along the scan the columns are nearly independent, and the slow ones
    stand far higher above the noise than the fast ones.
    """
    columns = dct(images, 2).mT
    bands, moments = _bands(images.shape[2]), []
    for band in bands:
        samples = columns[:, band].reshape(-1, images.shape[1])
        moments.append((samples.conj().T @ samples).real / len(samples))
    return np.array(moments), _sizes(bands)


def _bands(width: int) -> list[Array]:
    edges = np.unique(np.rint(width * 0.4 ** np.arange(1, _BANDS)).astype(int))
    return np.split(np.arange(width), edges[edges > 0])


def _sizes(bands: list[Array]) -> Array:
    return np.array([len(band) for band in bands], float)
