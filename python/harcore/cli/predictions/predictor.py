"""Streams logs through a model, so that memory does not grow with their length."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from harcore.data.resampling import Chunk, Times
from harcore.io.cells import NO_CODE, tidy_label
from harcore.io.options import ReadOptions
from harcore.io.rows import ReadState
from harcore.io.session import Session
from harcore.io.sources import find_sessions
from harcore.pipeline.model import Model

#: A log's scale is judged on this many samples, and its labels are held back until then.
_SCALE_SAMPLES = 1 << 14


@dataclass(frozen=True)
class PredictedChunk:
    """A recording's next samples, and the windows that they ended.

    Attributes:
        first: How many of the recording's windows came before these.
        logged: The code of each window's label in the log, where one label covers it.
    """

    session: Session
    recording: int
    samples: NDArray[np.float32]
    first: int
    labels: NDArray[Any]
    start: Times
    logged: NDArray[np.int32]


class LogPredictor:
    """Iterate over it once. The model's stream is used, and with `learn` the model changes.

    Attributes:
        too_short: The recordings so far that had no window.
        learned: The windows learned so far.
    """

    def __init__(
        self,
        model: Model,
        source: Any,
        options: ReadOptions,
        *,
        learn: bool = False,
        check_scale: bool = True,
        live: bool = False,
    ) -> None:
        if model.layout is None or model.window is None or model.step is None:
            raise ValueError(
                "This model has no feature set, so it cannot take samples. Train one on logs."
            )
        if learn and not model.can_learn:
            raise ValueError(f"A {model.classifier} cannot learn. Train with --classifier knn.")
        self._model, self._learn, self._live = model, learn, live
        self.window, self.step = model.window, model.step
        self._checks_scale = check_scale
        self.state = ReadState()
        # A compiled model may not know its rate, and then takes the first log's.
        rate = model.layout.rate or None
        self.sessions = [
            Session(schemas, options, model.layout.channels)
            for schemas in find_sessions(source, options, self.state.report, rate)
        ]
        self.layout = replace(
            model.layout, rate=rate or options.rate or self.sessions[0].sample_rate.hz
        )
        if learn and not any(session.has_labels for session in self.sessions):
            raise ValueError(
                "There are no labels to learn from. Name their column with --label-column, or "
                "mark their place in the path with {label}."
            )
        for session in self.sessions:
            if session.assumes_rate:
                heading = f"No time column, so taken to be at the model's {self.layout.rate:g} Hz"
                self.state.report.mention(heading, [session.name])
        self.too_short = self.learned = self._recordings = self._longest = 0

    def __iter__(self) -> Iterator[PredictedChunk]:
        enough = self.window if self._live else _SCALE_SAMPLES
        for session in self.sessions:
            parts, held, count = self._parts(session), [], 0
            for part in parts:
                held.append(part)
                if (count := count + len(part.samples)) >= enough:
                    break
            if self._checks_scale:
                self._check_scale(session, [part.samples for part in held], enough)
            yield from held
            yield from parts
        if self.too_short == self._recordings:
            raise ValueError(
                f"{self.sessions[0].name} is too short: a window takes {self.window:,} samples at "
                f"{self.layout.rate:g} Hz, and the longest recording has {self._longest:,}."
            )
        if self._learn and not self.learned:
            raise ValueError(
                f"Nothing was learned: no label covers all {self.window:,} samples of a window."
            )

    def _check_scale(
        self, session: Session, parts: Sequence[NDArray[np.float32]], most: int
    ) -> None:
        try:
            self.layout.check_scale([np.concatenate(parts)[:most]], session.units)
        except ValueError as error:
            raise ValueError(f"{session.name}: {error} If they are not, add --any-scale.") from None

    def _parts(self, session: Session) -> Iterator[PredictedChunk]:
        for run in session.runs(self.layout, self.state, self.window if self._live else None):
            self._model.reset()
            self._recordings += 1
            # The times and labels of the samples from number `offset` on, which windows still need.
            time, codes = np.empty(0), np.empty(0, dtype=np.int32)
            offset = done = 0
            for chunk in run.chunks:
                labels = self._push(chunk)
                time = np.concatenate([time, chunk.time])
                starts = (done + np.arange(len(labels))) * self.step - offset
                logged = np.full(len(labels), NO_CODE, dtype=np.int32)
                if chunk.labels is not None:
                    codes = np.concatenate([codes, chunk.labels])
                    changes = np.flatnonzero(np.diff(codes))
                    same = changes.searchsorted(starts) == changes.searchsorted(
                        starts + self.window - 1
                    )
                    logged[same] = codes[starts[same]]
                    self.learned += int((logged != NO_CODE).sum()) * self._learn
                yield PredictedChunk(
                    session, self._recordings, chunk.samples, done, labels, time[starts], logged
                )
                done += len(labels)
                spent = min(done * self.step - offset, len(time))
                time, codes, offset = time[spent:], codes[spent:], offset + spent
            self._longest = max(self._longest, offset + len(time))
            self.too_short += done == 0

    def _push(self, chunk: Chunk) -> NDArray[Any]:
        if not self._learn or chunk.labels is None:
            return self._model.push(chunk.samples)
        changes = np.flatnonzero(np.diff(chunk.labels)) + 1
        return np.concatenate(
            [
                self._model.push(chunk.samples[begin:end], self._label_of(chunk.labels[begin]))
                for begin, end in pairwise([0, *changes.tolist(), len(chunk)])
            ]
        )

    def _label_of(self, code: int) -> Any:
        """The log's label, in the type of the model's own."""
        if code == NO_CODE:
            return None
        word, classes = self.state.labels.words[code], self._model.classes_.tolist()
        for label in classes:
            if tidy_label(str(label)) == word:
                return label
        if isinstance(classes[0], str):
            return word
        if not word.removeprefix("-").isdecimal():
            raise ValueError(f"The model's labels are numbers, so it cannot learn {word!r}.")
        return int(word)
