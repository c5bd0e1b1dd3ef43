"""Where windows lie in time, which says which of them share samples."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from harcore.data.overlaps import rejoin
from harcore.data.recordings import Recordings
from harcore.data.runs import begins_run
from harcore.data.table import Table
from harcore.data.windows import Indices, Windows

Mask = NDArray[np.bool_]

#: A drop-out of up to this many seconds breaks a recording, but not the bout that it falls in.
_LONGEST_DROP_OUT = 10


@dataclass(frozen=True)
class WindowIndex:
    """What a split needs to know of each window: where it lies, its class and whose it is.

    All recordings are laid end to end on one axis. Its unit is a sample or, for a table, a row.

    Attributes:
        position: Where each window starts on that axis. A sample that is in several recordings,
            as a copy's are, has one position.
        size: How much of the axis a window covers: one number, or one for each.
        classes: Each window's class, as its place among the sorted labels.
        subjects: Each window's subject, if they are known.
        recording: The number of each window's recording, or of the one that it copies or continues.
        bout: The number of the unbroken run of one label that has each window's centre.
        source: The number of each window's own recording.
        start: Its first sample there.
        is_test: Which windows the data's publisher set aside for testing, if any.
    """

    position: Indices
    size: Any
    classes: Indices
    subjects: NDArray[Any] | None
    recording: Indices
    bout: Indices
    source: Indices
    start: Indices
    is_test: Mask | None = None

    @classmethod
    def of_windows(cls, recordings: Recordings, windows: Windows) -> Self:
        """The index of labelled `windows` that were cut from `recordings`."""
        return cls.of_spans(recordings, windows.recording, windows.starts, windows.size)

    @classmethod
    def of_spans(cls, recordings: Recordings, source: Indices, start: Indices, size: Any) -> Self:
        """The index of any runs of samples whose centres have a label."""
        stretches, owners = recordings.stretches, recordings.stretch_recording
        lengths = np.array([len(recording) for recording in recordings])
        origins = np.cumsum(lengths) - lengths
        centres = origins[source] + start + size // 2
        stretch = (origins[owners] + stretches.begin).searchsorted(centres, side="right") - 1
        classes = recordings.classes.searchsorted(stretches.labels)

        # Each recording is moved to its place in the signal that it was cut or copied from.
        root, offset = rejoin(recordings)
        moved = root * lengths.sum() + offset
        bouts = _bouts(recordings, lengths, moved, classes)
        subjects = None if recordings.subjects is None else recordings.subjects[source]
        described = classes[stretch], subjects, root[source], bouts[stretch]
        return cls(moved[source] + start, size, *described, source, start)

    @classmethod
    def of_table(cls, table: Table) -> Self:
        """The index of a table's rows, each of which overlaps the next `table.overlap`."""
        rows, classes = np.arange(len(table)), table.classes.searchsorted(table.y)
        recording = np.zeros_like(rows)
        if table.recording is not None:
            recording = np.unique(table.recording, return_inverse=True)[1]
        bouts = begins_run(recording, classes).cumsum(dtype=np.int64)
        described = classes, table.subjects, recording, bouts
        return cls(rows, 1 + table.overlap, *described, recording, rows, table.is_test)

    def subset(self, rows: Indices) -> Self:
        """The index of these windows alone."""
        arrays: dict[str, Any] = {
            name: value[rows] for name, value in vars(self).items() if isinstance(value, np.ndarray)
        }
        return replace(self, **arrays)

    def spans(self, rows: Indices) -> tuple[Indices, Indices]:
        """Where these windows begin and end on the axis."""
        begin = self.position[rows]
        return begin, begin + (self.size[rows] if np.ndim(self.size) else self.size)

    def clear_of(self, rows: Indices, others: Indices) -> Indices:
        """Those of `rows` that share no sample with any of `others`."""
        clear: Indices = rows[~overlapping(self.spans(rows), self.spans(others))]
        return clear


def overlapping(spans: tuple[Indices, Indices], others: tuple[Indices, Indices]) -> Mask:
    """Which of the `spans`, given as their beginnings and ends, overlap any of the `others`."""
    begun = np.sort(others[0]).searchsorted(spans[1])
    ended = np.sort(others[1]).searchsorted(spans[0], side="right")
    found: Mask = begun > ended
    return found


def _bouts(recordings: Recordings, lengths: Indices, moved: Indices, classes: Indices) -> Indices:
    """Numbers the labelled stretches in time order. Those that are parts of one bout share one."""
    stretches, owners = recordings.stretches, recordings.stretch_recording
    order = np.argsort(moved[owners] + stretches.begin, kind="stable")
    owners, begin, end = owners[order], stretches.begin[order], stretches.end[order]
    overlaps = (moved[owners] + begin)[1:] < np.maximum.accumulate(moved[owners] + end)[:-1]

    starts = np.array([recording.start for recording in recordings])[owners]
    gaps = starts[1:] - (starts + end / recordings.rate)[:-1]
    resumes = (end == lengths[owners])[:-1] & (begin == 0)[1:]
    resumes &= (gaps > 1 / recordings.rate) & (gaps <= _LONGEST_DROP_OUT)
    if recordings.subjects is not None:
        resumes &= recordings.subjects[owners[1:]] == recordings.subjects[owners[:-1]]

    bouts = np.zeros(len(order), dtype=np.int64)
    bouts[order[1:]] = np.cumsum(~(overlaps | resumes) | (np.diff(classes[order]) != 0))
    return bouts
