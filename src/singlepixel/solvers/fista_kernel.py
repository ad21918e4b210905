"""The pixel-by-pixel half of `fista`'s iterations, in one pass over float32 planes."""

import numpy as np

from singlepixel.compute import kernel
from singlepixel.errors import Array

_RELAXATION = np.float32(1.7)
_TINY = np.float32(1e-30)
_ZERO = np.float32(0)


@kernel
def reflect(pulled: Array, state: Array, codes: Array, thresholds: Array, lowest: float) -> None:
    """One relaxed Douglas–Rachford step, after the data step has been applied to `pulled`.

    state += 1.7·(pulled − codes), codes = shrink(state), pulled = 2·codes − state. The arrays are
    (batch, parts, size), `thresholds` is (batch, size), and real codes stay above `lowest`.
    """
    floor = np.float32(lowest)
    for image in range(len(state)):
        x, v, z, limit = pulled[image, 0], state[image, 0], codes[image, 0], thresholds[image]
        if state.shape[1] == 1:
            for i in range(len(v)):
                own = v[i] + _RELAXATION * (x[i] - z[i])
                code = max(own - min(max(own, -limit[i]), limit[i]), floor)
                v[i], z[i], x[i] = own, code, code + code - own
            continue
        x2, v2, z2 = pulled[image, 1], state[image, 1], codes[image, 1]
        for i in range(len(v)):
            real = v[i] + _RELAXATION * (x[i] - z[i])
            imaginary = v2[i] + _RELAXATION * (x2[i] - z2[i])
            size = np.sqrt(real * real + imaginary * imaginary) + _TINY
            kept = max(size - limit[i], _ZERO) / size
            v[i], z[i], x[i] = real, kept * real, (kept + kept) * real - real
            v2[i], z2[i], x2[i] = imaginary, kept * imaginary, (kept + kept) * imaginary - imaginary
