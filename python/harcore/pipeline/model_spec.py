"""A whole model as a set of specs, and the list of their kinds."""

import struct
from collections.abc import Iterator, Mapping
from typing import TypeVar, cast

from harcore._core import Section
from harcore.pipeline.image import pack
from harcore.pipeline.stages import (
    affine,
    decision,
    front_end,
    guarded,
    knn,
    placement,
    sums,
    svm,
    trees,
)
from harcore.pipeline.stages.spec import Spec

#: Each stage's kinds of spec. One that belongs to another comes after it.
STAGES: dict[str, tuple[type[Spec], ...]] = {
    "identity": (guarded.IdentitySpec,),
    "input": (
        *(placement.PlacementSpec, placement.PlacementState),
        *(front_end.WindowSpec, front_end.FilterSpec, front_end.WindowState),
    ),
    "features": (front_end.FeaturesSpec, sums.SumsSpec),
    "affine": (affine.AffineSpec, affine.FixedAffineSpec),
    "classifier": (
        *(knn.KnnSpec, knn.LshSpec, knn.KnnState, knn.AdwinState, knn.SamState),
        *(guarded.FactorySpec, guarded.WearerState, guarded.HistoryState, guarded.ClassNames),
        *(svm.LinearSpec, svm.RbfSpec, trees.ForestSpec, trees.BoostedSpec),
    ),
    "decision": (decision.DecisionSpec, decision.StillnessSpec, decision.DecisionState),
}

S = TypeVar("S", bound=Spec)


class ModelSpec:
    """At most one spec of each kind. It never changes: `with_` and `without` give another."""

    def __init__(self, *specs: Spec | None) -> None:
        self._specs: dict[type, Spec] = {type(spec): spec for spec in specs if spec is not None}

    def __iter__(self) -> Iterator[Spec]:
        return iter(self._specs.values())

    def __contains__(self, kind: type[Spec]) -> bool:
        return kind in self._specs

    def __getitem__(self, kind: type[S]) -> S:
        return cast(S, self._specs[kind])

    def get(self, kind: type[S]) -> S | None:
        return cast(S | None, self._specs.get(kind))

    def with_(self, *specs: Spec | None) -> "ModelSpec":
        """These are added, or replace those of their kinds."""
        return ModelSpec(*self, *specs)

    def without(self, *kinds: type[Spec]) -> "ModelSpec":
        return ModelSpec(*(spec for spec in self if type(spec) not in kinds))

    def stages(self, *names: str) -> "ModelSpec":
        return ModelSpec(*(self.get(kind) for name in names for kind in STAGES[name]))

    def constants(self) -> "ModelSpec":
        return ModelSpec(*(spec for spec in self if not spec.is_state))

    def with_sections(self, sections: Mapping[Section, bytes | memoryview]) -> "ModelSpec":
        """Reads these sections of an image, or of a running engine."""
        specs = dict(self._specs)
        try:
            for kind in (kind for kinds in STAGES.values() for kind in kinds):
                if kind.section in sections:
                    specs[kind] = kind.read(bytes(sections[kind.section]), specs)
        except (ValueError, KeyError, OverflowError, struct.error):
            raise ValueError("its contents are not a valid model") from None
        return ModelSpec(*specs.values())

    @property
    def sections(self) -> dict[Section, bytes]:
        """What the engine is built from."""
        return {spec.section: spec.content for spec in self}

    @property
    def nbytes(self) -> int:
        return sum(len(spec.content) for spec in self)

    def image(self, names: Mapping[Section, bytes] | None = None) -> bytes:
        """An export's has no `names`."""
        return pack({**self.sections, **(names or {})})
