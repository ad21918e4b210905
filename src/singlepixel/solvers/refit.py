"""Where a few codes stand clear of the noise, undo their shrinkage and drop the rest."""

import numpy as np

from singlepixel.errors import Array
from singlepixel.solvers.splitting import Codes, Splitting

_ITERATIONS = 150


def refit(problem: Splitting, codes: Codes, noise: Array | None, most: int) -> Array:
    """Change `codes` for the images that prove sparse, and return which those are.

    `noise` is each image's σ where it is known, and `most` limits the iterations.
    """
    sizes = codes.sizes
    changed = sizes.sum(axis=1) ** 2 < problem.rank / 3 * (sizes**2).sum(axis=1)
    chosen = np.flatnonzero(changed)
    if not chosen.size:
        return changed
    problem, lasso = problem.take(chosen), codes.take(chosen)
    ratio = np.sqrt(2 * np.log(problem.size + 1) / problem.pull.parts)  # noise's highest peak
    ceiling = np.full(len(chosen), np.inf)
    if noise is not None:
        ceiling = ratio * problem.column * noise[chosen] / problem.pull.scale
    sparse = problem.solve(min(most, _ITERATIONS), ceiling, ratio, lasso)
    changed[chosen] = better = _is_better(problem, sparse, lasso)
    codes.iterations[chosen] += sparse.iterations
    codes.converged[changed] |= sparse.converged[better]
    codes.planes[changed] = sparse.planes[better]
    codes.weight[changed] = sparse.weight[better]
    codes.misfit[changed] = sparse.misfit[better]
    return changed


def _is_better(problem: Splitting, sparse: Codes, lasso: Codes) -> Array:
    """Whether the codes are few, and most of them well above the threshold.

    Very few faint ones pass too, if they win by generalised cross-validation.
    """
    sizes = sparse.sizes
    count = np.count_nonzero(sizes, axis=1)
    clear = (sizes > 2 * sparse.weight[:, None] / problem.column**2).sum(axis=1)
    spare = problem.readings - np.count_nonzero(lasso.sizes, axis=1)
    wins = sparse.misfit * spare < problem.misfit(lasso.planes) * (problem.readings - 4 * count)
    faint = (count > 0) & (count <= problem.rank / 25) & wins
    return faint | ((count <= problem.rank / 4) & (2 * clear > count))
