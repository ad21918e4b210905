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
}


class Options(TypedDict, total=False):
    """Every method's options, for type checkers. docs/methods.md says which takes which."""

    basis: str | ArrayLike | None
    block_size: int | Sequence[int] | None
    eta: float
    max_iterations: int
    nonnegative: bool
    tolerance: float
    warm_start: bool
    weight: float | None


def make_solver(method: str, options: Mapping[str, Any]) -> Solver:
    require_choice(method, "method", METHODS)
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
