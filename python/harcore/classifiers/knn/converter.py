"""Fits the default kNN, and converts any kNN's store. It keeps learning in every precision."""

from dataclasses import replace
from typing import Any

import numpy as np

from harcore._base.blas import one_thread
from harcore._core import MAX_STORED_INTEGER, TieRule
from harcore.classifiers.converter import Converter
from harcore.classifiers.knn import lsh
from harcore.classifiers.knn.store import KnnRecipe, filled
from harcore.classifiers.ranges import Ranges
from harcore.data.arrays import Floats
from harcore.features.affine import Affine, fit_min_max
from harcore.features.projection import fit_projection
from harcore.pipeline.knn_settings import knn_spec
from harcore.pipeline.learner import Learner
from harcore.pipeline.model_spec import ModelSpec
from harcore.pipeline.precision import Precision
from harcore.pipeline.source_estimator import SourceEstimator
from harcore.pipeline.stages.knn import KnnSpec, KnnState, LshSpec


class KnnConverter(Converter):
    """Keeps a store's order, ages and random state, and changes only how its rows are held."""

    def __init__(
        self,
        learner: Learner,
        affine: Affine,
        name: str = "BoundedKNN",
        tie_rule: TieRule = TieRule.NEAREST_NEIGHBOUR,
    ) -> None:
        spec = learner._spec()
        self.store = spec.with_(replace(spec[KnnSpec], tie_rule=tie_rule))
        self.affine, self.labels = affine, learner._labels
        self.source = SourceEstimator(name, spec[KnnState].size, probabilities="as they are")

    def in_floats(self) -> ModelSpec:
        return self.store.with_(self.affine.spec())

    def in_integers(self, precision: Precision, ranges: Ranges) -> ModelSpec:
        # int16 has bits to spare for the wearers that it has yet to meet.
        limit = min(precision.largest, MAX_STORED_INTEGER)
        scale = limit / ranges.widened(2 if limit > 127 else 1).common_radius
        knn = replace(self.store[KnnSpec], number_type=precision.number_type)
        state, hashes = self.store[KnnState], self.store.get(LshSpec)
        codes = np.clip(np.rint((state.rows - ranges.centre) * scale), -limit, limit)
        return self.store.with_(
            self.affine.then_scale(ranges.centre, scale).spec(precision, limit),
            knn,
            replace(state, knn=knn, rows=codes),
            hashes and lsh.in_integers(hashes, knn, ranges.centre, scale),
        )


@one_thread()
def fit_knn(recipe: KnnRecipe, X: Floats, y: Any, seed: int, *, impute: bool) -> KnnConverter:
    """Scales or projects the rows, and stores them or prototypes of them."""
    if recipe.projection:
        affine = fit_projection(X, y, recipe.projection, impute=impute, bounded=True)
    else:
        affine = fit_min_max(X, impute=impute)
    empty = Learner(ModelSpec(knn_spec(recipe, affine.outputs)), seed=seed)
    return KnnConverter(
        filled(empty, empty._checked_rows(affine.apply(X)), y, recipe, seed), affine
    )
