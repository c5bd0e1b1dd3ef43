"""The one loop that fits to each split's training side and scores on its test side.

`evaluate`, `compare`, tuning and `reproduce` differ only in the `Experiment`s that they give it.
"""

import time
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import islice
from typing import Any

import numpy as np
from numpy.typing import NDArray

from harcore.data.windows import Indices
from harcore.evaluation.scores import FoldScores, confusion_of, joined
from harcore.evaluation.splits import Split
from harcore.evaluation.workers import Workers

Settings = dict[str, Any]


@dataclass(frozen=True, eq=False)
class Arrays:
    """Labelled rows or raw windows that every model takes as they are."""

    X: Any
    y: NDArray[Any]

    def as_seen_by(self, model: Any, rows: Indices) -> Any:
        """These rows, as `FeatureMatrix.as_seen_by` gives them."""
        return self.X[rows]


@dataclass(frozen=True)
class Fit:
    """What was made of one training side.

    Attributes:
        models: Variants that share the work of fitting, such as one model in each precision.
            Each needs only a `predict`.
        settings: What was chosen on that side.
        references: By variant, the model that it was converted from, if their agreement is wanted.
    """

    models: dict[Any, Any]
    settings: Settings = field(default_factory=dict)
    references: dict[Any, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Experiment:
    """One way of fitting, and the splits to try it on. Its functions must pickle.

    Attributes:
        fit: Takes `data` and the training rows, and gives a `Fit` made from those rows alone.
        data: A `FeatureMatrix` or `Arrays`.
        splits: The folds.
        follow_up: Takes a fold's `Fit`, `data`, the split and each variant's predictions, and
            gives whatever else is wanted of that fold. The models themselves are not kept.
        refit: Whether to fit once more, to all of the data.
    """

    fit: Callable[[Any, Indices], Fit]
    data: Any
    splits: Sequence[Split]
    follow_up: Callable[[Fit, Any, Split, dict[Any, Any]], Any] | None = None
    refit: bool = False


@dataclass
class Outcome:
    """What an experiment found, or one fold of it. After an `error`, only `seconds` is of use.

    It holds counts and not labels, so it stays small however many windows there are.

    Attributes:
        seconds: The time that fitting and scoring took, summed over the folds.
        error: Why the first fit that failed did so.
        scores: Each variant's scores, with all of the data's classes in sorted order.
        disagreeing: Each variant's count of test labels that differ from its reference's.
        follow_ups: What `follow_up` gave for each fold.
        refit: The fit to all of the data, if one was asked for.
    """

    seconds: float = 0.0
    error: str | None = None
    scores: dict[Any, FoldScores] = field(default_factory=dict)
    disagreeing: Counter[Any] = field(default_factory=Counter)
    follow_ups: list[Any] = field(default_factory=list)
    refit: Fit | None = None

    def agreement(self, variant: Any) -> float:
        """The share of a variant's test labels that are its reference's; 1 if it has none."""
        total = int(self.scores[variant].confusions.sum())
        return (total - self.disagreeing[variant]) / total


def cross_validate(
    stage: str, experiments: Sequence[Experiment], workers: Workers, *, keep_going: bool = False
) -> list[Outcome]:
    """Runs every fold of every experiment, as one batch of tasks.

    Args:
        stage: What the progress display calls this work.
        experiments: What to fit, to which data and on which splits.
        workers: Where the folds run, and where finished ones are kept.
        keep_going: Records a fit's ValueError or TypeError in its outcome, where it would raise.

    Returns:
        An outcome for each experiment, in order.
    """
    shared = {e.data: _SharedData(e.data) for e in experiments}
    tasks = [
        partial(_run_fold, e.fit, shared[e.data], split, e.follow_up, keep_going)
        for e in experiments
        for split in (*e.splits, *[None] * e.refit)
    ]
    done = iter(workers.run(stage, tasks))
    return [_combined(list(islice(done, len(e.splits) + e.refit))) for e in experiments]


@dataclass(frozen=True, eq=False)
class _SharedData:
    """joblib sends an argument to a cluster once, and not with every task, if it reads as large."""

    data: Any

    def __sizeof__(self) -> int:
        return int(self.data.X.nbytes)


def _run_fold(
    fit: Any, shared: _SharedData, split: Split | None, follow_up: Any, keep_going: bool
) -> Outcome:
    """With no split, it fits to all of the data and scores nothing."""
    data, fold, start = shared.data, Outcome(), time.perf_counter()
    try:
        if split is None:
            return Outcome(refit=fit(data, np.arange(len(data.y))))
        fitted, classes, y = fit(data, split.train), np.unique(data.y), data.y[split.test]
        labels = {}
        for variant, model in fitted.models.items():
            labels[variant] = model.predict(data.as_seen_by(model, split.test))
            fold.scores[variant] = FoldScores(confusion_of(classes, y, labels[variant])[None])
        for variant, reference in fitted.references.items():
            expected = reference.predict(data.X[split.test])
            fold.disagreeing[variant] = int((labels[variant] != expected).sum())
        fold.follow_ups = [follow_up(fitted, data, split, labels)] if follow_up else []
    except (ValueError, TypeError) as error:
        if not keep_going:
            raise
        fold.error = str(error)
    fold.seconds = time.perf_counter() - start
    return fold


def _combined(folds: list[Outcome]) -> Outcome:
    seconds = sum(fold.seconds for fold in folds)
    if errors := [fold.error for fold in folds if fold.error is not None]:
        return Outcome(seconds, errors[0])
    scores = {v: joined(f.scores[v] for f in folds if f.scores) for v in folds[0].scores}
    disagreeing = sum((fold.disagreeing for fold in folds), Counter[Any]())
    follow_ups = [found for fold in folds for found in fold.follow_ups]
    return Outcome(seconds, None, scores, disagreeing, follow_ups, folds[-1].refit)
