"""`Patterns`: what a lab shows, in the order in which it is shown."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Self

import numpy as np
from numpy.typing import ArrayLike

from singlepixel.errors import (
    Array,
    InputError,
    finite_array,
    require_choice,
    require_memory,
    whole_number,
)
from singlepixel.patterns.codings import CODINGS, REFERENCE_STEPS, Coding
from singlepixel.patterns.dithering import floyd_steinberg
from singlepixel.patterns.matrix import DenseOperator, ScanOperator
from singlepixel.patterns.operator import Operator
from singlepixel.patterns.prior import Prior
from singlepixel.store import FilePath

if TYPE_CHECKING:
    from scipy.sparse.linalg import LinearOperator

MAX_COLUMNS = 1_000_000


@dataclass(frozen=True, eq=False, repr=False)
class Patterns:
    """A run of patterns with their coding.

    Make one with `hadamard`, `fourier`, `cyclic`, `speckle`, `scan_masks`, `from_array` or
    `from_scan_masks`.

    Examples
    --------
    >>> import singlepixel as spx
    >>> patterns = spx.hadamard((64, 64), count=1024)
    >>> len(patterns), patterns.frame_count, patterns[:10].frames().shape
    (1024, 2048, (20, 64, 64))
    """

    operator: Operator
    coding: Coding
    family: str
    prior: Prior | None = None  # of the images that these patterns were designed from
    dithered: bool = False  # then `forward` is that of the grey frames, which these approximate

    @classmethod
    def from_array(cls, frames: ArrayLike, *, coding: str = "direct") -> Self:
        """Full-frame patterns (count, height, width), used as given.

        With `coding="pairs"`, each pattern P in [−1, 1] is shown as (1 + P)/2, then (1 − P)/2.
        With phase steps, as in `hadamard`, each is shown as P·e^iφ against a reference beam.
        """
        require_choice(coding, "coding", ("direct", "pairs", *REFERENCE_STEPS))
        array = _own_copy(frames, "frames", ("count", "height", "width"))
        if coding == "pairs" and (np.iscomplexobj(array) or np.abs(array).max() > 1):
            raise InputError("Expected real patterns in [−1, 1] for `pairs`. Scale them first.")
        operator = DenseOperator((array.shape[1], array.shape[2]), array.reshape(len(array), -1))
        return cls(operator, CODINGS[coding], "own frames")

    @classmethod
    def from_scan_masks(cls, masks: ArrayLike, columns: int, *, rig: str = "moving") -> Self:
        """Masks (count, height), real or complex, each applied to all `columns` of the image.

        `rig` is "moving" for one receiver that visits each column, or "line" for one receiver
        a column. The readings are the same; the number of exposures is not.
        """
        array = _own_copy(masks, "masks", ("count", "height"))
        shape = array.shape[1], whole_number(columns, "columns", high=MAX_COLUMNS)
        return cls(ScanOperator(shape, array, rig), CODINGS["direct"], "own masks")

    @property
    def kind(self) -> str:
        """One of "transform", "dense" and "scan"."""
        return self.operator.kind

    @property
    def shape(self) -> tuple[int, int]:
        """The image's (height, width)."""
        return self.operator.shape

    @property
    def frame_count(self) -> int:
        return len(self) * self.coding.frames_per_pattern

    @property
    def readings_shape(self) -> tuple[int, ...]:
        """(frames,), or (frames, columns) for a scan."""
        return self.frame_count, *self.operator.values_shape[1:]

    @property
    def compression_ratio(self) -> float:
        """The share of a complete measurement that is left out."""
        return 1 - self.operator.coefficients / self.operator.pixels

    @property
    def exposures(self) -> int:
        """How many times the rig must expose its detector, or its line of detectors."""
        moving = isinstance(self.operator, ScanOperator) and self.operator.rig == "moving"
        return self.frame_count * (self.shape[1] if moving else 1)

    def __len__(self) -> int:
        return self.operator.count // self.coding.rows_per_pattern

    def __getitem__(self, chosen: slice | ArrayLike) -> Self:
        """Some of the patterns, each with all its frames."""
        indices = np.atleast_1d(np.arange(len(self))[chosen])  # type: ignore[index]
        if indices.size == 0:
            raise InputError(f"{chosen!r} selects none of the {len(self)} patterns.")
        rows = np.arange(self.operator.count).reshape(len(self), -1)[indices]
        return replace(self, operator=self.operator.take(rows.ravel()))

    def frames(self) -> Array:
        """What the modulator shows: (frame_count, height, width), or a scan's (count, height)."""
        if self.coding.slopes != (1,):
            stepped = self.coding.frames_per_pattern > 2
            size = (34.0 if stepped else 10.0) * self.frame_count * self.operator.pixels
            require_memory(size, f"Listing {self.frame_count} frames", "Take a slice at a time.")
        frames = np.require(self.coding.encode(self.operator.rows(), 1.0, 0), requirements="W")
        if self.dithered:
            for frame in frames:
                frame[:] = floyd_steinberg(frame)
        return frames

    def forward(self, images: Array) -> Array:
        """The noise-free readings of (..., height, width), less a reference beam's background."""
        total = images.sum(axis=(-2, -1))[..., None]
        return self.coding.read(self.operator.forward(images), total)

    def adjoint(self, readings: Array) -> Array:
        """Σ reading × the conjugate of its frame, for (..., *readings_shape)."""
        images = self.operator.adjoint(self.coding.combine(readings))
        if self.coding.offset:
            images += self.coding.offset * readings.sum(axis=-1)[..., None, None]
        return images

    def as_linear_operator(self) -> "LinearOperator":
        """`forward` and `adjoint` on flat arrays, for SciPy's solvers, PyLops and the like.

        Returns
        -------
        scipy.sparse.linalg.LinearOperator of shape (readings, pixels)
            From `image.ravel()` to the noise-free `readings.ravel()`, without building a matrix.
            With phase steps of a reference beam it is complex, and the readings are the real part
            of its product, plus the beam's background.
        """
        from singlepixel.patterns.linear_operator import PatternsOperator

        return PatternsOperator(self)

    def describe(self) -> dict[str, str]:
        """Facts for a person, by name."""
        facts = {
            "family": self.family,
            "kind": self.kind,
            "size": f"{self.shape[0]}×{self.shape[1]}",
            "patterns": str(len(self)),
            "coding": self.coding.name,
            "frames": str(self.frame_count),
            "readings": "×".join(map(str, self.readings_shape)),
            "exposures": str(self.exposures),
            "compression ratio": f"{self.compression_ratio:.3f}",
        }
        if isinstance(self.operator, ScanOperator):
            facts["rig"] = self.operator.rig
        if self.prior is not None:
            facts["prior"] = f"from {self.prior.image_count} training images"
        return facts

    def __repr__(self) -> str:
        return f"<Patterns: {', '.join(f'{k} {v}' for k, v in self.describe().items())}>"

    def save(self, path: FilePath, *, overwrite: bool = False) -> None:
        """Write an HDF5 file that `load` reads back."""
        from singlepixel.patterns.storage import save_patterns

        save_patterns(self, path, overwrite=overwrite)


def _own_copy(values: ArrayLike, name: str, axes: tuple[str, ...]) -> Array:
    require_memory(
        9.0 * getattr(values, "size", 0), f"Holding these {name}", "Use fewer, or smaller ones."
    )
    array = finite_array(values, name)
    if array.ndim != len(axes):
        raise InputError(
            f"Expected {name} of shape ({', '.join(axes)}), found {array.shape}. Reshape them."
        )
    if np.iscomplexobj(array) and not array.imag.any():
        array = array.real
    array = np.array(array, order="C")
    array.flags.writeable = False
    return array
