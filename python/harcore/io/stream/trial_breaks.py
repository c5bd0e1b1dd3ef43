"""Tells the blank lines that end trials, in a log with no clock, from those that mean nothing."""

from harcore.io.schema import Clock


class TrialBreaks:
    """A blank line ends a trial if it comes a trial after the last such, or the last blank line.

    `expected` is the length of a stream's trials, if its first rows were too few to show it.
    """

    def __init__(self, clock: Clock, expected: int | None) -> None:
        self._length, self._slack = clock.trial_rows or expected, max(clock.trial_rows // 10, 0)
        self._last_end = -clock.rows_missed
        self._last_blank = self._last_spacing = 0

    def ends_among(self, marks: list[int]) -> list[int]:
        """`marks` count the log's rows before each of its next blank lines."""
        ends = []
        for mark in [mark for mark in marks if mark > self._last_blank]:
            spacing, since = mark - self._last_blank, mark - self._last_end
            if self._length is None and spacing == self._last_spacing > 100:
                self._length = spacing
            is_late = self._slack and since >= (self._length or 0) - self._slack
            if is_late or self._length in (since, spacing):
                ends.append(mark)
                self._last_end = mark
            self._last_blank, self._last_spacing = mark, spacing
        return ends
