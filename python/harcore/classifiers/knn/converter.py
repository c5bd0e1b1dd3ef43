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
from harcore.data.labels import LabelTable, distinct_labels
from harcore.features.affine import Affine, fit_min_max
from harcore.features.projection import fit_projection
from harcore.pipeline.knn_settings import GUARDED, knn_spec
from harcore.pipeline.learner import Learner
from harcore.pipeline.model_spec import ModelSpec
from harcore.pipeline.precision import Precision
from harcore.pipeline.source_estimator import SourceEstimator
from harcore.pipeline.stages.guarded import FactorySpec, WearerState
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
        if self.store[KnnSpec].is_sam:
            raise ValueError(
                'scheme="sam" runs only on the host, where integers gain nothing. '
                'Use precision="float32".'
            )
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


class GuardedConverter(KnnConverter):
    """Makes the store the factory's, with room for the wearer's rows beside it."""

    def __init__(self, learner: Learner, affine: Affine, capacity: int, history: int) -> None:
        super().__init__(learner, affine)
        self.capacity, self.history = capacity, history

    def in_floats(self) -> ModelSpec:
        return self._guarded(super().in_floats())

    def in_integers(self, precision: Precision, ranges: Ranges) -> ModelSpec:
        return self._guarded(super().in_integers(precision, ranges))

    def _guarded(self, spec: ModelSpec) -> ModelSpec:
        knn, store = replace(spec[KnnSpec], capacity=self.capacity), spec[KnnState]
        factory = FactorySpec.of(knn, store.rows, store.codes, self.labels.items, self.history)
        return spec.without(KnnState).with_(knn, factory, WearerState.empty(knn))


@one_thread()
def fit_knn(
    recipe: KnnRecipe, X: Floats, y: Any, seed: int, *, impute: bool, history: int | None = None
) -> KnnConverter:
    """Scales or projects the rows, and stores them or prototypes of them.

    `history` is the windows that a guarded kNN would keep, and None for rows that are no stream's.
    """
    labels = distinct_labels(y)
    classes = len(labels)
    settings = recipe.settings(guard=history is not None and recipe.capacity > classes)
    if settings.scheme == GUARDED and settings.capacity <= classes:
        raise ValueError(
            f"The guarded scheme needs a row for each of the {classes:,} classes, and more for the "
            f"wearer. Use capacity={2 * classes} or more."
        )
    if recipe.history is not None and (history is None or settings.scheme != GUARDED):
        raise ValueError("Only a guarded kNN that is trained on recordings takes history=.")
    room = settings.capacity - max(settings.capacity // 2, classes)
    if recipe.inheritance:
        affine, room = recipe.inheritance.affine, max(room, recipe.inheritance.room)
    elif recipe.projection:
        codes = labels.searchsorted(y)
        affine = fit_projection(X, codes, recipe.projection, impute=impute, bounded=True)
    else:
        affine = fit_min_max(X, impute=impute)
    rows = affine.apply(X, np.float32)
    if settings.scheme != GUARDED:
        return KnnConverter(store_of(recipe, rows, y, seed), affine)
    knn_spec(settings, affine.outputs)  # Checks the whole capacity.
    half = replace(settings, capacity=settings.capacity - room, scheme="adaptive")
    factory = store_of(replace(recipe, **vars(half)), rows, y, seed)
    return GuardedConverter(factory, affine, settings.capacity, history or 0)


def store_of(recipe: KnnRecipe, rows: Floats, y: Any, seed: int) -> Learner:
    labels = None
    if recipe.inheritance:
        earlier = recipe.inheritance.labels.array
        labels = LabelTable(earlier[np.isin(earlier, y)])
    spec = ModelSpec(knn_spec(recipe.settings(), rows.shape[1]))
    empty = Learner(spec, labels=labels, seed=seed)
    return filled(empty, empty._checked_rows(rows), y, recipe, seed)
