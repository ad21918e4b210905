"""Beck and Teboulle's FISTA as printed: from zero, with one step length, for a fixed count."""

import numpy as np

from singlepixel.errors import Array
from singlepixel.patterns.matrix import MatrixOperator
from singlepixel.progress import track
from singlepixel.solvers.base import Data


def plain_steps(data: Data, scale: Array, weight: Array, steps: int, nonnegative: bool) -> Array:
    """The iterate after `steps` steps. `scale` is each image's size, to keep float32 in range."""
    system, operator = data.system, data.system.operator
    dtype = np.complex64 if np.iscomplexobj(data.values) else np.float32
    length = np.sqrt(system.measured.max())
    each = (-1, *(1,) * len(operator.values_shape))
    values = (data.values / scale.reshape(each) / length).astype(dtype)
    gain = np.float32(1 / length)
    if isinstance(operator, MatrixOperator):
        single = operator.matrix.astype(np.complex64 if operator.is_complex else np.float32)
        operator = type(operator)(operator.shape, single)
    weights = gain * np.asarray(1 if system.weights is None else system.weights, np.float32)
    limit = np.minimum(weight / scale / length**2, 1e30).astype(np.float32)[:, None, None]
    codes = ahead = np.zeros((len(values), *operator.shape), dtype)
    momentum = 1.0
    for _ in track(range(steps), "FISTA"):
        fresh = operator.adjoint(weights * (values - gain * operator.forward(ahead)))
        fresh += ahead
        if dtype is np.complex64:
            fresh *= 1 - limit / np.maximum(np.abs(fresh), limit + 1e-30)
        else:
            fresh -= np.minimum(fresh if nonnegative else np.maximum(fresh, -limit), limit)
        previous, momentum = momentum, (1 + (1 + 4 * momentum**2) ** 0.5) / 2
        ahead, codes = fresh + (previous - 1) / momentum * (fresh - codes), fresh
    return codes * scale[:, None, None]
