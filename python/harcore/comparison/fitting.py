"""Tunes one candidate on a training side, and fits it in each precision."""

import sys
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

from sklearn.base import clone
from sklearn.feature_selection import SelectKBest
from sklearn.model_selection import ParameterGrid
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from harcore.classifiers.family import Grid
from harcore.classifiers.knn.store import KnnRecipe, with_settings
from harcore.comparison.elimination import elimination_order
from harcore.data.channels import Layout
from harcore.data.window_index import WindowIndex
from harcore.data.windows import Indices
from harcore.evaluation.cross_validation import Arrays, Experiment, Fit, Settings, cross_validate
from harcore.evaluation.host_only import HostOnlyModel
from harcore.evaluation.splits import Split, validation_splits
from harcore.evaluation.tuning import Tuner, best_of, without_fit_warnings
from harcore.evaluation.workers import Workers
from harcore.pipeline.precision import PRECISIONS
from harcore.training.calibration import DecisionOptions
from harcore.training.feature_matrix import FeatureMatrix
from harcore.training.recipe import HostOnlyError, Recipe
from harcore.training.windows import thinned


@dataclass(frozen=True, eq=False)
class Candidate:
    """One family at one size, or a user's estimator.

    Attributes:
        classifier: What `train` would take, or a network.
        grid: The settings among which each training side chooses.
        features: If given, the features are standardised and this many are selected.
        most_rows: It is fitted to no more windows than this.
    """

    name: str
    family: str
    description: str
    classifier: Any
    grid: Grid = field(default_factory=dict)
    features: int | None = None
    most_rows: int = sys.maxsize


@dataclass(frozen=True, eq=False)
class RawWindows(Arrays):
    """What networks are fitted to, where other candidates have a `FeatureMatrix`."""

    index: WindowIndex
    layout: Layout
    step: int


@dataclass(frozen=True)
class Fitter:
    """What all of a comparison's fits share.

    Attributes:
        precisions: Those wanted. float32 is fitted anyway, as integer models are judged against it.
        validations: How many of three folds of the training side score a grid's settings.
        trials: Trials of Bayesian search for a network that has a grid.
    """

    precisions: Sequence[str]
    validations: int
    trials: int
    seed: int

    @without_fit_warnings()
    def fit(
        self,
        candidate: Candidate,
        data: FeatureMatrix | RawWindows,
        rows: Indices,
        *,
        to_keep: bool = False,
    ) -> Fit:
        """The settings chosen, and a model in each precision, from these rows alone.

        Only a model that is `to_keep` rejects unknown motion: one that is ranked must name a class.
        """
        few = thinned(rows, data.index.classes[rows], candidate.most_rows)
        splits = validation_splits(data.index, few)[: self.validations] if candidate.grid else []
        if isinstance(data, RawWindows):
            return self._fit_network(candidate, data, few, splits)
        settings = self._tuned(candidate, data, splits) if splits else {}
        # A recipe thins recordings' windows itself, and needs them all to choose its smoothing.
        rows = few if data.front_end is None else rows
        decision = DecisionOptions() if to_keep else DecisionOptions(reject=0)
        recipe = self._recipe(candidate, settings, decision)
        try:
            fitted = recipe.fit_classifier(data, rows)
        except HostOnlyError as error:
            return Fit({"float32": HostOnlyModel(error.pipeline, str(error))})
        models = {"float32": fitted.model(recipe.precision)}
        integers = {name: PRECISIONS[name] for name in self.precisions if name != "float32"}
        if integers and (seen := data.in_integers(rows)) is not data:
            if not to_keep and data.is_close_to(seen, rows):
                # Floors of stillness are in the front end's units, and nothing is rejected here.
                fitted = replace(fitted, front_end=seen.front_end, stillness=None)
            else:
                # int16 and int8 see the same integer features, so one more fit serves both.
                fitted = replace(recipe, precision=PRECISIONS["int16"]).fit_classifier(data, rows)
        models |= {name: fitted.model(precision) for name, precision in integers.items()}
        return Fit(models, settings, dict.fromkeys(integers, fitted.float_reference()))

    def _recipe(
        self, candidate: Candidate, settings: Settings, decision: DecisionOptions | None = None
    ) -> Recipe:
        classifier = configured(candidate.classifier, settings)
        if candidate.features is not None:
            selector = SelectKBest(elimination_order, k=candidate.features)
            classifier = make_pipeline(StandardScaler(), selector, classifier)
        recipe = Recipe.of(classifier, random_state=self.seed)
        most_rows = min(recipe.most_rows, candidate.most_rows)
        return replace(recipe, most_rows=most_rows, decision=decision)

    def _tuned(self, candidate: Candidate, matrix: FeatureMatrix, splits: list[Split]) -> Settings:
        if not isinstance(candidate.classifier, KnnRecipe):
            tuner = Tuner(candidate, matrix, splits, fit=self._fit_in_floats)
            return best_of(tuner.grid(candidate.grid)).settings
        points: list[Settings] = list(ParameterGrid(candidate.grid))
        experiment = Experiment(partial(self._fit_knn_variants, candidate, points), matrix, splits)
        scores = cross_validate("Tuning", [experiment], Workers())[0].scores
        best: int = max(scores, key=lambda point: scores[point].f1)
        return {name: value for name, value in points[best].items() if value is not None}

    def _fit_in_floats(
        self, candidate: Candidate, settings: Settings, matrix: FeatureMatrix, rows: Indices
    ) -> Fit:
        """Tuning scores the classifier alone, which spares the fits that a decision stage needs."""
        fitted = self._recipe(candidate, settings).fit_classifier(matrix, rows)
        return Fit({"estimator": fitted.float_reference()})

    def _fit_knn_variants(
        self, candidate: Candidate, points: list[Settings], matrix: FeatureMatrix, rows: Indices
    ) -> Fit:
        """A kNN's grid changes only how it votes, so one store is filled for all of the points."""
        store = self._fit_in_floats(candidate, {}, matrix, rows).models["estimator"]
        variants = (with_settings(store, configured(candidate.classifier, p)) for p in points)
        return Fit(dict(enumerate(variants)))

    def _fit_network(
        self, candidate: Candidate, data: RawWindows, rows: Indices, splits: list[Split]
    ) -> Fit:
        settings = {}
        if splits:
            tuner = Tuner(candidate.classifier, data, splits)
            settings = best_of(
                tuner.bayesian(candidate.grid, self.trials, None, self.seed)
            ).settings
        network = clone(candidate.classifier).set_params(**settings)
        network.fit(data.X[rows], data.y[rows], data.layout)
        return Fit({"float32": network.network_}, settings)


def configured(classifier: Any, settings: Any) -> Any:
    """A copy of the kNN's recipe or of an estimator, with these settings."""
    if isinstance(classifier, KnnRecipe):
        return replace(classifier, **settings)
    return clone(classifier).set_params(**settings)
