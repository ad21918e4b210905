"""Gradient descent on a layer's outputs, which needs far fewer steps than Adam does here."""

import torch

_MOMENTUM = 0.9
_REFRESH = 20  # steps between inversions
_DAMPING = 0.3


class WhitenedDescent:
    """Steps one weight matrix along (E[aaᵀ] + damping)⁻¹·gradient, where a is the layer's input.

    The step is scaled so that the layer's outputs change by `rate`, as a root mean square.
    """

    def __init__(self, weight: torch.Tensor) -> None:
        self._weight, self._velocity = weight, torch.zeros_like(weight)
        self._moments = self._inverse = weight.new_zeros((len(weight), len(weight)))
        self._steps = 0

    @torch.no_grad()
    def step(self, inputs: torch.Tensor, rate: float) -> None:
        early = self._steps < 2 * _REFRESH  # the inputs change fastest at first
        if early or self._steps % 5 == 0:
            share = max(0.15, 1 / (1 + self._steps))
            self._moments.addmm_(inputs.T, inputs, beta=1 - share, alpha=share / len(inputs))
        if self._steps % (4 if early else _REFRESH) == 0:
            damped = self._moments.clone()
            damped.diagonal().add_(_DAMPING * damped.diagonal().mean() + 1e-12)
            self._inverse = torch.cholesky_inverse(torch.linalg.cholesky(damped))
        self._steps += 1
        gradient, self._weight.grad = self._weight.grad, None
        assert gradient is not None
        self._velocity.lerp_(gradient, 1 - _MOMENTUM)
        ahead = gradient.lerp_(self._velocity, _MOMENTUM)  # Nesterov's look ahead
        direction = self._inverse @ ahead
        change = torch.dot(direction.ravel(), ahead.ravel()) / direction.shape[1]
        # Old moments can understate a step, and then it runs away; fresh inputs cannot.
        change = torch.maximum(change, (inputs[:16] @ direction).square().mean()).clamp(1e-30)
        self._weight.addcmul_(direction, change.rsqrt(), value=-rate)
