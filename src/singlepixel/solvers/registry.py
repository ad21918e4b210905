"""The methods by name, and the options that they take."""

from collections.abc import Mapping, Sequence
from dataclasses import fields
from importlib import import_module
from typing import Any, TypedDict

from numpy.typing import ArrayLike

from singlepixel.errors import OptionError, require_choice
from singlepixel.solvers.base import Solver

# Name to "module.Class" in this package. A module is imported when its method is first used.
METHODS = {
    "auto": "auto.Auto",
    "inverse": "inverse.Inverse",
    "gi": "correlation.Gi",
    "dgi": "correlation.Dgi",
    "ngi": "correlation.Ngi",
    "tv": "tv.Tv",
    "bsbl": "bsbl.Bsbl",
    "gaussian": "gaussian.Gaussian",
    "patch": "patch.Patch",
    "trained-prior": "trained_prior.TrainedPrior",
    "fista": "fista.Fista",
    "omp": "omp.Omp",
    "learned": "learned.Learned",
    "spgl1": "spg.SpgL1",
    "spg-group": "spg.SpgGroup",
    "spg-mmv": "spg.SpgMmv",
    "sl0": "sl0.Sl0",
    "bzap": "bzap.Bzap",
}

CORRELATIONS = "gi", "dgi", "ngi"  # their images are not in the scene's units
QUICK = "inverse", *CORRELATIONS, "trained-prior", "learned"  # a few products an image


class Options(TypedDict, total=False):
    """Every method's options, for type checkers. docs/methods.md says which takes which."""

    alpha: float
    basis: str | ArrayLike | None
    block_size: int | Sequence[int] | None
    decay: float
    device: str | None
    eta: float
    fallback: bool
    iterations: int
    keep_prior: bool
    max_iterations: int
    model: Any
    nonnegative: bool
    refit: bool
    residual: float | None
    sparsity: int | None
    step: float
    steps: int | None
    tolerance: float
    warm_start: bool
    weight: float | None


def make_solver(method: str, options: Mapping[str, Any]) -> Solver:
    require_choice(method, "method", METHODS)
    if method == "auto" and "model" in options:
        method, options = "learned", {"fallback": True, **options}
    module, name = METHODS[method].split(".")
    solver: type[Solver] = getattr(import_module(f"singlepixel.solvers.{module}"), name)
    known = {field.name: field for field in fields(solver) if field.init}
    for option, value in options.items():
        if option not in known:
            raise OptionError(
                f"The method `{method}` has no option {option!r}. "
                f"It takes: {', '.join(known) or 'none'}."
            )
        if known[option].type is bool and value not in (True, False):
            raise OptionError(f"Expected {option} to be true or false, found {value!r}.")
    return solver(**options)
