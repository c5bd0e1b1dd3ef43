"""What each column of a log seems to be, from its heading and its first cells."""

from collections import Counter
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import polars as pl

from harcore.data.resampling import Times
from harcore.data.sensors import meaning_of, quantity_measured
from harcore.data.units import quantity_of
from harcore.io.cells import PADDING, as_numbers
from harcore.io.headings import Heading, heading_of
from harcore.io.schema import Column, LogSchema

#: What a unit says of bare axes that repeat, as in x_g and x_dps.
_SENSORS = {quantity_measured(kind): kind for kind in ("acc", "gyro", "mag")}


@dataclass(frozen=True, eq=False)
class Evidence:
    """One column's first cells.

    Attributes:
        values: Its numbers, and NaN for every other cell.
        example: A typical cell, if it holds text; "" if it holds dates that are parsed already.
    """

    column: Column
    heading: Heading
    cells: pl.Series
    values: Times
    example: str | None

    @cached_property
    def numbers(self) -> Times:
        return self.values[np.isfinite(self.values)]

    @property
    def is_numeric(self) -> bool:
        return len(self.numbers) > 0

    @property
    def changes(self) -> int:
        return len(self.cells.drop_nulls().rle()) - 1

    @cached_property
    def is_counter(self) -> bool:
        """Whether its values climb as an index or a clock does."""
        steps = np.diff(self.numbers)
        rises = steps[steps > 0]
        if self.heading.is_signal or len(steps) < 7 or len(rises) < 4 or (steps < 0).mean() > 0.02:
            return False
        earlier, later = (float(np.median(half)) for half in np.array_split(rises, 2))
        is_busy = 4 * len(rises) >= len(steps) or self.numbers[0] >= 1000
        return bool(0.7 < earlier / later < 1.4 and is_busy)

    @property
    def is_level(self) -> bool:
        """Whether they are whole numbers that seldom change, as a status or a label is."""
        own = self.numbers
        is_whole = len(own) >= 8 and not self.heading.is_signal and (own == np.rint(own)).all()
        return bool(is_whole and (own[1:] != own[:-1]).mean() < 0.02)

    def playing(self, role: str, **more: object) -> Column:
        return replace(self.column, role=role, **more)  # type: ignore[arg-type]


def describe(draft: LogSchema, cells: pl.DataFrame) -> list[Evidence]:
    headings = [heading_of(column.heading or column.name) for column in draft.columns]
    repeats = Counter(heading.name for heading in headings)
    found = []
    for column, heading, own in zip(draft.columns, headings, cells, strict=True):
        sensor = meaning_of(heading.name).axis and _SENSORS.get(quantity_of(heading.unit) or "")
        if repeats[heading.name] > 1 and heading.remark:
            heading = replace(heading, name=f"{heading.name}_{heading.remark}")
        elif repeats[heading.name] > 1 and sensor and not meaning_of(heading.name).written:
            heading = replace(heading, name=f"{sensor}_{heading.name}")
        if own.dtype.is_nested() or own.dtype == pl.Binary:
            own = pl.Series([None] * len(own))
        values, example = np.full(len(own), np.nan), "" if own.dtype.is_temporal() else None
        if example is None:
            numbers, bad = as_numbers(own, draft.decimal)
            is_text = bad is not None and bad.sum() >= np.isfinite(numbers).sum()
            if is_text or own.dtype == pl.Boolean:
                words = own.cast(pl.String).drop_nulls()
                example = words[len(words) // 2].strip(PADDING) if len(words) else None
            else:
                values = numbers.astype(np.float64)
        is_empty = not (heading.name or example or np.isfinite(values).any())
        column = Column(column.number, column.heading, "empty" if is_empty else "ignore")
        found.append(Evidence(column, heading, own, values, example))
    return found
