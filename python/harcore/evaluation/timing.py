"""What only a stream shows: how steady and how late its labels are, and its events."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from harcore.data.recording import Stretches
from harcore.data.window_index import overlapping
from harcore.data.windows import Indices
from harcore.evaluation.moments import LabelledStream, Runs, nearest_from, place_among
from harcore.pipeline.decisions import default_unknown


@dataclass(frozen=True)
class EventCounts:
    """Events within the labelled time.

    Attributes:
        true: The bouts, apart from those of a null class.
        found: The model's events.
        right: Those that overlap a bout of their class that no other has taken.
    """

    true: int = 0
    found: int = 0
    right: int = 0

    @classmethod
    def of(cls, stream: LabelledStream, events: Runs) -> Self:
        labelled, found = stream.on_one_axis(stream.true), stream.on_one_axis(events)
        found = found.only(overlapping((found.begin, found.end), (labelled.begin, labelled.end)))
        bouts = _activities(stream)
        return cls(len(bouts.labels), len(found.labels), _matched(*_overlaps(bouts, found)))

    def __add__(self, other: "EventCounts") -> "EventCounts":
        return EventCounts(
            self.true + other.true, self.found + other.found, self.right + other.right
        )


@dataclass(frozen=True, eq=False)
class Timing:
    """Counts that add up over folds.

    Attributes:
        changes: From one class to another, within the labelled time.
        true_changes: The same of the true labels.
        delays: For each bout that was recognised, the seconds until `push` first gave its label.
        events: None if the model's events were not taken.
    """

    changes: int
    true_changes: int
    delays: NDArray[np.float64]
    events: EventCounts | None

    @classmethod
    def of(cls, stream: LabelledStream, classes: NDArray[Any]) -> Self:
        true, said = stream.on_one_axis(stream.true), stream.predicted_samples()
        is_class = np.isin(said.labels, classes)
        changes = said.begin[is_class][1:][_changes(stream.predicted, is_class)]
        touches = true.begin[1:] == true.end[:-1]

        # A label comes when its window ends, which is later than the samples that it stands for.
        bouts = _activities(stream)
        bout, run = _overlaps(bouts, said)
        bout, first = np.unique(bout, return_index=True)
        lead = nearest_from(stream.window, stream.step) * (stream.predicted.stretches.begin > 0)
        given = (said.begin - lead + stream.window)[run[first]]
        return cls(
            int(np.sum(place_among(true, changes) >= 0)),
            int(np.sum(touches & _changes(stream.true, slice(None)))),
            np.maximum(given - bouts.begin[bout], 0) / stream.rate,
            None if stream.events is None else EventCounts.of(stream, stream.events),
        )

    def __add__(self, other: "Timing") -> "Timing":
        changes = self.changes + other.changes, self.true_changes + other.true_changes
        events = self.events and other.events and self.events + other.events
        return Timing(*changes, np.concatenate([self.delays, other.delays]), events)


def _changes(runs: Runs, kept: Any) -> NDArray[np.bool_]:
    """Whether each of the `kept` runs but the first changes the label within a recording."""
    labels, recording = runs.stretches.labels[kept], runs.recording[kept]
    found: NDArray[np.bool_] = (labels[1:] != labels[:-1]) & (recording[1:] == recording[:-1])
    return found


def _activities(stream: LabelledStream) -> Stretches:
    """The true bouts, on one axis, without those of a null class."""
    true = stream.on_one_axis(stream.true)
    null = default_unknown(np.unique(true.labels).tolist())
    return true.only((true.labels != stream.unknown) & (true.labels != null))


def _overlaps(first: Stretches, second: Stretches) -> tuple[Indices, Indices]:
    """The numbers of each pair that overlap and have one label, in time order."""
    begin, end = second.end.searchsorted(first.begin, "right"), second.begin.searchsorted(first.end)
    counts = np.maximum(end - begin, 0)
    own = np.repeat(np.arange(len(counts)), counts)
    other = np.arange(len(own)) - (np.cumsum(counts) - counts - begin)[own]
    is_alike = first.labels[own] == second.labels[other]
    return own[is_alike], other[is_alike]


def _matched(bouts: Indices, events: Indices) -> int:
    """How many pairs are taken, in time order, if each bout and each event can be taken once."""
    taken, last_bout, last_event = 0, -1, -1
    for bout, event in zip(bouts.tolist(), events.tolist(), strict=True):
        if bout != last_bout and event != last_event:
            taken, last_bout, last_event = taken + 1, bout, event
    return taken
