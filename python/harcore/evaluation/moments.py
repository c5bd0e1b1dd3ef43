"""Lays a model's labels beside the true ones, so that every labelled moment is counted."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from harcore.data.recording import Stretches
from harcore.data.runs import run_bounds
from harcore.data.window_index import Mask
from harcore.data.windows import Indices


@dataclass(frozen=True, eq=False)
class Moments:
    """Labelled time, in pieces that each have one true label and one prediction.

    Attributes:
        true: Each piece's label.
        predicted: What the model gave for it.
        lengths: Its samples, or 1 for a window.
        windows: The windows that have their centre in it.
        has_window: False if its recording is too short for a window, so nothing was predicted.
        subjects: Its subject, if they are known.
        rate: Samples per second; None if each piece is a window.
        unknown: The model's label for motion that it does not know, if it has one.
    """

    true: NDArray[Any]
    predicted: NDArray[Any]
    lengths: Indices
    windows: Indices
    has_window: Mask
    subjects: NDArray[Any] | None = None
    rate: float | None = None
    unknown: Any = None

    @classmethod
    def of_windows(cls, true: Any, predicted: Any, subjects: NDArray[Any] | None = None) -> Self:
        """For what has no stream: each window counts once."""
        ones = np.ones(len(true), dtype=np.int64)
        return cls(np.asarray(true), np.asarray(predicted), ones, ones, ones > 0, subjects)

    @property
    def accuracy(self) -> float:
        is_right = self.has_window & (self.true == self.predicted)
        return float(self.lengths[is_right].sum() / self.lengths.sum())


@dataclass(frozen=True, eq=False)
class Runs:
    """Runs of one label in several recordings, in time order.

    Attributes:
        recording: The number of each run's recording.
        stretches: Its label, and its bounds there: in samples, or in windows for predictions.
    """

    recording: Indices
    stretches: Stretches

    @classmethod
    def of_windows(cls, recording: Indices, labels: NDArray[Any]) -> Self:
        """From a label for each window of some recordings."""
        first, end = run_bounds(labels, recording)
        origins = recording.searchsorted(recording[first])
        return cls(recording[first], Stretches(first - origins, end - origins, labels[first]))


@dataclass(frozen=True, eq=False)
class LabelledStream:
    """What some recordings were labelled with, and what a model made of them.

    Attributes:
        lengths: Each recording's samples.
        subjects: Each recording's subject, if they are known.
        true: The labelled stretches.
        predicted: The runs of windows that were given one label.
        window: Samples in a window.
        step: Samples from one to the next.
        rate: Samples per second.
        unknown: The model's label for motion that it does not know.
        events: The model's events, if they were taken.
    """

    lengths: Indices
    subjects: NDArray[Any] | None
    true: Runs
    predicted: Runs
    window: int
    step: int
    rate: float
    unknown: Any
    events: Runs | None = None

    def moments(self) -> Moments:
        """Each labelled sample takes the label of the window whose centre is nearest."""
        true, said = self.on_one_axis(self.true), self.predicted_samples()
        edges = np.unique(np.concatenate([true.begin, true.end, said.begin, said.end]))
        bout = place_among(true, edges[:-1])
        begin, end, bout = edges[:-1][bout >= 0], edges[1:][bout >= 0], bout[bout >= 0]
        run = place_among(said, begin)

        # What is appended stands for the run -1, of a recording that has no window.
        windows = self.predicted.stretches
        centre = self._origins[self.predicted.recording] + windows.begin * self.step
        centre = np.append(centre + self.window // 2, 0)[run]
        count = np.append(windows.end - windows.begin, 0)[run]
        before, through = (np.clip(-((centre - at) // self.step), 0, count) for at in (begin, end))
        predicted = np.append(said.labels, -1 if self.unknown is None else self.unknown)[run]
        subjects = None if self.subjects is None else self.subjects[self.true.recording[bout]]
        pieces = true.labels[bout], predicted, end - begin, through - before, run >= 0
        return Moments(*pieces, subjects, self.rate, self.unknown)

    def predicted_samples(self) -> Stretches:
        """The predicted runs on one axis. A recording's first and last reach to its ends."""
        recording, windows = self.predicted.recording, self.predicted.stretches
        lead = nearest_from(self.window, self.step)
        begin = np.where(windows.begin > 0, windows.begin * self.step + lead, 0)
        is_last = np.diff(recording, append=-1) != 0
        end = np.where(is_last, self.lengths[recording], windows.end * self.step + lead)
        return self.on_one_axis(Runs(recording, Stretches(begin, end, windows.labels)))

    def on_one_axis(self, runs: Runs) -> Stretches:
        """With the recordings laid end to end."""
        origins, own = self._origins[runs.recording], runs.stretches
        return Stretches(origins + own.begin, origins + own.end, own.labels)

    @property
    def _origins(self) -> Indices:
        return np.cumsum(self.lengths) - self.lengths


def nearest_from(window: int, step: int) -> int:
    """How far into a window the samples begin that are nearer its centre than the last one's."""
    return window // 2 - step // 2


def place_among(stretches: Stretches, samples: Indices) -> Indices:
    """The number of the stretch that has each sample, or -1."""
    place = stretches.begin.searchsorted(samples, side="right") - 1
    return np.where(samples < np.append(stretches.end, 0)[place], place, -1)
