"""The calls with which a wearer corrects a model, and keeps what it has learned."""

import math
from abc import abstractmethod
from dataclasses import dataclass
from numbers import Real
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from harcore._core import NO_LABEL, Section
from harcore.data.arrays import Floats
from harcore.data.channels import Layout
from harcore.data.labels import Codes, LabelTable, label_array, one_label, respelled
from harcore.data.window_stack import WindowStack
from harcore.pipeline import states
from harcore.pipeline.image import ModelFileError
from harcore.pipeline.learner import ADDING_LABELS, Learner
from harcore.pipeline.model_spec import ModelSpec
from harcore.pipeline.renaming import renamed
from harcore.pipeline.stages.decision import DecisionSpec, DecisionState
from harcore.pipeline.stages.front_end import WindowSpec, WindowState
from harcore.pipeline.stages.guarded import ClassNames, FactorySpec
from harcore.pipeline.stages.placement import PlacementSpec


@dataclass(frozen=True)
class Taught:
    """What became of the windows of a bout.

    Attributes:
        label: The bout's label; None if there has been no bout.
        learned: These vote.
        held: These contradict the model, and do not vote until another bout confirms them.
        dropped: These were too still for their class.
    """

    label: Any = None
    learned: int = 0
    held: int = 0
    dropped: int = 0


def _spelled(label: Any, known: list[Any]) -> Any:
    return respelled(one_label(label), known).tolist()[0]


class Teachable(Learner):
    """A `Model`'s calls for its wearer."""

    layout: Layout | None

    @property
    @abstractmethod
    def unknown(self) -> Any: ...

    @abstractmethod
    def _checked_samples(self, samples: Any) -> Floats: ...

    @property
    def history(self) -> float:
        """The seconds of the stream that `learn_last` can reach back."""
        samples = self._history_samples
        return samples / self.layout.rate if samples and self.layout else 0.0

    @property
    def _history_samples(self) -> int:
        """The most samples in which no more windows lie than are kept."""
        factory, window = self._constants.get(FactorySpec), self._constants.get(WindowSpec)
        if factory is None or window is None or factory.history == 0:
            return 0
        return window.size + factory.history * window.step - 1

    def learn_last(self, label: Any, seconds: float | None = None) -> None:
        """Labels what has just been pushed, as one bout. `last_taught` says what became of it.

        Args:
            label: What the wearer did. It may be a new class, or a known one in another case.
            seconds: The windows that lie within this time are taught, or else the last window.
                By default it is the whole `history`. It stops at the last `reset`.

        Raises:
            ValueError: The scheme is not "guarded", `seconds` is more than `history`, no window
                has ended since the last `reset`, or the label is blank or an `unknown` that is no
                class.

        Examples:
            >>> import numpy as np, harcore
            >>> time = np.arange(1000)[:, None]
            >>> walk, run, row = (np.sin(time * [0.1, 0.2, 0.3] * n) * n for n in (1, 3, 5))
            >>> data = harcore.Recordings.from_arrays([walk, run], ["walk", "run"], rate=50)
            >>> model = harcore.train(data, window="2s", step="1s")
            >>> _ = model.push(row)
            >>> model.learn_last("row", seconds=10)
            >>> model.last_taught
            Taught(label='row', learned=9, held=0, dropped=0)
            >>> model.undo(), model.classes_.tolist()
            (True, ['run', 'walk'])
        """
        self._engine.last_taught()  # Refuses another scheme.
        samples = most = self._history_samples
        if most == 0 or self.layout is None:
            raise ValueError('This model has no history. Train on recordings with history="10s".')
        if seconds is not None:
            if not (isinstance(seconds, Real) and 0 < seconds < math.inf):
                raise ValueError(f"seconds must be a positive number, not {seconds!r}.")
            samples = round(seconds * self.layout.rate)
        if samples > most:
            raise ValueError(
                f"The model keeps only the last {self.history:.3g} s. Ask for no more, or train it "
                f'with history="{seconds:g}s".'
            )
        if Section.HISTORY_STATE not in self._engine.state():
            raise ValueError("No window has ended since the last reset. Push the samples first.")
        label = _spelled(label, self._spellings)
        is_unknown = label == self.unknown and label not in self._labels.codes
        if is_unknown and DecisionSpec in self._constants:
            # Confirming what the screen shows after a set would rename the activity itself.
            raise ValueError(
                f"{label!r} is what the model says of motion that it rejects, so it cannot be "
                "confirmed. Give the activity's label, such as that of the last event."
            )
        self._engine.learn_last(self._code_of(label), samples)

    @property
    def last_taught(self) -> Taught:
        """What became of the latest bout. One that goes on is counted as if it ended now."""
        if FactorySpec not in self._constants:
            raise AttributeError('Only a kNN with scheme="guarded" has last_taught.')
        code, *counts = self._engine.last_taught()
        return Taught(None if code == NO_LABEL else self._labels.items[code], *counts)

    def undo(self) -> bool:
        """Takes back the latest bout, and any class that only it brought. There is one level.

        After `restore`, that is the latest bout of the state.

        Returns:
            Whether there was a bout to take back.

        Raises:
            ValueError: The scheme is not "guarded".
        """
        code, still_taught = self._engine.undo()
        if code != NO_LABEL and not still_taught:
            self._retire(code)
        return code != NO_LABEL

    def forget(self, label: Any = None) -> None:
        """Drops what the wearer taught, and any class that they added. It cannot be undone.

        Args:
            label: The class to forget. By default all are, and the model is the factory's again,
                apart from its `placement`.

        Raises:
            ValueError: The scheme is not "guarded", or there is no such class.
        """
        codes = range(len(self._labels)) if label is None else [self._known_code(label)]
        self._engine.forget(NO_LABEL if label is None else codes[0])
        self._retire(*codes)

    def rename(self, old: Any, new: Any) -> None:
        """Gives a class another name. Onto an existing class, it merges the two.

        No other thread may use the model meanwhile. Merging two classes from training also acts as
        `reset`, and drops any unread events.

        Args:
            old: The class.
            new: Its label from now on.

        Raises:
            ValueError: There is no such class, or `new` is another kind of label. Or it would merge
                two classes, and the model is not a kNN or has no others.
        """
        code = self._known_code(old)
        old = self._labels.items[code]
        new = _spelled(new, [label for label in self._spellings if label != old])
        unknown = new if self.unknown == old else self.unknown
        spec, labels = renamed(self._spec(), self._labels, code, new, unknown)
        metadata = self._metadata() | {"labels": labels.to_json()}
        if unknown is not None:
            metadata["unknown"] = LabelTable(label_array([unknown])).to_json()
        self.__dict__ = vars(self._described(spec, metadata))

    @property
    def placement(self) -> tuple[int, ...]:
        """1 or -1 for the x, y and z of each device in turn: -1 if it is worn with that axis
        reversed. It may be set. It is empty if the model has no placement stage."""
        return tuple(self._engine.placement()) if PlacementSpec in self._constants else ()

    @placement.setter
    def placement(self, signs: Any) -> None:
        count, given = self._require_placement(), np.ravel(signs).tolist()
        if len(given) != count or any(sign not in (1, -1) for sign in given):
            raise ValueError(f"A placement is {count} signs, each 1 or -1, not {given}.")
        self._engine.set_placement([int(sign) for sign in given])

    def find_placement(self, samples: Any) -> tuple[int, ...]:
        """Sets `placement` to the one under which some activity looks most familiar.

        It keeps the present one if no other is clearly better, or if none makes the activity
        familiar. A single activity must show it more clearly than several. It acts as `reset`, and
        learns nothing.

        Args:
            samples: About a minute of the model's activities, the more varied the better, as
                `push` takes them. They need no labels.

        Returns:
            The placement.

        Raises:
            ValueError: As `push`; or the model has no placement stage.
        """
        self._require_placement()
        self._engine.find_placement(np.atleast_2d(self._checked_samples(samples)))
        return self.placement

    def _placed(self, windows: Any) -> Any:
        """Streamed windows as the placement stage would pass them on."""
        if -1 not in self.placement:
            return windows
        signs = self._constants[PlacementSpec].channel_signs(self.placement)
        signals = tuple(signal * signs for signal in windows.signals)
        return WindowStack(signals, windows.sources, windows.starts, windows.shape[1])

    def _require_placement(self) -> int:
        """Returns how many signs it has."""
        if self.placement:
            return len(self.placement)
        raise ValueError(
            "This model has no placement. One gets it from `train` if the channels' names or "
            "units show a 3-axis sensor, and it is a kNN or has a decision stage."
        )

    def state(self) -> bytes:
        """Returns what has been learned, as the checksummed bytes that a device saves.

        Raises:
            ValueError: The model has neither a kNN nor a placement.
        """
        return states.saved(self._engine, self._spec(), self._labels)

    def restore(self, state: bytes) -> None:
        """Replaces what has been learned with a saved state. The stream carries on.

        Classes are matched by name, and those from training are followed through any `rename`. The
        wearer's own have the names that the state gives them. One that a device added with no name
        is called "class 7", or among numbers 7, after its number there.

        Args:
            state: What `state` or a device's `save` gave, for this model or for its `base`.

        Raises:
            ModelFileError: The state is not whole and valid, or is another model's.
        """
        if not isinstance(state, bytes | bytearray | memoryview):
            raise ValueError(f"Expected the state's bytes, not {type(state).__name__}.")
        try:
            with ADDING_LABELS:
                spec, labels = states.opened(bytes(state), self._spec(), self._labels)
                self._engine.restore(spec.sections, len(labels))
                self._labels = labels
        except ValueError as error:
            raise ModelFileError(f"This state cannot be restored: {error}.") from None

    def _spec(self) -> ModelSpec:
        """A device needs the names of any classes that the wearer has added."""
        spec = super()._spec().without(ClassNames)
        factory = spec.get(FactorySpec)
        if factory is None or len(self._labels.codes) == factory.classes:
            return spec
        return spec.with_(states.names_of(self._labels, factory))

    def _without_forgotten(self) -> Self:
        """At the start of a stream, with no numbers past that of the last class."""
        labels = self._labels
        if not labels.retired:
            return self
        count = max(labels.codes.values()) + 1
        kept = LabelTable(labels.array[:count], [code for code in labels.retired if code < count])
        spec = self._spec().without(WindowState, DecisionState)
        return self._described(spec, self._metadata() | {"labels": kept.to_json()})

    @property
    def _spellings(self) -> list[Any]:
        return [*self._labels.codes, self.unknown]

    def _encode(self, labels: NDArray[Any], classes: Any = None) -> Codes:
        """A wearer types labels, so a class's name in another case is that class."""
        self._knn_settings()
        if classes is None and (codes := self._labels.encode(labels)) is not None:
            return codes
        with ADDING_LABELS:
            labels = respelled(labels, self._spellings)
            if classes is not None:
                known = [*self._spellings, *np.unique(labels).tolist()]
                classes = respelled(label_array(classes).ravel(), known)
            return super()._encode(labels, classes)

    def _known_code(self, label: Any) -> int:
        try:
            return self._labels.codes[_spelled(label, self._spellings)]
        except (KeyError, ValueError):
            known = self.classes_.tolist()
            raise ValueError(f"There is no class {label!r}. The classes are {known}.") from None

    def _retire(self, *codes: int) -> None:
        """Takes those that the wearer added out of `classes_`."""
        first = self._constants[FactorySpec].classes
        with ADDING_LABELS:
            self._labels = self._labels.retiring(code for code in codes if code >= first)
