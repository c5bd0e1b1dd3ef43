"""The bounded kNN, its index and what it has learned."""

from collections.abc import Iterator
from dataclasses import dataclass

from harcore._core import Admission, Eviction, Metric, Section, TieRule, Weights
from harcore.pipeline.stages.spec import Array, Field, OpaqueState, Spec, TypedSpec


@dataclass(frozen=True, eq=False)
class KnnSpec(TypedSpec):
    section = Section.KNN

    features: int
    capacity: int
    k: int
    metric: Metric
    weights: Weights
    tie_rule: TieRule
    admission: Admission
    eviction: Eviction

    @property
    def is_sam(self) -> bool:
        return self.admission == Admission.SELF_ADJUSTING


@dataclass(frozen=True, eq=False)
class KnnState(Spec):
    section, is_state = Section.KNN_STATE, True

    knn: KnnSpec
    size: int
    clock: int
    generator: Array
    arrivals: Array
    codes: Array
    merged: Array
    rows: Array

    def layout(self) -> Iterator[Field]:
        yield Field("generator", "<u4", (4,))
        yield Field("arrivals", "<u4", (self.size,))
        yield Field("codes", "<u2", (self.size,))
        yield Field("merged", "u1", (self.size,))
        yield Field("rows", self.knn.precision.dtype, (self.size, self.knn.features))


@dataclass(frozen=True, eq=False)
class LshSpec(Spec):
    section = Section.LSH

    knn: KnnSpec
    tables: int
    projections: int
    shift: int
    width: float | Array
    offsets: Array
    weights: Array

    def layout(self) -> Iterator[Field]:
        count = self.tables * self.projections
        offsets, weights = ("<u4", "<i2") if self.knn.in_integers else ("<f4", "<f4")
        yield Field("width", "<f4", ())
        yield Field("offsets", offsets, (count,))
        yield Field("weights", weights, (count, self.knn.features))


@dataclass(frozen=True, eq=False)
class SamState(Spec):
    """Which rows are in each of SAM's memories, and who predicted each short-term one rightly."""

    section, is_state = Section.SAM_STATE, True

    short_term: int
    long_term: int
    outcomes: Array
    slots: Array

    def layout(self) -> Iterator[Field]:
        yield Field("outcomes", "<u4", (self.short_term,))
        yield Field("slots", "<u4", (self.short_term + self.long_term,))


class AdwinState(OpaqueState):
    """The change detector's buckets, which only the engine reads."""

    section = Section.ADWIN_STATE
