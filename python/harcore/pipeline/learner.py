"""The engine with its labels: classifies and learns rows of features."""

import json
from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from harcore import _core
from harcore._base.arguments import thread_count, whole_number
from harcore._base.locks import fork_safe_lock
from harcore._core import Section
from harcore.data.arrays import Floats, as_floats, as_rows, contiguous, require_same_columns
from harcore.data.labels import Codes, LabelTable, as_labels, label_array, one_label
from harcore.pipeline.description import description
from harcore.pipeline.image import ModelFileError, unpack, version_of
from harcore.pipeline.knn_settings import KnnSettings, settings_of
from harcore.pipeline.migration import upgraded
from harcore.pipeline.model_spec import ModelSpec
from harcore.pipeline.stages.front_end import WindowSpec, WindowState
from harcore.pipeline.stages.guarded import WearerState
from harcore.pipeline.stages.knn import KnnSpec, KnnState

ADDING_LABELS = fork_safe_lock()
#: A saved stage of the first kind is not whole without one of the others.
_SAVED_WITH: dict[type, set[type]] = {WindowSpec: {WindowState}, KnnSpec: {KnnState, WearerState}}


class Learner:
    """What `Model` and `BoundedKNN` share. Threads may use one at once, and a call that is refused
    changes nothing."""

    #: What error messages call it.
    _title = "BoundedKNN"

    def __init__(
        self,
        spec: ModelSpec,
        *,
        labels: LabelTable | None = None,
        feature_names: Sequence[str] | None = None,
        seed: int = 0,
    ) -> None:
        self._labels = labels or LabelTable.empty()
        self._engine = _core.Model(spec.sections, len(self._labels), seed)
        self._predict_codes = self._engine.predict
        self._predict_code = self._engine.predict_one
        self._learn_code = self._engine.learn_one
        self._constants = spec.constants()
        self.settings = settings_of(spec) if KnnSpec in spec else None
        self.n_features_in_ = self._engine.features
        self.feature_names = None if feature_names is None else tuple(feature_names)

    @property
    def classes_(self) -> NDArray[Any]:
        """Every label met so far and not forgotten, sorted."""
        return self._labels.classes

    @property
    def can_learn(self) -> bool:
        """Whether it is a kNN, which alone keeps learning."""
        return self.settings is not None

    @property
    def n_stored(self) -> int:
        """The rows that vote in a kNN, or 0 for another classifier."""
        return self._engine.size if self.can_learn else 0

    @property
    def nbytes(self) -> int:
        """The bytes that the portable core needs: constants and working memory, without names."""
        return self._engine.core_bytes

    @property
    def host_nbytes(self) -> int:
        """The bytes held on this machine, with the copies that make it fast."""
        return self._engine.host_bytes

    # The engine is always called before the labels are looked up, as another thread may add one.

    def predict(self, X: Any, *, n_jobs: int | None = 1) -> NDArray[Any]:
        """Classifies rows of features. The model does not change.

        Args:
            X: Rows of shape (rows, features), as `Features` gives them.
            n_jobs: Threads to use; -1 is every core.

        Returns:
            A label for each row.

        Raises:
            ValueError: The shape is wrong, or a value is infinite, or NaN and not imputed.
        """
        jobs = thread_count(n_jobs)
        codes = self._predict_codes(X, jobs)
        if codes is None:
            codes = self._predict_codes(self._rows(X), jobs)
            assert codes is not None
        return self._labels.array.take(codes)

    def predict_one(self, x: Any) -> Any:
        """Classifies one row, with the least overhead.

        Args:
            x: The row's features.

        Returns:
            Its label.

        Raises:
            ValueError: As `predict`.
        """
        code = self._predict_code(x)
        if code is None:
            code = self._predict_code(self._row(x))
            assert code is not None
        return self._labels.items[code]

    def _vote_shares(self, X: Any, *, n_jobs: int | None = 1) -> NDArray[np.float64]:
        """Each class's share of the vote, in the order of `classes_`."""
        rows, jobs = self._rows(X), thread_count(n_jobs)
        while True:
            labels = self._labels
            try:
                shares = self._engine.vote_shares(rows, labels.columns, jobs)
                return shares[:, : len(labels.classes)]
            except _core.UnexpectedClassError:
                continue

    def kneighbors(
        self, X: Any, n_neighbors: int | None = None, *, n_jobs: int | None = 1
    ) -> tuple[NDArray[np.float64], NDArray[np.int64]]:
        """Finds the stored rows that are nearest to each row.

        Args:
            X: Rows of features.
            n_neighbors: How many to find: by default k.
            n_jobs: Threads to use; -1 is every core.

        Returns:
            Their distances, nearest first, and their row numbers in `stored()`.

        Raises:
            ValueError: As `predict`; or it is not a kNN, or holds too few rows.
        """
        most = min(max(self.n_stored, 1), _core.MAX_NEIGHBOURS)
        wanted = min(self._knn_settings().k, most) if n_neighbors is None else n_neighbors
        k = whole_number("n_neighbors", wanted, 1, most)
        return self._engine.neighbours(self._rows(X), k, thread_count(n_jobs))

    def stored(self) -> tuple[NDArray[np.float32], NDArray[Any]]:
        """Copies what a kNN holds.

        Returns:
            The rows, as scaled for the search, and their labels.

        Raises:
            ValueError: It is not a kNN.
        """
        rows, codes = self._engine.stored()
        return rows, self._labels.array.take(codes)

    def learn_one(self, x: Any, y: Any) -> None:
        """Learns one row. Straight after `predict_one(x)` it needs no search.

        Args:
            x: The row's features.
            y: Its label, which may be a new class.

        Raises:
            ValueError: As `learn`.
        """
        try:
            if self._learn_code(x, self._labels.codes[y]):
                return
        except (KeyError, TypeError):
            pass
        row = self._row(x)
        self._engine.check_rows(row)
        self._learn_code(row, self._code_of(y))

    def learn(self, X: Any, y: Any, classes: Any = None) -> None:
        """Learns each row in turn. Ctrl-C stops it, and keeps the rows already learned.

        Args:
            X: Rows of features.
            y: Their labels, which may include new classes.
            classes: More labels to make room for.

        Raises:
            ValueError: The model cannot learn, or a row or label is not valid. Nothing is learned.
        """
        rows = self._checked_rows(X)
        self._engine.learn(rows, self._encode(as_labels(y, len(rows)), classes), False)

    def prequential(self, X: Any, y: Any) -> NDArray[Any]:
        """Predicts each row and then learns it.

        Args:
            X: Rows of features.
            y: Their labels.

        Returns:
            The predictions. If the store began empty, the first is masked.

        Raises:
            ValueError: As `learn`.
        """
        rows = self._checked_rows(X)
        codes = self._engine.learn(rows, self._encode(as_labels(y, len(rows))), True)
        predicted = self._labels.array.take(codes, mode="clip")
        if len(codes) and codes[0] == _core.NO_LABEL:
            return np.ma.MaskedArray(predicted, mask=codes == _core.NO_LABEL)
        return predicted

    def _checked_rows(self, X: Any) -> Floats:
        rows = self._rows(X)
        self._engine.check_rows(rows)
        return rows

    def to_bytes(self) -> bytes:
        """Returns the model's image: everything needed to carry on from this moment."""
        # The state is taken first, so that the labels cover every class in it.
        spec = self._spec()
        metadata = json.dumps(self._metadata(), separators=(",", ":")).encode("ascii")
        return spec.image({Section.METADATA: metadata, Section.DESCRIPTION: self._description()})

    @classmethod
    def from_bytes(cls, image: bytes, *, source: str = "This image") -> Self:
        """Opens what `to_bytes` gave.

        Args:
            image: The bytes.
            source: What an error should call them.

        Returns:
            A model that carries on as the saved one would.

        Raises:
            ModelFileError: The image is not whole and valid.
        """
        _core.chosen_isa()  # A bad HARCORE_ISA is no fault of the image's.
        try:
            sections = unpack(bytes(image))
            spec = ModelSpec().with_sections(sections)
            kinds = set(map(type, spec))
            if any(stage in kinds and not own & kinds for stage, own in _SAVED_WITH.items()):
                raise KeyError
            if version_of(image) == 1:
                spec = upgraded(spec)
            return cls._described(spec, json.loads(bytes(sections[Section.METADATA])))
        except ValueError as error:
            reason = str(error)
        except (LookupError, TypeError, AttributeError, OverflowError, RecursionError):
            reason = "its contents are not a valid model"
        raise ModelFileError(f"{source} cannot be loaded: {reason}.")

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self).from_bytes, (self.to_bytes(),)

    def _spec(self) -> ModelSpec:
        """Every stage, with its state as it is now."""
        return self._constants.with_sections(self._engine.state())

    def _rebuilt(self, spec: ModelSpec) -> Self:
        """A model with other stages, and this one's labels and names."""
        return self._described(spec, self._metadata())

    def _description(self) -> bytes:
        return description(self._labels.items, self.n_features_in_, self.feature_names)

    def _metadata(self) -> dict[str, Any]:
        return {"labels": self._labels.to_json(), "feature_names": self.feature_names}

    @classmethod
    def _described(cls, spec: ModelSpec, metadata: dict[str, Any]) -> Self:
        made = cls(spec, labels=LabelTable.from_json(metadata["labels"]))
        made._restore(metadata)
        return made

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
        return int(self._encode(one_label(label))[0])

    def _encode(self, labels: NDArray[Any], classes: Any = None) -> Codes:
        """Numbers the labels, adding any that are new. Call it after every other check."""
        self._knn_settings()
        codes = self._labels.encode(labels) if classes is None else None
        if codes is not None:
            return codes
        with ADDING_LABELS:
            table = self._labels.including(labels)
            if classes is not None:
                table = table.including(label_array(classes).ravel())
            self._engine.reserve_classes(len(table))
            self._labels = table
        codes = table.encode(labels)
        assert codes is not None
        return codes
