"""A method made ready for one set of patterns: corrections, then decoding, then a solver."""

from collections.abc import Callable, Sequence
from copy import copy
from dataclasses import replace
from functools import cached_property, partial
from typing import Any, Self, TypedDict, Unpack, cast

import numpy as np
from numpy.typing import ArrayLike

from singlepixel.compute import in_threads, one_blas_thread
from singlepixel.errors import (
    Array,
    InputError,
    positive_number,
    require_choice,
    require_memory,
)
from singlepixel.lab.calibration import Calibration, spread
from singlepixel.lab.corrections import Corrected, Corrector
from singlepixel.lab.scan.faults import as_built, require_scan
from singlepixel.patterns.patterns import Patterns
from singlepixel.progress import track
from singlepixel.provenance import array_hash, recipe
from singlepixel.result import Result
from singlepixel.solvers.base import Data, Estimate, Solver
from singlepixel.solvers.batches import Batcher
from singlepixel.solvers.confinement import confine
from singlepixel.solvers.inverse import Inverse
from singlepixel.solvers.readings import (
    broadcast_noise,
    checked_readings,
    photon_variances,
    require_signed,
)
from singlepixel.solvers.registry import CORRELATIONS, QUICK, Options, make_solver


class _Shared(TypedDict, total=False):
    noise_std: ArrayLike | None
    noise: str
    field: str | None
    check: bool
    inverse: bool
    correct: bool
    dark: ArrayLike | None
    flat: ArrayLike | None
    field_of_view: ArrayLike | None
    saturation: float | None
    fit_rig: bool | None
    back_and_forth: bool | None
    backlash: float | None
    margins: int | Sequence[int] | None
    leakage: float
    blur: float


class Settings(_Shared, Options, total=False):
    """The keywords of `reconstruct` that all methods share, with the methods' own options."""


class Prepared:
    """A method made ready for one set of patterns. Call it with readings; see `prepare`."""

    def __init__(self, patterns: Patterns, method: str, **settings: Unpack[Settings]) -> None:
        if not isinstance(patterns, Patterns):
            raise InputError(
                f"Expected Patterns, found {type(patterns).__name__}. Wrap your own array with "
                "Patterns.from_array or Patterns.from_scan_masks."
            )
        _check(settings)
        size = 300.0 * patterns.operator.pixels
        require_memory(size, "An image of this size", "Use fewer pixels.")
        self.patterns, self.method, self._settings = patterns, method, settings
        options = {
            name: own for name, own in settings.items() if name not in _Shared.__annotations__
        }
        self._solver = make_solver(method, options)
        self._correct, saturation = settings.get("correct", True), settings.get("saturation")
        self._calibration = Calibration(
            patterns, settings.get("dark"), settings.get("flat"), settings.get("field_of_view")
        )
        built = as_built(patterns, settings.get("leakage", 0), settings.get("blur", 0))
        self._batcher = Batcher(
            built, settings.get("field"), self._calibration.field_of_view, quick=method in QUICK
        )
        self._scan = self._scan_corrector(built)
        with one_blas_thread(self._batcher.entries < 2**18):
            self._solver.prepare(self._batcher.even)
            self._corrector = Corrector(
                self._batcher.even,
                saturation=None
                if saturation is None
                else positive_number(saturation, "saturation"),
                automatic=self._correct,
                with_prior=method not in CORRELATIONS and "model" not in options,
            )

    def _scan_corrector(self, patterns: Patterns) -> Any:
        settings: dict[str, Any] = dict(self._settings)
        names = ("back_and_forth", "backlash", "margins")
        given = {name: settings[name] for name in names if settings.get(name) is not None}
        fit, is_scan = settings.get("fit_rig"), patterns.kind == "scan"
        if fit is None:  # it takes longer than most other methods do
            fit = is_scan and self._correct and self.method == "auto"
        if not (fit or given or (is_scan and self._calibration.flat is not None)):
            return None
        from singlepixel.lab.scan.correction import ScanCorrector

        require_scan(patterns, " and ".join(given) or "fit_rig")
        return ScanCorrector(self._batcher.unsplit, fit, settings.get("keep_prior", False), **given)

    @cached_property
    def _recipe(self) -> dict[str, Any]:
        return recipe(self.patterns, self.method, self._settings)

    def provenance(self, readings_sha256: str) -> dict[str, Any]:
        """The record of a result from the readings with this hash."""
        return self._recipe | {"readings_sha256": readings_sha256}

    def fresh(self) -> Self:
        """A copy that shares the preparation, and has learnt nothing from earlier readings."""
        other = copy(self)
        other._batcher, other._scan = copy(self._batcher), self._scan and replace(self._scan)
        if self._settings.get("keep_prior") or self._settings.get("warm_start"):
            other._solver = replace(self._solver)
        return other

    def __call__(
        self,
        readings: ArrayLike,
        *,
        check: bool | None = None,
        noise_std: ArrayLike | None = None,
        reference: ArrayLike | None = None,
        missing: ArrayLike | None = None,
    ) -> Result:
        """Reconstruct (..., frames), or (..., frames, columns) for a scan; see `reconstruct`.

        `check` and `noise_std` take the place of the prepared settings, for this call.
        """
        readings = checked_readings(readings, self.patterns)
        shape = readings.shape
        batch = shape[: -len(self.patterns.readings_shape)]
        size = 48.0 * np.prod(batch) * self.patterns.operator.pixels
        require_memory(size, "A batch of this many images", "Pass fewer at a time.")
        raw = readings.reshape(-1, *self.patterns.readings_shape).copy()
        lost = np.zeros(raw.shape, bool)
        if missing is not None:
            lost = spread(missing, "missing", shape).reshape(raw.shape) != 0
        if reference is not None:
            reference = _checked_reference(spread(reference, "reference", shape).reshape(raw.shape))
        deviations = self._settings.get("noise_std") if noise_std is None else noise_std
        if deviations is not None:
            deviations = broadcast_noise(deviations, batch, shape).reshape(raw.shape)
            lost |= np.isinf(deviations)

        given = {
            "reference": reference,
            "missing": None if missing is None else lost,
            "noise_std": None if noise_std is None else deviations,
        }
        hashes = {
            f"{name}_sha256": array_hash(own) for name, own in given.items() if own is not None
        }

        solver, batcher = self._solver, self._batcher
        if self._settings.get("check") if check is None else check:
            from singlepixel.solvers.checked import Checked

            solver = Checked(solver)
        solve = partial(self._solve, solver)
        lit, dark = self._calibration.without_dark(raw, batch)
        if self._correct:
            require_signed(lit, self.patterns)
        flat, flat_index = self._calibration.flats(batch, is_complex=np.iscomplexobj(lit))
        with one_blas_thread(batcher.is_small):
            mended = self._corrector(lit, lost, dark, reference)
            mended.variances = self._variances(raw, deviations, mended)
            if self._scan is not None:
                flat, flat_index = self._scan(mended, flat, flat_index)
            chunks, gain = batcher(
                mended.readings, mended.variances, mended.missing, singly=solver.remembers
            )
            threaded = batcher.is_small and not solver.remembers
            work = in_threads(solve, chunks) if threaded else map(solve, chunks)
            whole = Estimate.join([next(work) for _ in track(chunks, "Images")])
        if flat is not None:
            self._calibration.flatten(whole, flat, flat_index, self._beam)
        if mended.report:
            whole.details["corrections"] = mended.report
        return self._result(
            lambda: self.provenance(array_hash(raw)) | hashes, chunks, whole, batch, gain
        )

    def _variances(self, raw: Array, deviations: Array | None, mended: Corrected) -> Array | None:
        """Of the coefficients, where they are known."""
        coding = self.patterns.coding
        if self._settings.get("noise") == "poisson":
            variances = photon_variances(raw, self.patterns)
        elif deviations is not None:
            finite = np.isfinite(deviations)
            usual = deviations[finite].max(initial=0)
            variances = coding.variances(np.where(finite, deviations, usual) ** 2)
        else:
            return None
        if mended.gain is None:
            return variances
        return variances * coding.variances(mended.gain**-2) / coding.noise_gain

    def _solve(self, solver: Solver, data: Data) -> Estimate:
        estimate = solver(data)
        if (inside := data.system.field_of_view) is not None:
            # A correlation's image is not in the scene's units, so it predicts no readings.
            plain = self.method in CORRELATIONS
            estimate.image = estimate.image * inside if plain else confine(data, estimate.image)
            estimate.std = None if estimate.std is None else estimate.std * inside
        if self._settings.get("inverse"):
            estimate.details["inverse"] = Inverse()(data).image
        return estimate

    def _beam(self, flat: Array) -> Array:
        """The images of the empty beam, from readings that have lost their dark part."""
        names = "field", "field_of_view", "correct", "saturation", "leakage", "blur"
        same = cast(Settings, {name: own for name, own in self._settings.items() if name in names})
        if self._settings.get("dark") is not None:
            same["dark"] = 0.0
        return Prepared(self.patterns, "auto", **same | {"fit_rig": False})(flat).image

    def _result(
        self,
        provenance: Callable[[], Any],
        chunks: list[Data],
        whole: Estimate,
        batch: tuple[int, ...],
        gain: float,
    ) -> Result:
        def noise_std() -> Any:
            noise = (
                np.concatenate([d.noise for d in chunks]) if whole.noise is None else whole.noise
            )
            return _with_batch(noise / gain**0.5, batch)

        image, details = _with_batch(whole.image, batch), _with_batch(whole.details, batch)
        blend = details.get("blend", {self.method: 1})
        is_complex = self._settings.get("field") == "complex"
        return Result(
            image=image.astype(complex, copy=False) if is_complex else image,
            std=_with_batch(whole.std, batch),
            noise_std=noise_std,
            method=max(blend, key=lambda name: np.sum(blend[name])),
            converged=whole.converged,
            r2=details.pop("r2", None),
            fits=details.pop("fits", None),
            details=details,
            provenance=provenance,
        )


def _check(settings: Settings) -> None:
    require_choice(noise := settings.get("noise", "gaussian"), "noise", ("gaussian", "poisson"))
    if (field := settings.get("field")) is not None:
        require_choice(field, "field", ("real", "complex"))
    if noise == "poisson" and settings.get("noise_std") is not None:
        raise InputError("Photon counts set their own noise. Leave out noise_std.")
    for name in ("check", "inverse", "correct", "fit_rig", "back_and_forth"):
        if (value := settings.get(name)) is not None and not isinstance(value, bool | np.bool_):
            raise InputError(f"Expected {name} to be true or false, found {value!r}.")


def _checked_reference(reference: Array) -> Array:
    each = reference.reshape(len(reference), -1)
    if np.iscomplexobj(each) or np.median(each, axis=1).min() <= 0:
        raise InputError(
            "Expected a reference detector that reads above zero. Remove its offset or sign. "
            "A scan of the empty beam goes in `flat`."
        )
    return reference


def _with_batch(value: Any, batch: tuple[int, ...]) -> Any:
    """An array, or a dict of them, with the caller's batch axes in place of the flat one."""
    if isinstance(value, dict):
        return {name: _with_batch(own, batch) for name, own in value.items()}
    if value is None:
        return None
    shaped = value.reshape((*batch, *value.shape[1:]))
    return shaped if shaped.ndim else shaped.item()
