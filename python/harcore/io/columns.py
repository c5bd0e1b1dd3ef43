"""Decides what each column of a log is, from its heading and its first cells."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from harcore.data.resampling import Times
from harcore.data.sensors import sensors_among, spellings_of
from harcore.io.cells import PADDING, as_numbers
from harcore.io.dates import is_moment
from harcore.io.names import Heading, heading_of
from harcore.io.options import ColumnName
from harcore.io.raw_log import RawLog
from harcore.io.read_report import listing


@dataclass(frozen=True, eq=False)
class Column:
    """One column of one log.

    Attributes:
        title: What a message calls it: its heading as written, or else its number.
        example: A typical cell, if it holds text; "" if it holds dates that are parsed already.
        is_counter: Whether its values climb as an index or a clock does.
        is_level: Whether they are whole numbers that seldom change, as a status or a label is.
    """

    index: int
    title: str
    heading: Heading
    is_numeric: bool
    is_empty: bool
    example: str | None = None
    is_counter: bool = False
    is_level: bool = False

    @property
    def name(self) -> str:
        return self.heading.name

    @property
    def unit(self) -> str | None:
        return self.heading.unit


def describe(log: RawLog, cells: pl.DataFrame) -> list[Column]:
    texts = log.header.names or [""] * cells.width
    headings = list(map(heading_of, texts))
    repeats = Counter(heading.name for heading in headings)
    columns = []
    for index, (text, heading, own) in enumerate(zip(texts, headings, cells, strict=True)):
        if repeats[heading.name] > 1 and heading.remark:
            heading = replace(heading, name=f"{heading.name}_{heading.remark}")
        column = Column(index, text or str(index + 1), heading, False, False)
        if own.dtype.is_temporal() or own.dtype.is_nested() or own.dtype == pl.Binary:
            columns.append(replace(column, example="" if own.dtype.is_temporal() else None))
            continue
        numbers, bad = as_numbers(own, log.header.decimal_comma)
        values = numbers.to_numpy()
        values = values[np.isfinite(values)]
        if own.dtype == pl.Boolean or (bad is not None and bad.sum() >= len(values)):
            words = own.cast(pl.String).drop_nulls()
            column = replace(
                column, example=words[len(words) // 2].strip(PADDING) if len(words) else None
            )
        else:
            column = replace(column, is_numeric=len(values) > 0, is_empty=len(values) == 0)
            if not heading.is_signal and len(values) >= 8:
                column = replace(column, is_counter=_climbs(values), is_level=_is_level(values))
        columns.append(column)
    if all(column.is_counter or column.is_level for column in columns if column.is_numeric):
        return [replace(c, is_counter=False, is_level=False) for c in columns]
    return columns


def _climbs(values: Times) -> bool:
    if values[0] < 0 or (values[1:] < values[:-1]).mean() > 0.02:
        return False
    steps = np.diff(values)
    rises = steps[steps > 0]
    if len(rises) < 4 or (len(rises) < len(steps) / 4 and values[0] < 1000):
        return False
    earlier, later = (float(np.median(half)) for half in np.array_split(rises, 2))
    return 0.7 < earlier / later < 1.4


def _is_level(values: Times) -> bool:
    return bool((values[1:] != values[:-1]).mean() < 0.02 and (values == np.rint(values)).all())


def changes_in(cells: pl.DataFrame, column: Column) -> int:
    return len(cells.to_series(column.index).drop_nulls().rle()) - 1


def column_named(columns: Sequence[Column], wanted: ColumnName) -> Column | None:
    """By its heading, in any letter case and with or without the unit, or else by its number."""
    if isinstance(wanted, str):
        exact = [column for column in columns if column.title == wanted]
        names = [column.name for column in columns]
        name = heading_of(wanted).name
        places = spellings_of(name, names) if name else []
        if exact or len(places) == 1:
            return exact[0] if exact else columns[places[0]]
    number = int(wanted) if str(wanted).isdecimal() else 0
    return columns[number - 1] if 0 < number <= len(columns) else None


def no_such_column(
    name: str, columns: Sequence[Column], wanted: ColumnName, role: str
) -> ValueError:
    return ValueError(
        f"{name} has no column {wanted!r} for {role}=. "
        f"It has: {listing([column.title for column in columns], 60)}."
    )


def usual_column(columns: Sequence[Column], usual: list[str]) -> Column | None:
    """The column with the best of the usual headings for a role."""
    ranked = [(rank, c.index) for c in columns if (rank := c.heading.rank_among(usual)) is not None]
    return next(c for c in columns if c.index == min(ranked)[1]) if ranked else None


def time_columns(columns: Sequence[Column], cells: pl.DataFrame) -> list[Column]:
    """The columns that may be the clock: by heading or, failing that, by what they hold."""
    named = [column for column in columns if column.heading.is_time and not column.is_empty]
    moments = [
        column
        for column in columns
        if column.example == "" or (column.example is not None and is_moment(column.example))
    ]
    if named or moments:
        return list(dict.fromkeys(named + moments))
    unknown = [c for c in columns if c.is_counter and not (c.name and c.heading.is_bookkeeping)]
    return [column for column in unknown if not _counts_rows(cells.to_series(column.index))]


def _counts_rows(cells: pl.Series) -> bool:
    values = as_numbers(cells, False)[0].drop_nulls().to_numpy()
    return bool(len(values) > 1 and values[0] < 1e9 and (np.diff(values) == 1).mean() > 0.5)


def default_channels(columns: Sequence[Column]) -> list[Column]:
    """The columns that are channels unless the user says otherwise.

    Beside sensors that are known by name, an unknown column is more often a label or a reading of
    the surroundings than a signal, and a model that learned from it would seem better than it is.
    """
    measured = [c for c in columns if not c.heading.is_extra]
    groups = sensors_among([column.name for column in measured])
    known: list[Column] = []
    for group in ([measured[place] for place in places] for places in groups):
        is_named = len(group) > 2 or group[0].heading.is_signal
        # An empty or spoiled axis is kept, so that reading it fails and says why.
        if is_named and (any(c.is_numeric for c in group) or (len(group) > 2 and group[0].example)):
            known += group
    if any(len(group) > 1 and measured[group[0]] in known for group in groups):
        return known
    return [c for c in measured if c.is_numeric and not c.is_counter and not c.is_level]
