"""Gives each fold the window that its own training side chooses, and the features to match."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from harcore.data.recordings import Recordings
from harcore.data.table import Table
from harcore.data.window_index import WindowIndex
from harcore.evaluation.bouts import Bouts, Shape
from harcore.evaluation.splits import Protocol, Split
from harcore.io.read_report import counted
from harcore.training.windows import choose_window

#: Takes a window and a step, and gives a `FeatureMatrix` or raw windows of all of the data.
Cut = Callable[[Any, Any], Any]


def bouts_of(data: object, folds: int, *, in_blocks: bool = False) -> Bouts | None:
    """What is split: None unless the data is recordings."""
    if not isinstance(data, Recordings):
        return None
    if not len(data.classes):
        raise ValueError("The recordings have no labels to learn from.")
    labelled: Any = [] if data.subjects is None else data.subjects[data.stretch_recording]
    return Bouts(data, folds if in_blocks or len(np.unique(labelled)) < 2 else 0)


def copies_note(bouts: Bouts | None) -> list[str]:
    if bouts is None or not (copies := bouts.copies()):
        return []
    return [
        f"{counted(copies, 'recording')} had the same samples as another. No model was scored on "
        "a copy of what it was trained on."
    ]


class Windowing:
    """One choice of `window`, `step` and `features`. Folds that choose alike share their rows."""

    def __init__(
        self, data: Recordings | Table, window: Any, step: Any, features: Any, cut: Cut
    ) -> None:
        self._data, self._given, self._features, self._cut = data, (window, step), features, cut
        self._inputs: dict[Any, Any] = {}

    def whole(self) -> Any:
        """The rows that training on all of the data uses."""
        is_cut = not isinstance(self._data, Recordings)
        return self._rows(self._given if is_cut else self._shape(self._data))

    def folds(self, bouts: Bouts, splits: Sequence[Split]) -> Iterator[tuple[Any, Split]]:
        """For each split of `bouts`: its rows, and the split in terms of those."""
        for split in splits:
            is_chosen = self._given[0] is None and len(split.train) > 0
            shape = self._shape(bouts.labelled(split.train) if is_chosen else bouts.recordings)
            inputs = self._rows(shape)
            yield inputs, in_windows(bouts, split, inputs.index, shape)

    def by_window(self, protocol: Protocol) -> list[tuple[Any, Split]]:
        """For what is split as windows: a table, or under the shuffled protocol."""
        return [(self.whole(), split) for split in protocol.splits(self.whole().index)]

    def _shape(self, recordings: Any) -> Shape:
        return choose_window(recordings, self._features, *self._given)

    def _rows(self, shape: tuple[Any, Any]) -> Any:
        if shape not in self._inputs:
            self._inputs[shape] = self._cut(*shape)
        return self._inputs[shape]


def in_windows(bouts: Bouts, split: Split, windows: WindowIndex, shape: Shape) -> Split:
    """A split of `bouts` as one of these windows, with its test side as a stream."""
    train = bouts.windows_in(windows, split.train)
    train &= bouts.windows_clear_of(windows, split.test, shape)
    test = bouts.windows_in(windows, split.test)
    stream = stream_of(bouts, split, shape)
    return replace(split, train=np.flatnonzero(train), test=np.flatnonzero(test), stream=stream)


def stream_of(bouts: Bouts, split: Split, shape: Shape) -> Recordings:
    """A block is cut out of its recording, so that no state is carried in from training windows."""
    is_block = split.held_out == "block"
    return bouts.excerpts(split.test, shape) if is_block else bouts.labelled(split.test)
