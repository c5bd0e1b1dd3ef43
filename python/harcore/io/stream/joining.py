"""Joins sensors on time: the others are read off at the times of the leading one's samples."""

from collections.abc import Iterable, Iterator

import numpy as np

from harcore.data.resampling import Chunk
from harcore.io.read_report import ReadReport
from harcore.io.stream.repairs import Segment
from harcore.io.vocabulary import NO_CODE

#: Epoch seconds in float64 are exact to a quarter of a microsecond.
_SAME_TIME = 1e-6

#: A chunk of an unbroken run, keyed by its segment and the run's number.
Runs = Iterator[tuple[tuple[Segment, int], Chunk]]


def numbered(runs: Iterable[tuple[Segment, Iterable[Chunk]]]) -> Runs:
    for number, (segment, chunks) in enumerate(runs):
        for chunk in chunks:
            yield (segment, number), chunk


def joined(lead: Runs, other: Runs, report: ReadReport) -> Runs:
    """Both sensors' channels side by side, wherever both have samples."""
    interpolator = _Interpolator(other, report)
    number, last = -1, None
    for (segment, run), chunk in lead:
        matched = 0
        for (own_segment, own_run), part, values in interpolator.alongside(segment, chunk):
            if last != (run, own_run):
                number, last = number + 1, (run, own_run)
            matched += len(part)
            labels = values.labels if part.labels is None else part.labels
            whose = own_segment if segment.subject == NO_CODE else segment
            yield (
                (whose, number),
                Chunk(part.time, np.hstack([part.samples, values.samples]), labels),
            )
        report.count("unmatched_samples", len(chunk) - matched)
    interpolator.finish()


class _Interpolator:
    """Holds one chunk of a sensor, and the last sample of the chunk before."""

    def __init__(self, runs: Runs, report: ReadReport) -> None:
        self._runs, self._report = runs, report
        self._current = next(runs, None)
        self._used = np.zeros(0 if self._current is None else len(self._current[1]), dtype=bool)

    def alongside(
        self, segment: Segment, chunk: Chunk
    ) -> Iterator[tuple[tuple[Segment, int], Chunk, Chunk]]:
        """The parts of the chunk that this sensor covers, each with its values at those times."""
        while self._current is not None and len(chunk):
            key, own = self._current
            if key[0][:2] > segment[:2]:
                return
            if key[0][:2] == segment[:2]:
                reach = own.time[0] - _SAME_TIME, own.time[-1] + _SAME_TIME
                begin, end = chunk.time.searchsorted(reach)
                if end > begin:
                    part = chunk[begin:end]
                    first, last = own.time.searchsorted(part.time[[0, -1]])
                    self._used[max(first - 1, 0) : last + 1] = True
                    yield key, part, own.at(own.time, part.time, _SAME_TIME)
                chunk = chunk[end:]
            if len(chunk):
                self._advance()

    def finish(self) -> None:
        while self._current is not None:
            self._advance()

    def _advance(self) -> None:
        assert self._current is not None
        key, own = self._current
        self._current = next(self._runs, None)
        carried = self._current is not None and self._current[0] == key
        done, last = np.split(self._used, [len(own) - carried])
        self._report.count("unmatched_samples", len(done) - done.sum())
        if self._current is not None:
            self._used = np.append(last, np.zeros(len(self._current[1]), dtype=bool))
            if carried:
                self._current = key, Chunk.joined([own[-1:], self._current[1]])
