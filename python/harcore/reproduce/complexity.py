"""Six models on UCI HAR's published split, by score, memory, time and parameters.

After "Comparing Human Activity Recognition Models Based on Complexity and Resource Usage".
"""

from dataclasses import asdict, dataclass
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.ensemble import RandomForestClassifier
from sklearn.feature_selection import RFECV
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import SVC, LinearSVC

from harcore._base.arguments import whole_number
from harcore._base.extras import require
from harcore._base.files import PathLike
from harcore.comparison.compare import compare
from harcore.comparison.costs import host_latency
from harcore.data.table import Table
from harcore.data.window_index import WindowIndex
from harcore.datasets.uci_har import UCI_HAR_91, load_uci_har, load_uci_har_signals
from harcore.deep.estimators import CNN, LSTM, WindowClassifier
from harcore.evaluation.fold_scores import FoldScores, confusion_of
from harcore.evaluation.grids import GRIDS
from harcore.evaluation.protocols import Partition, validations
from harcore.evaluation.tuning import Settings, Tuner, best_of, fitted
from harcore.evaluation.workers import Workers
from harcore.training.compile import compile

SMALL_BYTES = 20_000
_NETWORK_TRIALS = 10


@dataclass(frozen=True)
class Published:
    """Their table 12 and figures 12 to 14. Memory and time are an iPhone XR's."""

    f1: float
    accuracy: float
    nbytes: int
    latency: float
    n_parameters: int


PUBLISHED = {
    "knn": Published(0.9207, 0.9209, 8_200_000, 0.26e-3, 7_352),
    "forest": Published(0.8834, 0.8833, 100_000, 0.22e-3, 53_063),
    "linear-svm": Published(0.9562, 0.9562, 2_000_000, 0.47e-3, 48_230),
    "rbf-svm": Published(0.9602, 0.9603, 2_000_000, 0.62e-3, 63_700),
    "cnn": Published(0.9198, 0.9199, 900_000, 3.1e-3, 505_990),
    "lstm": Published(0.9034, 0.9030, 1_300_000, 16.8e-3, 219_526),
}


def published_estimators() -> dict[str, Any]:
    """With the settings that the paper's text gives, and scikit-learn's for the rest."""
    return {
        "knn": KNeighborsClassifier(9, p=1, algorithm="brute"),
        "forest": RandomForestClassifier(81, class_weight="balanced", random_state=0),
        "linear-svm": SVC(kernel="linear", C=3, class_weight="balanced"),
        "rbf-svm": SVC(C=64, gamma=2**-5, class_weight="balanced"),
        "cnn": CNN(),
        "lstm": LSTM(),
    }


def reproduce_complexity(
    path: PathLike,
    workers: Workers,
    *,
    deep: bool = True,
    small: bool = True,
    seeds: int = 3,
    epochs: int = 10,
    tune: bool = False,
    trials: int | None = None,
    folds: int = 10,
    rfe_step: int = 1,
) -> dict[str, Any]:
    """Fits to the training subjects, and only then scores on the test subjects.

    Args:
        small: Also lets `compare` choose a model of at most `SMALL_BYTES`.
        seeds: The forest and the networks are scored as the mean of this many fits.
        tune: Selects features by RFECV and searches the paper's grids, over `folds` by subject.
        trials: The most points of each grid to try: by default all, or 10 for a network.
        rfe_step: The features that RFECV drops at a time.
    """
    counts = {"seeds": seeds, "epochs": epochs, "rfe_step": rfe_step}
    for name, count in (counts | ({} if trials is None else {"trials": trials})).items():
        whole_number(name, count, 1, 10**6)
    whole_number("folds", folds, 2, 10**4)
    if deep:
        require("torch", "onnx", "onnxruntime", *["optuna"] * tune)
    with workers.progress("Reading UCI HAR"):
        table = load_uci_har(path)
        signals = load_uci_har_signals(path) if deep else None
    if table.X.shape[1] != 561 or (signals is not None and len(signals) != len(table)):
        raise ValueError(f"{path} must have 561 features, and a window of signals for each row.")
    assert table.is_test is not None
    split = Partition(np.flatnonzero(~table.is_test), np.flatnonzero(table.is_test))
    training = table[split.train]
    partitions = validations(WindowIndex.of_table(training), np.arange(len(training)), folds)
    columns = _selected(training, partitions, rfe_step, workers) if tune else UCI_HAR_91

    rows = np.ascontiguousarray(table.X[:, columns])
    # Before 1.9, scikit-learn's Manhattan kNN cannot predict text labels.
    classes, y = np.arange(len(table.classes)), table.classes.searchsorted(table.y)
    models = []
    for name, estimator in published_estimators().items():
        is_network = isinstance(estimator, WindowClassifier)
        X = signals if is_network else rows
        if X is None:
            continue
        settings: Settings = {}
        if is_network:
            estimator.set_params(epochs=epochs)
        if tune:
            own = partitions[:1] if is_network else partitions
            tuner = Tuner(estimator, X[split.train], y[split.train], own, workers)
            settings = best_of(
                tuner.bayesian(GRIDS[name], trials or _NETWORK_TRIALS, None, 0)
                if is_network
                else tuner.grid(GRIDS[name], trials)
            ).settings
        random = estimator.get_params().get("random_state") is not None
        variants = [settings | {"random_state": s} for s in range(seeds)] if random else [settings]
        tasks = [partial(_fit, estimator, variant, X, y, split) for variant in variants]
        fits, agreements = zip(*workers.run(f"Fitting {name}", tasks), strict=True)
        measured = _measured(fits, X[split.test], y[split.test], classes)
        models.append(
            {"name": name, "settings": settings, "agreement": min(agreements)}
            | measured
            | {"paper": asdict(PUBLISHED[name])}
        )
    return {
        "classes": table.classes.tolist(),
        "columns": list(columns),
        "models": models,
        "small": _small_model(training, table[split.test], folds, workers) if small else None,
    }


def _selected(
    training: Table, partitions: list[Partition], step: int, workers: Workers
) -> list[int]:
    cv = [(partition.train, partition.test) for partition in partitions]
    with workers.backend() as jobs, workers.progress("Selecting features"):
        selector = RFECV(LinearSVC(dual=False), step=step, cv=cv, scoring="f1_macro", n_jobs=jobs)
        return [int(c) for c in fitted(selector, {}, training.X, training.y).get_support(True)]


def _fit(
    estimator: Any, settings: Settings, X: NDArray[Any], y: NDArray[Any], split: Partition
) -> tuple[Any, float]:
    """The model as it would be deployed, and the share of test labels that are its trainer's."""
    trained, unseen = fitted(estimator, settings, X[split.train], y[split.train]), X[split.test]
    if isinstance(trained, WindowClassifier):
        import torch

        module = trained.to_torch()
        with torch.no_grad():
            batches = torch.split(torch.tensor(unseen), 128)
            codes = torch.cat([module(batch).argmax(dim=1) for batch in batches])
        model, expected = trained.network_, trained.classes_[codes.numpy()]
    else:
        model, expected = compile(trained), trained.predict(unseen)  # type: ignore[assignment]
    return model, float((model.predict(unseen) == expected).mean())


def _measured(
    fits: tuple[Any, ...], X: NDArray[Any], y: NDArray[Any], classes: NDArray[Any]
) -> dict[str, Any]:
    """Scores with a "fold" for each fit, and the first fit's costs."""
    scores = FoldScores(np.array([confusion_of(classes, y, fit.predict(X)) for fit in fits]))
    return {
        "f1": scores.mean("f1"),
        "accuracy": scores.mean("accuracy"),
        "nbytes": fits[0].nbytes,
        "latency": host_latency(fits[0], X),
        "n_parameters": fits[0].n_parameters,
        "scores": scores.to_dict(),
    }


def _small_model(training: Table, test: Table, folds: int, workers: Workers) -> dict[str, Any]:
    best = compare(training, max_bytes=SMALL_BYTES, folds=folds, **vars(workers)).reference
    chosen = {"name": best.name, "settings": best.settings, "validation_f1": best.f1}
    return chosen | _measured((best.model,), test.X, test.y, training.classes)
