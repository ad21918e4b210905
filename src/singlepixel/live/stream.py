"""`Stream`: readings go in as chunks of any size, and images come out."""

from typing import Unpack

import numpy as np
from numpy.typing import ArrayLike

from singlepixel.api import Settings
from singlepixel.errors import InputError, finite_array
from singlepixel.live.assembly import Assembler
from singlepixel.live.video import Video
from singlepixel.patterns.patterns import Patterns
from singlepixel.result import Result


class Stream:
    """Reconstruct patterns that are shown again and again, holding one image's readings at most.

    Each image starts from those before it, through `keep_prior` or `warm_start` where the method
    has one. How the readings are cut into chunks does not change the images.

    Parameters
    ----------
    patterns : Patterns
    method : str
    layout : {"frames-last", "transposed"}
        Whether a scan's readings come a mask at a time, or a column at a time.
    **settings
        Those of `prepare`. `r2` and `fits` come only with the images at which the scene is judged
        anew: the first, any that differs much from it, and at least every 24th.

    Examples
    --------
    >>> import singlepixel as spx
    >>> patterns = spx.hadamard((16, 16), count=128)
    >>> readings = spx.simulate(spx.scenes.slits((16, 16)), patterns)
    >>> stream = Stream(patterns, "tv")
    >>> stream.feed(readings[:100]), stream.preview().details["patterns"]
    ([], 46)
    >>> [result.image.shape for result in stream.feed(readings[100:])]
    [(16, 16)]
    """

    def __init__(
        self,
        patterns: Patterns,
        method: str = "auto",
        *,
        layout: str = "frames-last",
        **settings: Unpack[Settings],
    ) -> None:
        self._video = Video(patterns, method, **settings)
        self._assembler = Assembler(patterns, layout)

    @property
    def pending(self) -> int:
        """How many readings of the next image have arrived."""
        return len(self._assembler.unfinished)

    def feed(self, readings: ArrayLike, *, missing: ArrayLike | None = None) -> list[Result]:
        """Take the next readings, and return the images that they finish.

        Parameters
        ----------
        readings : array
            Any number of them, taken row by row. A chunk that is refused changes nothing.
        missing : array of bool, optional
            Readings that only hold a place, and are left out.
        """
        if getattr(readings, "size", 1) == 0 or (isinstance(readings, list) and not readings):
            return []
        values = finite_array(readings, "readings")
        if missing is not None:
            if np.shape(missing) != values.shape:
                raise InputError(
                    f"Expected missing with the readings' shape {values.shape}, found "
                    f"{np.shape(missing)}."
                )
            values = np.where(missing, np.nan, values)
        return [self._video.next(piece.readings) for piece in self._assembler.add(values.ravel())]

    def preview(self) -> Result | None:
        """A quick image from the unfinished readings; None while they are too few.

        `details["patterns"]` says how many patterns it used. It has no effect on later images.
        """
        assembler = self._assembler
        return self._video.previews(assembler.unfinished, by_columns=assembler.by_columns)

    def restart(self) -> None:
        """Drop the unfinished readings, so that the next one is the first of an image."""
        self._assembler.add(np.empty(0), [0])
