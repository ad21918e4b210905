"""The measurement-driven framework (MDF) for ghost imaging, and its binarisation."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike
from scipy.linalg import cho_factor, cho_solve, eigh
from scipy.sparse import csr_array

from singlepixel.design.images import checked_images
from singlepixel.design.limits import checked_size
from singlepixel.design.priors import fit_prior
from singlepixel.errors import Array, require_memory, whole_number
from singlepixel.patterns.patterns import Patterns
from singlepixel.solvers.pursuit import Pursuit

OMEGA = 0.5  # the paper's ω, which changes the cost's value but not where its minimum lies


@dataclass(frozen=True, eq=False, repr=False)
class MdfDesign:
    """What `design_mdf` finds.

    Attributes
    ----------
    patterns : Patterns
        The 0/1 patterns to show.
    grey : (count, height, width)
        The patterns after the non-negative clip, before the threshold.
    frame : (count, pixels)
        Φ before the clip. Its rows are orthonormal.
    dictionary : (pixels, atoms)
        Ψ, which `fista` and `omp` take as their `basis`.
    codes : sparse (images, atoms)
        Zᵀ, from the pseudo-measurement.
    cost : float
        ‖(I − ωΦᵀΦ)(X − ΨZ)‖², with ω = ½.
    """

    patterns: Patterns
    grey: Array
    frame: Array
    dictionary: Array
    codes: csr_array
    cost: float


def design_mdf(
    shape: int | tuple[int, int],
    count: int,
    training: ArrayLike,
    *,
    atoms: int | None = None,
    sparsity: int = 10,
    keep_prior: bool = True,
    seed: int | None = 0,
) -> MdfDesign:
    """Patterns and a dictionary that minimise ‖(I − ωΦᵀΦ)(X − ΨZ)‖², with ΦΦᵀ = I.

    The codes Z come from OMP on a random pseudo-measurement of the images X. The best Ψ is then
    XZ⁺ whatever Φ is, and Φ's rows are the leading singular vectors of X − ΨZ. So one pass ends
    the alternation, and neither ω nor a number of passes is an option.

    Parameters
    ----------
    shape : (height, width)
    count : int
        The number of patterns.
    training : (images, height, width)
    atoms : int, optional
        The dictionary's size: 1024, or a quarter of the number of images if that is less.
    sparsity : int
        The atoms in each image's code; `count` if that is less.
    keep_prior : bool
        Fit a prior to the images and attach it to the patterns. The paper has none.

    Examples
    --------
    >>> images = np.random.default_rng(0).random((100, 4, 4))
    >>> design = design_mdf((4, 4), 6, images)
    >>> design.grey.shape, design.dictionary.shape
    ((6, 4, 4), (16, 25))
    """
    shape, count = checked_size(shape, count)
    images = checked_images(training, shape)
    x = images.reshape(len(images), -1)
    atoms = min(1024, len(x) // 4) if atoms is None else whole_number(atoms, "atoms", 1, len(x) - 1)
    require_memory(40.0 * atoms**2, f"A dictionary of {atoms} atoms", "Use fewer.")
    sparsity = min(whole_number(sparsity, "sparsity", high=256), count, atoms)
    sampling, start = random_start(x.shape[1], count, atoms, seed)
    codes = Pursuit(sampling @ start)(x @ sampling.T, np.zeros(sparsity))
    frame, dictionary, cost = best_pair(x, codes, shape, count)
    patterns = threshold_patterns(frame, shape, "measurement-driven design")
    if keep_prior:
        patterns = replace(patterns, prior=fit_prior(images, len(images)))
    return MdfDesign(patterns, frame.clip(0).reshape(-1, *shape), frame, dictionary, codes, cost)


def random_start(pixels: int, count: int, atoms: int, seed: int | None) -> tuple[Array, Array]:
    """The Gaussian Φ₀ and Ψ₀."""
    random = np.random.default_rng(seed)
    return random.standard_normal((count, pixels)), random.standard_normal((pixels, atoms))


def best_pair(
    x: Array, codes: csr_array, shape: tuple[int, int], count: int
) -> tuple[Array, Array, float]:
    """Φ, Ψ and the cost, for images `x` (images, pixels) and their codes."""
    gram, cross = (codes.T @ codes).toarray(), codes.T @ x
    # The faint ridge gives an atom that no image uses a column of zeros, as Z⁺ does.
    gram[np.diag_indices_from(gram)] += 1e-12 * (gram.diagonal().mean() or 1)
    dictionary = cho_solve(cho_factor(gram, check_finite=False), cross, check_finite=False).T
    scatter = x.T @ x
    # Past the rank of the images all rows are equally good. A faint preference for the centre
    # settles them: they become the pixels that were never lit, from the inside out.
    offsets = np.indices(shape).reshape(2, -1).T - (np.array(shape) - 1) / 2
    places = np.argsort(np.argsort(-(offsets**2).sum(axis=1), kind="stable"))
    preference = 1e-9 * scatter.diagonal().mean() * places / len(places)
    scatter -= dictionary @ cross
    total = np.trace(scatter)
    scatter[np.diag_indices_from(scatter)] += preference
    power, vectors = eigh(scatter, driver="evd", overwrite_a=True, check_finite=False)
    frame = vectors[:, ::-1][:, :count].T
    # The clip keeps a row's positive side, so that is made the side with the larger peaks.
    frame = frame * np.where((frame * frame * frame).sum(axis=1, keepdims=True) < 0, -1, 1)
    return frame, dictionary, float(total - OMEGA * (2 - OMEGA) * power[-count:].sum())


def threshold_patterns(matrix: Array, shape: tuple[int, int], family: str) -> Patterns:
    """The paper's 0/1 patterns: on where an entry reaches the mean of all positive entries."""
    level = matrix[matrix > 0].mean() if (matrix > 0).any() else -np.inf
    return replace(Patterns.from_array((matrix >= level).reshape(-1, *shape)), family=family)
