"""What a model decides of a stream: each window's label and confidence, and events."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from harcore import _core
from harcore.data.labels import require_one_family
from harcore.data.runs import run_bounds

Reals = NDArray[np.float64]

#: What the core's fixed-point numbers count in.
ONE = 1 << _core.LOG2_BITS
_NULL_NAMES = ("null", "other", "unknown", "background", "none")


@dataclass(frozen=True)
class Decision:
    """What a model made of one window.

    Attributes:
        label: Its class, or the model's `unknown`.
        confidence: The chance, from 0 to 1, that the likeliest class is right, even if the window
            was then called unknown. NaN if the model has no decision stage.
        novelty: 0 for a new wearer's usual window, and 1 more each time that the motion is twice as
            unfamiliar. NaN likewise.
    """

    label: Any
    confidence: float
    novelty: float


@dataclass(frozen=True, eq=False)
class Events:
    """Bouts or gestures, with an entry for each, in order of time.

    Attributes:
        labels: Its class, which is never the model's `unknown`.
        recording: Its recording's place among those given or, from `pop_events`, how many times the
            stream had been reset.
        start: When it began, in seconds on its recording's clock, or else since the last reset.
        end: When it ended.
        confidence: The mean over its windows.
    """

    labels: NDArray[Any]
    recording: NDArray[np.int64]
    start: Reals
    end: Reals
    confidence: Reals
    #: The same two times, in samples.
    _samples: NDArray[np.int64] = field(repr=False)

    def __len__(self) -> int:
        return len(self.labels)


@dataclass(frozen=True, eq=False)
class Predictions:
    """What `Model.predict_recordings` found, with an entry for each window.

    Attributes:
        labels: Its class, or the model's `unknown`.
        recording: Its recording's place among those given.
        start: When it begins, in seconds on its recording's clock.
        end: When it ends.
        confidence: As in `Decision`.
        novelty: As in `Decision`.
    """

    labels: NDArray[Any]
    recording: NDArray[np.int64]
    start: Reals
    end: Reals
    confidence: Reals
    novelty: Reals
    _events: Events = field(repr=False)

    def __len__(self) -> int:
        return len(self.labels)

    def events(self) -> Events:
        """Returns one event for each bout or gesture. With no decision stage, every run of one
        label is an event."""
        return self._events


def runs_as_events(
    codes: NDArray[Any],
    recording: NDArray[np.int64],
    starts: NDArray[np.int64],
    size: int,
    step: int,
) -> NDArray[np.int64]:
    """As the engine gives events: label, recording, first sample, end and confidence."""
    first, end = run_bounds(codes, recording)
    offset = max(size - step, 0) // 2
    times = starts[first] + offset, starts[end - 1] + offset + step
    return np.column_stack([codes[first], recording[first], *times, np.zeros_like(first)])


def default_unknown(classes: list[Any]) -> Any:
    """The classes' own null class if they have one; otherwise "unknown", or -1 among numbers.
    None if -1 is a class, which could as well be an activity."""
    if not classes or not isinstance(classes[0], str | bytes):
        return None if -1 in classes else -1
    as_text = {(c if isinstance(c, str) else c.decode("latin-1")).casefold(): c for c in classes}
    usual = "unknown" if isinstance(classes[0], str) else b"unknown"
    return next((as_text[name] for name in _NULL_NAMES if name in as_text), usual)


def checked_unknown(unknown: Any, classes: list[Any], *, needed: bool) -> Any:
    """The label for unknown motion, which is of the classes' kind."""
    if unknown is None:
        unknown = default_unknown(classes)
        if unknown is None and needed:
            raise ValueError(
                "The label -1 usually means unknown motion, but here it is a class. Give "
                "unknown=-1 if that class is idle or other time, or else another number."
            )
        return unknown
    unknown = unknown.item() if isinstance(unknown, np.generic) else unknown
    if isinstance(unknown, str) and not isinstance(classes[0], str | bytes):
        # The command line gives only text.
        unknown = int(unknown) if unknown.removeprefix("-").isdecimal() else unknown
    try:
        require_one_family([classes[0], unknown])
    except ValueError:
        raise ValueError(
            f"unknown must be a label of the same kind as {classes[0]!r}, not {unknown!r}."
        ) from None
    return unknown
