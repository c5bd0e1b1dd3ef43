"""Reads a log's rows by its schema, and hands each channel group its own."""

from collections import deque
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from harcore.data.resampling import Chunk, Times
from harcore.io.annotations import Annotations
from harcore.io.cells import BAD_CODE, NO_CODE, Vocabulary, as_numbers, as_words
from harcore.io.channel_groups import ChannelGroup, Mask
from harcore.io.columns import Column
from harcore.io.delimited import SKIP_ADVICE
from harcore.io.options import ReadOptions
from harcore.io.raw_log import Batch
from harcore.io.read_report import ReadReport
from harcore.io.repairs import Segment, Stream
from harcore.io.schema import Channel, LogSchema
from harcore.io.trial_breaks import TrialBreaks, rows_before

#: The engine's limit on a sample's magnitude.
_LARGEST = 1e15


@dataclass
class ReadState:
    """What builds up while logs are read."""

    report: ReadReport = field(default_factory=ReadReport)
    labels: Vocabulary = field(default_factory=lambda: Vocabulary("label"))
    subjects: Vocabulary = field(default_factory=lambda: Vocabulary("subject"))
    annotations: Annotations | None = None

    def prepare(self, options: ReadOptions, known: Iterable[Any] = ()) -> None:
        """Before any log is opened. `known` are a model's labels."""
        self.labels.expect(known, options.relabel)
        if options.annotations is not None:
            self.annotations = Annotations(options, self.report)

    def finish(self) -> None:
        """After the last sample."""
        if self.annotations is not None:
            self.annotations.finish()
        self.report.mention("Labels merged from spellings that differ in case", self.labels.merged)
        self.report.mention("No such label to rename", self.labels.renames_unused)


class Rows:
    """Reads the log once, as far as any of its channel groups has been asked for.

    Args:
        trial: The rows in a trial, for a stream whose first rows were too few to show it.
    """

    def __init__(
        self, schema: LogSchema, channels: Sequence[Channel], state: ReadState, trial: int | None
    ) -> None:
        self._schema, self._state = schema, state
        self._columns = list(dict.fromkeys(channel.column for channel in channels))
        self.channels: dict[ChannelGroup, list[Channel]] = {}
        for channel in channels:
            self.channels.setdefault(channel.group, []).append(channel)
        self._queues: dict[ChannelGroup, deque[tuple[Segment, Chunk]]] = {
            t: deque() for t in self.channels
        }
        types: dict[int, type[pl.DataType]] = {c.index: pl.Float32 for c in self._columns}
        if schema.clock is not None and schema.clock.column.is_numeric:
            types[schema.clock.column.index] = pl.Float64
        self._batches = schema.log.batches(types, state.report)
        self._trial_breaks = TrialBreaks(schema.blank, trial)
        self._count = self._section = self._taken = 0
        self._ticks = -1.0
        self._subject = state.subjects.code_of(schema.fields.get("subject"))
        self._last_trial: str | None = None
        self._label = None
        if "label" in schema.fields:
            self._label = np.int32(state.labels.code_of(schema.fields["label"]))

    def of(self, group: ChannelGroup) -> Stream:
        queue = self._queues[group]
        while queue or (batch := next(self._batches, None)) is not None:
            if queue:
                yield queue.popleft()
            elif batch is not None:
                self._distribute(batch)
        take, schema = self._schema.options.take, self._schema
        if take and self._taken % take and not schema.options.skip_bad_rows:
            raise ValueError(
                f"{schema.log.name} has {self._taken:,} samples, which is not a whole number of "
                f"takes of {take}. Check take=. To keep a last take that is short, give "
                "skip_bad_rows=True."
            )

    def _distribute(self, batch: Batch) -> None:
        schema, report = self._schema, self._state.report
        starts = self._trial_starts(batch)
        cells = batch.cells if batch.blank is None else batch.cells.filter(~batch.blank)
        time, samples = self._times(batch, cells), self._samples(batch, cells)
        self._count += len(cells)
        labels = None if self._label is None else np.full(len(cells), self._label)
        if schema.label is not None:
            labels = self._codes(self._state.labels, cells, schema.label)
        whole = Chunk(time, samples, labels)
        subjects = self._subjects(cells)
        if subjects is not None:
            starts += np.flatnonzero(np.diff(subjects, prepend=self._subject)).tolist()
        starts += self._trial_changes(cells) + self._take_starts(cells)

        untimed = None
        if len(time) and not np.isfinite(time.sum()):
            untimed = ~np.isfinite(time)
            counted = 0 if batch.emptied is None else batch.emptied.sum()
            report.count("rows_without_time", untimed.sum() - counted)
        sources = schema.sources_in(cells)
        if sources is not None:
            wanted = sources.is_in([group.source for group in self.channels])
            report.count("rows_of_other_sensors", len(cells) - int(wanted.sum()))
        parts = {group: self._part_for(group, whole, sources, untimed) for group in self.channels}
        for number, (begin, end) in enumerate(pairwise([0, *sorted(set(starts)), len(cells)])):
            self._section += number > 0
            if subjects is not None and end > begin:
                self._subject = int(subjects[begin])
            for group, (chunk, kept) in parts.items():
                part = chunk[begin:end] if kept is None else chunk[begin:end][kept[begin:end]]
                if len(part):
                    self._queues[group].append((Segment(self._section, 0, self._subject), part))

    def _part_for(
        self, group: ChannelGroup, whole: Chunk, sources: pl.Series | None, untimed: Mask | None
    ) -> tuple[Chunk, Mask | None]:
        """The channel group's columns, and its rows unless that is all of them."""
        places = [self._columns.index(channel.column) for channel in self.channels[group]]
        if places != list(range(len(self._columns))):
            whole = Chunk(whole.time, whole.samples.take(places, axis=1), whole.labels)
        masks = [] if untimed is None else [~untimed]
        if sources is not None:
            masks.append((sources == group.source).to_numpy())
        if group.sparse is not None:
            masks.append(~np.isnan(np.fmax.reduce(whole.samples, axis=1)))
        return whole, np.logical_and.reduce(masks) if masks else None

    def _trial_starts(self, batch: Batch) -> list[int]:
        """With no clock, only blank lines and repeated headers show where logging stopped."""
        if self._schema.clock is not None or batch.blank is None or self._schema.options.take:
            return []
        ends = self._trial_breaks.ends_among(self._count + rows_before(batch.blank))
        before: list[int] = np.cumsum(~batch.blank)[list(batch.restarts)].tolist()
        return [end - self._count for end in ends] + before

    def _take_starts(self, cells: pl.DataFrame) -> list[int]:
        if (take := self._schema.options.take) is None or cells.is_empty():
            return []
        ticks = self._taken + self._schema.ticks_in(cells)
        begins = (np.diff(ticks, prepend=self._taken) > 0) & (ticks % take == 1) & (ticks > 1)
        self._taken = int(ticks[-1])
        return np.flatnonzero(begins).tolist()

    def _trial_changes(self, cells: pl.DataFrame) -> list[int]:
        if self._schema.trial is None or cells.is_empty():
            return []
        trials = as_words(cells.to_series(self._schema.trial.index)).forward_fill()
        previous = trials.shift(1, fill_value=self._last_trial)
        self._last_trial = trials[-1] or self._last_trial
        return (trials != previous).arg_true().to_list()

    def _subjects(self, cells: pl.DataFrame) -> NDArray[np.int32] | None:
        """A subject that is written once holds until the next."""
        if self._schema.subject is None or cells.is_empty():
            return None
        codes = self._codes(self._state.subjects, cells, self._schema.subject)
        if codes.min() == NO_CODE:
            latest = np.maximum.accumulate(np.where(codes == NO_CODE, -1, np.arange(len(codes))))
            codes = np.where(latest < 0, self._subject, codes[latest])
        return codes

    def _codes(self, words: Vocabulary, cells: pl.DataFrame, column: Column) -> NDArray[np.int32]:
        try:
            codes = words.encode(cells.to_series(column.index), self._schema.options.skip_bad_rows)
        except ValueError as error:
            raise ValueError(f"{self._schema.log.name}, column {column.title}: {error}") from None
        self._state.report.count("bad_cells", np.count_nonzero(codes == BAD_CODE))
        return np.maximum(codes, NO_CODE)

    def _times(self, batch: Batch, cells: pl.DataFrame) -> Times:
        schema = self._schema
        if schema.clock is None:
            assert schema.rate is not None
            ticks = self._ticks + schema.ticks_in(cells)
            self._ticks = ticks[-1] if len(ticks) else self._ticks
            return schema.log.header.start + ticks / schema.rate
        time, bad = schema.clock.seconds(cells, schema.log.header.decimal_comma)
        if bad is not None:
            written = schema.clock.format
            fault = "is not a number" if written is None else f"does not fit {written.pattern}"
            if written is not None and written.pattern.startswith(("%d", "%m")):
                fault += ", whose order date_order= sets"
            self._refuse(batch, schema.clock.column, bad, fault)
        return time

    def _samples(self, batch: Batch, cells: pl.DataFrame) -> NDArray[np.float32]:
        samples = np.empty((len(cells), len(self._columns)), dtype=np.float32)
        for place, column in enumerate(self._columns):
            own = cells.to_series(column.index)
            numbers, bad = as_numbers(own, self._schema.log.header.decimal_comma)
            if bad is not None:
                self._refuse(batch, column, bad.to_numpy(), "is not a number")
            samples[:, place] = numbers.cast(pl.Float32).to_numpy()
        if samples.size and not -_LARGEST <= samples.min() <= samples.max() <= _LARGEST:
            huge = np.abs(samples) > _LARGEST
            for place in np.flatnonzero(huge.any(axis=0)).tolist():
                self._refuse(
                    batch, self._columns[place], huge[:, place], "is too large for a sample"
                )
            samples[huge] = np.nan
        return samples

    def _refuse(self, batch: Batch, column: Column, bad: Mask, fault: str) -> None:
        """Names the first bad cell, unless such cells are to count as missing."""
        if self._schema.options.skip_bad_rows:
            self._state.report.count("bad_cells", np.count_nonzero(bad) * self._schema.log.is_live)
            return
        row = int(bad.argmax())
        row = row if batch.blank is None else int(np.flatnonzero(~batch.blank)[row])
        log = self._schema.log
        raise ValueError(
            f"{log.name}, {log.row_word} {batch.first + row}, column {column.title}: "
            f"{str(batch.cells[row, column.index])[:40]!r} {fault}. {SKIP_ADVICE}"
        )
