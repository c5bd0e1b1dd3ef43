"""Where windows lie in time, which says which of them share samples."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from harcore.data.overlaps import rejoin
from harcore.data.recordings import Recordings
from harcore.data.table import Table
from harcore.data.windows import Indices, Windows

Mask = NDArray[np.bool_]


@dataclass(frozen=True)
class WindowIndex:
    """Where each window lies. All recordings are laid out on one axis of samples."""

    position: Indices
    size: int
    classes: Indices
    subjects: NDArray[Any] | None
    recording: Indices
    #: The middle of the labelled stretch that each window is in; None if that is not known.
    middle: Indices | None

    @classmethod
    def of_windows(cls, recordings: Recordings, windows: Windows) -> "WindowIndex":
        lengths = np.array([len(recording) for recording in recordings])
        origins = np.cumsum(lengths) - lengths
        position = origins[windows.recording] + windows.starts
        begin = origins[recordings.stretch_recording] + recordings.stretches.begin
        end = origins[recordings.stretch_recording] + recordings.stretches.end
        stretch = begin.searchsorted(position, side="right") - 1
        classes = recordings.classes.searchsorted(recordings.stretches.labels)[stretch]

        # Recordings that were cut from one signal go back to where they overlap.
        source, offset = rejoin(recordings, 2 * windows.size)
        moved = (source * lengths.sum() + offset - origins)[windows.recording]
        middle = ((begin + end) // 2)[stretch] + moved
        recording = source[windows.recording]
        return cls(position + moved, windows.size, classes, windows.subjects, recording, middle)

    @classmethod
    def of_table(cls, table: Table) -> "WindowIndex":
        rows, size = np.arange(len(table)), 1 + table.overlap
        classes = table.classes.searchsorted(table.y)
        if table.recording is None:
            return cls(rows, size, classes, table.subjects, np.zeros_like(rows), None)
        recording = np.unique(table.recording, return_inverse=True)[1]
        begins = (np.diff(recording, prepend=-1) != 0) | (np.diff(classes, prepend=-1) != 0)
        first = np.flatnonzero(begins)
        middle = (first + np.append(first[1:], len(rows)) + table.overlap) // 2
        return cls(rows, size, classes, table.subjects, recording, middle[np.cumsum(begins) - 1])

    def clear_of(self, rows: Indices, others: Indices) -> Indices:
        """Those of `rows` that share no sample with any of `others`."""
        taken, own = np.sort(self.position[others]), self.position[rows]
        first_near = taken.searchsorted(own - self.size, side="right")
        clear: Mask = first_near == taken.searchsorted(own + self.size)
        return rows[clear]
