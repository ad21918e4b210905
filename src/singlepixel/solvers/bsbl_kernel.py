"""The greedy loop of BSBL-FM-MMV.

The cost for each column is log|C| + tr(C⁻¹RRᴴ), with C = I + Σ γᵢAᵢAᵢᴴ and RRᴴ = YYᴴ/T.
The loop keeps Wᵢ = AᵢᴴC^−½ and Qᵢ = AᵢᴴC⁻¹R. A step changes one γ, which changes both by a term
of that block's rank. Keeping the root W, where the paper keeps Sᵢ = WᵢWᵢᴴ, halves the digits
that are lost on clean readings.
"""

import numpy as np

from singlepixel.compute import inlined, kernel
from singlepixel.errors import Array

_LEAST = 1e-12  # of 1 − γS, which is positive but for rounding


@inlined
def _diagonalise(s: Array, q: Array) -> None:
    """Jacobi rotations that make the Hermitian `s` diagonal, applied to the rows of `q` too."""
    size = len(s)
    for _ in range(30):
        settled = True
        for i in range(size - 1):
            for j in range(i + 1, size):
                off = s[i, j]
                power = off.real**2 + off.imag**2
                a, b = s[i, i].real, s[j, j].real
                if power <= 1e-8 * abs(a * b) + 1e-30 * (a + b) ** 2:
                    continue
                settled = False
                half = (b - a) / 2
                ratio = np.copysign(1.0, half) / (abs(half) + np.sqrt(half**2 + power))
                cosine = 1 / np.sqrt(1 + ratio**2 * power)
                sine = cosine * ratio * off
                back = np.conj(sine)
                for k in range(size):
                    if k != i and k != j:
                        upper, lower = s[i, k], s[j, k]
                        s[i, k], s[j, k] = (
                            cosine * upper - sine * lower,
                            back * upper + cosine * lower,
                        )
                        s[k, i], s[k, j] = np.conj(s[i, k]), np.conj(s[j, k])
                s[i, i], s[j, j], s[i, j], s[j, i] = a - ratio * power, b + ratio * power, 0, 0
                for k in range(size):
                    upper, lower = q[i, k], q[j, k]
                    q[i, k], q[j, k] = cosine * upper - sine * lower, back * upper + cosine * lower
        if settled:
            return


@inlined
def _best_gamma(s: Array, e: Array, gamma: float) -> tuple[float, float]:
    """Minimise Σ log(1 + γs) − γe/(1 + γs) by Fisher scoring. Returns γ and the cost's fall."""
    new = gamma
    for _ in range(50):
        top, bottom = 0.0, 1e-300
        for k in range(len(s)):
            damping = 1 / (1 + new * s[k]) ** 2
            top += damping * (e[k] - s[k])
            bottom += damping * s[k] ** 2
        last, new = new, max(top / bottom, 0.0)
        if abs(new - last) <= 1e-4 * new:
            break
    for _ in range(8):
        fall = 0.0
        for k in range(len(s)):
            before, after = 1 + gamma * s[k], 1 + new * s[k]
            fall += np.log(before / after) + e[k] * (new - gamma) / (before * after)
        if fall >= 0:
            return new, fall
        new = (new + gamma) / 2  # scoring can overshoot
    return gamma, 0.0


@inlined
def _gram(rows: Array, out: Array) -> None:
    """out = rows·rowsᴴ, which is too small to be worth a call to BLAS."""
    for i in range(len(rows)):
        for j in range(i + 1):
            total = rows[0, 0] * 0
            for k in range(rows.shape[1]):
                total += rows[i, k] * np.conj(rows[j, k])
            out[i, j], out[j, i] = total, np.conj(total)


@inlined
def _propose(w: Array, q: Array, gamma: float, work: Array, spectra: Array) -> tuple[float, float]:
    """One block's best γ, and how far it lowers the cost."""
    size = len(w)
    matrix, turn, energies = work[0, :size], work[1, :size], work[2, :size]
    _gram(w, matrix)
    _gram(q, energies)
    for j in range(size):
        for k in range(size):
            turn[j, k] = j == k
    _diagonalise(matrix, turn)
    for j in range(size):
        energy = 0.0
        for k in range(size):
            for m in range(size):
                energy += (turn[j, k] * energies[k, m] * np.conj(turn[j, m])).real
        # From the whole model to the model without this block.
        eigenvalue = max(matrix[j, j].real, 0.0)
        growth = 1 / max(1 - gamma * eigenvalue, _LEAST)
        spectra[0, j], spectra[1, j] = eigenvalue * growth, energy * growth**2
    return _best_gamma(spectra[0, :size], spectra[1, :size], gamma)


@kernel
def fit_gammas(
    w: Array, root: Array, edges: Array, threshold: float, steps: int
) -> tuple[Array, int]:
    """Returns each block's γ, and the number of steps taken.

    `w` is Aᴴ, and is overwritten; `root` is R. Both are whitened. Block i is rows edges[i] to
    edges[i + 1].
    """
    q, gammas = w @ root, np.zeros(len(edges) - 1)
    widest = np.diff(edges).max()
    work, spectra = np.zeros((3, widest, widest), w.dtype), np.empty((2, widest))
    for step in range(steps):
        chosen, target, deepest = -1, 0.0, threshold
        for i in range(len(gammas)):
            rows = slice(edges[i], edges[i + 1])
            gamma, fall = _propose(w[rows], q[rows], gammas[i], work, spectra)
            if fall > deepest * (1 + 1e-7):  # rounding must not settle a tie
                chosen, target, deepest = i, gamma, fall
        if chosen < 0:
            return gammas, step

        rows = slice(edges[chosen], edges[chosen + 1])
        change, gammas[chosen] = target - gammas[chosen], target
        eigenvalues, vectors = np.linalg.eigh(w[rows] @ np.conj(w[rows]).T)
        own_w, own_q = np.conj(vectors).T @ w[rows], np.conj(vectors).T @ q[rows]
        overlap = w @ np.conj(own_w).T
        for k in range(len(eigenvalues)):
            growth = max(1 + change * eigenvalues[k], _LEAST)
            own_w[k] *= change / (growth + np.sqrt(growth))
            own_q[k] *= change / growth
        w -= overlap @ own_w
        q -= overlap @ own_q
    return gammas, steps
