"""Pushes a log's samples into a model, with its labels if the model is to learn from them."""

from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from harcore.cli.predictions.decided import Decided, EndedEvents, pushed
from harcore.data.resampling import Chunk
from harcore.io.vocabulary import NO_CODE, Vocabulary, tidy_label
from harcore.pipeline.model import Model


class Fates(NamedTuple):
    """The windows that a guarded kNN has learned, held and dropped."""

    earlier: tuple[int, ...] = (0, 0, 0)
    #: In the latest bout, which may go on; None before the first.
    latest: tuple[int, ...] | None = None

    @property
    def totals(self) -> tuple[int, ...]:
        return tuple(np.add(self.earlier, self.latest or 0).tolist())


class LogLearner:
    """Learns labels by their codes in the log's `vocabulary`.

    `Model.push` makes a class of any label at once, even of one garbled cell. So samples with a
    new label are pushed as unlabelled. If that label then covers a window, the model goes back to
    how it was before them, and takes them again with the label.
    """

    def __init__(self, model: Model, vocabulary: Vocabulary, with_events: bool) -> None:
        self.model, self._vocabulary, self._with_events = model, vocabulary, with_events
        self._classes = {tidy_label(str(label)): label for label in model.classes_.tolist()}
        #: The labels that were new, by their codes, because a word's case may change.
        self._added: dict[int, Any] = {}
        self.fates, self._bout = Fates(), 0
        self._before, self._since = (b"", self.fates), list[Chunk]()

    def checkpoint(self) -> tuple[bytes, Fates]:
        return self.model.to_bytes(), self.fates

    def go_back_to(self, checkpoint: tuple[bytes, Fates]) -> None:
        self.model, self.fates, self._bout = Model.from_bytes(checkpoint[0]), checkpoint[1], 0

    def push(self, chunk: Chunk) -> Decided:
        """Returns what was decided of each window that the chunk ends. Call `settle` next."""
        if not self._since and chunk.labels is not None and self._new_among(chunk.labels):
            self._before, self._since = self.checkpoint(), [chunk]
        elif self._since:
            self._since.append(chunk)
        return self._push(chunk)

    def settle(
        self, predicted: Decided, covering: NDArray[np.int32], waiting: NDArray[np.int32]
    ) -> Decided:
        """Learns any new label among those `covering` the windows that were just `predicted`.

        `waiting` are the labels of the samples that later windows will hold. Returns the
        predictions, which a new class may have changed.
        """
        if self._since and (new := self._new_among(covering)):
            self._added |= {code: self._as_label(code) for code in new}
            self.go_back_to(self._before)
            for chunk in self._since[:-1]:
                self._push(chunk)
            self._before, self._since = self.checkpoint(), self._since[-1:]
            predicted = self._push(self._since[0])
        if self._since and not self._new_among(waiting):
            self._since = []
        return predicted

    def end_recording(self) -> EndedEvents | None:
        """Returns the event that this ends, if events are wanted."""
        self.model.reset()
        self._since = []
        return EndedEvents.of(self.model.pop_events()) if self._with_events else None

    def _push(self, chunk: Chunk) -> Decided:
        parts = [(chunk.samples, None)]
        if chunk.labels is not None:
            edges = [0, *(np.flatnonzero(np.diff(chunk.labels)) + 1).tolist(), len(chunk)]
            labels = map(self._label_of, chunk.labels[edges[:-1]].tolist())
            parts = list(zip(np.split(chunk.samples, edges[1:-1]), labels, strict=True))
        return pushed(self.model, self._counting(parts), self._with_events)

    def _counting(self, parts: Iterable[tuple[Any, Any]]) -> Iterator[tuple[Any, Any]]:
        """Notes what became of each part once it has been pushed. It begins at most one bout."""
        for samples, label in parts:
            yield samples, label
            if label is None or not (taught := getattr(self.model, "last_taught", None)):
                continue
            own, bout = (taught.learned, taught.held, taught.dropped), self.model._engine.bouts()
            if bout != self._bout:
                self.fates, self._bout = Fates(self.fates.totals, own), bout
            elif self.fates.latest is not None:
                self.fates = Fates(self.fates.earlier, own)

    def _new_among(self, codes: NDArray[np.int32]) -> list[int]:
        found = np.unique(codes[codes != NO_CODE]).tolist()
        return [code for code in found if self._label_of(code) is None]

    def _label_of(self, code: int) -> Any:
        word = self._vocabulary.word_of(code)
        return word and self._added.get(code, self._classes.get(word))

    def _as_label(self, code: int) -> Any:
        """The log's word, in the type of the model's own labels."""
        word = self._vocabulary.word_of(code) or ""
        if isinstance(self.model.classes_.tolist()[0], str):
            return word
        if not word.removeprefix("-").isdecimal():
            raise ValueError(
                f"The model's labels are numbers, so it cannot learn {word!r}. "
                f"To leave it unlabelled, give --relabel {word}= as well."
            )
        return int(word)
