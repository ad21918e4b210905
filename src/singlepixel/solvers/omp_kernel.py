"""Orthogonal matching pursuit on correlations alone, so that no residual is ever formed."""

import numpy as np

from singlepixel.compute import inlined, kernel
from singlepixel.errors import Array

# An atom with less than this share of its energy outside the chosen ones adds only rounding error.
_DEPENDENT = 1e-10


@kernel
def pursue(
    atoms: Array, gram: Array, correlations: Array, energies: Array, enough: Array, prices: Array
) -> tuple[Array, Array]:
    """The atoms that each signal takes, and their coefficients, which are zero past its last.

    Parameters
    ----------
    atoms : (atoms, rows)
        Of unit length, or zero.
    gram : (atoms, atoms)
        gram[j, i] = ⟨atom i, atom j⟩. If it is empty, its rows are computed as they are needed.
    correlations : (signals, atoms)
        ⟨atom, signal⟩. They are overwritten.
    energies, enough : (signals,)
        Each signal's energy, and the residual energy at which it stops.
    prices : (most,)
        What each further atom must take off the residual's logarithm. The best prefix is kept.
    """
    signals, size = correlations.shape
    most = len(prices)
    chosen = np.zeros((signals, most), np.int64)
    codes = np.zeros((signals, most), correlations.dtype)
    # Row k: each atom's correlation with the k-th chosen atom, once that is made orthonormal.
    turned = np.empty((most, size), correlations.dtype)
    for signal in range(signals):
        left, code, taken = correlations[signal], codes[signal], chosen[signal]
        energy, profit, best, count = energies[signal], 0.0, 0.0, 0
        for k in range(most):
            if energy <= enough[signal] or k > 2 * count + 32:
                break
            j = _strongest(left)
            row = turned[k]
            _copy(gram[j] if gram.size else np.conj(atoms @ np.conj(atoms[j])), row)
            for earlier in range(k):
                _subtract(np.conj(turned[earlier, j]), turned[earlier], row)
            if row[j].real < _DEPENDENT:
                break
            length = np.sqrt(row[j].real)
            row *= 1 / length
            taken[k], code[k] = j, left[j] / length
            _subtract(code[k], row, left)
            remaining = max(energy - abs(code[k]) ** 2, 1e-16 * energies[signal])
            profit += np.log(energy / remaining) - prices[k]
            energy = remaining
            if profit >= best:
                best, count = profit, k + 1
        code[count:] = 0
        for k in range(count - 1, -1, -1):
            for later in range(k + 1, count):
                code[k] -= np.conj(turned[k, taken[later]]) * code[later]
            code[k] /= turned[k, taken[k]].real
    return chosen, codes


@inlined
def _strongest(values: Array) -> int:
    best, where = 0.0, 0
    for i in range(len(values)):
        power = values[i].real ** 2 + values[i].imag ** 2
        if power > best:
            best, where = power, i
    return where


@inlined
def _copy(source: Array, target: Array) -> None:
    for i in range(len(target)):
        target[i] = source[i]


@inlined
def _subtract(factor: complex, source: Array, target: Array) -> None:
    for i in range(len(target)):
        target[i] -= factor * source[i]
