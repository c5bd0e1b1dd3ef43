"""A whole pipeline, from samples to labels."""

from collections.abc import Callable, Sequence
from dataclasses import asdict, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from harcore import _core
from harcore._base.arguments import thread_count
from harcore._base.files import PathLike, write_atomically
from harcore._core import NO_LABEL
from harcore.data.arrays import Floats, as_floats, column_names, contiguous, lone_row, with_columns
from harcore.data.channels import Layout, columns_by_name
from harcore.data.labels import Codes, LabelTable, keeping_type, label_array
from harcore.pipeline.decisions import (
    ONE,
    Decision,
    Events,
    Predictions,
    Reals,
    default_unknown,
    runs_as_events,
)
from harcore.pipeline.description import description
from harcore.pipeline.extraction import extract, extractor_for, streamed_windows
from harcore.pipeline.image import read_image
from harcore.pipeline.model_spec import ModelSpec
from harcore.pipeline.source_estimator import Scores, SourceEstimator
from harcore.pipeline.stages.decision import DecisionSpec
from harcore.pipeline.stages.front_end import Units, WindowSpec
from harcore.pipeline.states import with_identity
from harcore.pipeline.teaching import Teachable

if TYPE_CHECKING:
    from harcore.data.recordings import Recordings


class Model(Teachable):
    """A trained recogniser in fixed memory. Get one from `train`, `compile` or `load`.

    `push` and `predict_recordings` take samples. The other methods take rows of features. Threads
    may share a model, and a call that is refused changes nothing.

    The constructor is for those three functions. It takes the stages' `spec`, the `labels`,
    `feature_names` and `layout` of the data, the `source` estimator, the label for `unknown` and a
    `seed` for learning.

    Attributes:
        window: Samples in a window; None if it takes only rows of features.
        step: Samples from one window to the next; None likewise.
        layout: The channels, units and rate that it expects; None likewise.
        feature_names: The names of its features, if they have any.
        n_features_in_: How many features a row has.
        settings: A kNN's capacity, k, scheme, metric, weights and index; otherwise None.

    Examples:
        >>> import harcore
        >>> table = harcore.Table([[0.0], [0.1], [5.0], [5.1]], ["sit", "sit", "run", "run"])
        >>> model = harcore.train(table)
        >>> model.learn_one([9.0], "jump")
        >>> model.save("model.harcore")
        >>> harcore.load("model.harcore").predict([[0.2], [8.9]]).tolist()
        ['sit', 'jump']
    """

    _title = "Model"

    def __init__(
        self,
        spec: ModelSpec,
        *,
        labels: LabelTable | None = None,
        feature_names: Sequence[str] | None = None,
        layout: Layout | None = None,
        source: SourceEstimator | None = None,
        unknown: Any = None,
        seed: int = 0,
    ) -> None:
        spec = with_identity(spec)
        super().__init__(spec, labels=labels, feature_names=feature_names, seed=seed)
        self._push_samples = self._engine.push
        self._push_counts = self._engine.push_counts
        self.layout = layout
        self._source = source
        self._unknown = unknown
        self._decides = DecisionSpec in spec
        self._outputs = LabelTable.empty(), np.empty(0), np.empty(0)
        window = spec.get(WindowSpec)
        self.window = None if window is None else window.size
        self.step = None if window is None else window.step

    @property
    def channels(self) -> tuple[str, ...] | None:
        """The channels' names, in the order that `push` takes; None if it takes no samples."""
        return None if self.layout is None else self.layout.channels

    @property
    def units(self) -> tuple[str | None, ...] | None:
        """Each channel's unit, or None where that is not known."""
        return None if self.layout is None else self.layout.units

    @property
    def rate(self) -> float | None:
        """The samples per second that `push` expects, if that is known."""
        return None if self.layout is None else self.layout.rate or None

    @property
    def unknown(self) -> Any:
        """The label of a window that the model rejects. It may be one of the classes."""
        return default_unknown(self._labels.items) if self._unknown is None else self._unknown

    @property
    def latest(self) -> Decision | None:
        """The last pushed window's label, confidence and novelty; None before the first."""
        rows = _core.latest_decision(self._engine)
        if rows[0, 0] == NO_LABEL:
            return None
        return Decision(*(column.tolist()[0] for column in self._decisions(rows)))

    @property
    def unit_per_count(self) -> Units | None:
        """What one of the sensor's counts is worth in each channel, if the model was told."""
        window = self._constants.get(WindowSpec)
        units = None if window is None else window.unit_per_count
        return None if units is None else tuple(units.tolist())

    @property
    def _reach(self) -> int:
        """The samples that `push` needs before the first label: a window, and any look-ahead."""
        self._stream_layout()
        return self._extractor.reach

    @property
    def classifier(self) -> str:
        """The name of the classifier's class, such as "BoundedKNN" or "SVC"."""
        return "BoundedKNN" if self._source is None else self._source.estimator

    @property
    def precision(self) -> str:
        """The classifier's numbers: "float32", "int16" or "int8"."""
        return self._engine.number_type.name.lower()

    @property
    def n_parameters(self) -> int:
        """Rows stored, tree nodes, support vectors times features, or else weights."""
        return (
            self.n_stored if self.can_learn or self._source is None else self._source.n_parameters
        )

    @property
    def agreement(self) -> float | None:
        """The share of labels that conversion was measured to keep, or None if it was not."""
        return None if self._source is None else self._source.agreement

    @property
    def predict_proba(self) -> Callable[..., Scores]:
        """`predict_proba(X, n_jobs=1)`, if the estimator had it. Columns follow `classes_`."""
        source = self._source
        if source is None or self.can_learn:
            return self._vote_shares
        return self._from_scores("predict_proba", source.probabilities, source.class_probabilities)

    @property
    def decision_function(self) -> Callable[..., Scores]:
        """`decision_function(X, n_jobs=1)`, if the estimator had it."""
        source = self._source or SourceEstimator(self.classifier, 0)
        return self._from_scores("decision_function", source.decisions, source.decision_values)

    def _scores(self, X: Any, *, n_jobs: int | None = 1) -> Scores:
        """The engine's own output: an SVM's value for each pair or class, or shares of the vote."""
        if self.can_learn:
            return self._vote_shares(X, n_jobs=n_jobs)
        return self._engine.score(self._rows(X), thread_count(n_jobs))

    def push(self, samples: Any, label: Any = None) -> NDArray[Any]:
        """Takes the next samples of a stream. How it is cut into calls changes nothing.

        Args:
            samples: Any number of samples, of shape (samples, channels), or just one. They must
                be in the model's units and at its rate. A DataFrame's columns are matched by name.
            label: What the wearer is doing. Each window whose every sample had this label is
                learned, after it is predicted. It may be a new class.

        Returns:
            A label for each window that the samples end: a class, or `unknown`.

        Raises:
            ValueError: The shape is wrong, a sample is not finite, or there is a label and the
                model cannot learn.
        """
        # This runs for every sample of a live stream, so even a call of a method would show.
        try:
            codes = self._push_samples(
                samples, NO_LABEL if label is None else self._labels.codes[label]
            )
        except (KeyError, TypeError):
            codes = None
        if codes is None:
            codes = self._push_samples(self._checked_samples(samples), self._taught_code(label))
        labels, _, nothing = self._outputs
        return nothing if codes is False and labels is self._labels else self._outputs_of(codes)

    def push_counts(self, counts: Any, label: Any = None) -> NDArray[Any]:
        """As `push`, for the sensor's own 16-bit counts, exactly as a device takes them.

        Args:
            counts: Whole numbers, of shape (samples, channels), or just one sample.
            label: As for `push`.

        Returns:
            A label for each window that the samples end.

        Raises:
            ValueError: As `push`; or a count does not fit, or the model has no `unit_per_count`.
        """
        try:
            codes = self._push_counts(
                counts, NO_LABEL if label is None else self._labels.codes[label]
            )
        except (KeyError, TypeError):
            codes = None
        if codes is None:
            codes = self._push_counts(self._checked_counts(counts), self._taught_code(label))
        labels, _, nothing = self._outputs
        return nothing if codes is False and labels is self._labels else self._outputs_of(codes)

    def pop_events(self) -> Events:
        """Takes the events of the pushed stream that have ended since the last call.

        An event ends soon after its label stops, or at `reset`. Only the last 64 are kept, and a
        model with no decision stage has none.

        Returns:
            Those events, with their times in seconds since the reset before each.
        """
        rows = _core.pop_events(self._engine) if self._decides else np.empty((0, 5), np.int64)
        return self._events(rows, lambda recording, samples: samples / (self.rate or 1))

    def _push_deciding(self, samples: Any, label: Any = None) -> tuple[NDArray[Any], Reals, Reals]:
        """As `push`, and gives each window's confidence and novelty too."""
        rows = self._engine.push_deciding(self._checked_samples(samples), self._taught_code(label))
        assert rows is not None
        return self._decisions(rows)

    def _decisions(self, rows: NDArray[np.int64]) -> tuple[NDArray[Any], Reals, Reals]:
        unit = 1 / ONE if self._decides else np.nan
        confidence, novelty = rows.T[1:].astype(np.float64) * unit
        return self._outputs_of(rows[:, 0]), confidence, novelty

    def _events(self, rows: NDArray[np.int64], time_of: Callable[[Any, Any], Reals]) -> Events:
        """`time_of` takes recordings' numbers, and a sample's in each."""
        # A wearer may teach a class under the very name of unknown.
        rows = rows[self._labels.array[rows[:, 0]] != self.unknown]
        codes, recording, start, end, confidence = rows.T
        times = time_of(recording, start), time_of(recording, end)
        unit = 1 / ONE if self._decides else np.nan
        return Events(self._labels.array[codes], recording, *times, confidence * unit, rows[:, 2:4])

    def _device_codes(self, labels: NDArray[Any]) -> Codes:
        """The numbers that a device gives for these labels of `push`."""
        is_class = np.isin(labels, self.classes_)
        codes = np.full(len(labels), _core.UNKNOWN, np.uint16)
        codes[is_class] = [self._labels.codes[label] for label in labels[is_class].tolist()]
        return codes

    def _device_labels(self, codes: Any) -> NDArray[Any]:
        """The reverse."""
        is_unknown = np.equal(codes, _core.UNKNOWN) & self._decides
        return self._outputs_of(np.where(is_unknown, -1, np.asarray(codes, np.intp)))

    def _outputs_of(self, codes: Any) -> NDArray[Any]:
        """The labels for the engine's codes. Its code for an unknown that is no class is -1, and it
        gives False for no codes at all."""
        labels, outputs, nothing = self._outputs
        if labels is not self._labels:
            labels, stage = self._labels, self._constants.get(DecisionSpec)
            outputs = labels.array
            if (
                stage
                and stage.unknown == _core.UNKNOWN
                and stage.threshold != _core.REJECTS_NOTHING
            ):
                outputs = keeping_type([*labels.items, self.unknown], outputs.dtype)
            nothing = np.empty(0, outputs.dtype)
            self._outputs = labels, outputs, nothing
        return nothing if codes is False else outputs[codes]

    def _taught_code(self, label: Any) -> int:
        return NO_LABEL if label is None else self._code_of(label)

    def _features_of(self, windows: Any, *, n_jobs: int | None = 1) -> Floats:
        """The rows that `push` would compute for the windows of `streamed_windows`."""
        return extract(self._extractor, windows, thread_count(n_jobs))

    def reset(self) -> None:
        """Call at a gap in the stream. It forgets the part-filled window and the smoothing, ends
        any event or bout, and keeps all that was learned."""
        self._engine.reset()

    def predict_recordings(
        self, recordings: "Recordings", *, offline: bool = False, n_jobs: int | None = 1
    ) -> Predictions:
        """Labels every window of each recording, as `push` would. The model does not change.

        Args:
            recordings: Their channels are matched by name, and their units and rate converted.
            offline: Lets the smoothing look ahead too, which gives fewer errors and no delay.
            n_jobs: Threads to use; -1 is every core.

        Returns:
            Each window's label, confidence, novelty and times, and the events.

        Raises:
            ValueError: A channel is missing, or seems to be in another unit than it says.
        """
        return self._predict_conformed(self._conform(recordings), n_jobs, offline=offline)

    def _predict_conformed(
        self, recordings: "Recordings", n_jobs: int | None = 1, *, offline: bool = False
    ) -> Predictions:
        assert self.window is not None
        assert self.step is not None
        windows = streamed_windows(recordings, self.window, self.step, self._reach)
        X, jobs = self._features_of(self._placed(windows.X), n_jobs=n_jobs), thread_count(n_jobs)
        if self._decides:
            assessed = self._assess(X, jobs)
            rows, events = _core.decide(self._engine, *assessed, windows.recording, offline)
        else:
            rows = np.zeros((len(X), 3), np.int64)
            codes = self._predict_codes(X, jobs)
            assert codes is not None
            rows[:, 0] = codes
            events = runs_as_events(
                rows[:, 0], windows.recording, windows.starts, self.window, self.step
            )
        labels, confidence, novelty = self._decisions(rows)
        start = recordings._time_of(windows.recording, windows.starts)
        found = self._events(events, recordings._time_of)
        end = start + self.window / recordings.rate
        return Predictions(labels, windows.recording, start, end, confidence, novelty, found)

    def _assess(self, X: Floats, jobs: int = 1) -> tuple[NDArray[np.int32], NDArray[np.int32]]:
        """Each row's cost for each class, and its novelty and motion."""
        while True:
            try:
                return _core.assess(self._engine, X, jobs)
            except _core.UnexpectedClassError:
                continue

    def _conform(self, recordings: "Recordings") -> "Recordings":
        """The recordings with the model's channels, units and rate."""
        layout = self._stream_layout()
        if not hasattr(recordings, "converted_to"):
            raise ValueError(
                f"Expected Recordings, not {type(recordings).__name__}. Wrap arrays with "
                "Recordings.from_arrays, or pick one recording with a slice."
            )
        return recordings.converted_to(
            layout if layout.rate else replace(layout, rate=recordings.rate)
        )

    def save(self, path: PathLike) -> None:
        """Writes the whole model, mid-stream or not. An existing file is replaced atomically.

        Args:
            path: The file, whose name usually ends in .harcore.

        Raises:
            OSError: It cannot be written. Any earlier file is then left whole.
        """
        write_atomically(path, self.to_bytes())

    def __repr__(self) -> str:
        source = f"{self.n_features_in_} features"
        if self.layout is not None:
            channels = len(self.layout.channels)
            source = f"{self.window} x {channels} windows, step {self.step}, {source}"
        store = ""
        if self.settings is not None:
            store = (
                f", {self.n_stored:,} of {self.settings.capacity:,} rows, {self.settings.scheme}"
            )
        classes = f"{len(self.classes_)} classes"
        return f"Model({self.precision} {self.classifier}, {source}, {classes}{store})"

    def _from_scores(
        self, name: str, kind: str | None, shape: Callable[[Scores, int], Scores]
    ) -> Callable[..., Scores]:
        if kind is None:
            raise AttributeError(f"This model has no {name}, as its {self.classifier} had none.")
        return lambda X, *, n_jobs=1: shape(self._scores(X, n_jobs=n_jobs), len(self.classes_))

    @cached_property
    def _extractor(self) -> _core.Extractor:
        return extractor_for(self._constants)

    def _stream_layout(self) -> Layout:
        if self.layout is None:
            raise ValueError(
                "This model has no feature set, so it cannot take samples. Use predict with rows "
                "of features, train on Recordings, or give compile the features."
            )
        return self.layout

    def _checked_samples(self, samples: Any) -> Floats:
        layout = self._stream_layout()
        names = column_names(samples)
        if names is not None:
            columns = columns_by_name(layout.channels, names)
            samples = lone_row(samples, names, columns) or with_columns(
                samples, [names[c] for c in columns], "samples"
            )
        values = as_floats(samples, "samples")
        channels = len(layout.channels)
        if values.shape == (0,):
            values = values.reshape(0, channels)
        if values.ndim not in (1, 2) or values.shape[-1] != channels:
            raise ValueError(
                f"samples must have shape (n, {channels}), for the channels "
                f"{', '.join(layout.channels)}, not {values.shape}."
            )
        values = contiguous(values)
        _core.check_samples(values)
        return values

    def _checked_counts(self, counts: Any) -> NDArray[np.int16]:
        if self.unit_per_count is None:
            raise ValueError("To push sensor counts, give unit_per_count when training.")
        values = self._checked_samples(counts)
        if ((values != np.rint(values)) | (values < -(2**15)) | (values >= 2**15)).any():
            raise ValueError("Counts must be whole numbers from -32,768 to 32,767. Use push.")
        return values.astype(np.int16)

    def _description(self) -> bytes:
        rows = self._labels.items, self.n_features_in_, self.feature_names
        return description(*rows, self.layout, self._constants.get(WindowSpec), self.unknown)

    def _metadata(self) -> dict[str, Any]:
        own: dict[str, Any] = {"signal": self.layout and self.layout.to_json()}
        own["origin"] = self._source and asdict(self._source)
        if self._unknown is not None:
            own["unknown"] = LabelTable(label_array([self._unknown])).to_json()
        return super()._metadata() | own

    def _restore(self, metadata: dict[str, Any]) -> None:
        super()._restore(metadata)
        if metadata["origin"] is not None or not self.can_learn:
            self._source = SourceEstimator(**metadata["origin"])
        if "unknown" in metadata:
            (self._unknown,) = LabelTable.from_json(metadata["unknown"]).items
        if self.can_learn and self.n_stored == 0:
            raise ValueError("it has no stored rows")
        if window := self._constants.get(WindowSpec):
            self.layout = Layout.from_json(window.channels, metadata["signal"])


def load(path: PathLike) -> Model:
    """Opens a saved model, from this release or an earlier one.

    Args:
        path: The file that `Model.save` wrote.

    Returns:
        A model that carries on exactly as the saved one would.

    Raises:
        ModelFileError: The file is not whole and valid.
        OSError: It cannot be read.
    """
    return Model.from_bytes(read_image(path), source=str(path))
