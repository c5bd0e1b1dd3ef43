"""Reads a log's rows by its schema, and hands each group of channels its own."""

from collections import deque
from dataclasses import replace
from itertools import pairwise

import numpy as np
import polars as pl
from numpy.typing import NDArray

from harcore.data.resampling import Chunk, Times
from harcore.io.cells import THOUSANDS, Mask, as_marks, as_numbers, as_text
from harcore.io.formats.batch import Batch
from harcore.io.log import Log
from harcore.io.schema import EVERY_ROW, Column, Group
from harcore.io.stream.repairs import Segment, Stream
from harcore.io.stream.state import ReadState
from harcore.io.stream.trials import Trials
from harcore.io.vocabulary import BAD_CODE, NO_CODE, Vocabulary

#: The engine's limit on a sample's magnitude.
_LARGEST = 1e15
_SKIP_ADVICE = "Correct it, or leave such rows out with skip_bad_rows=."
#: Points alone, as in 1.023.456, are more often two numbers that ran together.
_GROUPED = r"^-?[1-9]\d{0,2}((,\d{3})+(\.\d+)?|(\.\d{3})+,\d+)$"
Groups = dict[Group, list[Column]]


class Rows:
    """Reads the log once, as far as any of its `groups` has been asked for.

    A live stream's bad rows are counted, because it cannot be corrected and run again. `trial` is
    the rows in each of its trials, if its first rows were too few to show it.
    """

    def __init__(self, log: Log, groups: Groups, state: ReadState, trial: int | None) -> None:
        self._log, self._schema, self._groups, self._state = log, log.schema, groups, state
        self._take, self._report = state.options.take, state.report
        self._skips = state.options.skip_bad_rows or log.format.is_live
        self._columns = {column.number: column for own in groups.values() for column in own}
        self._queues = {group: deque[tuple[Segment, Chunk]]() for group in groups}
        self._batches = log.format.batches(log.schema, list(self._columns))
        self._trials, self._section, self._ticks = Trials(log.schema, self._take, trial), 0, 0
        self._subject = state.subjects.code_of(log.fields.get("subject"))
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
        if not self._schema.renews or batch.rows.is_empty():
            return batch
        blank, repeats = ~batch.is_row, self._schema.repeats_in(batch.rows, self._last_row)
        blank[batch.is_row], self._last_row = repeats, batch.rows.tail(1)
        self._report.count("repeating_rows", repeats.sum())
        return replace(batch, blank=blank)

    def _distribute(self, batch: Batch) -> None:
        schema, report, cells = self._schema, self._report, batch.rows
        for line, fault in batch.bad:
            if fault and not self._skips:
                raise self._error(batch, line, f": the row {fault}. {_SKIP_ADVICE}")
        report.count("bad_rows", len(batch.bad))
        report.count("text_lines", batch.text_lines)
        report.mention("Keys left out, as the first lines lack them", batch.late_keys)
        is_counted = self._take or not schema.roles["time"]
        ticks = self._ticks + schema.ticks_in(cells) if is_counted else None
        starts = self._trials.starts_in(batch, ticks, self._ticks)
        if cells.is_empty():
            self._section += len(starts)
            return
        whole = Chunk(self._times(batch, ticks), self._samples(batch), self._labels(cells))
        self._ticks, subjects = 0 if ticks is None else int(ticks[-1]), self._subjects(cells)
        if subjects is not None:
            # The first subject starts no section, because another sensor's file may name none.
            last = subjects[0] if self._subject == NO_CODE else self._subject
            starts += np.flatnonzero(np.diff(subjects, prepend=last)).tolist()

        timed = np.isfinite(whole.time)
        report.count("rows_without_time", max(int(np.count_nonzero(~timed)) - len(batch.bad), 0))
        parts = {group: self._part_for(group, whole, cells, timed) for group in self._groups}
        if schema.roles["source"]:
            wanted = np.any([schema.rows_of((word, 0), cells) for word, _ in parts], axis=0)
            report.count("rows_of_other_sensors", (~wanted).sum())
        for number, (begin, end) in enumerate(pairwise([0, *sorted(set(starts)), len(cells)])):
            self._section += number > 0
            if subjects is not None and end > begin:
                self._subject = int(subjects[begin])
            for group, (chunk, kept) in parts.items():
                part, own = chunk[begin:end], kept[begin:end]
                if len(part := part if own.all() else part[own]):
                    self._queues[group].append((Segment(self._section, 0, self._subject), part))

    def _part_for(
        self, group: Group, whole: Chunk, cells: pl.DataFrame, kept: Mask
    ) -> tuple[Chunk, Mask]:
        """The group's columns, and its rows."""
        places = [list(self._columns).index(column.number) for column in self._groups[group]]
        if places != list(range(len(self._columns))):
            whole = replace(whole, samples=whole.samples.take(places, axis=1))
        if group != EVERY_ROW:
            kept = kept & self._schema.rows_of((group[0], 0), cells)
            kept &= not group[1] or ~np.isnan(np.fmax.reduce(whole.samples, axis=1))
        return whole, kept

    def _labels(self, cells: pl.DataFrame) -> NDArray[np.int32] | None:
        words, roles = self._state.labels, self._schema.roles
        if "label" in self._log.fields:
            return np.full(len(cells), words.code_of(self._log.fields["label"]), dtype=np.int32)
        if roles["label"] or not roles["flag"]:
            return self._codes(words, cells, roles["label"][0]) if roles["label"] else None
        marks = np.array([as_marks(column.cells(cells)) for column in roles["flag"]])
        self._report.count("rows_with_several_labels", (marks.sum(axis=0) > 1).sum())
        places = np.where(marks.sum(axis=0) == 1, marks.argmax(axis=0), -1)
        return words.encode(pl.Series([*(c.name for c in roles["flag"]), None])[places], False)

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
        self._report.count("bad_cells", np.count_nonzero(codes == BAD_CODE))
        return np.maximum(codes, NO_CODE)

    def _times(self, batch: Batch, ticks: Times | None) -> Times:
        clock, columns = self._schema.clock, self._schema.roles["time"]
        if not columns and ticks is not None:
            return clock.origin + (ticks - 1) / self._log.rate
        time, bad = self._schema.times_in(batch.rows)
        fault = f"does not fit {clock.format}" if clock.format else "is not a number"
        order = ", whose order date_order= sets" * clock.format.startswith(("%d", "%m"))
        self._refuse(batch, columns[0], bad, fault + order)
        return time

    def _samples(self, batch: Batch) -> NDArray[np.float32]:
        samples = np.empty((len(batch.rows), len(self._columns)), dtype=np.float32)
        with np.errstate(over="ignore"):
            for place, column in enumerate(self._columns.values()):
                samples[:, place], bad = as_numbers(column.cells(batch.rows), self._schema.decimal)
                self._refuse(batch, column, bad, "is not a number")
        if not -_LARGEST <= samples.min() <= samples.max() <= _LARGEST:
            huge = np.abs(samples) > _LARGEST
            for column, own in zip(self._columns.values(), huge.T, strict=True):
                self._refuse(batch, column, own, "is too large for a sample")
            samples[huge] = np.nan
        return samples

    def _refuse(self, batch: Batch, column: Column, bad: Mask | None, fault: str) -> None:
        """Names the first bad cell, unless such cells are to count as missing."""
        if bad is None or not bad.any():
            return
        # To skip these would be to lose every large value.
        text = as_text(column.cells(batch.rows)).fill_null("")
        grouped = bad & text.str.contains(_GROUPED).to_numpy()
        is_grouped = grouped.any() and not self._log.format.is_live
        if is_grouped or not self._skips:
            line = int(np.flatnonzero(batch.is_row)[(grouped if is_grouped else bad).argmax()])
            cell = str(column.cells(batch.cells)[line])[:40]
            fault = THOUSANDS if is_grouped else f"{fault}. {_SKIP_ADVICE}"
            raise self._error(batch, line, f", column {column.title}: {cell!r} {fault}")
        self._report.count("bad_cells", np.count_nonzero(bad) * self._log.format.is_live)

    def _error(self, batch: Batch, line: int, fault: str) -> ValueError:
        place = f"{self._log.name}, {self._log.format.row_word} {batch.first + line}"
        return ValueError(place + fault)
