"""Linear SVMs, logistic regression and LDA."""

from dataclasses import replace
from typing import Any

import numpy as np

from harcore._core import Multiclass, Section
from harcore.classifiers.converter import Converter
from harcore.classifiers.preprocessing import reals
from harcore.classifiers.ranges import Ranges
from harcore.classifiers.svm.libsvm import (
    libsvm_sign,
    pair_decision,
    shared_if_compared,
    svc_origin,
)
from harcore.features.affine import Affine, Reals
from harcore.pipeline.encoding import Sections, array, padded_rows, words
from harcore.pipeline.sections import FLOAT32, Precision, affine_section
from harcore.pipeline.source_estimator import SourceEstimator

#: Scores matter on a scale of 1. Uncentred terms that sum to less than this round by under 1e-5.
_HARMLESS_OFFSET = 100


class LinearConverter(Converter):
    """Folds all scaling and projection into the weights. Selection, imputing and centring stay."""

    def __init__(self, model: Any, affine: Affine, typical: Reals | None) -> None:
        self.classes = len(model.classes_)
        weights = reals(model.coef_)
        bias = np.broadcast_to(reals(model.intercept_), len(weights))
        if hasattr(model, "support_vectors_"):
            self.decision, self.origin = pair_decision(model), svc_origin(model)
            weights, bias = libsvm_sign(model) * weights, libsvm_sign(model) * bias
            typical = reals(model.support_vectors_).mean(axis=0)
        else:
            self.decision = Multiclass.POSITIVE if len(weights) == 1 else Multiclass.HIGHEST
            decisions = "one column" if len(weights) == 1 else "as they are"
            self.origin = SourceEstimator(
                type(model).__name__, weights.size, decisions, _probabilities(model)
            )
            typical = reals(model.means_).mean(axis=0) if hasattr(model, "means_") else typical

        if affine.matrix is not None and affine.bias is not None:
            weights, bias = weights @ affine.matrix.T, bias + weights @ affine.bias
        elif typical is not None:
            affine, bias = affine.then_scale(typical, 1.0), bias + weights @ typical
        self.weights, self.bias = weights * affine.scale, bias
        self.affine = replace(affine, scale=np.ones(len(affine.scale)), matrix=None, bias=None)

    def in_floats(self) -> Sections:
        affine, bias = self.affine, self.bias
        if (np.abs(self.weights) @ np.abs(affine.centre)).max() < _HARMLESS_OFFSET:
            affine, bias = (
                affine.then_scale(-affine.centre, 1.0),
                bias - self.weights @ affine.centre,
            )
        body = array(bias) + array(np.ones(len(bias))) + array(self.weights)
        return affine_section(affine) | self._section(FLOAT32, body)

    def in_integers(self, precision: Precision, ranges: Ranges) -> Sections:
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
        body = array(np.rint(bias / scales), "<i4") + array(scales)
        body += padded_rows(np.rint(weights / scales[:, None]), precision.dtype)
        affine = self.affine.then_scale(ranges.centre, limit / ranges.radius)
        return affine_section(affine, precision, limit) | self._section(precision, body)

    def _section(self, precision: Precision, body: bytes) -> Sections:
        header = words(precision.code, self.weights.shape[1], self.decision, self.classes)
        return {Section.LINEAR: header + body}


def _probabilities(model: Any) -> str | None:
    if not hasattr(model, "predict_proba"):
        return None
    # Before scikit-learn 1.8, logistic regression could be told which to use.
    told = getattr(model, "multi_class", None)
    binary_fits = len(model.classes_) == 2 or model.solver == "liblinear"
    return "logistic" if told == "ovr" or (binary_fits and told != "multinomial") else "softmax"
