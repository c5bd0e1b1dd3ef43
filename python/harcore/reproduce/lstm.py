"""El Ghazi and Aknin's (2023) tuned LSTM, scored their way and on people it has not met."""

from dataclasses import asdict
from functools import partial
from itertools import product
from typing import Any

import numpy as np
from numpy.typing import NDArray

from harcore._base.arguments import whole_number
from harcore._base.extras import require
from harcore._base.files import PathLike
from harcore.data.recordings import Recordings
from harcore.data.window_index import WindowIndex
from harcore.data.windows import Windows
from harcore.datasets.pamap2 import PROTOCOL_ACTIVITIES, load_pamap2
from harcore.deep.estimators import DeepLSTM
from harcore.deep.search import check_timeout
from harcore.evaluation.fold_scores import Counts, FoldScores, confusion_of
from harcore.evaluation.grids import GRIDS
from harcore.evaluation.protocols import Partition, Protocol, require_trainable, validations
from harcore.evaluation.tuning import Trial, Tuner, best_of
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
    X, y, index = np.asarray(windows.X), windows.y, WindowIndex.of_windows(recordings, windows)
    (share,) = Protocol("holdout", seed=seed).partitions(index)[1]
    divided = {protocol.name: protocol.partitions(index, share.train) for protocol in protocols}
    for kind, partitions in divided.values():
        require_trainable(index, kind, partitions)

    grid = GRIDS[DeepLSTM.family]
    settings = {name: DeepLSTM().get_params()[name] for name in grid}
    found: list[Trial] = []
    if trials:
        validation = [part.within(share.test) for part in validations(index, share.test)[:1]]
        if not validation:
            raise ValueError("The search's 30% of the data is too little to tune on. Use trials=0.")
        network = DeepLSTM(epochs=search_epochs, random_state=seed)
        tuner = Tuner(network, X[share.test], y[share.test], validation, workers)
        found = tuner.bayesian(grid, trials, timeout, seed)
        settings = settings if paper_settings else best_of(found).settings

    variants = list(product(divided, (True, False)))
    tasks = [
        partial(
            _fold, dict(settings, batch_norm=norm, epochs=epochs, random_state=seed), X, y, part
        )
        for name, norm in variants
        for part in divided[name][1]
    ]
    results = iter(workers.run("Training folds", tasks))
    runs, scores = [], {}
    for name, norm in variants:
        kind, partitions = divided[name]
        confusions, losses = zip(*(next(results) for _ in partitions), strict=True)
        scores[name, norm] = FoldScores(np.array(confusions))
        clear = sum(len(index.clear_of(part.test, part.train)) for part in partitions)
        run = {
            "protocol": name,
            "held_out": kind,
            "batch_norm": norm,
            "overlapping_training": 1 - clear / len(share.train),
            "loss_curve": np.mean(losses, axis=0).tolist(),
        }
        runs.append(run | scores[name, norm].to_dict())
    return {
        "window_shape": list(X.shape[1:]),
        "classes": classes.tolist(),
        "windows": {"search": len(share.test), "folds": len(share.train)},
        "search": {"epochs": search_epochs, "trials": [asdict(trial) for trial in found]},
        "settings": settings | {"epochs": epochs},
        "runs": runs,
        "batch_norm_p": {
            name: scores[name, True].p_value(scores[name, False], "accuracy") for name in divided
        },
        "paper": PUBLISHED,
    }


def _fold(
    settings: dict[str, Any], X: NDArray[np.float32], y: NDArray[Any], partition: Partition
) -> tuple[Counts, list[float]]:
    network = DeepLSTM(**settings).fit(X[partition.train], y[partition.train])
    predicted = network.predict(X[partition.test])
    return confusion_of(np.unique(y), y[partition.test], predicted), network.loss_curve_
