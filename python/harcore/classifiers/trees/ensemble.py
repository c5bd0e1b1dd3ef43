"""The splits of any ensemble of trees, in each precision."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array
from scipy.sparse.csgraph import depth_first_order

from harcore import _core
from harcore._base.arguments import whole_number
from harcore.classifiers.converter import Converter
from harcore.classifiers.preprocessing import Preprocessing
from harcore.classifiers.ranges import Ranges
from harcore.classifiers.trees.thresholds import (
    HARMLESS_OFFSET,
    NEVER,
    Transform,
    largest_float32_below,
    raw_thresholds,
)
from harcore.features.affine import UNBOUNDED, Reals
from harcore.pipeline.model_spec import ModelSpec
from harcore.pipeline.precision import FLOAT32, Precision
from harcore.pipeline.stages.trees import TreesSpec

Indices = NDArray[np.int64]


class Tree(NamedTuple):
    """The nodes in preorder, in which a split's left child comes next, and the leaves' values."""

    right: Indices  # Negative at a leaf.
    feature: Indices
    threshold: Reals
    leaves: Reals

    @classmethod
    def of(cls, tree: Any) -> "Tree":
        """Takes a scikit-learn estimator's `tree_`."""
        order = _preorder(tree.children_left, tree.children_right)
        right = tree.children_right[order]
        leaves = tree.value[order[right < 0], 0]
        right = np.where(right < 0, -1, np.argsort(order)[right])
        return cls(right, tree.feature[order], tree.threshold[order], leaves)


class EnsembleConverter(Converter):
    """A subclass gives each leaf its number, and adds what those mean to the spec."""

    def __init__(self, trees: Sequence[Tree], leaves: Indices, before: Preprocessing) -> None:
        rights = np.concatenate([tree.right for tree in trees])
        is_split = rights >= 0
        whole_number("The number of splits", int(is_split.sum()), 0, _core.MAX_SPLITS)
        self.affine = before.affine
        self.features = np.concatenate([tree.feature for tree in trees])[is_split]
        # A split that only sets missing values apart has an infinite threshold.
        thresholds = np.concatenate([tree.threshold for tree in trees])[is_split]
        self.thresholds = np.clip(thresholds, -UNBOUNDED, UNBOUNDED)

        # Every node as a branch: twice its number among the splits or leaves, plus one for a leaf.
        branches = 2 * (np.cumsum(is_split) - 1)
        branches[~is_split] = 2 * leaves + 1
        sizes = [len(tree.right) for tree in trees]
        roots = np.cumsum(sizes) - sizes
        self.roots = branches[roots]
        self.left = branches[np.flatnonzero(is_split) + 1]
        self.right = branches[(rights + np.repeat(roots, sizes))[is_split]]

    @abstractmethod
    def _spec(self, precision: Precision, **splits: Any) -> TreesSpec:
        """`splits` are the fields that every ensemble's spec has."""

    def _fold_scaling(self, transform: Transform, *, always: bool = False) -> None:
        """Moves the thresholds back through the scalers, unless that would leave float32 too few
        bits for an offset input."""
        affine = self.affine
        scales = affine.centre.any() or (affine.scale != 1).any()
        harmless = always or np.abs(affine.centre * affine.scale).max() < HARMLESS_OFFSET
        if affine.matrix is None and scales and harmless and len(self.features):
            self.thresholds = raw_thresholds(self.features, self.thresholds, affine, transform)
            self.affine = replace(
                affine, centre=np.zeros_like(affine.centre), scale=np.ones_like(affine.scale)
            )

    def in_floats(self) -> ModelSpec:
        thresholds = largest_float32_below(self.thresholds)
        return ModelSpec(self.affine.spec(), self._with_thresholds(FLOAT32, thresholds))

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
        steps = np.clip(self._rounded_thresholds(centre, scale), -limit, limit - 1)
        steps[self.thresholds >= NEVER] = limit
        affine = self.affine.then_scale(centre, scale)
        return ModelSpec(affine.spec(precision, limit), self._with_thresholds(precision, steps))

    def _rounded_thresholds(self, centre: Reals, scale: Reals) -> Reals:
        # Rounding puts the boundary at T + 1/2, so the floor is the nearest that it can be.
        steps: Reals = (self.thresholds - centre[self.features]) * scale[self.features]
        return np.floor(steps)

    def _with_thresholds(self, precision: Precision, thresholds: NDArray[Any]) -> TreesSpec:
        left = np.where(self.left % 2, self.left // 2 + 1, 0)
        right = np.where(self.right % 2, self.right, self.right - 2 * np.arange(len(self.right)))
        feature_bits, left_bits, right_bits = (
            max(int(field.max(initial=0)).bit_length(), 1) for field in (self.features, left, right)
        )
        return self._spec(
            precision,
            features=self.affine.outputs,
            trees=len(self.roots),
            splits=len(thresholds),
            feature_bits=feature_bits,
            left_bits=left_bits,
            link_words=1 if feature_bits + left_bits + max(right_bits, 2) <= 32 else 2,
            roots=self.roots,
            links=self.features | left << feature_bits | right << (feature_bits + left_bits),
            thresholds=thresholds,
        )


def require_few_enough(trees: int) -> None:
    whole_number("The number of trees", trees, 1, _core.MAX_TREES)


def _preorder(left: Indices, right: Indices) -> Indices:
    """A tree grown best-first, under max_leaf_nodes, is not stored in this order."""
    splits = np.flatnonzero(left >= 0)
    if (left[splits] == splits + 1).all():
        return np.arange(len(left))
    # A left child's number is below its sibling's, so it is visited first.
    children = np.concatenate([left[splits], right[splits]])
    edges = (np.ones(len(children)), (np.tile(splits, 2), children))
    graph = csr_array(edges, shape=(len(left),) * 2)
    return np.asarray(depth_first_order(graph, 0, return_predecessors=False), dtype=np.int64)
