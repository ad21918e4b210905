"""Patterns under one set of weights, with all that can be computed from those alone."""

from collections.abc import Callable
from functools import cached_property
from typing import Any, TypeVar

import numpy as np

from singlepixel.errors import Array
from singlepixel.patterns.operator import Modes
from singlepixel.patterns.patterns import Patterns

Derived = TypeVar("Derived")


class System:
    """Coefficient i has noise variance σ²/weights[i]. None means even weights; zero, no reading."""

    def __init__(
        self, patterns: Patterns, weights: Array | None = None, field_of_view: Array | None = None
    ) -> None:
        self.field_of_view = field_of_view  # the scene is dark where this is false
        self.patterns, self.operator, self.weights = patterns, patterns.operator, weights
        self._derived: dict[Callable[[System], Any], Any] = {}

    def reweighted(self, weights: Array) -> "System":
        return System(self.patterns, weights, self.field_of_view)

    def derived(self, make: Callable[["System"], Derived]) -> Derived:
        """`make(self)`, computed once."""
        if make not in self._derived:
            self._derived[make] = make(self)
        return self._derived[make]

    @cached_property
    def modes(self) -> Modes:
        return self.operator.modes(self.weights)

    @cached_property
    def measured(self) -> Array:
        """The strengths that are above zero, flat; a single 1 if nothing was measured."""
        strength = self.modes.strength
        return strength[strength > 0] if strength.any() else np.ones(1)

    @cached_property
    def typical_strength(self) -> float:
        """The geometric mean, which the common component of 0/1 patterns hardly moves."""
        return float(np.exp(np.log(self.measured).mean()))

    @cached_property
    def coverage(self) -> float:
        """The share of the image's dimensions that was measured."""
        strength = self.modes.strength
        repeats = self.operator.values_shape[-1] if self.operator.kind == "scan" else 1
        shared = repeats if strength.shape[-1] == 1 else 1
        return len(self.measured) * shared / self.operator.pixels

    @cached_property
    def _averaged(self) -> "System | None":
        weights = self.weights
        if weights is None or weights.ndim == 1 or (weights == weights[:, :1]).all():
            return None
        kept = weights > 0
        variance = (kept / np.where(kept, weights, 1)).sum(axis=1, keepdims=True)
        mean = kept.sum(axis=1, keepdims=True) / np.where(variance > 0, variance, 1)
        return self.reweighted(np.broadcast_to(mean, weights.shape))

    @property
    def separable(self) -> "System":
        """This system with each mask's noise variance averaged along a scan."""
        return self._averaged or self

    def fill(self, values: Array) -> Array:
        """Coefficients for `separable`: readings that were left out are interpolated."""
        if self._averaged is None or self.weights is None:
            return values
        filled, position = values.copy(), np.arange(values.shape[-1])
        for mask, kept in enumerate(self.weights > 0):
            if kept.any() and not kept.all():
                for row in filled[:, mask]:
                    row[:] = np.interp(position, position[kept], row[kept])
        return filled
