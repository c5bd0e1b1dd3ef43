"""Reads a log's rows by its schema, and hands each group of channels its own."""

from collections import deque
from dataclasses import replace
from itertools import pairwise

import numpy as np
import polars as pl
from numpy.typing import NDArray

from harcore.data.resampling import Chunk, Times
from harcore.io.cells import Mask, as_marks, as_numbers, as_words
from harcore.io.formats.batch import Batch
from harcore.io.log import Log
from harcore.io.options import ReadOptions
from harcore.io.schema import EVERY_ROW, Column, Group
from harcore.io.stream.repairs import Segment, Stream
from harcore.io.stream.state import ReadState
from harcore.io.stream.trial_breaks import TrialBreaks
from harcore.io.vocabulary import BAD_CODE, NO_CODE, Vocabulary

#: The engine's limit on a sample's magnitude.
_LARGEST = 1e15
_SKIP_ADVICE = "Correct it, or leave such rows out with skip_bad_rows=."


class Rows:
    """Reads the log once, as far as any of its `groups` has been asked for.

    Args:
        trial: For a live stream, the rows in a trial if its first rows were too few to show it.
            Its bad rows are counted, because it cannot be corrected and run again.
    """

    def __init__(
        self, log: Log, groups: dict[Group, list[Column]], options: ReadOptions, state: ReadState,
        trial: int | None,
    ) -> None:  # fmt: skip
        self._log, self._schema, self._groups, self._state = log, log.schema, groups, state
        self._is_live, self._take = log.format.is_live, options.take
        self._skips = options.skip_bad_rows or self._is_live
        self._columns = {column.number: column for own in groups.values() for column in own}
        self._queues: dict[Group, deque[tuple[Segment, Chunk]]] = {own: deque() for own in groups}
        self._batches = log.format.batches(log.schema, list(self._columns), state.report)
        self._trial_breaks = TrialBreaks(log.schema.clock, trial)
        self._count = self._section = self._ticks = 0
        self._subject = state.subjects.code_of(log.fields.get("subject"))
        self._last_trial: str | None = None
        self._last_row: pl.DataFrame | None = None

    def of(self, group: Group) -> Stream:
        queue = self._queues[group]
        while queue or (batch := next(self._batches, None)) is not None:
            if queue:
                yield queue.popleft()
            elif batch is not None:
                self._distribute(self._without_repeats(batch))
        if self._take and self._ticks % self._take and not self._skips:
            raise ValueError(
                f"{self._log.name} has {self._ticks:,} samples, which is not a whole number of "
                f"takes of {self._take}. Check take=. To keep a last take that is short, give "
                "skip_bad_rows=True."
            )

    def _without_repeats(self, batch: Batch) -> Batch:
        if not any(column.renews for column in self._schema.signals) or batch.rows.is_empty():
            return batch
        blank = (
            np.zeros(len(batch.cells), dtype=bool) if batch.blank is None else batch.blank.copy()
        )
        blank[~blank] = self._schema.repeats_in(batch.rows, self._last_row)
        self._last_row = batch.rows.tail(1)
        self._state.report.count("repeating_rows", len(batch.rows) - (~blank).sum())
        return replace(batch, blank=blank)

    def _distribute(self, batch: Batch) -> None:
        schema, report, cells = self._schema, self._state.report, batch.rows
        for row, fault in [] if self._skips else batch.bad:
            if fault:
                raise ValueError(f"{self._place(batch, row)}: the row {fault}. {_SKIP_ADVICE}")
        report.count("bad_rows", len(batch.bad))
        ticks = (
            self._ticks + schema.ticks_in(cells) if self._take or not schema.roles["time"] else None
        )
        starts = self._trial_starts(batch, cells, ticks)
        if cells.is_empty():
            self._section += len(starts)
            return
        whole = Chunk(
            self._times(batch, cells, ticks), self._samples(batch, cells), self._labels(cells)
        )
        self._count, self._ticks = self._count + len(cells), 0 if ticks is None else int(ticks[-1])
        subjects = self._subjects(cells)
        if subjects is not None:
            starts += np.flatnonzero(np.diff(subjects, prepend=self._subject)).tolist()

        timed = None if np.isfinite(whole.time.sum()) else np.isfinite(whole.time)
        if timed is not None:
            report.count("rows_without_time", max((~timed).sum() - len(batch.bad), 0))
        parts = {group: self._part_for(group, whole, cells, timed) for group in self._groups}
        if schema.roles["source"]:
            wanted = np.any([schema.rows_of((word, 0), cells) for word, _ in parts], axis=0)
            report.count("rows_of_other_sensors", (~wanted).sum())
        for number, (begin, end) in enumerate(pairwise([0, *sorted(set(starts)), len(cells)])):
            self._section += number > 0
            if subjects is not None and end > begin:
                self._subject = int(subjects[begin])
            for group, (chunk, kept) in parts.items():
                part = chunk[begin:end] if kept is None else chunk[begin:end][kept[begin:end]]
                if len(part):
                    self._queues[group].append((Segment(self._section, 0, self._subject), part))

    def _part_for(
        self, group: Group, whole: Chunk, cells: pl.DataFrame, kept: Mask | None
    ) -> tuple[Chunk, Mask | None]:
        """The group's columns, and its rows unless that is all of them."""
        numbers, own = list(self._columns), [column.number for column in self._groups[group]]
        if own != numbers:
            whole = replace(
                whole, samples=whole.samples.take(list(map(numbers.index, own)), axis=1)
            )
        if group != EVERY_ROW:
            kept = self._schema.rows_of((group[0], 0), cells) & (True if kept is None else kept)
            kept &= not group[1] or ~np.isnan(np.fmax.reduce(whole.samples, axis=1))
        return whole, kept

    def _trial_starts(self, batch: Batch, cells: pl.DataFrame, ticks: Times | None) -> list[int]:
        """With no clock, only blank lines and repeated headers show where logging stopped."""
        starts = []
        if self._take and ticks is not None:
            is_new = np.diff(ticks, prepend=self._ticks) > 0
            starts = np.flatnonzero(is_new & (ticks % self._take == 1) & (ticks > 1)).tolist()
        elif ticks is not None and batch.blank is not None:
            ends = self._trial_breaks.ends_among([self._count + n for n in batch.breaks])
            starts = [end - self._count for end in ends]
            starts += np.cumsum(~batch.blank)[list(batch.restarts)].tolist()
        for column in self._schema.roles["trial"] if len(cells) else ():
            trials = as_words(column.cells(cells)).forward_fill()
            starts += (trials != trials.shift(1, fill_value=self._last_trial)).arg_true().to_list()
            self._last_trial = trials[-1] or self._last_trial
        return starts

    def _labels(self, cells: pl.DataFrame) -> NDArray[np.int32] | None:
        words, roles = self._state.labels, self._schema.roles
        if "label" in self._log.fields:
            return np.full(len(cells), words.code_of(self._log.fields["label"]), dtype=np.int32)
        if roles["label"] or not roles["flag"]:
            return self._codes(words, cells, roles["label"][0]) if roles["label"] else None
        marks = np.array([as_marks(column.cells(cells)) for column in roles["flag"]])
        self._state.report.count("rows_with_several_labels", (marks.sum(axis=0) > 1).sum())
        names = pl.Series([*(column.name for column in roles["flag"]), None])
        return words.encode(
            names.gather(np.where(marks.sum(axis=0) == 1, marks.argmax(axis=0), -1)), False
        )

    def _subjects(self, cells: pl.DataFrame) -> NDArray[np.int32] | None:
        """A subject that is written once holds until the next."""
        if not self._schema.roles["subject"] or "subject" in self._log.fields:
            return None
        codes = self._codes(self._state.subjects, cells, self._schema.roles["subject"][0])
        latest = np.maximum.accumulate(np.where(codes == NO_CODE, -1, np.arange(len(codes))))
        return np.where(latest < 0, self._subject, codes[latest])

    def _codes(self, words: Vocabulary, cells: pl.DataFrame, column: Column) -> NDArray[np.int32]:
        try:
            codes = words.encode(column.cells(cells), self._skips)
        except ValueError as error:
            raise ValueError(f"{self._log.name}, column {column.title}: {error}") from None
        self._state.report.count("bad_cells", np.count_nonzero(codes == BAD_CODE))
        return np.maximum(codes, NO_CODE)

    def _times(self, batch: Batch, cells: pl.DataFrame, ticks: Times | None) -> Times:
        clock, columns = self._schema.clock, self._schema.roles["time"]
        if not columns and ticks is not None:
            return clock.origin + (ticks - 1) / self._log.rate
        time, bad = self._schema.times_in(cells)
        if bad is not None:
            fault = f"does not fit {clock.format}" if clock.format else "is not a number"
            order = ", whose order date_order= sets" * clock.format.startswith(("%d", "%m"))
            self._refuse(batch, columns[0], bad, fault + order)
        return time

    def _samples(self, batch: Batch, cells: pl.DataFrame) -> NDArray[np.float32]:
        samples = np.empty((len(cells), len(self._columns)), dtype=np.float32)
        columns = list(self._columns.values())
        with np.errstate(over="ignore"):
            for place, column in enumerate(columns):
                samples[:, place], bad = as_numbers(column.cells(cells), self._schema.decimal)
                if bad is not None:
                    self._refuse(batch, column, bad, "is not a number")
        if not -_LARGEST <= samples.min() <= samples.max() <= _LARGEST:
            huge = np.abs(samples) > _LARGEST
            for place in np.flatnonzero(huge.any(axis=0)).tolist():
                self._refuse(batch, columns[place], huge[:, place], "is too large for a sample")
            samples[huge] = np.nan
        return samples

    def _refuse(self, batch: Batch, column: Column, bad: Mask, fault: str) -> None:
        """Names the first bad cell, unless such cells are to count as missing."""
        if self._skips:
            self._state.report.count("bad_cells", np.count_nonzero(bad) * self._is_live)
            return
        row = int(bad.argmax())
        row = row if batch.blank is None else int(np.flatnonzero(~batch.blank)[row])
        cell = f"{str(column.cells(batch.cells)[row])[:40]!r} {fault}"
        raise ValueError(
            f"{self._place(batch, row)}, column {column.title}: {cell}. {_SKIP_ADVICE}"
        )

    def _place(self, batch: Batch, row: int) -> str:
        return f"{self._log.name}, {self._log.format.row_word} {batch.first + row}"
