"""The kinds of candidate, and how each is tuned and fitted to one training side."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.model_selection import ParameterGrid

from harcore.classifiers.knn.store import with_settings
from harcore.data.labels import rank_in_class
from harcore.data.windows import Indices
from harcore.evaluation.cross_validation import Arrays, Experiment, Fit, cross_validate
from harcore.evaluation.splits import Split, validation_splits
from harcore.evaluation.tuning import Grid, Tuner, best_of
from harcore.evaluation.workers import Workers
from harcore.training.feature_matrix import FeatureMatrix
from harcore.training.recipe import Recipe


@dataclass(frozen=True, eq=False, kw_only=True)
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
    def fit(self, matrix: FeatureMatrix, rows: Indices) -> Fit:
        """The settings chosen, and a model in each precision, from these rows alone."""

    def _validations(self, matrix: FeatureMatrix, rows: Indices) -> list[Split]:
        return validation_splits(matrix.index, rows)[: self.validations] if self.grid else []

    def _tuner(self, matrix: FeatureMatrix, rows: Indices) -> Tuner | None:
        splits = self._validations(matrix, rows)
        return Tuner(self.classifier, Arrays(matrix.X, matrix.y), splits) if splits else None


class Trained(Candidate):
    """Fitted just as `train` would: the bounded kNN's settings, or a user's estimator."""

    def fit(self, matrix: FeatureMatrix, rows: Indices) -> Fit:
        settings, points = {}, list(ParameterGrid(self.grid))
        if splits := self._validations(matrix, rows):
            voting = Experiment(partial(self._votings, points), matrix, splits)
            scores = cross_validate("Tuning", [voting], Workers())[0].scores
            settings = points[max(scores, key=lambda point: scores[point].mean("f1"))]
        chosen = replace(self.classifier, **settings) if settings else self.classifier
        return Fit(
            {
                p: Recipe.of(chosen, precision=p, random_state=self.seed).fit(matrix, rows)
                for p in self.precisions
            },
            settings,
        )

    def _votings(self, points: list[Any], matrix: FeatureMatrix, rows: Indices) -> Fit:
        """The grid changes only how a store votes, so one store serves all of it."""
        store = Recipe(self.classifier, seed=self.seed).fit(matrix, rows)
        return Fit(
            dict(enumerate(with_settings(store, replace(self.classifier, **p)) for p in points))
        )


@dataclass(frozen=True, eq=False, kw_only=True)
class Compiled(Candidate):
    """A pipeline that is fitted once, to at most `most_rows`, and converted to each precision."""

    most_rows: int

    def fit(self, matrix: FeatureMatrix, rows: Indices) -> Fit:
        rows = self._thinned(matrix, rows)
        tuner = self._tuner(matrix, rows)
        settings = best_of(tuner.grid(self.grid)).settings if tuner else {}
        pipeline = clone(self.classifier).set_params(**settings)
        models = {
            name: Recipe.of(pipeline, precision=name, random_state=self.seed).fit(matrix, rows)
            for name in self.precisions
        }
        return Fit(models, {name.rpartition("__")[2]: value for name, value in settings.items()})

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


@dataclass(frozen=True, eq=False, kw_only=True)
class Neural(Candidate):
    """A network on raw windows, always in float32. A grid gets `trials` of Bayesian search."""

    trials: int = 0

    def fit(self, matrix: FeatureMatrix, rows: Indices) -> Fit:
        tuner, settings = self._tuner(matrix, rows), {}
        if tuner:
            settings = best_of(tuner.bayesian(self.grid, self.trials, None, self.seed)).settings
        network = clone(self.classifier).set_params(**settings)
        network.fit(matrix.X[rows], matrix.y[rows], matrix.layout)
        return Fit({"float32": network.network_}, settings)
