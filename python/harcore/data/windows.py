"""Windows cut from recordings."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from harcore.data.window_stack import Signal, WindowStack, every_window

Indices = NDArray[np.int64]


@dataclass(frozen=True, eq=False, repr=False)
class Windows:
    """What `Recordings.windows` gives: equal windows, in time order within each recording.

    Attributes:
        X: Read-only views, of shape (windows, size, channels): an ndarray if they are evenly
            spaced in one recording, else a `WindowStack`.
        y: Each window's label, or None if labels were not asked for.
        subjects: Each window's subject, or None if the recordings have none.
        recording: The number of each window's recording.
        starts: Each window's first sample in its recording.
        size: Samples in a window.
        step: Samples from the start of one to the next.
    """

    X: Signal | WindowStack
    y: NDArray[Any] | None
    subjects: NDArray[Any] | None
    recording: Indices
    starts: Indices
    size: int
    step: int

    def __len__(self) -> int:
        return len(self.starts)

    def __repr__(self) -> str:
        return f"Windows({len(self):,} of {self.size} x {self.X.shape[2]}, step {self.step})"


def grid_starts(begin: Indices, end: Indices, size: int, step: int) -> tuple[Indices, Indices]:
    """For each window that starts at a multiple of `step` and fits a span: the span, and its start.

    That is the grid on which `Model.push` cuts a stream.
    """
    first = -(-begin // step)
    counts = np.maximum((end - size) // step - first + 1, 0)
    spans = np.repeat(np.arange(len(counts)), counts)
    place_in_span = np.arange(len(spans)) - (np.cumsum(counts) - counts)[spans]
    return spans, (first[spans] + place_in_span) * step


def view_windows(
    signals: tuple[Signal, ...], sources: Indices, starts: Indices, size: int, step: int
) -> Signal | WindowStack:
    if len(starts) and sources[0] == sources[-1] and (np.diff(starts) == step).all():
        return every_window(signals[sources[0]], size)[starts[0] : starts[-1] + 1 : step]
    return WindowStack(signals, sources, starts, size)
