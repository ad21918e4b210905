"""The readings that a rig would record."""

from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from singlepixel.errors import Array, InputError, finite_array, positive_number, require_memory
from singlepixel.patterns.codings import ReferenceSteps
from singlepixel.patterns.patterns import Patterns
from singlepixel.progress import track
from singlepixel.solvers.readings import broadcast_noise

if TYPE_CHECKING:
    from singlepixel.lab.scan.faults import ScanFaults

MAX_DITHERED = 2**32  # pixels of all frames together
_PIXELS_AT_ONCE = 2**18


def simulate(
    scene: ArrayLike,
    patterns: Patterns,
    *,
    snr_db: float | None = None,
    noise_std: ArrayLike | None = None,
    photons: float | None = None,
    faults: "ScanFaults | None" = None,
    seed: int | None = None,
) -> Array:
    """One reading for each frame shown, with at most one kind of noise.

    Parameters
    ----------
    scene : (..., height, width)
        Real or complex. Complex readings get circular complex noise. With phase steps the
        readings are the real intensities |R + y·e^iφ|²/2R, for a reference beam R = Σ|scene|.
    snr_db : float, optional
        Each image's mean |reading|² over the variance of Gaussian noise, in dB.
    noise_std : float or array, optional
        The deviation of Gaussian noise on one reading, √E|n|².
    photons : float, optional
        The expected count for an all-on frame. The readings are then Poisson counts.
    faults : ScanFaults, optional
        For a scan: gain and phase errors, backlash, leakage and so on.

    Returns
    -------
    readings : (..., frames), or (..., frames, columns) for a scan

    Examples
    --------
    >>> import singlepixel as spx
    >>> simulate([[1, 2], [3, 4]], spx.hadamard((2, 2), count=2))
    array([10.,  0.,  4.,  6.])
    """
    images = finite_array(scene, "the scene")
    if images.shape[-2:] != patterns.shape:
        raise InputError(
            f"Expected a scene of shape {patterns.shape}, as the patterns have, found "
            f"{images.shape}. Resize the scene, or make patterns of its size."
        )
    if sum(level is not None for level in (snr_db, noise_std, photons)) > 1:
        raise InputError("Expected at most one of snr_db, noise_std and photons. Keep one.")
    batch = images.shape[:-2]
    size = 48 * np.prod((*batch, *patterns.readings_shape), dtype=float)
    require_memory(size, "Simulating these scenes", "Pass fewer at a time.")
    if faults is not None:
        readings = faults.record(images, patterns)
    elif patterns.dithered:
        readings = _through_frames(images, patterns)
    else:
        readings = patterns.forward(images)
    totals = images.sum(axis=(-2, -1))
    if isinstance(patterns.coding, ReferenceSteps):
        reference = np.abs(images).sum(axis=(-2, -1))
        readings += _background(images, patterns, reference[..., None])
        totals = 2 * reference
    random = np.random.default_rng(seed)
    axes = tuple(range(len(batch), readings.ndim))
    if photons is not None:
        totals = np.expand_dims(totals, axes)
        return _count_photons(readings, totals, positive_number(photons, "photons"), random)
    if snr_db is not None:
        power = np.mean(np.abs(readings) ** 2, axis=axes, keepdims=True)
        deviation = np.sqrt(power) * 10 ** (-finite_array(snr_db, "snr_db") / 20)
    elif noise_std is not None:
        deviation = finite_array(broadcast_noise(noise_std, batch, readings.shape), "noise_std")
    else:
        return readings
    if not np.iscomplexobj(readings):
        return readings + deviation * random.standard_normal(readings.shape)
    # Drawn in pairs, or with the seed of Gaussian masks the noise would be those masks.
    return readings + deviation * (random.normal(0, 0.5**0.5, (*readings.shape, 2)) @ [1, 1j])


def _through_frames(images: Array, patterns: Patterns) -> Array:
    """The readings of frames that no fast transform gives."""
    pixels = patterns.operator.pixels
    if patterns.frame_count * pixels > MAX_DITHERED:
        raise InputError(
            f"Expected at most {MAX_DITHERED:,} pixels in all the dithered frames of a simulation, "
            f"found {patterns.frame_count * pixels:,}. Use fewer patterns, or grey ones."
        )
    size = max(_PIXELS_AT_ONCE // pixels, 1)
    pieces = [
        np.tensordot(images, patterns[start : start + size].frames(), ((-2, -1), (1, 2)))
        for start in track(range(0, len(patterns), size), "Frames")
    ]
    return np.concatenate(pieces, axis=-1)


def _background(images: Array, patterns: Patterns, reference: Array) -> Array:
    """The part of |R + y·e^iφ|²/2R that does not change with φ."""
    ratio = np.abs(patterns.operator.forward(images)) / np.where(reference > 0, reference, np.inf)
    return np.repeat(reference * (1 + ratio**2) / 2, patterns.coding.frames_per_pattern, axis=-1)


def _count_photons(
    readings: Array, totals: Array, photons: float, random: np.random.Generator
) -> Array:
    if np.iscomplexobj(readings) or readings.min() < -1e-9 * np.abs(readings).max():
        raise InputError(
            "Expected real, non-negative readings for photon noise, but the scene or the frames "
            "are signed or complex. Use the `pairs` or `plain` coding, or Gaussian noise."
        )
    expected = readings.clip(0) * photons / np.where(totals > 0, totals, np.inf)
    if expected.max() > 1e18:
        raise InputError(f"Expected at most 1e18 photons a reading, found {expected.max():.3g}.")
    return random.poisson(expected).astype(float)
