"""Joins sensors on time: the others are read off at the times of the leading one's samples."""

from collections.abc import Iterable, Iterator

import numpy as np

from harcore.data.resampling import Piece
from harcore.io.cells import NO_CODE
from harcore.io.read_report import ReadReport
from harcore.io.repairs import Era

#: Epoch seconds in float64 are exact to a quarter of a microsecond.
_SAME_TIME = 1e-6

#: A piece of an unbroken run, keyed by its era and the run's number.
Runs = Iterator[tuple[tuple[Era, int], Piece]]


def numbered(runs: Iterable[tuple[Era, Iterable[Piece]]]) -> Runs:
    for number, (era, pieces) in enumerate(runs):
        for piece in pieces:
            yield (era, number), piece


def joined(lead: Runs, other: Runs, tally: ReadReport) -> Runs:
    """Both sensors' channels side by side, wherever both have samples."""
    follower = _Follower(other, tally)
    number, last = -1, None
    for (era, run), piece in lead:
        matched = 0
        for (own_era, own_run), part, values in follower.alongside(era, piece):
            if last != (run, own_run):
                number, last = number + 1, (run, own_run)
            matched += len(part)
            labels = values.labels if part.labels is None else part.labels
            whose = own_era if era.subject == NO_CODE else era
            yield (
                (whose, number),
                Piece(part.time, np.hstack([part.samples, values.samples]), labels),
            )
        tally.count("unmatched_samples", len(piece) - matched)
    follower.finish()


class _Follower:
    """Holds one piece of a sensor, and the last sample of the piece before."""

    def __init__(self, runs: Runs, tally: ReadReport) -> None:
        self._runs, self._tally = runs, tally
        self._current = next(runs, None)
        self._used = np.zeros(0 if self._current is None else len(self._current[1]), dtype=bool)

    def alongside(self, era: Era, piece: Piece) -> Iterator[tuple[tuple[Era, int], Piece, Piece]]:
        """The parts of the piece that this sensor covers, each with its values at those times."""
        while self._current is not None and len(piece):
            key, own = self._current
            if key[0][:2] > era[:2]:
                return
            if key[0][:2] == era[:2]:
                reach = own.time[0] - _SAME_TIME, own.time[-1] + _SAME_TIME
                begin, end = piece.time.searchsorted(reach)
                if end > begin:
                    part = piece[begin:end]
                    first, last = own.time.searchsorted(part.time[[0, -1]])
                    self._used[max(first - 1, 0) : last + 1] = True
                    yield key, part, own.at(own.time, part.time, _SAME_TIME)
                piece = piece[end:]
            if len(piece):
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
        self._tally.count("unmatched_samples", len(done) - done.sum())
        if self._current is not None:
            self._used = np.append(last, np.zeros(len(self._current[1]), dtype=bool))
            if carried:
                self._current = key, Piece.joined([own[-1:], self._current[1]])
