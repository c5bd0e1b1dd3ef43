"""The labelled rows of features that a model is fitted to."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from harcore._base.arguments import thread_count
from harcore.data.arrays import Floats
from harcore.data.channels import Layout
from harcore.data.recordings import Recordings
from harcore.data.table import Table
from harcore.data.window_index import WindowIndex
from harcore.data.window_stack import WindowStack
from harcore.data.windows import Indices
from harcore.features.counts import checked_units, require_in_range
from harcore.features.front_end import FrontEnd, feature_set
from harcore.pipeline.extraction import Stack, extract, extractor_for
from harcore.pipeline.model import Model
from harcore.training.front_end import in_counts, peaks_of
from harcore.training.turning import Turnable, turned_features
from harcore.training.windows import bout_lengths, choose_window, labelled_windows, warn_of_absent

#: What float32's rounding alone can make a feature range over, as a share of its size.
_FLOAT_ROUNDING = 2.0**-21
#: An integer feature is of use if it is within this many deviations of the float one, and as good
#: as that within the second.
_MOST_ERROR, _SLIGHT_ERROR = 0.5, 0.05
#: More turned copies than this are not kept, as memory then matters more than their time.
_MOST_BYTES_KEPT = 32 << 20


@dataclass(frozen=True, eq=False)
class FeatureMatrix:
    """Labelled rows of features, and the stages that made them if they came from recordings."""

    X: Floats
    y: NDArray[Any]
    feature_names: tuple[str, ...] | None
    index: WindowIndex
    has_missing: bool = False
    layout: Layout | None = None
    front_end: FrontEnd | None = None
    windows: Stack | None = None
    #: The samples in the unbroken run of its label that each window is in.
    bouts: Indices | None = None

    @classmethod
    def of(
        cls,
        data: object,
        window: int | str | None,
        step: int | str | None,
        features: Any,
        n_jobs: int | None,
        unit_per_count: Any = None,
        *,
        covered: bool = False,
    ) -> "FeatureMatrix":
        """Takes `train`'s arguments. With `covered`, only windows that one label covers."""
        feature_set(getattr(features, "name", features))
        jobs = thread_count(n_jobs)
        if isinstance(data, Table):
            if window is not None or step is not None or unit_per_count is not None:
                raise ValueError(
                    "A table's windows are already cut: leave out window, step and unit_per_count."
                )
            _require_classes(data.y, "")
            return cls(
                data.X,
                data.y,
                data.feature_names,
                WindowIndex.of_table(data),
                bool(np.isnan(data.X).any()),
            )
        if not isinstance(data, Recordings):
            raise ValueError(
                f"Expected Recordings or a Table, not {type(data).__name__}. Wrap samples with "
                "Recordings.from_arrays, or rows of features with Table."
            )
        if getattr(features, "channels", None) is not None:
            data = data.select(channels=features.channels)
        shape = choose_window(data, features, window, step)
        front = replace(
            _front_end(features, *shape, data.layout),
            sensor_units=checked_units(unit_per_count, data.channels, data.units),
        )
        if front.sensor_units is not None:
            peaks = [np.abs(r.samples).max(axis=0, initial=0) for r in data]
            require_in_range(np.max(peaks, axis=0), front.sensor_units, data.channels, data.units)
        extractor = extractor_for(front.spec())
        windows = labelled_windows(data, *shape, extractor.reach, covered=covered)
        if windows.y is None or not len(data.classes):
            raise ValueError("The recordings have no labels to learn from.")
        longest = (data.stretches.end - data.stretches.begin).max()
        _require_classes(
            windows.y,
            f" A window has {windows.size:,} samples, and the longest labelled stretch has "
            f"{longest:,}.",
        )
        warn_of_absent(data, windows, extractor.reach, covered)
        return cls(
            extract(extractor, windows.X, jobs),
            windows.y,
            front.names,
            WindowIndex.of_windows(data, windows),
            layout=data.layout,
            front_end=front,
            windows=windows.X,
            bouts=bout_lengths(data, windows),
        )

    def in_integers(self, rows: Indices) -> "FeatureMatrix":
        """As an integer front end gives them, with its range chosen from these rows alone."""
        if self.front_end is None or self.windows is None or self.front_end.filtered:
            return self
        front = in_counts(self.front_end, self._peaks[rows])
        # Folds mostly choose the same range, so the last result is kept.
        found: FeatureMatrix | None = self.__dict__.get("_in_integers")
        if found is None or found.front_end != front:
            X = extract(extractor_for(front.spec()), self.windows, 1)
            found = self.__dict__["_in_integers"] = replace(self, X=X, front_end=front)
        return found

    def rounding_noise(self, seen: "FeatureMatrix", rows: Indices) -> NDArray[np.bool_]:
        """Which features are mostly rounding in `seen`, which is this matrix or its integer form.
        A scaler would stretch that noise into a full feature."""
        if self.front_end is None or not len(rows):
            return np.zeros(self.X.shape[1], bool)
        exact = self.X[rows]
        noisy: NDArray[np.bool_] = np.ptp(exact, axis=0) <= _FLOAT_ROUNDING * np.abs(exact[0])
        if seen.front_end is not None and seen.front_end.own_units is not None:
            # A glitch that saturates says nothing of rounding.
            in_range = (self._peaks[rows] / seen.front_end.own_units <= 2**15).all(axis=1)
            if in_range.any():
                errors = np.mean((seen.X[rows] - exact)[in_range] ** 2, axis=0)
                noisy |= errors > _MOST_ERROR**2 * exact[in_range].var(axis=0, dtype=float)
        return noisy

    def is_close_to(self, seen: "FeatureMatrix", rows: Indices) -> bool:
        """Whether a fit to these rows of `seen`, its integer form, would differ only by chance."""
        exact = self.X[rows]
        errors = np.mean((seen.X[rows] - exact) ** 2, axis=0)
        is_close = errors <= _SLIGHT_ERROR**2 * exact.var(axis=0, dtype=float)
        return bool((is_close | self.rounding_noise(self, rows)).all())

    def turned(self, rows: Indices, turnable: Turnable, seed: int) -> Floats:
        """The features of a turned copy of each of these windows."""
        assert self.front_end is not None
        assert isinstance(self.windows, WindowStack)
        # The models of a comparison ask for the same few in turn.
        key, kept = (rows.tobytes(), repr(turnable), seed), self.__dict__.get("_turned", {})
        found: Floats | None = kept.get(key)
        if found is None:
            found = turned_features(self.front_end, turnable, self.windows[rows], seed)
            has_room = sum(X.nbytes for X in (found, *kept.values())) <= _MOST_BYTES_KEPT
            self.__dict__["_turned"] = kept | {key: found} if has_room else {}
        return found

    def __getstate__(self) -> dict[str, Any]:
        """Without what is cached, which would change the hash that a checkpoint knows it by."""
        return {name: value for name, value in vars(self).items() if not name.startswith("_")}

    @cached_property
    def _peaks(self) -> Floats:
        assert self.windows is not None
        return peaks_of(self.windows)

    def as_seen_by(self, model: Model, rows: Indices) -> Floats:
        """These rows as the model's own front end gives them, which may be in integers."""
        if self.windows is None or model.precision == "float32":
            return self.X[rows]
        return model._features_of(self.windows[rows])


def _front_end(features: Any, size: int, step: int, layout: Layout) -> FrontEnd:
    """The rate, and any units that the recordings have, are theirs."""
    if isinstance(features, str):
        return FrontEnd(features, size, step, layout.channels, layout.rate, layout.units)
    if features.rate is not None and abs(features.rate - layout.rate) > 0.01 * layout.rate:
        raise ValueError(
            f"The features are for {features.rate:g} Hz, but the recordings are at "
            f"{layout.rate:g} Hz. Leave out the features' rate."
        )
    front: FrontEnd = features._front_end(size, step, len(layout.channels), layout.channels)
    return replace(
        front, rate=layout.rate, units=layout.units if any(layout.units) else front.units
    )


def _require_classes(y: NDArray[Any], hint: str) -> None:
    if len(y) == 0:
        raise ValueError(f"There is no labelled window to learn from.{hint}")
    if (y == y[0]).all():
        only = y[:1].tolist()[0]
        raise ValueError(f"Every window is of the class {only!r}, and two are needed.{hint}")
