"""The engine with its labels: classifies and learns rows of features."""

import json
import threading
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from harcore import _core
from harcore._base.arguments import thread_count, whole_number
from harcore._core import Section
from harcore.classifiers.knn.lsh import for_integers, lsh_section
from harcore.classifiers.knn.prototypes import cluster_prototypes, sample_prototypes
from harcore.classifiers.knn.settings import KnnSettings
from harcore.data.arrays import Floats, as_floats, as_rows, contiguous, require_same_columns
from harcore.data.labels import Codes, LabelTable, as_labels, label_array
from harcore.pipeline import image as file
from harcore.pipeline.sections import read_knn_settings, with_knn_settings

_STATES = {Section.WINDOW: Section.WINDOW_STATE, Section.KNN: Section.KNN_STATE}
_NOT_CONSTANT = (Section.METADATA, Section.ADWIN_STATE, *_STATES.values())


class Learner:
    """Safe to share between threads. A refused call changes nothing."""

    #: What error messages call it.
    _title = "BoundedKNN"

    def __init__(
        self,
        sections: Mapping[Section, bytes | memoryview],
        *,
        labels: LabelTable | None = None,
        feature_names: Sequence[str] | None = None,
        seed: int = 0,
    ) -> None:
        self._labels = labels or LabelTable.empty()
        self._engine = _core.Model(sections, len(self._labels), seed)
        self._predict_code = self._engine.predict_one
        self._learn_code = self._engine.learn_one
        self._sections = {s: bytes(v) for s, v in sections.items() if s not in _NOT_CONSTANT}
        self._adding_labels = threading.RLock()
        self.settings = read_knn_settings(self._sections)
        self.n_features_in_ = self._engine.features
        self.feature_names = None if feature_names is None else tuple(feature_names)

    @property
    def classes_(self) -> NDArray[Any]:
        """Every label met so far, sorted."""
        return self._labels.classes

    @property
    def label_table(self) -> LabelTable:
        return self._labels

    @property
    def can_learn(self) -> bool:
        return self.settings is not None

    @property
    def n_stored(self) -> int:
        return self._engine.size if self.can_learn else 0

    @property
    def nbytes(self) -> int:
        """The bytes that the portable core needs: constants and working memory, without names."""
        return self._engine.core_bytes

    @property
    def host_nbytes(self) -> int:
        """The bytes held on this machine, which adds an 8-bit copy of the store for speed."""
        return self._engine.host_bytes

    # The engine is always called before the labels are looked up, as another thread may add one.

    def predict(self, X: Any, *, n_jobs: int | None = 1) -> NDArray[Any]:
        """The label of each row of features."""
        codes = self._engine.predict(self._rows(X), thread_count(n_jobs))
        return self._labels.array.take(codes)

    def predict_one(self, x: Any) -> Any:
        """The label of one row of features."""
        code = self._predict_code(x)
        if code is None:
            code = self._predict_code(self._row(x))
            assert code is not None
        return self._labels.items[code]

    def vote_shares(self, X: Any, *, n_jobs: int | None = 1) -> NDArray[np.float64]:
        """Each class's share of the vote, in the order of `classes_`."""
        rows, jobs = self._rows(X), thread_count(n_jobs)
        while True:
            try:
                return self._engine.vote_shares(rows, self._labels.columns, jobs)
            except _core.UnexpectedClassError:
                continue

    def kneighbors(
        self, X: Any, n_neighbors: int | None = None, *, n_jobs: int | None = 1
    ) -> tuple[NDArray[np.float64], NDArray[np.int64]]:
        """The distances to the nearest rows, nearest first, and their row numbers in `stored()`."""
        most = min(max(self.n_stored, 1), _core.MAX_NEIGHBOURS)
        wanted = min(self._knn_settings().k, most) if n_neighbors is None else n_neighbors
        k = whole_number("n_neighbors", wanted, 1, most)
        return self._engine.neighbours(self._rows(X), k, thread_count(n_jobs))

    def stored(self) -> tuple[NDArray[np.float32], NDArray[Any]]:
        """A copy of the stored rows, as scaled for the search, and their labels."""
        rows, codes = self._engine.stored()
        return rows, self._labels.array.take(codes)

    def learn_one(self, x: Any, y: Any) -> None:
        """Learns one row of features. Straight after `predict_one(x)` it needs no search."""
        try:
            if self._learn_code(x, self._labels.codes[y]):
                return
        except (KeyError, TypeError):
            pass
        row = self._row(x)
        self._engine.check_rows(row)
        self._learn_code(row, self._code_of(y))

    def learn(self, X: Any, y: Any, classes: Any = None) -> None:
        """Learns each row of features in turn. `classes` are labels to make room for as well."""
        rows = self.checked_rows(X)
        self._engine.learn(rows, self._encode(as_labels(y, len(rows)), classes), False)

    def prequential(self, X: Any, y: Any) -> NDArray[Any]:
        """Predicts each row of features and then learns it. Returns the predictions."""
        rows = self.checked_rows(X)
        codes = self._engine.learn(rows, self._encode(as_labels(y, len(rows))), True)
        predicted = self._labels.array.take(codes, mode="clip")
        if len(codes) and codes[0] == _core.NO_LABEL:
            return np.ma.MaskedArray(predicted, mask=codes == _core.NO_LABEL)
        return predicted

    def fill(self, rows: Floats, y: Any, seed: int, prototypes: str) -> None:
        """Starts an empty store with other people's checked rows, reduced if there are too many."""
        codes = self._encode(as_labels(y, len(rows)))
        capacity = self._knn_settings().capacity
        if len(rows) > capacity and prototypes == "cluster":
            rows, codes = cluster_prototypes(rows, codes, capacity, seed)
        elif len(rows) > capacity:
            kept = sample_prototypes(codes, capacity, seed)
            rows, codes = rows[kept], codes[kept]
        self._engine.add_prototypes(rows, codes)

    def hash_keys(self, X: Any) -> NDArray[np.uint32]:
        """With an index: each row's key in each table."""
        return self._engine.hash(self._rows(X))[0]

    def index_quality(self, X: Any) -> tuple[float, float]:
        """The share of these rows' true neighbours that the index finds, and of the store that it
        ranks. A row with fewer than k candidates counts as ranking them all."""
        settings, candidates = self._knn_settings(), self._engine.hash(self._rows(X))[1]
        found, exact = (
            knn.kneighbors(X)[1]
            for knn in (self, self.with_settings(replace(settings, index=None)))
        )
        ranked = np.where(candidates < settings.k, self.n_stored, candidates)
        recall = (found[:, :, None] == exact[:, None]).any(axis=1).mean()
        return float(recall), float(ranked.mean() / self.n_stored)

    def codes_of(self, labels: NDArray[Any]) -> Codes:
        """Their class numbers, making room for any that are new."""
        return self._encode(labels)

    def checked_rows(self, X: Any) -> Floats:
        rows = self._rows(X)
        self._engine.check_rows(rows)
        return rows

    def with_settings(
        self, settings: KnnSettings, seed: int = 0, typical: Floats | None = None
    ) -> Self:
        """A copy that has learned the same, and carries on under other settings.

        A new index is drawn with `seed`, to suit the stored rows or else the `typical` ones.
        """
        if settings.capacity < self.n_stored:
            raise ValueError(
                f"capacity is now {settings.capacity:,}, but {self.n_stored:,} rows are stored. "
                "Call fit again to shrink the store."
            )
        sections = self.snapshot() | with_knn_settings(self._sections, settings)
        if settings.index is None:
            sections.pop(Section.LSH, None)
        elif settings.index != self._knn_settings().index:
            rows = self._engine.stored()[0] if typical is None else typical
            index = settings.index.resolved(rows, settings.k, seed)
            sections[Section.LSH] = lsh_section(index, rows.shape[1], seed)
            if self._engine.number_type != _core.NumberType.FLOAT32:
                sections[Section.LSH] = for_integers(
                    sections[Section.LSH], np.zeros(rows.shape[1]), 1
                )
        return self._from_sections(sections)

    def to_bytes(self) -> bytes:
        """The model image: everything needed to carry on from this moment."""
        return file.pack(self.snapshot())

    @classmethod
    def from_bytes(cls, image: bytes, *, source: str = "This image") -> Self:
        """Opens what `to_bytes` gave. Raises `ModelFileError` unless it is whole and valid."""
        _core.chosen_isa()  # A bad HARCORE_ISA is no fault of the image's.
        try:
            return cls._from_sections(file.unpack(bytes(image)))
        except ValueError as error:
            raise file.ModelFileError(f"{source} cannot be loaded: {error}.") from None

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self).from_bytes, (self.to_bytes(),)

    def snapshot(self) -> dict[Section, bytes]:
        """Every section, as it is now."""
        # The state comes first, so that the labels cover every class in it.
        state = self._engine.state()
        metadata = json.dumps(self._metadata(), separators=(",", ":")).encode("ascii")
        return {**self._sections, **state, Section.METADATA: metadata}

    def _metadata(self) -> dict[str, Any]:
        return {"labels": self._labels.to_json(), "feature_names": self.feature_names}

    @classmethod
    def _from_sections(cls, sections: Mapping[Section, bytes | memoryview]) -> Self:
        try:
            for stage, state in _STATES.items():
                if stage in sections and state not in sections:
                    raise KeyError(state)
            metadata = json.loads(bytes(sections[Section.METADATA]))
            loaded = cls(sections, labels=LabelTable.from_json(metadata["labels"]))
            loaded._restore(metadata)
        except (LookupError, TypeError, AttributeError, OverflowError, RecursionError):
            raise ValueError("its contents are not a valid model") from None
        return loaded

    def _restore(self, metadata: dict[str, Any]) -> None:
        names = metadata["feature_names"]
        if names is not None and [type(name) for name in names] != [str] * self.n_features_in_:
            raise ValueError("its feature names do not match its features")
        self.feature_names = None if names is None else tuple(names)

    def _knn_settings(self) -> KnnSettings:
        if self.settings is None:
            raise ValueError("This model cannot learn, and stores no rows: only a kNN does.")
        return self.settings

    def _rows(self, X: Any) -> Floats:
        rows = as_rows(X)
        self._require_features(X, rows.shape[1], "X")
        return rows

    def _row(self, x: Any) -> Floats:
        row = as_floats(x, "x")
        if row.ndim == 0 or row.shape[:-1] not in ((), (1,)):
            raise ValueError(f"x must be one row of features, but its shape is {row.shape}.")
        self._require_features(x, row.shape[-1], "x")
        return contiguous(row)

    def _require_features(self, given: Any, count: int, name: str) -> None:
        if count != self.n_features_in_:
            raise ValueError(
                f"{name} has {count} features, but {self._title} is expecting "
                f"{self.n_features_in_} features as input."
            )
        require_same_columns(given, self.feature_names)

    def _code_of(self, label: Any) -> int:
        if np.ndim(label) != 0:
            raise ValueError(f"Give one label, not an array of shape {np.shape(label)}.")
        return int(self._encode(label_array(label).reshape(1))[0])

    def _encode(self, labels: NDArray[Any], classes: Any = None) -> Codes:
        """Numbers the labels, adding any that are new. Call it after every other check."""
        self._knn_settings()
        codes = self._labels.encode(labels) if classes is None else None
        if codes is not None:
            return codes
        with self._adding_labels:
            table = self._labels.including(labels)
            if classes is not None:
                table = table.including(label_array(classes).ravel())
            self._engine.reserve_classes(len(table))
            self._labels = table
        codes = table.encode(labels)
        assert codes is not None
        return codes
