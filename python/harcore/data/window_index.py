"""Where windows lie in time, which says which of them share samples."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from harcore.data.overlaps import rejoin
from harcore.data.recordings import Recordings
from harcore.data.table import Table
from harcore.data.windows import Indices, Windows

Mask = NDArray[np.bool_]


@dataclass(frozen=True)
class WindowIndex:
    """What a split needs to know of each window: where it lies, its class and whose it is.

    All recordings are laid end to end on one axis. Its unit is a sample or, for a table, a row.

    Attributes:
        position: Where each window starts on that axis.
        size: How much of the axis a window covers.
        classes: Each window's class, as its place among the sorted labels.
        subjects: Each window's subject, if they are known.
        recording: The number of each window's recording.
        middle: The position of the middle of each window's labelled stretch, if that is known.
        is_test: Which windows the data's publisher set aside for testing, if any.
    """

    position: Indices
    size: int
    classes: Indices
    subjects: NDArray[Any] | None
    recording: Indices
    middle: Indices | None
    is_test: Mask | None = None

    @classmethod
    def of_windows(cls, recordings: Recordings, windows: Windows) -> Self:
        """The index of labelled `windows` that were cut from `recordings`."""
        lengths = np.array([len(recording) for recording in recordings])
        origins = np.cumsum(lengths) - lengths
        position = origins[windows.recording] + windows.starts
        begin = origins[recordings.stretch_recording] + recordings.stretches.begin
        end = origins[recordings.stretch_recording] + recordings.stretches.end
        stretch = begin.searchsorted(position + windows.size // 2, side="right") - 1
        classes = recordings.classes.searchsorted(recordings.stretches.labels)[stretch]

        # Short recordings may be overlapping cuts of one signal. Each is moved to its place in that
        # signal, so that the samples which they share have one position.
        source, offset = rejoin(recordings, 2 * windows.size)
        moved = (source * lengths.sum() + offset - origins)[windows.recording]
        middle = ((begin + end) // 2)[stretch] + moved
        recording = source[windows.recording]
        return cls(position + moved, windows.size, classes, windows.subjects, recording, middle)

    @classmethod
    def of_table(cls, table: Table) -> Self:
        """The index of a table's rows, each of which overlaps the next `table.overlap`."""
        rows, classes = np.arange(len(table)), table.classes.searchsorted(table.y)
        recording, middle = np.zeros_like(rows), None
        if table.recording is not None:
            recording = np.unique(table.recording, return_inverse=True)[1]
            begins = (np.diff(recording, prepend=-1) != 0) | (np.diff(classes, prepend=-1) != 0)
            first = np.flatnonzero(begins)
            middles = (first + np.append(first[1:], len(rows)) + table.overlap) // 2
            middle = middles[np.cumsum(begins) - 1]
        size = 1 + table.overlap
        return cls(rows, size, classes, table.subjects, recording, middle, table.is_test)

    def subset(self, rows: Indices) -> Self:
        """The index of these windows alone."""
        arrays: dict[str, Any] = {
            name: value[rows] for name, value in vars(self).items() if isinstance(value, np.ndarray)
        }
        return replace(self, **arrays)

    def clear_of(self, rows: Indices, others: Indices) -> Indices:
        """Those of `rows` that share no sample with any of `others`."""
        taken, own = np.sort(self.position[others]), self.position[rows]
        # Two windows share a sample when their starts are less than a window apart.
        first_near = taken.searchsorted(own - self.size, side="right")
        clear: Mask = first_near == taken.searchsorted(own + self.size)
        return rows[clear]
