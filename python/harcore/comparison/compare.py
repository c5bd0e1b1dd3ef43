"""`harcore.compare`."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from harcore._base.arguments import one_of, seed_from, whole_number
from harcore._base.extras import require
from harcore._base.files import PathLike
from harcore.comparison import costs
from harcore.comparison.budget import Budget
from harcore.comparison.choices import FAMILIES, NETWORKS, TUNINGS
from harcore.comparison.entry import Entry
from harcore.comparison.heats import Result, run_heats
from harcore.comparison.lineup import Lineup
from harcore.comparison.standings import Comparison, check_folder
from harcore.data.recordings import Recordings
from harcore.data.table import Table
from harcore.data.window_index import WindowIndex
from harcore.evaluation.protocols import Protocol, require_trainable
from harcore.evaluation.workers import Stages, Workers, unseen
from harcore.features.front_end import DEFAULT_SET
from harcore.pipeline.sections import PRECISIONS
from harcore.training.feature_matrix import FeatureMatrix
from harcore.training.recipe import CLASSIFIERS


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
    progress: Stages = unseen,
) -> Comparison:
    """Tunes, scores and costs every family at several sizes and precisions, and picks a winner.

    Scaling, feature selection and tuning are done again on the training side of each fold. The
    winner has the best macro F1 of those that fit the budget, and is fitted to all of the data.

    Args:
        data, window, step, unit_per_count: As for `train`.
        target: A processor, such as "cortex-m4", on which every model is emulated.
        flash, ram: The most that the firmware may use, in bytes or as "128k". They need a target.
        max_bytes: The most that the model's `nbytes` may be.
        features: A feature set, or a list of them to compare: by default `train`'s.
        families: Some of "knn", "linear-svm", "rbf-svm", "forest", "cnn", "lstm" and "deep-lstm".
        estimators: More contestants by name: what `train` takes, or networks of `harcore.deep`.
        precisions: Some of "float32", "int16" and "int8".
        min_agreement: An integer model that keeps less of float32's held-out labels cannot win:
            by default 0.99, or 0.97 for int8.
        deep: Adds the networks, which train for `epochs` and get `trials` of Bayesian search.
        protocol: "subject", "holdout", "kfold", or "shuffled", which leaks overlapping windows.
        folds: The most folds. With more subjects than that, each fold holds out several.
        tuning: "none", "quick", or "thorough" for the published grids.
        output: A folder for the winner, comparison.json and report.html.
        checkpoint: A folder for finished fits. A run that was killed carries on from it.
        n_jobs: Processes; -1 is every core.
        scheduler: The address of a Dask cluster to use in their place.
        progress: Takes a stage's name, and gives a context with a function of (done, total).
    """
    budget = Budget.of(target, flash, ram, max_bytes)
    chosen = _some_of("family", families, FAMILIES, CLASSIFIERS)
    lineup = Lineup(
        chosen + NETWORKS if deep and not set(chosen) & set(NETWORKS) else chosen,
        _checked_estimators(estimators),
        _some_of("precision", precisions, PRECISIONS, PRECISIONS),
        one_of("tuning", tuning, TUNINGS),
        whole_number("epochs", epochs, 1, 10**6),
        whole_number("trials", trials, 0, 10**6),
        seed_from(random_state),
    )
    if not (lineup.families or lineup.estimators) or not lineup.precisions:
        raise ValueError("There is nothing to compare: families or precisions is empty.")
    if trials and not lineup.has_networks:
        raise ValueError("trials are only for networks: add them with deep, or leave trials out.")
    if not (min_agreement is None or isinstance(min_agreement, int | float)) or not (
        0 <= (min_agreement or 0) <= 1
    ):
        raise ValueError(f"min_agreement must be from 0 to 1, not {min_agreement!r}.")
    division = Protocol(protocol, folds, lineup.seed)
    workers = Workers(n_jobs, scheduler, checkpoint, progress)
    if output is not None:
        check_folder(output, overwrite)

    if lineup.has_networks:
        require("torch", "onnx", "onnxruntime", *["optuna"] * bool(trials))

    groups = []
    for prefix, feature_set in _feature_sets(data, features).items():
        matrix = FeatureMatrix.of(data, window, step, feature_set, n_jobs, unit_per_count)
        candidates = [replace(c, name=prefix + c.name) for c in lineup.on_features(matrix)]
        groups.append((matrix, candidates))
        if (front := matrix.front_end) is not None and isinstance(data, Recordings):
            # The first set's default window is every contestant's.
            window, step = front.size, front.step
            budget = replace(budget, period=step / data.rate)
    if lineup.has_networks:
        groups.append((_raw_examples(data, window, step), lineup.on_windows()))
    if target is not None:
        costs.check_target(target)

    heats = []
    for matrix, candidates in groups:
        is_test = getattr(data, "is_test", None)
        held_out, partitions = division.partitions(matrix.index, is_test=is_test)
        require_trainable(matrix.index, held_out, partitions)
        heats += [(candidate, matrix, partitions) for candidate in candidates]
    results, skipped = run_heats(heats, workers)
    results = [r for r in results if r.precision in lineup.precisions or r.is_network]
    entries = _costed(results, budget, min_agreement, workers, skipped)

    y = groups[0][0].y
    comparison = Comparison(
        entries,
        budget,
        np.unique(y).tolist(),
        protocol=protocol,
        held_out=held_out,
        windows=len(y),
        from_samples=isinstance(data, Recordings),
        skipped=skipped,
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


def _raw_examples(data: Recordings | Table, window: int | None, step: int | None) -> FeatureMatrix:
    if not isinstance(data, Recordings) or window is None:
        raise ValueError("Networks need raw samples, and a table has none: leave them out.")
    windows = data.windows(window, step)
    assert windows.y is not None
    index = WindowIndex.of_windows(data, windows)
    return FeatureMatrix(np.asarray(windows.X), windows.y, None, index, layout=data.layout)


def _costed(
    results: list[Result],
    budget: Budget,
    min_agreement: float | None,
    workers: Workers,
    skipped: dict[str, str],
) -> list[Entry]:
    """Adds to `skipped` why any model could not be emulated."""
    on_device: dict[str, Any] = {}
    if budget.target is not None:
        compiled = [result for result in results if not result.is_network]
        tasks = [partial(costs.device_cost, r.model, r.typical, budget.target) for r in compiled]
        found = workers.run(f"Emulating {budget.target}", tasks)
        on_device = {result.name: cost for result, cost in zip(compiled, found, strict=True)}

    entries = []
    for result in results:
        cost, objections = on_device.get(result.name), []
        if isinstance(cost, str):
            skipped[result.name], cost, objections = cost, None, ["cannot run"]
        if result.is_network and not budget.admits_networks:
            objections.append("host only")
        objections += budget.exceeded_by(result.model.nbytes, cost)
        least = PRECISIONS[result.precision].min_agreement
        if result.agreement < (least if min_agreement is None else min_agreement):
            objections.append("agreement")
        entries.append(
            Entry(
                result.name,
                result.candidate.family,
                result.candidate.description,
                result.precision,
                result.model,
                result.settings,
                result.scores,
                result.agreement,
                # Timed here and one at a time, so that no other fit competes for the core.
                costs.host_latency(result.model, result.typical),
                cost,
                tuple(objections),
            )
        )
    return entries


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
        if name.rstrip("0123456789").removesuffix("-") in FAMILIES:
            raise ValueError(f"{name!r} names a built-in model. Give your estimator another name.")
    return dict(estimators or {})
