"""The family of power spectra. Frequencies are in cycles across the image's longer side.

    S = exp(a − b·k^q)·(c + k²)^−p + exp(e)·(1 + fy² + v·fx²)^−r,   k² = (fy − f₀)² + w·fx²

The first term is the scene: a power law, cut off by the optics, and shifted by a phase tilt.
The second is a rough floor. With v near zero it is a scan's jitter from line to line.
"""

import numpy as np

from singlepixel.errors import Array

# The parameters are a, log b, log q, log c, p, f₀, log w, e, log v, r, then log σ².
SCENE, TILT, ANISOTROPY, FLOOR, NOISE = 0, 5, 6, 7, 10
# A broad prior on them, which decides what the readings leave open.
CENTRE = np.array([0, -3.0, 0, 0, 1.0, 0, 0, -6, -1, 0.8, 0])
SPREAD = np.array([30, 2.5, 0.35, 2.0, 0.7, 3, 0.8, 8, 3, 0.4, 0.7])


def spectrum(theta: Array, fy: Array, fx: Array, *, gradient: bool = False) -> Array:
    """S at these frequencies; with `gradient`, S and its derivatives along a new first axis."""
    a, log_b, log_q, log_c, p, tilt, log_w, e, log_v, r = theta[:NOISE]
    q, c = np.exp(log_q), np.exp(log_c)
    across, rough_across = np.exp(log_w) * fx**2, np.exp(log_v) * fx**2
    k2 = (fy - tilt) ** 2 + across + 0.01
    log_k, log_knee = np.log(k2) / 2, np.log(c + k2)
    cut = np.exp(log_b + q * log_k)
    scene = np.exp(np.maximum(a - cut - p * log_knee, -80))
    rough = 1 + fy**2 + rough_across
    log_rough = np.log(rough)
    floor = np.exp(e - r * log_rough)
    if not gradient:
        return scene + floor
    by_k2 = -scene * (cut * q / 2 / k2 + p / (c + k2))
    return np.array(
        [
            scene + floor,
            scene,
            -scene * cut,
            -scene * cut * q * log_k,
            -scene * p * c / (c + k2),
            -scene * log_knee,
            -2 * by_k2 * (fy - tilt),
            by_k2 * across,
            floor,
            -floor * r * rough_across / rough,
            -floor * log_rough,
        ]
    )
