"""Brings an unbroken signal to an even rate, a chunk at a time.

How the signal is cut into chunks never changes the result.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np
from numpy.typing import NDArray

Times = NDArray[np.float64]

#: Clocks in wearables differ by this much, and features barely notice.
RATE_TOLERANCE = 0.01
#: The most that a rate is raised, and lowered. More is a mistake, and could fill the memory.
_MOST_RAISED, _MOST_LOWERED = 50, 1000
#: A signal stops being steady at this many irregular steps within this many samples.
_IRREGULAR, _WITHIN = 8, 32
#: Samples closer than this share of a step to the grid are on it: epoch seconds are that coarse.
_ON_GRID = 1e-3
_LONGEST_CHUNK = 1 << 18


@dataclass(frozen=True)
class Chunk:
    """Consecutive samples, each with its time in seconds and, if there are any, a label's code."""

    time: Times
    samples: NDArray[np.float32]
    labels: NDArray[np.int32] | None = None

    def __len__(self) -> int:
        return len(self.time)

    def __getitem__(self, rows: slice | NDArray[np.bool_] | NDArray[np.intp]) -> "Chunk":
        labels = None if self.labels is None else self.labels[rows]
        return Chunk(self.time[rows], self.samples[rows], labels)

    @classmethod
    def joined(cls, chunks: Sequence["Chunk | None"]) -> "Chunk":
        parts = [chunk for chunk in chunks if chunk is not None]
        if len(parts) == 1:
            return parts[0]
        labels = [part.labels for part in parts if part.labels is not None]
        return cls(
            np.concatenate([part.time for part in parts]),
            np.concatenate([part.samples for part in parts]),
            np.concatenate(labels) if labels else None,
        )

    def at(self, own: Times, wanted: Times, slack: float = _ON_GRID) -> "Chunk":
        """Interpolates from the samples' `own` positions. A label holds until the next sample."""
        before = np.maximum(own.searchsorted(wanted + slack, side="right") - 1, 0)
        after = np.minimum(before + 1, len(own) - 1)
        ahead = wanted - own[before]
        share = np.where(ahead > slack, ahead, 0) / np.maximum(own[after] - own[before], slack)
        samples = self.samples.take(before, axis=0)
        samples += share.astype(np.float32)[:, None] * (self.samples.take(after, axis=0) - samples)
        time = self.time[before] + share * (self.time[after] - self.time[before])
        return Chunk(time, samples, None if self.labels is None else self.labels[before])


@dataclass(frozen=True)
class SampleRate:
    """How a signal's samples arrive.

    Attributes:
        hz: Samples per second.
        jitter: For a steady signal, the share of a step by which its clock may misstate one.
            None for an uneven signal.
    """

    hz: float
    jitter: float | None = 0.05

    def suits(self, rate: float) -> bool:
        """Whether the samples can be taken as they are."""
        return self.jitter is not None and abs(self.hz - rate) <= RATE_TOLERANCE * rate


def resampled(chunks: Iterable[Chunk], sample_rate: SampleRate, rate: float) -> Iterator[Chunk]:
    """Samples at `rate`, from the first sample's time on.

    A steady signal that is at that rate already keeps its values, because interpolating would
    smooth them, and the device's will not be. Only its drop-outs are filled.
    """
    if not rate / _MOST_RAISED <= sample_rate.hz <= rate * _MOST_LOWERED:
        raise ValueError(
            f"The data is sampled at {sample_rate.hz:g} Hz, which is too far from {rate:g} Hz to "
            f"resample: a rate is raised at most {_MOST_RAISED} times, and lowered at most "
            f"{_MOST_LOWERED:,}. Check its rate, and the unit of its time."
        )
    whole = round(sample_rate.hz / rate)
    stride = (
        whole if whole and abs(sample_rate.hz / whole - rate) <= RATE_TOLERANCE * rate else None
    )
    return _evened(*band_limited(chunks, sample_rate, rate, stride), rate)


def band_limited(
    chunks: Iterable[Chunk], sample_rate: SampleRate, rate: float, stride: int | None = None
) -> tuple[Iterable[Chunk], SampleRate]:
    """The signal without what would alias at `rate`, keeping every `stride`th sample."""
    ratio = sample_rate.hz / rate
    if ratio <= 1 + RATE_TOLERANCE:
        return chunks, sample_rate
    # Straight lines follow a signal closely at four times the rate that it needs.
    stride = stride or max(int(ratio / 4), 1)
    own = (
        sample_rate.hz
        if sample_rate.jitter is not None or stride != round(ratio)
        else rate * stride
    )
    filtered = _low_passed(_evened(chunks, sample_rate, own), ratio, stride)
    return filtered, SampleRate(own / stride, max(sample_rate.jitter or 0, 0.05))


def _evened(chunks: Iterable[Chunk], sample_rate: SampleRate, rate: float) -> Iterator[Chunk]:
    if sample_rate.suits(rate):
        return _with_drop_outs_filled(iter(chunks), sample_rate, rate)
    return _on_grid(chunks, rate)


def _with_drop_outs_filled(
    chunks: Iterator[Chunk], sample_rate: SampleRate, rate: float
) -> Iterator[Chunk]:
    last: Chunk | None = None
    # Where the latest irregular steps were, counted back from the next sample.
    irregular = np.empty(0, dtype=np.intp)
    for chunk in chunks:
        if last is None:
            yield (last := chunk[:1])
            chunk = chunk[1:]
        if not len(chunk):
            continue
        steps = np.diff(chunk.time, prepend=last.time)
        jitter = sample_rate.jitter or 0
        if (
            steps.min() * sample_rate.hz >= 1 - jitter
            and steps.max() * sample_rate.hz <= 1 + jitter
        ):
            yield chunk
        else:
            steps *= sample_rate.hz
            whole = np.where(np.abs(steps - 1) <= jitter, 1, np.maximum(np.rint(steps), 1))
            irregular = np.append(irregular, np.flatnonzero(np.abs(steps - whole) > jitter))
            latest = irregular[_IRREGULAR - 1 :]
            crowded = latest[latest - irregular[: len(latest)] < _WITHIN]
            end = int(crowded[0]) if len(crowded) else len(chunk)
            both = Chunk.joined([last, chunk])
            position = np.concatenate([[0], np.cumsum(whole[:end])])
            yield from _between(both[: end + 1], position, 1, int(position[-1]) + 1)
            if end < len(chunk):
                yield from _on_grid(chain([both[end:]], chunks), rate, first=1)
                return
        irregular = irregular[1 - _IRREGULAR :] - len(chunk)
        last = chunk[-1:]


def _on_grid(chunks: Iterable[Chunk], rate: float, first: int = 0) -> Iterator[Chunk]:
    last, origin = None, 0.0
    for chunk in chunks:
        origin = chunk.time[0] if last is None else origin
        both = Chunk.joined([last, chunk])
        position = (both.time - origin) * rate
        end = int(position[-1] + _ON_GRID) + 1
        yield from _between(both, position, first, end)
        first, last = max(first, end), both[-1:]


def _between(chunk: Chunk, position: Times, first: int, end: int) -> Iterator[Chunk]:
    for begin in range(first, end, _LONGEST_CHUNK):
        yield chunk.at(position, np.arange(begin, min(begin + _LONGEST_CHUNK, end), dtype=float))


def _low_passed(chunks: Iterable[Chunk], ratio: float, stride: int) -> Iterator[Chunk]:
    """A linear-phase filter, centred so that nothing is delayed. The ends are held level."""
    from scipy.signal import firwin, upfirdn

    half = stride * int(np.ceil(10 * ratio / stride))
    # The stop band begins at about the new Nyquist frequency.
    taps = firwin(2 * half + 1, 0.85 / ratio, window=("kaiser", 5.0)).astype(np.float32)

    def padded() -> Iterator[Chunk]:
        chunk = None
        for number, chunk in enumerate(chunks):
            if number == 0:
                yield chunk[np.zeros(half, dtype=np.intp)]
            yield chunk
        if chunk is not None:
            yield chunk[np.full(half, -1)]

    held = None
    for chunk in padded():
        held = Chunk.joined([held, chunk])
        count = (len(held) - 2 * half + stride - 1) // stride
        if count > 0:
            centres = held[half : half + count * stride : stride]
            filtered = upfirdn(taps, held.samples, down=stride, axis=0)[2 * half // stride :]
            yield Chunk(centres.time, np.ascontiguousarray(filtered[:count]), centres.labels)
            held = held[count * stride :]
