"""The stage between the features and the classifier."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from harcore._core import AFFINE_CENTRE_LOW, AFFINE_FILL, AFFINE_MATRIX, Section
from harcore.pipeline.stages.spec import Array, Field, TypedSpec


@dataclass(frozen=True, eq=False)
class _Selection(TypedSpec):
    CENTRE_LOW, FILL, MATRIX = AFFINE_CENTRE_LOW, AFFINE_FILL, AFFINE_MATRIX

    inputs: int
    selected: int
    outputs: int
    limit: int
    flags: int
    columns: Array | None = None

    def layout(self) -> Iterator[Field]:
        if self.selected < self.inputs:
            yield Field("columns", "<u4", (self.selected,))

    @property
    def kept(self) -> Array:
        """The `columns`, which a stage that takes every input does not store."""
        return np.arange(self.inputs) if self.columns is None else self.columns.astype(np.intp)


@dataclass(frozen=True, eq=False, kw_only=True)
class AffineSpec(_Selection):
    """For float features."""

    section = Section.AFFINE

    centre: Array
    scale: Array
    centre_low: Array | None = None
    fill: Array | None = None
    matrix: Array | None = None
    bias: Array | None = None
    bound: Array | None = None

    def layout(self) -> Iterator[Field]:
        yield from super().layout()
        present = {"centre": 1, "scale": 1}
        present |= {"centre_low": self.flags & self.CENTRE_LOW, "fill": self.flags & self.FILL}
        yield from (Field(name, "<f4", (self.selected,)) for name in present if present[name])
        if self.flags & self.MATRIX:
            yield Field("matrix", "<f4", (self.outputs, self.selected))
            yield Field("bias", "<f4", (self.outputs,))
            yield Field("bound", "<f4", ())


@dataclass(frozen=True, eq=False, kw_only=True)
class FixedAffineSpec(_Selection):
    """For integer features."""

    section = Section.FIXED_AFFINE

    scaling: Array
    finishing: Array | None = None
    matrix: Array | None = None

    def layout(self) -> Iterator[Field]:
        yield from super().layout()
        yield Field("scaling", "<i4", (self.selected, 3))
        if self.flags & self.MATRIX:
            yield Field("finishing", "<i4", (self.outputs, 3))
            yield Field("matrix", "<i2", (self.outputs, self.selected), padded_rows=True)
