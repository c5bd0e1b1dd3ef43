"""Fits each candidate to each fold, and once more to all of the data."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from harcore.comparison.candidates import Candidate, Neural
from harcore.comparison.costs import spread_over
from harcore.evaluation.fold_scores import FoldScores, confusion_of
from harcore.evaluation.protocols import Partition
from harcore.evaluation.tuning import Settings
from harcore.evaluation.workers import Workers
from harcore.training.calibration import record_agreement
from harcore.training.feature_matrix import FeatureMatrix


@dataclass(frozen=True, eq=False)
class Result:
    """`typical` is some of what the model takes: raw windows, or a table's rows."""

    candidate: Candidate
    precision: str
    model: Any
    settings: Settings
    scores: FoldScores
    agreement: float
    typical: NDArray[Any]

    @property
    def name(self) -> str:
        return f"{self.candidate.name} {self.precision}"

    @property
    def is_network(self) -> bool:
        return isinstance(self.candidate, Neural)


@dataclass(frozen=True, eq=False)
class _Parcel:
    """joblib sends an argument to a cluster only once if it says that it is large."""

    matrix: FeatureMatrix

    def __sizeof__(self) -> int:
        return self.matrix.X.nbytes


def run_heats(
    heats: Sequence[tuple[Candidate, FeatureMatrix, list[Partition]]], workers: Workers
) -> tuple[list[Result], dict[str, str]]:
    """A result for each precision of each candidate, and why any could not be fitted."""
    parcels = {matrix: _Parcel(matrix) for _, matrix, _ in heats}
    tasks = [
        partial(_heat, candidate, parcels[matrix], partition)
        for candidate, matrix, partitions in heats
        for partition in (*partitions, None)
    ]
    outcomes = iter(workers.run("Fitting", tasks))
    results, skipped = [], {}
    for candidate, matrix, partitions in heats:
        *folds, final = own = [next(outcomes) for _ in range(len(partitions) + 1)]
        if errors := [outcome for outcome in own if isinstance(outcome, str)]:
            skipped[candidate.name] = errors[0]
            continue
        settings, models = final
        typical = spread_over(matrix.X if matrix.windows is None else matrix.windows)
        for precision, model in models.items():
            confusions, agreeing = zip(*(fold[precision] for fold in folds), strict=True)
            scores = FoldScores(np.array(confusions))
            agreement = float(sum(agreeing) / scores.confusions.sum())
            if precision != "float32":
                record_agreement(model, agreement)
            results.append(
                Result(candidate, precision, model, settings, scores, agreement, typical)
            )
    if not results:
        name, error = next(iter(skipped.items()))
        raise ValueError(f"No model could be fitted. {name}: {error}")
    return results, skipped


def _heat(candidate: Candidate, parcel: _Parcel, partition: Partition | None) -> Any:
    """Each precision's confusion matrix and count of labels that agree with float32's.

    With no partition it is the settings and the models. A refusal gives its message.
    """
    matrix = parcel.matrix
    try:
        if partition is None:
            return candidate.fit(matrix, np.arange(len(matrix.y)))
        models = candidate.fit(matrix, partition.train)[1]
    except (ValueError, TypeError) as error:
        return str(error)
    classes = np.unique(matrix.y)
    labels = {
        precision: model.predict(matrix.as_seen_by(model, partition.test))
        for precision, model in models.items()
    }
    return {
        precision: (
            confusion_of(classes, matrix.y[partition.test], predicted),
            int((predicted == labels["float32"]).sum()),
        )
        for precision, predicted in labels.items()
    }
