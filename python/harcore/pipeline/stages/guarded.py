"""The guarded kNN's two stores, and what else it remembers."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from harcore._core import NO_LABEL, Section
from harcore.pipeline.stages.knn import KnnSpec
from harcore.pipeline.stages.spec import Array, Field, OpaqueState, Spec


def name_of(label: Any) -> bytes:
    """What a device calls a class. A zero would end the name, and an empty one means none."""
    text = label if isinstance(label, bytes) else str(label).encode(errors="replace")
    return text.replace(b"\0", b"\xff") or b"\xff"


def _joined(names: Sequence[bytes]) -> dict[str, Any]:
    text = b"".join(name + b"\0" for name in names)
    return {"name_bytes": len(text), "text": np.frombuffer(text, np.uint8)}


def _split(text: Array) -> list[bytes]:
    return text.tobytes().split(b"\0")[:-1]


@dataclass(frozen=True, eq=False)
class IdentitySpec(Spec):
    """What a saved state knows its model by."""

    section = Section.IDENTITY

    word: int


@dataclass(frozen=True, eq=False)
class FactorySpec(Spec):
    """The prototypes that training chose, the names of their classes, and the windows that
    `learn_last` can reach back. Before those names come any former ones, oldest first."""

    section = Section.FACTORY

    knn: KnnSpec
    size: int
    history: int
    renames: int
    name_bytes: int
    text: Array
    #: The class of each former name, or NO_LABEL if an update has dropped it.
    renamed: Array
    codes: Array
    rows: Array

    def layout(self) -> Iterator[Field]:
        yield Field("text", "u1", (self.name_bytes,))
        yield Field("renamed", "<u2", (self.renames,))
        yield Field("codes", "<u2", (self.size,))
        yield Field("rows", self.knn.precision.dtype, (self.size, self.knn.features))

    @classmethod
    def of(
        cls, knn: KnnSpec, rows: Array, codes: Array, labels: Sequence[Any], history: int
    ) -> Self:
        names = _joined([name_of(label) for label in labels])
        return cls(knn, len(rows), history, 0, renamed=codes[:0], codes=codes, rows=rows, **names)

    def succeeding(self, earlier: "FactorySpec", numbers: Sequence[int]) -> Self:
        """With the former names of a factory whose classes have these numbers here."""
        old, own = _split(earlier.text), _split(self.text)
        codes = [NO_LABEL if c == NO_LABEL else numbers[c] for c in earlier.renamed.tolist()]
        former = old[: earlier.renames]
        for name, code in zip(old[earlier.renames :], numbers, strict=True):
            if code != NO_LABEL and name != own[code]:
                former.append(name)
                codes.append(code)
        return replace(self, renames=len(codes), renamed=np.array(codes), **_joined(former + own))

    def classes_of(self, saved: "ClassNames") -> list[int]:
        """As on a device: the class that had each name, in any case, when the state was saved.
        NO_LABEL if none did."""
        codes = [*self.renamed.tolist(), *range(self.classes)]
        since = list(zip(_split(self.text), codes, strict=True))[min(saved.renames, self.renames) :]
        exact = dict(reversed(since))
        alike = {name.lower(): code for name, code in reversed(since) if len(name) > 1}
        return [exact.get(name, alike.get(name.lower(), NO_LABEL)) for name in saved.names]

    @property
    def classes(self) -> int:
        return int(np.count_nonzero(self.text == 0)) - self.renames


@dataclass(frozen=True, eq=False)
class ClassNames(Spec):
    """The name of each class, by its number, in a state that leaves its model."""

    section, is_state = Section.CLASS_NAMES, True

    #: As in the factory of the model that saved it.
    renames: int
    name_bytes: int
    text: Array

    def layout(self) -> Iterator[Field]:
        yield Field("text", "u1", (self.name_bytes,))

    @classmethod
    def of(cls, names: Sequence[bytes], renames: int) -> Self:
        """As on a device, the classes after the last with a name are left out."""
        return cls(renames, **_joined(b"\0".join(names).rstrip(b"\0").split(b"\0")))

    @property
    def names(self) -> list[bytes]:
        return _split(self.text)


@dataclass(frozen=True, eq=False)
class WearerState(Spec):
    """The latest bout, the wearer's rows, and copies of those that the bout overwrote."""

    section, is_state = Section.WEARER_STATE, True

    knn: KnnSpec
    label: int
    is_open: int
    learned: int
    held: int
    dropped: int
    pending: int
    pending_windows: Array
    pending_rows: Array
    #: The slots in use, the copies, and the clock.
    counts: Array
    copied_from: Array
    #: For each slot and copy: two halves of a stamp, a code, and its windows and trust.
    tags: Array
    rows: Array

    def layout(self) -> Iterator[Field]:
        dtype, features = self.knn.precision.dtype, self.knn.features
        yield Field("pending_windows", "<u4", (self.pending,))
        yield Field("pending_rows", dtype, (self.pending, features))
        yield Field("counts", "<u4", (3,))
        slots, copies, _ = self.counts.tolist()
        yield Field("copied_from", "<u4", (copies,))
        yield Field("tags", "<u2", (slots + copies, 4))
        yield Field("rows", dtype, (slots + copies, features))

    @classmethod
    def empty(cls, knn: KnnSpec) -> Self:
        none = np.zeros(0)
        return cls(knn, NO_LABEL, 0, 0, 0, 0, 0, none, none, np.zeros(3), none, none, none)

    @property
    def codes(self) -> Array:
        """Those of the rows that have not been wiped, and of the latest bout."""
        own = self.tags[self.tags[:, 3] != 0, 2]
        return own if self.label == NO_LABEL else np.append(own, self.label)

    def renumbered(self, numbers: Array) -> Self:
        tags, used = self.tags.copy(), self.tags[:, 3] != 0
        tags[used, 2] = numbers[tags[used, 2]]
        label = self.label if self.label == NO_LABEL else int(numbers[self.label])
        return replace(self, label=label, tags=tags)


class HistoryState(OpaqueState):
    """The latest windows' rows, which only the engine reads."""

    section = Section.HISTORY_STATE
