"""Which cases the THz study runs, and what came of them."""

import json
from dataclasses import dataclass
from functools import cache, partial
from importlib.util import find_spec
from typing import Any

import numpy as np

from singlepixel.errors import Array
from singlepixel.scenes import thz_shapes
from singlepixel.studies.datasets import resized
from singlepixel.studies.runner import Outcome, Runner
from singlepixel.studies.thz import steps
from singlepixel.studies.thz.steps import LADDERS, RIVALS, Case

SHAPES = ("S0", "S1", "S2")
MASKS: dict[str, str | int] = {"Gaussian": "gaussian", "0/1, k = 2": 2, "0/1, k = 5": 5}
LAYOUTS = ("scan", "dense")
NAMES = {
    "bsbl": "BSBL-FM-MMV",
    "spgl1": "SPG-L1",
    "sl0": "SL0",
    "spg-group": "SPG-Group",
    "bzap": "BZAP",
    "spg-mmv": "SPG-MMV",
    "auto": "ours",
    "designed": "ours, designed masks",
}


@dataclass(frozen=True)
class Scale:
    """How much is run. `ratios` holds 0.7 and 0.8, and `sizes` holds `large`."""

    trials: int
    tuning_draws: int
    timed_trials: int
    sizes: tuple[int, ...] = (32, 64, 96, 128)
    dense_sizes: tuple[int, ...] = (16, 32, 48)
    ratios: tuple[float, ...] = (0.5, 0.6, 0.7, 0.8, 0.9)
    small: int = 64
    large: int = 128

    def synthetic(self, scene: str, ratio: float, masks: str | int = "gaussian") -> Case:
        return Case(scene, self.small, ratio, masks)

    @property
    def by_shape(self) -> dict[str, dict[float, Case]]:
        return {shape: {r: self.synthetic(shape, r) for r in self.ratios} for shape in SHAPES}

    @property
    def by_masks(self) -> dict[str, dict[str, Case]]:
        return {
            shape: {name: self.synthetic(shape, 0.7, masks) for name, masks in MASKS.items()}
            for shape in SHAPES[1:]
        }

    @property
    def at_speed_ratio(self) -> dict[str, Case]:
        return {shape: self.synthetic(shape, 0.8) for shape in SHAPES}

    @property
    def example(self) -> Case:
        return Case("real", self.small, 0.5, 5)

    @property
    def by_size(self) -> dict[int, Case]:
        return {size: Case("real", size, 0.7, 5) for size in self.sizes}

    @property
    def by_ratio(self) -> dict[float, Case]:
        return {ratio: Case("real", self.large, ratio, 5) for ratio in self.ratios}


@dataclass(frozen=True)
class Results:
    """Outcomes by (method, case). Timings are empty where they were put off."""

    scale: Scale
    rivals: tuple[str, ...]
    scenes: dict[Case, Array]
    options: dict[tuple[str, Case], dict[str, Any]]
    trials: dict[tuple[str, Case], Outcome]
    timings: dict[tuple[str, Case], Outcome]
    memory: dict[tuple[str, int], Outcome]
    layout_timings: dict[tuple[str, int], Outcome]

    @property
    def has_real(self) -> bool:
        return self.scale.example in self.scenes

    def snr(self, method: str, case: Case) -> Array:
        return self.trials[method, case]["snr"]

    def seconds(self, method: str, case: Case) -> Array:
        return self.timings[method, case]["seconds"]

    def best_rival(self, case: Case) -> str:
        return max(self.rivals, key=lambda rival: self.snr(rival, case).mean())

    def lead(self, case: Case) -> Array:
        """Trial by trial, the paper's method less the rival with the best mean."""
        return self.snr("bsbl", case) - self.snr(self.best_rival(case), case)


def measure(runner: Runner, real: Array | None, scale: Scale, seed: int) -> Results:
    @cache
    def scene(name: str, size: int) -> Array:
        if name in SHAPES:
            return thz_shapes(size, SHAPES.index(name))
        assert real is not None
        return resized(real, size)

    has_spg = find_spec("spgl1") is not None
    rivals = tuple(rival for rival in RIVALS if has_spg or not rival.startswith("spg"))
    swept = [case for cases in scale.by_shape.values() for case in cases.values()]
    timed = list(scale.at_speed_ratio.values())
    if real is not None:
        timed += [scale.example, *scale.by_size.values()]
        swept += [scale.example, *scale.by_size.values(), *scale.by_ratio.values()]
    masked = [case for cases in scale.by_masks.values() for case in cases.values()]
    # The largest come first, so that no core waits for one at the end.
    cases = sorted(dict.fromkeys(swept + masked), key=lambda case: -case.size)
    scenes = {case: scene(case.scene, case.size) for case in cases}

    tuning = {
        (method, case): partial(steps.tune, method, case, scenes[case], scale.tuning_draws, seed)
        for case in cases
        for method in LADDERS
        if method in ("bsbl", *rivals)
    }
    options = {
        key: json.loads(outcome["options"].item())
        for key, outcome in runner.run("Tuning", tuning).items()
    }

    def step(function: Any, method: str, case: Case, count: int) -> Any:
        own = options.get((method, case), {})
        return partial(function, method, case, scenes[case], own, count, seed)

    methods = ("bsbl", *rivals, "auto")
    trials = {
        (m, case): step(steps.trials, m, case, scale.trials) for case in cases for m in methods
    }
    for case in swept:  # designed masks are the same in every trial
        designed = case._replace(masks="designed")
        trials["designed", case] = partial(
            steps.trials, "auto", designed, scenes[case], {}, 1, seed
        )
    case = scale.synthetic("S1", 0.5)
    printed = {"noise": float(np.sqrt(0.01 * len(case.draw(seed, 0)) * case.size))}
    trials["printed", case] = partial(
        steps.trials, "bsbl", case, scenes[case], printed, scale.trials, seed
    )

    def layouts(function: Any) -> dict[tuple[str, int], Any]:
        return {
            (layout, size): partial(
                function, layout, Case("S1", size, 0.7, "gaussian"), scene("S1", size), seed
            )
            for layout in (LAYOUTS if has_spg else ())
            for size in scale.dense_sizes
        }

    outcomes = runner.run("Trials", trials)
    memory = runner.run("Memory", layouts(steps.layout_memory))
    timings = {(m, c): step(steps.timing, m, c, scale.timed_trials) for c in timed for m in methods}
    return Results(
        scale,
        rivals,
        scenes,
        options,
        outcomes,
        runner.time("Timings", timings),
        memory,
        runner.time("Timings of scan and dense", layouts(steps.layout_timing)),
    )
