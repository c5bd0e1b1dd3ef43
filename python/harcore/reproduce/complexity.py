"""Six models on UCI HAR's published split, by score, memory, time and parameters.

After "Comparing Human Activity Recognition Models Based on Complexity and Resource Usage".
"""

from functools import partial
from typing import Any

import numpy as np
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
from harcore.data.windows import Indices
from harcore.datasets.uci_har import UCI_HAR_91, load_uci_har, load_uci_har_signals
from harcore.deep.estimators import CNN, LSTM, WindowClassifier
from harcore.evaluation.cross_validation import Arrays, Experiment, Fit, Settings, cross_validate
from harcore.evaluation.grids import GRIDS
from harcore.evaluation.moments import Moments
from harcore.evaluation.scores import Scores, joined
from harcore.evaluation.splits import Split, validation_splits
from harcore.evaluation.tuning import Tuner, best_of, fit_estimator, without_fit_warnings
from harcore.evaluation.workers import Workers
from harcore.training.compile import compile

SMALL_BYTES = 20_000
_NETWORK_TRIALS = 10

#: Their table 12 and figures 12 to 14. Memory and time are an iPhone XR's.
_MEASURES = ("f1", "accuracy", "nbytes", "latency", "n_parameters")
PUBLISHED = {
    "knn": (0.9207, 0.9209, 8_200_000, 0.26e-3, 7_352),
    "forest": (0.8834, 0.8833, 100_000, 0.22e-3, 53_063),
    "linear-svm": (0.9562, 0.9562, 2_000_000, 0.47e-3, 48_230),
    "rbf-svm": (0.9602, 0.9603, 2_000_000, 0.62e-3, 63_700),
    "cnn": (0.9198, 0.9199, 900_000, 3.1e-3, 505_990),
    "lstm": (0.9034, 0.9030, 1_300_000, 16.8e-3, 219_526),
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
        path: UCI HAR's archive or unpacked folder.
        workers: Where the fits run.
        deep: Also trains the CNN and the LSTM.
        small: Also lets `compare` choose a model of at most `SMALL_BYTES`.
        seeds: The forest and the networks are scored as the mean of this many fits.
        epochs: Passes that a network makes over its training windows.
        tune: Selects features by RFECV, and searches the paper's grids.
        trials: The most points of each grid to try: by default all, or 10 for a network.
        folds: The most folds of the training subjects, for tuning and for the small model.
        rfe_step: The features that RFECV drops at a time.

    Returns:
        What `harcore reproduce complexity --json` prints.

    Raises:
        ValueError: If an argument is invalid, or the data is not laid out as UCI HAR is.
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
    index = WindowIndex.of_table(table)
    split = Split(np.flatnonzero(~table.is_test), np.flatnonzero(table.is_test))
    validations = validation_splits(index, split.train, folds)
    columns = _selected(table, split.train, validations, rfe_step, workers) if tune else UCI_HAR_91

    rows = np.ascontiguousarray(table.X[:, columns])
    # Before 1.9, scikit-learn's Manhattan kNN cannot predict text labels.
    features, raw = Arrays(rows, index.classes), Arrays(signals, index.classes)
    models = []
    for name, estimator in published_estimators().items():
        is_network = isinstance(estimator, WindowClassifier)
        data = raw if is_network else features
        if data.X is None:
            continue
        settings: Settings = {}
        if is_network:
            estimator.set_params(epochs=epochs)
        if tune:
            tuner = Tuner(estimator, data, validations[:1] if is_network else validations, workers)
            settings = best_of(
                tuner.bayesian(GRIDS[name], trials or _NETWORK_TRIALS, None, 0)
                if is_network
                else tuner.grid(GRIDS[name], trials)
            ).settings
        random = estimator.get_params().get("random_state") is not None
        variants = [settings | {"random_state": s} for s in range(seeds)] if random else [settings]
        experiments = [
            Experiment(partial(_deploy, estimator, variant), data, [split], _deployed_model)
            for variant in variants
        ]
        outcomes = cross_validate(f"Fitting {name}", experiments, workers)
        # Each seed's fit counts as one fold.
        scores = joined(outcome.scores["deployed"] for outcome in outcomes)
        agreement = min(outcome.agreement("deployed") for outcome in outcomes)
        models.append(
            {"name": name, "settings": settings, "agreement": agreement}
            | _measured(outcomes[0].follow_ups[0], scores, data.X[split.test])
            | {"paper": dict(zip(_MEASURES, PUBLISHED[name], strict=True))}
        )
    return {
        "classes": table.classes.tolist(),
        "columns": list(columns),
        "models": models,
        "small": _small_model(table, split, folds, workers) if small else None,
    }


def _selected(
    table: Table, rows: Indices, splits: list[Split], step: int, workers: Workers
) -> list[int]:
    """The columns that RFECV keeps, given only the training `rows`."""
    cv = [(rows.searchsorted(split.train), rows.searchsorted(split.test)) for split in splits]
    with workers.backend() as jobs, workers.progress("Selecting features"), without_fit_warnings():
        selector = RFECV(LinearSVC(dual=False), step=step, cv=cv, scoring="f1_macro", n_jobs=jobs)
        return [int(c) for c in selector.fit(table.X[rows], table.y[rows]).get_support(True)]


def _deploy(estimator: Any, settings: Settings, data: Arrays, rows: Indices) -> Fit:
    """The model as harcore or onnxruntime runs it, with scikit-learn or torch as its reference."""
    trained = fit_estimator(estimator, settings, data, rows).models["estimator"]
    if isinstance(trained, WindowClassifier):
        return Fit({"deployed": trained.network_}, references={"deployed": _InTorch(trained)})
    return Fit({"deployed": compile(trained)}, references={"deployed": trained})


def _deployed_model(fit: Fit, *_: object) -> Any:
    return fit.models["deployed"]


class _InTorch:
    def __init__(self, network: WindowClassifier) -> None:
        self.module, self.classes = network.to_torch(), network.classes_

    def predict(self, X: Any) -> Any:
        import torch

        batches = torch.split(torch.tensor(X), 128)
        with torch.no_grad():
            codes = [self.module(batch).argmax(dim=1) for batch in batches]
        return self.classes[torch.cat(codes).numpy()]


def _measured(model: Any, scores: Scores, inputs: Any) -> dict[str, Any]:
    costs = model.nbytes, host_latency(model, inputs), model.n_parameters
    values = scores.mean("f1"), scores.mean("accuracy"), *costs
    return dict(zip(_MEASURES, values, strict=True), scores=scores.by_fold())


def _small_model(table: Table, split: Split, folds: int, workers: Workers) -> dict[str, Any]:
    training, test = table[split.train], table[split.test]
    best = compare(training, max_bytes=SMALL_BYTES, folds=folds, **vars(workers)).reference
    scores = Scores.of(Moments.of_windows(test.y, best.model.predict(test.X)), table.classes)
    chosen = {"name": best.name, "settings": best.settings, "validation_f1": best.f1}
    return chosen | _measured(best.model, scores, test.X)
