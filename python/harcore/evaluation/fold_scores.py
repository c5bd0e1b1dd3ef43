"""A classifier's scores over folds, and whether two classifiers' differ."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from harcore._base.arguments import one_of

Counts = NDArray[np.int64]
METRICS = ("accuracy", "f1", "precision", "recall")


def confusion_of(classes: NDArray[Any], y: NDArray[Any], predicted: NDArray[Any]) -> Counts:
    """A row for each true class and a column for each predicted one. `classes` is sorted."""
    count = len(classes)
    cells = classes.searchsorted(y) * count + classes.searchsorted(predicted)
    return np.bincount(cells, minlength=count * count).reshape(count, count)


def by_class(confusion: Counts) -> dict[str, NDArray[np.float64]]:
    """Precision, recall and F1. Any axes before the last two are kept, and 0 of 0 is 0."""
    right = confusion.diagonal(axis1=-2, axis2=-1)
    true, predicted = confusion.sum(axis=-1), confusion.sum(axis=-2)
    return {
        "precision": right / np.maximum(predicted, 1),
        "recall": right / np.maximum(true, 1),
        "f1": 2 * right / np.maximum(true + predicted, 1),
    }


@dataclass(frozen=True, eq=False)
class FoldScores:
    """`confusions` has a matrix for each fold. A score is the mean over the folds."""

    confusions: Counts

    def per_fold(self, metric: str) -> NDArray[np.float64]:
        """F1, precision and recall are means over the classes that the fold's test side has."""
        true = self.confusions.sum(axis=2)
        if one_of("metric", metric, METRICS) == "accuracy":
            return np.asarray(self.confusions.trace(axis1=1, axis2=2) / true.sum(axis=1))
        return np.asarray(by_class(self.confusions)[metric].sum(axis=1) / (true > 0).sum(axis=1))

    def mean(self, metric: str) -> float:
        return float(self.per_fold(metric).mean())

    def spread(self, metric: str) -> float | None:
        """The standard deviation over the folds; None if there is only one."""
        return float(self.per_fold(metric).std(ddof=1)) if len(self.confusions) > 1 else None

    @property
    def confusion(self) -> Counts:
        """Summed over the folds."""
        total: Counts = self.confusions.sum(axis=0)
        return total

    def p_value(self, other: "FoldScores", metric: str = "f1") -> float | None:
        """Wilcoxon's two-sided signed-rank test over the same folds; None if there is only one."""
        from scipy.stats import wilcoxon

        if self.confusions.shape != other.confusions.shape:
            raise ValueError("The test pairs folds, so both must be scored on the same ones.")
        if len(self.confusions) < 2:
            return None
        # Rounding makes differences that are equal on paper tie, as the test expects.
        differences = np.round(self.per_fold(metric) - other.per_fold(metric), 12)
        differences = differences[differences != 0]
        if len(differences) < 2:
            return 1.0
        return float(wilcoxon(differences).pvalue)

    def to_dict(self) -> dict[str, Any]:
        summary: dict[str, Any] = {
            name: {
                "mean": self.mean(name),
                "std": self.spread(name),
                "folds": self.per_fold(name).tolist(),
            }
            for name in METRICS
        }
        classes = {name: values.tolist() for name, values in by_class(self.confusion).items()}
        return summary | {"by_class": classes, "confusion": self.confusion.tolist()}


def macro_f1(y: NDArray[Any], predicted: NDArray[Any]) -> float:
    return FoldScores(confusion_of(np.union1d(y, predicted), y, predicted)[None]).mean("f1")
