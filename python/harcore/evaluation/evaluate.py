"""Accuracy on a new wearer, before and after the model learns from them."""

from collections.abc import Callable
from contextlib import nullcontext
from functools import partial
from typing import Any

import numpy as np

from harcore._base.arguments import whole_number
from harcore.classifiers.knn.store import index_quality
from harcore.data.recordings import Recordings
from harcore.data.table import Table
from harcore.data.windows import Indices
from harcore.evaluation.cross_validation import Experiment, Fit, cross_validate
from harcore.evaluation.results import Evaluation, Fold
from harcore.evaluation.splits import Split, wearer_splits
from harcore.evaluation.workers import Workers, no_progress
from harcore.features.front_end import DEFAULT_SET
from harcore.training.agreement import require_agreement
from harcore.training.feature_matrix import FeatureMatrix
from harcore.training.recipe import Recipe


def evaluate(
    data: Recordings | Table,
    window: int | None = None,
    step: int | None = None,
    capacity: int | None = None,
    *,
    features: Any = DEFAULT_SET,
    classifier: Any = "knn",
    precision: str = "float32",
    random_state: Any = None,
    unit_per_count: Any = None,
    n_jobs: int | None = 1,
    curve_steps: int = 1,
    progress: Callable[[int, int], object] | None = None,
    **options: Any,
) -> Evaluation:
    """Holds out each subject in turn, and trains on the others as `train` would.

    The model is scored on the later part of the subject's data, learns from the earlier part, and
    is scored on the later part again. With fewer than two subjects, it holds out recordings, or
    else contiguous blocks. Windows that share a sample are never on different sides.

    Args:
        data: Labelled recordings, or a table of features.
        window: Samples in a window. This and the next eight are as for `train`.
        step: Samples from one window to the next.
        capacity: The most windows that a kNN ever stores.
        features: The feature set.
        classifier: A family's name, or an estimator. Only a kNN learns from the wearer.
        precision: "float32", "int16" or "int8".
        unit_per_count: What one of the sensor's counts is worth.
        random_state: Seeds the classifier.
        n_jobs: Threads for features and predictions; -1 is every core.
        curve_steps: The earlier part is learned in this many equal steps, and each fold's `curve`
            has the score after each.
        progress: Called with the folds done and their total.
        **options: The rest of `train`'s arguments, such as `scheme`, `k` or `projection`. If
            `min_agreement` is given, it is checked on the scored windows of all the folds.

    Returns:
        The accuracy before and after personalising, with each fold's predictions.

    Raises:
        ValueError: If an argument is invalid, a fold has no window to train on, or an integer
            model falls short of `min_agreement`.

    Examples:
        >>> import harcore
        >>> recordings = harcore.datasets.load_watch().select(subjects=[1, 2, 3])
        >>> result = harcore.evaluate(recordings, capacity=100, k=3)
        >>> [fold.name for fold in result.folds], result.before < result.after
        ([1, 2, 3], True)
    """
    whole_number("curve_steps", curve_steps, 1, 1000)
    recipe = Recipe.of(
        classifier, precision=precision, random_state=random_state, **options, capacity=capacity
    )
    matrix = FeatureMatrix.of(data, window, step, features, n_jobs, unit_per_count)
    splits = wearer_splits(matrix.index)
    for split in splits:
        if len(split.train) == 0:
            raise ValueError(
                f"Too little data: holding out {split.held_out} {split.name} leaves no window to "
                "train on. Record more, or use shorter windows."
            )
    personalise = partial(_personalise, curve_steps, n_jobs)
    experiment = Experiment(partial(_train, recipe), matrix, splits, personalise)
    workers = Workers(progress=no_progress if progress is None else lambda _: nullcontext(progress))
    (outcome,) = cross_validate("Evaluating", [experiment], workers)
    if recipe.min_agreement is not None:
        agreement = outcome.agreement("model")
        require_agreement(agreement, recipe.min_agreement, recipe.precision, "the scored windows")
    return Evaluation(splits[0].held_out, tuple(outcome.follow_ups))


def _train(recipe: Recipe, matrix: FeatureMatrix, rows: Indices) -> Fit:
    fitted = recipe.fit_classifier(matrix, rows)
    references = {"model": fitted.float_reference()} if recipe.min_agreement else {}
    return Fit({"model": fitted.model(recipe.precision)}, references=references)


def _personalise(
    steps: int, n_jobs: int | None, fit: Fit, matrix: FeatureMatrix, split: Split, labels: Any
) -> Fold:
    """Teaches a fold's model the wearer's earlier windows, and scores it after each step."""
    model, before, y = fit.models["model"], labels["model"], matrix.y[split.test]
    unseen = matrix.as_seen_by(model, split.test)
    indexed = model.settings is not None and model.settings.index is not None
    quality = index_quality(model, unseen) if indexed else None
    learned = split.personalise if model.can_learn else split.personalise[:0]
    after, curve = before, [float((before == y).mean())]
    for part in np.array_split(learned, steps):
        if len(part):
            model.learn(matrix.as_seen_by(model, part), matrix.y[part])
            after = model.predict(unseen, n_jobs=n_jobs)
        curve.append(float((after == y).mean()))
    counts = len(split.train), len(learned)
    return Fold(split.name, *counts, y, before, after, model.nbytes, tuple(curve), quality)
