"""Gradient-boosted trees."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from sklearn.dummy import DummyClassifier
from sklearn.ensemble import GradientBoostingClassifier, HistGradientBoostingClassifier

from harcore.classifiers.family import Family, Size
from harcore.classifiers.preprocessing import Preprocessing, refuse
from harcore.classifiers.trees.binning import BINS, binned
from harcore.classifiers.trees.ensemble import EnsembleConverter, Tree, require_few_enough
from harcore.classifiers.trees.thresholds import (
    come_from_float64,
    float64_thresholds,
    rounded_to_suit,
)
from harcore.features.affine import Reals
from harcore.pipeline.precision import FLOAT32, Precision
from harcore.pipeline.source_estimator import SourceEstimator
from harcore.pipeline.stages.trees import BoostedSpec

#: Well within what the engine takes, so that no sum can overflow.
_LARGEST_LEAF = 1e33
_LARGEST_INTEGER_BIAS = 2**28
#: The most calibration rows that thresholds are rounded to suit.
_TYPICAL_ROWS = 4000


class BoostedConverter(EnsembleConverter):
    """`trees` are all those of the first score, then those of the next."""

    zero_is_second = False

    def __init__(
        self, model: Any, before: Preprocessing, trees: Sequence[Tree], bias: Reals
    ) -> None:
        leaves = [tree.leaves.ravel() for tree in trees]
        self.values, self.bias, self.classes = np.concatenate(leaves), bias, len(model.classes_)
        if self.classes < 2:
            raise refuse(model, "it was fitted to only one class")
        if not (np.abs(self.values) <= _LARGEST_LEAF).all():
            raise refuse(model, "its leaves have grown without bound. Lower its learning rate")
        sizes = list(map(len, leaves))
        self.leaf_starts = np.cumsum([0, *sizes])
        numbers = np.arange(len(self.values)) - np.repeat(self.leaf_starts[:-1], sizes)
        super().__init__(trees, numbers, before)
        # The exponential loss gives half the log-odds, as a softmax of two does.
        is_logistic = self.classes == 2 and model.loss != "exponential"
        self.source = SourceEstimator(
            type(model).__name__,
            len(self.values) + len(self.thresholds),
            decisions="one column" if self.classes == 2 else "as they are",
            probabilities="logistic" if is_logistic else "softmax",
        )

    def _spec(self, precision: Precision, **splits: Any) -> BoostedSpec:
        values, bias, unit = self.values, self.bias, 1.0
        if precision is not FLOAT32:
            needed = np.abs(values).max() / 32767, np.abs(bias).max() / _LARGEST_INTEGER_BIAS, 1e-30
            unit = max(needed)
            values, bias = np.rint(values / unit), np.rint(bias / unit)
        return BoostedSpec(
            precision.number_type,
            classes=self.classes,
            leaves=len(values),
            zero_is_second=self.zero_is_second,
            leaf_starts=self.leaf_starts,
            values=values,
            bias=bias,
            unit=np.array(unit),
            **splits,
        )


class GradientBoostingConverter(BoostedConverter):
    zero_is_second = True

    def __init__(self, model: Any, before: Preprocessing) -> None:
        start = model.init_
        is_constant = type(start) is DummyClassifier and start.strategy != "stratified"
        if not is_constant and not isinstance(start, str):
            raise refuse(
                model,
                f"its init, a {type(start).__name__}, does not give every row the same scores. "
                'Fit it with no init, or with "zero"',
            )
        require_few_enough(model.estimators_.size)
        trees = [Tree.of(each.tree_) for each in model.estimators_.T.flat]
        trees = [tree._replace(leaves=tree.leaves * model.learning_rate) for tree in trees]
        bias = model._raw_predict_init(np.zeros((1, model.n_features_in_), np.float32))[0]
        super().__init__(model, before, trees, bias)
        self._fold_scaling(before.transform)


class HistogramConverter(BoostedConverter):
    """Unlike scikit-learn's other trees, these compare in float64, and a threshold is often a
    value from the training rows, which many rows may share."""

    def __init__(self, model: Any, before: Preprocessing) -> None:
        if model.is_categorical_ is not None:
            raise refuse(
                model,
                "it has categorical features. Give each category a column of zeros and ones",
            )
        require_few_enough(model.n_iter_ * model.n_trees_per_iteration_)
        by_score = zip(*model._predictors, strict=True)
        trees = [_histogram_tree(each.nodes) for own in by_score for each in own]
        super().__init__(model, before, trees, model._baseline_prediction.ravel())
        self.source = replace(self.source, estimator=HistGradientBoostingClassifier.__name__)
        rows = before.rows
        if not (come_from_float64(self.thresholds) if rows is None else rows.dtype == np.float64):
            self._fold_scaling(partial(before.transform, dtype=np.float32), always=True)
        elif self.affine.matrix is None and len(self.features):
            self.affine, self.thresholds = float64_thresholds(
                self.features, self.thresholds, self.affine, before.transform
            )
        self.typical = None if rows is None else rows[:: len(rows) // _TYPICAL_ROWS + 1]

    def _rounded_thresholds(self, centre: Reals, scale: Reals) -> Reals:
        assert self.typical is not None
        # A float64 value on a threshold is at it only once narrowed, as the engine narrows it.
        values = self.affine.apply(self.typical).astype(np.float32)
        steps = (self.thresholds - centre[self.features]) * scale[self.features]
        return rounded_to_suit(self.features, steps, (values - centre) * scale)


def _histogram_tree(nodes: Any) -> Tree:
    right = np.where(nodes["is_leaf"], -1, nodes["right"].astype(np.int64))
    features = nodes["feature_idx"].astype(np.int64)
    return Tree(right, features, nodes["num_threshold"], nodes["value"][right < 0])


class _BinnedBoosting(HistGradientBoostingClassifier):
    """Given class weights, scikit-learn sorts a column again for each bin, which takes seconds."""

    def fit(self, X: Any, y: Any) -> Any:
        return super().fit(binned(X, y, self.class_weight, self.max_bins), y)


def _preset() -> HistGradientBoostingClassifier:
    return _BinnedBoosting(
        max_iter=50,
        learning_rate=0.2,
        class_weight="balanced",
        # With the usual 20 a rare class can have no leaf, and under 40 windows no tree splits.
        # The penalty keeps such small leaves from growing without bound.
        min_samples_leaf=1,
        l2_regularization=1.0,
        max_leaf_nodes=16,
        max_features=0.3,
        max_bins=BINS,
        # It would hold out windows at random, and those overlap the rest.
        early_stopping=False,
    )


def _sizes(rows: int, features: int) -> Iterator[Size]:
    for rounds, leaves, rate in ((5, 8, 0.5), (15, 8, 0.4), (50, 16, 0.2)):
        settings = {"max_iter": rounds, "max_leaf_nodes": leaves, "learning_rate": rate}
        yield Size(rounds, f"{rounds} rounds of trees of at most {leaves} leaves", settings)


FAMILY = Family(
    _preset,
    _sizes,
    {
        HistGradientBoostingClassifier: HistogramConverter,
        _BinnedBoosting: HistogramConverter,
        GradientBoostingClassifier: GradientBoostingConverter,
    },
)
