"""The kinds of contestant, and how each is tuned and fitted to one training side."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from statistics import fmean
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.model_selection import ParameterGrid

from harcore.data.arrays import Floats
from harcore.data.labels import rank_in_class
from harcore.data.windows import Indices
from harcore.evaluation.fold_scores import macro_f1
from harcore.evaluation.protocols import Partition, validations
from harcore.evaluation.tuning import Grid, Settings, Tuner, best_of, fitted
from harcore.evaluation.workers import Workers
from harcore.pipeline.model import Model
from harcore.training.feature_matrix import FeatureMatrix
from harcore.training.recipe import Recipe


@dataclass(frozen=True, kw_only=True)
class Candidate(ABC):
    """One family at one size.

    Attributes:
        grid: The settings among which each training side chooses.
        validations: How many of three folds of the training side score those settings.
    """

    name: str
    family: str
    description: str
    classifier: Any
    precisions: Sequence[str]
    seed: int
    grid: Grid = field(default_factory=dict)
    validations: int = 1

    @abstractmethod
    def fit(self, matrix: FeatureMatrix, rows: Indices) -> tuple[Settings, dict[str, Any]]:
        """The settings chosen, and a model in each precision, from these rows alone."""

    def _validations(self, matrix: FeatureMatrix, rows: Indices) -> list[Partition]:
        return validations(matrix.index, rows)[: self.validations] if self.grid else []

    def _tuner(self, matrix: FeatureMatrix, rows: Indices) -> Tuner | None:
        partitions = self._validations(matrix, rows)
        if not partitions:
            return None
        return Tuner(self.classifier, matrix.X, matrix.y, partitions, Workers())


class Trained(Candidate):
    """Fitted just as `train` would: the bounded kNN's settings, or a user's estimator."""

    def fit(self, matrix: FeatureMatrix, rows: Indices) -> tuple[Settings, dict[str, Any]]:
        def model(classifier: Any, rows: Indices, precision: str = "float32") -> Model:
            return Recipe.of(classifier, None, precision, None, self.seed).fit(matrix, rows)

        def score(settings: Settings) -> float:
            voting = replace(self.classifier, **settings)
            return fmean(
                macro_f1(matrix.y[test], store.with_settings(voting).predict(matrix.X[test]))
                for store, test in stores
            )

        # The grid changes only how a store votes, so one store serves all of it.
        partitions = self._validations(matrix, rows)
        stores = [(model(self.classifier, part.train), part.test) for part in partitions]
        settings = max(ParameterGrid(self.grid), key=score) if stores else {}
        chosen = replace(self.classifier, **settings) if settings else self.classifier
        return settings, {name: model(chosen, rows, name) for name in self.precisions}


class _AlreadyFitted(Recipe):
    """Does the rest of what `train` does to an estimator."""

    def _fit_estimator(self, X: Floats, y: Any, *, impute: bool) -> Any:
        return self.classifier


@dataclass(frozen=True, kw_only=True)
class Compiled(Candidate):
    """A pipeline that is fitted once, to at most `most_rows`, and converted to each precision."""

    most_rows: int

    def fit(self, matrix: FeatureMatrix, rows: Indices) -> tuple[Settings, dict[str, Any]]:
        rows = self._thinned(matrix, rows)
        tuner = self._tuner(matrix, rows)
        settings = best_of(tuner.grid(self.grid)).settings if tuner else {}
        pipeline = fitted(self.classifier, settings, matrix.X[rows], matrix.y[rows])
        models = {
            name: _AlreadyFitted.of(pipeline, None, name, None, self.seed).fit(matrix, rows)
            for name in self.precisions
        }
        return {name.rpartition("__")[2]: value for name, value in settings.items()}, models

    def _thinned(self, matrix: FeatureMatrix, rows: Indices) -> Indices:
        """Spaced evenly in time within each class. Rare classes keep all of their rows."""
        if len(rows) <= self.most_rows:
            return rows
        classes = matrix.index.classes[rows]
        sizes = np.sort(np.unique(classes, return_counts=True)[1])
        shares = (self.most_rows - np.cumsum(sizes) + sizes) // np.arange(len(sizes), 0, -1)
        most = max(int(shares.max()), 1)
        rank, total = rank_in_class(classes)
        kept: Indices = rows[rank * most % total < most]
        return kept


@dataclass(frozen=True, kw_only=True)
class Neural(Candidate):
    """A network on raw windows, always in float32. A grid gets `trials` of Bayesian search."""

    trials: int = 0

    def fit(self, matrix: FeatureMatrix, rows: Indices) -> tuple[Settings, dict[str, Any]]:
        tuner, settings = self._tuner(matrix, rows), {}
        if tuner:
            settings = best_of(tuner.bayesian(self.grid, self.trials, None, self.seed)).settings
        network = clone(self.classifier).set_params(**settings)
        network.fit(matrix.X[rows], matrix.y[rows], matrix.layout)
        return settings, {"float32": network.network_}
