"""A set of recordings from the same kind of sensor."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import pairwise
from typing import Any, overload

import numpy as np
from numpy.typing import NDArray

from harcore._base.arguments import among, window_shape
from harcore.data.arrays import column_names, with_columns
from harcore.data.channels import Layout
from harcore.data.conversion import Conversion, find_terms, has_rival_readings
from harcore.data.labels import distinct_labels, label_array, relabelled, require_one_family
from harcore.data.recording import Recording, Stretches, checked_recording
from harcore.data.resampling import SampleRate
from harcore.data.subjects import as_subjects
from harcore.data.unit_check import require_units
from harcore.data.windows import Windows, grid_starts, view_windows


class Recordings(Sequence[Recording]):
    """A sequence of recordings that share their channels and rate.

    Make one with `from_arrays`, `harcore.read` or a loader in `harcore.datasets`. A number indexes
    one `Recording`. A slice, a list of numbers or a boolean mask gives `Recordings`.

    Args:
        recordings: At least one.
        layout: Their channels, units and rate.
        notes: What a loader repaired or left out, in sentences.
        tally: The counts behind the notes of `read`.

    Attributes:
        classes: The labels that occur, sorted.
        subjects: Each recording's subject, or None if they have none.
        stretches: Every recording's labelled parts, joined; `stretch_recording` says whose each is.

    Raises:
        ValueError: If there is no recording, or labels or subjects mix text and numbers.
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

        Returns:
            A recording for each signal.

        Raises:
            ValueError: If a sample is NaN or infinite, or the shapes or counts do not agree.

        Examples:
            >>> signals = [np.zeros((500, 3)), np.ones((300, 3))]
            >>> Recordings.from_arrays(signals, ["sit", "walk"], subjects=[1, 2], rate=50)
            Recordings(2 recordings, 3 channels at 50 Hz, 2 classes)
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
            recordings.append(
                checked_recording(with_columns(signal, names, name), label, subject, name)
            )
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
        """The columns' names."""
        return self._layout.channels

    @property
    def units(self) -> tuple[str | None, ...]:
        """Each channel's unit, or None where it is not known."""
        return self._layout.units

    @property
    def rate(self) -> float:
        """Samples per second."""
        return self._layout.rate

    def __len__(self) -> int:
        return len(self._recordings)

    def __iter__(self) -> Iterator[Recording]:
        return iter(self._recordings)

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
        """Keeps some subjects, activities or channels. What is not given is kept whole.

        Args:
            subjects: Whose recordings to keep.
            labels: The activities to keep. The others' samples stay, unlabelled.
            channels: The channels to keep, in this order.

        Returns:
            New recordings. These do not change.

        Raises:
            ValueError: If a subject, label or channel does not occur.

        Examples:
            >>> both = Recordings.from_arrays(np.zeros((2, 500, 3)), ["a", "b"], [1, 2], rate=50)
            >>> both.select(subjects=[2], channels=["ch0"])
            Recordings(1 recordings, 1 channels at 50 Hz, 1 classes)
        """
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
            columns = list(map(self.channels.index, names))
            layout = Layout.checked(len(names), names, [self.units[c] for c in columns], self.rate)
            picked = (r._with_columns(r.samples.take(columns, axis=1), columns) for r in chosen)
            chosen = Recordings(
                picked, replace(layout, as_logged=self._layout.as_logged), self.notes, self.tally
            )
        return chosen

    def relabel(self, names: Mapping[Any, Any]) -> "Recordings":
        """Renames activities, merges them, or leaves their samples unlabelled.

        Args:
            names: From old labels to new ones, or to None for no label. Labels that are given one
                name become one class, and those not given stay. If the last label that is a word
                goes, the others are numbers again; beside a new word, numbers become text.

        Returns:
            New recordings, which share their samples with these. Their `notes` name any old label
            that does not occur.

        Raises:
            ValueError: If none of the old labels occurs.

        Examples:
            >>> three = Recordings.from_arrays(np.zeros((3, 9, 3)), ["jog", "run", "null"], rate=50)
            >>> three.relabel({"jog": "run", "null": None}).classes.tolist()
            ['run']
        """
        labels, kept, absent = relabelled(self.stretches.labels, names)
        every = Stretches(self.stretches.begin[kept], self.stretches.end[kept], labels)
        edges = self.stretch_recording[kept].searchsorted(np.arange(len(self) + 1))
        recordings = (
            replace(r, stretches=every.only(slice(begin, end)).joined())
            for r, (begin, end) in zip(self._recordings, pairwise(edges), strict=True)
        )
        notes = [f"No such label to rename: {', '.join(map(str, absent))}."] * bool(absent)
        return Recordings(recordings, self._layout, [*self.notes, *notes], self.tally)

    def converted_to(self, layout: Layout) -> "Recordings":
        """Brings the recordings into line with a model, or with other recordings.

        Args:
            layout: The `layout` of either: its channels in order, their units, and its rate.

        Returns:
            These recordings if nothing had to change, or else new ones.

        Raises:
            ValueError: If a channel is missing, a unit or the rate cannot be converted, or a
                sensor's values are plainly in another unit.
        """
        if layout == self._layout and not has_rival_readings(self.channels):
            require_units(layout, self.units, [r.samples for r in self._recordings])
            return self
        recordings, first = self._recordings, max(self._recordings, key=len).samples[:256]
        if layout.as_logged != self._layout.as_logged:
            recordings = tuple(
                r if r.signs is None else replace(r, samples=r.samples * r.signs)
                for r in recordings
            )
        terms = find_terms(layout, self.channels, self.units, list(first.T))
        columns = [own[0] for own in terms]
        units = [[self.units[column] for column in own] for own in terms]
        convert = Conversion(layout, terms, units, [1.0] * len(self.channels))
        if not convert.changes_nothing:
            recordings = tuple(r._with_columns(convert(r.samples), columns) for r in recordings)
        rate = self.rate if SampleRate(self.rate).suits(layout.rate) else layout.rate
        if rate != self.rate:
            recordings = tuple(r._resampled(self.rate, rate) for r in recordings)
        require_units(layout, [self.units[c] for c in columns], [r.samples for r in recordings])
        return Recordings(recordings, replace(layout, rate=rate), self.notes, self.tally)

    def windows(
        self, size: int | str = 128, step: int | str | None = None, *, labelled: bool = True
    ) -> Windows:
        """Cuts the recordings into windows, as `Model.push` would, without copying them.

        Args:
            size: Samples in a window, or a time such as "2s".
            step: Samples from the start of one to the next. By default half a window.
            labelled: Whether to keep only the windows that one label covers. Recordings with no
                labels at all give every window.

        Returns:
            The windows, none of which crosses from one recording to another.

        Raises:
            ValueError: If `size` or `step` is not a whole number within its limits.

        Examples:
            >>> labels = ["sit"] * 200 + ["walk"] * 200
            >>> windows = Recordings.from_arrays(np.zeros((400, 3)), labels, rate=50).windows(100)
            >>> windows.X.shape, windows.starts.tolist()
            ((6, 100, 3), [0, 50, 100, 200, 250, 300])
        """
        size, step = window_shape(size, step, self.rate)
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

    def _time_of(self, recording: NDArray[Any], samples: NDArray[Any]) -> NDArray[np.float64]:
        """When these samples were taken, in seconds. `recording` gives each one's, in order."""
        if len(self._recordings) == 1:
            return self._recordings[0].time_of(samples, self.rate)
        if all(r.clock is None for r in self._recordings):
            starts = np.array([r.start for r in self._recordings])
            return np.asarray(starts[recording] + samples / self.rate)
        edges = recording.searchsorted(np.arange(1, len(self)))
        pairs = zip(self._recordings, np.split(samples, edges), strict=True)
        return np.concatenate([r.time_of(own, self.rate) for r, own in pairs])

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
