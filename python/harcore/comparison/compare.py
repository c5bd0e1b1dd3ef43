"""`harcore.compare`."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from harcore._base.arguments import one_of, seed_from, whole_number
from harcore._base.extras import require
from harcore._base.files import PathLike
from harcore.classifiers.family import FAMILIES
from harcore.comparison import costs
from harcore.comparison.budget import Budget
from harcore.comparison.candidates import feature_candidates, network_candidates
from harcore.comparison.choices import NETWORKS, TUNINGS
from harcore.comparison.comparison import Comparison, check_folder
from harcore.comparison.fitting import Candidate, Fitter, RawWindows
from harcore.comparison.measuring import measure
from harcore.comparison.result import ranked
from harcore.data.recordings import Recordings
from harcore.data.table import Table
from harcore.data.window_index import WindowIndex
from harcore.evaluation.cross_validation import Experiment
from harcore.evaluation.splits import Protocol, require_trainable
from harcore.evaluation.workers import Progress, Workers, no_progress
from harcore.features.front_end import DEFAULT_SET
from harcore.pipeline.precision import PRECISIONS
from harcore.training.agreement import checked_min_agreement
from harcore.training.feature_matrix import FeatureMatrix
from harcore.training.windows import choose_window, labelled_windows


def compare(
    data: Recordings | Table,
    window: int | None = None,
    step: int | None = None,
    *,
    target: str | None = None,
    flash: int | str | None = None,
    ram: int | str | None = None,
    max_bytes: int | str | None = None,
    features: Any = None,
    unit_per_count: Any = None,
    families: str | Iterable[str] | None = None,
    estimators: Mapping[str, Any] | None = None,
    precisions: str | Iterable[str] | None = None,
    min_agreement: float | None = None,
    deep: bool = False,
    epochs: int = 10,
    trials: int = 0,
    protocol: str = "subject",
    folds: int = 10,
    tuning: str = "quick",
    output: PathLike | None = None,
    overwrite: bool = False,
    checkpoint: PathLike | None = None,
    random_state: Any = 0,
    n_jobs: int | None = 1,
    scheduler: str | None = None,
    progress: Progress = no_progress,
) -> Comparison:
    """Tunes, scores and costs every family at several sizes and precisions, and picks a winner.

    Scaling, feature selection and tuning are done again on the training side of each fold. The
    winner has the best macro F1 of those that fit the budget, and is fitted to all of the data.

    Args:
        data: Labelled recordings, or a table of features.
        window: As for `train`.
        step: As for `train`.
        target: A processor, such as "cortex-m4", on which every model is emulated.
        flash: The most flash that the firmware may use, in bytes or as "128k". It needs a target.
        ram: The most RAM, likewise.
        max_bytes: The most that the model's `nbytes` may be.
        features: A feature set, or a list of them to compare: by default `train`'s.
        unit_per_count: As for `train`.
        families: Some of "knn", "linear-svm", "rbf-svm", "forest", "boosted", "cnn", "lstm" and
            "deep-lstm".
        estimators: More candidates by name: what `train` takes, or networks of `harcore.deep`.
        precisions: Some of "float32", "int16" and "int8".
        min_agreement: If given, an integer model cannot win unless it keeps this share of its
            held-out labels in float32. Its accuracy is always checked, as in `train`.
        deep: Adds the networks.
        epochs: Passes that a network makes over its training windows.
        trials: Trials of Bayesian search for each network; 0 keeps its own settings.
        protocol: "subject", "holdout", "kfold", or "shuffled", which leaks overlapping windows.
        folds: The most folds. With more subjects than that, each fold holds out several.
        tuning: "none", "quick", or "thorough" for the published grids.
        output: A folder for the winner, comparison.json and report.html.
        overwrite: Replaces an earlier comparison in that folder.
        checkpoint: A folder for finished fits. A run that was killed carries on from it.
        random_state: Seeds the splits and the models.
        n_jobs: Processes; -1 is every core.
        scheduler: The address of a Dask cluster to use in their place.
        progress: Takes a stage's name, and gives a context with a function of (done, total).

    Returns:
        Every model's scores and costs, best first. Its `best` is None if no model fits.

    Raises:
        ValueError: If an argument is invalid, a fold has too little to train on, no model can be
            fitted, or `output` already holds a comparison.
        ModuleNotFoundError: If the extra that a target, a network or a cluster needs is missing.

    Examples:
        >>> import harcore
        >>> recordings = harcore.datasets.load_watch().select(subjects=[1, 2, 3])
        >>> found = harcore.compare(recordings, families="linear-svm", folds=2, max_bytes="10k")
        >>> found.best.nbytes <= 10_240 < max(result.nbytes for result in found)
        True
    """
    budget = Budget.of(target, flash, ram, max_bytes)
    chosen = _some_of("family", families, (*FAMILIES, *NETWORKS), FAMILIES)
    chosen += NETWORKS if deep and not set(chosen) & set(NETWORKS) else ()
    own = _checked_estimators(estimators)
    fitter = Fitter(
        _some_of("precision", precisions, PRECISIONS, PRECISIONS),
        3 if one_of("tuning", tuning, TUNINGS) == "thorough" else 1,
        whole_number("trials", trials, 0, 10**6),
        seed_from(random_state),
    )
    epochs = whole_number("epochs", epochs, 1, 10**6)
    networks = list(network_candidates(chosen, own, trials > 0, epochs, fitter.seed))
    if not (chosen or own) or not fitter.precisions:
        raise ValueError("There is nothing to compare: families or precisions is empty.")
    if trials and not networks:
        raise ValueError("trials are only for networks: add them with deep, or leave trials out.")
    min_agreement = checked_min_agreement(min_agreement)
    splitter = Protocol(protocol, folds, fitter.seed)
    workers = Workers(n_jobs, scheduler, checkpoint, progress)
    if output is not None:
        check_folder(output, overwrite)
    if networks:
        require("torch", "onnx", "onnxruntime", *["optuna"] * bool(trials))

    groups: list[tuple[FeatureMatrix | RawWindows, list[Candidate]]] = []
    for prefix, feature_set in _feature_sets(data, features).items():
        matrix = FeatureMatrix.of(data, window, step, feature_set, n_jobs, unit_per_count)
        candidates = feature_candidates(chosen, own, matrix, tuning)
        groups.append((matrix, [replace(c, name=prefix + c.name) for c in candidates]))
        if (front := matrix.front_end) is not None and isinstance(data, Recordings):
            # The first set's default window is every model's.
            window, step = front.size, front.step
            budget = replace(budget, period=step / data.rate)
    if networks:
        groups.append((_raw_windows(data, window, step), networks))
    if target is not None:
        costs.check_target(target)

    experiments = {}
    for inputs, members in groups:
        splits = require_trainable(inputs.index, splitter.splits(inputs.index))
        for candidate in members:
            fit = partial(fitter.fit, candidate)
            experiments[candidate] = Experiment(fit, inputs, splits, refit=True)
    results, skipped = measure(experiments, fitter.precisions, budget, min_agreement, workers)

    y, from_samples = groups[0][0].y, isinstance(data, Recordings)
    held_out, classes = splits[0].held_out, np.unique(y).tolist()
    comparison = Comparison(
        ranked(results), budget, classes, protocol, held_out, len(y), from_samples, skipped
    )
    if output is not None:
        comparison.save(output, overwrite=overwrite)
    return comparison


def _feature_sets(data: object, features: Any) -> dict[str, Any]:
    """Each set, by what its models' names begin with."""
    if features is not None and isinstance(data, Table):
        raise ValueError("A table's features are already extracted: leave out features.")
    sets = list(features) if isinstance(features, list | tuple) else [features or DEFAULT_SET]
    names = [str(getattr(each, "name", each)) for each in sets]
    if len(set(names)) != len(names) or not names:
        raise ValueError(f"features must be a set, or a list of different ones, not {names}.")
    return {f"{name}/" * (len(sets) > 1): each for name, each in zip(names, sets, strict=True)}


def _raw_windows(data: Recordings | Table, window: int | None, step: int | None) -> RawWindows:
    if not isinstance(data, Recordings) or window is None:
        raise ValueError("Networks need raw samples, and a table has none: leave them out.")
    windows = labelled_windows(data, *choose_window(data, DEFAULT_SET, window, step))
    assert windows.y is not None
    index = WindowIndex.of_windows(data, windows)
    return RawWindows(np.asarray(windows.X), windows.y, index, data.layout)


def _some_of(
    name: str, given: str | Iterable[str] | None, known: Collection[str], default: Iterable[str]
) -> tuple[str, ...]:
    listed = default if given is None else given
    listed = listed if isinstance(listed, Iterable) and not isinstance(listed, str) else [listed]
    return tuple(dict.fromkeys(one_of(name, value, known) for value in listed))


def _checked_estimators(estimators: Mapping[str, Any] | None) -> dict[str, Any]:
    if not isinstance(estimators, Mapping | None):
        raise ValueError(
            'estimators must be a dict, such as {"lda": LinearDiscriminantAnalysis()}.'
        )
    for name, estimator in (estimators or {}).items():
        if not isinstance(name, str) or not hasattr(estimator, "fit"):
            raise ValueError(f"estimators[{name!r}] must be a scikit-learn estimator, by its name.")
        if name.rstrip("0123456789").removesuffix("-") in (*FAMILIES, *NETWORKS):
            raise ValueError(f"{name!r} names a built-in model. Give your estimator another name.")
    return dict(estimators or {})
