"""Decision trees and forests of them."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from scipy.sparse import csr_array
from sklearn.ensemble import ExtraTreesClassifier, RandomForestClassifier
from sklearn.tree import DecisionTreeClassifier

from harcore.classifiers.family import Family, Size
from harcore.classifiers.preprocessing import Preprocessing, refuse
from harcore.classifiers.trees.binning import BINS, binned
from harcore.classifiers.trees.ensemble import EnsembleConverter, Indices, Tree, require_few_enough
from harcore.features.affine import Reals
from harcore.pipeline.precision import Precision
from harcore.pipeline.source_estimator import SourceEstimator
from harcore.pipeline.stages.trees import ForestSpec

_KINDS = (RandomForestClassifier, ExtraTreesClassifier, DecisionTreeClassifier)


class ForestConverter(EnsembleConverter):
    def __init__(self, model: Any, before: Preprocessing) -> None:
        if model.n_outputs_ != 1:
            raise refuse(model, "it predicts several outputs")
        fitted = [tree.tree_ for tree in getattr(model, "estimators_", [model])]
        require_few_enough(len(fitted))
        # The vote stops early and its sums are exact, so the quickest trees may as well go first.
        fitted.sort(key=lambda tree: tree.n_node_samples.sum() / tree.n_node_samples[0])
        nodes = sum(tree.node_count for tree in fitted)
        kind = next(kind for kind in _KINDS if isinstance(model, kind))
        self.source = SourceEstimator(kind.__name__, nodes, probabilities="as they are")
        self.classes, self.lead = len(model.classes_), len(fitted)
        trees = list(map(Tree.of, fitted))
        shares = np.concatenate([tree.leaves for tree in trees])
        leaves, self.mixtures = _distinct_leaves(shares, (2**32 - 1) // len(trees))
        super().__init__(trees, leaves, before)
        self._fold_scaling(before.transform)

    def _spec(self, precision: Precision, **splits: Any) -> ForestSpec:
        return ForestSpec(
            precision.number_type,
            classes=self.classes,
            mixtures=self.mixtures.shape[0],
            entries=self.mixtures.nnz,
            lead=self.lead,
            mixture_starts=self.mixtures.indptr,
            entry_weights=self.mixtures.data,
            entry_classes=self.mixtures.indices,
            **splits,
        )


def _distinct_leaves(shares: Reals, unit: int) -> tuple[Indices, Any]:
    """Each leaf's number, and the integer weights of the mixed ones as a sparse matrix."""
    numbers = shares.argmax(axis=1)
    mixed = np.flatnonzero(np.count_nonzero(shares, axis=1) > 1)
    weights = np.rint(shares[mixed] / shares[mixed].sum(axis=1, keepdims=True) * unit).astype("u4")
    as_items = weights.view(f"V{4 * shares.shape[1]}").ravel()
    _, first, which = np.unique(as_items, return_index=True, return_inverse=True)
    numbers[mixed] = shares.shape[1] + which
    return numbers, csr_array(weights[first])


class _BinnedForest(RandomForestClassifier):
    """Most of growing a tree is sorting, which is quicker with few different values."""

    def fit(self, X: Any, y: Any) -> Any:
        return super().fit(binned(X, y, self.class_weight, BINS), y)


def _sizes(rows: int, features: int) -> Iterator[Size]:
    for trees, leaves in ((9, 32), (27, 128), (81, 1024)):
        settings = {"n_estimators": trees, "max_leaf_nodes": leaves}
        yield Size(trees, f"{trees} trees of at most {leaves:,} leaves", settings)


FAMILY = Family(
    lambda: _BinnedForest(class_weight="balanced"),
    _sizes,
    dict.fromkeys((*_KINDS, _BinnedForest), ForestConverter),
)
