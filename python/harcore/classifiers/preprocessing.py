"""Unwraps a search or a pipeline, and folds its preprocessing into one affine stage."""

import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
from sklearn.decomposition import PCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.feature_selection import SelectorMixin
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import MaxAbsScaler, MinMaxScaler, RobustScaler, StandardScaler
from sklearn.svm import SVC, LinearSVC, NuSVC

from harcore import _core
from harcore.data.arrays import Floats
from harcore.features.affine import Affine, Reals
from harcore.features.estimator import Features
from harcore.features.projector import Projection

#: Classifiers to which a feature that hardly varies hardly matters. Any kNN is one too.
_HEED_SIZE = (SVC, NuSVC, LinearSVC, LogisticRegression)
#: A component must deviate by this many of its own rounding errors.
_LEAST_ROUNDINGS = 1000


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


@dataclass(frozen=True)
class Preprocessing:
    """The steps before a classifier.

    Attributes:
        affine: All of them as one stage.
        rows: Checked rows such as the first step takes, if there are any.
    """

    steps: list[Any]
    affine: Affine
    rows: Floats | None

    @classmethod
    def before(cls, classifier: Any, steps: list[Any], rows: Floats | None) -> "Preprocessing":
        fitted = [*steps, classifier]
        inputs = next(s.n_features_in_ for s in fitted if hasattr(s, "n_features_in_"))
        affine = Affine.identity(inputs)
        for step, following in pairwise(fitted):
            affine = _fold_one(affine, step)
            heeds_size = isinstance(following, _HEED_SIZE) or hasattr(following, "kneighbors")
            if type(step) is PCA and (step.whiten or not heeds_size):
                _require_full_rank(step)
        if rows is not None:
            if rows.shape[1] != inputs or len(rows) == 0:
                raise ValueError(
                    f"calibration must have rows of {inputs} features, not {rows.shape}."
                )
            _core.check_features(rows, affine.fill is not None)
        return cls(steps, affine, rows)

    @property
    def typical(self) -> Reals | None:
        """A row from the middle of what the classifier is given."""
        if self.rows is None:
            return None
        return reals(np.median(self.affine.apply(self.rows[:: len(self.rows) // 200 + 1]), axis=0))

    def transform(self, values: Any, dtype: Any = np.float64) -> Any:
        """Through the steps themselves. They round differently in float32, so this follows the
        type that they will be given: that of the rows, or else `dtype`."""
        values = values.astype(dtype if self.rows is None else self.rows.dtype)
        with warnings.catch_warnings(action="ignore", category=UserWarning):
            for step in self.steps:
                values = step.transform(values)
        return values


def _require_full_rank(pca: Any) -> None:
    """A component with no variance of its own holds only rounding errors. Once something scales
    those up, the labels depend on how each sum was rounded, which no other code can match."""
    components, variances = reals(pca.components_), reals(pca.explained_variance_)
    squares = variances @ components**2
    if pca.components_.dtype == np.float32:
        squares += reals(pca.mean_) ** 2  # scikit-learn projects before it centres
    rounding = np.finfo(np.float32).eps * np.sqrt(components**2 @ squares)
    sound = np.sqrt(variances) > _LEAST_ROUNDINGS * rounding
    if pca._fit_svd_solver == "covariance_eigh":
        # That solver squares the data, so it reports its own rounding errors as variance.
        sizes = np.abs(components) @ np.sqrt(squares)
        sound &= variances > 16 * np.finfo(pca.components_.dtype).eps * sizes**2
    if not sound.all():
        raise refuse(
            pca,
            f"only its first {sound.argmin()} components vary by more than rounding, and the rest "
            "would be scaled up into noise. Keep that many with n_components",
        )


def _fold_one(affine: Affine, step: Any) -> Affine:
    # Types must match exactly, because a subclass may transform differently.
    kind = type(step)
    if getattr(step, "clip", False):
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
        if step.add_indicator or str(step.missing_values) not in ("nan", "<NA>"):
            raise refuse(
                step, "it must have missing_values=np.nan or pd.NA, and add_indicator=False"
            )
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
