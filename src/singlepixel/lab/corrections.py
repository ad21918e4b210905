"""Corrections of raw readings: a dark offset, source drift, and dropped or saturated readings.

Each is made only where the readings show it clearly, so faultless readings pass unchanged.
"""

from dataclasses import dataclass, field

import numpy as np

from singlepixel.errors import Array
from singlepixel.lab.drift import fit_trend, reference_gain, scatter
from singlepixel.lab.offset import OffsetEstimator
from singlepixel.lab.witnesses import Witnesses
from singlepixel.solvers.system import System


@dataclass
class Corrected:
    """A batch of readings, (batch, frames, ...), and what was done to them."""

    readings: Array
    missing: Array  # readings to leave out
    gain: Array | None = None  # what they were divided by
    report: dict[str, Array] = field(default_factory=dict)
    variances: Array | None = None  # of the coefficients, where they are known

    def merged(self, chosen: Array, part: "Corrected") -> "Corrected":
        """This uncorrected batch, with `part` in the place of the images `chosen`."""
        readings, missing = self.readings.copy(), self.missing.copy()
        readings[chosen], missing[chosen] = part.readings, part.missing
        gain = None
        if part.gain is not None:
            gain = np.ones(readings.shape)
            gain[chosen] = part.gain
        for name, own in self.report.items():
            own[chosen] = part.report[name]
        return Corrected(readings, missing, gain, self.report)


class Corrector:
    """Without `automatic`, only what the user gives is used: a `saturation` or dark level, or a
    reference detector. Without `with_prior`, nothing is diagonalised."""

    def __init__(
        self,
        system: System,
        *,
        saturation: float | None,
        automatic: bool,
        with_prior: bool,
    ) -> None:
        self._system, self._saturation = system, saturation
        self._seen = Witnesses(system.patterns)
        self._automatic = automatic and self._seen.any
        self._fit_offset = automatic and with_prior and self._seen.hides_offset

    def __call__(
        self, readings: Array, missing: Array, dark: Array | None, reference: Array | None
    ) -> Corrected:
        automatic = self._automatic and not np.iscomplexobj(readings)
        if dark is not None or reference is not None or self._saturation is not None:
            return self._examine(readings, missing, dark, reference, automatic)
        if not automatic:
            return Corrected(readings, missing)
        count = len(readings)
        faults = {name: np.zeros(readings.shape, bool) for name in ("dropped", "saturated")}
        whole = Corrected(
            readings, missing, None, {"offset": np.zeros(count), "drift": np.zeros(count)} | faults
        )
        sound = self._seen.sound(readings) & ~missing.any(axis=1)
        if self._fit_offset and sound.any():
            estimator, flat = self._system.derived(OffsetEstimator), np.ones((1, readings.shape[1]))
            sound[sound] = estimator(readings[sound], flat)[:, 0] == 0
        if sound.all():
            return whole
        return whole.merged(
            ~sound, self._examine(readings[~sound], missing[~sound], None, None, True)
        )

    def _examine(
        self,
        readings: Array,
        missing: Array,
        dark: Array | None,
        reference: Array | None,
        automatic: bool,
    ) -> Corrected:
        seen, count = self._seen, len(readings)
        saturated = np.zeros(readings.shape, bool)
        if self._saturation is not None:
            saturated = np.abs(readings) >= self._saturation
        elif automatic:
            saturated = seen.piled_up(readings)
        fit_offset = self._fit_offset and dark is None
        if dark is None:
            dark = seen.dark_level(readings, missing) if automatic else np.zeros(count)
            if automatic and seen.steps == 1 and not seen.dark_frames.any() and seen.all_on[0]:
                dark = np.array(list(map(seen.all_on_excess, readings, missing | saturated)))
                saturated[:, 0] |= dark * np.sign(readings[:, 0]) > 0.5 * np.abs(readings[:, 0])
                dark[saturated[:, 0]] = 0
        levels = np.ascontiguousarray((readings.T - dark).T)
        gain, dropped = np.ones(readings.shape), np.zeros(readings.shape, bool)
        if reference is not None:
            dropped = (0.1 * np.median(reference.reshape(count, -1), axis=1) > reference.T).T
            for i in range(count):
                gain[i] = self._from_reference(reference[i], dropped[i], levels[i], automatic)
            levels = levels / gain
        missing = missing | saturated | dropped
        if automatic:
            for i in range(count):
                self._mend(levels[i], gain[i], dropped[i], saturated[i], missing[i], reference)
            if fit_offset:
                dark = dark + self._remove_offset(levels, gain, missing, reference is None)
        flat = gain.reshape(count, -1)
        drift = 1 - flat.min(axis=1) / flat.max(axis=1)
        report = {"offset": dark, "drift": drift, "dropped": dropped, "saturated": saturated}
        return Corrected(levels, missing, gain if drift.any() else None, report)

    def _from_reference(self, reference: Array, dark: Array, levels: Array, compare: bool) -> Array:
        lit = np.where(dark, np.median(reference), reference)
        if reference.ndim > 1:  # a scan's order in time is not known
            return lit / np.median(lit)
        return reference_gain(lit, self._seen.steady(levels) if compare else None)

    def _mend(
        self,
        levels: Array,
        gain: Array,
        dropped: Array,
        saturated: Array,
        missing: Array,
        reference: Array | None,
    ) -> None:
        """Undo one image's drift and find its faulty readings, all in place."""
        seen, steps = self._seen, self._seen.steps
        lost = missing.reshape(-1, steps).any(axis=1)
        steady = seen.steady(levels)
        series, usable = (levels, seen.repeated & ~missing) if steady is None else (steady, ~lost)
        sign = np.sign(np.median(series[usable])) if np.count_nonzero(usable) >= 4 else 0
        if not sign:
            return
        times, frames = np.linspace(-1, 1, len(series)), np.linspace(-1, 1, len(levels))
        trend, is_drift = fit_trend(times[usable], sign * series[usable], frames)
        if trend.min() <= 0:
            return
        if is_drift and reference is None:
            gain[:] = trend / trend[0]
            levels /= gain
            trend[:] = trend[0]
        if (steady := seen.steady(levels)) is None:
            return
        expected = sign * trend[::steps]
        deviation = steady / expected - 1
        spread = scatter(deviation[~lost])
        low = seen.too_low(deviation, spread) & ~lost
        if steps == 1:
            dropped |= low
            missing |= low
            lost = seen.all_on & missing  # the others tell what the all-on frame read
            levels[lost], missing[lost] = expected[lost], False
        else:
            self._mend_steps(levels, expected, spread, low, dropped, saturated, missing)

    def _mend_steps(
        self,
        levels: Array,
        expected: Array,
        spread: float,
        low: Array,
        *masks: Array,
    ) -> None:
        """Blame a frame in each pattern whose sum is too low, and save the strong patterns."""
        seen = self._seen
        shares = levels.reshape(len(low), -1) / expected[:, None]
        dropped, saturated, missing = (mask.reshape(shares.shape) for mask in masks)
        # A clipped reading is the largest of the run, and its pattern's sum falls short.
        top = shares * np.abs(expected[:, None]) >= np.abs(levels).max() * (1 - 1e-9)
        if (
            self._saturation is None
            and np.count_nonzero(low & seen.all_on)
            and top[seen.all_on].any()
        ):
            saturated |= top & (shares > 0.55) & low[:, None]
        low &= ~saturated.any(axis=1)
        darkest = (shares < 0.1) | (shares == shares.min(axis=1, keepdims=True))
        dropped |= low[:, None] & darkest
        missing |= dropped | saturated
        for at in np.flatnonzero(missing.any(axis=1)):
            rest = 1 - shares[at, ~missing[at]].sum()
            if seen.all_on[at]:  # its readings are known from the other patterns' sums
                shares[at] = seen.all_on_shares
            elif seen.steps == 2 and missing[at].sum() == 1 and abs(rest - 0.5) > 5 * spread:
                shares[at, missing[at]] = rest  # the other reading of the pair serves alone
            else:
                continue
            levels.reshape(shares.shape)[at], missing[at] = shares[at] * expected[at], False

    def _remove_offset(self, levels: Array, gain: Array, missing: Array, refit: bool) -> Array:
        """Remove dense patterns' offset in place, and with `refit` what is left of any drift."""
        offset, ones = np.zeros(len(levels)), np.ones((1, levels.shape[1]))
        plain = ~missing.any(axis=1) & (gain == 1).all(axis=1)
        if plain.any():
            offset[plain] = self._system.derived(OffsetEstimator)(levels[plain], ones)[:, 0]
            levels[plain] -= offset[plain, None]
        for i in np.flatnonzero(~plain & ((~missing).sum(axis=1) >= 64)):
            kept = ~missing[i]
            system = self._system if kept.all() else System(self._system.patterns[kept])
            bends = np.polynomial.legendre.legvander(np.linspace(-1, 1, len(kept)), 5).T[1:]
            bends = (bends - bends[:, :1])[: 5 if refit and np.ptp(gain[i]) else 0]
            unit = np.abs(levels[i]).mean() + 1e-150
            faults = np.vstack([1 / gain[i], levels[i] / unit * bends])
            amounts = system.derived(OffsetEstimator)(levels[i, kept][None], faults[:, kept])[0]
            levels[i] -= amounts @ faults
            gain[i] /= 1 - amounts[1:] @ bends / unit
            offset[i] = amounts[0]
        return offset
