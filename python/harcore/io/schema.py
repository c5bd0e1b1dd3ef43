"""How to read a log: all that inference decides, and that streaming follows."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from harcore.data.resampling import Times
from harcore.data.units import size_of
from harcore.io.cells import Mask, as_floats, as_numbers, as_seconds, as_text, as_words

ROLES = ["channel", "extra", "time", "date", "label", "flag", "subject", "trial", "source"]
ROLES += ["ignore", "empty"]
#: The rows in which some channels have their samples: their `source` and `sparse`.
Group = tuple[str, int]
EVERY_ROW: Group = ("", 0)


@dataclass(frozen=True)
class Dialect:
    """How delimited text is written.

    Attributes:
        header_lines: The lines before the first row.
        least_cells: The fewest cells that a whole row has.
        rewrites: Patterns and their replacements, which make the lines plain and keep their number.
    """

    encoding: str = "utf-8"
    separator: str = ","
    decimal: str = "."
    header_lines: int = 0
    least_cells: int = 1
    rewrites: tuple[tuple[str, str], ...] = ()

    def plain(self, block: bytes) -> bytes:
        if not self.rewrites:
            return block
        text = pl.Series([block.decode(errors="replace")])
        for pattern, replacement in self.rewrites:
            text = text.str.replace_all(pattern, replacement)
        return str(text.item()).encode()


@dataclass(frozen=True)
class Column:
    """One use of a column. Where rows name their sensor, a column has one use for each.

    Attributes:
        number: Its place, counting from 1.
        name: A channel's or an extra's name, or "" for none. For a flag, the label that it marks.
        scale: What a channel's or a time's numbers are multiplied by, to be in `unit`.
        source: What the source column says in this channel's rows.
        sparse: If this channel is empty in other sensors' rows, a column that is filled in its own.
        paces: Whether this channel's rows are the ones that are counted, for time or for takes.
        renews: If any channel does, a row is a sample only if those change, or no channel does.
    """

    number: int
    heading: str = ""
    role: str = "ignore"
    name: str = ""
    unit: str = ""
    scale: float = 1.0
    source: str = ""
    sparse: int = 0
    paces: bool = False
    renews: bool = False

    @property
    def title(self) -> str:
        return self.heading or str(self.number)

    @property
    def group(self) -> Group:
        return self.source, self.sparse

    def cells(self, table: pl.DataFrame) -> pl.Series:
        return table.to_series(self.number - 1)


@dataclass(frozen=True)
class Clock:
    """How the time columns, which are added together, are written; or what stands in for them.

    Attributes:
        format: The pattern of a time that is text.
        origin: The seconds to add to every time.
        rate: With no time column, the samples a second. With one, the rate to read the log at.
        trial_rows: With no time column, the rows in each trial that a blank line ends. With 0 it
            is any length that repeats, and with -1 blank lines mean nothing.
        rows_missed: The rows of the first trial that came before logging began.
    """

    format: str = ""
    origin: float = 0.0
    rate: float = 0.0
    trial_rows: int = 0
    rows_missed: int = 0


@dataclass(frozen=True, eq=False)
class LogSchema:
    """A log's columns and clock, and its dialect if it is delimited text.

    Attributes:
        doubt: Why it may be wrong. Reading stops with this, if the log turns out to be needed.
        remarks: What inference has to tell the user.
    """

    columns: tuple[Column, ...]
    clock: Clock = Clock()
    dialect: Dialect | None = None
    doubt: str = ""
    remarks: tuple[str, ...] = ()

    @cached_property
    def roles(self) -> dict[str, list[Column]]:
        return {role: [column for column in self.columns if column.role == role] for role in ROLES}

    @cached_property
    def signals(self) -> list[Column]:
        """All that can be read as channels."""
        return self.roles["channel"] + self.roles["extra"]

    @property
    def pacing(self) -> Group:
        """The rows that are counted, for time or for takes."""
        return next((column.group for column in self.signals if column.paces), EVERY_ROW)

    @property
    def renews(self) -> bool:
        return any(column.renews for column in self.signals)

    @property
    def decimal(self) -> str:
        return self.dialect.decimal if self.dialect else "."

    def times_in(self, cells: pl.DataFrame) -> tuple[Times, Mask | None]:
        """Seconds, NaN where there are none, and which of those cells are not just empty."""
        seconds, bad = np.full(len(cells), self.clock.origin), None
        for column in self.roles["time"]:
            own = column.cells(cells)
            if own.dtype.is_temporal() or self.clock.format:
                for date in self.roles["date"]:
                    own = as_text(date.cells(cells)) + " " + as_text(own)
                seconds += as_seconds(own, self.clock.format)
                bad = np.isnan(seconds) & column.cells(cells).is_not_null().to_numpy()
            else:
                numbers, faults = as_numbers(own, self.decimal)
                tick, bad = size_of(column.unit) * column.scale, faults if bad is None else bad
                # Dividing by a thousand is exact where multiplying by a thousandth is not.
                seconds += numbers / round(1 / tick, 6) if tick < 1 else numbers * tick
        return seconds, bad

    def rows_of(self, group: Group, cells: pl.DataFrame) -> Mask:
        own = np.ones(len(cells), dtype=bool)
        for column in self.roles["source"]:
            own &= (as_words(column.cells(cells)).fill_null("") == group[0]).to_numpy()
        if group[1]:
            own &= np.isfinite(as_floats(cells.to_series(group[1] - 1), self.decimal))
        return own

    def ticks_in(self, cells: pl.DataFrame) -> Times:
        """How many samples have been counted by the end of each row."""
        if self.pacing == EVERY_ROW:
            return np.arange(1.0, len(cells) + 1)
        return np.cumsum(self.rows_of(self.pacing, cells), dtype=np.float64)

    def repeats_in(self, cells: pl.DataFrame, before: pl.DataFrame | None) -> Mask:
        """Which rows only bring another sensor up to date. `before` is the row before them."""
        own = [column for column in self.signals if column.renews or column.role == "channel"]
        values = [
            np.column_stack([as_floats(c.cells(part), self.decimal) for c in own]).astype("f4")
            for part in (cells.head(1) if before is None else before, cells)
        ]
        changed = np.abs(np.diff(values[1], axis=0, prepend=values[0])) > 0
        repeats = changed.any(axis=1) & ~changed[:, [c.renews for c in own]].any(axis=1)
        return np.asarray(repeats | (np.arange(len(cells)) < (before is None)))
