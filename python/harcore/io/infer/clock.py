"""Chooses a log's time column, and works out how it is written."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np
import polars as pl

from harcore.data.units import quantity_of, size_of
from harcore.io.cells import PADDING
from harcore.io.formats.batch import Batch
from harcore.io.infer.columns import Evidence
from harcore.io.infer.dates import is_date, is_moment, pattern_of
from harcore.io.infer.timing import Timing, is_dated, tick_and_origin, typical_step
from harcore.io.options import ReadOptions
from harcore.io.schema import Clock, LogSchema

_UNITS = {size_of(unit): unit for unit in ("s", "ms", "us", "ns")}
_PARTS = {
    "hour": 3600.0,
    "min(ute)?": 60.0,
    "sec(ond)?": 1.0,
    "ms|msec|milli(sec(ond)?)?": 1e-3,
    "usec|micro(sec(ond)?)?": 1e-6,
    "nsec|nano(sec(ond)?)?": 1e-9,
}
#: Blank lines that come more often are the logger's way of ending a line.
_SHORTEST_TRIAL = 8


def time_columns(columns: Sequence[Evidence], has_rate: bool) -> list[Evidence]:
    """The columns that may be the clock: by heading or, failing that, by what they hold."""
    named = [own for own in columns if own.heading.is_time and (own.is_numeric or own.example)]
    moments = [own for own in columns if own.example == "" or is_moment(own.example or "")]
    if named or moments:
        return list(dict.fromkeys(named + moments))
    if all(own.is_counter or own.is_level for own in columns if own.is_numeric):
        return []
    counters = [
        c for c in columns if c.is_counter and not (c.heading.name and c.heading.is_bookkeeping)
    ]
    if found := [own for own in counters if own.numbers[0] >= 1e9 or not _counts(own)]:
        return found
    # With no clock, a packet counter still shows what was lost.
    packets = [c for c in columns if has_rate and c.heading.says("packet_counter") and _counts(c)]
    return [c for c in packets if {s for s in np.diff(c.numbers) if s < 0} <= {-255, -65535}]


def _counts(own: Evidence) -> bool:
    return len(own.numbers) > 1 and bool((np.diff(own.numbers) == 1).mean() > 0.5)


def clock_in_parts(columns: Sequence[Evidence]) -> LogSchema | None:
    """Whole seconds in one column, and the fraction, minutes or hours in others."""
    found = {
        tick: own
        for own in columns
        for pattern, tick in _PARTS.items()
        if own.is_numeric
        if re.fullmatch(rf"(?:.*(?:time|stamp|utc)_?)?(?:{pattern})s?", own.heading.name)
    }
    # Otherwise they are one time in two units.
    are_parts = (
        own.numbers.max() * tick < 1 if tick < 1 else tick == 1 or not (own.numbers % 1).any()
        for tick, own in found.items()
    )
    if 1 not in found or len(found) < 2 or not all(are_parts):
        return None
    return LogSchema(tuple(own.playing("time", **_in_units(tick)) for tick, own in found.items()))


def _in_units(tick: float) -> dict[str, object]:
    return {"unit": _UNITS[tick]} if tick in _UNITS else {"unit": "s", "scale": tick}


class ClockFinder:
    """Judges columns by `cells`, one sensor's first rows. A clock is a schema of its columns alone.

    `likely_rate` is a rate that the log is near.
    """

    def __init__(
        self, draft: LogSchema, cells: pl.DataFrame, options: ReadOptions, likely_rate: float | None
    ) -> None:
        self._draft, self._cells, self._options, self._likely = draft, cells, options, likely_rate

    def best(self, candidates: Sequence[Evidence], columns: Sequence[Evidence]) -> LogSchema | None:
        """Steady times are best, and then dated ones, because other files can be joined on them."""
        found = [clock for own in candidates if (clock := self._clock_in(own, columns))]
        sure = [clock for clock in found if not clock.doubt]
        return min(sure, key=self._rank) if len(sure) > 1 else next(iter(sure or found), None)

    def _rank(self, clock: LogSchema) -> tuple[object, ...]:
        time = clock.times_in(self._cells)[0]
        time, column = time[np.isfinite(time)], clock.roles["time"][0]
        timing = Timing.of(time, self._options.max_gap)
        in_packets = timing is None or timing.together is not None
        is_uneven = timing is None or timing.sample_rate.jitter is None
        return in_packets, is_uneven, not is_dated(time[0]), not column.unit, column.heading.lower()

    def _clock_in(self, own: Evidence, columns: Sequence[Evidence]) -> LogSchema | None:
        """None if it does not advance."""
        where = f"the time in column {own.column.title}"
        column = own.playing("time", unit="s" * own.is_numeric)
        clock = LogSchema((column,), dialect=self._draft.dialect)
        try:
            if not own.is_numeric and own.example != "":
                if is_date(own.example or ""):
                    return None
                clock = self._with_pattern(clock, own, columns, where)
            raw = clock.times_in(self._cells)[0]
            raw = raw[np.isfinite(raw)]
            if (np.diff(raw) < 0).sum() > max(0.3 * len(raw), 1):
                raise ValueError(
                    f"{where} runs backwards. Sort the rows by sensor and time, oldest first, or "
                    "name another column with time=."
                )
            step = typical_step(raw)
            if step is None or not own.is_numeric:
                return None if step is None else clock
            tick, origin = self._tick(own, raw[0], step, where)
        except ValueError as error:
            return replace(clock, doubt=str(error))
        column = own.playing("time", **_in_units(tick))
        return replace(clock, columns=(column,), clock=Clock(origin=origin))

    def _with_pattern(
        self, clock: LogSchema, own: Evidence, columns: Sequence[Evidence], where: str
    ) -> LogSchema:
        if not is_moment(own.example or ""):
            raise ValueError(
                f"{where} is written as {own.example!r}, which is not understood. Write it as "
                "2024-01-31 12:00:00.020, or give time= as none and rate=."
            )
        text = own.cells.cast(pl.String).str.strip_chars(PADDING)
        dates = [other for other in columns if is_moment(f"{other.example} {own.example}")]
        if dates:
            date = min(dates, key=lambda other: abs(other.column.number + 0.6 - own.column.number))
            text = date.cells.str.strip_chars(PADDING) + " " + text
            clock = replace(clock, columns=(*clock.columns, date.playing("date")))
        text = text.drop_nulls()
        first = next((n for n, cell in enumerate(text) if is_moment(cell)), None)
        if first is None:
            raise ValueError(f"{where} has no row with both a date and a time.")
        return replace(
            clock, clock=Clock(pattern_of(text[first:], self._options.date_order, where))
        )

    def _tick(self, own: Evidence, first: float, step: float, where: str) -> tuple[float, float]:
        unit, stated = self._options.time_unit or own.heading.unit, self._draft.clock.rate
        if unit is not None and quantity_of(unit) == "time":
            return size_of(unit), 0.0
        is_count = own.heading.says("packet_counter") or (step == 1 and first < 1e9)
        if is_count and (rate := self._options.rate or stated):
            return 1 / rate, 0.0
        return tick_and_origin(first, step, stated, self._options.rate or self._likely, where)


def with_trials(clock: Clock, head: Batch) -> Clock:
    """Trials are evenly spaced, so blank lines mark them if most rows are between such."""
    known, rows = {0, *head.breaks}, len(head.rows)
    marks = sorted(known)
    if len(marks) > rows / _SHORTEST_TRIAL + 2:
        return replace(clock, trial_rows=-1)
    spacings = Counter(later - earlier for earlier, later in pairwise(marks))
    for length in sorted({*marks[1:4], *dict(spacings.most_common(4))}):
        ends = [mark for mark in marks if mark - length in known]
        if length >= _SHORTEST_TRIAL and len(ends) > 1 and len(ends) * length >= 0.6 * rows:
            return replace(clock, trial_rows=length, rows_missed=-ends[0] % length)
    return clock
