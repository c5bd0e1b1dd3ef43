"""Tells the blank lines that end trials, in a log with no clock, from those that mean nothing."""

from collections import Counter
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

#: Blank lines that come more often are the logger's way of ending a line.
_SHORTEST_TRIAL = 8


def rows_before(blank: NDArray[np.bool_]) -> NDArray[np.intp]:
    """For each run of blank lines, how many rows come before it."""
    lines = np.flatnonzero(blank)
    return np.unique(lines - np.arange(len(lines)))


class TrialBreaks:
    """Trials are evenly spaced, so a blank line ends one if it comes a trial after the last."""

    def __init__(self, blank: NDArray[np.bool_] | None, expected: int | None) -> None:
        """From a log's first lines, or the length of a trial if too few were seen to tell."""
        self._length, self._slack = expected, 0
        self._last_end = self._last_blank = self._last_spacing = 0
        marks = [] if blank is None else sorted({0, *rows_before(blank).tolist()})
        rows = 0 if blank is None else int((~blank).sum())
        self._is_off = len(marks) > rows / _SHORTEST_TRIAL + 2
        spacings = Counter(later - earlier for earlier, later in pairwise(marks))
        known = set(marks)
        for length in sorted({*marks[1:4], *dict(spacings.most_common(4))}):
            ends = [mark for mark in marks if mark - length in known]
            if length >= _SHORTEST_TRIAL and len(ends) > 1 and len(ends) * length >= 0.6 * rows:
                self._length, self._slack = length, length // 10
                self._last_end = -(-ends[0] % length)
                break

    def ends_among(self, marks: NDArray[np.intp]) -> list[int]:
        """`marks` count the log's rows before each of its next blank lines."""
        ends = []
        for mark in [] if self._is_off else marks.tolist():
            spacing = mark - self._last_blank
            if spacing == 0:
                continue
            if self._length is None and spacing == self._last_spacing > 100:
                self._length = spacing
            if self._length is not None:
                since = mark - self._last_end
                late = self._slack and since >= self._length - self._slack
                if late or self._length in (since, spacing):
                    ends.append(mark)
                    self._last_end = mark
            self._last_blank, self._last_spacing = mark, spacing
        return ends
