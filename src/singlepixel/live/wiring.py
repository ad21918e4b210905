"""`Wiring`: what the rows of a source mean."""

from collections.abc import Sequence
from dataclasses import dataclass

from singlepixel.errors import InputError, positive_number, require_choice
from singlepixel.lab.triggers import EDGES

Column = int | str
LONGEST_PERIOD = 2**19  # samples


@dataclass(frozen=True, kw_only=True)
class Wiring:
    """What a source's rows mean. With `trace`, a `trigger` or a `period` they are raw samples.

    Attributes
    ----------
    columns : sequence of int or str
        Those with readings, by heading or number from 0. By default, all but clocks.
    trace : bool
        Alone, it has the frames found in the signal itself.
    trigger : int or str, optional
        A column with one pulse a frame.
    period : float, optional
        The exact samples a frame, where there is no trigger.
    sync : int or str, optional
        A column that goes high where an image begins.
    marker : str, optional
        A line of text, or a number in place of a reading, that comes just before an image.
    layout : {"frames-last", "transposed"}, optional
        Whether a scan comes a mask at a time, or a column at a time.
    edge, window, invert
        As in `segment`.
    """

    columns: Sequence[Column] = ()
    trace: bool = False
    trigger: Column | None = None
    period: float | None = None
    sync: Column | None = None
    marker: str | None = None
    layout: str | None = None
    edge: str = "rising"
    window: tuple[float, float] | None = None
    invert: bool | None = None

    def __post_init__(self) -> None:
        require_choice(self.edge, "edge", EDGES)
        period, window = self.period, self.window
        if period is not None and not 1 <= positive_number(period, "period") <= LONGEST_PERIOD:
            raise InputError(f"Expected 1 to {LONGEST_PERIOD} samples a frame, found {period}.")
        if window is not None and not 0 <= window[0] < window[1] <= 2:
            raise InputError(f"Expected a window such as 0.3 0.9, in frames, found {window}.")
        if self.trigger is not None and period is not None:
            raise InputError("Expected --trigger or --period, found both. A trigger is the safer.")
        if not self.has_clock and (window or self.edge != "rising"):
            raise InputError("Expected --trigger or --period with --window and --edge.")
        if self.invert and not self.is_raw:
            raise InputError("Expected --trace, --trigger or --period with --invert.")

    @property
    def is_raw(self) -> bool:
        return self.trace or self.has_clock

    @property
    def has_sync(self) -> bool:
        return self.sync is not None or self.marker is not None

    @property
    def has_clock(self) -> bool:
        return self.trigger is not None or self.period is not None
