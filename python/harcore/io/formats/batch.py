"""What every format gives: its first rows from `head`, and then all of them from `batches`."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from harcore.io.cells import Mask

#: The rows from which a log's columns and rate are worked out.
HEAD_ROWS = 5000


@dataclass(frozen=True)
class Batch:
    """Consecutive lines.

    Attributes:
        first: The number that a message gives the first.
        blank: Which are no rows, or None if all are.
        restarts: The lines at which the header comes again.
        bad: Why a row was emptied, by its place. The last row has "" if it was only cut off.
        text_lines: How many of those that are no rows hold a comment or a message.
        late_keys: Those that are no columns, because a pipe's first records lacked them.
    """

    cells: pl.DataFrame
    first: int
    blank: Mask | None = None
    restarts: Sequence[int] = ()
    bad: Sequence[tuple[int, str]] = ()
    text_lines: int = 0
    late_keys: Sequence[str] = ()

    @cached_property
    def rows(self) -> pl.DataFrame:
        return self.cells if self.blank is None else self.cells.filter(~self.blank)

    @property
    def is_row(self) -> Mask:
        return np.ones(len(self.cells), dtype=bool) if self.blank is None else ~self.blank

    @property
    def breaks(self) -> list[int]:
        """For each run of blank lines, how many rows come before it."""
        return list(np.unique(np.cumsum(self.is_row)[~self.is_row]).tolist())
