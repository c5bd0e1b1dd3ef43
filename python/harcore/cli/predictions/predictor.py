"""Streams logs through a model, so that memory does not grow with their length."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from harcore.cli.predictions.decided import EndedEvents, LabelChanges, looking_ahead
from harcore.cli.predictions.learning import Fates, LogLearner
from harcore.cli.predictions.placing import placed
from harcore.data.resampling import Chunk, Times
from harcore.data.unit_check import UnitCheck, UnitError
from harcore.io.options import ReadOptions
from harcore.io.read_report import ReadReport
from harcore.io.sessions import find_sessions
from harcore.io.stream.session import Run, Session
from harcore.io.stream.state import ReadState
from harcore.io.vocabulary import NO_CODE
from harcore.pipeline.decisions import Reals
from harcore.pipeline.model import Model

_NOT_LIVE = "take a live stream. Leave it out, or save the stream to a file first."


@dataclass(frozen=True)
class PredictedChunk:
    """A recording's next samples, and the windows that they ended.

    Attributes:
        subject: The code of the recording's subject.
        codes: The code of each sample's label, if the log has labels.
        first: How many of the recording's windows came before these.
        logged: The code of each window's label in the log, where one label covers it.
        events: Those that have just ended, if the predictor finds events.
        event_times: When they began, and when they ended, on the log's clock.
    """

    session: Session
    recording: int
    subject: int
    samples: NDArray[np.float32]
    codes: NDArray[np.int32] | None
    first: int
    labels: NDArray[Any]
    confidence: Reals
    novelty: Reals
    start: Times
    logged: NDArray[np.int32]
    events: EndedEvents | None
    event_times: Times


class LogPredictor:
    """Iterate over it once. The model's stream is used, and `model` is what has been learned.

    Attributes:
        has_labels: Whether any log has labels.
        finds_events: Whether the chunks have events.
        too_short: The recordings so far that had no window.
        learned: The windows taught so far.
        placements: What each log was found to have, if `find_placement`.
    """

    def __init__(
        self,
        model: Model,
        source: Any,
        options: ReadOptions,
        *,
        learn: bool = False,
        check_units: bool = True,
        live: bool = False,
        offline: bool = False,
        events: bool = False,
        find_placement: bool = False,
        report: ReadReport | None = None,
    ) -> None:
        if model.layout is None or model.window is None or model.step is None:
            raise ValueError(
                "This model has no feature set, so it cannot take samples. Train one on logs."
            )
        if learn and not model.can_learn:
            raise ValueError(f"A {model.classifier} cannot learn. Train a kNN, as is the default.")
        if offline and (learn or live):
            raise ValueError(
                "--offline looks ahead, so it cannot "
                + ("learn as it goes. Leave it out, or learn first." if learn else _NOT_LIVE)
            )
        if find_placement:
            model._require_placement()
        self._find_placement, self.placements = find_placement, dict[str, tuple[int, ...]]()
        self._learn, self._live, self._offline = learn, live, offline
        self.window, self.step = model.window, model.step
        self.state = ReadState(options, report or ReadReport(), model.classes_.tolist())
        # A compiled model may not know its rate, and then takes the first log's.
        self.sessions = find_sessions(source, self.state, model.layout)
        self.has_labels = any(session.has_labels for session in self.sessions)
        # Scores need events too.
        self.finds_events = events or self.has_labels
        self._learner = LogLearner(model, self.state.labels, self.finds_events)
        rate = model.layout.rate or options.rate or self.sessions[0].rate
        self.layout = replace(model.layout, rate=rate)
        self._units = UnitCheck(self.layout if check_units else replace(self.layout, scales=()), ())
        if learn and not self.has_labels:
            raise ValueError(
                "There are no labels to learn from. Name their column with --label-column, "
                "mark their place in the path with {label}, or give --annotations."
            )
        for session in self.sessions:
            if session.assumes_rate:
                heading = f"No time column, so taken to be at the model's {rate:g} Hz"
                self.state.report.mention(heading, [session.name])
        self.too_short = self.learned = self._recordings = self._longest = 0
        #: While the units are in doubt: the model, and `learned`, from before the doubt arose.
        self._trusted: tuple[tuple[bytes, Fates], int] | None = None

    @property
    def model(self) -> Model:
        return self._learner.model

    @property
    def fates(self) -> tuple[int, ...]:
        """How many of those were learned, held and dropped."""
        _, held, dropped = self._learner.fates.totals
        return self.learned - held - dropped, held, dropped

    def image_to_save(self) -> bytes:
        """The model as it is now, but at the start of a stream. This stream goes on as it was."""
        copy = Model.from_bytes(self.model.to_bytes())
        copy.reset()
        copy.pop_events()  # Or whoever loads it would be told of this log's.
        # What has been saved is not taken back.
        self._trusted = None
        return copy.to_bytes()

    def __iter__(self) -> Iterator[PredictedChunk]:
        for session in self.sessions:
            self._units.units = session.units
            try:
                for run in self._runs(session):
                    yield from self._predict(session, run.subject, self._checked(run.chunks))
                self._units.finish()
            except UnitError as error:
                if self._trusted is not None:
                    self._learner.go_back_to(self._trusted[0])
                    self.learned = self._trusted[1]
                raise UnitError(
                    f"{session.name}: {error} If the unit is right, add --any-scale."
                ) from None
        self.state.finish()
        if self.too_short == self._recordings:
            raise ValueError(
                f"{self.sessions[0].name} is too short: a window takes {self.window:,} samples at "
                f"{self.layout.rate:g} Hz, and the longest recording has {self._longest:,}."
                + "".join(f" {note}" for note in self.state.report.notes)
            )
        if self._learn and not self.learned:
            raise ValueError(
                f"Nothing was learned: no label covers all {self.window:,} samples of a window."
            )

    def _runs(self, session: Session) -> Iterator[Run]:
        def find(samples: NDArray[np.float32]) -> None:
            self.placements[session.name] = self.model.find_placement(samples)

        runs = session.runs(self.layout, self._live * self.window or None)
        return placed(runs, self.layout.rate, find) if self._find_placement else runs

    def _checked(self, chunks: Iterator[Chunk]) -> Iterator[Chunk]:
        """The chunks, until a unit is refused. A live stream keeps what came before the doubt."""
        for number, chunk in enumerate(chunks):
            doubtful = self._units.add([chunk.samples], continues=number > 0)
            if self._live and doubtful is not None and self._trusted is None:
                if doubtful:
                    yield chunk[:doubtful]
                chunk, self._trusted = chunk[doubtful:], (self._learner.checkpoint(), self.learned)
            if self._units.error is not None:
                raise self._units.error
            if self._trusted is not None and not self._units.is_in_doubt:
                self._trusted = None
            yield chunk

    def _predict(
        self, session: Session, subject: int, chunks: Iterator[Chunk]
    ) -> Iterator[PredictedChunk]:
        """One recording."""
        self._learner.end_recording()
        self._recordings += 1
        changes = LabelChanges(self.model, self.layout.rate)
        # The times and labels of the samples from number `offset` on, which windows still need.
        time, codes = np.empty(0), np.empty(0, dtype=np.int32)
        offset = done = 0
        part = None
        for chunk in _whole(chunks) if self._offline else chunks:
            if self._offline:
                decided = looking_ahead(self.model, chunk.samples, self.layout)
            else:
                decided = self._learner.push(chunk if self._learn else replace(chunk, labels=None))
            labels = decided.labels
            time = np.concatenate([time, chunk.time])
            starts = (done + np.arange(len(labels))) * self.step - offset
            spent = min((done + len(labels)) * self.step - offset, len(time))
            logged = np.full(len(labels), NO_CODE, dtype=np.int32)
            if chunk.labels is not None:
                codes = np.concatenate([codes, chunk.labels])
                edges = np.flatnonzero(np.diff(codes))
                last = starts + self.window - 1
                same = edges.searchsorted(starts) == edges.searchsorted(last)
                logged[same] = codes[starts[same]]
                decided = self._learner.settle(decided, logged, codes[spent:])
                self.learned += int((logged != NO_CODE).sum()) * self._learn
            source = session, self._recordings, subject, chunk.samples, chunk.labels
            if self.finds_events:
                changes.add(done, decided.labels, time[starts])
            events = self._timed(decided.events, changes, self._offline)
            part = PredictedChunk(*source, done, *decided[:3], time[starts], logged, *events)
            yield part
            done += len(labels)
            time, codes, offset = time[spent:], codes[spent:], offset + spent
        unended = self._learner.end_recording()
        if part is not None and self.finds_events and not self._offline:
            arrays = {n: v[:0] for n, v in vars(part).items() if isinstance(v, np.ndarray)}
            ended, times = self._timed(unended, changes, True)
            nothing: dict[str, Any] = arrays | {
                "first": done,
                "events": ended,
                "event_times": times,
            }
            yield replace(part, **nothing)
        self._longest = max(self._longest, offset + len(time))
        self.too_short += done == 0

    def _timed(
        self, events: EndedEvents | None, changes: LabelChanges, is_over: bool
    ) -> tuple[EndedEvents | None, Times]:
        if events is None or not self.finds_events:
            return None, np.empty((2, 0))
        events = events if self.model._decides else changes.runs(is_over)
        return events, changes.times_of(events)


def _whole(chunks: Iterator[Chunk]) -> list[Chunk]:
    parts = list(chunks)
    return [Chunk.joined(parts)] if parts else []
