"""Scores the predictions for labelled logs. It keeps only where a label changes."""

from array import array
from typing import Any

import numpy as np
from numpy.typing import NDArray

from harcore.cli.predictions.predictor import LogPredictor, PredictedChunk
from harcore.data.recording import Stretches
from harcore.data.runs import run_bounds
from harcore.evaluation.moments import LabelledStream, Runs
from harcore.evaluation.scores import Scores
from harcore.evaluation.scoring import stream_scores
from harcore.io.vocabulary import NO_CODE, tidy_label


class _Changes:
    """Runs of a code, built from the next few of a recording's codes at a time."""

    def __init__(self) -> None:
        #: For each run: its recording, beginning, end and code.
        self.runs = array("q")

    def add(self, recording: int, first: int, codes: NDArray[Any]) -> None:
        if not len(codes):
            return
        begin, end = run_bounds(codes)
        runs = np.column_stack([0 * begin + recording, first + begin, first + end, codes[begin]])
        if self.runs and (self.runs[-4], self.runs[-1]) == (recording, codes[0]):
            self.runs[-2], runs = runs[0, 2], runs[1:]
        self.runs.frombytes(runs.astype(np.int64).tobytes())


def _as_runs(numbers: Any, words: Any) -> Runs:
    """The runs that have a code, with the word that the function `words` gives for it."""
    table = np.array(numbers, dtype=np.int64).reshape(-1, 4)
    recording, begin, end, codes = table[table[:, 3] != NO_CODE].T
    known, places = np.unique(codes, return_inverse=True)
    labels = np.array(list(map(words, known.tolist())), dtype=str)[places]
    return Runs(recording, Stretches(begin, end, labels))


class LogScores:
    """A log's labels are words, so the model's are compared with them as words."""

    def __init__(self, predictor: LogPredictor) -> None:
        self._predictor = predictor
        self._true, self._predicted = _Changes(), _Changes()
        #: For each event: its recording, beginning, end and code.
        self._events = array("q")
        self._codes: dict[Any, int] = {}
        self._lengths: dict[int, int] = {}
        self._subjects: dict[int, int] = {}

    def add(self, part: PredictedChunk) -> None:
        done = self._lengths.get(part.recording, 0)
        self._lengths[part.recording] = done + len(part.samples)
        self._subjects[part.recording] = part.subject
        number = len(self._lengths) - 1
        if part.codes is not None:
            self._true.add(number, done, part.codes)
        self._predicted.add(number, part.first, self._encode(part.labels))
        if (events := part.events) is not None:
            columns = (
                0 * events.begin + number,
                events.begin,
                events.end,
                self._encode(events.labels),
            )
            self._events.frombytes(np.column_stack(columns).astype(np.int64).tobytes())

    def _encode(self, labels: NDArray[Any]) -> NDArray[np.int64]:
        distinct, places = np.unique(labels, return_inverse=True)
        codes = [self._codes.setdefault(label, len(self._codes)) for label in distinct.tolist()]
        return np.array(codes, dtype=np.int64)[places]

    def scores(self) -> Scores | None:
        """None if no sample had a label."""
        predictor, said = self._predictor, list(map(as_word, self._codes))
        true = _as_runs(self._true.runs, predictor.state.labels.word_of)
        if not len(true.recording):
            return None
        names = [predictor.state.subjects.word_of(code) for code in self._subjects.values()]
        stream = LabelledStream(
            np.array(list(self._lengths.values())),
            None if None in names else np.array(names),
            true,
            _as_runs(self._predicted.runs, said.__getitem__),
            predictor.window,
            predictor.step,
            predictor.layout.rate,
            as_word(predictor.model.unknown),
            _as_runs(self._events, said.__getitem__) if predictor.finds_events else None,
        )
        known = list(map(as_word, predictor.model.classes_.tolist()))
        return stream_scores(stream, np.union1d(true.stretches.labels, known)).trained_on(known)


def as_word(label: Any) -> str:
    """A model's label, as a log's cell that had it would be read."""
    return tidy_label(str(label)) or str(label)
