"""From raw readings to the chunks of coefficients, weights and noise that solvers take."""

from dataclasses import replace

import numpy as np

from singlepixel.compute import cores
from singlepixel.errors import Array, InputError
from singlepixel.patterns.matrix import DenseOperator, MatrixOperator
from singlepixel.patterns.patterns import Patterns
from singlepixel.solvers.base import Data
from singlepixel.solvers.system import System


class Batcher:
    """Keeps the system of even weights, and the latest uneven one."""

    def __init__(
        self, patterns: Patterns, field: str | None, field_of_view: Array | None, *, quick: bool
    ) -> None:
        operator = patterns.operator
        self._real = field == "real"
        self._split = self._real and operator.is_complex
        if self._split and patterns.coding.name.startswith("steps"):
            raise InputError(
                "Expected real patterns for field='real' with phase steps. Leave it out."
            )
        self.even = self.unsplit = System(patterns, None, field_of_view)
        if self._split:  # each complex pattern gives two real readings of a real scene
            assert isinstance(operator, MatrixOperator)
            parts = np.concatenate([operator.matrix.real, operator.matrix.imag])
            patterns = replace(patterns, operator=type(operator)(operator.shape, parts))
            self.even = System(patterns, None, field_of_view)
        self._latest = self.even
        self.entries = operator.matrix.size if isinstance(operator, MatrixOperator) else 0
        # Small jobs are spread over our threads, and large ones over BLAS's. Those wait for each
        # other after every product, which an iterative method pays for dearly on a busy machine.
        self.is_small = self.entries < (2**18 if quick else 2**23)

    def __call__(
        self, raw: Array, variances: Array | None, missing: Array, *, singly: bool
    ) -> tuple[list[Data], float]:
        """Chunks that each share a system, and a coefficient's noise variance over a reading's.

        `variances` are the coefficients', where they are known, and `missing` marks raw readings.
        """
        patterns = self.even.patterns
        coding, operator = patterns.coding, patterns.operator
        known, gain = variances is not None, coding.noise_gain
        if missing.any():
            lost = coding.variances(1.0 * missing) > 0
            variances = np.where(lost, np.inf, 1.0 if variances is None else variances)
        if self._split:
            raw = np.concatenate([raw.real, raw.imag], axis=1)
            variances = None if variances is None else np.concatenate([variances] * 2, axis=1)
        else:
            raw = raw.astype(complex if operator.is_complex else raw.dtype, copy=False)
        values = coding.decode(raw, operator, variances)
        if self._split or (self._real and np.iscomplexobj(values)):
            # Half of complex noise lies in each part.
            raw, values, gain = raw.real, np.ascontiguousarray(values.real), gain / 2
            variances = None if variances is None else variances / 2
        systems, noise = self._systems(variances, len(raw))

        # Dense patterns gain from wide matrix products, and the rest from staying in the cache.
        most = 256 if isinstance(operator, DenseOperator) else 2**15 // operator.pixels
        most = min(most, -(-len(raw) // cores())) if self.is_small else most
        chunks, start = [], 0
        for stop in range(1, len(raw) + 1):
            if (
                singly
                or stop in (len(raw), start + max(most, 1))
                or systems[stop] is not systems[start]
            ):
                span, start = slice(start, stop), stop
                chunks.append(
                    Data(
                        systems[span.start], raw[span], values[span], noise[span] if known else None
                    )
                )
        return chunks, gain

    def _systems(self, variances: Array | None, count: int) -> tuple[list[System], Array]:
        """Each image's system, and its mean noise."""
        noise = np.zeros(count)
        if variances is None:
            return [self.even] * count, noise
        systems = []
        for i, own in enumerate(variances):
            kept = np.isfinite(own)
            if not kept.any():
                raise InputError("Expected some readings to use, found that all are left out.")
            mean = own[kept].mean()
            noise[i] = np.sqrt(mean)
            if own.min() == own.max():
                systems.append(self.even)
                continue
            weights = 1 / np.maximum(own / mean, 1e-6) if mean else 1.0 * kept
            latest = self._latest.weights
            if latest is None or not np.allclose(weights, latest, rtol=1e-9, atol=0):
                self._latest = self.even.reweighted(weights)
            systems.append(self._latest)
        return systems, noise
