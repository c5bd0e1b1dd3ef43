"""What every kind of source offers: a first look at its cells, and then all of them in batches."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np
import polars as pl
from numpy.typing import NDArray

from harcore.io.header import Header
from harcore.io.read_report import ReadReport

#: The rows from which a log's columns and rate are worked out.
PREFIX_ROWS = 5000

Types = Mapping[int, type[pl.DataType]]


@dataclass(frozen=True)
class Batch:
    """Consecutive rows.

    Attributes:
        first: The number that a message gives the first row.
        blank: Which rows are blank lines, or None if none is.
        restarts: The rows at which the header comes again.
        spoiled: Which rows were emptied, and counted, because they were bad.
    """

    cells: pl.DataFrame
    first: int
    blank: NDArray[np.bool_] | None = None
    restarts: Sequence[int] = ()
    emptied: NDArray[np.bool_] | None = None


class RawLog(Protocol):
    """A log's cells. A message calls its rows by `row_word`."""

    name: str
    header: Header
    row_word: str
    is_live: bool

    def prefix(self) -> Batch:
        """The first rows. Call it once, before `batches`."""

    def batches(self, types: Types, report: ReadReport) -> Iterator[Batch]:
        """Every row. Columns come as these types where that is quick, and otherwise as they are."""
