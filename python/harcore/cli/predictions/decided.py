"""What a model makes of a recording's next samples: its windows' decisions, and events."""

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from harcore.data.channels import Layout
from harcore.data.recording import Recording, Stretches
from harcore.data.recordings import Recordings
from harcore.data.resampling import Times
from harcore.data.runs import begins_run
from harcore.data.windows import Indices
from harcore.pipeline.decisions import Events, Reals
from harcore.pipeline.model import Model

#: A model keeps only its last 64 events, and each takes at least a window.
_WINDOWS_BETWEEN_POPS = 60


class EndedEvents(NamedTuple):
    """Events whose bounds are samples of their recording."""

    labels: NDArray[Any]
    begin: Indices
    end: Indices
    confidence: Reals

    @classmethod
    def of(cls, events: Events) -> "EndedEvents":
        return cls(events.labels, events._samples[:, 0], events._samples[:, 1], events.confidence)


class Decided(NamedTuple):
    """An entry for each window, and the events that ended, if they are wanted."""

    labels: NDArray[Any]
    confidence: Reals
    novelty: Reals
    events: EndedEvents | None


def pushed(model: Model, parts: Iterable[tuple[Any, Any]], with_events: bool) -> Decided:
    """Pushes each of `parts`, which are samples and their label."""
    windows, events = [], []
    for samples, label in parts:
        most = _WINDOWS_BETWEEN_POPS * (model.step or 1) if with_events else len(samples) + 1
        for first in range(0, max(len(samples), 1), most):
            windows.append(model._push_deciding(samples[first : first + most], label))
            events += [EndedEvents.of(model.pop_events())] if with_events else []
    labels, confidence, novelty = map(np.concatenate, zip(*windows, strict=True))
    ended = EndedEvents(*map(np.concatenate, zip(*events, strict=True))) if events else None
    return Decided(labels, confidence, novelty, ended)


def looking_ahead(model: Model, samples: NDArray[np.float32], layout: Layout) -> Decided:
    """For a whole recording."""
    whole = Recordings([Recording(samples, Stretches.of(None, len(samples), ""))], layout)
    found = model._predict_conformed(whole, offline=True)
    return Decided(found.labels, found.confidence, found.novelty, EndedEvents.of(found.events()))


class LabelChanges:
    """The windows of one recording at which the label changed, since the last event.

    An event begins and ends at such changes, so they are all of the log's clock that it needs.
    """

    def __init__(self, model: Model, rate: float) -> None:
        assert model.window is not None
        assert model.step is not None
        self._step, self._lead, self._rate = (
            model.step,
            max(model.window - model.step, 0) // 2,
            rate,
        )
        #: The last entry is the latest window, whether or not it was a change.
        self._windows, self._times = np.empty(0, np.int64), np.empty(0)
        self._labels = model.classes_[:0]

    def add(self, first: int, labels: NDArray[Any], times: Times) -> None:
        windows = np.append(self._windows, first + np.arange(len(labels)))
        times, labels = np.append(self._times, times), np.append(self._labels, labels)
        kept = begins_run(labels)
        kept[-1:] = True
        self._windows, self._times, self._labels = windows[kept], times[kept], labels[kept]

    def runs(self, is_over: bool) -> EndedEvents:
        """The runs of one label that have ended: the events of a model with no decision stage."""
        begins = begins_run(self._labels)
        edges = np.append(self._windows[begins], self._windows[-1:] + 1) * self._step + self._lead
        count = max(int(begins.sum()) - (not is_over), 0)
        unmeasured = np.full(count, np.nan)
        return EndedEvents(
            self._labels[begins][:count], edges[:count], edges[1:][:count], unmeasured
        )

    def times_of(self, events: EndedEvents) -> Times:
        """When each of the next events began and ended. What came before their end is forgotten."""
        samples, starts = np.array([events.begin, events.end]), self._windows * self._step
        nearest = (starts + self._lead).searchsorted(samples, side="right") - 1
        times: Times = self._times[nearest] + (samples - starts[nearest]) / self._rate
        past = nearest.max(initial=0)
        self._windows, self._times = self._windows[past:], self._times[past:]
        self._labels = self._labels[past:]
        return times
