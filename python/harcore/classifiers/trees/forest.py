"""Decision trees and forests of them."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array
from scipy.sparse.csgraph import depth_first_order
from sklearn.ensemble import ExtraTreesClassifier, RandomForestClassifier
from sklearn.tree import DecisionTreeClassifier

from harcore import _core
from harcore._base.arguments import whole_number
from harcore.classifiers.converter import Converter
from harcore.classifiers.family import Family, Size
from harcore.classifiers.preprocessing import Preprocessing, refuse
from harcore.classifiers.ranges import Ranges
from harcore.classifiers.trees.thresholds import Transform, largest_float32_below, raw_thresholds
from harcore.features.affine import Reals
from harcore.pipeline.model_spec import ModelSpec
from harcore.pipeline.precision import FLOAT32, Precision
from harcore.pipeline.source_estimator import SourceEstimator
from harcore.pipeline.stages.trees import ForestSpec

Indices = NDArray[np.int64]

#: A centre within this many units of scale costs an uncentred float32 input at most six bits.
_HARMLESS_OFFSET = 64


class ForestConverter(Converter):
    def __init__(self, model: Any, before: Preprocessing) -> None:
        if model.n_outputs_ != 1:
            raise refuse(model, "it predicts several outputs")
        trees = [tree.tree_ for tree in getattr(model, "estimators_", [model])]
        whole_number("The number of trees", len(trees), 1, _core.MAX_TREES)
        # The vote stops early and its sums are exact, so the quickest trees may as well go first.
        trees.sort(key=lambda tree: tree.n_node_samples.sum() / tree.n_node_samples[0])
        nodes = sum(tree.node_count for tree in trees)
        whole_number("The number of splits", (nodes - len(trees)) // 2, 0, _core.MAX_SPLITS)
        self.source = SourceEstimator(type(model).__name__, nodes, probabilities="as they are")
        self.affine, self.classes = before.affine, len(model.classes_)
        self.lead = len(trees)

        orders = [_preorder(tree) for tree in trees]
        roots = np.cumsum([0, *map(len, orders)])[:-1]

        def joined(field: str) -> NDArray[Any]:
            return np.concatenate(
                [getattr(t, field)[o] for t, o in zip(trees, orders, strict=True)]
            )

        is_split = joined("children_left") >= 0
        self.features = joined("feature")[is_split]
        # A split that only sets missing values apart has an infinite threshold.
        self.thresholds = np.minimum(joined("threshold")[is_split], float(np.finfo(np.float32).max))
        shares = np.concatenate(
            [t.value[o[t.children_left[o] < 0], 0] for t, o in zip(trees, orders, strict=True)]
        )
        leaf_numbers, self.mixtures = _distinct_leaves(shares, (2**32 - 1) // len(trees))

        # Every node as a branch: twice its number among the splits or leaves, plus one for a leaf.
        branches = 2 * (np.cumsum(is_split) - 1)
        branches[~is_split] = 2 * leaf_numbers + 1
        rights = [
            np.argsort(order)[tree.children_right[order]] + root
            for tree, order, root in zip(trees, orders, roots, strict=True)
        ]
        self.roots = branches[roots]
        self.left = branches[np.flatnonzero(is_split) + 1]
        self.right = branches[np.concatenate(rights)[is_split]]
        self._fold_scaling(before.transform)

    def _fold_scaling(self, transform: Transform) -> None:
        """Moves the thresholds back through the scalers, where that keeps every answer."""
        affine = self.affine
        unscaled = replace(
            affine, centre=np.zeros_like(affine.centre), scale=np.ones_like(affine.scale)
        )
        scales = affine.centre.any() or (affine.scale != 1).any()
        harmless = np.abs(affine.centre * affine.scale).max() < _HARMLESS_OFFSET
        if affine.matrix is None and scales and harmless and len(self.features):
            self.thresholds = raw_thresholds(self.features, self.thresholds, affine, transform)
            self.affine = unscaled

    def in_floats(self) -> ModelSpec:
        thresholds = largest_float32_below(self.thresholds)
        return ModelSpec(self.affine.spec(), self._spec(FLOAT32, thresholds))

    def in_integers(self, precision: Precision, ranges: Ranges) -> ModelSpec:
        # Beyond a feature's outermost thresholds, its value no longer matters.
        low, high = np.full((2, len(ranges.low)), [[np.inf], [-np.inf]])
        np.minimum.at(low, self.features, self.thresholds)
        np.maximum.at(high, self.features, self.thresholds)
        ranges = ranges.widened(2 if precision.largest > 127 else 1)
        ranges = Ranges(*np.sort(np.clip([low, high], ranges.low, ranges.high), axis=0))
        limit = precision.largest
        centre, scale = ranges.centre, (limit - 1) / ranges.radius
        if limit > 127:
            # As code, a positive threshold is one instruction on ARM.
            centre, scale = ranges.centre - ranges.radius, scale / 2
        # Rounding puts the boundary at T + 1/2, so the floor is the nearest that it can be.
        steps = np.floor((self.thresholds - centre[self.features]) * scale[self.features])
        affine = self.affine.then_scale(centre, scale)
        thresholds = np.clip(steps, -limit, limit - 1)
        return ModelSpec(affine.spec(precision, limit), self._spec(precision, thresholds))

    def _spec(self, precision: Precision, thresholds: NDArray[Any]) -> ForestSpec:
        left = np.where(self.left % 2, self.left // 2 + 1, 0)
        right = np.where(self.right % 2, self.right, self.right - 2 * np.arange(len(self.right)))
        feature_bits, left_bits, right_bits = (
            max(int(field.max(initial=0)).bit_length(), 1) for field in (self.features, left, right)
        )
        return ForestSpec(
            precision.number_type,
            features=self.affine.outputs,
            classes=self.classes,
            trees=len(self.roots),
            splits=len(thresholds),
            mixtures=self.mixtures.shape[0],
            entries=self.mixtures.nnz,
            feature_bits=feature_bits,
            left_bits=left_bits,
            link_words=1 if feature_bits + left_bits + max(right_bits, 2) <= 32 else 2,
            lead=self.lead,
            roots=self.roots,
            links=self.features | left << feature_bits | right << (feature_bits + left_bits),
            mixture_starts=self.mixtures.indptr,
            entry_weights=self.mixtures.data,
            entry_classes=self.mixtures.indices,
            thresholds=thresholds,
        )


def _preorder(tree: Any) -> Indices:
    """A tree grown best-first, under max_leaf_nodes, is not stored in this order."""
    splits = np.flatnonzero(tree.children_left >= 0)
    if (tree.children_left[splits] == splits + 1).all():
        return np.arange(tree.node_count)
    # A left child's number is below its sibling's, so it is visited first.
    children = np.concatenate([tree.children_left[splits], tree.children_right[splits]])
    edges = (np.ones(len(children)), (np.tile(splits, 2), children))
    graph = csr_array(edges, shape=(tree.node_count,) * 2)
    return np.asarray(depth_first_order(graph, 0, return_predecessors=False), dtype=np.int64)


def _distinct_leaves(shares: Reals, unit: int) -> tuple[Indices, Any]:
    """Each leaf's number, and the integer weights of the mixed ones as a sparse matrix."""
    numbers = shares.argmax(axis=1)
    mixed = np.flatnonzero(np.count_nonzero(shares, axis=1) > 1)
    weights = np.rint(shares[mixed] / shares[mixed].sum(axis=1, keepdims=True) * unit).astype("u4")
    as_items = weights.view(f"V{4 * shares.shape[1]}").ravel()
    _, first, which = np.unique(as_items, return_index=True, return_inverse=True)
    numbers[mixed] = shares.shape[1] + which
    return numbers, csr_array(weights[first])


def _sizes(rows: int, features: int) -> Iterator[Size]:
    for trees, leaves in ((9, 32), (27, 128), (81, 1024)):
        settings = {"n_estimators": trees, "max_leaf_nodes": leaves}
        yield Size(trees, f"{trees} trees of at most {leaves:,} leaves", settings)


_KINDS = (RandomForestClassifier, ExtraTreesClassifier, DecisionTreeClassifier)
FAMILY = Family(
    lambda: RandomForestClassifier(class_weight="balanced"),
    _sizes,
    dict.fromkeys(_KINDS, ForestConverter),
)
