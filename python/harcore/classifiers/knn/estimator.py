"""The bounded kNN as a scikit-learn classifier."""

import copy
import warnings
from collections.abc import Callable
from functools import cached_property
from typing import Any, Self, TypeVar

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.exceptions import DataConversionWarning, NotFittedError

from harcore._base.arguments import one_of, seed_from
from harcore._base.locks import fork_safe_lock
from harcore.classifiers.knn import store
from harcore.data.arrays import Floats, as_floats, as_rows, column_names, narrowing_damage
from harcore.data.labels import label_array
from harcore.pipeline.knn_settings import LSH, SCHEMES, KnnSettings, knn_spec
from harcore.pipeline.learner import Learner
from harcore.pipeline.model_spec import ModelSpec

_Result = TypeVar("_Result")

_SETTINGS = ("capacity", "k", "scheme", "metric", "weights", "index")

#: Stops two threads from each starting a store for the same estimator, and one being lost.
_FIRST_LEARNING = fork_safe_lock()


class BoundedKNN(ClassifierMixin, BaseEstimator):
    """A k-nearest-neighbours classifier that keeps learning in fixed memory.

    Args:
        capacity: The most rows that it ever stores.
        k: Neighbours that vote.
        scheme: How a full store takes a new row: "adaptive", "fifo", "ss1" to "ss8", "paw",
            "paw-adwin", or "sam" for drifting streams, which always weighs by distance.
        metric: "euclidean" or "manhattan".
        weights: "uniform"; "distance", for 1 / distance; or "personal", for 1 / distance^4 and
            four times that for rows learned since `fit`.
        prototypes: How `fit` reduces more rows than `capacity`. "sample" is a stratified draw, and
            "cluster" takes k-means centres of each class.
        index: None for an exact search, or an `LSH`.
        random_state: Seeds the prototypes, the schemes and the index.
        n_jobs: Threads for batch prediction; -1 is every core. Learning is sequential.

    Examples:
        >>> knn = BoundedKNN(capacity=100, k=1).fit([[0, 0], [5, 5]], ["sit", "run"])
        >>> knn.learn_one([0, 9], "row")
        >>> knn.predict_one([1, 8])
        'row'
    """

    def __init__(
        self,
        capacity: int = 1000,
        k: int = 3,
        scheme: str = "adaptive",
        metric: str = "euclidean",
        weights: str = "uniform",
        prototypes: str = "sample",
        index: LSH | None = None,
        random_state: Any = 0,
        n_jobs: int | None = 1,
    ) -> None:
        self.capacity = capacity
        self.k = k
        self.scheme = scheme
        self.metric = metric
        self.weights = weights
        self.prototypes = prototypes
        self.index = index
        self.random_state = random_state
        self.n_jobs = n_jobs

    def _recipe(self) -> store.KnnRecipe:
        """The parameters, checked."""
        own = {name: getattr(self, name) for name in _SETTINGS}
        one_of("scheme", self.scheme, SCHEMES)
        KnnSettings(**own)  # A recipe would take None for a default.
        return store.KnnRecipe(**own, prototypes=self.prototypes, projection=0)

    def fit(self, X: Any, y: Any) -> Self:
        """Forgets everything, and stores these rows or prototypes of them.

        Args:
            X: Rows of shape (rows, features).
            y: Their labels: text or whole numbers.

        Returns:
            The estimator.

        Raises:
            ValueError: A parameter, a row or a label is not valid. Nothing then changes.
        """
        seed = seed_from(self.random_state)
        learner, rows = self._new_learner(X, seed)
        self._learner = store.filled(learner, rows, _as_targets(y), self._recipe(), seed)
        self.__dict__.pop("_outdated", None)
        return self

    def partial_fit(self, X: Any, y: Any, classes: Any = None) -> Self:
        """Learns each row in turn.

        Args:
            X: Rows of shape (rows, features).
            y: Their labels: text or whole numbers.
            classes: More labels to make room for. None is needed: a class may arrive at any time.

        Returns:
            The estimator.

        Raises:
            ValueError: A parameter, a row or a label is not valid. Nothing then changes.
        """
        targets = _as_targets(y)
        self._learn(X, lambda learner: learner.learn(X, targets, classes))
        return self

    def prequential(self, X: Any, y: Any) -> NDArray[Any]:
        """Predicts each row and then learns it.

        Args:
            X: Rows of shape (rows, features).
            y: Their labels: text or whole numbers.

        Returns:
            The predictions. If the store began empty, the first is masked.

        Raises:
            ValueError: A parameter, a row or a label is not valid. Nothing then changes.
        """
        targets = _as_targets(y)
        return self._learn(X, lambda learner: learner.prequential(X, targets))

    def learn_one(self, x: Any, y: Any) -> None:
        """Learns one row. Straight after `predict_one(x)` it needs no search.

        Args:
            x: The row's features.
            y: Its label, which may be a new class.

        Raises:
            ValueError: A parameter, a row or a label is not valid. Nothing then changes.
        """
        try:
            learner = self._learner
        except NotFittedError:
            learner = None
        if learner is not None:
            return learner.learn_one(x, y)
        row = np.atleast_2d(as_floats(x, "x"))
        return self._learn(row, lambda new: new.learn_one(x, y), names=column_names(x))

    def predict_one(self, x: Any) -> Any:
        """Classifies one row, with the least overhead.

        Args:
            x: The row's features.

        Returns:
            Its label.

        Raises:
            NotFittedError: The store is empty.
            ValueError: The shape is wrong, or a value is not finite.
        """
        return self._learner.predict_one(x)

    def predict(self, X: Any, *, n_jobs: int | None = None) -> NDArray[Any]:
        """Classifies rows.

        Args:
            X: Rows of shape (rows, features).
            n_jobs: Threads for this call, in place of the estimator's.

        Returns:
            A label for each row.

        Raises:
            NotFittedError: The store is empty.
            ValueError: The shape is wrong, or a value is not finite.
        """
        return self._learner.predict(X, n_jobs=self._jobs(n_jobs))

    def predict_proba(self, X: Any, *, n_jobs: int | None = None) -> NDArray[np.float64]:
        """Counts the votes for rows.

        Args:
            X: Rows of shape (rows, features).
            n_jobs: Threads for this call, in place of the estimator's.

        Returns:
            Each class's share of each row's vote, in the order of `classes_`.

        Raises:
            NotFittedError: The store is empty.
            ValueError: The shape is wrong, or a value is not finite.
        """
        return self._learner._vote_shares(X, n_jobs=self._jobs(n_jobs))

    def kneighbors(
        self,
        X: Any,
        n_neighbors: int | None = None,
        return_distance: bool = True,
        *,
        n_jobs: int | None = None,
    ) -> Any:
        """Finds the stored rows that are nearest to each row.

        Args:
            X: Rows of shape (rows, features).
            n_neighbors: How many to find: by default k.
            return_distance: Whether to give their distances too.
            n_jobs: Threads for this call, in place of the estimator's.

        Returns:
            Their distances, nearest first, and their row numbers in `stored()`; or only those.

        Raises:
            NotFittedError: The store is empty.
            ValueError: The shape is wrong, or a value is not finite.
        """
        found = self._learner.kneighbors(X, n_neighbors, n_jobs=self._jobs(n_jobs))
        return found if return_distance else found[1]

    def stored(self) -> tuple[NDArray[np.float32], NDArray[Any]]:
        """Returns a copy of the stored rows, and their labels."""
        return self._learner.stored()

    def index_quality(self, X: Any) -> tuple[float, float]:
        """Measures the index against the exact search.

        Args:
            X: Typical rows to search for.

        Returns:
            The share of their true neighbours that it finds, and of the store that it searches.

        Raises:
            ValueError: There is no index.
        """
        return store.index_quality(self._learner, X)

    @property
    def index_(self) -> LSH | None:
        """The index in use, with any settings that `recall` chose."""
        assert self._learner.settings is not None
        return self._learner.settings.index

    @property
    def classes_(self) -> NDArray[Any]:
        """Every label met so far, sorted."""
        return self._learner.classes_

    @property
    def n_features_in_(self) -> int:
        """How many features a row has."""
        return self._learner.n_features_in_

    @property
    def feature_names_in_(self) -> NDArray[Any]:
        """The features' names, if it was fitted to a DataFrame."""
        if self._learner.feature_names is None:
            raise AttributeError("BoundedKNN was fitted without feature names.")
        return np.array(self._learner.feature_names, dtype=object)

    @property
    def n_stored(self) -> int:
        """How many rows it holds."""
        return self._learner.n_stored

    @property
    def nbytes(self) -> int:
        """The bytes that the portable core needs for this classifier, full or not."""
        return self._learner.nbytes

    @property
    def host_nbytes(self) -> int:
        """The bytes held on this machine, which adds an 8-bit copy of the store for speed."""
        return self._learner.host_nbytes

    def __copy__(self) -> Self:
        """A shallow copy would share the store, and learn for both."""
        return copy.deepcopy(self)

    def __sklearn_is_fitted__(self) -> bool:
        return "_learner" in self.__dict__ or "_outdated" in self.__dict__

    def __setattr__(self, name: str, value: Any) -> None:
        # A changed setting applies to what is already learned, but is checked only on next use,
        # because scikit-learn lets set_params pass through invalid states.
        super().__setattr__(name, value)
        if name in _SETTINGS and "_learner" in self.__dict__:
            self._outdated = self.__dict__.pop("_learner")

    @cached_property
    def _learner(self) -> Learner:
        if "_outdated" not in self.__dict__:
            raise NotFittedError(
                "This BoundedKNN is not fitted yet: its store is empty. "
                "Call fit, partial_fit or learn_one first."
            )
        learner: Learner = store.with_settings(
            self._outdated, self._recipe(), seed_from(self.random_state)
        )
        del self._outdated
        return learner

    def _jobs(self, n_jobs: int | None) -> int | None:
        return self.n_jobs if n_jobs is None else n_jobs

    def _new_learner(
        self, X: Any, seed: int, names: tuple[str, ...] | None = None
    ) -> tuple[Learner, Floats]:
        settings = self._recipe()
        rows = as_rows(X)
        for count, unit in zip(rows.shape, ("sample", "feature"), strict=True):
            if count == 0:
                raise ValueError(
                    f"Found array with 0 {unit}(s) (shape={rows.shape}) while a minimum of 1 is "
                    "required."
                )
        spec = ModelSpec(knn_spec(settings.settings(), rows.shape[1]))
        learner = Learner(spec, feature_names=names or column_names(X), seed=seed)
        _require_narrowing_is_harmless(learner._checked_rows(rows))
        return learner, rows

    def _learn(
        self, X: Any, teach: Callable[[Learner], _Result], names: tuple[str, ...] | None = None
    ) -> _Result:
        if self.__sklearn_is_fitted__():
            return teach(self._learner)
        with _FIRST_LEARNING:
            if self.__sklearn_is_fitted__():
                return teach(self._learner)
            seed = seed_from(self.random_state)
            learner, rows = self._new_learner(X, seed, names)
            if self.index is not None:
                learner = store.with_settings(learner, self._recipe(), seed, rows)
            try:
                return teach(learner)
            finally:
                # A refused call leaves it unfitted; an interrupted one keeps what it learned.
                if learner.n_stored:
                    self._learner = learner


def _as_targets(y: Any) -> NDArray[Any]:
    if y is None:
        raise ValueError("BoundedKNN requires y to be passed, but the target y is None.")
    labels = label_array(y)
    if labels.ndim == 2 and labels.shape[1] == 1:
        message = "A column-vector y was passed when a 1d array was expected. Use y.ravel()."
        warnings.warn(message, DataConversionWarning, stacklevel=3)
        return labels.ravel()
    return labels


def _require_narrowing_is_harmless(rows: Floats) -> None:
    damage = narrowing_damage(rows)
    if damage is not None:
        raise ValueError(
            f"Storing X as float32 would move column {damage[0]} by {damage[1]:.2g}, over a "
            "thousandth of the data's spread. Centre and scale it first, for example with "
            "scikit-learn's StandardScaler."
        )
