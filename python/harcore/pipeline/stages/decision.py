"""The stage after the classifier: smoothing, confidence, unknown motion and events."""

from collections.abc import Iterator
from dataclasses import dataclass

from harcore._core import Section
from harcore.pipeline.stages.spec import Array, Field, OpaqueState, Spec

_RULES = (
    *("unknown", "change", "sharpness", "offline_sharpness"),
    *("novelty_rate", "usual_spread", "usual_novelty", "most_novelty", "threshold"),
)


@dataclass(frozen=True, eq=False, kw_only=True)
class DecisionSpec(Spec):
    section = Section.DECISION

    integer_features: int
    features: int
    classes: int
    unknown: int | Array
    change: int | Array
    sharpness: int | Array
    offline_sharpness: int | Array
    novelty_rate: int | Array
    usual_spread: int | Array
    usual_novelty: int | Array
    most_novelty: int | Array
    threshold: int | Array
    priors: Array
    shortest_events: Array
    centres: Array
    scales: Array
    means: Array
    gains: Array

    def layout(self) -> Iterator[Field]:
        yield from (Field(name, "<i4", ()) for name in _RULES)
        yield Field("priors", "<i4", (self.classes,))
        yield Field("shortest_events", "<u2", (self.classes + 1,))
        yield Field("centres", "<i4" if self.integer_features else "<f4", (self.features,))
        yield Field("scales", "u1" if self.integer_features else "<f4", (self.features,))
        yield Field("means", "i1", (self.classes, self.features))
        yield Field("gains", "u1", (self.classes, self.features))


class DecisionState(OpaqueState):
    """The smoothing so far and the unread events, which only the engine reads."""

    section = Section.DECISION_STATE


@dataclass(frozen=True, eq=False)
class StillnessSpec(Spec):
    section = Section.STILLNESS

    column_count: int
    classes: int
    columns: Array
    floors: Array

    def layout(self) -> Iterator[Field]:
        yield Field("columns", "<u2", (self.column_count,))
        yield Field("floors", "<i4", (self.classes + 1,))
