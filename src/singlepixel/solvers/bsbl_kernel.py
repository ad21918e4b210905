"""The greedy loop of BSBL-FM-MMV.

The cost for each column is log|C| + tr(C⁻¹RRᴴ), with C = I + Σ γᵢAᵢAᵢᴴ and RRᴴ = YYᴴ/T.
The loop keeps C⁻¹, Sᵢ = AᵢᴴC⁻¹Aᵢ and Qᵢ = AᵢᴴC⁻¹R. A step changes one γ, which changes each
of them by a term of that block's rank.
"""

import numpy as np

from singlepixel.compute import kernel
from singlepixel.errors import Array


@kernel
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


@kernel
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


@kernel
def _add_outer(out: Array, left: Array, right: Array, sign: float) -> None:
    """out += sign·left·rightᴴ, a Hermitian product too small to be worth a call to BLAS."""
    for i in range(len(left)):
        for j in range(i + 1):
            total = out[i, j] * 0
            for k in range(left.shape[1]):
                total += left[i, k] * np.conj(right[j, k])
            out[i, j] += sign * total
            out[j, i] = np.conj(out[i, j])


@kernel
def fit_gammas(
    adjoint: Array, root: Array, edges: Array, threshold: float, steps: int
) -> tuple[Array, Array]:
    """Returns each block's γ, and how far each step lowered the cost.

    `adjoint` is Aᴴ and `root` is R, both whitened. Block i is rows edges[i] to edges[i + 1].
    """
    blocks, widest = len(edges) - 1, np.diff(edges).max()
    c_inverse = np.eye(adjoint.shape[1], dtype=adjoint.dtype)
    big_q = adjoint @ root
    big_s = np.zeros((len(adjoint), widest), adjoint.dtype)
    for i in range(blocks):
        own = adjoint[edges[i] : edges[i + 1]]
        _add_outer(big_s[edges[i] : edges[i + 1]], own, own, 1.0)
    gammas, falls = np.zeros(blocks), np.zeros(steps)
    work = np.zeros((3, widest, widest), adjoint.dtype)
    s, e = np.empty(widest), np.empty(widest)

    for step in range(steps):
        chosen, target = -1, 0.0
        for i in range(blocks):
            start, size = edges[i], edges[i + 1] - edges[i]
            matrix, turn, energies = work[0, :size], work[1, :size], work[2, :size]
            for j in range(size):
                for k in range(size):
                    matrix[j, k], turn[j, k], energies[j, k] = big_s[start + j, k], j == k, 0
            _add_outer(energies, big_q[start : start + size], big_q[start : start + size], 1.0)
            _diagonalise(matrix, turn)
            for j in range(size):
                energy = 0.0
                for k in range(size):
                    for m in range(size):
                        energy += (turn[j, k] * energies[k, m] * np.conj(turn[j, m])).real
                # From the whole model to the model without this block.
                eigenvalue = max(matrix[j, j].real, 0.0)
                growth = 1 / max(1 - gammas[i] * eigenvalue, 1e-12)
                s[j], e[j] = eigenvalue * growth, energy * growth**2
            gamma, fall = _best_gamma(s[:size], e[:size], gammas[i])
            if fall > max(falls[step], threshold):
                chosen, target, falls[step] = i, gamma, fall
        if chosen < 0:
            return gammas, falls[:step]

        start, stop = edges[chosen], edges[chosen + 1]
        change, gammas[chosen] = target - gammas[chosen], target
        seen = adjoint[start:stop] @ c_inverse
        seen_h = np.ascontiguousarray(np.conj(seen).T)
        core = np.eye(stop - start) + change * (adjoint[start:stop] @ seen_h)
        gain = change * np.linalg.inv(core)
        overlap = adjoint @ seen_h
        spread = overlap @ gain
        c_inverse -= (seen_h @ gain) @ seen
        big_q -= spread @ big_q[start:stop]
        for i in range(blocks):
            rows = slice(edges[i], edges[i + 1])
            _add_outer(big_s[rows], spread[rows], overlap[rows], -1.0)
    return gammas, falls
