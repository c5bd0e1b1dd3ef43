"""Teaches a fold's model each new wearer's earlier data, and scores it on their later data."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from harcore.classifiers.knn.store import index_quality
from harcore.data.window_index import WindowIndex
from harcore.evaluation.bouts import Bouts
from harcore.evaluation.cross_validation import streams, window_moments
from harcore.evaluation.folds import stream_of
from harcore.evaluation.moments import Moments, Runs
from harcore.evaluation.results import Fold
from harcore.evaluation.scoring import streamed
from harcore.evaluation.splits import Split, each_wearer, with_personalising
from harcore.pipeline.model import Model
from harcore.training.feature_matrix import FeatureMatrix


@dataclass(frozen=True, eq=False)
class Wearer:
    """One held-out subject, or fold of recordings or blocks.

    Attributes:
        split: Its test side is their later part.
        lessons: For a stream, their earlier bouts, in the recordings of the fold's matrix.
        same_bout: The labels that are learned and scored on parts of one bout.
    """

    split: Split
    lessons: Runs | None
    same_bout: NDArray[Any]


def wearers_of_table(index: WindowIndex, split: Split, classes: NDArray[Any]) -> list[Wearer]:
    splits = (with_personalising(index, own) for own in each_wearer(index, split))
    return [Wearer(own, None, classes[own.same_bout]) for own in splits]


def wearers_of_bouts(bouts: Bouts, split: Split, matrix: FeatureMatrix) -> list[Wearer]:
    assert matrix.front_end is not None
    shape, wearers = (matrix.front_end.size, matrix.front_end.step), []
    for whole in each_wearer(bouts.index, split):
        own = with_personalising(bouts.index, whole)
        lessons = bouts.runs_clear_of(own.personalise, own.test, shape)
        taught = lessons.stretches.only(lessons.stretches.end - lessons.stretches.begin >= shape[0])
        same_bout = np.intersect1d(bouts.recordings.classes[own.same_bout], taught.labels)
        test = np.flatnonzero(bouts.windows_in(matrix.index, own.test))
        later = Split(test[:0], test, own.held_out, own.name, stream=stream_of(bouts, own, shape))
        wearers.append(Wearer(later, lessons, same_bout))
    return wearers


def personalise(
    model: Any, matrix: FeatureMatrix, trained: int, wearer: Wearer, steps: int, n_jobs: int | None
) -> Fold:
    """Scores a copy of the model before it learns, and after each of `steps`."""
    later, quality, learned = wearer.split, None, 0

    def scored() -> Moments:
        if later.stream is not None and streams(model, later):
            return streamed(model, later.stream, n_jobs).moments()
        return window_moments(model, matrix, later.test)

    before = after = scored()
    curve = [before.accuracy]
    if model.can_learn:
        if model.settings.index is not None and len(later.test):
            quality = index_quality(model, matrix.as_seen_by(model, later.test))
        # A fold's subjects each start from the model that was trained.
        model = Model.from_bytes(model.to_bytes())
        for windows in _teach(model, matrix, wearer, steps):
            learned, after = learned + windows, scored()
            curve.append(after.accuracy)
    curve += curve[-1:] * (steps + 1 - len(curve))
    same_bout = tuple(wearer.same_bout.tolist()) if learned else ()
    front = matrix.front_end
    window, step = (None, None) if front is None else (front.size, front.step)
    counts = later.name, trained, learned
    return Fold(
        *counts, before, after, same_bout, window, step, model.nbytes, tuple(curve), quality
    )


def _teach(model: Model, matrix: FeatureMatrix, wearer: Wearer, steps: int) -> Iterator[int]:
    """Learns the earlier part in equal steps, and yields the windows of each."""
    if wearer.lessons is None:
        for rows in np.array_split(wearer.split.personalise, steps):
            if len(rows):
                model.learn(matrix.X[rows], matrix.y[rows])
            yield len(rows)
        return
    signals, bouts = matrix.windows.signals, wearer.lessons.stretches  # type: ignore[union-attr]
    lengths, labels = bouts.end - bouts.begin, bouts.labels.tolist()
    origins = np.cumsum(lengths) - lengths
    for step in range(steps):
        first, last = (
            np.clip(lengths.sum() * edge // steps - origins, 0, lengths)
            for edge in (step, step + 1)
        )
        windows = 0
        # A step may end within a bout, which the next one then carries on with.
        for bout in np.flatnonzero(last > first):
            samples = signals[wearer.lessons.recording[bout]][bouts.begin[bout] :]
            windows += len(model.push(samples[first[bout] : last[bout]], labels[bout]))
            if last[bout] == lengths[bout]:
                model.reset()
        yield windows
