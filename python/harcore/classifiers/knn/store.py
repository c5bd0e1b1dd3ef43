"""Fills a kNN's store, changes its settings and measures its index."""

from dataclasses import dataclass, fields, replace
from typing import Any, TypeVar

import numpy as np

from harcore import _core
from harcore._base.arguments import one_of, whole_number
from harcore.classifiers.knn.lsh import draw_hashes, resolved
from harcore.classifiers.knn.prototypes import cluster_prototypes, sample_prototypes
from harcore.data.arrays import Floats
from harcore.data.labels import as_labels
from harcore.features.projection import DEFAULT_COMPONENTS
from harcore.pipeline.knn_settings import KnnSettings, knn_spec
from harcore.pipeline.learner import Learner
from harcore.pipeline.stages.knn import KnnSpec, LshSpec

PROTOTYPES = ("sample", "cluster")

L = TypeVar("L", bound=Learner)


@dataclass(frozen=True)
class KnnRecipe(KnnSettings):
    """A kNN's settings, and how its store is first filled. The defaults are those of `train`.

    Attributes:
        prototypes: How more rows than fit are reduced: "sample" or "cluster".
        projection: The dimensions to project to; 0 only scales each feature to [0, 1].
    """

    prototypes: str = "cluster"
    projection: int = DEFAULT_COMPONENTS

    def __post_init__(self) -> None:
        super().__post_init__()
        one_of("prototypes", self.prototypes, PROTOTYPES)
        whole_number("projection", self.projection, 0, _core.MAX_FEATURES)


KNN_OPTIONS = tuple(field.name for field in fields(KnnRecipe))


def filled(empty: L, rows: Floats, y: Any, recipe: KnnRecipe, seed: int) -> L:
    """Stores other people's checked rows, reduced if there are too many, and adds any index."""
    codes = empty._encode(as_labels(y, len(rows)))
    if len(rows) > recipe.capacity and recipe.prototypes == "cluster":
        rows, codes = cluster_prototypes(rows, codes, recipe.capacity, seed)
    elif len(rows) > recipe.capacity:
        kept = sample_prototypes(codes, recipe.capacity, seed)
        rows, codes = rows[kept], codes[kept]
    empty._engine.add_prototypes(rows, codes)
    return empty if recipe.index is None else with_settings(empty, recipe, seed)


def with_settings(
    learner: L, settings: KnnSettings, seed: int = 0, typical: Floats | None = None
) -> L:
    """A copy that has learned the same, and carries on under other settings.

    A new index is drawn with `seed`, to suit the stored rows or else the `typical` ones.
    """
    if settings.capacity < learner.n_stored:
        raise ValueError(
            f"capacity is now {settings.capacity:,}, but {learner.n_stored:,} rows are stored. "
            "Call fit again to shrink the store."
        )
    old_index, spec = learner._knn_settings().index, learner._spec()
    old = spec[KnnSpec]
    knn = knn_spec(settings, old.features, old.number_type, old.tie_rule)
    if settings.index is None:
        spec = spec.without(LshSpec)
    elif settings.index != old_index:
        rows = learner.stored()[0] if typical is None else typical
        spec = spec.with_(draw_hashes(resolved(settings.index, rows, settings.k, seed), knn, seed))
    return learner._rebuilt(spec.with_(knn))


def index_quality(learner: Learner, X: Any) -> tuple[float, float]:
    """The share of these rows' true neighbours that the index finds, and of the store that it
    ranks. A row with fewer than k candidates counts as ranking them all."""
    settings, candidates = learner._knn_settings(), learner._engine.hash(learner._rows(X))[1]
    unindexed = with_settings(learner, replace(settings, index=None))
    found, exact = (knn.kneighbors(X)[1] for knn in (learner, unindexed))
    ranked = np.where(candidates < settings.k, learner.n_stored, candidates)
    recall = (found[:, :, None] == exact[:, None]).any(axis=1).mean()
    return float(recall), float(ranked.mean() / learner.n_stored)
