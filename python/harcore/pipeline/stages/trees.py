"""Ensembles of decision trees."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass

from harcore._core import Section
from harcore.pipeline.stages.spec import Array, Field, TypedSpec


class TreesSpec(TypedSpec, ABC):
    """What every ensemble has. Each declares these fields itself, in the order that it stores."""

    trees: int
    splits: int
    feature_bits: int
    left_bits: int
    link_words: int
    roots: Array
    links: Array
    thresholds: Array

    @property
    @abstractmethod
    def stops(self) -> range:
        """After how many trees the core may pause in going through them."""

    def _branches(self) -> Iterator[Field]:
        yield Field("roots", "<u4", (self.trees,))
        yield Field("links", "<u4" if self.link_words == 1 else "<u8", (self.splits,))


@dataclass(frozen=True, eq=False, kw_only=True)
class ForestSpec(TreesSpec):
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

    @property
    def stops(self) -> range:
        return range(1 + min(self.trees // 2, self.lead), self.trees + 1)

    def layout(self) -> Iterator[Field]:
        yield from self._branches()
        yield Field("mixture_starts", "<u4", (self.mixtures + 1,))
        yield Field("entry_weights", "<u4", (self.entries,))
        yield Field("entry_classes", "<u2", (self.entries,))
        yield Field("thresholds", self.precision.dtype, (self.splits,))


@dataclass(frozen=True, eq=False, kw_only=True)
class BoostedSpec(TreesSpec):
    section = Section.BOOSTED

    features: int
    classes: int
    trees: int
    splits: int
    feature_bits: int
    left_bits: int
    link_words: int
    leaves: int
    zero_is_second: int
    roots: Array
    links: Array
    thresholds: Array
    leaf_starts: Array
    values: Array
    bias: Array
    unit: Array

    @property
    def scores(self) -> int:
        return 1 if self.classes == 2 else self.classes

    @property
    def stops(self) -> range:
        rounds = self.trees // self.scores
        return range(rounds, self.trees + 1, rounds)

    def layout(self) -> Iterator[Field]:
        yield from self._branches()
        yield Field("thresholds", self.precision.dtype, (self.splits,))
        yield Field("leaf_starts", "<u4", (self.trees + 1,))
        yield Field("values", "<i2" if self.in_integers else "<f4", (self.leaves,))
        yield Field("bias", "<i4" if self.in_integers else "<f4", (self.scores,))
        yield Field("unit", "<f4", ())
