"""What libsvm's two kernels share: how pairs are decided, and what the estimator reports."""

import warnings
from typing import Any

import numpy as np

from harcore import _core
from harcore._base.arguments import whole_number
from harcore._core import Multiclass
from harcore.classifiers.preprocessing import reals
from harcore.features.affine import Reals
from harcore.pipeline.source_estimator import SourceEstimator


def pair_decision(svc: Any) -> Multiclass:
    classes = whole_number("The number of classes", len(svc.classes_), 2, _core.MAX_PAIRED_CLASSES)
    breaks_ties = svc.break_ties and classes > 2
    return Multiclass.ONE_VS_ONE_BREAKING_TIES if breaks_ties else Multiclass.ONE_VS_ONE


def libsvm_sign(svc: Any) -> int:
    """With two classes, scikit-learn negates libsvm's coefficients and intercept."""
    return -1 if len(svc.classes_) == 2 else 1


def shared_if_compared(scales: Reals, decision: Multiclass) -> Reals:
    """Scores may each have their own scale unless one is weighed against another."""
    compared = decision in (Multiclass.HIGHEST, Multiclass.ONE_VS_ONE_BREAKING_TIES)
    return np.full_like(scales, scales.max()) if compared else scales


def svc_source(svc: Any) -> SourceEstimator:
    decisions = "votes" if svc.decision_function_shape == "ovr" else "as they are"
    platt = None
    if hasattr(svc, "predict_proba"):
        with warnings.catch_warnings(action="ignore", category=FutureWarning):
            platt = reals(svc.probA_).tolist(), reals(svc.probB_).tolist()
    return SourceEstimator(
        type(svc).__name__,
        int(np.prod(svc.support_vectors_.shape)),
        "negated column" if len(svc.classes_) == 2 else decisions,
        None if platt is None else "coupled",
        platt,
    )
