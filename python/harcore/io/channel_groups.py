"""Sensors that share a file but not its rows: each names its rows, or leaves the others' empty."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl
from numpy.typing import NDArray

from harcore.data.sensors import meaning_of
from harcore.io.cells import as_numbers, as_words
from harcore.io.columns import Column, changes_in
from harcore.io.names import SOURCES
from harcore.io.timing import Timing

Mask = NDArray[np.bool_]
_MOST_SOURCES = 32


@dataclass(frozen=True)
class ChannelGroup:
    """The rows in which some of a log's channels have their samples.

    Attributes:
        source: In a log with a column that names each row's sensor, what that says.
        sparse: If the rows that it leaves empty are other sensors', one of its columns.
        timing: None if the first rows do not show it.
    """

    source: str | None
    sparse: Column | None
    timing: Timing | None = None

    def rows_in(self, cells: pl.DataFrame, sources: pl.Series | None, comma: bool) -> Mask:
        own = np.ones(len(cells), dtype=bool)
        if sources is not None:
            own &= (sources == self.source).to_numpy()
        if self.sparse is not None:
            own &= present_in(cells, self.sparse, comma)
        return own


def present_in(cells: pl.DataFrame, column: Column, comma: bool) -> Mask:
    return np.asarray(np.isfinite(as_numbers(cells.to_series(column.index), comma)[0].to_numpy()))


def is_sparse(present: Mask) -> bool:
    """Whether a column is empty by design, and not for a drop-out."""
    comings_and_goings = np.count_nonzero(np.diff(present))
    return bool(0 < present.mean() < 0.8 and comings_and_goings > 0.5 * present.sum())


def find_source_column(
    columns: Sequence[Column], clocks: Sequence[Column], cells: pl.DataFrame
) -> Column | None:
    """The column that says which sensor each row is from, if there is one."""
    times = cells.to_series(clocks[0].index) if clocks else None
    shares_times = times is not None and times.n_unique() < 0.7 * len(cells)
    for column in columns:
        is_usual = column.heading.is_among(SOURCES)
        if column in clocks or column.heading.is_signal:
            continue
        if not (is_usual or column.example or (shares_times and column.is_numeric)):
            continue
        words = as_words(cells.to_series(column.index))
        values = words.drop_nulls().unique()
        if not 0 < len(values) <= min(_MOST_SOURCES, len(cells) / 3):
            continue
        sensors = sum(meaning_of(value).kind is not None for value in values)
        if sensors == len(values) or (sensors and is_usual):
            return column
        changes = changes_in(cells, column)
        if changes >= max(3 * len(values), len(cells) / 200) and (is_usual or sensors):
            return column
        # Whatever its name, it tells apart the rows that have the same time.
        if times is not None and shares_times and changes > len(cells) / 2:
            pairs = pl.DataFrame({"time": times, "source": words}).n_unique()
            if (
                pairs > 0.98 * len(cells)
                and words.unique_counts().to_numpy().min() > times.n_unique() / 2
            ):
                return column
    return None
