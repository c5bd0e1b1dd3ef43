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
from harcore.evaluation.folds import Windowing, bouts_of, copies_note
from harcore.evaluation.splits import Protocol, require_trainable
from harcore.evaluation.workers import Progress, Workers, no_progress
from harcore.features.front_end import DEFAULT_SET
from harcore.pipeline.precision import PRECISIONS
from harcore.training.agreement import checked_min_agreement
from harcore.training.feature_matrix import FeatureMatrix
from harcore.training.windows import labelled_windows


def compare(
    data: Recordings | Table,
    window: int | str | Iterable[int | str | None] | None = None,
    step: int | str | None = None,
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

    The window, scaling, feature selection and tuning are chosen again on the training side of each
    fold, and its test side is scored as `score` would. The winner has the best macro F1, pooled
    over the folds, of those that fit the budget, and is fitted to all of the data.

    Args:
        data: Labelled recordings, or a table of features.
        window: As for `train`, or a list of windows to compare. By default each fold chooses one.
        step: As for `train`.
        target: A processor, such as "cortex-m4", on which every model is emulated.
        flash: The most flash that the firmware may use, in bytes or as "128k". It needs a target.
        ram: The most RAM, likewise.
        max_bytes: The most that the model's `nbytes` may be.
        features: A feature set, or a list of them to compare: by default `train`'s.
        unit_per_count: As for `train`.
        families: Some of "knn", "linear-svm", "rbf-svm", "forest", "boosted", "cnn", "lstm" and
            "deep-lstm".
        estimators: More candidates by name: any scikit-learn classifier, or networks of
            `harcore.deep`. A classifier that does not compile is scored, but cannot win.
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

    groups: list[tuple[Windowing, list[Candidate]]] = []
    sets = _feature_sets(data, features)
    for size_prefix, size in _windows(window).items():
        for prefix, feature_set in sets.items():
            cut = partial(
                FeatureMatrix.of,
                data,
                features=feature_set,
                n_jobs=n_jobs,
                unit_per_count=unit_per_count,
            )
            windowing = Windowing(data, size, step, feature_set, cut)
            candidates = feature_candidates(chosen, own, windowing.whole(), tuning)
            groups.append((windowing, _named(size_prefix + prefix, candidates)))
        if networks:
            if not isinstance(data, Recordings):
                raise ValueError("Networks need raw samples, and a table has none: leave them out.")
            windowing = Windowing(data, size, step, DEFAULT_SET, partial(_raw_windows, data))
            groups.append((windowing, _named(size_prefix, networks)))
    if target is not None:
        costs.check_target(target)

    bouts = None if protocol == "shuffled" else bouts_of(data, folds, in_blocks=protocol == "kfold")
    in_samples = [] if bouts is None else splitter.splits(bouts.index)
    experiments = {}
    for windowing, members in groups:
        found = windowing.folds(bouts, in_samples) if bouts else windowing.by_window(splitter)
        inputs, splits = zip(*found, strict=True)
        for own_inputs, split in zip(inputs, splits, strict=True):
            require_trainable(own_inputs.index, [split])
        for candidate in members:
            fit, whole = partial(fitter.fit, candidate), windowing.whole()
            refit = partial(fit, to_keep=True)
            experiments[candidate] = Experiment(
                fit, whole, splits, None, refit, inputs, data.classes
            )
    results, skipped = measure(experiments, fitter.precisions, budget, min_agreement, workers)

    windows, from_samples = len(groups[0][0].whole().y), isinstance(data, Recordings)
    scored = data.classes.tolist(), protocol, splits[0].held_out, windows, from_samples
    comparison = Comparison(ranked(results), budget, *scored, skipped, tuple(copies_note(bouts)))
    if output is not None:
        comparison.save(output, overwrite=overwrite)
    return comparison


def _feature_sets(data: object, features: Any) -> dict[str, Any]:
    """Each set, by what its models' names begin with."""
    if features is not None and isinstance(data, Table):
        raise ValueError("A table's features are already extracted: leave out features.")
    sets = list(features) if isinstance(features, list | tuple) else [features or DEFAULT_SET]
    names = [str(getattr(each, "name", each)) for each in sets]
    return _by_prefix(names, sets, "features must be a set", names)


def _windows(window: Any) -> dict[str, Any]:
    """Each window, by what its models' names begin with."""
    is_list = isinstance(window, Iterable) and not isinstance(window, str)
    sizes = list(window) if is_list else [window]
    names = ["auto" if size is None else str(size) for size in sizes]
    return _by_prefix(names, sizes, "window must be a size", sizes)


def _by_prefix(names: list[str], choices: list[Any], rule: str, shown: object) -> dict[str, Any]:
    if len(set(names)) != len(names) or not names:
        raise ValueError(f"{rule}, or a list of different ones, not {shown}.")
    return {f"{name}/" * (len(names) > 1): own for name, own in zip(names, choices, strict=True)}


def _named(prefix: str, candidates: Iterable[Candidate]) -> list[Candidate]:
    return [replace(candidate, name=prefix + candidate.name) for candidate in candidates]


def _raw_windows(data: Recordings, window: int, step: int) -> RawWindows:
    windows = labelled_windows(data, window, step)
    assert windows.y is not None
    index = WindowIndex.of_windows(data, windows)
    return RawWindows(np.asarray(windows.X), windows.y, index, data.layout, step)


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
