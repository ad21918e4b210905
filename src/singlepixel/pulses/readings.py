"""From one pulse for each mask and position to complex readings."""

from dataclasses import dataclass
from math import prod

import numpy as np
from numpy.typing import ArrayLike

from singlepixel.errors import Array
from singlepixel.patterns.patterns import Patterns
from singlepixel.progress import track
from singlepixel.pulses.ordering import pulse_places
from singlepixel.pulses.records import PulseFormat
from singlepixel.pulses.references import References, require_alike
from singlepixel.pulses.sources import Source, open_pulses
from singlepixel.pulses.spectra import Window, transform


@dataclass(frozen=True)
class PulseReadings:
    """Complex readings at some frequencies.

    Attributes
    ----------
    readings : (frequencies, masks, columns), or (frequencies, frames)
    frequencies : (frequencies,)
        In THz.
    referenced : bool
        Whether they were divided by a reference, so that their images are transmissions.
    """

    readings: Array
    frequencies: Array
    referenced: bool

    def describe(self) -> dict[str, str]:
        """Lines of text by their labels."""
        return {
            "readings": "×".join(map(str, self.readings.shape)) + ", complex",
            "frequencies": ", ".join(f"{each:g}" for each in self.frequencies) + " THz",
            "reference": "divided out"
            if self.referenced
            else "none, so the images carry the pulse's own amplitude and phase. Pass "
            "--reference, or an empty scan's readings to `reconstruct --flat`.",
        }


def to_readings(
    source: Source,
    patterns: Patterns,
    *,
    frequencies: ArrayLike | None = None,
    reference: Source | None = None,
    window: Window | None = None,
    form: PulseFormat | None = None,
) -> PulseReadings:
    """Window each pulse, transform it, and divide it by the reference pulse.

    Parameters
    ----------
    source : path or Pulses
        One pulse for each frame, or for each mask and position of a scan: dotTHz, NPY, NPZ, MAT,
        HDF5, a text table, or a folder with a file for each pulse.
    patterns : Patterns
    frequencies : (count,), optional
        In THz. By default up to five round ones at which the reference is strong.
    reference : path, str or Pulses, optional
        The pulse with no mask and no sample: another source, or its name in this one. By default
        it is whatever the source calls "ref" or "reference". The ratio is multiplied by the count
        of pixels that this pulse passes, so that an empty pixel is 1 in the image.
    window : Window, optional
    form : PulseFormat, optional
        What to assume about the file.

    Examples
    --------
    >>> import singlepixel as spx
    >>> masks = spx.Patterns.from_scan_masks([[1, 0], [1, 1]], columns=3)
    >>> empty = spx.pulses.simulate(None, masks)
    >>> abs(to_readings(empty, masks, frequencies=[1.0]).readings).round(3)
    array([[[1., 1., 1.],
            [2., 2., 2.]]])
    """
    form, window = form or PulseFormat(), window or Window()
    with open_pulses(source, reference, form, prod(patterns.readings_shape)) as recording:
        samples = recording.samples
        places = pulse_places(samples, patterns, form)
        references = References(samples, recording.references, window)
        chosen = references.band(samples[0]).choose(frequencies)
        spectra, divisors = [], []
        for each in track(samples, "Measurements"):
            spectra.append(transform(each, chosen, window).values)
            if references.exist:
                divisors.append(references.spectrum(each, chosen).values)
    values = np.array(spectra)
    if divisors:
        require_alike(np.array(divisors))
        values *= open_pixels(patterns) / np.array(divisors)[:, None]
    return PulseReadings(values.reshape(-1, len(chosen)).T[:, places], chosen, references.exist)


def open_pixels(patterns: Patterns) -> int:
    """How many pixels a pulse passes where there is no mask."""
    return patterns.shape[0] if patterns.kind == "scan" else prod(patterns.shape)
