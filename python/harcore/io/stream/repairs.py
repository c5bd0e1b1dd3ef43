"""Turns one sensor's rows, as they were logged, into runs with no gap and no missing value."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain, groupby, pairwise
from operator import itemgetter
from typing import NamedTuple, TypeVar

import numpy as np

from harcore.data.gaps import bridge
from harcore.data.resampling import Chunk
from harcore.io.infer.timing import Timing
from harcore.io.read_report import ReadReport

_LARGEST_PACKET = 100_000
#: The most rows together that may be out of place.
_STRAYS = 8
Key = TypeVar("Key")


class Segment(NamedTuple):
    """A part of a log in which time only goes forward. Later parts compare as greater.

    Attributes:
        section: Goes up with each new subject or trial.
        resets: The clock's resets within the section.
        subject: The wearer's code.
    """

    section: int
    resets: int
    subject: int


Stream = Iterator[tuple[Segment, Chunk]]


def grouped(stream: Iterable[tuple[Key, Chunk]]) -> Iterator[tuple[Key, Iterator[Chunk]]]:
    """Consecutive chunks with the same key. Nothing is read ahead."""
    return ((key, map(itemgetter(1), pairs)) for key, pairs in groupby(stream, itemgetter(0)))


def unbroken_runs(
    rows: Stream, timing: Timing, periods: Sequence[float], report: ReadReport
) -> Iterator[tuple[Segment, Iterator[Chunk]]]:
    """`periods` are the times after which the clock may wrap round."""
    for section, chunks in grouped(rows):
        kept = _without_strays(chunks, timing.longest_step + timing.packet, report)
        for resets, ordered in grouped(_in_order(kept, timing, periods, report)):
            spaced = ordered if timing.together is None else _spread(ordered, timing)
            whole = _filled(spaced, timing, report)
            for _, run in grouped(_between_gaps(whole, timing, report)):
                yield section._replace(resets=resets), run


def _without_strays(chunks: Iterator[Chunk], reach: float, report: ReadReport) -> Iterator[Chunk]:
    """Leaves out a few rows whose time is far off, if the clock then goes on from where it was."""
    held = None  # Its first row has been passed on, and is kept only as a neighbour.
    for chunk in chunks:
        first, held = int(held is not None), Chunk.joined([held, chunk])
        time = held.time
        jumps = np.flatnonzero(np.abs(time[1:] - time[:-1]) > reach) + 1
        end = len(held)
        if len(jumps):
            across = time[jumps[1:]] - time[jumps[:-1] - 1]
            is_stray = (np.diff(jumps) <= _STRAYS) & (across >= 0) & (across <= reach)
            kept = np.ones(len(held), dtype=bool)
            for begin, stop in zip(jumps[:-1][is_stray], jumps[1:][is_stray], strict=True):
                # After a stray, the rows that go on are no stray themselves.
                kept[begin:stop] = not kept[begin - 1]
            report.count("rows_out_of_order", len(held) - kept.sum())
            is_open = jumps[-1] + _STRAYS >= len(held)
            end, held = kept.sum() - (len(held) - jumps[-1]) * is_open, held[kept]
        if end > first:
            yield held[first:end]
        held = held[end - 1 :]
    if held is not None and len(held) > 1:
        yield held[1:]


def _in_order(
    chunks: Iterator[Chunk], timing: Timing, periods: Sequence[float], report: ReadReport
) -> Iterator[tuple[int, Chunk]]:
    """Undoes wrapping, leaves out rows that come late, and counts the clock's resets."""
    advances = np.greater if timing.together is None else np.greater_equal
    resets, wrapped, last, latest = 0, 0.0, -np.inf, -np.inf
    reach = timing.longest_step + timing.packet
    for chunk in chunks:
        time = chunk.time
        if advances(time[0] + wrapped, latest) and advances(time[1:], time[:-1]).all():
            last, latest = time[-1], time[-1] + wrapped
            yield resets, replace(chunk, time=time + wrapped) if wrapped else chunk
            continue
        steps, turns = np.diff(time, prepend=last), np.zeros(len(time))
        for period in periods:
            if period > 2 * reach:
                turns[(steps + period > 0) & (steps + period <= reach)] = period
        last = time[-1]
        turned = wrapped + np.cumsum(turns)
        chunk, wrapped = replace(chunk, time=time + turned), turned[-1]
        restarts = np.flatnonzero(steps + turns < -reach).tolist()
        for number, (begin, end) in enumerate(pairwise([0, *restarts, len(chunk)])):
            if number:
                resets, latest = resets + 1, -np.inf
            part = chunk[begin:end]
            highest = np.maximum.accumulate(np.append(latest, part.time))
            kept, latest = advances(part.time, highest[:-1]), highest[-1]
            report.count("rows_out_of_order", len(part) - kept.sum())
            if kept.any():
                yield resets, part[kept]


def _spread(chunks: Iterator[Chunk], timing: Timing) -> Iterator[Chunk]:
    """Spaces out the samples of each packet, which share a time, until the next packet's."""
    held, previous = None, -np.inf
    period = 1 / timing.sample_rate.hz
    for chunk in chunks:
        held = Chunk.joined([held, chunk])
        firsts = np.flatnonzero(np.diff(held.time, prepend=-np.inf) > (timing.together or 0))
        if len(firsts) > 1:
            stamps, sizes = held.time[firsts], np.diff(firsts)
            spans, needed = np.diff(stamps), sizes * period
            # Logging begins part of the way through a tick of a coarse clock.
            opens = np.diff(stamps[:-1], prepend=previous) > timing.packet + timing.longest_step
            begins_late = opens & (needed < spans) & (spans < 1.5 * timing.packet)
            is_short = begins_late | (spans > needed + timing.longest_step)
            spacing = np.where(is_short, period, spans / sizes)
            start = np.where(begins_late, stamps[1:] - needed, stamps[:-1])
            place = np.arange(firsts[-1]) - np.repeat(firsts[:-1], sizes)
            time = np.repeat(start, sizes) + place * np.repeat(spacing, sizes)
            yield replace(held[: firsts[-1]], time=time)
            held, previous = held[firsts[-1] :], stamps[-2]
        if len(held) > _LARGEST_PACKET:
            advice = "To read the log without it, give time= as none and rate=."
            raise ValueError(f"The clock stands still for over {_LARGEST_PACKET:,} rows. {advice}")
    if held is not None:
        yield replace(held, time=held.time[0] + np.arange(len(held)) * period)


def _filled(chunks: Iterator[Chunk], timing: Timing, report: ReadReport) -> Iterator[Chunk]:
    """Interpolates each channel's missing values, and leaves out rows where it has none near."""
    held, done = None, 0  # Its first `done` rows are kept only as neighbours.
    for chunk in chain(chunks, [None]):
        is_waiting = held is not None and done < len(held)
        if not is_waiting and (chunk is None or not np.isnan(chunk.samples.min())):
            if chunk is not None:
                held, done = chunk[-1:], 1
                yield chunk
            continue
        held = Chunk.joined([held, chunk])
        filled = replace(held, samples=held.samples.copy())
        bridge(filled.samples, held.time, timing.longest_step)
        whole = ~np.isnan(filled.samples.sum(axis=1))
        awaited = ~whole & (held.time > held.time[-1] - timing.longest_step) & (chunk is not None)
        awaited[:done] = False
        end = int(awaited.argmax()) if awaited.any() else len(held)
        kept = done + np.flatnonzero(whole[done:end])
        report.count("missing_values", np.isnan(held.samples[kept]).sum())
        report.count("incomplete_rows", end - done - len(kept))
        if len(kept):
            yield filled[kept]
        oldest = int(held.time.searchsorted(held.time[max(end - 1, 0)] - timing.longest_step))
        held, done = held[oldest:], end - oldest


def _between_gaps(
    chunks: Iterator[Chunk], timing: Timing, report: ReadReport
) -> Iterator[tuple[int, Chunk]]:
    run, last = 0, None
    # In an uneven log, a longer step than usual is no fault.
    is_even = timing.sample_rate.jitter and timing.together is None
    drop_out = (1.5 if is_even else 3) / timing.sample_rate.hz
    for chunk in chunks:
        steps = np.diff(chunk.time, prepend=chunk.time[0] if last is None else last)
        last = chunk.time[-1]
        long = np.flatnonzero(steps > min(drop_out, timing.longest_step))
        gaps = long[steps[long] > timing.longest_step].tolist()
        report.count("drop_outs", len(long) - len(gaps))
        for number, (begin, end) in enumerate(pairwise([0, *gaps, len(chunk)])):
            run += number > 0
            if end > begin:
                yield run, chunk[begin:end]
