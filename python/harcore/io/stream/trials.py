"""Finds where a log's trials begin."""

import numpy as np
import polars as pl

from harcore.data.resampling import Times
from harcore.io.cells import as_words
from harcore.io.formats.batch import Batch
from harcore.io.schema import LogSchema


class Trials:
    """`take` is their length in samples if the user gave it, and `expected` in rows a guess."""

    def __init__(self, schema: LogSchema, take: int | None, expected: int | None) -> None:
        self._schema, self._take, self._length = schema, take, schema.clock.trial_rows or expected
        self._rows = self._last_blank = self._last_spacing = 0
        self._last_end = -schema.clock.rows_missed
        self._last_name = pl.Series([None], dtype=pl.String)

    def starts_in(self, batch: Batch, ticks: Times | None, before: int) -> list[int]:
        """`ticks` count the samples, from `before`, if there is a `take` or no clock."""
        starts = []
        if self._take and ticks is not None:
            is_new = np.diff(ticks, prepend=before) > 0
            starts = np.flatnonzero(is_new & (ticks % self._take == 1) & (ticks > 1)).tolist()
        elif ticks is not None and batch.blank is not None:
            # With no clock, only blank lines and repeated headers show where logging stopped.
            starts = [row for row in batch.breaks if self._ends_trial(self._rows + row)]
            starts += np.cumsum(batch.is_row)[list(batch.restarts)].tolist()
        for column in self._schema.roles["trial"]:
            names = self._last_name.append(as_words(column.cells(batch.rows))).forward_fill()
            starts += (names[1:] != names[:-1]).arg_true().to_list()
            self._last_name = names[-1:]
        self._rows += len(batch.rows)
        return starts

    def _ends_trial(self, rows: int) -> bool:
        """A blank line does if it comes a trial after the last such, or the last blank line."""
        spacing, since = rows - self._last_blank, rows - self._last_end
        if not spacing:
            return False
        if self._length is None and spacing == self._last_spacing > 100:
            self._length = spacing
        self._last_blank, self._last_spacing = rows, spacing
        known = self._schema.clock.trial_rows
        if ends := self._length in (since, spacing) or (
            known >= 10 and since >= known - known // 10
        ):
            self._last_end = rows
        return ends
