"""One log that is ready to stream: its format, its schema, and what its first rows measure."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from harcore.data.resampling import Times
from harcore.io.cells import as_floats, period_of
from harcore.io.formats.choice import Format
from harcore.io.infer.timing import Timing, is_dated
from harcore.io.schema import EVERY_ROW, Column, Group, LogSchema

_FIRST_VALUES = 256


@dataclass(frozen=True, eq=False)
class Log:
    """A schema may be shared by many logs. The rest is this one's.

    Attributes:
        fields: What its path says.
        timings: For each group of channels, how its rows follow each other, if that shows.
        rate: With no time column, its samples a second.
        start: Its first time, in seconds.
        values: Each signal's first values, which show whether it feels gravity.
    """

    format: Format
    schema: LogSchema
    fields: dict[str, str]
    timings: dict[Group, Timing | None]
    rate: float
    start: float
    is_dated: bool
    values: dict[Column, Times]

    @property
    def name(self) -> str:
        return self.format.name

    @classmethod
    def measured(
        cls, source: Format, schema: LogSchema, fields: dict[str, str], cells: pl.DataFrame,
        rate: float, max_gap: float,
    ) -> "Log":  # fmt: skip
        """From its first rows. `rate` stands in for one that nothing else gives."""
        cells = cells.filter(~schema.repeats_in(cells, None)) if schema.renews else cells
        rate, clocks = schema.clock.rate or rate, schema.roles["time"]
        is_timed = clocks and not schema.doubt
        time = schema.times_in(cells)[0] if is_timed else schema.ticks_in(cells) / (rate or np.nan)
        rows = {group: schema.rows_of(group, cells) for group in {c.group for c in schema.signals}}
        timings = {}
        for group, own in rows.items():
            timings[group] = Timing.of(time[own & np.isfinite(time)], max_gap)
            if rate and not clocks and group in (EVERY_ROW, schema.pacing):
                timings[group] = Timing.steady(rate, max_gap)
            elif rate and timings[group] is None:
                timings[group] = Timing.in_packets(rate, max_gap, 0.0, 1.0)
        values = {
            c: as_floats(c.cells(cells), schema.decimal)[rows[c.group]] for c in schema.signals
        }
        values = {c: own[np.isfinite(own)][:_FIRST_VALUES].copy() for c, own in values.items()}
        start = next(iter(time[np.isfinite(time)]), np.nan) if clocks else schema.clock.origin
        has_dates = any(c.cells(cells).dtype == pl.Datetime for c in clocks) or is_dated(start)
        has_dates |= bool(schema.clock.format) and period_of(schema.clock.format) is None
        return cls(source, schema, fields, timings, rate, start, has_dates, values)
