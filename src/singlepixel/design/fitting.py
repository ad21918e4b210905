"""The two training loops, on PyTorch: the perceptron with its patterns, then the refinement."""

from collections.abc import Mapping

import numpy as np
import torch

from singlepixel.design.descent import WhitenedDescent
from singlepixel.errors import Array, InputError
from singlepixel.progress import track
from singlepixel.solvers import decoder
from singlepixel.solvers.decoder import Basis, Weights, backend
from singlepixel.solvers.decoding import Decoding, least_variance

_BATCH = 256
_HIDDEN_RATE, _OUTPUT_RATE, _GAIN_RATE = 0.03, 0.01, 0.003
_BIAS_RATE, _PATTERN_RATE = 0.003, 0.06
_PATTERN_SHARE = 0.7  # of the steps; in the rest the decoder settles on the final patterns
_TUNING_STEPS, _TUNING_BATCH = 120, 32
_CHECKS = 10  # looks at the tuning images, to keep the best weights


class Fitting:
    """Training on one device. `noise` is a coefficient's deviation for images of peak one."""

    def __init__(self, noise: float, seed: int, device: str | None) -> None:
        self._noise, self._device = noise, _chosen_device(device)
        # Drawn on the CPU, so that every device sees the same batches.
        self._random = torch.Generator().manual_seed(seed)

    def perceptron(
        self,
        start: Weights,
        patterns: Array,
        learn_patterns: bool,
        training: Array,
        tuning: Array,
        steps: int,
    ) -> tuple[dict[str, Array], Array]:
        """The weights and the pattern matrix that did best on the `tuning` images.

        Patterns to be learned come as leanings in [−1, 1]: a pixel is on where its leaning is
        positive, and the gradient passes through that threshold as if it were not there.
        """
        weights = {name: self._tensor(array).clone() for name, array in start.items()}
        layers = decoder.layer_count(weights)
        names = [*(f"layer{i}" for i in range(layers)), "gain"]
        descents = [WhitenedDescent(weights[name].requires_grad_()) for name in names]
        small = [weights[name] for name in ("skip", *(f"bias{i}" for i in range(layers)))]
        leaning = self._tensor(patterns).clone()
        groups = [{"params": [tensor.requires_grad_() for tensor in small]}, {"params": [leaning]}]
        adam = torch.optim.Adam(groups, betas=(0.9, 0.99), eps=1e-12)
        lit = self._tensor(np.asarray(training.any(axis=0)))
        images, held = self._tensor(training), self._tensor(tuning)
        held_noise = self._draw(len(held), len(leaning))
        variance = self._noise**2 + least_variance(patterns > 0 if learn_patterns else patterns)
        covariance = variance * torch.eye(len(leaning), device=self._device)
        batches = self._batches(len(images), min(_BATCH, len(images)), steps)

        def maps() -> tuple[torch.Tensor, ...]:
            matrix = leaning
            if learn_patterns:
                matrix = (leaning > 0) + (leaning - leaning.detach()) * lit
            gram, seen, image = decoder.wiener(weights, matrix, covariance)
            inverse = torch.linalg.inv(gram.cpu().double()).float().to(self._device)
            return matrix, inverse @ seen[:, : len(weights["layer0"])], inverse @ image

        best: tuple[float, dict[str, Array], Array] = np.inf, dict(start), patterns
        current = maps()
        for step in track(range(steps + 1), "Training"):
            done = step / steps
            moving = learn_patterns and done < _PATTERN_SHARE
            if moving or leaning.requires_grad:
                leaning.requires_grad_(moving)
                current = maps()
            if step % max(steps // _CHECKS, 1) == 0 or step == steps:
                with torch.no_grad():
                    score = float(_loss(weights, current, held, held_noise)[0])
                if score < best[0]:
                    best = score, _arrays(weights), current[0].detach().cpu().numpy()
            if step == steps:
                continue
            batch = images[batches[step]]
            error, first = _loss(weights, current, batch, self._draw(len(batch), len(leaning)))
            drift = torch.nn.functional.smooth_l1_loss(
                first.gain, torch.ones_like(first.gain), beta=0.05
            )
            torch.autograd.backward(error + drift)
            pace = min((step + 1) / 20, 1, 1.25 * (1 - done))
            rates = [*[_HIDDEN_RATE] * (layers - 1), _OUTPUT_RATE, _GAIN_RATE]
            for descent, inputs, rate in zip(
                descents, [*first.inputs, first.inputs[-1]], rates, strict=True
            ):
                descent.step(inputs, rate * pace)
            adam.param_groups[0]["lr"] = _BIAS_RATE * pace
            adam.param_groups[1]["lr"] = _PATTERN_RATE * pace * max(1 - done / _PATTERN_SHARE, 0)
            adam.step()
            adam.zero_grad()
            if moving:
                leaning.detach().clamp_(-1, 1)
        return best[1], best[2].astype(float) if learn_patterns else patterns

    def rounds(
        self, start: Weights, matrix: Array, shape: tuple[int, int], tuning: Array, steps: int
    ) -> dict[str, Array]:
        """Fit the refinement's few numbers, on images whose drafts are as poor as new ones'."""
        decoding = Decoding(start, matrix, shape, self._noise)
        basis = Basis(*map(self._tensor, decoding.basis))
        weights = {
            name: self._tensor(start[name]).clone() for name in ("rounds", "spread", "bounds")
        }
        adam = torch.optim.Adam([weights["rounds"].requires_grad_()], betas=(0.8, 0.95))
        steps = min(steps, _TUNING_STEPS)
        batches = self._batches(len(tuning), min(_TUNING_BATCH, len(tuning)), steps).cpu().numpy()
        variance = self._tensor(np.array(self._noise**2))
        # The prior's mean is far more delicate than its spread, so it takes shorter steps.
        reach = self._tensor(np.array([0.15 if "mean" in name else 1 for name in decoder.ROUND]))
        for step in track(range(steps), "Tuning"):
            batch = tuning[batches[step]]
            noise = self._draw(len(batch), len(matrix)).cpu().numpy()
            levels, gain, values, _ = map(
                self._tensor, decoding.first_stages(batch @ matrix.T + noise)
            )
            images = gain * decoder.refine(
                weights, levels, values, variance, basis, backend(values)
            )
            torch.autograd.backward(_log_error(images, self._tensor(batch)))
            before = weights["rounds"].detach().clone()
            adam.param_groups[0]["lr"] = 0.1 * (1 - step / steps)
            if torch.nn.utils.clip_grad_norm_(weights["rounds"], 1.0).isfinite():
                adam.step()
            adam.zero_grad()
            weights["rounds"].detach().lerp_(before, 1 - reach)
        return {**start, **_arrays(weights)}

    def _tensor(self, array: Array) -> torch.Tensor:
        return torch.from_numpy(np.require(array, np.float32, ["C", "W"])).to(self._device)

    def _draw(self, *shape: int) -> torch.Tensor:
        return (self._noise * torch.randn(shape, generator=self._random)).to(self._device)

    def _batches(self, count: int, size: int, steps: int) -> torch.Tensor:
        """Indices (steps, size) that pass through `count` images in a new order each time."""
        passes = [
            torch.randperm(count, generator=self._random) for _ in range(steps * size // count + 1)
        ]
        return torch.cat(passes)[: steps * size].reshape(steps, size).to(self._device)


def _loss(
    weights: Weights, maps: tuple[torch.Tensor, ...], images: torch.Tensor, noise: torch.Tensor
) -> tuple[torch.Tensor, decoder.Draft]:
    matrix, scores, linear = maps
    values = images @ matrix.T + noise
    first = decoder.draft(weights, values @ scores, values @ linear, backend(values))
    # The gradient passes through the clip, or a pixel that is wrongly dark would stay dark.
    levels = first.levels.detach()
    clipped = first.levels + (levels.clamp(*weights["bounds"].tolist()) - levels)
    return _log_error(first.gain.detach() * clipped, images), first


def _log_error(estimates: torch.Tensor, images: torch.Tensor) -> torch.Tensor:
    """Minus the mean PSNR, up to a factor, so that easy images count as much as hard ones."""
    return ((estimates - images).square().mean(dim=1) + 1e-6).log().mean()


def _arrays(weights: Mapping[str, torch.Tensor]) -> dict[str, Array]:
    return {name: tensor.detach().cpu().numpy().copy() for name, tensor in weights.items()}


def _chosen_device(name: str | None) -> torch.device:
    try:
        device = torch.device(name or ("cuda" if torch.cuda.is_available() else "cpu"))
        torch.zeros(1, device=device).cpu()
    except (RuntimeError, AssertionError, TypeError, ImportError) as error:
        raise InputError(
            f"Expected a PyTorch device such as cpu or cuda, found {name!r}, which cannot be used "
            f"here ({str(error).splitlines()[0]}). Leave the device out to have one chosen."
        ) from error
    return device
