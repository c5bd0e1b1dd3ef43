"""What is measured of one substitution method, on one held-out stream."""

import time
from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from statistics import fmean
from typing import Any, NamedTuple

import numpy as np
from scipy import stats

from harcore.classifiers.knn.store import KnnRecipe, index_quality
from harcore.data.windows import Indices
from harcore.evaluation.splits import Split
from harcore.pipeline.knn_settings import LSH, SCHEMES
from harcore.pipeline.model import Model
from harcore.training.feature_matrix import FeatureMatrix

PAPER_KNN = KnnRecipe(k=3, scheme="adaptive", weights="uniform", prototypes="sample", projection=0)
METHODS = {
    **{scheme: replace(PAPER_KNN, scheme=scheme) for scheme in SCHEMES if scheme != "sam"},
    "fifo+lsh": replace(PAPER_KNN, scheme="fifo", index=LSH()),
    "ss6+lsh": replace(PAPER_KNN, scheme="ss6", index=LSH()),
}
#: The methods that also learn one activity again and again.
REPEATING = ("ss2", "ss6", "paw", "adaptive")


@dataclass(frozen=True)
class Run:
    """One method at one capacity with one seed. Accuracies are on the held-out stream.

    A measure that was not taken is None.

    Attributes:
        method: The scheme's name, followed by "+lsh" if it has an index.
        capacity: The most rows that the store holds.
        seed: Seeds the prototypes and the scheme.
        no_learning: Before it learns any of the stream.
        test_then_train: Predicting each window and then learning it.
        replay: On the same windows afterwards.
        repeated_10: The same after one activity was then learned 10 times.
        repeated_100: The same after 100 times.
        later: On the later part of the stream, after learning only the earlier part.
        recall: With an index, the share of true neighbours that it found.
        searched: With an index, the share of rows that it ranked.
        learning_us: Microseconds of CPU time a window for test-then-train.
        predicting_us: The same for the replay.
        joules: For a window of test-then-train on a target, estimated.
        held_out: Whose windows were streamed, in words.
    """

    method: str
    capacity: int
    seed: int
    no_learning: float
    test_then_train: float
    replay: float
    repeated_10: float | None
    repeated_100: float | None
    later: float | None
    recall: float | None
    searched: float | None
    learning_us: float
    predicting_us: float
    joules: float | None = None
    held_out: str = ""


class Interval(NamedTuple):
    """A mean, and half the width of its 95% interval by Student's t; None if there is one value."""

    mean: float
    half_width: float | None


def mean_of(runs: Iterable[Run], measure: str, method: str, capacity: int | None) -> float | None:
    """A measure's mean over one method's runs at one capacity, or at all; None if none has it."""
    own = (run for run in runs if run.method == method and capacity in (None, run.capacity))
    values = [value for run in own if (value := getattr(run, measure)) is not None]
    return fmean(values) if values else None


def interval_of(
    runs: Iterable[Run], measure: str, method: str, capacity: int | None, less: str | None = None
) -> Interval | None:
    """As `mean_of`, less that of another method if one is given. Each split is one observation or,
    if they all share a split, each seed."""
    runs = list(runs)
    by_split, groups = len({run.held_out for run in runs}) > 1, defaultdict(list)
    for run in runs:
        groups[run.held_out if by_split else run.seed].append(run)
    values = [
        own - (0.0 if less is None else mean_of(group, measure, less, capacity) or 0.0)
        for group in groups.values()
        if (own := mean_of(group, measure, method, capacity)) is not None
    ]
    if len(values) < 2:
        return Interval(values[0], None) if values else None
    return Interval(fmean(values), float(stats.t.ppf(0.975, len(values) - 1) * stats.sem(values)))


def run_stream(
    model: Model, matrix: FeatureMatrix, split: Split, repeated: Indices | None
) -> dict[str, Any]:
    """Streams the held-out windows through `model`, which learns them. Gives a `Run`'s measures."""
    X, y, rows = matrix.X, matrix.y, np.union1d(split.personalise, split.test)
    stream, truth = X[rows], y[rows]
    found: dict[str, Any] = dict.fromkeys(
        ("repeated_10", "repeated_100", "later", "recall", "searched")
    )

    def timed(call: Callable[..., Any], *arguments: Any) -> tuple[float, float]:
        start = time.process_time()
        predicted = call(stream, *arguments)
        return float(np.mean(predicted == truth)), (time.process_time() - start) / len(truth) * 1e6

    if len(split.test):
        copy = Model.from_bytes(model.to_bytes())
        copy.learn(X[split.personalise], y[split.personalise])
        found["later"] = float(np.mean(copy.predict(X[split.test]) == y[split.test]))
    if model.settings is not None and model.settings.index is not None:
        found["recall"], found["searched"] = index_quality(model, stream[:: len(stream) // 50 + 1])
    found["no_learning"] = timed(model.predict)[0]
    found["test_then_train"], found["learning_us"] = timed(model.prequential, truth)
    found["replay"], found["predicting_us"] = timed(model.predict)
    if repeated is not None:
        for measure, more in (("repeated_10", 10), ("repeated_100", 90)):
            model.learn(np.tile(X[repeated], (more, 1)), np.tile(y[repeated], more))
            found[measure] = timed(model.predict)[0]
    return found
