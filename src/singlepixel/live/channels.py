"""Which columns of a source are what, and the way from its rows to readings."""

from contextlib import suppress

import numpy as np

from singlepixel.errors import Array, InputError
from singlepixel.files.layouts import SHORTEST_CLOCK, column_number, counts_rows, is_clock
from singlepixel.files.lock_in import join_complex, parse_heading
from singlepixel.files.readings import positive_first
from singlepixel.live.cutting import Cutter
from singlepixel.live.decoding import Rows
from singlepixel.live.edges import Edges, Warn
from singlepixel.live.free_running import FreeCutter
from singlepixel.live.wiring import Wiring
from singlepixel.patterns.patterns import Patterns

_POINTS = 1500  # of the signal, kept for the page


class Channels:
    """Turns rows into readings in the order shown. The first rows settle the columns."""

    def __init__(self, wiring: Wiring, patterns: Patterns, warn: Warn) -> None:
        self._wiring, self._patterns, self._warn = wiring, patterns, warn
        self.layout, self.signal = wiring.layout, np.empty(0)
        self._columns: list[int] = []
        self._sample: Array | None = None  # the first rows of a lock-in's table
        self._edges, self._marked, self._number = Edges(), False, np.empty(0)
        self._marker: float | None = None
        with suppress(ValueError):
            self._marker = float(wiring.marker or "")
        kind = Cutter if wiring.has_clock else FreeCutter
        self.cutter = kind(patterns, wiring, warn) if wiring.is_raw else None

    def __call__(self, rows: Rows | None, *, last: bool = False) -> tuple[Array, Array]:
        """Flat readings, NaN where one is missing, and the indices at which an image begins."""
        if rows is not None and len(rows.table) and not self._columns:
            self._choose(rows)
        if not self._columns:
            self._marked |= bool(rows and rows.marked)
            return np.empty(0), np.empty(0, int)
        table, starts = self._without_markers(rows or Rows(np.empty((0, self._width))))
        if self._sync is not None:
            starts = np.union1d(starts, self._edges(table[:, self._sync].real)[0])
        self._check_numbers(table[:, self._counting[:1]].real.ravel())
        values = table[:, self._columns]
        if self._sample is not None:  # those rows settle the unit of angles, whatever the chunks
            joined, _ = join_complex(np.concatenate([self._sample, values]), self._roles)
            assert joined is not None
            values = joined[len(self._sample) :]
        readings = np.where(np.isfinite(values), values, np.nan).ravel()
        period = (self.cutter and self.cutter.period) or 1
        shown = readings[:: max(int(period / 40), 1)][-_POINTS:]
        self.signal = np.concatenate([self.signal, shown])[-_POINTS:]
        if self.cutter is None:
            return readings, starts * values.shape[1]
        if np.iscomplexobj(readings):
            raise InputError("Expected real raw samples, found complex ones. Pass one --column.")
        trigger = np.empty(0) if self._trigger is None else table[:, self._trigger]
        return self.cutter(readings, trigger, starts, last=last)

    def _check_numbers(self, numbers: Array) -> None:
        """Rows that are numbered show a lost one. Their count may start again."""
        numbers = np.concatenate([self._number, numbers])
        steps, self._number = np.diff(numbers), numbers[-1:]
        for at in np.flatnonzero((steps != 1) & (numbers[1:] > 1) & np.isfinite(steps))[:1]:
            self._warn(
                f"The rows' numbers jump from {numbers[at]:.0f} to {numbers[at + 1]:.0f}, so the "
                "readings are shifted until the next sync marker."
            )

    def _without_markers(self, rows: Rows) -> tuple[Array, Array]:
        table, starts = rows.table, np.array([0] * self._marked + list(rows.marked), int)
        self._marked = False
        if self._marker is None:
            return table, starts
        first = table[:, self._columns[0]]
        # A marker such as 1e30 is rounded on its way through 32 bits.
        is_marker = (first == self._marker) | (first == float(np.float32(self._marker)))
        found = np.flatnonzero(np.isnan(first) if np.isnan(self._marker) else is_marker)
        starts = np.union1d(starts, found)
        return np.delete(table, found, 0), starts - np.searchsorted(found, starts)

    def _is_clock(self, rows: Rows, at: int) -> bool:
        """Whether a column counts frames or time. A scan's first readings may rise steadily too."""
        series = rows.table[:32, at]
        if not rows.headings:
            return counts_rows(series) if self._patterns.kind == "scan" else is_clock(series)
        heading = parse_heading(rows.headings[at])
        is_signal = heading.role and not heading.unit.endswith("m")  # "x (mm)" is a position
        return not is_signal and is_clock(series)

    def _choose(self, rows: Rows) -> None:
        wiring, table, headings = self._wiring, rows.table[:1000], rows.headings
        self._width = width = table.shape[1]
        self._trigger, self._sync = (
            None if column is None else column_number(column, headings, width)
            for column in (wiring.trigger, wiring.sync)
        )
        columns = [column_number(column, headings, width) for column in wiring.columns]
        shape, steps = self._patterns.readings_shape, self._patterns.coding.frames_per_pattern
        self._counting = [
            at
            for at in range(width if len(table) >= SHORTEST_CLOCK else 0)
            if at not in columns and counts_rows(table[:32, at])
        ]
        if not columns:
            columns = [at for at in range(width) if at not in (self._trigger, self._sync)]
            if len(columns) not in (1, *shape):
                columns = [at for at in columns if not self._is_clock(rows, at)] or columns
            if headings and len(columns) == 1 and _is_even_ramp(table[:32, columns[0]]):
                raise InputError(
                    f"Expected readings, found only times or row numbers in "
                    f"{headings[columns[0]]!r}. Check what the writer saves, or pass --column."
                )
        names = tuple(headings[at] for at in columns) if headings else ()
        self._roles = [parse_heading(name) for name in names]
        count, is_told = len(columns), bool(wiring.columns)
        if names and not wiring.is_raw and all(heading.role for heading in self._roles):
            joined, _ = join_complex(table[:, columns], self._roles)
            if joined is not None:
                self._sample, count = table[:, columns], joined.shape[1]
        elif names and count == steps == 2 and not is_told:
            # Headings that name the halves of a pair put them in one order, whichever they had.
            one = positive_first(np.array([columns]), names, False)
            other = positive_first(np.array([columns[::-1]]), names[::-1], False)
            columns, is_told = one[0].tolist(), bool((one == other).all())
        allowed = (1,) if wiring.is_raw else (1, *shape, *[steps] * is_told)
        if count not in allowed:
            raise InputError(
                f"Expected one column of {'samples' if wiring.is_raw else 'readings'}, found "
                f"{count}{': ' + ', '.join(names) if names else ''}. Name it with --column, by "
                "heading or number from 0; repeat that if each row holds a pair or its phase steps."
            )
        if len(shape) == 2 and self.layout is None:
            if min(shape) > 1 and (count == 1 or shape[0] == shape[1]):
                raise InputError(
                    "Expected the order of the scan's readings. Pass --layout frames-last if they "
                    "come a mask at a time, or --layout transposed if a column at a time."
                )
            self.layout = "frames-last" if count == shape[1] else "transposed"
        self._columns = columns


def _is_even_ramp(series: Array) -> bool:
    steps = np.diff(series.real)
    return len(series) >= SHORTEST_CLOCK and steps[0] > 0 and np.allclose(steps, steps[0], atol=0)
