"""Fills a kNN's store, changes its settings and measures its index."""

from dataclasses import dataclass, fields, replace
from typing import Any, NamedTuple, TypeVar

import numpy as np

from harcore import _core
from harcore._base.arguments import in_samples, one_of, whole_number
from harcore.classifiers.knn.lsh import draw_hashes, resolved
from harcore.classifiers.knn.prototypes import cluster_prototypes, sample_prototypes
from harcore.data.arrays import Floats
from harcore.data.labels import LabelTable, as_labels
from harcore.features.affine import Affine
from harcore.features.projection import DEFAULT_COMPONENTS
from harcore.pipeline.knn_settings import GUARDED, LSH, KnnSettings, knn_spec
from harcore.pipeline.learner import Learner
from harcore.pipeline.stages.knn import KnnSpec, LshSpec

PROTOTYPES = ("sample", "cluster")

DEFAULT_HISTORY = "10s"
_GUARDED_DEFAULTS: dict[str, Any] = {"scheme": GUARDED, "k": 16, "weights": "steep"}

L = TypeVar("L", bound=Learner)


class Inheritance(NamedTuple):
    """What a guarded kNN keeps of its base: the feature space, room for the wearer's rows, and
    the order of the classes, which firmware knows by their numbers."""

    affine: Affine
    room: int
    labels: LabelTable


@dataclass(frozen=True)
class KnnRecipe:
    """`train`'s arguments for a kNN: its `KnnSettings`, of which some may be left to suit the data,
    and how its store is first filled.

    Attributes:
        prototypes: How more rows than fit are reduced: "sample" or "cluster".
        projection: The dimensions to project to; 0 only scales each feature to [0, 1].
        history: What the guarded scheme keeps of the stream, in samples or as a time.
    """

    capacity: int = KnnSettings.capacity
    k: int | None = None
    scheme: str | None = None
    metric: str = KnnSettings.metric
    weights: str | None = None
    index: LSH | None = None
    prototypes: str = "cluster"
    projection: int = DEFAULT_COMPONENTS
    history: int | str | None = None
    inheritance: Inheritance | None = None

    def __post_init__(self) -> None:
        self.settings()
        one_of("prototypes", self.prototypes, PROTOTYPES)
        whole_number("projection", self.projection, 0, _core.MAX_FEATURES)

    def settings(self, *, guard: bool = False) -> KnnSettings:
        """With `guard`, the scheme is the guarded one unless another or an index is given."""
        given = {field.name: getattr(self, field.name) for field in fields(KnnSettings)}
        guarded = self.scheme == GUARDED or (guard and self.scheme is None and self.index is None)
        usual = _GUARDED_DEFAULTS if guarded else {}
        return KnnSettings(**usual | {name: v for name, v in given.items() if v is not None})

    def windows_kept(self, size: int, step: int, rate: float | None) -> int:
        """The windows that lie within `history`. Unless that is 0, there is at least one."""
        length = in_samples(
            "history", DEFAULT_HISTORY if self.history is None else self.history, rate
        )
        samples = whole_number("history", length, 0, size + (_core.MAX_HISTORY - 1) * step)
        return samples and 1 + max(samples - size, 0) // step


KNN_OPTIONS = tuple(field.name for field in fields(KnnRecipe) if field.name != "inheritance")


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


def with_settings(learner: L, recipe: KnnRecipe, seed: int = 0, typical: Floats | None = None) -> L:
    """A copy that has learned the same, and carries on under other settings.

    A new index is drawn with `seed`, to suit the stored rows or else the `typical` ones.
    """
    settings = recipe.settings(guard=learner._knn_settings().scheme == GUARDED)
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
    unindexed = with_settings(learner, replace(KnnRecipe(**vars(settings)), index=None))
    found, exact = (knn.kneighbors(X)[1] for knn in (learner, unindexed))
    ranked = np.where(candidates < settings.k, learner.n_stored, candidates)
    recall = (found[:, :, None] == exact[:, None]).any(axis=1).mean()
    return float(recall), float(ranked.mean() / learner.n_stored)
