"""From a real rig's scan to the readings that an ideal one would have given."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from singlepixel.compute import in_threads
from singlepixel.errors import Array, InputError, finite_array, whole_number
from singlepixel.lab.corrections import Corrected
from singlepixel.lab.scan.alignment import align
from singlepixel.lab.scan.beam import beam_gains
from singlepixel.lab.scan.fitting import fit_rig
from singlepixel.lab.scan.rig import Rig
from singlepixel.progress import track
from singlepixel.solvers.system import System

# The fit takes a time that grows as the cube of these counts, and says nothing below the last two.
MOST_MASKS, MOST_UNKNOWN, FEWEST_MASKS, FEWEST_COLUMNS = 400, 1200, 6, 16


class Straightened(NamedTuple):
    rig: Rig
    readings: Array
    missing: Array


@dataclass
class ScanCorrector:
    """What is None is found from the readings if `fit` is set, and else taken to be absent."""

    system: System
    fit: bool
    trust_first: bool  # whether a rig that proves faultless once is not examined again
    back_and_forth: bool | None = None
    backlash: float | None = None
    margins: int | Sequence[int] | None = None
    _faultless: bool = field(default=False, init=False)

    def __post_init__(self) -> None:
        width = self.system.operator.shape[1]
        if self.backlash is not None and abs(finite_array(self.backlash, "backlash")) > width / 2:
            raise InputError(
                f"Expected a backlash in columns, within ±{width / 2:g}, found {self.backlash}."
            )
        if self.margins is not None and not 0 < sum(self._margins) < width:
            raise InputError(
                f"Expected margins of 1 to {width - 1} columns in all, found {self.margins}."
            )

    @property
    def _margins(self) -> list[int]:
        sides = np.atleast_1d(np.asarray(self.margins, object))
        if sides.shape not in ((1,), (2,)):
            raise InputError(f"Expected margins as one number, or left and right, found {sides}.")
        return [whole_number(side, "a margin", 0) for side in (sides[0], sides[-1])]

    def __call__(
        self, scans: Corrected, flats: Array | None, index: Array
    ) -> tuple[Array | None, Array]:
        """Mend `scans` in place. Scan i has the empty beam `flats[index[i]]`, mended likewise."""
        count = len(scans.readings)
        if (
            (self._faultless or not self.fit)
            and flats is None
            and not (self.back_and_forth or self.backlash or self.margins)
        ):
            return flats, index

        def mend(i: int) -> Straightened:
            flat = None if flats is None else flats[index[i]]
            return self._straighten(scans.readings[i], scans.missing[i], flat)

        work = in_threads(mend, range(count))
        rigs, readings, missing = zip(
            *(next(work) for _ in track(range(count), "Scan faults")), strict=True
        )
        scans.readings, scans.missing = np.array(readings), np.array(missing)
        if scans.variances is not None:
            scans.variances = np.array(list(map(Rig.move, rigs, scans.variances)))
        scans.report |= {
            "mask_gains": np.array([rig.gains for rig in rigs]),
            "mask_shifts": np.array([rig.shifts for rig in rigs]),
            "back_and_forth": np.array([rig.back_and_forth for rig in rigs]),
        }
        if self.trust_first and scans.readings.any() and all(rig.is_ideal for rig in rigs):
            self._faultless = True
        if flats is None:
            return flats, index
        mended = np.array(list(map(self._straighten_flat, flats[index], rigs)))
        return (
            (mended[:1], 0 * index) if (mended == mended[0]).all() else (mended, np.arange(count))
        )

    def _straighten(self, readings: Array, missing: Array, flat: Array | None) -> Straightened:
        """One scan (masks, columns), with the same masks' readings of the empty beam if any."""
        masks, (count, width) = self.system.operator.rows(), readings.shape
        readings = self.system.reweighted(1.0 * ~missing).fill(readings[None])[0]
        fit = (
            self.fit
            and not self._faultless
            and count >= FEWEST_MASKS
            and width >= FEWEST_COLUMNS
            and readings.any()
        )
        turn, backlash = bool(self.back_and_forth), self.backlash or 0.0
        if fit:
            turn, backlash = align(masks, readings, self.back_and_forth, self.backlash)
        rig = Rig(np.ones(count), backlash * (np.arange(count) % 2), turn)
        if flat is not None:
            rig = self._with_gains(rig, flat, np.ones(width, bool))
        elif self.margins is not None:
            left, right = self._margins
            rig = self._with_gains(
                rig, readings, ~np.isin(range(width), range(left, width - right))
            )

        unknown = rig.outside(width) | rig.move(missing)
        if not fit or count > MOST_MASKS or np.count_nonzero(unknown) > MOST_UNKNOWN:
            return Straightened(rig, rig.undo(readings), unknown)
        kinds = ["gain", "phase"] if np.iscomplexobj(readings) else ["gain"]
        kinds += ["backlash", "jitter"] if self.backlash is None else []
        rig, readings = fit_rig(self.system, readings, missing, rig, kinds)
        return Straightened(rig, readings, rig.move(missing))

    def _with_gains(self, rig: Rig, readings: Array, empty: Array) -> Rig:
        """`rig` with the further gains that the `empty` columns show, which hold no sample."""
        seen = empty & ~rig.outside(len(empty)).any(axis=0)
        if not seen.any():
            return rig
        gains = beam_gains(self.system.operator.rows(), rig.undo(readings)[:, seen])
        return replace(rig, gains=rig.gains * gains)

    def _straighten_flat(self, flat: Array, rig: Rig) -> Array:
        """The empty beam's readings without the faults that were found in a scan.

        Plates may have sat differently in the two scans, so the beam's gains are looked at again.
        """
        rig = self._with_gains(rig, flat, np.ones(flat.shape[1], bool))
        if not rig.outside(flat.shape[1]).any():
            return rig.undo(flat)
        return fit_rig(self.system, flat, np.zeros(flat.shape, bool), rig, [])[1]
