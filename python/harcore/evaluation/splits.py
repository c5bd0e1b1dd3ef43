"""Decides which windows train a model, which personalise it and which score it."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from harcore.data.labels import rank_in_class
from harcore.data.window_index import Mask, WindowIndex
from harcore.data.windows import Indices

_FOLDS = 5


@dataclass(frozen=True)
class Split:
    """Window numbers, in time order. No two of the three parts share a sample."""

    name: Any
    train: Indices
    personalise: Indices
    test: Indices


def make_splits(index: WindowIndex) -> tuple[str, list[Split]]:
    """What is held out in turn ("subject", "recording" or "block"), and the splits."""
    kind, groups = hold_out_groups(index, _FOLDS)
    return kind, list(_splits(index, kind, groups))


def hold_out_groups(index: WindowIndex, folds: int) -> tuple[str, NDArray[Any]]:
    """Each window's subject, or else its place among up to `folds` of recordings or of blocks."""
    if index.subjects is not None and len(np.unique(index.subjects)) > 1:
        return "subject", index.subjects
    pairs = np.unique(np.column_stack([index.classes, index.recording]), axis=0)
    fewest = int(np.unique(pairs[:, 0], return_counts=True)[1].min())
    if fewest > 1:
        # Dealing the recordings of each class to the folds in turn keeps that class in training.
        recordings, first = np.unique(index.recording, return_index=True)
        fold = np.empty(len(recordings), dtype=np.int64)
        fold[np.argsort(index.classes[first], kind="stable")] = np.arange(len(recordings))
        groups = (fold % min(fewest, folds))[recordings.searchsorted(index.recording)] + 1
        folds_of_class = np.unique(np.column_stack([index.classes, groups]), axis=0)[:, 0]
        if np.unique(folds_of_class, return_counts=True)[1].min() > 1:
            return "recording", groups
    rank, total = rank_in_class(index.classes)
    return "block", rank * folds // total + 1


def _splits(index: WindowIndex, kind: str, groups: NDArray[Any]) -> Iterator[Split]:
    for name in np.unique(groups).tolist():
        held_out = np.flatnonzero(groups == name)
        train = index.clear_of(np.flatnonzero(groups != name), held_out)
        earlier, later = _earlier_and_later(index, held_out, whole_stretches=kind != "block")
        test = held_out[later]
        yield Split(name, train, index.clear_of(held_out[earlier], test), test)


def _earlier_and_later(
    index: WindowIndex, rows: Indices, *, whole_stretches: bool
) -> tuple[Mask, Mask]:
    classes, recording = index.classes[rows], index.recording[rows]
    first_run = recording == recording[0]
    if not first_run.all() and _is_a_full_session(classes[first_run], classes):
        return first_run, ~first_run

    earlier, later = np.zeros((2, len(rows)), dtype=bool)
    uncut = np.ones(len(rows), dtype=bool)
    if index.middle is not None and whole_stretches:
        position, middle = index.position[rows], index.middle[rows]
        earlier, later = position + index.size <= middle, position >= middle
        uncut = ~np.isin(middle, np.intersect1d(middle[earlier], middle[later]))
    rank, total = rank_in_class(classes[uncut])
    earlier[uncut] = rank < total // 2
    later[uncut] = rank >= total // 2
    return earlier, later


def _is_a_full_session(own: Indices, everything: Indices) -> bool:
    """Whether a recording has several classes, which make up nearly all of its subject's data."""
    present = np.unique(own)
    return len(present) > 1 and bool(np.isin(everything, present).mean() >= 0.9)
