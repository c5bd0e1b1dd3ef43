"""Feature extraction as a scikit-learn transformer."""

from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache, wraps
from typing import Any, Self, TypeVar

import numpy as np
from numpy.typing import NDArray
from sklearn import get_config
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.exceptions import NotFittedError

from harcore import _core
from harcore._base.arguments import thread_count, window_shape
from harcore.data.arrays import (
    Floats,
    as_floats,
    as_names,
    as_samples,
    as_signal,
    column_names,
    narrowed,
    with_columns,
)
from harcore.data.channels import Layout, numbered_channels
from harcore.data.window_stack import WindowStack
from harcore.features.front_end import DEFAULT_SET, FrontEnd, feature_set, require_channel_count
from harcore.pipeline.extraction import Stack, as_windows, extract, extractor_for

_Class = TypeVar("_Class")


def _quick_for_one_window(cls: type[_Class]) -> type[_Class]:
    """scikit-learn wraps `transform` for `set_output`, which takes longer than a window's features
    do. This goes round that wrapper when the output is to be an array."""
    wrapped = vars(cls)["transform"]

    @wraps(wrapped)
    def transform(self: Any, X: Any, *, n_jobs: int | None = None) -> Any:
        features = self._of_one(X, 3)
        if (
            features is None
            or "_sklearn_output_config" in self.__dict__
            or get_config()["transform_output"] != "default"
        ):
            return wrapped(self, X, n_jobs=n_jobs)
        return features

    cls.transform = transform  # type: ignore[attr-defined]
    return cls


@_quick_for_one_window
class Features(TransformerMixin, BaseEstimator):
    """Turns windows of shape (windows, samples, channels) into rows of float32 features.

    Nothing is learned from the data, so `transform` and `sliding` work without `fit`.

    Args:
        name: The feature set: "standard", "basic", "wisdm" or "uci".
        rate: Samples per second. By default 20 for "wisdm" and 50 for "uci"; the others ignore it.
        channels: The channels' names, which name the features and pick a DataFrame's columns.
        units: The channels' units. "uci" converts them to g and rad/s, which it otherwise assumes.
        select: The features to compute, by name or column number, in the order wanted.
        scale: "published" puts "uci" on the scale of the UCI HAR table.
        n_jobs: Threads to use; -1 is every core.

    Examples:
        >>> import numpy as np
        >>> Features().transform(np.ones((4, 128, 6))).shape
        (4, 131)
        >>> Features(channels=["hr"], select=["max(hr)"]).transform_one([[61], [64], [62]]).tolist()
        [64.0]
    """

    def __init__(
        self,
        name: str = DEFAULT_SET,
        *,
        rate: float | None = None,
        channels: Sequence[str] | None = None,
        units: Sequence[str | None] | None = None,
        select: Sequence[str | int] | None = None,
        scale: str | None = None,
        n_jobs: int | None = 1,
    ) -> None:
        self.name = name
        self.rate = rate
        self.channels = channels
        self.units = units
        self.select = select
        self.scale = scale
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any = None) -> Self:
        """Notes the windows' size, and their number of channels, which later input must have.

        Args:
            X: Windows of shape (windows, samples, channels).
            y: Not used.

        Returns:
            The transformer.

        Raises:
            ValueError: A parameter or the shape is not valid.
        """
        _, size, channels = self._windows(X).shape
        _extractor(self._front_end(size, size, channels), _core.chosen_isa())
        self.size_, self.n_channels_ = size, channels
        return self

    def transform(self, X: Any, *, n_jobs: int | None = None) -> Floats:
        """Computes the features of windows that are already cut.

        Args:
            X: Windows of shape (windows, samples, channels), or a list of DataFrames.
            n_jobs: Threads for this call, in place of the transformer's.

        Returns:
            A float32 row for each window.

        Raises:
            ValueError: A parameter or the shape is not valid, or a sample is not finite.
        """
        if type(X) is np.ndarray and X.ndim == 3 and len(X) == 1:
            return self.transform_one(X[0])[None]
        return self._extract(self._windows(X), n_jobs)

    def transform_one(self, window: Any) -> Floats:
        """Computes the features of one window, with the least overhead.

        Args:
            window: Its samples, of shape (samples, channels).

        Returns:
            Its float32 row.

        Raises:
            ValueError: A parameter or the shape is not valid, or a sample is not finite.
        """
        features: Floats | None = self._of_one(window, 2)
        if features is not None:
            return features
        values = as_floats(with_columns(window, self.channels, "window"), "window")
        if values.ndim != 2:
            raise ValueError(f"window must be 2-D (samples, channels), not {values.shape}.")
        windows = self._windows(values[None])
        extractor = self._extractor_of(*values.shape)
        self.__dict__["_of_one"] = extractor.of_one
        return extract(extractor, windows, 1).reshape(-1)

    def sliding(
        self,
        samples: Any,
        size: int | None = None,
        step: int | None = None,
        *,
        starts: Any = None,
        n_jobs: int | None = None,
    ) -> Floats:
        """Computes the features of one recording's windows, without copying them.

        Args:
            samples: The recording, of shape (samples, channels).
            size: Samples in a window: by default 128, or 200 for "wisdm". "uci" needs two more
                after each.
            step: Samples from one window to the next: by default half a window.
            starts: The windows' first samples, in place of a step.
            n_jobs: Threads for this call, in place of the transformer's.

        Returns:
            A float32 row for each window.

        Raises:
            ValueError: A parameter or the shape is not valid, or a sample is not finite.
        """
        if step is not None and starts is not None:
            raise ValueError("Give either step or starts, not both.")
        size, step = window_shape(feature_set(self.name).window if size is None else size, step)
        signal = as_signal(with_columns(samples, self.channels, "samples"), "samples")
        last = len(signal) - self._extractor_of(size, signal.shape[1]).reach
        offsets = np.arange(0, last + 1, step) if starts is None else _as_starts(starts, last)
        windows = WindowStack((narrowed(signal),), np.zeros_like(offsets), offsets, size)
        try:
            return self._extract(windows, n_jobs)
        except ValueError:
            # Extraction notices a bad sample at no cost. This names its place in the recording.
            as_samples(signal, "samples")
            raise

    def get_feature_names_out(self, input_features: Sequence[str] | None = None) -> NDArray[Any]:
        """Names the features.

        Args:
            input_features: The channels' names, in place of `channels`.

        Returns:
            A name for each column, such as "std(acc_x)".

        Raises:
            NotFittedError: Nothing says how many channels there are.
        """
        count = self._channel_count() if input_features is None else len(input_features)
        front = self._front_end(feature_set(self.name).window, 1, count, input_features)
        # `transform` never sees these names, so they must not regroup the channels.
        own = numbered_channels(count) if self.channels is None else tuple(self.channels)
        return np.array(replace(front, grouped_as=own).names, dtype=object)

    def _channel_count(self) -> int:
        usual = {"uci": 6, "wisdm": 3}.get(self.name)
        count = getattr(self, "n_channels_", usual if self.channels is None else len(self.channels))
        if count is None:
            raise NotFittedError("Features needs `channels`, or a call of fit, to know its output.")
        return count

    def _front_end(self, size: int, step: int, count: int, channels: Any = None) -> FrontEnd:
        """Its parameters, checked, for windows of this shape."""
        require_channel_count(count)
        names = self.channels if channels is None else channels
        names = numbered_channels(count) if names is None else as_names("channels", names, count)
        rate = units = None
        if self.rate is not None or self.units is not None:
            layout = Layout.checked(count, names, self.units, 1 if self.rate is None else self.rate)
            rate, units = self.rate, layout.units
        return FrontEnd(self.name, size, step, names, rate, units, self._selection(), self.scale)

    def _selection(self) -> tuple[str | int, ...] | None:
        if self.select is None:
            return None
        listed = [self.select] if isinstance(self.select, str) else list(self.select)
        if np.asarray(listed).dtype == bool:
            return tuple(np.flatnonzero(listed).tolist())
        return tuple(item.item() if isinstance(item, np.generic) else item for item in listed)

    @staticmethod
    def _of_one(window: Any, dimensions: int) -> Floats | None:
        """`transform_one` puts the engine's call for the last shape in front of this."""
        return None

    def _windows(self, X: Any) -> Stack:
        if feature_set(self.name).filtered:
            raise ValueError(
                f"The {self.name} features filter a whole recording, so they cannot take windows "
                "that are already cut. Use sliding(samples), or give train the recordings."
            )
        if isinstance(X, list | tuple) and X and hasattr(X[0], "columns"):
            names = column_names(X[0]) if self.channels is None else self.channels
            X = [as_floats(with_columns(window, names, "X"), "X") for window in X]
        return as_windows(X)

    def _extractor_of(self, size: int, channels: int) -> _core.Extractor:
        if getattr(self, "n_channels_", channels) != channels:
            raise ValueError(
                f"X has {channels} channels, but Features was fitted with {self.n_channels_}."
            )
        return _extractor(self._front_end(size, size, channels), _core.chosen_isa())

    def _extract(self, windows: Stack, n_jobs: int | None) -> Floats:
        jobs = thread_count(self.n_jobs if n_jobs is None else n_jobs)
        return extract(self._extractor_of(*windows.shape[1:]), windows, jobs)

    def __setattr__(self, name: str, value: Any) -> None:
        self.__dict__.pop("_of_one", None)
        super().__setattr__(name, value)

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in self.__dict__.items() if name != "_of_one"}

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.requires_fit = False
        tags.input_tags.two_d_array = False
        tags.input_tags.three_d_array = True
        tags.transformer_tags.preserves_dtype = ["float32"]
        return tags


@lru_cache(maxsize=8)
def _extractor(front: FrontEnd, isa: str) -> _core.Extractor:
    """An extractor keeps the instruction set that it was made with."""
    return extractor_for(front.spec())


def _as_starts(starts: Any, last: int) -> NDArray[np.int64]:
    offsets = np.asarray(starts)
    if offsets.ndim != 1 or (offsets.size and offsets.dtype.kind not in "iu"):
        raise ValueError("starts must be a list of whole sample numbers.")
    outside = (offsets < 0) | (offsets > last)
    if outside.any():
        raise ValueError(
            f"No window fits at sample {offsets[outside][0]}: starts must be from 0 to {last}."
        )
    return offsets.astype(np.int64)
