"""Reads a log's rows by its plan, and deals them out to its tracks."""

from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import pairwise

import numpy as np
import polars as pl
from numpy.typing import NDArray

from harcore.data.resampling import Piece, Times
from harcore.io.cells import NO_CODE, Vocabulary, as_numbers, as_words
from harcore.io.columns import Column
from harcore.io.delimited import SKIP_ADVICE
from harcore.io.options import option
from harcore.io.plan import Channel, Plan
from harcore.io.read_report import ReadReport
from harcore.io.repairs import Era, Stream
from harcore.io.table import Batch
from harcore.io.takes import Takes, rows_before
from harcore.io.tracks import Mask, Track

#: The engine's limit on a sample's magnitude.
_LARGEST = 1e15


@dataclass
class Findings:
    """What builds up while logs are read."""

    tally: ReadReport = field(default_factory=ReadReport)
    labels: Vocabulary = field(default_factory=lambda: Vocabulary("label"))
    subjects: Vocabulary = field(default_factory=lambda: Vocabulary("subject"))


class Rows:
    """Reads the log once, as far as any of its tracks has been asked for.

    Args:
        take: The rows in a take, for a stream whose first rows were too few to show it.
    """

    def __init__(
        self, plan: Plan, channels: Sequence[Channel], findings: Findings, take: int | None
    ) -> None:
        self._plan, self._findings = plan, findings
        self._columns = list(dict.fromkeys(channel.column for channel in channels))
        self.channels: dict[Track, list[Channel]] = {}
        for channel in channels:
            self.channels.setdefault(channel.track, []).append(channel)
        self._queues: dict[Track, deque[tuple[Era, Piece]]] = {t: deque() for t in self.channels}
        types: dict[int, type[pl.DataType]] = {c.index: pl.Float32 for c in self._columns}
        if plan.clock is not None and plan.clock.column.is_numeric:
            types[plan.clock.column.index] = pl.Float64
        self._batches = plan.table.batches(types, findings.tally)
        self._takes = Takes(plan.blank, take)
        self._count = self._section = 0
        self._ticks = -1.0
        self._subject = findings.subjects.code_of(plan.fields.get("subject"))
        self._last_take: str | None = None
        self._label = None
        if "label" in plan.fields:
            self._label = np.int32(findings.labels.code_of(plan.fields["label"]))

    def of(self, track: Track) -> Stream:
        queue = self._queues[track]
        while queue or (batch := next(self._batches, None)) is not None:
            if queue:
                yield queue.popleft()
            elif batch is not None:
                self._deal(batch)

    def _deal(self, batch: Batch) -> None:
        plan, tally = self._plan, self._findings.tally
        starts = self._take_starts(batch)
        cells = batch.cells if batch.blank is None else batch.cells.filter(~batch.blank)
        time, samples = self._times(batch, cells), self._samples(batch, cells)
        self._count += len(cells)
        labels = None if self._label is None else np.full(len(cells), self._label)
        if plan.label is not None:
            labels = self._codes(self._findings.labels, cells, plan.label)
        whole = Piece(time, samples, labels)
        subjects = self._subjects(cells)
        if subjects is not None:
            starts += np.flatnonzero(np.diff(subjects, prepend=self._subject)).tolist()
        starts += self._take_changes(cells)

        untimed = None
        if len(time) and not np.isfinite(time.sum()):
            untimed = ~np.isfinite(time)
            counted = 0 if batch.spoiled is None else batch.spoiled.sum()
            tally.count("rows_without_time", untimed.sum() - counted)
        sources = plan.sources_in(cells)
        if sources is not None:
            wanted = sources.is_in([track.source for track in self.channels])
            tally.count("rows_of_other_sensors", len(cells) - int(wanted.sum()))
        parts = {track: self._share(track, whole, sources, untimed) for track in self.channels}
        for number, (begin, end) in enumerate(pairwise([0, *sorted(set(starts)), len(cells)])):
            self._section += number > 0
            if subjects is not None and end > begin:
                self._subject = int(subjects[begin])
            for track, (piece, kept) in parts.items():
                part = piece[begin:end] if kept is None else piece[begin:end][kept[begin:end]]
                if len(part):
                    self._queues[track].append((Era(self._section, 0, self._subject), part))

    def _share(
        self, track: Track, whole: Piece, sources: pl.Series | None, untimed: Mask | None
    ) -> tuple[Piece, Mask | None]:
        """The track's columns, and its rows unless that is all of them."""
        places = [self._columns.index(channel.column) for channel in self.channels[track]]
        if places != list(range(len(self._columns))):
            whole = Piece(whole.time, whole.samples.take(places, axis=1), whole.labels)
        masks = [] if untimed is None else [~untimed]
        if sources is not None:
            masks.append((sources == track.source).to_numpy())
        if track.sparse is not None:
            masks.append(~np.isnan(np.fmax.reduce(whole.samples, axis=1)))
        return whole, np.logical_and.reduce(masks) if masks else None

    def _take_starts(self, batch: Batch) -> list[int]:
        """With no clock, only blank lines and repeated headers show where logging stopped."""
        if self._plan.clock is not None or batch.blank is None:
            return []
        ends = self._takes.ends_among(self._count + rows_before(batch.blank))
        before: list[int] = np.cumsum(~batch.blank)[list(batch.restarts)].tolist()
        return [end - self._count for end in ends] + before

    def _take_changes(self, cells: pl.DataFrame) -> list[int]:
        if self._plan.take is None or cells.is_empty():
            return []
        takes = as_words(cells.to_series(self._plan.take.index)).forward_fill()
        previous = takes.shift(1, fill_value=self._last_take)
        self._last_take = takes[-1] or self._last_take
        return (takes != previous).arg_true().to_list()

    def _subjects(self, cells: pl.DataFrame) -> NDArray[np.int32] | None:
        """A subject that is written once holds until the next."""
        if self._plan.subject is None or cells.is_empty():
            return None
        codes = self._codes(self._findings.subjects, cells, self._plan.subject)
        if codes.min() == NO_CODE:
            latest = np.maximum.accumulate(np.where(codes == NO_CODE, -1, np.arange(len(codes))))
            codes = np.where(latest < 0, self._subject, codes[latest])
        return codes

    def _codes(self, words: Vocabulary, cells: pl.DataFrame, column: Column) -> NDArray[np.int32]:
        try:
            return words.encode(cells.to_series(column.index))
        except ValueError as error:
            raise ValueError(f"{self._plan.table.name}, column {column.title}: {error}") from None

    def _times(self, batch: Batch, cells: pl.DataFrame) -> Times:
        plan = self._plan
        if plan.clock is None:
            assert plan.rate is not None
            ticks = self._ticks + plan.ticks_in(cells)
            self._ticks = ticks[-1] if len(ticks) else self._ticks
            return plan.table.header.start + ticks / plan.rate
        time, bad = plan.clock.seconds(cells, plan.table.header.decimal_comma)
        if bad is not None:
            written = plan.clock.format
            fault = "is not a number" if written is None else f"does not fit {written.pattern}"
            if written is not None and written.pattern.startswith(("%d", "%m")):
                fault += f", whose order {option('date_order')} sets"
            self._refuse(batch, plan.clock.column, bad, fault)
        return time

    def _samples(self, batch: Batch, cells: pl.DataFrame) -> NDArray[np.float32]:
        samples = np.empty((len(cells), len(self._columns)), dtype=np.float32)
        for place, column in enumerate(self._columns):
            own = cells.to_series(column.index)
            numbers, bad = as_numbers(own, self._plan.table.header.decimal_comma)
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
        if self._plan.options.skip_bad_rows:
            return
        row = int(bad.argmax())
        row = row if batch.blank is None else int(np.flatnonzero(~batch.blank)[row])
        table = self._plan.table
        raise ValueError(
            f"{table.name}, {table.row_word} {batch.first + row}, column {column.title}: "
            f"{str(batch.cells[row, column.index])[:40]!r} {fault}. {SKIP_ADVICE}"
        )
