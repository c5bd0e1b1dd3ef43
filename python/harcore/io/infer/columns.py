"""What each column of a log seems to be, from its heading and its first cells."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import polars as pl

from harcore.data.resampling import Times
from harcore.data.sensors import meaning_of, spellings_of
from harcore.io.cells import PADDING, UNMARKED, as_marks, as_numbers, as_words
from harcore.io.infer.headings import Heading, heading_of
from harcore.io.options import ColumnName
from harcore.io.schema import Column, LogSchema

_LABEL_PREFIX = re.compile(r"^(?:(?:labels?|activity|act|class|gesture|is)_)+(?=.)")
_MARKS = {"1", "x", "true", "yes", "y", None, *UNMARKED}
_MOST_SOURCES = 32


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
        return 0.7 < earlier / later < 1.4 and (
            4 * len(rises) >= len(steps) or self.numbers[0] >= 1000
        )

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
        if repeats[heading.name] > 1 and heading.remark:
            heading = replace(heading, name=f"{heading.name}_{heading.remark}")
        values, example = np.full(len(own), np.nan), "" if own.dtype.is_temporal() else None
        if example is None and not (own.dtype.is_nested() or own.dtype == pl.Binary):
            numbers, bad = as_numbers(own, draft.decimal)
            if own.dtype == pl.Boolean or (
                bad is not None and bad.sum() >= np.isfinite(numbers).sum()
            ):
                words = own.cast(pl.String).drop_nulls()
                example = words[len(words) // 2].strip(PADDING) if len(words) else None
            else:
                values = numbers.astype(np.float64)
        is_empty = not (heading.name or example or np.isfinite(values).any())
        column = Column(column.number, column.heading, "empty" if is_empty else "ignore")
        found.append(Evidence(column, heading, own, values, example))
    return found


def column_named(columns: Sequence[Evidence], wanted: ColumnName) -> Evidence | None:
    """By its heading, in any letter case and with or without the unit, or else by its number."""
    if isinstance(wanted, str):
        exact = [own for own in columns if own.column.title == wanted]
        name = heading_of(wanted).name
        places = spellings_of(name, [own.heading.name for own in columns]) if name else []
        if exact or len(places) == 1:
            return exact[0] if exact else columns[places[0]]
    number = int(wanted) if str(wanted).isdecimal() else 0
    return columns[number - 1] if 0 < number <= len(columns) else None


def usual_column(columns: Sequence[Evidence], role: str) -> Evidence | None:
    """The column with the best of the usual headings for a role."""
    usual = [own for own in columns if own.heading.is_usual_for(role)]
    return min(usual, key=lambda own: own.heading.rank_as(role) or 0, default=None)


def find_flags(columns: Sequence[Evidence]) -> list[Column]:
    """A column for each label, which marks its rows."""
    marked = {
        own: as_marks(own.cells)
        for own in columns
        if own.heading.name and own.example != "" and not own.cells.dtype.is_nested()
        if own.cells.n_unique() <= 3 and set(as_words(own.cells.unique())) <= _MARKS
    }
    flags = [own for own in marked if _LABEL_PREFIX.match(own.heading.name)]
    if len(flags) < 2:
        # With no word for a label in their names, they must show it by taking long turns.
        flags = [own for own in marked if not (own.heading.is_bookkeeping or own.heading.is_signal)]
        marks = np.array([marked[own] for own in flags], ndmin=2)
        turns = np.count_nonzero(np.diff(marks)) / 2
        if (marks.sum(axis=0) != 1).any() or not 0 < turns < 0.02 * marks.shape[1]:
            return []
    return [own.playing("flag", name=_LABEL_PREFIX.sub("", own.heading.name)) for own in flags]


def find_source(columns: Sequence[Evidence], clocks: Sequence[Evidence]) -> Evidence | None:
    """The column that says which sensor each row is from, if there is one."""
    times = clocks[0].cells if clocks else None
    shares_times = times is not None and times.n_unique() < 0.7 * len(times)
    for own in columns:
        is_usual, rows = own.heading.is_usual_for("source"), len(own.cells)
        could_be = is_usual or own.example or (shares_times and own.is_numeric)
        if own in clocks or own.heading.is_signal or not could_be:
            continue
        words = as_words(own.cells)
        values = words.drop_nulls().unique()
        if not 0 < len(values) <= min(_MOST_SOURCES, rows / 3):
            continue
        sensors = sum(len(value) > 1 and meaning_of(value).kind is not None for value in values)
        if sensors == len(values) or (sensors and is_usual):
            return own
        if own.changes >= max(3 * len(values), rows / 200) and (is_usual or sensors):
            return own
        # Whatever its name, it tells apart the rows that have the same time.
        if times is not None and shares_times and own.changes > rows / 2:
            pairs = pl.DataFrame({"time": times, "source": words}).n_unique()
            if (
                pairs > 0.98 * rows
                and words.unique_counts().to_numpy().min() > times.n_unique() / 2
            ):
                return own
    return None


def is_garbled(own: Evidence) -> bool:
    """Whether words taken for Windows-1252 have its symbols, or none of ASCII's letters."""
    odd = r"^[^A-Za-z]*[^\x00-\x7f]{2}[^A-Za-z]*$|[^\x00-\x7f]{4}|[^\x00-\x7f][^\x00-\x7f\pL]"
    return own.cells.dtype == pl.String and own.cells.str.contains(odd).any()
