"""Linear models, and SVMs with a Gaussian kernel."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

from harcore._core import Multiclass, Section
from harcore.pipeline.stages.spec import Array, Field, TypedSpec


@dataclass(frozen=True, eq=False)
class _Scores(TypedSpec):
    features: int
    decision: Multiclass
    classes: int

    @property
    def scores(self) -> int:
        counts = {Multiclass.HIGHEST: self.classes, Multiclass.POSITIVE: 1}
        return counts.get(self.decision, math.comb(self.classes, 2))

    def layout(self) -> Iterator[Field]:
        yield Field("bias", "<i4" if self.in_integers else "<f4", (self.scores,))
        yield Field("units", "<f4", (self.scores,))


@dataclass(frozen=True, eq=False)
class LinearSpec(_Scores):
    section = Section.LINEAR

    bias: Array
    units: Array
    weights: Array

    def layout(self) -> Iterator[Field]:
        yield from super().layout()
        yield Field("weights", self.precision.dtype, (self.scores, self.features), padded_rows=True)


@dataclass(frozen=True, eq=False, kw_only=True)
class RbfSpec(_Scores):
    section = Section.RBF

    vectors: int
    multiplier: int = 0
    shift: int = 0
    gamma: float | Array
    steps_per_unit: float | Array = 1.0
    counts: Array
    bias: Array
    units: Array
    rounding_bounds: Array | None = None
    coefficients: Array
    squared_lengths: Array | None = None
    support: Array

    def layout(self) -> Iterator[Field]:
        yield Field("gamma", "<f4", ())
        yield Field("steps_per_unit", "<f4", ())
        yield Field("counts", "<u4", (self.classes,))
        yield from super().layout()
        against = (self.vectors, self.classes - 1)
        if self.in_integers:
            yield Field("coefficients", "<i2", against)
            yield Field("squared_lengths", "<u4", (self.vectors,))
        else:
            yield Field("rounding_bounds", "<f4", (2, self.scores))
            yield Field("coefficients", "<f4", against)
        shape = (self.vectors, self.features)
        yield Field("support", self.precision.dtype, shape, padded_rows=True)
