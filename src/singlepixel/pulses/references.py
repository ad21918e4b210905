"""The reference pulse by which a sample's spectra are divided."""

import numpy as np

from singlepixel.errors import Array, InputError
from singlepixel.pulses.records import Pulses
from singlepixel.pulses.spectra import Band, Spectra, Window, transform

_MOST_CHANGE = 0.2  # of a reference's amplitude between repeats; more is another mask or object


class References:
    """Gives each sample its own reference, or the mean of those that all samples share."""

    def __init__(self, samples: list[Pulses], shared: list[Pulses], window: Window) -> None:
        self._shared, self._window = shared, window
        self._known: dict[tuple[Window, bytes], Spectra] = {}
        bare = [each.name for each in samples if not (each.reference or shared)]
        if 0 < len(bare) < len(samples):
            raise InputError(
                f"Expected a reference for every pulse or for none, found none for {bare[0]!r}. "
                "Name one for all with --reference."
            )
        self.exist = not bare

    def band(self, sample: Pulses) -> Band:
        """Where a sample's reference has signal; without one, where the sample has."""
        pulses = sample.reference or (self._shared[0] if self._shared else sample)
        window = self._window_on(pulses, sample)
        return Band.of(pulses, window, is_reference=pulses is not sample)

    def spectrum(self, sample: Pulses, frequencies: Array) -> Spectra:
        """The reference's spectrum (frequencies,)."""
        if sample.reference:
            return self._mean([sample.reference], sample, frequencies)
        key = self._window_on(self._shared[0], sample), frequencies.tobytes()
        if key not in self._known:
            self._known[key] = self._mean(self._shared, sample, frequencies)
        return self._known[key]

    def _mean(self, references: list[Pulses], sample: Pulses, frequencies: Array) -> Spectra:
        found = [transform(r, frequencies, self._window_on(r, sample)) for r in references]
        values = np.concatenate([each.values for each in found])
        require_alike(values)
        return Spectra(values.mean(axis=0), found[0].arrival)

    def _window_on(self, reference: Pulses, sample: Pulses) -> Window:
        """A delay line that was moved to follow the pulse takes the window along."""
        return self._window.moved(reference.times.min() - sample.times.min())


def require_alike(spectra: Array) -> None:
    """Refuse references (count, frequencies) that are not repeats of one pulse."""
    strengths = np.linalg.norm(spectra, axis=1)
    if np.ptp(strengths) > _MOST_CHANGE * strengths.max():
        raise InputError(
            f"Expected the reference to be one pulse, with no mask and no sample, found "
            f"{len(spectra)} that differ by {np.ptp(strengths) / strengths.max():.0%}. Name one "
            "with --reference. If they are a scan without the sample, make readings of that too, "
            "and pass them to `singlepixel reconstruct --flat`."
        )
