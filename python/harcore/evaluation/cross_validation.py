"""The one loop that fits to each split's training side and scores on its test side.

`evaluate`, `compare`, tuning and `reproduce` differ only in the `Experiment`s that they give it.
"""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from harcore.data.windows import Indices
from harcore.evaluation.scores import Counts, FoldScores, confusion_of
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
            Agreement is measured against the first. Each needs only a `predict`.
        settings: What was chosen on that side.
    """

    models: dict[Any, Any]
    settings: Settings = field(default_factory=dict)


@dataclass(frozen=True)
class Experiment:
    """One way of fitting, and the splits to try it on. Its functions must pickle.

    Attributes:
        fit: Takes `data` and the training rows, and gives a `Fit` made from those rows alone.
        data: A `FeatureMatrix` or `Arrays`.
        splits: The folds.
        follow_up: Takes a fold's `Fit`, `data`, the split and the first variant's predictions, and
            gives whatever else is wanted of that fold. The models themselves are not kept.
        refit: Whether to fit once more, to all of the data.
    """

    fit: Callable[[Any, Indices], Fit]
    data: Any
    splits: Sequence[Split]
    follow_up: Callable[[Fit, Any, Split, NDArray[Any]], Any] | None = None
    refit: bool = False


@dataclass(frozen=True)
class Outcome:
    """What an experiment found. One that failed has only its `seconds` and `error`.

    Attributes:
        seconds: The time that fitting and scoring took, summed over the folds.
        error: Why the first fit that failed did so.
        scores: Each variant's scores, with all of the data's classes in sorted order.
        agreement: Each variant's share of test labels that are the same as the first variant's.
        follow_ups: What `follow_up` gave for each fold.
        refit: The fit to all of the data, if one was asked for.
    """

    seconds: float
    error: str | None = None
    scores: dict[Any, FoldScores] = field(default_factory=dict)
    agreement: dict[Any, float] = field(default_factory=dict)
    follow_ups: list[Any] = field(default_factory=list)
    refit: Fit | None = None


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
        [
            partial(_run_fold, e.fit, shared[e.data], split, e.follow_up, keep_going)
            for split in (*e.splits, *[None] * e.refit)
        ]
        for e in experiments
    ]
    done = iter(workers.run(stage, [task for own in tasks for task in own]))
    return [_combined([next(done) for _ in own]) for own in tasks]


@dataclass(frozen=True, eq=False)
class _SharedData:
    """joblib sends an argument to a cluster once, and not with every task, if it reads as large."""

    data: Any

    def __sizeof__(self) -> int:
        return int(self.data.X.nbytes)


@dataclass
class _FoldRun:
    """What a worker sends back: counts, which stay small however many windows there are."""

    seconds: float = 0.0
    error: str | None = None
    confusions: dict[Any, Counts] = field(default_factory=dict)
    agreeing: dict[Any, int] = field(default_factory=dict)
    follow_up: Any = None
    refit: Fit | None = None


def _run_fold(
    fit: Any, shared: _SharedData, split: Split | None, follow_up: Any, keep_going: bool
) -> _FoldRun:
    """With no split, it fits to all of the data and scores nothing."""
    data, run, start = shared.data, _FoldRun(), time.perf_counter()
    try:
        if split is None:
            return _FoldRun(refit=fit(data, np.arange(len(data.y))))
        fitted, classes, first = fit(data, split.train), np.unique(data.y), None
        for variant, model in fitted.models.items():
            predicted = model.predict(data.as_seen_by(model, split.test))
            first = predicted if first is None else first
            run.confusions[variant] = confusion_of(classes, data.y[split.test], predicted)
            run.agreeing[variant] = int((predicted == first).sum())
        run.follow_up = follow_up and follow_up(fitted, data, split, first)
    except (ValueError, TypeError) as error:
        if not keep_going:
            raise
        run.error = str(error)
    run.seconds = time.perf_counter() - start
    return run


def _combined(runs: list[_FoldRun]) -> Outcome:
    seconds = sum(run.seconds for run in runs)
    if errors := [run.error for run in runs if run.error is not None]:
        return Outcome(seconds, errors[0])
    folds = [run for run in runs if run.refit is None]
    scores = {v: FoldScores(np.array([f.confusions[v] for f in folds])) for v in folds[0].agreeing}
    agreement = {
        v: sum(fold.agreeing[v] for fold in folds) / int(scores[v].confusions.sum()) for v in scores
    }
    return Outcome(seconds, None, scores, agreement, [f.follow_up for f in folds], runs[-1].refit)
