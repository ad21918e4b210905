"""Small patterns of every kind, and their dense matrices built from the frames alone."""

import numpy as np

import singlepixel as spx

SHAPE = (8, 16)
KINDS = {
    "signed": lambda: spx.hadamard(SHAPE, 50, coding="signed"),
    "pairs": lambda: spx.hadamard(SHAPE, 50, order="cake-cutting"),
    "repeats": lambda: spx.hadamard(SHAPE, order=[0, 5, 5, 17, 3, 5, 64], coding="signed"),
    "fourier": lambda: spx.fourier(SHAPE, 25),
    "odd fourier": lambda: spx.fourier((7, 9), steps=3, sign=-1)[np.r_[:20, 5]],
    "cyclic": lambda: spx.cyclic((11, 13), 60)[np.r_[:60, 7]],
    "speckle": lambda: spx.speckle(SHAPE, 50),
    "tall": lambda: spx.speckle(SHAPE, 200, grey=True),
    "complex frames": lambda: spx.Patterns.from_array(noise((40, *SHAPE), True)),
    "binary scan": lambda: spx.scan_masks(SHAPE, 5, ones=2),
    "complex scan": lambda: spx.scan_masks(SHAPE, 5, kind="gaussian"),
    "tall scan": lambda: spx.scan_masks(SHAPE, 12, ones=4),
}


def noise(shape, is_complex=False, seed=0):
    random = np.random.default_rng(seed)
    return random.normal(size=shape) + (1j * random.normal(size=shape) if is_complex else 0)


def frame_matrix(patterns):
    """Raw readings, flat, from the image, flat."""
    frames = patterns.frames()
    if patterns.kind == "scan":
        return np.kron(frames, np.eye(patterns.shape[1]))
    return frames.reshape(len(frames), -1).astype(np.result_type(frames, float))


def signed_matrix(patterns):
    """The same for the coefficients."""
    matrix = frame_matrix(patterns)
    if patterns.coding.name.startswith("fourier"):
        steps = patterns.coding.frames_per_pattern
        turn = (-1 if patterns.coding.name.endswith("reversed") else 1) * 2j * np.pi / steps
        waves = (
            4 / steps * np.exp(turn * np.arange(steps)) @ matrix.reshape(len(patterns), steps, -1)
        )
        return np.stack([waves.real, waves.imag], axis=1).reshape(-1, matrix.shape[1])
    return matrix[::2] - matrix[1::2] if patterns.coding.name == "pairs" else matrix


def blocks(shape=SHAPE, is_complex=False):
    scene = np.full(shape, 0.2 + 0j)
    scene[shape[0] // 4 : -shape[0] // 3, shape[1] // 3 : -3] = 1
    scene[-shape[0] // 4 :, : shape[1] // 4 + 1] = 0.5 + 0.4j
    return scene if is_complex else scene.real
