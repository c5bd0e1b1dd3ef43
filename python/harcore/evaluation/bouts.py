"""Recordings' labelled time in pieces, which can be split before any window is chosen."""

from dataclasses import replace

import numpy as np

from harcore.data.labels import rank_in_class
from harcore.data.recording import Stretches
from harcore.data.recordings import Recordings
from harcore.data.runs import begins_run
from harcore.data.window_index import Mask, WindowIndex, overlapping
from harcore.data.windows import Indices
from harcore.evaluation.moments import Runs, nearest_from, place_among

Shape = tuple[int, int]
Spans = tuple[Indices, Indices]

#: Blocks are made of whole pieces, so with this many each they are about equal.
_PIECES_IN_A_BLOCK = 20


class Bouts:
    """Each labelled stretch is cut into its halves, or finer if it must be dealt into `blocks`.

    The methods take `rows`, which number the pieces in `index`, and a window's size and step.
    """

    def __init__(self, recordings: Recordings, blocks: int = 0) -> None:
        stretches, owners = recordings.stretches, recordings.stretch_recording
        sizes = stretches.end - stretches.begin
        halves = np.ones_like(sizes)
        if blocks:
            strata = recordings.classes.searchsorted(stretches.labels)
            if recordings.subjects is not None:
                subjects = np.unique(recordings.subjects, return_inverse=True)[1]
                strata += len(recordings.classes) * subjects[owners]
            share = sizes / np.bincount(strata, sizes)[strata]
            halves = np.ceil(share * blocks * _PIECES_IN_A_BLOCK / 2).astype(np.int64)
        self._stretch = np.repeat(np.arange(len(sizes)), np.minimum(2 * halves, sizes))
        rank, total = rank_in_class(self._stretch)
        begin, end = (sizes[self._stretch] * edge // total for edge in (rank, rank + 1))
        start = stretches.begin[self._stretch] + begin
        self.recordings = recordings
        self.index = WindowIndex.of_spans(recordings, owners[self._stretch], start, end - begin)
        self._lengths = np.array([len(recording) for recording in recordings])
        self._origins = np.cumsum(self._lengths) - self._lengths
        #: Where each recording begins on the index's axis, which copies share.
        self._moved = np.zeros_like(self._origins)
        self._moved[self.index.source] = self.index.position - self.index.start

    def copies(self) -> int:
        """The labelled recordings that repeat all their samples, or another subject's."""
        numbers = np.unique(self.index.source)
        numbers = numbers[np.lexsort((-self._lengths[numbers], self._moved[numbers]))]
        begin, end = self._moved[numbers], self._moved[numbers] + self._lengths[numbers]
        reached = np.maximum.accumulate(end)[:-1]
        is_copy = end[1:] <= reached
        if (subjects := self.recordings.subjects) is not None:
            is_copy |= (begin[1:] < reached) & (subjects[numbers[1:]] != subjects[numbers[:-1]])
        return int(is_copy.sum())

    def labelled(self, rows: Indices) -> Recordings:
        """The recordings that have these pieces, whole, with no other labels."""
        numbers = np.unique(self.index.source[rows])
        return self._excerpts(self._runs(rows), numbers, 0 * numbers, self._lengths[numbers])

    def excerpts(self, rows: Indices, shape: Shape) -> Recordings:
        """As `labelled`, but cut down to the windows that label these pieces."""
        runs, step = self._runs(rows), shape[1]
        begin, end = self._windows_for(runs, shape)
        begin = np.minimum(begin, runs.stretches.begin // step * step)
        # Less than a step adds no window, and leaves room for features that look ahead.
        end = np.minimum(end + step - 1, self._lengths[runs.recording])
        first = np.flatnonzero(begins_run(runs.recording) | (begin >= np.roll(end, 1)))
        return self._excerpts(
            runs, runs.recording[first], begin[first], np.maximum.reduceat(end, first)
        )

    def windows_in(self, windows: WindowIndex, rows: Indices) -> Mask:
        """Which of these windows of the recordings have their centre in one of the pieces."""
        centres = self._origins[windows.source] + windows.start + windows.size // 2
        begin = (self._origins[self.index.source] + self.index.start)[rows]
        return place_among(Stretches(begin, begin + self.index.size[rows], rows), centres) >= 0

    def windows_clear_of(self, windows: WindowIndex, rows: Indices, shape: Shape) -> Mask:
        """Which of these windows share no sample with any window that labels the pieces."""
        spans = windows.position, windows.position + windows.size
        return ~overlapping(spans, self._seen_for(rows, shape))

    def runs_clear_of(self, rows: Indices, others: Indices, shape: Shape) -> Runs:
        """The runs of these pieces, less any ends that the windows which label `others` have."""
        runs, (taken, freed) = self._runs(rows), self._seen_for(others, shape)
        order, moved = np.argsort(taken), self._moved[runs.recording]
        taken, freed = taken[order], np.append(0, np.maximum.accumulate(freed[order]))
        begin, end = moved + runs.stretches.begin, moved + runs.stretches.end
        begin = np.maximum(begin, freed[taken.searchsorted(begin, side="right")])
        end = np.minimum(end, np.append(taken, np.iinfo(np.int64).max)[taken.searchsorted(begin)])
        kept = (end > begin) & ~overlapping((begin, end), self._seen_for(others, shape))
        clear = Stretches(begin - moved, end - moved, runs.stretches.labels)
        return Runs(runs.recording[kept], clear.only(kept))

    def _runs(self, rows: Indices) -> Runs:
        """Joins the neighbours among these pieces, which are in order."""
        index, stretch = self.index, self._stretch[rows]
        begins = (np.diff(rows, prepend=-2) != 1) | begins_run(stretch)
        first, last = rows[begins], rows[np.roll(begins, -1)]
        labels = self.recordings.stretches.labels[stretch[begins]]
        spans = index.start[first], index.start[last] + index.size[last]
        return Runs(index.source[first], Stretches(*spans, labels))

    def _windows_for(self, runs: Runs, shape: Shape) -> Spans:
        """The samples of each run's recording that are in the windows which label the run."""
        (size, step), own, lengths = shape, runs.stretches, self._lengths[runs.recording]
        lead, last = nearest_from(size, step), np.maximum((lengths - size) // step, 0)
        begin, end = (
            np.clip((at - lead) // step, 0, last) * step for at in (own.begin, own.end - 1)
        )
        return begin, np.minimum(end + size, lengths)

    def _seen_for(self, rows: Indices, shape: Shape) -> Spans:
        runs = self._runs(rows)
        begin, end = self._windows_for(runs, shape)
        return self._moved[runs.recording] + begin, self._moved[runs.recording] + end

    def _excerpts(self, runs: Runs, numbers: Indices, begin: Indices, end: Indices) -> Recordings:
        """These parts of the recordings, each with the runs that begin in it."""
        own, starts = runs.stretches, self._origins[runs.recording] + runs.stretches.begin
        first, last = (starts.searchsorted(self._origins[numbers] + at) for at in (begin, end))
        shift = np.repeat(begin, last - first)
        bounds = own.begin - shift, own.end - shift
        parts = []
        for number, a, b, i, j in np.column_stack([numbers, begin, end, first, last]).tolist():
            whole = self.recordings[number]
            part = replace(
                whole, stretches=Stretches(bounds[0][i:j], bounds[1][i:j], own.labels[i:j])
            )
            if b - a < len(whole):
                start = whole.start + a / self.recordings.rate
                part = replace(part, samples=whole.samples[a:b], start=start, clock=None)
            parts.append(part)
        return self.recordings._with(parts)
