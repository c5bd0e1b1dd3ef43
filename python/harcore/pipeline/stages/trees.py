"""Ensembles of decision trees."""

from collections.abc import Iterator
from dataclasses import dataclass

from harcore._core import Section
from harcore.pipeline.stages.spec import Array, Field, TypedSpec


@dataclass(frozen=True, eq=False, kw_only=True)
class ForestSpec(TypedSpec):
    section = Section.FOREST

    features: int
    classes: int
    trees: int
    splits: int
    mixtures: int
    entries: int
    feature_bits: int
    left_bits: int
    link_words: int
    lead: int
    roots: Array
    links: Array
    mixture_starts: Array
    entry_weights: Array
    entry_classes: Array
    thresholds: Array

    def layout(self) -> Iterator[Field]:
        yield Field("roots", "<u4", (self.trees,))
        yield Field("links", "<u4" if self.link_words == 1 else "<u8", (self.splits,))
        yield Field("mixture_starts", "<u4", (self.mixtures + 1,))
        yield Field("entry_weights", "<u4", (self.entries,))
        yield Field("entry_classes", "<u2", (self.entries,))
        yield Field("thresholds", self.precision.dtype, (self.splits,))
