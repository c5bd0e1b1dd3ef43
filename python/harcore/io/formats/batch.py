"""What every format offers: a first look at its cells, and then all of them in batches."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np
import polars as pl

from harcore.io.cells import Mask
from harcore.io.read_report import ReadReport
from harcore.io.schema import LogSchema

#: The rows from which a log's columns and rate are worked out.
HEAD_ROWS = 5000


@dataclass(frozen=True)
class Batch:
    """Consecutive rows.

    Attributes:
        first: The number that a message gives the first row.
        blank: Which rows are blank lines, or None if none is.
        restarts: The rows at which the header comes again.
        bad: Why a row was emptied, by its place. The last row has "" if it was only cut off.
    """

    cells: pl.DataFrame
    first: int
    blank: Mask | None = None
    restarts: Sequence[int] = ()
    bad: Sequence[tuple[int, str]] = ()

    @property
    def rows(self) -> pl.DataFrame:
        return self.cells if self.blank is None else self.cells.filter(~self.blank)

    @property
    def breaks(self) -> list[int]:
        """For each run of blank lines, how many rows come before it."""
        lines = np.flatnonzero(False if self.blank is None else self.blank)
        return list(np.unique(lines - np.arange(len(lines))).tolist())


class Format(Protocol):
    """A log's cells. A message calls its rows by `row_word`."""

    name: str
    row_word: str
    is_live: bool

    def head(self, schema: LogSchema) -> Batch:
        """The first rows. Call it once, before `batches`."""

    def batches(
        self, schema: LogSchema, used: Sequence[int], report: ReadReport
    ) -> Iterator[Batch]:
        """Every row. The `used` columns come as float32 where that is quick."""
