"""`auto`: a blend of methods, in the shares that best predict held-back readings.

The methods err in different ways, so their blend is often better than each. A first blend of
the quick ones is the start for `patch`, which then joins them in the last blend.
"""

from dataclasses import dataclass, field, replace

import numpy as np

from singlepixel.errors import Array
from singlepixel.progress import track
from singlepixel.solvers.base import Data, Estimate, Solver
from singlepixel.solvers.confinement import confine
from singlepixel.solvers.fista import Fista
from singlepixel.solvers.gaussian import Gaussian, fit_prior
from singlepixel.solvers.patch import Patch
from singlepixel.solvers.readings import pair_noise
from singlepixel.solvers.system import System
from singlepixel.solvers.trained_prior import TrainedPrior
from singlepixel.solvers.tv import Tv
from singlepixel.solvers.validation import (
    Folds,
    best_shares,
    choosing_folds,
    r_squared,
    spread_folds,
    verdict,
)

Named = dict[str, Array]

_USUAL = {"gaussian": 0.15, "tv": 0.2, "patch": 0.65, "trained-prior": 1.0}


def _mix(shares: Named, arrays: Named) -> Array:
    return np.sum([(own.T * shares[n]).T for n, own in arrays.items() if n in shares], axis=0)


class Plan:
    """What the readings of one batch say about how to reconstruct it, and how far to trust that.

    A plan made from one image also serves later batches.
    """

    def __init__(self, data: Data) -> None:
        self.priors = [fit_prior(single) for single in data.singles()]
        self._system, self._given = data.system, data.given_noise
        self._noise = data.noise
        if not data.noise_is_certain:
            ceiling = 1.5 * pair_noise(data.readings, data.system.patterns)[0]
            fitted = np.array([prior.noise for prior in self.priors])
            if data.system.operator.kind == "scan":  # two estimates that agree beat either
                agree = (fitted < data.noise) & (data.noise < 1.4 * fitted)
                fitted = np.where(agree, np.sqrt(fitted) * np.sqrt(data.noise), fitted)
            self._noise = np.minimum(fitted, ceiling)
        whole = np.ones(len(self.priors))
        self._trained = data.system.patterns.prior is not None
        self._start = (
            {"trained-prior": whole} if self._trained else {"gaussian": whole / 2, "tv": whole / 2}
        )
        self._final = self._start
        self.trust: Named = {}
        if (folds := data.system.derived(choosing_folds)).systems:
            self._validate(data, folds)

    def _estimate(self, name: str, data: Data, images: Named) -> Estimate:
        """One candidate's answer. `patch` starts from the others' `images`."""
        if name in ("fista", "trained-prior"):
            # These fit the noise themselves: a sparse scene looks like noise to the others.
            solver = (
                Fista(tolerance=3e-3, max_iterations=300) if name == "fista" else TrainedPrior()
            )
            given = None if self._given is None else np.broadcast_to(self._given, len(data.values))
            return solver(data.with_noise(given))
        if name == "gaussian":
            pairs = zip(
                self.priors, data.singles() if len(self.priors) > 1 else [data], strict=True
            )
            whole = Estimate.join([prior.estimate(own, std=False) for prior, own in pairs])
            return replace(whole, image=confine(data, whole.image))
        if name == "patch":
            # A start that is not TV's has few steps to smooth away, and much to lose.
            sharp = self._start["tv"] + self._start.get("tv-nonnegative", 0)
            strength = 0.22 ** np.clip(1 - sharp / 0.6, 0, 1)
            steps = Patch.iterations if data.system is self._system else 8  # a trial needs fewer
            return Patch(iterations=steps).refine(
                data, _mix(self._start, images), strength=strength
            )
        return Tv(nonnegative=name == "tv-nonnegative")(data)

    def _hopeless(self, name: str, images: Named) -> bool:
        """Whether a candidate would only cost time on a large image. Small ones try them all."""
        operator = self._system.operator
        if operator.pixels < {"transform": 2**15, "scan": 2**14, "dense": np.inf}[operator.kind]:
            return False
        if name == "gaussian" and operator.kind == "transform":
            return not any(prior.is_smooth_or_noisy for prior in self.priors)
        if name in ("tv-nonnegative", "fista"):  # these need a scene on black
            sample = np.abs(images["tv"][:, ::4, ::4])
            return bool(np.quantile(sample, 0.3) > 0.1 * sample.mean())
        return False

    def _validate(self, data: Data, folds: Folds) -> None:
        parts = folds.split(data.with_noise(self._noise))
        images: list[Named] = [{} for _ in parts]
        errors: Named = {}
        favoured: Named = {}
        names = ["gaussian", "tv", "fista", "patch"]
        if not np.iscomplexobj(data.values):
            names.insert(2, "tv-nonnegative")
        if self._trained:
            names.insert(0, "trained-prior")
            if data.system.operator.kind != "scan":  # a scan's prior knows single columns only
                favoured["trained-prior"] = np.ones(len(data.values), bool)
        for name in track(names, "Comparing methods"):
            if self._hopeless(name, images[0]):
                continue
            if name == "patch":
                self._start = best_shares(errors, _USUAL, favoured)
            estimates = [self._estimate(name, *own) for own in zip(parts, images, strict=True)]
            for own, estimate in zip(images, estimates, strict=True):
                own[name] = estimate.image
            errors[name] = folds.errors(data, [own[name] for own in images])
            if name == "fista":
                favoured[name] = np.mean([e.details["refitted"] for e in estimates], axis=0) > 0.5
        self._final = best_shares(errors, _USUAL, favoured)

        left = _mix(self._final, errors)
        if folds is not (folds := data.system.derived(spread_folds)):
            parts = folds.split(data.with_noise(self._noise))
            left = folds.errors(data, [self._blend(part)[0] for part in parts])
        detail = folds.detail(data)
        self.trust = {"r2": r_squared(left, detail)}
        if detail[0].size >= 24:  # fewer cannot tell a poor prediction from none
            self.trust["fits"] = verdict(left, detail)
            if data.system.field_of_view is not None:  # light from outside it spoils predictions
                self.trust["fits"] &= self.trust["r2"] > -0.2
        if not data.noise_is_certain:
            # Held-back readings carry the full noise, so it is no larger than their error.
            ceiling = np.sqrt(np.mean(np.abs(left.reshape(len(left), -1)) ** 2, axis=1))
            self._noise = np.minimum(self._noise, 1.2 * ceiling)

    def _blend(self, data: Data) -> tuple[Array, dict[str, Estimate]]:
        used = [name for name, share in self._final.items() if share.any()]
        if "patch" in used:
            used = [n for n in self._start if n in used or self._start[n].any()] + ["patch"]
        estimates: dict[str, Estimate] = {}
        images: Named = {}
        for name in track(used, "Blending"):
            estimates[name] = self._estimate(name, data, images)
            images[name] = estimates[name].image
        return _mix(self._final, images), estimates

    def run(self, data: Data) -> Estimate:
        count = len(data.values)
        if data.given_noise is None:
            data = data.with_noise(np.broadcast_to(self._noise, count))
        image, estimates = self._blend(data)
        blend: Named = {}
        for name, share in self._final.items():
            method = name.removesuffix("-nonnegative")
            blend[method] = blend.get(method, np.zeros(count)) + share
        return Estimate(
            image,
            all(estimate.converged for estimate in estimates.values()),
            self._std(data, estimates),
            {"blend": blend},
            data.noise,
        )

    def _std(self, data: Data, estimates: dict[str, Estimate]) -> Array | None:
        """A Gaussian prior's deviations, where that prior describes every image."""
        if np.min(self._start.get("trained-prior", 0)) >= 0.5:
            return estimates["trained-prior"].std if "trained-prior" in estimates else None
        if data.system.operator.kind != "scan" and np.min(self._start.get("gaussian", 0)) < 0.5:
            return None
        std = np.array([prior.std for prior in self.priors])
        return np.repeat(std, len(data.values) // len(std), axis=0)


@dataclass(kw_only=True, eq=False)
class Auto(Solver):
    keep_prior: bool = False
    _kept: Plan | None = field(default=None, init=False)

    @property
    def remembers(self) -> bool:
        return self.keep_prior and self._kept is None

    def prepare(self, system: System) -> None:
        Gaussian().prepare(system)
        for fold in system.derived(choosing_folds).systems + system.derived(spread_folds).systems:
            if system.operator.kind != "transform":  # there it is quick, and often not needed
                Gaussian().prepare_filter(fold)

    def __call__(self, data: Data) -> Estimate:
        kept = self._kept
        if kept is not None and kept.priors[0].complex_field == np.iscomplexobj(data.values):
            return kept.run(data)
        plan = Plan(data)
        if self.remembers and data.values.any():  # a dark frame teaches nothing
            self._kept = plan
        estimate = plan.run(data)
        estimate.details.update(plan.trust)
        return estimate
