"""How signed patterns become frames that a modulator can show, and readings coefficients."""

from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar

import numpy as np

from singlepixel.errors import Array
from singlepixel.patterns.hadamard import HadamardOperator
from singlepixel.patterns.operator import Operator
from singlepixel.patterns.orders import sign_changes
from singlepixel.patterns.tensors import beside, product


@dataclass(frozen=True)
class Coding:
    """Each pattern P is shown as the frames `offset + slope·P`, one for each slope in turn."""

    name: str
    offset: float
    slopes: tuple[complex, ...]

    rows_per_pattern: ClassVar[int] = 1  # of the operator, and so coefficients

    @property
    def frames_per_pattern(self) -> int:
        return len(self.slopes)

    @property
    def _mixing(self) -> Array:
        """How much of each of a pattern's rows is in each of its frames: (frames, rows)."""
        return np.array(self.slopes)[:, None]

    @cached_property
    def _unmixing(self) -> float:
        """The factor that turns `combine` into the coefficients."""
        return self.rows_per_pattern / float(np.sum(np.abs(self._mixing) ** 2))

    @cached_property
    def noise_gain(self) -> float:
        """A coefficient's noise variance over a raw reading's."""
        return float(self.variances(np.ones(self.frames_per_pattern))[0])

    def encode(self, values: Array, total: Array | float, axis: int) -> Array:
        """Frames from patterns (`total` is 1), or readings from coefficients (the image's sum)."""
        if self.slopes == (1,):
            return values
        axis %= values.ndim
        before, after = values.shape[:axis], values.shape[axis + 1 :]
        rows = np.moveaxis(values.reshape(*before, -1, self.rows_per_pattern, *after), axis + 1, 0)
        steps = [
            sum((share * row for share, row in zip(shares, rows, strict=True)), self.offset * total)
            for shares in self._mixing.tolist()
        ]
        return np.stack(steps, axis + 1).reshape(*before, -1, *after)

    def read(self, values: Array, total: Array) -> Array:
        """Noise-free readings from coefficients and the image's sum."""
        return self.encode(values, total, -1)

    def combine(self, readings: Array) -> Array:
        """Σ conjugate slope · reading over the frames of each pattern."""
        if self.slopes == (1,):
            return readings
        steps = readings.reshape(*readings.shape[:-1], -1, self.frames_per_pattern)
        if self.frames_per_pattern == 2:  # a product with so short an inner side is slow
            return (steps[..., 0] - steps[..., 1]) * self.slopes[0]
        return product(steps, beside(steps, self._mixing.conj())).reshape(*readings.shape[:-1], -1)

    def variances(self, raw: Array) -> Array:
        """The coefficients' noise variances, from the raw readings'."""
        steps = raw.reshape(*raw.shape[:-1], -1, self.frames_per_pattern)
        shares = np.abs(self._mixing.T * self._unmixing) ** 2
        # A reading that was left out is infinite, and must not spoil a row that does not use it.
        rows = [steps[..., own > 0] @ own[own > 0] for own in shares]
        return np.stack(rows, -1).reshape(*raw.shape[:-1], -1)

    def decode(self, readings: Array, operator: Operator, variances: Array | None) -> Array:
        """A batch of coefficients. `variances` are theirs, where the noise was given."""
        values = self.combine(readings) * self._unmixing
        if self.name != "plain":
            return values
        assert isinstance(operator, HadamardOperator)
        return _remove_common_term(values, operator, variances)


class ReferenceSteps(Coding):
    """The phase of each pattern is stepped against a reference beam.

    The slopes are e^iφ. The detector reads a background plus Re(y·e^iφ), so real readings give
    the complex coefficient y. The background is the same at each step, and cancels.
    """

    @cached_property
    def _unmixing(self) -> float:
        return 2 / self.frames_per_pattern

    def read(self, values: Array, total: Array) -> Array:
        return super().read(values, total).real


class FourierSteps(Coding):
    """The phase of a sinusoid is stepped: the frames are `offset + Re(slope·e^iθ)`.

    Each pattern is two rows, cos θ and −sin θ, so that a real scene has real coefficients.
    """

    rows_per_pattern = 2

    @property
    def _mixing(self) -> Array:
        slopes = np.array(self.slopes)
        return np.stack([slopes.real, slopes.imag], axis=1)


def _phase_steps(kind: type[Coding], name: str, offset: float, depth: float) -> list[Coding]:
    """Codings with three and four equal steps around the circle, in both directions."""
    return [
        kind(
            f"{name}-{count}{suffix}",
            offset,
            # Rounded, so that a quarter turn has no real part at all.
            tuple(
                (depth * np.exp(sign * 2j * np.pi * np.arange(count) / count).round(15)).tolist()
            ),
        )
        for count in (3, 4)
        for sign, suffix in ((1, ""), (-1, "-reversed"))
    ]


def _remove_common_term(
    doubled: Array, operator: HadamardOperator, variances: Array | None
) -> Array:
    """Signed coefficients from twice the readings of 0/1 Hadamard patterns.

    Each is 2y − m, where m is the all-on reading. Any error in m, be it noise or a dark offset,
    lands whole in the corner pixel. Fine patterns have coefficients near zero, so together they
    measure m too, and they overrule an all-on reading that would make the corner an outlier.
    """
    all_on = operator.indices == 0
    usable = np.ones(doubled.shape, bool) if variances is None else np.isfinite(variances)
    u, v = sign_changes(operator.shape, operator.indices)
    fineness = (u + 1.0) * (v + 1.0)
    values = np.empty_like(doubled)
    for i, (row, kept) in enumerate(zip(doubled, usable, strict=True)):
        direct, others = row[all_on & kept] / 2, row[~all_on & kept]
        common = direct.mean() if direct.size else 0.0
        exact = variances is not None and direct.size and not variances[i, all_on].any()
        if others.size >= (16 if direct.size else 1) and not exact:
            weights = fineness[~all_on & kept] / fineness[~all_on & kept].sum()
            estimate = weights @ others
            if not direct.size or abs(common - estimate) > 4 * np.linalg.norm(
                weights * (others - estimate)
            ):
                common = estimate
        values[i] = np.where(all_on, row / 2, row - common)
    return values


CODINGS = {
    coding.name: coding
    for coding in (
        Coding("direct", 0.0, (1.0,)),
        Coding("signed", 0.0, (1.0,)),
        Coding("plain", 0.5, (0.5,)),
        Coding("pairs", 0.5, (0.5, -0.5)),
        *_phase_steps(ReferenceSteps, "steps", 0.0, 1.0),
        *_phase_steps(FourierSteps, "fourier", 0.5, 0.5),
    )
}
REFERENCE_STEPS = tuple(name for name, own in CODINGS.items() if isinstance(own, ReferenceSteps))
