"""A set of recordings from the same kind of sensor."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any, overload

import numpy as np
from numpy.typing import NDArray

from harcore._base.arguments import among, window_shape
from harcore.data.arrays import column_names, with_columns
from harcore.data.channels import Layout
from harcore.data.labels import distinct_labels, label_array, require_one_family
from harcore.data.recording import Recording, Stretches
from harcore.data.resampling import SampleRate
from harcore.data.subjects import as_subjects
from harcore.data.unit_check import UnitCheck
from harcore.data.windows import Windows, grid_starts, view_windows


class Recordings(Sequence[Recording]):
    """Recordings that share their channels and rate. Make them with `from_arrays` or a loader.

    Attributes:
        stretches: Every recording's labelled parts, joined; `stretch_recording` says whose each is.
        subjects: Each recording's subject, or None if they have none.
        notes: What a loader repaired or left out.
        tally: The counts behind the notes of `read`.
    """

    def __init__(
        self,
        recordings: Iterable[Recording],
        layout: Layout,
        notes: Iterable[str] = (),
        tally: Mapping[str, int] | None = None,
    ) -> None:
        self._recordings = tuple(recordings)
        if not self._recordings:
            raise ValueError("There are no recordings.")
        self._layout = layout
        self.notes = tuple(notes)
        self.tally = dict(tally or {})
        self.subjects = as_subjects([r.subject for r in self._recordings], len(self))

        parts = [recording.stretches for recording in self._recordings]
        labels = [part.labels for part in parts if len(part.labels)]
        require_one_family(part[0] for part in labels)
        self.stretches = Stretches(
            np.concatenate([part.begin for part in parts]),
            np.concatenate([part.end for part in parts]),
            np.concatenate(labels) if labels else np.empty(0, dtype=np.int64),
        )
        self.stretch_recording = np.repeat(np.arange(len(self)), [len(p.labels) for p in parts])
        self.classes = distinct_labels(self.stretches.labels)

    @classmethod
    def from_arrays(
        cls,
        signals: Any,
        labels: Any = None,
        subjects: Any = None,
        *,
        rate: float,
        channels: Sequence[str] | None = None,
        units: Sequence[str | None] | str | None = None,
    ) -> "Recordings":
        """Wraps arrays or DataFrames of shape (samples, channels).

        Args:
            signals: A sequence of them, or just one. C-ordered float32 arrays are not copied, so
                do not write to them afterwards.
            labels: For each signal, one label or one per sample. None, NaN or a masked value
                leaves a sample unlabelled.
            subjects: Each signal's wearer.
            rate: Samples per second.
            channels: The columns' names. A DataFrame's own are the default; if it has these
                among others, they are picked from it.
            units: Each channel's unit, such as "g", "m/s^2", "rad/s" or "deg/s".
        """
        if _is_one_signal(signals):
            signals, labels, subjects = [signals], [_sole(labels)], [_sole(subjects)]
        signals = list(signals)
        if not signals:
            raise ValueError("There are no recordings: signals is empty.")
        names = column_names(signals[0]) if channels is None else channels
        recordings = []
        for index, (signal, label, subject) in enumerate(
            zip(
                signals,
                _one_each("labels", labels, len(signals)),
                _one_each("subjects", subjects, len(signals)),
                strict=True,
            )
        ):
            name = f"Recording {index}"
            recordings.append(Recording.of(with_columns(signal, names, name), label, subject, name))
            width, own = recordings[0].samples.shape[1], recordings[-1].samples.shape[1]
            if own != width:
                raise ValueError(f"{name} has {own} channels, but the first has {width}.")
        return cls(recordings, Layout.checked(width, names, units, rate))

    @cached_property
    def layout(self) -> Layout:
        """The channels, units and rate, and how large each sensor's values are."""
        return self._layout.measured_on([recording.samples for recording in self._recordings])

    @property
    def channels(self) -> tuple[str, ...]:
        return self._layout.channels

    @property
    def units(self) -> tuple[str | None, ...]:
        return self._layout.units

    @property
    def rate(self) -> float:
        return self._layout.rate

    def __len__(self) -> int:
        return len(self._recordings)

    @overload
    def __getitem__(self, key: int) -> Recording: ...
    @overload
    def __getitem__(self, key: slice | Sequence[int] | NDArray[Any]) -> "Recordings": ...
    def __getitem__(self, key: Any) -> "Recording | Recordings":
        """One recording by number, or several by slice, list of numbers or boolean mask."""
        if isinstance(key, int | np.integer):
            return self._recordings[key]
        return self._with(self._recordings[index] for index in np.arange(len(self))[key])

    def select(
        self,
        *,
        subjects: Iterable[Any] | None = None,
        labels: Iterable[Any] | None = None,
        channels: Sequence[str] | None = None,
    ) -> "Recordings":
        """Keeps these subjects' recordings and these channels. Other labels become unlabelled."""
        chosen = self
        if subjects is not None:
            wanted = among("subject", subjects, self.subjects)
            chosen = chosen._with(r for r in chosen if r.subject in wanted)
        if labels is not None:
            kept = label_array(among("label", labels, self.classes))
            chosen = chosen._with(
                replace(r, stretches=r.stretches.only(np.isin(r.stretches.labels, kept)))
                for r in chosen
            )
        if channels is not None:
            names = among("channel", channels, np.array(self.channels))
            units = [self.units[self.channels.index(name)] for name in names]
            chosen = chosen.converted_to(Layout.checked(len(names), names, units, self.rate))
        return chosen

    def converted_to(self, layout: Layout) -> "Recordings":
        """The same recordings with another layout's channels, in its order, units and rate."""
        columns, factors = layout.conversion_from(self._layout)
        recordings = self._recordings
        if columns != list(range(len(self.channels))) or (factors != 1).any():
            recordings = tuple(
                replace(r, samples=r.samples.take(columns, axis=1) * factors) for r in recordings
            )
        rate = self.rate if SampleRate(self.rate).suits(layout.rate) else layout.rate
        if rate != self.rate:
            recordings = tuple(r.resampled(self.rate, rate) for r in recordings)
        check = UnitCheck(layout, [self.units[column] for column in columns])
        check.add([recording.samples for recording in recordings])
        check.finish()
        return Recordings(recordings, replace(layout, rate=rate), self.notes, self.tally)

    def windows(
        self, size: int = 128, step: int | None = None, *, labelled: bool = True
    ) -> Windows:
        """Views of `size` samples, starting every `step` (by default half a window).

        Only windows that one label covers are returned, unless `labelled` is False or the
        recordings have no labels at all.
        """
        size, step = window_shape(size, step)
        y = None
        if labelled and len(self.classes):
            spans, starts = grid_starts(self.stretches.begin, self.stretches.end, size, step)
            sources, y = self.stretch_recording[spans], self.stretches.labels[spans]
        else:
            lengths = np.array([len(recording) for recording in self._recordings])
            sources, starts = grid_starts(np.zeros_like(lengths), lengths, size, step)
        signals = tuple(recording.samples for recording in self._recordings)
        subjects = None if self.subjects is None else self.subjects[sources]
        X = view_windows(signals, sources, starts, size, step)
        return Windows(X, y, subjects, sources, starts, size, step)

    def time_of(self, windows: Windows) -> NDArray[np.float64]:
        """When each of these recordings' windows starts, in seconds."""
        edges = windows.recording.searchsorted(np.arange(1, len(self)))
        pairs = zip(self._recordings, np.split(windows.starts, edges), strict=True)
        return np.concatenate([r.time_of(starts, self.rate) for r, starts in pairs])

    def _with(self, recordings: Iterable[Recording]) -> "Recordings":
        return Recordings(recordings, self._layout, self.notes, self.tally)

    def __repr__(self) -> str:
        return (
            f"Recordings({len(self):,} recordings, {len(self.channels)} channels at "
            f"{self.rate:g} Hz, {len(self.classes)} classes)"
        )


def _is_one_signal(signals: Any) -> bool:
    if isinstance(signals, list | tuple):
        first = signals[0] if signals else None
        return isinstance(first, list | tuple) and np.isscalar(next(iter(first), None))
    return len(getattr(signals, "shape", ())) == 2


def _sole(value: Any) -> Any:
    """What belongs to a lone signal, whether or not it came in a list of one."""
    return value[0] if isinstance(value, list | tuple | np.ndarray) and len(value) == 1 else value


def _one_each(name: str, values: Any, count: int) -> list[Any]:
    if values is None or np.isscalar(values):
        return [values] * count
    listed = list(values)
    if len(listed) != count:
        raise ValueError(f"There are {count:,} signals but {len(listed):,} {name}. Give one each.")
    return listed
