"""One log that is ready to stream: its format, its schema, and what its first rows measure."""

from dataclasses import dataclass, replace

import numpy as np
import polars as pl
from numpy.typing import NDArray

from harcore.io.cells import as_floats, period_of
from harcore.io.formats.batch import Format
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
    values: dict[Column, NDArray[np.float64]]

    @property
    def name(self) -> str:
        return self.format.name

    @classmethod
    def measured(
        cls, source: Format, schema: LogSchema, fields: dict[str, str], cells: pl.DataFrame,
        rate: float | None, max_gap: float,
    ) -> "Log":  # fmt: skip
        """From its first rows. `rate` stands in for one that nothing else gives."""
        if any(column.renews for column in schema.signals):
            cells = cells.filter(~schema.repeats_in(cells, None))
        rate, clocks = schema.clock.rate or rate or 0.0, schema.roles["time"]
        time = schema.ticks_in(cells) / (rate or np.nan)
        if clocks and not schema.doubt:
            time = schema.times_in(cells)[0]
        rows = {group: schema.rows_of(group, cells) for group in {c.group for c in schema.signals}}
        pacing = [EVERY_ROW, *(column.group for column in schema.signals if column.paces)]
        timings = {
            group: Timing.of(time[own & np.isfinite(time)], max_gap) for group, own in rows.items()
        }
        for group in rows if rate else ():
            if not clocks and group in pacing:
                timings[group] = Timing.steady(rate, max_gap)
            elif timings[group] is None:
                timings[group] = replace(
                    Timing.steady(rate, max_gap, 0.75), together=0.0, packet=1.0
                )
        values = {}
        for column in schema.signals:
            own = as_floats(column.cells(cells), schema.decimal)[rows[column.group]]
            values[column] = own[np.isfinite(own)][:_FIRST_VALUES].copy()
        start = next(iter(time[np.isfinite(time)]), np.nan) if clocks else schema.clock.origin
        has_dates = any(c.cells(cells).dtype == pl.Datetime for c in clocks)
        has_dates |= bool(schema.clock.format) and period_of(schema.clock.format) is None
        has_dates |= is_dated(start)
        return cls(source, schema, fields, timings, rate, start, has_dates, values)
