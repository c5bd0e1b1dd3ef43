"""One unbroken run of samples."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from harcore.data.arrays import as_samples
from harcore.data.labels import label_array
from harcore.data.resampling import Chunk, SampleRate, resampled
from harcore.data.runs import run_bounds

#: A recording keeps the logged time of one sample in this many.
CLOCK_STRIDE = 64


@dataclass(frozen=True, eq=False)
class Stretches:
    """Runs of samples that share a label.

    Attributes:
        begin: The number of each run's first sample.
        end: The number after its last.
        labels: Each run's label.
    """

    begin: NDArray[np.int64]
    end: NDArray[np.int64]
    labels: NDArray[Any]

    @classmethod
    def of(cls, labels: Any, length: int, name: str) -> "Stretches":
        """From one label, or one per sample. None, NaN and masked values mean "unlabelled"."""
        values = label_array(labels)
        if values.shape not in ((), (length,)):
            raise ValueError(
                f"{name} has {length:,} samples, but labels of shape {values.shape}. "
                "Give it one label, or one for each sample."
            )
        values = values.reshape(-1)[:length]
        known = _known(values)
        if not known.all():
            values = np.where(known, values, values[known.argmax()] if known.any() else 0)
        begin, end = run_bounds(values, known)
        # One label stands for all of the samples.
        end[-1:] = length
        kept = known[begin]
        found = values[begin[kept]]
        # Objects were needed only to hold the gaps.
        return cls(begin[kept], end[kept], found if known.all() else label_array(found.tolist()))

    def joined(self) -> "Stretches":
        """The same, with runs of one label that touch made one."""
        goes_on = (self.begin[1:] == self.end[:-1]) & (self.labels[1:] == self.labels[:-1])
        first = np.append(True, ~goes_on)[: len(self.begin)]
        return Stretches(self.begin[first], self.end[np.roll(first, -1)], self.labels[first])

    def only(self, kept: NDArray[np.bool_] | slice) -> "Stretches":
        return Stretches(self.begin[kept], self.end[kept], self.labels[kept])


def _known(values: NDArray[Any]) -> NDArray[np.bool_]:
    if values.dtype.kind == "O":
        # pandas' NA refuses comparison, so missing values are found by type first.
        kinds = np.fromiter(map(type, values), object, len(values))
        absent = [kind for kind in set(kinds) if kind.__name__ in ("NoneType", "NAType")]
        values = np.where(np.isin(kinds, absent), np.nan, values)
    known: NDArray[np.bool_] = values == values
    return known


def clock_of(time: NDArray[np.float64]) -> tuple[NDArray[np.int64], NDArray[np.float64]]:
    kept = np.append(np.arange(0, len(time) - 1, CLOCK_STRIDE), len(time) - 1)
    return kept, time[kept]


@dataclass(frozen=True, eq=False, repr=False)
class Recording:
    """Evenly spaced samples with no gap. Index `Recordings` to get one.

    Attributes:
        samples: A read-only float32 array of shape (samples, channels).
        stretches: The labelled parts.
        subject: Who wore the sensor, or None.
        name: Where it came from.
        start: The time of the first sample, in seconds.
        clock: Some samples' numbers and their logged times, or None if the rate tells the time.
        signs: -1 for each channel that its logger wrote with the opposite sign to Android's, or
            None if there is none.
    """

    samples: NDArray[np.float32]
    stretches: Stretches
    subject: Any = None
    name: str = ""
    start: float = 0.0
    clock: tuple[NDArray[np.int64], NDArray[np.float64]] | None = None
    signs: NDArray[np.float32] | None = None

    def __len__(self) -> int:
        return len(self.samples)

    def time_of(self, samples: NDArray[Any], rate: float) -> NDArray[np.float64]:
        """When some samples were taken, by the logger's clock, which drifts from its nominal rate.

        Args:
            samples: The samples' numbers, counting from 0.
            rate: Samples per second, for a recording that has no `clock`.

        Returns:
            Their times in seconds.
        """
        if self.clock is None:
            return np.asarray(self.start + samples / rate)
        return np.asarray(np.interp(samples, *self.clock))

    def _with_columns(self, samples: NDArray[np.float32], columns: list[int]) -> "Recording":
        signs = None if self.signs is None else self.signs[columns]
        return replace(self, samples=samples, signs=signs)

    def _resampled(self, own_rate: float, rate: float) -> "Recording":
        if not len(self):
            return self
        runs = self.stretches
        edges = np.column_stack([runs.begin, runs.end]).ravel()
        # Stretch n has the code 2n + 1, and what lies between stretches has even codes.
        codes = edges.searchsorted(np.arange(len(self)), side="right").astype(np.int32)
        whole = Chunk(np.arange(len(self)) / own_rate, self.samples, codes)
        result = Chunk.joined(list(resampled([whole], SampleRate(own_rate), rate)))
        assert result.labels is not None
        begin, end = result.labels.searchsorted(np.arange(1, len(edges) + 1)).reshape(-1, 2).T
        stretches = Stretches(begin, end, runs.labels).only(end > begin)
        clock = self.clock and clock_of(self.time_of(result.time * own_rate, own_rate))
        return replace(self, samples=result.samples, stretches=stretches, clock=clock)

    @property
    def labels(self) -> np.ma.MaskedArray[Any, Any]:
        """Each sample's label, masked where it has none."""
        stretches = self.stretches
        if not len(stretches.labels):
            return np.ma.MaskedArray(np.zeros(len(self), dtype=np.int64), mask=True)
        positions = np.arange(len(self))
        latest = np.maximum(stretches.begin.searchsorted(positions, side="right") - 1, 0)
        outside = (positions < stretches.begin[latest]) | (positions >= stretches.end[latest])
        return np.ma.MaskedArray(stretches.labels[latest], mask=outside)

    def __repr__(self) -> str:
        samples, channels = self.samples.shape
        return f"Recording({samples:,} x {channels}, subject={self.subject!r}, name={self.name!r})"


def checked_recording(
    samples: Any, labels: Any, subject: Any, name: str, start: float = 0.0
) -> Recording:
    """`labels` are `Stretches`, or what `Stretches.of` takes."""
    checked = as_samples(samples, name).view()
    checked.flags.writeable = False
    if not isinstance(labels, Stretches):
        labels = Stretches.of(labels, len(checked), name)
    elif (np.diff([0, *np.column_stack([labels.begin, labels.end]).flat, len(checked)]) < 0).any():
        raise ValueError(f"{name}: its labels overlap, or run past its {len(checked):,} samples.")
    return Recording(checked, labels, subject, name, start)
