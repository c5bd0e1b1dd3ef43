"""The bounded kNN as a classifier for river. Only importing this module imports river."""

from collections.abc import Hashable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from harcore._base.arguments import one_of, seed_from
from harcore._base.extras import require
from harcore.data.arrays import Floats
from harcore.pipeline.knn_settings import SCHEMES, KnnSettings, knn_spec
from harcore.pipeline.learner import Learner
from harcore.pipeline.model_spec import ModelSpec
from harcore.pipeline.stages.knn import KnnState

require("river")

from river import base  # noqa: E402

__all__ = ["BoundedKNN"]

Features = Mapping[Hashable, Any]


class BoundedKNN(base.Classifier):
    """`harcore.BoundedKNN` for dicts of features, and labels of any hashable type.

    As in river's own distances, a feature that a row lacks is zero. New ones may come at any time.

    Args:
        capacity: The most rows that it ever stores.
        k: Neighbours that vote.
        scheme: How a full store takes a new row, as for `harcore.BoundedKNN`.
        metric: "euclidean" or "manhattan".
        weights: How the votes count, as for `harcore.BoundedKNN`.
        seed: Seeds the scheme.

    Raises:
        ValueError: A parameter is not valid.

    Examples:
        >>> knn = BoundedKNN(capacity=100, k=1)
        >>> knn.learn_one({"x": 0, "y": 0}, "sit")
        >>> knn.learn_one({"x": 5, "y": 5}, "run")
        >>> knn.predict_proba_one({"y": 4, "x": 6})
        {'sit': 0.0, 'run': 1.0}
    """

    def __init__(
        self,
        capacity: int = 1000,
        k: int = 3,
        scheme: str = "adaptive",
        metric: str = "euclidean",
        weights: str = "uniform",
        seed: int | None = 0,
    ) -> None:
        self.capacity = capacity
        self.k = k
        self.scheme = one_of("scheme", scheme, SCHEMES)
        self.metric = metric
        self.weights = weights
        self.seed = seed
        self._settings = KnnSettings(capacity, k, scheme, metric, weights)
        self._names: list[Hashable] = []
        self._known: frozenset[Hashable] = frozenset()
        self._codes: dict[Hashable, int] = {}
        self._labels: list[Any] = []
        self._learner: Learner | None = None

    @property
    def _multiclass(self) -> bool:
        return True

    def learn_one(self, x: Features, y: Any) -> None:
        """Learns one row. Straight after predicting it, that needs no search.

        Args:
            x: Its features, by name.
            y: Its label, which may be a new class.

        Raises:
            ValueError: A value is not a finite number. Nothing then changes.
        """
        learner, names = self._learner, self._names
        if learner is None or not x.keys() <= self._known:
            # Sorted, so that the order of a dict changes no rounding.
            names = names + sorted(x.keys() - self._known, key=repr)
            learner = self._widened(max(len(names), 1))
        code = self._codes.get(y, len(self._labels))
        learner.learn_one(_row(x, names), code)
        if learner is not self._learner:
            self._learner, self._names, self._known = learner, names, frozenset(names)
        if code == len(self._labels):
            self._codes[y] = code
            self._labels.append(y)

    def predict_one(self, x: Features, **_: Any) -> Any:
        """Classifies one row.

        Args:
            x: Its features, by name. Any that were never learned are ignored.

        Returns:
            Its label, or None if nothing has been learned.

        Raises:
            ValueError: A value is not a finite number.
        """
        if self._learner is None:
            return None
        return self._labels[self._learner.predict_one(_row(x, self._names))]

    def predict_proba_one(self, x: Features, **_: Any) -> dict[Any, float]:
        """Counts the votes for one row.

        Args:
            x: As for `predict_one`.

        Returns:
            The share of the vote of each class that it has met.

        Raises:
            ValueError: A value is not a finite number.
        """
        if self._learner is None:
            return {}
        shares = self._learner._vote_shares(_row(x, self._names)[None])[0]
        return dict(zip(self._labels, shares.tolist(), strict=True))

    def _widened(self, features: int) -> Learner:
        """A copy of the store whose rows end in more zeros."""
        knn = knn_spec(self._settings, features)
        if self._learner is None:
            return Learner(ModelSpec(knn), seed=seed_from(self.seed))
        spec = self._learner._spec()
        state = spec[KnnState]
        rows = np.pad(state.rows, ((0, 0), (0, features - state.knn.features)))
        return self._learner._rebuilt(spec.with_(knn, replace(state, knn=knn, rows=rows)))


def _row(x: Features, names: list[Hashable]) -> Floats:
    try:
        return np.array([float(x.get(name, 0)) for name in names] or [0.0])
    except (TypeError, ValueError) as error:
        raise ValueError(
            f"Every feature must be a number ({error}). Put an encoder or an imputer first."
        ) from None
