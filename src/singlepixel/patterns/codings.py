"""How signed patterns become frames that a modulator can show, and readings coefficients."""

from dataclasses import dataclass

import numpy as np

from singlepixel.errors import Array
from singlepixel.patterns.hadamard import HadamardOperator
from singlepixel.patterns.operator import Operator
from singlepixel.patterns.orders import sign_changes


@dataclass(frozen=True)
class Coding:
    """Each pattern P is shown as the frames `offset + slope·P`, one for each slope in turn."""

    name: str
    offset: float
    slopes: tuple[float, ...]

    @property
    def frames_per_pattern(self) -> int:
        return len(self.slopes)

    @property
    def noise_gain(self) -> float:
        """A coefficient's noise variance over a raw reading's."""
        return 1 / sum(slope**2 for slope in self.slopes)

    def encode(self, values: Array, total: Array | float, axis: int) -> Array:
        """Frames from patterns (`total` is 1), or readings from coefficients (the image's sum)."""
        if not self.offset:
            return values
        axis %= values.ndim
        steps = np.stack([self.offset * total + slope * values for slope in self.slopes], axis + 1)
        return steps.reshape(*values.shape[:axis], -1, *values.shape[axis + 1 :])

    def combine(self, readings: Array, power: int = 1) -> Array:
        """Σ slope^power · reading over the frames of each pattern."""
        if not self.offset:
            return readings
        steps = readings.reshape(*readings.shape[:-1], -1, self.frames_per_pattern)
        return steps @ np.array(self.slopes) ** power

    def variances(self, raw: Array) -> Array:
        """The coefficients' noise variances, from the raw readings'."""
        return self.combine(raw, 2) * self.noise_gain**2

    def decode(self, readings: Array, operator: Operator, variances: Array | None) -> Array:
        """A batch of coefficients. `variances` are theirs, where the noise was given."""
        values = self.combine(readings) * self.noise_gain
        if self.name != "plain":
            return values
        assert isinstance(operator, HadamardOperator)
        return _remove_common_term(values, operator, variances)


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
    )
}
