"""How a model does on a new wearer, before and after it learns from them."""

from collections.abc import Callable
from contextlib import nullcontext
from functools import partial
from typing import Any

from harcore._base.arguments import whole_number
from harcore.data.recordings import Recordings
from harcore.data.table import Table
from harcore.data.windows import Indices
from harcore.evaluation.background import (
    FoldBackground,
    checked_background,
    pooled_background,
    run_background,
)
from harcore.evaluation.cross_validation import Experiment, Fit, cross_validate
from harcore.evaluation.folds import Windowing, bouts_of, copies_note
from harcore.evaluation.host_only import HostOnlyModel
from harcore.evaluation.personalising import Wearer, personalise, wearers_of_bouts, wearers_of_table
from harcore.evaluation.results import Evaluation, Fold
from harcore.evaluation.splits import WEARER_FOLDS, Split, new_wearer_splits
from harcore.evaluation.workers import Workers, no_progress
from harcore.features.front_end import DEFAULT_SET
from harcore.pipeline.precision import FLOAT32
from harcore.training.agreement import require_agreement
from harcore.training.feature_matrix import FeatureMatrix
from harcore.training.recipe import HostOnlyError, Recipe


def evaluate(
    data: Recordings | Table,
    window: int | str | None = None,
    step: int | str | None = None,
    capacity: int | None = None,
    *,
    features: Any = DEFAULT_SET,
    classifier: Any = "knn",
    precision: str = "float32",
    random_state: Any = None,
    unit_per_count: Any = None,
    background: Recordings | None = None,
    n_jobs: int | None = 1,
    curve_steps: int = 1,
    progress: Callable[[int, int], object] | None = None,
    **options: Any,
) -> Evaluation:
    """Holds out each subject in turn, and trains on the others as `train` would.

    All of the subject's labelled time is scored as `score` would. Then the model learns from their
    earlier bouts, and is scored on their later ones. More than 30 subjects are held out in ten
    groups. With fewer than two, it holds out recordings, or else contiguous blocks. No sample, and
    no copy of one, is on two sides.

    Args:
        data: Labelled recordings, or a table of features.
        window: Samples in a window, or a time such as "2s". By default each fold chooses it
            from its training side. This and the next eight are as for `train`.
        step: Samples from one window to the next.
        capacity: The most windows that a kNN ever stores.
        features: The feature set.
        classifier: A family's name, or any scikit-learn classifier. One that does not compile is
            scored by window, and marked `host_only`. Only a kNN learns from the wearer.
        precision: "float32", "int16" or "int8".
        unit_per_count: What one of the sensor's counts is worth.
        random_state: Seeds the classifier.
        background: Recordings with none of the activities. Each fold's model is run over them, and
            every event is a false one.
        n_jobs: Threads for features, predictions and the trees of "forest"; -1 is every core.
        curve_steps: The earlier part is learned in this many equal steps, and each fold's `curve`
            has the score after each.
        progress: Called with the folds done and their total.
        **options: The rest of `train`'s arguments, such as `scheme`, `k` or `reject`. If
            `min_agreement` is given, it is checked on the scored windows of all the folds.

    Returns:
        The pooled `scores`, and the accuracy `before` and `after` personalising, with each fold's.

    Raises:
        ValueError: If an argument is invalid, a `base` is given, a fold has no window to train on,
            or an integer model falls short of `min_agreement`.

    Examples:
        >>> import harcore
        >>> recordings = harcore.datasets.load_watch().select(subjects=[1, 2, 3])
        >>> result = harcore.evaluate(recordings, capacity=100, k=3)
        >>> [fold.name for fold in result.folds], result.scores.f1 > 0.7
        ([1, 2, 3], True)
    """
    whole_number("curve_steps", curve_steps, 1, 1000)
    if options.pop("base", None) is not None:
        raise ValueError("A base may have met the people who are held out. Evaluate without base=.")
    options |= {"precision": precision, "random_state": random_state, "capacity": capacity}
    recipe = Recipe.of(classifier, n_jobs=n_jobs, **options)
    if background is not None:
        background = checked_background(background, data)
    cut = partial(
        FeatureMatrix.of, data, features=features, n_jobs=n_jobs, unit_per_count=unit_per_count
    )
    windowing = Windowing(data, window, step, features, cut)
    if (bouts := bouts_of(data, WEARER_FOLDS)) is None:
        table = windowing.whole()
        folds = [(table, split) for split in new_wearer_splits(table.index)]
        wearers = {s.name: wearers_of_table(table.index, s, data.classes) for _, s in folds}
    else:
        in_samples = new_wearer_splits(bouts.index)
        folds = list(windowing.folds(bouts, in_samples))
        wearers = {
            split.name: wearers_of_bouts(bouts, split, matrix)
            for split, (matrix, _) in zip(in_samples, folds, strict=True)
        }
    matrices, splits = zip(*folds, strict=True)
    for split in splits:
        if len(split.train) == 0:
            raise ValueError(
                f"Too little data: holding out {split.held_out} {split.name} leaves no window to "
                "train on that is not a copy of theirs. Record more, or use shorter windows."
            )

    follow_up = partial(_follow_up, wearers, background, curve_steps, n_jobs)
    experiment = Experiment(
        partial(_train, recipe), None, splits, follow_up, fold_data=matrices, classes=data.classes
    )
    workers = Workers(progress=no_progress if progress is None else lambda _: nullcontext(progress))
    (outcome,) = cross_validate("Evaluating", [experiment], workers)
    if recipe.min_agreement is not None:
        agreement = outcome.agreement("model")
        require_agreement(agreement, recipe.min_agreement, recipe.precision, "the scored windows")
    each, reasons, fired = zip(*outcome.follow_ups, strict=True)
    found = tuple(sorted((fold for own in each for fold in own), key=lambda fold: fold.name))
    reject = recipe.decision.reject if recipe.decision else 0
    false = None if background is None else pooled_background(fired, background, reject)
    scores, notes = outcome.scores["model"], tuple(copies_note(bouts))
    return Evaluation(splits[0].held_out, found, scores, reasons[0], notes, false)


def _train(recipe: Recipe, matrix: FeatureMatrix, rows: Indices) -> Fit:
    try:
        fitted = recipe.fit_classifier(matrix, rows)
    except HostOnlyError as error:
        if recipe.precision is not FLOAT32:
            raise
        return Fit({"model": HostOnlyModel(error.pipeline, str(error))})
    references = {"model": fitted.float_reference()} if recipe.min_agreement else {}
    return Fit({"model": fitted.model(recipe.precision)}, {}, references, fitted.calibration)


def _follow_up(
    wearers: dict[Any, list[Wearer]],
    background: Recordings | None,
    steps: int,
    n_jobs: int | None,
    fit: Fit,
    matrix: FeatureMatrix,
    split: Split,
) -> tuple[list[Fold], str | None, FoldBackground | None]:
    """What a fold's wearers gave, why its model is host-only if it is, and its false events."""
    model, trained, fired = fit.models["model"], len(split.train), None
    reason = model.reason if isinstance(model, HostOnlyModel) else None
    if background is not None and split.stream is not None:
        if reason is not None:
            raise ValueError(f"{reason} So it has no stream, and no events. Leave out background=.")
        fired = run_background(model, fit.calibration, background, split.stream, n_jobs)
    folds = [personalise(model, matrix, trained, w, steps, n_jobs) for w in wearers[split.name]]
    return folds, reason, fired
