"""Unwraps a search or a pipeline, and folds its preprocessing into one affine stage."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from sklearn.decomposition import PCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.feature_selection import SelectorMixin
from sklearn.impute import SimpleImputer
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import MaxAbsScaler, MinMaxScaler, RobustScaler, StandardScaler

from harcore.features.affine import Affine, Reals
from harcore.features.estimator import Features
from harcore.features.projector import Projection


def refuse(step: Any, reason: str) -> ValueError:
    return ValueError(f"Cannot compile {type(step).__name__}: {reason}.")


def reals(values: Any) -> Reals:
    """Dense float64, whether or not the estimator was fitted on sparse data."""
    return np.array(values.toarray() if hasattr(values, "toarray") else values, dtype=np.float64)


def flatten(estimator: Any) -> Iterator[Any]:
    """Every step in order, ending with the classifier."""
    if hasattr(estimator, "cv_results_") and hasattr(estimator, "best_params_"):
        if not hasattr(estimator, "best_estimator_"):
            raise refuse(estimator, "it has no best estimator; fit it with refit=True")
        yield from flatten(estimator.best_estimator_)
    elif type(estimator) is Pipeline:
        for _, step in estimator.steps:
            if step is not None and not isinstance(step, str):
                yield from flatten(step)
    else:
        yield estimator


def fold(steps: list[Any], inputs: int) -> Affine:
    affine = Affine.identity(inputs)
    for step in steps:
        affine = _fold_one(affine, step)
    return affine


def _fold_one(affine: Affine, step: Any) -> Affine:
    # Types must match exactly, because a subclass may transform differently.
    kind = type(step)
    if getattr(step, "clip", False) is True:
        raise refuse(step, "clip=True is not affine")
    if kind is StandardScaler:
        centre = reals(step.mean_) if step.with_mean else 0.0
        return affine.then_scale(centre, 1 / reals(step.scale_) if step.with_std else 1.0)
    if kind is RobustScaler:
        centre = reals(step.center_) if step.with_centering else 0.0
        return affine.then_scale(centre, 1 / reals(step.scale_) if step.with_scaling else 1.0)
    if kind is MinMaxScaler:
        return affine.then_scale(-reals(step.min_) / reals(step.scale_), reals(step.scale_))
    if kind is MaxAbsScaler:
        return affine.then_scale(0.0, 1 / reals(step.scale_))
    if kind is SimpleImputer:
        if step.add_indicator or step.missing_values == step.missing_values:
            raise refuse(step, "it must have missing_values=np.nan and add_indicator=False")
        # A column that had no value to learn from is dropped.
        values = reals(step.statistics_)
        kept = np.flatnonzero(~np.isnan(values))
        return affine.then_select(kept).then_impute(values[kept])
    if kind is Features:
        raise refuse(step, "it must be the first step, and train takes it as features=")
    if kind is Projection:
        own = step.affine_
        scaled = affine.then_select(own.columns).then_scale(own.centre, own.scale)
        return scaled if own.matrix is None else scaled.then_project(own.matrix)
    if kind is PCA:
        matrix = reals(step.components_).T
        if step.whiten:
            deviations = np.sqrt(step.explained_variance_)
            matrix = matrix / np.maximum(deviations, np.finfo(deviations.dtype).eps)
        return affine.then_scale(reals(step.mean_), 1.0).then_project(matrix)
    if kind is LinearDiscriminantAnalysis and step.solver != "lsqr":
        components = step.n_components or min(len(step.classes_) - 1, step.n_features_in_)
        centred = affine.then_scale(reals(step.xbar_), 1.0) if step.solver == "svd" else affine
        return centred.then_project(reals(step.scalings_)[:, :components])
    if isinstance(step, SelectorMixin) and kind.transform is SelectorMixin.transform:
        return affine.then_select(step.get_support(indices=True))
    raise refuse(
        step,
        "the steps before the classifier may be SimpleImputer, StandardScaler, MinMaxScaler, "
        "MaxAbsScaler, RobustScaler, PCA, LinearDiscriminantAnalysis, Projection or a "
        "feature selector",
    )
