"""The faults of a scan rig, for the simulator."""

from dataclasses import dataclass, replace

import numpy as np
import scipy.fft

from singlepixel.errors import Array, InputError, finite_array, positive_number
from singlepixel.patterns.matrix import ScanOperator
from singlepixel.patterns.patterns import Patterns


@dataclass(frozen=True, kw_only=True)
class ScanFaults:
    """What a real rig does to a scan. Pass it to `simulate` as `faults`.

    Parameters
    ----------
    gain : float
        The deviation of each mask's gain from 1, such as 0.02.
    phase : float
        The deviation of each mask's phase, in degrees.
    backlash : float
        Every second mask sees the scene this many columns further to the right.
    back_and_forth : bool
        Every second mask is recorded from right to left.
    leakage : float
        The share of the field that passes where a mask is closed.
    blur : float
        The deviation of a Gaussian that softens the masks' edges, in rows.
    seed : int
        Of the gains and phases. One set of faults gives a sample and its reference the same ones.

    Examples
    --------
    >>> import singlepixel as spx
    >>> masks = spx.Patterns.from_scan_masks([[1], [1]], columns=3)
    >>> spx.simulate([[1, 2, 3]], masks, faults=ScanFaults(back_and_forth=True))
    array([[1., 2., 3.],
           [3., 2., 1.]])
    """

    gain: float = 0.0
    phase: float = 0.0
    backlash: float = 0.0
    back_and_forth: bool = False
    leakage: float = 0.0
    blur: float = 0.0
    seed: int | None = 0

    def __post_init__(self) -> None:
        for name in ("gain", "phase", "leakage", "blur"):
            positive_number(getattr(self, name), name, zero=True)
        finite_array(self.backlash, "backlash")

    def gains(self, count: int) -> Array:
        """The gain of each mask, which is complex if there are phase errors."""
        size, angle = np.random.default_rng(self.seed).standard_normal((count, 2)).T
        gains = 1 + self.gain * size
        return gains * np.exp(1j * np.radians(self.phase) * angle) if self.phase else gains

    def record(self, images: Array, patterns: Patterns) -> Array:
        """The noise-free readings of (..., height, width)."""
        require_scan(patterns, "scan faults")
        readings = as_built(patterns, self.leakage, self.blur).forward(images)
        if self.backlash:
            readings = shifted(readings, -self.backlash * (np.arange(len(patterns)) % 2))
        readings = readings * self.gains(len(patterns))[:, None]
        return turned(readings) if self.back_and_forth else readings


def require_scan(patterns: Patterns, what: str) -> None:
    if patterns.kind != "scan":
        raise InputError(f"Expected scan masks for {what}, found full frames. Leave that out.")


def as_built(patterns: Patterns, leakage: float, blur: float) -> Patterns:
    """The masks as the wave meets them: with soft edges, and never quite closed."""
    if not (
        positive_number(leakage, "leakage", zero=True) or positive_number(blur, "blur", zero=True)
    ):
        return patterns
    require_scan(patterns, "leakage and blur")
    if leakage >= 1 or positive_number(blur, "blur", zero=True) > patterns.shape[0]:
        raise InputError(
            f"Expected a leakage below 1 and a blur of at most {patterns.shape[0]} rows, found "
            f"{leakage} and {blur}. Give the leakage as a share, such as 0.02."
        )
    from scipy.ndimage import gaussian_filter1d

    operator = patterns.operator
    assert isinstance(operator, ScanOperator)
    masks = gaussian_filter1d(operator.matrix, blur, mode="nearest") if blur else operator.matrix
    built = ScanOperator(operator.shape, leakage + (1 - leakage) * masks, operator.rig)
    return replace(patterns, operator=built)


def turned(readings: Array) -> Array:
    """(..., masks, columns) with every second mask's columns in reverse."""
    result = np.array(readings)
    result[..., 1::2, :] = readings[..., 1::2, ::-1]
    return result


def shifted(readings: Array, shifts: Array, *, slope: bool = False) -> Array:
    """Each mask's readings at the columns c + shift, or their slope along the scan there.

    The readings are mirrored at their ends and interpolated by their cosine series.
    """
    width = readings.shape[-1]
    rate = 2j * np.pi * np.fft.fftfreq(2 * width)
    spectrum = scipy.fft.fft(np.concatenate([readings, readings[..., ::-1]], axis=-1))
    spectrum *= np.exp(shifts[:, None] * rate) * (rate if slope else 1)
    result = scipy.fft.ifft(spectrum)[..., :width]
    return result if np.iscomplexobj(readings) else result.real
