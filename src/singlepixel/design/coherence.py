"""Xu-style patterns: low mutual coherence between the atoms of the cosine basis, as measured."""

import numpy as np

from singlepixel.errors import Array
from singlepixel.progress import track
from singlepixel.solvers.cosine import idct


def incoherent_matrix(shape: tuple[int, int], count: int, seed: int | None) -> Array:
    """Φ (count, pixels), for which D = ΦΨ is near an equiangular tight frame.

    Each step clips the entries of DᵀD off its diagonal to Welch's bound, the least that the
    coherence can be, and moves D down the gradient of its distance from that target.
    """
    pixels = shape[0] * shape[1]
    bound = np.float32(np.sqrt((pixels - count) / (count * max(pixels - 1, 1))))
    atoms = np.random.default_rng(seed).standard_normal((count, pixels), np.float32)
    atoms /= np.linalg.norm(atoms, axis=0)
    for _ in track(range(100 if pixels <= 1024 else 30), "Design"):
        excess = atoms.T @ atoms
        np.fill_diagonal(excess, 0)
        excess -= excess.clip(-bound, bound)
        atoms -= min(0.7 * count / pixels, 0.25) * (atoms @ excess)
        atoms /= np.linalg.norm(atoms, axis=0)
    return idct(idct(atoms.astype(float).reshape(count, *shape), 1), 2).reshape(count, pixels)
