"""A classifier's scores over folds, and whether two classifiers' differ."""

from collections.abc import Iterable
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
    """One model's scores in each fold of a cross-validation.

    A `metric` is "accuracy", "f1", "precision" or "recall", and any other raises ValueError. The
    last three are macro scores: means over the classes that the fold's test side has. All are
    shares, from 0 to 1.

    Attributes:
        confusions: Counts of windows, by fold, true class and predicted class.

    Examples:
        >>> scores = FoldScores(np.array([[[9, 1], [1, 9]], [[7, 3], [3, 7]]]))
        >>> scores.per_fold("accuracy").tolist(), scores.mean("accuracy")
        ([0.9, 0.7], 0.8)
    """

    confusions: Counts

    def per_fold(self, metric: str) -> NDArray[np.float64]:
        """Returns `metric` in each fold."""
        true = self.confusions.sum(axis=2)
        if one_of("metric", metric, METRICS) == "accuracy":
            return np.asarray(self.confusions.trace(axis1=1, axis2=2) / true.sum(axis=1))
        return np.asarray(by_class(self.confusions)[metric].sum(axis=1) / (true > 0).sum(axis=1))

    def mean(self, metric: str) -> float:
        """Returns the mean of `metric` over the folds."""
        return float(self.per_fold(metric).mean())

    def spread(self, metric: str) -> float | None:
        """Returns the standard deviation of `metric` over the folds; None if there is only one."""
        return float(self.per_fold(metric).std(ddof=1)) if len(self.confusions) > 1 else None

    @property
    def confusion(self) -> Counts:
        """Windows by true class (rows) and predicted class (columns), summed over the folds."""
        total: Counts = self.confusions.sum(axis=0)
        return total

    def p_value(self, other: "FoldScores", metric: str = "f1") -> float | None:
        """Tests whether two models differ, by Wilcoxon's two-sided signed-rank test.

        Args:
            other: Another model's scores on the same folds.
            metric: The score that is compared, fold by fold.

        Returns:
            The p-value, or None if there is only one fold.

        Raises:
            ValueError: If the two have different numbers of folds or classes.
        """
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
        """Returns each metric's "mean", "std" and "folds", with "by_class" and "confusion"."""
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


def joined(parts: Iterable[FoldScores]) -> FoldScores:
    """The folds of all of these, in order."""
    return FoldScores(np.concatenate([part.confusions for part in parts]))
