"""Gains, phases and shifts by maximum evidence, in turn with the scene's prior.

Each kind of fault has a Gaussian prior whose variance is fitted too, and is zero unless the
readings clearly ask for it. So a faultless scan passes unchanged.
"""

from collections.abc import Collection
from dataclasses import replace

import numpy as np

from singlepixel.errors import Array
from singlepixel.lab.scan.linearised import Linearised
from singlepixel.lab.scan.redundancy import contradicts
from singlepixel.lab.scan.rig import Rig
from singlepixel.solvers.base import Data
from singlepixel.solvers.gaussian import FittedPrior, fit_prior
from singlepixel.solvers.system import System
from singlepixel.solvers.tv import Tv

_ROUNDS = 15
_MOST_GAIN = 0.3  # the largest deviation that is believed without a check
# The log evidence from which a kind of fault is believed.
_CLEAR = {"gain": 5, "phase": 5, "backlash": 5, "jitter": 12}


def fit_rig(
    system: System, readings: Array, missing: Array, start: Rig, kinds: Collection[str]
) -> tuple[Rig, Array]:
    """`start` with the further faults that (masks, columns) show, and the readings without them.

    Readings that are `missing`, or that a shift took out of the scan, are predicted from the rest.
    `kinds` are those to look for, of "gain", "phase", "backlash" and "jitter".
    """
    rig, ideal = _by_evidence(system, readings, missing, start, kinds)
    if np.array_equal(rig.gains, start.gains):
        return rig, ideal
    found = rig.gains / start.gains
    plain = ideal * found[:, None]
    if contradicts(system.operator.rows(), plain):
        return rig, ideal
    if np.std(found) < _MOST_GAIN and _clutter(system, ideal) < _clutter(system, plain):
        return rig, ideal
    # The gains only made a sharp scene look more like the smooth prior.
    return _by_evidence(
        system, readings, missing, start, [k for k in kinds if k not in ("gain", "phase")]
    )


def _clutter(system: System, readings: Array) -> float:
    """A measure of the `tv` image that faint stripes raise, and a few strong edges hardly do."""
    image = Tv()(Data(system, readings[None], readings[None])).image[0]
    steps = np.hypot(*(np.abs(np.diff(image, axis=k, append=image.take([-1], k))) for k in (0, 1)))
    return float(np.sqrt(steps).mean())


def _by_evidence(
    system: System, readings: Array, missing: Array, start: Rig, kinds: Collection[str]
) -> tuple[Rig, Array]:
    count, width = readings.shape
    masks = system.operator.rows()
    rig, theta, believed = start, None, set[str]()
    ideal = rig.undo(readings)
    faults = np.zeros(0)
    for _ in range(_ROUNDS):
        unknown = rig.outside(width) | rig.move(missing)
        data = Data(system, ideal[None], ideal[None])
        prior = fit_prior(data) if theta is None else FittedPrior(data, theta)
        theta = prior.theta
        model = Linearised(prior, system, ideal, unknown, kinds)
        faults = faults if faults.size else np.zeros(len(model.gradient))
        target = model.curvature @ faults - model.gradient

        if not believed >= (usual := set(kinds) - {"jitter"}):
            variances = model.best_variances(target, usual | believed)
            support = {kind: model.support(kind, target, variances) for kind in usual - believed}
            believed |= {kind for kind, own in support.items() if own > _CLEAR[kind]} - {"gain"}
            # Objects on black mimic gain errors under a stationary prior, so those need a witness.
            if support.get("gain", 0) > 0 and (
                "phase" in believed
                or contradicts(masks, ideal[:, ~unknown.any(axis=0)])
                or (
                    count >= 16
                    and support["gain"] > _CLEAR["gain"]
                    and model.agreement("gain", variances) > 3
                )
            ):
                believed.add("gain")

        step = model.posterior(target, model.best_variances(target, believed)).mean - faults
        faults = faults + step
        if believed:
            logs, shifts = model.per_mask(faults)
            rig = replace(start, gains=start.gains * np.exp(logs), shifts=start.shifts + shifts)
        ideal = np.where(unknown, model.filled(step), rig.undo(readings))
        if step @ model.curvature @ step + model.filling > 0.2 * count:
            continue
        # A shift for each mask can imitate much else, so it is the last resort.
        if "jitter" in believed or "jitter" not in kinds:
            break
        variances = model.best_variances(target, believed | {"jitter"})
        if model.support("jitter", target, variances) < _CLEAR["jitter"]:
            break
        believed.add("jitter")
    return rig, ideal
