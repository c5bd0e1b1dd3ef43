"""Chooses a log's time column, and turns its cells into seconds."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import polars as pl
from numpy.typing import NDArray

from harcore.data.resampling import Times
from harcore.data.units import quantity_of, size_of
from harcore.io.cells import PADDING, as_numbers
from harcore.io.columns import Column
from harcore.io.dates import DateFormat, is_date, is_moment
from harcore.io.options import ReadOptions
from harcore.io.raw_log import RawLog
from harcore.io.timing import CALENDAR, Timing, tick_and_origin, typical_step

_COUNTER_BITS = (8, 16, 24, 31, 32)
_PARTS = {
    "hour": 3600.0,
    "min(ute)?": 60.0,
    "sec(ond)?": 1.0,
    "ms|msec|milli(sec(ond)?)?": 1e-3,
    "usec|micro(sec(ond)?)?": 1e-6,
    "nsec|nano(sec(ond)?)?": 1e-9,
}


@dataclass(frozen=True)
class Clock:
    """The column that tells the time.

    Attributes:
        date: A separate column that holds the date.
        tick, origin: The seconds in a unit of a numeric column, and the time at which it reads 0.
        is_dated: Whether the seconds count from 1970.
        parts: Other columns to add, such as hours and milliseconds, each with its unit's seconds.
    """

    column: Column
    format: DateFormat | None = None
    date: Column | None = None
    tick: float = 1.0
    origin: float = 0.0
    is_dated: bool = False
    parts: tuple[tuple[Column, float], ...] = ()

    @property
    def columns(self) -> list[Column]:
        return [self.column, *filter(None, [self.date]), *(column for column, _ in self.parts)]

    @property
    def periods(self) -> list[float]:
        """The times after which it may wrap round to 0."""
        if self.format is not None:
            return [self.format.period] if self.format.period else []
        if self.parts:
            return [60.0, 3600.0, 86400.0]
        return [] if self.is_dated else [2.0**bits * self.tick for bits in _COUNTER_BITS]

    def seconds(self, cells: pl.DataFrame, comma: bool) -> tuple[Times, NDArray[np.bool_] | None]:
        """NaN where there is no time, and which of those cells are not just empty."""
        column = cells.to_series(self.column.index)
        if column.dtype.is_temporal():
            if isinstance(column.dtype, pl.Duration):
                return column.dt.total_microseconds().to_numpy() / 1e6, None
            if column.dtype == pl.Time:
                return column.to_physical().to_numpy() / 1e9, None
            return column.dt.epoch("us").to_numpy() / 1e6, None
        if self.format is not None:
            seconds = self.format.seconds(self.text(cells))
            bad = np.isnan(seconds) & column.is_not_null().to_numpy()
            return seconds, bad if bad.any() else None
        numbers, faults = as_numbers(column, comma)
        seconds = numbers.to_numpy().astype(np.float64, copy=False)
        # Dividing by a thousand is exact where multiplying by a thousandth is not.
        seconds = seconds / round(1 / self.tick, 6) if self.tick < 1 else seconds * self.tick
        for part, unit in self.parts:
            seconds += as_numbers(cells.to_series(part.index), comma)[0].to_numpy() * unit
        if self.origin:
            seconds += self.origin
        return seconds, None if faults is None else faults.to_numpy()

    def text(self, cells: pl.DataFrame) -> pl.Series:
        text = cells.to_series(self.column.index).cast(pl.String)
        if self.date is None:
            return text
        date = cells.to_series(self.date.index).cast(pl.String).str.strip_chars(PADDING)
        return date + " " + text.str.strip_chars(PADDING)


def find_clock(
    log: RawLog,
    columns: Sequence[Column],
    candidates: Sequence[Column],
    cells: pl.DataFrame,
    options: ReadOptions,
    likely_rate: float | None,
) -> Clock | None:
    """The best of the candidates, judged on the first rows of one sensor.

    Steady times are best, and then dated ones, because other files can be joined on them.
    """
    if options.time is None and (in_parts := _clock_in_parts(columns, cells)):
        return in_parts
    found, faults = [], []
    for column in candidates:
        try:
            clock = _clock_in(log, columns, column, cells, options, likely_rate)
        except ValueError as error:
            faults.append(error)
            continue
        if clock is not None:
            found.append(clock)
    if len(found) > 1:
        found.sort(key=lambda clock: _rank_key(clock, cells, log, options))
    if not found and faults:
        raise faults[0]
    return found[0] if found else None


def _clock_in_parts(columns: Sequence[Column], cells: pl.DataFrame) -> Clock | None:
    """Whole seconds in one column, and the fraction, minutes or hours in others."""
    found: dict[float, Column] = {}
    for column in columns:
        for pattern, unit in _PARTS.items():
            if column.is_numeric and re.fullmatch(
                rf"(?:.*(?:time|stamp|utc)_?)?(?:{pattern})s?", column.name
            ):
                found[unit] = column
    if 1 not in found or len(found) < 2:
        return None
    for unit, column in found.items():
        values = as_numbers(cells.to_series(column.index), True)[0].drop_nulls().to_numpy()
        # Otherwise they are one time in two units.
        if unit < 1 and values.max() * unit >= 1:
            return None
        if unit > 1 and (values != np.rint(values)).any():
            return None
    seconds = found.pop(1)
    clock = Clock(seconds, parts=tuple((column, unit) for unit, column in found.items()))
    return replace(clock, is_dated=bool(clock.seconds(cells, True)[0][0] > CALENDAR[0]))


def _rank_key(
    clock: Clock, cells: pl.DataFrame, log: RawLog, options: ReadOptions
) -> tuple[object, ...]:
    time = clock.seconds(cells, log.header.decimal_comma)[0]
    timing = Timing.of(time[np.isfinite(time)], options.max_gap)
    in_packets = timing is None or timing.together is not None
    is_uneven = timing is None or timing.sample_rate.jitter is None
    return in_packets, is_uneven, not clock.is_dated, not clock.column.is_numeric, clock.column.name


def _clock_in(
    log: RawLog,
    columns: Sequence[Column],
    column: Column,
    cells: pl.DataFrame,
    options: ReadOptions,
    likely_rate: float | None,
) -> Clock | None:
    where = f"{log.name}: the time in column {column.title}"
    clock, kind = Clock(column), cells.dtypes[column.index]
    if kind.is_temporal():
        clock = replace(clock, is_dated=isinstance(kind, pl.Datetime))
    elif not column.is_numeric:
        if column.example is None or is_date(column.example):
            return None
        if not is_moment(column.example):
            raise ValueError(
                f"{where} is written as {column.example!r}, which is not understood. Write it as "
                f"2024-01-31 12:00:00.020, or give time= as none and rate=."
            )
        dates = [other for other in columns if is_date(other.example or "")]
        if dates and is_moment(f"{dates[0].example} {column.example}"):
            clock = replace(clock, date=dates[0])
        text = clock.text(cells).str.strip_chars(PADDING).drop_nulls()
        first = next((n for n, cell in enumerate(text) if is_moment(cell)), None)
        if first is None:
            return None
        written = DateFormat.of(text[first:], options.date_order or log.header.date_order, where)
        clock = replace(clock, format=written, is_dated=written.period is None)

    raw = clock.seconds(cells, log.header.decimal_comma)[0]
    raw = raw[np.isfinite(raw)]
    if (np.diff(raw) < 0).sum() > max(0.3 * len(raw), 1):
        raise ValueError(
            f"{where} runs backwards. Sort the rows by sensor and time, oldest first, or name "
            f"another column with time=."
        )
    step = typical_step(raw)
    if step is None:
        return None
    if not column.is_numeric:
        return clock

    unit = options.time_unit or column.unit
    stated = log.header.rate
    is_count = column.heading.is_packet_counter or (step == 1 and raw[0] < CALENDAR[0])
    if quantity_of(unit) == "time" and unit is not None:
        tick, origin = size_of(unit), 0.0
    elif is_count and (rate := options.rate or stated):
        tick, origin = 1 / rate, 0.0
    else:
        tick, origin = tick_and_origin(raw[0], step, stated, options.rate or likely_rate, where)
    is_dated = bool(CALENDAR[0] < raw[0] * tick + origin < CALENDAR[1])
    return replace(clock, tick=tick, origin=origin, is_dated=is_dated)
