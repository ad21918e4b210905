"""The transmission spectra of point measurements."""

import csv
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from singlepixel.errors import Array, InputError
from singlepixel.files.layouts import name_order
from singlepixel.files.writing import SEPARATORS
from singlepixel.pulses.records import PulseFormat, Pulses
from singlepixel.pulses.references import References
from singlepixel.pulses.sources import Source, open_pulses
from singlepixel.pulses.spectra import Window, transform
from singlepixel.store import FilePath, atomic_write

MOST_SPECTRA = 1000


@dataclass(frozen=True)
class Transmission:
    """The spectra of some samples, each divided by that of its reference.

    Attributes
    ----------
    frequencies : (frequencies,)
        In THz.
    values : (samples, frequencies), complex
        Of the field.
    phase : (samples, frequencies)
        In radians, unwrapped from zero frequency. A delay is positive.
    names : tuple of str
    """

    frequencies: Array
    values: Array
    phase: Array
    names: tuple[str, ...]

    def describe(self) -> dict[str, str]:
        """Lines of text by their labels."""
        low, high = self.frequencies.min(), self.frequencies.max()
        return {
            "spectra": ", ".join(self.names[:6]) + ", ..." * (len(self.names) > 6),
            "frequencies": f"{len(self.frequencies)}, from {low:.3g} to {high:.3g} THz",
        }

    def save(self, path: FilePath, *, overwrite: bool = False) -> None:
        """Write a ``.csv``, ``.tsv`` or ``.txt`` table of frequency, amplitudes and phases."""
        if (separator := SEPARATORS.get(Path(path).suffix.lower())) is None:
            raise InputError(
                f"Expected a name ending in {', '.join(SEPARATORS)} for a spectrum, found {path}. "
                "Change its suffix, or pass --patterns to make readings."
            )
        headings = [
            heading
            for name in self.names
            for heading in (f"Amplitude of {name}", f"Phase of {name} (rad)")
        ]
        pairs = np.stack([abs(self.values), self.phase], axis=1).reshape(len(headings), -1)
        with (
            atomic_write(path, overwrite=overwrite) as draft,
            draft.open("w", newline="", encoding="utf-8") as file,
        ):
            rows = np.vstack([self.frequencies, pairs]).T.tolist()
            csv.writer(file, delimiter=separator).writerows([["Frequency (THz)", *headings], *rows])


def transmission(
    source: Source,
    *,
    frequencies: ArrayLike | None = None,
    reference: Source | None = None,
    window: Window | None = None,
    form: PulseFormat | None = None,
) -> Transmission:
    """Divide the spectrum of each point measurement by that of its reference.

    Parameters
    ----------
    source, reference, window, form
        As in `to_readings`. A reference is needed.
    frequencies : (count,), optional
        In THz. By default those of the reference's FFT at which it stands clear of its noise.
    """
    window = window or Window()
    with open_pulses(source, reference, form or PulseFormat()) as recording:
        samples = sorted(recording.samples, key=lambda each: name_order(each.name))
        total = sum(each.count for each in samples)
        if total > MOST_SPECTRA or any(sum(s > 1 for s in each.shape) > 1 for each in samples):
            raise InputError(
                f"Expected a list of up to {MOST_SPECTRA} point measurements, found a scan of "
                f"{total} pulses. Pass its patterns with --patterns."
            )
        references = References(samples, recording.references, window)
        if not references.exist:
            raise InputError(
                f"Expected a reference pulse beside {samples[0].name!r}, found none. Pass "
                "--reference with its file or name, or --patterns if this is a scan."
            )
        bands = [references.band(each) for each in samples]
        coarsest = max(abs(each.step) for each in (*samples, *recording.references))
        grid = bands[0].span[bands[0].span < 0.5 / coarsest]
        if frequencies is None:
            kept = np.all([band.has_signal(grid) for band in bands], axis=0)
            chosen = grid[kept]
        else:
            chosen, *_ = [band.choose(frequencies) for band in bands]
        values, phases = [], []
        for each in samples:
            dense, phase = _unwrapped(each, references, grid, window)
            if frequencies is None:
                values.append(dense[:, kept])
            else:
                spectra = transform(each, chosen, window).values
                values.append(spectra / references.spectrum(each, chosen).values)
            phases += [np.interp(chosen, grid, row) for row in phase]
    ratios = np.concatenate(values)
    turns = np.round((np.array(phases) - np.angle(ratios)) / (2 * np.pi))
    names = tuple(name for each in samples for name in _names(each))
    return Transmission(chosen, ratios, np.angle(ratios) + 2 * np.pi * turns, names)


def _unwrapped(
    sample: Pulses, references: References, grid: Array, window: Window
) -> tuple[Array, Array]:
    """The ratios on a fine grid, and their phases with no turn lost."""
    spectra, reference = transform(sample, grid, window), references.spectrum(sample, grid)
    ratios = spectra.values / reference.values
    # Without the delay between the peaks, the phase changes slowly even where records start apart.
    delay = 2 * np.pi * grid * (spectra.arrival - reference.arrival)
    phases = np.unwrap(np.angle(ratios * np.exp(-1j * delay))) + delay
    for phase, weights in zip(phases, abs(spectra.values), strict=True):
        if len(grid) > 2 and weights.any():
            at_zero = np.polyfit(grid, phase, 1, w=(weights / weights.max()) ** 2)[1]
            phase -= 2 * np.pi * np.round(at_zero / (2 * np.pi))
    return ratios, phases


def _names(pulses: Pulses) -> list[str]:
    if pulses.count == 1:
        return [pulses.name]
    headings = pulses.values.headings
    if len(headings) == pulses.count and all(headings):
        return list(headings)
    return [f"{pulses.name} {number}" for number in range(pulses.count)]
