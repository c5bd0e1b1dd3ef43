"""The one loop that fits to each split's training side and scores on its test side.

`evaluate`, `compare`, tuning and `reproduce` differ only in the `Experiment`s that they give it.
"""

import time
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from harcore.data.windows import Indices
from harcore.evaluation.moments import Moments
from harcore.evaluation.scores import Scores, joined
from harcore.evaluation.scoring import stream_scores, streamed
from harcore.evaluation.splits import Split
from harcore.evaluation.workers import Workers
from harcore.pipeline.model import Model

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
        calibration: What the models' decision stage was made from, if a `follow_up` needs it.
    """

    models: dict[Any, Any]
    settings: Settings = field(default_factory=dict)
    references: dict[Any, Any] = field(default_factory=dict)
    calibration: Any = None


@dataclass(frozen=True)
class Experiment:
    """One way of fitting, and the splits to try it on. Its functions must pickle.

    Attributes:
        fit: Takes data and the training rows, and gives a `Fit` made from those rows alone.
        data: A `FeatureMatrix` or `Arrays`.
        splits: The folds.
        follow_up: Takes a fold's `Fit`, its data and its split, and gives whatever else is wanted
            of that fold. The models themselves are not kept.
        refit: Fits once more, to all of `data`, if that is wanted.
        fold_data: What stands for `data` in each fold, if each chose its own window.
        classes: The labels to score, sorted, if some may have no window.
    """

    fit: Callable[[Any, Indices], Fit]
    data: Any
    splits: Sequence[Split]
    follow_up: Callable[[Fit, Any, Split], Any] | None = None
    refit: Callable[[Any, Indices], Fit] | None = None
    fold_data: Sequence[Any] | None = None
    classes: NDArray[Any] | None = None

    def tasks(self) -> list[tuple[Any, Split | None]]:
        """Each fold's data and split. The fit to all of the data has no split."""
        folds = zip(self.fold_data or [self.data] * len(self.splits), self.splits, strict=True)
        return [*folds, *[(self.data, None)] * bool(self.refit)]


@dataclass
class Outcome:
    """What an experiment found, or one fold of it. After an `error`, only `seconds` is of use.

    It holds counts and not labels, so it stays small however many windows there are.

    Attributes:
        seconds: The time that fitting and scoring took, summed over the folds.
        error: Why the first fit that failed did so.
        scores: Each variant's scores, with all of the data's classes in sorted order.
        tested: The test windows.
        disagreeing: Each variant's count of those whose label differs from its reference's.
        follow_ups: What `follow_up` gave for each fold.
        refit: The fit to all of the data, if one was asked for.
    """

    seconds: float = 0.0
    error: str | None = None
    scores: dict[Any, Scores] = field(default_factory=dict)
    tested: int = 0
    disagreeing: Counter[Any] = field(default_factory=Counter)
    follow_ups: list[Any] = field(default_factory=list)
    refit: Fit | None = None

    def agreement(self, variant: Any) -> float:
        """The share of a variant's test labels that are its reference's; 1 if it has none."""
        return (self.tested - self.disagreeing[variant]) / self.tested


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
    shared = {data: _SharedData(data) for e in experiments for data, _ in e.tasks()}
    tasks = {
        (place, number): partial(
            _run_fold,
            e.fit if split else e.refit,
            shared[data],
            split,
            e.classes,
            e.follow_up,
            keep_going,
        )
        for number, e in enumerate(experiments)
        for place, (data, split) in enumerate(e.tasks())
    }
    # Fold by fold, as a matrix keeps what it last worked out for a training side.
    order = sorted(tasks)
    done = dict(zip(order, workers.run(stage, [tasks[key] for key in order]), strict=True))
    return [
        _combined([done[place, number] for place in range(len(e.tasks()))], keep_going)
        for number, e in enumerate(experiments)
    ]


def streams(model: Any, split: Split) -> bool:
    """Whether this model is scored on the split's stream, and not by window."""
    return split.stream is not None and isinstance(model, Model)


def window_moments(model: Any, data: Any, rows: Indices) -> Moments:
    subjects = data.index.subjects if hasattr(data, "index") else None
    labels = model.predict(data.as_seen_by(model, rows)) if len(rows) else data.y[rows]
    return Moments.of_windows(data.y[rows], labels, None if subjects is None else subjects[rows])


@dataclass(frozen=True, eq=False)
class _SharedData:
    """joblib sends an argument to a cluster once, and not with every task, if it reads as large."""

    data: Any

    def __sizeof__(self) -> int:
        return int(self.data.X.nbytes)


def _run_fold(
    fit: Any,
    shared: _SharedData,
    split: Split | None,
    classes: NDArray[Any] | None,
    follow_up: Any,
    keep_going: bool,
) -> Outcome:
    """With no split, it fits to all of the data and scores nothing."""
    data, fold, start = shared.data, Outcome(), time.perf_counter()
    try:
        if split is None:
            return Outcome(refit=fit(data, np.arange(len(data.y))))
        fitted, fold.tested = fit(data, split.train), len(split.test)
        classes = np.unique(data.y) if classes is None else classes
        trained = np.unique(data.y[split.train])
        for variant, model in fitted.models.items():
            if split.stream is not None and streams(model, split):
                scores = stream_scores(streamed(model, split.stream), classes)
            else:
                scores = Scores.of(window_moments(model, data, split.test), classes)
            fold.scores[variant] = scores.trained_on(trained, split.name)
        for variant, reference in fitted.references.items() if fold.tested else ():
            labels = window_moments(fitted.models[variant], data, split.test).predicted
            fold.disagreeing[variant] = int(np.sum(labels != reference.predict(data.X[split.test])))
        fold.follow_ups = [follow_up(fitted, data, split)] if follow_up else []
    except (ValueError, TypeError) as error:
        if not keep_going:
            raise
        fold.error = str(error)
    fold.seconds = time.perf_counter() - start
    return fold


def _combined(folds: list[Outcome], keep_going: bool) -> Outcome:
    seconds = sum(fold.seconds for fold in folds)
    if errors := [fold.error for fold in folds if fold.error is not None]:
        return Outcome(seconds, errors[0])
    if len({tuple((v, s.by_window) for v, s in f.scores.items()) for f in folds if f.scores}) > 1:
        error = "It compiles when fitted to some folds but not others, so they cannot be pooled."
        if not keep_going:
            raise ValueError(error)
        return Outcome(seconds, error)
    scores = {v: joined(f.scores[v] for f in folds if f.scores) for v in folds[0].scores}
    tested = sum(fold.tested for fold in folds)
    disagreeing = sum((fold.disagreeing for fold in folds), Counter[Any]())
    follow_ups = [found for fold in folds for found in fold.follow_ups]
    return Outcome(seconds, None, scores, tested, disagreeing, follow_ups, folds[-1].refit)
