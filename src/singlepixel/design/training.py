"""`train`: binary patterns and a decoder from example images. PyTorch's part is in `fitting`."""

from dataclasses import replace
from importlib.util import find_spec

import numpy as np
from numpy.typing import ArrayLike

from singlepixel.design.images import checked_images
from singlepixel.design.starting import starting_patterns, starting_weights
from singlepixel.errors import Array, InputError, positive_number, whole_number
from singlepixel.metrics import psnr
from singlepixel.patterns.patterns import Patterns
from singlepixel.solvers.decoder import Weights
from singlepixel.solvers.decoding import Decoding, pattern_matrix, require_size
from singlepixel.solvers.model import Model

_LEAST_IMAGES = 20
_MOST_HELD_BACK = 1000  # for tuning, and as many for validation
_MARGIN = 1.25  # readings count as strange this far past nearly all of the validation set's


def train(
    images: ArrayLike,
    count: int | None = None,
    *,
    patterns: Patterns | None = None,
    noise_std: float = 0.0,
    seed: int = 0,
    steps: int | None = None,
    device: str | None = None,
) -> Model:
    """Train 0/1 patterns and a decoder together, or a decoder for your own patterns.

    Parameters
    ----------
    images : (number, height, width)
        Examples of the scenes to come. Some are held back for `Model.report`.
    count : int, optional
        How many patterns to learn. Give this or `patterns`.
    patterns : Patterns, optional
        Real patterns of any kind and coding, which are kept as they are.
    noise_std : float
        Of one raw reading, where a lit pixel of value 1 adds 1 to it.
    seed : int
        The same seed gives the same model on the same machine.
    steps : int, optional
        The length of training. By default it grows with the number of images.
    device : str, optional
        A PyTorch device such as "cpu" or "cuda:1". By default, a GPU where there is one.

    Returns
    -------
    Model

    Examples
    --------
    >>> import singlepixel as spx
    >>> images = np.array([spx.scenes.points(8, 2, seed=seed) for seed in range(100)])
    >>> model = train(images, count=24, steps=10)
    >>> readings = spx.simulate(images[0], model.patterns)
    >>> spx.reconstruct(readings, model.patterns, model=model).image.shape
    (8, 8)
    """
    if (count is None) == (patterns is None):
        raise InputError(
            "Expected either a count of patterns to learn or your own patterns, found "
            f"{'neither' if count is None else 'both'}. Give one of them."
        )
    if patterns is not None and not isinstance(patterns, Patterns):
        raise InputError(
            f"Expected Patterns, found {type(patterns).__name__}. Use Patterns.from_array."
        )
    noise_std = positive_number(noise_std, "noise_std", zero=True)
    seed = whole_number(seed, "seed", 0, 2**63 - 1)
    steps = None if steps is None else whole_number(steps, "steps")
    matrix = None if patterns is None else pattern_matrix(patterns)
    stack = checked_images(
        images, None if patterns is None else patterns.shape, least=_LEAST_IMAGES
    )
    shape, pixels = (stack.shape[1], stack.shape[2]), stack[0].size
    count = whole_number(count, "count", 1, pixels) if matrix is None else len(matrix)
    require_size(pixels, count)
    if find_spec("torch") is None:
        raise InputError(
            "Training needs PyTorch, from the `train` extra; a trained model runs without it. "
            'In your clone, run: pip install ".[train]"'
        )
    rng = np.random.default_rng(seed)
    peak = float(max(stack.max(), -stack.min()))
    training, tuning, validation = _split(stack, peak, rng)
    steps = steps or int(np.clip(len(training) // 20, 200, 3000))
    noise = noise_std / peak * (1 if patterns is None else patterns.coding.noise_gain**0.5)

    from singlepixel.design.fitting import Fitting

    fitting = Fitting(noise, seed, device)
    start = starting_weights(training, count, rng)
    first = starting_patterns(start, count, noise, rng) if matrix is None else matrix
    weights, matrix = fitting.perceptron(start, first, patterns is None, training, tuning, steps)
    weights = fitting.rounds(weights, matrix, shape, tuning, steps)
    if patterns is None:
        patterns = replace(Patterns.from_array(matrix.reshape(-1, *shape)), family="learned")
    limits, scores = _validate(weights, matrix, shape, noise, validation, rng)
    report = {
        "training_images": len(training) + len(tuning),
        "validation_images": len(validation),
        "steps": steps,
        "seed": seed,
    }
    return Model(patterns, {**weights, "limits": limits}, peak, noise_std, report | scores)


def _split(stack: Array, peak: float, rng: np.random.Generator) -> tuple[Array, Array, Array]:
    """Flat images of peak one: to train the perceptron, to tune the rest, and to validate."""
    flat = np.empty((len(stack), stack[0].size), np.float32)
    np.divide(stack.reshape(flat.shape), peak, out=flat, casting="same_kind")
    rng.shuffle(flat)
    held = int(np.clip(len(flat) // 20, 3, _MOST_HELD_BACK))
    return flat[2 * held :], flat[:held], flat[held : 2 * held]


def _validate(
    weights: Weights,
    matrix: Array,
    shape: tuple[int, int],
    noise: float,
    images: Array,
    rng: np.random.Generator,
) -> tuple[Array, dict[str, float]]:
    """The limits of strangeness and the mean PSNRs, by the code that real readings go through."""
    values = images @ matrix.T + noise * rng.standard_normal((len(images), len(matrix)))
    decoding = Decoding(weights, matrix, shape, noise)
    decoded = decoding(values)
    low, high = weights["bounds"]

    def score(estimates: Array) -> float:
        pair = ((flat.reshape(-1, *shape) - low) / (high - low) for flat in (images, estimates))
        return float(np.mean(psnr(*pair)))

    # A few images say little about the tail, so they get a wider margin.
    margin = _MARGIN + 3 / len(images)
    limits = np.maximum(margin * np.quantile(decoded.strangeness, 0.99, axis=0), 0.05)
    return limits.astype(np.float32), {
        "validation_psnr": score(decoded.images),
        "linear_psnr": score(decoding.linear(values)),
    }
