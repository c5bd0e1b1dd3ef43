"""Joins sensors on time: the others are read off at the times of the leading one's samples."""

from collections.abc import Iterator

import numpy as np

from harcore.data.resampling import Chunk
from harcore.io.read_report import ReadReport
from harcore.io.stream.repairs import Segment
from harcore.io.vocabulary import NO_CODE

#: Epoch seconds in float64 are exact to a quarter of a microsecond.
_SAME_TIME = 1e-6

#: A chunk of an unbroken run, keyed by its segment and by what tells that run from the next.
Runs = Iterator[tuple[tuple[Segment, object], Chunk]]


def joined(lead: Runs, other: Runs, report: ReadReport) -> Runs:
    """Both sensors' channels side by side, wherever both have samples."""
    # The other's chunk, whose first `passed` samples have been used or counted as left out.
    current, passed = next(other, None), 0
    for (segment, run), chunk in lead:
        left_out = len(chunk)
        while current and len(chunk) and current[0][0][:2] <= segment[:2]:
            key, own = current
            own_segment, own_run = key
            if own_segment[:2] == segment[:2]:
                reach = own.time[0] - _SAME_TIME, own.time[-1] + _SAME_TIME
                begin, end = chunk.time.searchsorted(reach)
                part, chunk = chunk[begin:end], chunk[end:]
                if len(part):
                    first, last = own.time.searchsorted(part.time[[0, -1]])
                    left_out += max(first - 1 - passed, 0) - len(part)
                    passed = min(last + 1, len(own))
                    values = own.at(own.time, part.time, _SAME_TIME)
                    labels = values.labels if part.labels is None else part.labels
                    both = Chunk(part.time, np.hstack([part.samples, values.samples]), labels)
                    whose = own_segment if segment.subject == NO_CODE else segment
                    yield (whose, (run, own_run)), both
            if len(chunk):
                current, unused, passed = next(other, None), len(own) - passed, 0
                if current and current[0] == key:
                    # The next chunk of a run is interpolated from the last sample of this one.
                    current = key, Chunk.joined([own[-1:], current[1]])
                    unused, passed = max(unused - 1, 0), int(not unused)
                left_out += unused
        report.count("unmatched_samples", left_out)
    unused = len(current[1]) - passed if current else 0
    report.count("unmatched_samples", unused + sum(len(chunk) for _, chunk in other))
