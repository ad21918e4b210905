"""`learned`: a trained model's decoder, and a general method for what it does not know."""

import os
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from singlepixel.errors import Array, InputError
from singlepixel.patterns.patterns import Patterns
from singlepixel.solvers.base import Data, Estimate
from singlepixel.solvers.decoding import Decoding, pattern_matrix
from singlepixel.solvers.device import DeviceSolver
from singlepixel.solvers.model import Model, load_model
from singlepixel.solvers.system import System
from singlepixel.store import FilePath


@dataclass(kw_only=True, eq=False)
class Learned(DeviceSolver):
    model: Model | FilePath | None = None
    fallback: bool = False
    _model: Model = field(init=False)

    def __post_init__(self) -> None:
        super().__post_init__()
        model = load_model(self.model) if isinstance(self.model, str | os.PathLike) else self.model
        if not isinstance(model, Model):
            found = "none" if model is None else type(model).__name__
            raise InputError(
                f"Expected a model or its file for the method `learned`, found {found}. Make one "
                "with `singlepixel train`, and pass --model model.h5 (model=... in Python)."
            )
        self._model = model

    def prepare(self, system: System) -> None:
        _require_same(self._model.patterns, system.patterns)
        system.derived(self._decoding)

    def _decoding(self, system: System) -> Decoding:
        model = self._model
        noise = model.noise_std / model.peak * model.patterns.coding.noise_gain**0.5
        matrix = pattern_matrix(model.patterns)
        return Decoding(model.weights, matrix, model.patterns.shape, noise, system.weights)

    def __call__(self, data: Data) -> Estimate:
        if np.iscomplexobj(data.values):
            raise InputError(
                "Expected real readings for the method `learned`, found complex ones. "
                "Pass field='real', or leave out the model."
            )
        model, count = self._model, len(data.values)
        decoding = data.system.derived(self._decoding)
        values = data.values.reshape(count, -1)
        images, gain, strangeness = decoding(values, data.given_noise, self._run)
        strangeness = (strangeness / model.weights["limits"]).max(axis=1)
        noise = np.abs(gain) * decoding.noise if data.given_noise is None else data.given_noise
        estimate = Estimate(
            images.reshape(count, *model.patterns.shape),
            details={"gain": gain / model.peak, "strangeness": strangeness},
            noise=noise.copy(),
        )
        if self.fallback:
            _fall_back(estimate, data, strangeness > 1)
        return estimate


def _fall_back(estimate: Estimate, data: Data, strange: Array) -> None:
    """Replace the `strange` images by those of `auto`, and record who made each."""
    blend: dict[str, Any] = {"learned": 1.0 * ~strange, "auto": 1.0 * strange}
    estimate.details["blend"] = blend
    if not strange.any():
        return
    from singlepixel.solvers.auto import Auto

    given = None if data.given_noise is None else data.given_noise[strange]
    part = Data(data.system, data.readings[strange], data.values[strange], given)
    general = Auto()(part)
    assert estimate.noise is not None
    estimate.image[strange], estimate.converged = general.image, general.converged
    estimate.noise[strange] = part.noise if general.noise is None else general.noise


def _require_same(trained: Patterns, shown: Patterns) -> None:
    """Refuse patterns that are not the model's."""
    if shown is trained:
        return
    found = f"{len(shown)} patterns of {shown.shape[0]}×{shown.shape[1]}, {shown.coding.name}"
    ours, theirs = ((p.shape, p.readings_shape, p.coding.slopes) for p in (trained, shown))
    if ours == theirs:
        if np.allclose(shown.frames(), trained.frames(), rtol=1e-6, atol=1e-9):
            return
        found = "as many, but other ones or in another order"
    raise InputError(
        f"Expected the model's own {len(trained)} patterns of {trained.shape[0]}×"
        f"{trained.shape[1]}, {trained.coding.name}; found {found}. Use model.patterns "
        "(--patterns model.h5), or train a decoder for yours. To leave out readings, give them "
        "an infinite noise_std."
    )
