"""A model's decoder made ready for one set of weighted patterns."""

from typing import NamedTuple

import numpy as np

from singlepixel.compute import eigh
from singlepixel.errors import Array, InputError
from singlepixel.patterns.patterns import Patterns
from singlepixel.patterns.tensors import library, single
from singlepixel.solvers import decoder
from singlepixel.solvers.decoder import Basis, Draft, Weights
from singlepixel.solvers.device import Run, run_here

MAX_PIXELS = 128 * 128
MAX_VALUES = 4096
_IMPUTATIONS = 4
_DRAFT_VARIANCE = 0.003  # of a pixel, roughly; it weighs the rows of a misfit against noise


def require_size(pixels: int, values: int) -> None:
    """Refuse a job past the limits of a dense decoder."""
    if pixels > MAX_PIXELS or values > MAX_VALUES:
        raise InputError(
            f"Expected at most {MAX_PIXELS} pixels (128×128) and {MAX_VALUES} coefficients for a "
            f"learned decoder, found {pixels} and {values}. Use smaller images or fewer patterns."
        )


def pattern_matrix(patterns: Patterns) -> Array:
    """The matrix from a flat image to its flat coefficients, for any kind of real patterns."""
    operator = patterns.operator
    count = int(np.prod(operator.values_shape))
    require_size(operator.pixels, count)
    if operator.is_complex:
        raise InputError(
            "Expected real patterns for a learned decoder, found complex ones. "
            "Use the method `auto` without a model."
        )
    return operator.adjoint(np.eye(count).reshape(count, *operator.values_shape)).reshape(count, -1)


def least_variance(matrix: Array) -> float:
    """The noise variance that stands for rounding, so that repeated patterns do no harm."""
    return 1e-7 * float(np.mean(matrix**2) * matrix.shape[1]) or 1.0


class Decoded(NamedTuple):
    """Flat images in the coefficients' units, their gains, and two measures of strangeness."""

    images: Array
    gain: Array
    strangeness: Array


class Decoding:
    """Coefficient i has noise variance σ²/precision[i]; σ is `noise` in the model's own units."""

    def __init__(
        self,
        weights: Weights,
        matrix: Array,
        shape: tuple[int, int],
        noise: float,
        precision: Array | None = None,
    ) -> None:
        precision = np.ones(len(matrix)) if precision is None else precision.ravel()
        # As plain numbers the bounds stay here, and reading them never waits for a device.
        self._weights: Weights = {**weights, "bounds": tuple(map(float, weights["bounds"]))}
        self.noise, self._kept = noise, precision > 0
        self._matrix = matrix.astype(np.float32)
        variance = noise**2 + least_variance(matrix)
        gram, scores, image = decoder.wiener(weights, matrix, variance * np.eye(len(matrix)))
        self._whitener = np.linalg.inv(np.linalg.cholesky(gram))
        inverse = self._whitener.T @ self._whitener
        self._scores, self._image = inverse @ scores[:, : len(weights["layer0"])], inverse @ image
        self._light = self._image.sum(axis=1)
        self._seen, self._lost = seen, lost = (
            np.flatnonzero(self._kept),
            np.flatnonzero(~self._kept),
        )
        self._guess = np.zeros((len(seen), 0))
        if len(lost):
            self._guess = np.linalg.solve(gram[np.ix_(seen, seen)], gram[np.ix_(seen, lost)])
        self.basis, self._reader = _basis(matrix, precision, weights["spread"], shape)

    def __call__(self, values: Array, noise: Array | None = None, run: Run = run_here) -> Decoded:
        """Decode (batch, coefficients). `noise` is each image's σ in their units, if known."""
        values = values * self._kept
        # Single precision cannot square readings in amperes, so the scale comes off first.
        scale = np.abs(values).max(axis=1, keepdims=True)
        values = values / np.where(scale > 0, scale, 1)
        if self._weights["bounds"][0] >= 0:  # an inverting amplifier has a negative gain
            sign = np.where(self._filled(values, 0) @ self._light < 0, -1, 1)[:, None]
            values, scale = values * sign, scale * sign
        if noise is not None:
            noise = noise[:, None] / np.where(scale != 0, np.abs(scale), np.inf)
        images, gain, misfit, surprise = run(self, Decoding._decode, values, noise)
        strangeness = np.sqrt(np.stack([misfit, surprise], axis=1)) * (scale != 0)
        return Decoded(images * (gain * scale), (gain * scale)[:, 0], strangeness)

    def _decode(self, values: Array, noise: Array | None) -> tuple[Array, Array, Array, Array]:
        """Images at gain one, their gains, and the squares of both measures of strangeness."""
        levels, gain, measured, surprise = self.first_stages(values)
        variance = library(gain).full_like(gain, self.noise**2)
        if noise is not None:
            variance = single((noise / gain).clip(0, 1e6)) ** 2
        gap = measured - levels.clip(*self._weights["bounds"]) @ self.basis.rows.T
        misfit = (gap**2 / (_DRAFT_VARIANCE + variance * self.basis.noise)).mean(axis=1)
        xp = decoder.backend(values)
        images = decoder.refine(self._weights, levels, measured, variance, self.basis, xp)
        return images, gain, misfit, surprise

    def linear(self, values: Array) -> Array:
        """The linear estimate from a full set of coefficients."""
        return values @ self._image

    def first_stages(self, values: Array) -> tuple[Array, Array, Array, Array]:
        """The draft's levels and gain, the readings of the basis at gain one, and yᵀG⁻¹y / M."""
        filled = self._filled(values, 0)
        levels, gain, _ = self._draft(filled)
        # The perceptron needs every reading, so its own image supplies those left out.
        for _ in range(_IMPUTATIONS if len(self._lost) else 0):
            image = gain * levels.clip(*self._weights["bounds"])
            filled = self._filled(values, image @ self._matrix.T)
            levels, gain, _ = self._draft(filled)
        surprise = ((filled @ self._whitener.T / gain) ** 2).mean(axis=1)
        return levels, gain, single(values @ self._reader / gain), surprise

    def _filled(self, values: Array, expected: Array | float) -> Array:
        """`values`, with those left out set to their conditional mean around `expected`."""
        if not len(self._lost):
            return values
        gap = values - expected
        gap[:, self._lost] = gap[:, self._seen] @ self._guess
        return gap + expected

    def _draft(self, values: Array) -> Draft:
        scores, linear = single(values @ self._scores), single(self.linear(values))
        return decoder.draft(self._weights, scores, linear, decoder.backend(values))


def _basis(
    matrix: Array, precision: Array, spread: Array, shape: tuple[int, int]
) -> tuple[Basis, Array]:
    """Rows that are orthonormal under a typical prior of `refine` and have independent noise.

    The second result takes coefficients to the readings of those rows.
    """
    down, across = (np.abs(np.subtract.outer(*[np.arange(n, dtype=np.float32)] * 2)) for n in shape)
    root = np.sqrt(precision)[:, None]
    typical = (root * matrix * spread).reshape(-1, *shape)
    smooth = np.exp(-down) @ typical @ np.exp(-across)
    gram = smooth.reshape(len(matrix), -1) @ typical.reshape(len(matrix), -1).T
    strength, vectors = eigh(gram)
    measured = strength > 1e-10 * strength.max()
    if not measured.any():
        raise InputError("Expected patterns that let some light through, found only dark ones.")
    reader = root * vectors[:, measured] / np.sqrt(strength[measured])
    rows, noise = reader.T @ matrix, 1 / strength[measured]
    return Basis(rows.astype(np.float32), noise.astype(np.float32), down, across), reader
