"""Accuracy on a new wearer, before and after the model learns from them."""

from collections.abc import Callable
from typing import Any

import numpy as np

from harcore._base.arguments import whole_number
from harcore.data.recordings import Recordings
from harcore.data.table import Table
from harcore.evaluation.results import Evaluation, Fold
from harcore.evaluation.splits import make_splits
from harcore.features.front_end import DEFAULT_SET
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
    n_jobs: int | None = 1,
    curve_steps: int = 1,
    progress: Callable[[int, int], object] | None = None,
) -> Evaluation:
    """Holds out each subject in turn, and trains on the others as `train` would.

    The model is scored on the later part of the subject's data, learns from the earlier part, and
    is scored on the later part again. With fewer than two subjects, it holds out recordings, or
    else contiguous blocks. Windows that share a sample are never on different sides.

    Takes the arguments of `train`. The earlier part is learned in `curve_steps` equal steps, and
    each fold's `curve` has the score after each. `progress` is called with the folds done and
    their total.
    """
    whole_number("curve_steps", curve_steps, 1, 1000)
    recipe = Recipe.of(classifier, capacity, precision, None, random_state)
    matrix = FeatureMatrix.of(data, window, step, features, n_jobs)
    kind, splits = make_splits(matrix.index)

    y = matrix.y
    folds: list[Fold] = []
    nbytes = 0
    for split in splits:
        if len(split.train) == 0:
            raise ValueError(
                f"Too little data: holding out {kind} {split.name} leaves no window to train on. "
                "Record more, or use shorter windows."
            )
        model = recipe.fit(matrix, split.train)
        unseen = matrix.as_seen_by(model, split.test)
        before = model.predict(unseen, n_jobs=n_jobs)
        indexed = model.settings is not None and model.settings.index is not None
        quality = model.index_quality(unseen) if indexed else None
        after, learned = before, split.personalise if model.can_learn else split.personalise[:0]
        curve = [float((before == y[split.test]).mean())]
        for part in np.array_split(learned, curve_steps):
            if len(part):
                model.learn(matrix.as_seen_by(model, part), y[part])
                after = model.predict(unseen, n_jobs=n_jobs)
            curve.append(float((after == y[split.test]).mean()))
        counts = len(split.train), len(learned)
        folds.append(Fold(split.name, *counts, y[split.test], before, after, tuple(curve), quality))
        nbytes = max(nbytes, model.nbytes)
        if progress is not None:
            progress(len(folds), len(splits))
    return Evaluation(kind, tuple(folds), nbytes)
