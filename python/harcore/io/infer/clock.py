"""Chooses a log's time column, and works out how it is written.

A clock is given as a schema of its columns alone.
"""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np
import polars as pl

from harcore.data.resampling import Times
from harcore.data.units import quantity_of, size_of
from harcore.io.cells import THOUSANDS, as_text
from harcore.io.formats.batch import Batch
from harcore.io.headings import KNOWN
from harcore.io.infer.columns import Evidence
from harcore.io.infer.dates import is_date, is_moment, pattern_of
from harcore.io.infer.timing import Timing, is_dated, tick_and_origin, typical_step
from harcore.io.options import ReadOptions
from harcore.io.schema import Clock, Column, LogSchema

_UNITS = {size_of(unit): unit for unit in ("s", "ms", "us", "ns")}
#: Blank lines that come more often are the logger's way of ending a line.
_SHORTEST_TRIAL = 8


def time_columns(columns: Sequence[Evidence], has_rate: bool) -> list[Evidence]:
    """The columns that may be the clock: by heading or, failing that, by what they hold."""
    named = [own for own in columns if own.heading.is_time and (own.is_numeric or own.example)]
    moments = [own for own in columns if own.example == "" or is_moment(own.example or "")]
    if named or moments or all(c.is_counter or c.is_level for c in columns if c.is_numeric):
        return list(dict.fromkeys(named + moments))
    unknown = [own for own in columns if not (own.heading.name and own.heading.is_bookkeeping)]
    if found := [c for c in unknown if c.is_counter and (c.numbers[0] >= 1e9 or not _counts(c))]:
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
        for pattern, tick in KNOWN["parts_of_time"].items()
        if own.is_numeric
        if re.fullmatch(rf"(?:.*(?:time|stamp|utc)_?)?(?:{pattern})s?", own.heading.name)
    }
    for tick, own in found.items():
        # It is one time in two units.
        if own.numbers.max() * tick >= 1 if tick < 1 else tick > 1 and (own.numbers % 1).any():
            return None
    parts = tuple(_counting(own, tick) for tick, own in found.items())
    return LogSchema(parts) if 1 in found and len(found) > 1 else None


def _counting(own: Evidence, tick: float) -> Column:
    return own.playing("time", unit=_UNITS.get(tick, "s"), scale=1.0 if tick in _UNITS else tick)


@dataclass(frozen=True)
class ClockFinder:
    """Judges `columns` by `cells`, one sensor's first rows. The log is near `likely_rate`."""

    draft: LogSchema
    columns: Sequence[Evidence]
    cells: pl.DataFrame
    options: ReadOptions
    likely_rate: float

    def best(self, candidates: Sequence[Evidence]) -> LogSchema | None:
        """Steady times are best, and then dated ones, because other files can be joined on them."""
        found = list(filter(None, map(self._clock_in, candidates)))
        sure = [clock for clock in found if not clock.doubt]
        return min(sure, key=self._rank) if len(sure) > 1 else next(iter(sure or found), None)

    def _rank(self, clock: LogSchema) -> tuple[object, ...]:
        time = clock.times_in(self.cells)[0]
        time, column = time[np.isfinite(time)], clock.columns[0]
        timing = Timing.of(time, self.options.max_gap)
        in_packets = timing is None or timing.together is not None
        is_uneven = timing is None or timing.sample_rate.jitter is None
        return in_packets, is_uneven, not is_dated(time[0]), not column.unit, column.heading.lower()

    def _clock_in(self, own: Evidence) -> LogSchema | None:
        """None if it does not advance."""
        if is_date(own.example or ""):
            return None
        where, dialect = f"the time in column {own.column.title}", self.draft.dialect
        clock = LogSchema((own.playing("time", unit="s" * own.is_numeric),), dialect=dialect)
        try:
            if not own.is_numeric and own.example != "":
                clock = self._in_words(own, where)
            raw = clock.times_in(self.cells)[0]
            raw = raw[np.isfinite(raw)]
            if (np.diff(raw) < 0).sum() > max(0.3 * len(raw), 1):
                advice = "Sort the rows by sensor and time, oldest first, or name another column"
                raise ValueError(f"{where} runs backwards. {advice} with time=.")
            if (step := typical_step(raw)) is None or not own.is_numeric:
                return None if step is None else clock
            tick, origin = self._tick(own, raw, step, where)
        except ValueError as error:
            return replace(clock, doubt=str(error))
        is_open = own.heading.says("ticks") or own.heading.remark
        is_known = own.heading.unit or self.options.time_unit or is_dated(raw[0] * tick + origin)
        guess = f"One unit of {where} was guessed to be {tick:g} s. A schema's scale can set it"
        remarks = (guess,) if is_open and not is_known else ()
        return LogSchema((_counting(own, tick),), Clock(origin=origin), dialect, remarks=remarks)

    def _in_words(self, own: Evidence, where: str) -> LogSchema:
        if not is_moment(own.example or ""):
            advice = "Write it as 2024-01-31 12:00:00.020, or give time= as none and rate=."
            raise ValueError(
                f"{where} is written as {own.example!r}, which is not understood. {advice}"
            )
        dates = [other for other in self.columns if is_moment(f"{other.example} {own.example}")]
        dates.sort(key=lambda other: abs(other.column.number + 0.6 - own.column.number))
        text = (as_text(dates[0].cells) + " " if dates else "") + as_text(own.cells)
        first = next((n for n, cell in enumerate(text) if is_moment(cell or "")), None)
        if first is None:
            raise ValueError(f"{where} has no row with both a date and a time.")
        clock = Clock(pattern_of(text[first:], self.options.date_order, where))
        return LogSchema((own.playing("time"), *(c.playing("date") for c in dates[:1])), clock)

    def _tick(self, own: Evidence, raw: Times, step: float, where: str) -> tuple[float, float]:
        unit, stated = self.options.time_unit or own.heading.unit or "", self.draft.clock.rate
        if quantity_of(unit) == "time":
            # Taken for decimals, a mark of thousands makes the log a thousand times too fast.
            if unit == "ms" and 1 <= raw[0] <= raw.max() < 1000 and step < 0.15:
                raise ValueError(f"{where}, such as {raw[0]:.3f}, {THOUSANDS}")
            return size_of(unit), 0.0
        is_count = own.heading.says("packet_counter") or (step == 1 and raw[0] < 1e9)
        if is_count and (rate := self.options.rate or stated):
            return 1 / rate, 0.0
        likely = self.options.rate or self.likely_rate
        if own.heading.remark.replace("_", "") == f"{step:g}ms":  # It states the interval.
            return 1e-3, 0.0
        if own.heading.has_odd_unit:
            stated, likely = stated or self.options.rate or 0, 0
        return tick_and_origin(raw[0], step, stated, likely, own.heading, where)


def with_trials(clock: Clock, head: Batch) -> Clock:
    """Trials are evenly spaced, so blank lines mark them if most rows are between such."""
    known, rows = {0, *head.breaks}, len(head.rows)
    marks = sorted(known)
    if len(marks) - 1 > rows / _SHORTEST_TRIAL:
        return replace(clock, trial_rows=-1)
    spacings = Counter(later - earlier for earlier, later in pairwise(marks))
    for length in sorted({*marks[1:4], *dict(spacings.most_common(4))}):
        ends = [mark for mark in marks if mark - length in known]
        if len(ends) > 1 and len(ends) * length >= 0.6 * rows:
            return replace(clock, trial_rows=length, rows_missed=-ends[0] % length)
    return clock
