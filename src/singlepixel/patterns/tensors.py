"""The few differences between NumPy arrays and PyTorch tensors, so that one code serves both."""

import sys
from typing import Any

import numpy as np

from singlepixel.errors import Array

Tensor = Any  # a NumPy array, or a PyTorch tensor


def is_tensor(values: Tensor) -> bool:
    """Whether `values` is PyTorch's. This never imports it."""
    return hasattr(values, "is_complex")


def library(values: Tensor) -> Any:
    """The module `torch` or `numpy`."""
    return sys.modules["torch"] if is_tensor(values) else np


def is_complex(values: Tensor) -> bool:
    return values.is_complex() if is_tensor(values) else np.iscomplexobj(values)


def single(values: Tensor) -> Tensor:
    """Real values in single precision."""
    return values.float() if is_tensor(values) else values.astype(np.float32)


def to_device(array: Array, device: Any) -> Tensor:
    """A copy of `array` on a PyTorch device, in single precision where that has no double."""
    import torch

    narrow = {"f": np.float32, "c": np.complex64} if device.type == "mps" else {}
    own = np.require(array, narrow.get(array.dtype.kind), ["C", "W"])
    return torch.as_tensor(own, device=device)


def beside(values: Tensor, constant: Array) -> Tensor:
    """`constant`, on the device of `values`."""
    return to_device(constant, values.device) if is_tensor(values) else constant


def product(left: Tensor, right: Tensor) -> Tensor:
    """`left @ right`, which PyTorch refuses if only one of them is complex."""
    if not is_tensor(left):
        return left @ right
    dtype = library(left).promote_types(left.dtype, right.dtype)
    return left.to(dtype) @ right.to(dtype)
