"""El Ghazi and Aknin's (2023) tuned LSTM, scored their way and on people it has not met."""

from dataclasses import asdict
from functools import partial
from typing import Any

import numpy as np

from harcore._base.arguments import whole_number
from harcore._base.extras import require
from harcore._base.files import PathLike
from harcore.data.recordings import Recordings
from harcore.data.window_index import WindowIndex
from harcore.data.windows import Windows
from harcore.datasets.pamap2 import PROTOCOL_ACTIVITIES, load_pamap2
from harcore.deep.estimators import DeepLSTM
from harcore.deep.search import check_timeout
from harcore.evaluation.cross_validation import Arrays, Experiment, Fit, cross_validate
from harcore.evaluation.grids import GRIDS
from harcore.evaluation.splits import Protocol, require_trainable, validation_splits
from harcore.evaluation.tuning import Trial, Tuner, best_of, fit_estimator
from harcore.evaluation.workers import Workers

#: Their table 9: PAMAP2, 50 epochs, 10 folds of shuffled windows.
PUBLISHED = {
    "accuracy": {"mean": 0.9771, "std": 0.004},
    "f1": {"mean": 0.96660, "std": None},
    "precision": {"mean": 0.96855, "std": None},
    "recall": {"mean": 0.96549, "std": None},
}


def pamap2_as_published(path: PathLike) -> Recordings:
    """Every valid channel, interpolated, with only the protocol's twelve activities labelled."""
    recordings = load_pamap2(path, all_channels=True)
    return recordings.select(labels=[c for c in recordings.classes if c in PROTOCOL_ACTIVITIES])


def cut_windows(recordings: Recordings) -> Windows:
    """One second each, overlapping by half."""
    return recordings.windows(max(round(recordings.rate), 2))


def reproduce_lstm(
    recordings: Recordings,
    workers: Workers,
    *,
    epochs: int = 50,
    folds: int = 10,
    trials: int = 10,
    search_epochs: int | None = None,
    timeout: float | None = None,
    paper_settings: bool = False,
    seed: int = 0,
) -> dict[str, Any]:
    """Searches on 30% of the subjects, and cross-validates on the windows of the others.

    The folds are shuffled and by subject, with batch normalisation and without. They use the best
    settings found, or the paper's with `paper_settings` or no trials.

    Args:
        recordings: Labelled recordings, such as `pamap2_as_published` gives.
        workers: Where the fits run.
        epochs: Passes over the training windows in each fold.
        folds: The most folds of each protocol.
        trials: Trials of Bayesian search; 0 skips it.
        search_epochs: Passes in each trial: by default `epochs`.
        timeout: Seconds of search after which no trial begins.
        paper_settings: Scores the paper's settings, whatever the search finds.
        seed: Seeds the splits, the search and the networks.

    Returns:
        What `harcore reproduce lstm --json` prints.

    Raises:
        ValueError: If an argument is invalid, or the data is too little to split.
    """
    require("torch", "onnx", "onnxruntime", "optuna")
    whole_number("epochs", epochs, 1, 10**6)
    search_epochs = epochs if search_epochs is None else search_epochs
    whole_number("search_epochs", search_epochs, 1, 10**6)
    whole_number("trials", trials, 0, 10**6)
    check_timeout(timeout)
    protocols = [Protocol(name, folds, seed) for name in ("shuffled", "subject")]
    windows = cut_windows(recordings)
    classes = np.unique([] if windows.y is None else windows.y)
    if windows.y is None or len(classes) < 2:
        raise ValueError(
            f"The {len(windows):,} windows have only the activities {classes.tolist()}, and two "
            "are needed. Give the whole dataset."
        )
    data = Arrays(np.asarray(windows.X), windows.y)
    index = WindowIndex.of_windows(recordings, windows)
    (holdout,) = Protocol("holdout", seed=seed).splits(index)
    search_rows, fold_rows = holdout.test, holdout.train
    splits = {p.name: require_trainable(index, p.splits(index, fold_rows)) for p in protocols}

    grid = GRIDS[DeepLSTM.family]
    settings = {name: DeepLSTM().get_params()[name] for name in grid}
    found: list[Trial] = []
    if trials:
        validation = validation_splits(index, search_rows)[:1]
        if not validation:
            raise ValueError("The search's 30% of the data is too little to tune on. Use trials=0.")
        network = DeepLSTM(epochs=search_epochs, random_state=seed)
        found = Tuner(network, data, validation, workers).bayesian(grid, trials, timeout, seed)
        settings = settings if paper_settings else best_of(found).settings

    network = DeepLSTM(**settings, epochs=epochs, random_state=seed)
    experiments = {
        (name, norm): Experiment(
            partial(fit_estimator, network, {"batch_norm": norm}), data, own, _loss_curve
        )
        for name, own in splits.items()
        for norm in (True, False)
    }
    outcomes = cross_validate("Training folds", list(experiments.values()), workers)
    runs, scores = [], {}
    for (name, norm), outcome in zip(experiments, outcomes, strict=True):
        scores[name, norm] = outcome.scores["estimator"]
        clear = sum(len(index.clear_of(split.test, split.train)) for split in splits[name])
        run = {
            "protocol": name,
            "held_out": splits[name][0].held_out,
            "batch_norm": norm,
            "overlapping_training": 1 - clear / len(fold_rows),
            "loss_curve": np.mean(outcome.follow_ups, axis=0).tolist(),
        }
        runs.append(run | scores[name, norm].by_fold())
    return {
        "window_shape": list(data.X.shape[1:]),
        "classes": classes.tolist(),
        "windows": {"search": len(search_rows), "folds": len(fold_rows)},
        "search": {"epochs": search_epochs, "trials": [asdict(trial) for trial in found]},
        "settings": settings | {"epochs": epochs},
        "runs": runs,
        "batch_norm_p": {
            name: scores[name, True].p_value(scores[name, False], "accuracy") for name in splits
        },
        "paper": PUBLISHED,
    }


def _loss_curve(fit: Fit, *_: object) -> Any:
    return fit.models["estimator"].loss_curve_
