"""Linear SVMs, logistic regression and LDA."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.linear_model import LogisticRegression
from sklearn.svm import LinearSVC

from harcore._core import Multiclass
from harcore.classifiers.converter import Converter
from harcore.classifiers.family import Family, Size
from harcore.classifiers.preprocessing import Preprocessing, reals
from harcore.classifiers.ranges import Ranges
from harcore.classifiers.svm.libsvm import (
    libsvm_sign,
    pair_decision,
    shared_if_compared,
    svc_source,
)
from harcore.features.affine import Reals
from harcore.pipeline.model_spec import ModelSpec
from harcore.pipeline.precision import FLOAT32, Precision
from harcore.pipeline.source_estimator import SourceEstimator
from harcore.pipeline.stages.svm import LinearSpec

#: Scores matter on a scale of 1. Uncentred terms that sum to less than this round by under 1e-5.
_HARMLESS_OFFSET = 100


class LinearConverter(Converter):
    """Folds all scaling and projection into the weights. Selection, imputing and centring stay."""

    def __init__(self, model: Any, before: Preprocessing) -> None:
        affine, typical = before.affine, before.typical
        self.classes = len(model.classes_)
        weights = reals(model.coef_)
        bias = np.broadcast_to(reals(model.intercept_), len(weights))
        if hasattr(model, "support_vectors_"):
            self.decision, self.source = pair_decision(model), svc_source(model)
            weights, bias = libsvm_sign(model) * weights, libsvm_sign(model) * bias
            typical = reals(model.support_vectors_).mean(axis=0)
        else:
            self.decision = Multiclass.POSITIVE if len(weights) == 1 else Multiclass.HIGHEST
            decisions = "one column" if len(weights) == 1 else "as they are"
            self.source = SourceEstimator(
                type(model).__name__, weights.size, decisions, _probabilities(model)
            )
            typical = reals(model.means_).mean(axis=0) if hasattr(model, "means_") else typical

        if affine.matrix is not None and affine.bias is not None:
            weights, bias = weights @ affine.matrix.T, bias + weights @ affine.bias
        elif typical is not None:
            affine, bias = affine.then_scale(typical, 1.0), bias + weights @ typical
        self.weights, self.bias = weights * affine.scale, bias
        self.affine = replace(affine, scale=np.ones(len(affine.scale)), matrix=None, bias=None)

    def in_floats(self) -> ModelSpec:
        affine, bias = self.affine, self.bias
        if (np.abs(self.weights) @ np.abs(affine.centre)).max() < _HARMLESS_OFFSET:
            affine, bias = (
                affine.then_scale(-affine.centre, 1.0),
                bias - self.weights @ affine.centre,
            )
        return ModelSpec(affine.spec(), self._spec(FLOAT32, bias, np.ones(len(bias)), self.weights))

    def in_integers(self, precision: Precision, ranges: Ranges) -> ModelSpec:
        # The 31 bits of a sum are shared between the inputs and all of a score's weights.
        limit = min(precision.largest, 16383 if len(ranges.low) <= 128 else 8191)
        if precision.largest > 127:
            ranges = ranges.widened(2)
        weights = self.weights * ranges.radius / limit
        bias = self.bias + self.weights @ ranges.centre
        room = 2**31 - 2 - limit * weights.shape[1] / 2  # less what rounding can add
        scales = np.maximum(
            (np.abs(weights).sum(axis=1) * limit + np.abs(bias)) / room,
            np.abs(weights).max(axis=1) / precision.largest,
        )
        scales = shared_if_compared(np.maximum(scales, 1e-37), self.decision)
        arrays = np.rint(bias / scales), scales, np.rint(weights / scales[:, None])
        affine = self.affine.then_scale(ranges.centre, limit / ranges.radius)
        return ModelSpec(affine.spec(precision, limit), self._spec(precision, *arrays))

    def _spec(self, precision: Precision, *arrays: Reals) -> LinearSpec:
        shape = self.weights.shape[1], self.decision, self.classes
        return LinearSpec(precision.number_type, *shape, *arrays)


def _probabilities(model: Any) -> str | None:
    if not hasattr(model, "predict_proba"):
        return None
    # Before scikit-learn 1.8, logistic regression could be told which to use.
    told = getattr(model, "multi_class", None)
    binary_fits = len(model.classes_) == 2 or model.solver == "liblinear"
    return "logistic" if told == "ovr" or (binary_fits and told != "multinomial") else "softmax"


def _sizes(rows: int, features: int) -> Iterator[Size]:
    for count in (*(count for count in (16, 64, 256) if count < features), features):
        description = f"{count:,} of {features:,} features"
        yield Size(count, description, grid={"C": [0.01, 0.1, 1.0]}, features=count)


FAMILY = Family(
    # One score for each class, where libsvm has one for each pair, and far quicker to fit.
    lambda: LinearSVC(C=0.1, dual=False, class_weight="balanced"),
    _sizes,
    dict.fromkeys((LinearSVC, LogisticRegression, LinearDiscriminantAnalysis), LinearConverter),
)
