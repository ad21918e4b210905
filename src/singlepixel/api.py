"""`prepare` and `reconstruct`: checks, then decoding, then a solver."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, Unpack

import numpy as np
from numpy.typing import ArrayLike

from singlepixel.compute import THREADS, in_threads, one_blas_thread
from singlepixel.errors import Array, InputError, require_choice, require_memory
from singlepixel.patterns.matrix import DenseOperator, MatrixOperator
from singlepixel.patterns.patterns import Patterns
from singlepixel.patterns.storage import load_patterns
from singlepixel.progress import track
from singlepixel.result import Result
from singlepixel.solvers.base import Data, Estimate
from singlepixel.solvers.readings import broadcast_noise, checked_readings, photon_variances
from singlepixel.solvers.registry import Options, make_solver
from singlepixel.solvers.system import System
from singlepixel.store import FilePath, stored_content


class Prepared:
    """A method made ready for one set of patterns. Call it with readings; see `prepare`."""

    def __init__(
        self,
        patterns: Patterns,
        method: str,
        noise_std: ArrayLike | None,
        noise: str,
        field: str | None,
        check: bool,
        options: Mapping[str, Any],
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
        require_memory(
            200.0 * patterns.operator.pixels, "An image of this size", "Use fewer pixels."
        )
        self.patterns, self.method = patterns, method
        self._noise_std, self._noise, self._field = noise_std, noise, field
        self._solver = make_solver(method, options, check=check)
        operator = patterns.operator
        self._split = field == "real" and operator.is_complex
        if self._split:
            assert isinstance(operator, MatrixOperator)
            parts = np.concatenate([operator.matrix.real, operator.matrix.imag])
            patterns = replace(patterns, operator=type(operator)(operator.shape, parts))
        self._even = self._latest = System(patterns)
        self._small = not isinstance(operator, MatrixOperator) or operator.matrix.size < 2**18
        with one_blas_thread(self._small):
            self._solver.prepare(self._even)

    def __call__(self, readings: ArrayLike) -> Result:
        """Reconstruct (..., frames), or (..., frames, columns) for a scan."""
        readings = checked_readings(readings, self.patterns)
        batch = readings.shape[: -len(self.patterns.readings_shape)]
        size = 48.0 * np.prod(batch) * self.patterns.operator.pixels
        require_memory(size, "A batch of this many images", "Pass fewer at a time.")
        chunks, gain = self._decode(readings, batch)
        threaded = self._small and not self._solver.remembers
        with one_blas_thread(self._small):
            work = in_threads(self._solver, chunks) if threaded else map(self._solver, chunks)
            estimates = [next(work) for _ in track(chunks, "Images")]
        return self._result(chunks, estimates, batch, gain)

    def _decode(self, readings: Array, batch: tuple[int, ...]) -> tuple[list[Data], float]:
        """Chunks that each share a system, and a coefficient's noise variance over a reading's."""
        patterns = self._even.patterns
        raw = readings.reshape(-1, *self.patterns.readings_shape)
        variances, gain = None, patterns.coding.noise_gain
        if self._noise == "poisson":
            variances = photon_variances(raw, patterns)
        elif self._noise_std is not None:
            deviations = broadcast_noise(self._noise_std, batch, readings.shape).reshape(raw.shape)
            variances = patterns.coding.variances(deviations**2)
        if self._field == "real" and (self._split or np.iscomplexobj(raw)):
            # Half of complex noise lies in each part.
            parts = (raw.real, raw.imag) if self._split else (raw.real,)
            raw, gain = np.concatenate(parts, axis=1), gain / 2
            if variances is not None:
                variances = np.concatenate([variances / 2] * len(parts), axis=1)
        else:
            raw = raw.astype(complex if patterns.operator.is_complex else raw.dtype)
        values = patterns.coding.decode(raw, patterns.operator, variances)
        systems, noise = self._systems(variances, len(raw))

        # Dense patterns gain from wide matrix products, and the rest from staying in the cache.
        most = (
            256
            if isinstance(patterns.operator, DenseOperator)
            else 2**15 // patterns.operator.pixels
        )
        most = min(most, -(-len(raw) // THREADS)) if self._small else most
        size = 1 if self._solver.remembers or len(set(systems)) > 1 else max(most, 1)
        spans = [slice(start, start + size) for start in range(0, len(raw), size)]
        return [
            Data(
                systems[span.start], raw[span], values[span], None if noise is None else noise[span]
            )
            for span in spans
        ], gain

    def _systems(self, variances: Array | None, count: int) -> tuple[list[System], Array | None]:
        """Each image's system, and its mean noise if that is known."""
        if variances is None:
            return [self._even] * count, None
        systems, noise = [], np.zeros(count)
        for i, own in enumerate(variances):
            kept = np.isfinite(own)
            if not kept.any():
                raise InputError("Expected a finite noise_std for some readings, found none.")
            mean = own[kept].mean()
            noise[i] = np.sqrt(mean)
            if own.min() == own.max():
                systems.append(self._even)
                continue
            weights = 1 / np.maximum(own / (mean or 1), 1e-6)
            latest = self._latest.weights
            if latest is None or not np.allclose(weights, latest, rtol=1e-9, atol=0):
                self._latest = System(self._even.patterns, weights)
            systems.append(self._latest)
        return systems, noise

    def _result(
        self, chunks: list[Data], estimates: list[Estimate], batch: tuple[int, ...], gain: float
    ) -> Result:
        whole = Estimate.join(estimates)

        def noise_std() -> Any:
            noise = (
                np.concatenate([d.noise for d in chunks]) if whole.noise is None else whole.noise
            )
            return _with_batch(noise / gain**0.5, batch)

        image, details = _with_batch(whole.image, batch), _with_batch(whole.details, batch)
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
        )


def _with_batch(value: Any, batch: tuple[int, ...]) -> Any:
    """An array, or a dict of them, with the caller's batch axes in place of the flat one."""
    if isinstance(value, dict):
        return {name: _with_batch(own, batch) for name, own in value.items()}
    if value is None:
        return None
    shaped = value.reshape((*batch, *value.shape[1:]))
    return shaped if shaped.ndim else shaped.item()


def prepare(
    patterns: Patterns,
    method: str = "auto",
    *,
    noise_std: ArrayLike | None = None,
    noise: str = "gaussian",
    field: str | None = None,
    check: bool = False,
    **options: Unpack[Options],
) -> Prepared:
    """Do the work that depends on the patterns alone, for any number of reconstructions.

    The arguments are those of `reconstruct`.

    Examples
    --------
    >>> import singlepixel as spx
    >>> patterns = spx.hadamard((8, 8))
    >>> solve = prepare(patterns, method="inverse")
    >>> solve(spx.simulate(np.ones((3, 8, 8)), patterns)).image.shape
    (3, 8, 8)
    """
    return Prepared(patterns, method, noise_std, noise, field, check, options)


def reconstruct(
    readings: ArrayLike,
    patterns: Patterns,
    method: str = "auto",
    *,
    noise_std: ArrayLike | None = None,
    noise: str = "gaussian",
    field: str | None = None,
    check: bool = False,
    **options: Unpack[Options],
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
    return Prepared(patterns, method, noise_std, noise, field, check, options)(readings)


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
