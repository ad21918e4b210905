"""`prepare` and `reconstruct`: corrections, then decoding, then a solver."""

from collections.abc import Mapping
from functools import cached_property
from typing import Any, Unpack

import numpy as np
from numpy.typing import ArrayLike

from singlepixel.compute import in_threads, one_blas_thread
from singlepixel.errors import (
    Array,
    InputError,
    finite_array,
    positive_number,
    require_choice,
    require_memory,
)
from singlepixel.lab.corrections import Corrector
from singlepixel.patterns.patterns import Patterns
from singlepixel.patterns.storage import load_patterns
from singlepixel.progress import track
from singlepixel.provenance import array_hash, recipe
from singlepixel.result import Result
from singlepixel.solvers.base import Data, Estimate
from singlepixel.solvers.batches import Batcher
from singlepixel.solvers.readings import (
    broadcast_noise,
    checked_readings,
    photon_variances,
    require_signed,
)
from singlepixel.solvers.registry import Options, make_solver
from singlepixel.store import FilePath, stored_content


class Settings(Options, total=False):
    """The keywords of `reconstruct` that all methods share, with the methods' own options."""

    noise_std: ArrayLike | None
    noise: str
    field: str | None
    check: bool
    correct: bool
    dark: ArrayLike | None
    saturation: float | None


class Prepared:
    """A method made ready for one set of patterns. Call it with readings; see `prepare`."""

    def __init__(
        self,
        patterns: Patterns,
        method: str,
        *,
        noise_std: ArrayLike | None = None,
        noise: str = "gaussian",
        field: str | None = None,
        check: bool = False,
        correct: bool = True,
        dark: ArrayLike | None = None,
        saturation: float | None = None,
        **options: Unpack[Options],
    ) -> None:
        if not isinstance(patterns, Patterns):
            raise InputError(
                f"Expected Patterns, found {type(patterns).__name__}. Wrap your own array with "
                "Patterns.from_array or Patterns.from_scan_masks."
            )
        require_choice(noise, "noise", ("gaussian", "poisson"))
        if field is not None:
            require_choice(field, "field", ("real", "complex"))
        if noise == "poisson" and noise_std is not None:
            raise InputError("Photon counts set their own noise. Leave out noise_std.")
        size = 300.0 * patterns.operator.pixels
        require_memory(size, "An image of this size", "Use fewer pixels.")
        self.patterns, self.method = patterns, method
        self._settings = dict(
            noise_std=noise_std,
            noise=noise,
            field=field,
            correct=correct,
            dark=dark,
            saturation=saturation,
            **options,
        )
        self._noise_std, self._noise, self._field = noise_std, noise, field
        self._correct = correct
        self._dark = None if dark is None else finite_array(dark, "dark")
        self._solver = make_solver(method, options, check=check)
        self._batcher = Batcher(patterns, field)
        with one_blas_thread(self._batcher.is_small):
            self._solver.prepare(self._batcher.even)
            self._corrector = Corrector(
                self._batcher.even,
                saturation=None
                if saturation is None
                else positive_number(saturation, "saturation"),
                automatic=correct,
                with_prior=method not in ("gi", "dgi", "ngi") and "model" not in options,
            )

    @cached_property
    def _recipe(self) -> dict[str, Any]:
        return recipe(self.patterns, self.method, self._settings)

    def provenance(self, readings_sha256: str) -> dict[str, Any]:
        """The record of a result from the readings with this hash."""
        return self._recipe | {"readings_sha256": readings_sha256}

    def __call__(
        self,
        readings: ArrayLike,
        *,
        reference: ArrayLike | None = None,
        missing: ArrayLike | None = None,
    ) -> Result:
        """Reconstruct (..., frames), or (..., frames, columns) for a scan; see `reconstruct`."""
        readings = checked_readings(readings, self.patterns)
        batch = readings.shape[: -len(self.patterns.readings_shape)]
        size = 48.0 * np.prod(batch) * self.patterns.operator.pixels
        require_memory(size, "A batch of this many images", "Pass fewer at a time.")
        raw = readings.reshape(-1, *self.patterns.readings_shape).copy()
        if self._correct:
            require_signed(raw, self.patterns)
        lost = np.zeros(raw.shape, bool)
        if missing is not None:
            lost = _spread(missing, "missing", readings.shape).reshape(raw.shape) != 0
        if reference is not None:
            reference = _spread(reference, "reference", readings.shape).reshape(raw.shape)
            if (
                np.iscomplexobj(reference)
                or np.median(reference.reshape(len(raw), -1), axis=1).min() <= 0
            ):
                raise InputError(
                    "Expected a reference that reads above zero. Remove its offset or sign."
                )
        dark = None if self._dark is None else _spread(self._dark, "dark", batch).ravel()
        deviations = None
        if self._noise_std is not None:
            deviations = broadcast_noise(self._noise_std, batch, readings.shape).reshape(raw.shape)
            lost |= np.isinf(deviations)

        solver, batcher, coding = self._solver, self._batcher, self.patterns.coding
        with one_blas_thread(batcher.is_small):
            mended = self._corrector(raw, lost, dark, reference)
            variances = None
            if self._noise == "poisson":
                variances = photon_variances(raw, self.patterns)
            elif deviations is not None:
                finite = np.isfinite(deviations)
                usual = deviations[finite].max(initial=0)
                variances = coding.variances(np.where(finite, deviations, usual) ** 2)
            if variances is not None and mended.gain is not None:
                variances = variances * coding.variances(mended.gain**-2) / coding.noise_gain
            chunks, gain = batcher(
                mended.readings, variances, mended.missing, singly=solver.remembers
            )
            threaded = batcher.is_small and not solver.remembers
            work = in_threads(solver, chunks) if threaded else map(solver, chunks)
            estimates = [next(work) for _ in track(chunks, "Images")]
        return self._result(raw, chunks, Estimate.join(estimates), mended.report, batch, gain)

    def _result(
        self,
        raw: Array,
        chunks: list[Data],
        whole: Estimate,
        corrections: Mapping[str, Array],
        batch: tuple[int, ...],
        gain: float,
    ) -> Result:
        def noise_std() -> Any:
            noise = (
                np.concatenate([d.noise for d in chunks]) if whole.noise is None else whole.noise
            )
            return _with_batch(noise / gain**0.5, batch)

        image, details = _with_batch(whole.image, batch), _with_batch(whole.details, batch)
        if corrections:
            details["corrections"] = _with_batch(corrections, batch)
        blend = details.get("blend", {self.method: 1})
        return Result(
            image=image.astype(complex, copy=False) if self._field == "complex" else image,
            std=_with_batch(whole.std, batch),
            noise_std=noise_std,
            method=max(blend, key=lambda name: np.sum(blend[name])),
            converged=whole.converged,
            r2=details.pop("r2", None),
            fits=details.pop("fits", None),
            details=details,
            provenance=lambda: self.provenance(array_hash(raw)),
        )


def _spread(values: ArrayLike, name: str, shape: tuple[int, ...]) -> Array:
    array = finite_array(values, name)
    try:
        return np.broadcast_to(array, shape)
    except ValueError:
        raise InputError(
            f"Expected {name} with a shape that broadcasts to {shape}, found {array.shape}."
        ) from None


def _with_batch(value: Any, batch: tuple[int, ...]) -> Any:
    """An array, or a dict of them, with the caller's batch axes in place of the flat one."""
    if isinstance(value, dict):
        return {name: _with_batch(own, batch) for name, own in value.items()}
    if value is None:
        return None
    shaped = value.reshape((*batch, *value.shape[1:]))
    return shaped if shaped.ndim else shaped.item()


def prepare(patterns: Patterns, method: str = "auto", **settings: Unpack[Settings]) -> Prepared:
    """Do the work that depends on the patterns alone, for any number of reconstructions.

    The arguments are those of `reconstruct`, but `reference` and `missing` go with each call.

    Examples
    --------
    >>> import singlepixel as spx
    >>> patterns = spx.hadamard((8, 8))
    >>> solve = prepare(patterns, method="inverse")
    >>> solve(spx.simulate(np.ones((3, 8, 8)), patterns)).image.shape
    (3, 8, 8)
    """
    return Prepared(patterns, method, **settings)


def reconstruct(
    readings: ArrayLike,
    patterns: Patterns,
    method: str = "auto",
    *,
    reference: ArrayLike | None = None,
    missing: ArrayLike | None = None,
    **settings: Unpack[Settings],
) -> Result:
    """The image behind these readings.

    Parameters
    ----------
    readings : (..., frames), or (..., frames, columns) for a scan
        One value for each frame shown, in any units. Leading axes are a batch.
    method : str
        "auto" needs no tuning. docs/methods.md lists the others and their `options`.
    noise_std : float or array, optional
        Of one raw reading; estimated by default. Infinity leaves a reading out.
    noise : {"gaussian", "poisson"}
        "poisson" takes the readings as photon counts.
    field : {"real", "complex"}, optional
        By default the image is complex when the readings are.
    check : bool
        Also predict held-back readings, for `r2` and `fits`. "auto" always does.
    correct : bool
        Undo drift and a dark offset, and leave out dropped and saturated readings, where the
        readings show them. On by default; `details["corrections"]` reports what was done.
    dark : float or (...), optional
        What the detector reads in the dark, if you have measured it.
    saturation : float, optional
        Readings of this size or more are left out.
    reference : array, optional
        A reference detector's value at each reading.
    missing : array of bool, optional
        Readings to leave out.

    Examples
    --------
    >>> import singlepixel as spx
    >>> scene = np.zeros((32, 32))
    >>> scene[5:20, 9:27] = 1
    >>> patterns = spx.hadamard((32, 32), count=256)
    >>> result = reconstruct(spx.simulate(scene, patterns, noise_std=0.1, seed=0), patterns)
    >>> bool(np.abs(result.image - scene).mean() < 0.02)
    True
    """
    if isinstance(patterns, Patterns):  # a wrong count is refused before any long preparation
        readings = checked_readings(readings, patterns)
    return Prepared(patterns, method, **settings)(readings, reference=reference, missing=missing)


def load(path: FilePath) -> Any:
    """The `Patterns`, `Model` or `Result` in one of our HDF5 files."""
    content = stored_content(path)
    if content == "model":
        from singlepixel.solvers.model import load_model

        return load_model(path)
    if content == "result":
        from singlepixel.files import read_result

        return read_result(path)
    return load_patterns(path)
