"""The kNN among the families: its preset, its sizes, and the estimators that convert to it."""

import sys
from collections.abc import Iterator
from typing import Any

import numpy as np
from sklearn.neighbors import KNeighborsClassifier

from harcore._core import TieRule
from harcore.classifiers.converter import Converter
from harcore.classifiers.family import Family, Size
from harcore.classifiers.knn.converter import KnnConverter
from harcore.classifiers.knn.estimator import BoundedKNN
from harcore.classifiers.knn.store import KnnRecipe
from harcore.classifiers.preprocessing import Preprocessing, reals, refuse
from harcore.data.arrays import narrowing_damage

_METRICS = {
    "euclidean": "euclidean",
    "l2": "euclidean",
    "manhattan": "manhattan",
    "cityblock": "manhattan",
    "l1": "manhattan",
}
_ROWS_TO_CHECK = 1000


class _NeighboursConverter(KnnConverter):
    def __init__(self, knn: Any, before: Preprocessing) -> None:
        metric = _METRICS.get(knn.effective_metric_)
        if metric is None or knn.effective_metric_params_.get("w") is not None:
            raise refuse(
                knn, f"its metric is {knn.effective_metric_!r}, not plain Euclidean or Manhattan"
            )
        if callable(knn.weights) or knn.outputs_2d_:
            raise refuse(knn, "it has a function for its weights, or predicts several outputs")
        # scikit-learn keeps the training data only in private attributes.
        self.knn, self.rows = knn, reals(knn._fit_X)
        self.centre, affine = np.zeros(1), before.affine
        if narrowing_damage(self.rows) is not None:
            self.centre = np.median(self.rows, axis=0)
            affine = affine.then_scale(self.centre, 1.0)
        self.bounded = BoundedKNN(
            len(self.rows), knn.n_neighbors, metric=metric, weights=knn.weights or "uniform"
        ).fit(self.rows - self.centre, knn.classes_[knn._y])
        super().__init__(self.bounded._learner, affine, type(knn).__name__, TieRule.LOWEST_LABEL)

    def share_lost_to_ties(self) -> float:
        k = self.knn.n_neighbors
        if len(self.rows) <= k:
            return 0.0
        rows = self.rows[:: len(self.rows) // _ROWS_TO_CHECK + 1]
        distances = self.bounded.kneighbors(rows - self.centre, k + 1)[0]
        tied = rows[np.isclose(distances[:, -2], distances[:, -1], rtol=1e-6, atol=0)]
        if len(tied) == 0:
            return 0.0
        ours = self.bounded._learner._rebuilt(self.store).predict(tied - self.centre)
        return float(np.sum(ours != self.knn.predict(tied)) / len(rows))


def _convert_bounded(knn: BoundedKNN, before: Preprocessing) -> Converter:
    return KnnConverter(knn._learner, before.affine)


def _sizes(rows: int, features: int) -> Iterator[Size]:
    for capacity in (50, 200, 1000):
        description = f"{capacity:,} stored rows; keeps learning"
        grid = {"k": [None, 1, 3, 9]}
        yield Size(capacity, description, {"capacity": capacity}, grid, most_rows=sys.maxsize)


FAMILY = Family(
    KnnRecipe, _sizes, {KNeighborsClassifier: _NeighboursConverter, BoundedKNN: _convert_bounded}
)
