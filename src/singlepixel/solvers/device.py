"""Methods whose work on the pixels can run on a PyTorch device, by the code that runs on NumPy."""

from collections.abc import Callable, Mapping
from copy import copy
from dataclasses import dataclass, field
from importlib.util import find_spec
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np

from singlepixel.errors import Array, InputError
from singlepixel.patterns.operator import Modes, Operator
from singlepixel.patterns.tensors import Tensor, to_device
from singlepixel.solvers.base import Solver

Run = Callable[..., Any]


def run_here(owner: Any, work: Callable[..., Any], *arrays: Array | None) -> Any:
    """`work(owner, *arrays)` on NumPy."""
    return work(owner, *arrays)


@dataclass(kw_only=True, eq=False)
class DeviceSolver(Solver):
    """A method with the option `device`."""

    device: str | None = None
    _device: Any = field(default=None, init=False)
    _copies: WeakKeyDictionary[Any, Any] = field(default_factory=WeakKeyDictionary, init=False)

    def __post_init__(self) -> None:
        if self.device is not None:
            self._device = open_device(self.device)

    def _run(self, owner: Any, work: Callable[..., Any], *arrays: Array | None) -> Any:
        """`work(owner, *arrays)` on the device, where `owner`'s arrays stay for later calls."""
        if self._device is None:
            return work(owner, *arrays)
        if owner not in self._copies:
            self._copies[owner] = _with_tensors(owner, self._device)
        made = work(self._copies[owner], *(_moved(array, self._device) for array in arrays))
        return tuple(map(fetch, made)) if isinstance(made, tuple) else fetch(made)


def open_device(name: str) -> Any:
    """The PyTorch device of this name, if it is there and works."""
    if find_spec("torch") is None:
        raise InputError(
            "A device needs PyTorch, which is not installed. Leave it out, or in a clone run: "
            'pip install ".[train]".'
        )
    import torch

    try:
        fetch(torch.ones(1, device=(device := torch.device(str(name)))))
    except Exception as error:  # each of PyTorch's back ends fails in its own way
        raise InputError(
            f"Expected a PyTorch device of this computer, such as cpu, cuda or mps, found {name!r} "
            f"({str(error).partition(chr(10))[0][:160]}). Check its driver, or leave it out."
        ) from error
    return device


def fetch(tensor: Tensor) -> Array:
    """A tensor's values as a NumPy array in double precision."""
    array = tensor.numpy(force=True)
    return array.astype(np.result_type(array, float), copy=False)


def _with_tensors(owner: Any, device: Any) -> Any:
    other = copy(owner)
    vars(other).update(_moved(vars(owner), device))
    return other


def _moved(value: Any, device: Any) -> Any:
    if isinstance(value, np.ndarray):
        return to_device(value, device)
    if isinstance(value, Mapping):
        return {name: _moved(own, device) for name, own in dict(value).items()}
    if hasattr(value, "_make"):  # a named tuple
        return value._make(_moved(own, device) for own in value)
    return _with_tensors(value, device) if isinstance(value, Operator | Modes) else value
