"""What a reconstruction returns."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from singlepixel.errors import Array


class _Deferred:
    """A field that may be given as a function, which is called when it is first read."""

    def __init__(self, default: Callable[[], Any] | None = None) -> None:
        self._default = default

    def __set_name__(self, owner: type, name: str) -> None:
        self._name = name

    def __set__(self, instance: object, value: Any) -> None:
        vars(instance)[self._name] = value

    def __get__(self, instance: object, owner: type) -> Any:
        if instance is None:
            if self._default is None:
                raise AttributeError("no default")
            return self._default
        if callable(value := vars(instance)[self._name]):
            vars(instance)[self._name] = value = value()
        return value


@dataclass(frozen=True, repr=False)
class Result:
    """An image and what is known about it. Leading axes of the readings lead here too.

    Attributes
    ----------
    image : (..., height, width)
        In the scene's units, except from the correlation methods.
    std : (..., height, width) or None
        Posterior deviation of each pixel, √E|error|²; None where the method has none.
    noise_std : float or (...)
        Of one raw reading, given or estimated; the root mean square where it is uneven.
    method : str
        The method that ran. From `auto`, the one with the largest share in the blend.
    converged : bool
        Whether every image met the method's stopping rule.
    details : dict
        The method's own estimates by name, such as `weight` from `tv` and `gamma` from `bsbl`.
    r2 : float or (...) or None
        The share of held-back readings' power that was predicted; None if that was not checked.
    fits : bool or (...) or None
        False where no method predicts held-back readings; None if that was not checked.
    provenance : dict
        How it was made: the version, the method and options asked for, and hashes of the inputs.
    """

    image: Array
    std: Array | None
    # Linear methods do not need the noise, and estimating it would cost more than they do.
    noise_std: _Deferred = _Deferred()
    method: str  # type: ignore[misc]
    converged: bool  # type: ignore[misc]
    details: dict[str, Any] = field(default_factory=dict)
    r2: float | Array | None = None
    fits: bool | Array | None = None
    provenance: _Deferred = _Deferred(dict)  # hashing takes longer than a linear method

    def __repr__(self) -> str:
        return (
            f"<Result: {'×'.join(map(str, self.image.shape))} {self.image.dtype}, by {self.method}>"
        )

    def _repr_png_(self) -> bytes:
        """What a notebook shows."""
        from singlepixel.plots import png_bytes

        return png_bytes(self)

    def __getstate__(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in vars(self)}
