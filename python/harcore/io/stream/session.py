"""One wearing of some sensors, logged to one file or several, as a stream of even samples."""

from collections.abc import Iterator, Sequence
from functools import partial, reduce
from typing import NamedTuple

from harcore.data.channels import Layout
from harcore.data.resampling import Chunk, band_limited, resampled
from harcore.data.units import size_of
from harcore.io.annotations.labelling import Labeller
from harcore.io.cells import period_of
from harcore.io.infer.timing import Timing
from harcore.io.log import Log
from harcore.io.read_report import listing
from harcore.io.schema import Group
from harcore.io.stream.joining import Runs, joined
from harcore.io.stream.repairs import Segment, grouped, unbroken_runs
from harcore.io.stream.rows import Rows
from harcore.io.stream.selection import Place, Selection
from harcore.io.stream.state import ReadState

SCHEMA_ADVICE = (
    "To say how it is laid out, edit what harcore inspect --schema prints, and give it as schema=."
)
_COUNTER_BITS = (8, 16, 24, 31, 32)


class Run(NamedTuple):
    """One recording. Its chunks must be taken before the next run's."""

    subject: int
    chunks: Iterator[Chunk]


class Session:
    """Logs whose channels have been chosen, and which are ready to stream.

    Attributes:
        rate: The fastest sensor's, unless its schema states one.
        assumes_rate: Whether neither the log nor the user gave its rate.
    """

    def __init__(self, logs: Sequence[Log], selection: Selection, state: ReadState) -> None:
        self.logs, self.selection, self.units, self._state = logs, selection, selection.units, state
        self.name = " + ".join(log.name for log in logs)
        places = [(number, group) for number, own in selection.groups.items() for group in own]
        self._timings = {(n, group): _timing_of(logs[n], group) for n, group in places}
        used = [logs[number] for number in selection.groups]
        if len({not log.schema.roles["time"] for log in used}) > 1:
            raise ValueError(f"{self.name} cannot be joined, as only some have a time column.")
        self._lead = max(places, key=lambda place: round(self._timings[place].sample_rate.hz))
        lead = logs[self._lead[0]].schema
        stated = lead.clock.rate if lead.roles["time"] else 0
        self.rate = stated or self._timings[self._lead].sample_rate.hz
        self.is_dated = logs[self._lead[0]].is_dated
        self.assumes_rate = not (lead.roles["time"] or lead.clock.rate or state.options.rate)
        marked = (log.schema.roles["label"] or log.schema.roles["flag"] for log in used)
        self.has_labels = bool(state.annotations or "label" in logs[0].fields or any(marked))

    def runs(self, layout: Layout, trial: int | None = None) -> Iterator[Run]:
        """The recordings, in the layout's units and at its rate."""
        state, report, groups = self._state, self._state.report, self.selection.groups
        order = sorted(self._timings, key=lambda place: place != self._lead)
        try:
            convert = self.selection.conversion(order, layout, report)
        except ValueError as error:
            raise ValueError(f"{self.name}: {error}") from None
        unused = (log.name for number, log in enumerate(self.logs) if number not in groups)
        report.mention("Files passed over", unused)
        rows = {n: Rows(self.logs[n], own, state, trial) for n, own in groups.items()}
        streams = [self._stream(place, rows[place[0]], layout.rate) for place in order]
        last: Segment | None = None
        labellers: dict[int, Labeller] = {}
        for (segment, _), chunks in grouped(reduce(partial(joined, report=report), streams)):
            if last is not None and segment.subject == last.subject:
                is_reset = segment.section == last.section
                report.count("gaps" if segment == last else "clock_resets" if is_reset else "takes")
            last, subject = segment, segment.subject
            if (annotations := state.annotations) is not None:
                if subject not in labellers:
                    word = state.subjects.word_of(subject)
                    labellers[subject] = annotations.labeller(self.logs[0].name, word, state.labels)
                chunks = labellers[subject].labelled(chunks)
            yield Run(subject, (Chunk(c.time, convert(c.samples), c.labels) for c in chunks))
        if last is None:
            raise ValueError(self.name + self._why_empty())

    def _stream(self, place: Place, rows: Rows, rate: float) -> Runs:
        timing, report = self._timings[place], self._state.report
        own, is_lead = timing.sample_rate, place == self._lead
        if not own.suits(rate):
            how = "" if own.jitter else "uneven "
            report.mention(f"Resampled to {rate:g} Hz from", [f"{how}{own.hz:g} Hz"])
        runs = unbroken_runs(rows.of(place[1]), timing, _periods(self.logs[place[0]]), report)
        for number, (segment, run) in enumerate(runs):
            for chunk in resampled(run, own, rate) if is_lead else band_limited(run, own, rate)[0]:
                yield (segment, number), chunk

    def _why_empty(self) -> str:
        empty = [p.name for p in self.selection.picks if not len(self.logs[p.log].values[p.column])]
        if empty:
            return f" has no values for {listing(empty)}. Choose other channels=."
        if len(self._timings) > 1:
            return ": the sensors' times never overlap, so they cannot be joined."
        return " has no row with a value in each channel."


def _timing_of(log: Log, group: Group) -> Timing:
    if log.schema.doubt:
        raise ValueError(f"{log.name}: {log.schema.doubt} {SCHEMA_ADVICE}")
    if (timing := log.timings[group]) is None:
        few = "too few samples of a sensor in its first rows to show their rate"
        fault = few if log.schema.roles["time"] else "no time column"
        advice = f"Give the samples a second with rate=. {SCHEMA_ADVICE}"
        raise ValueError(f"{log.name} has {fault}. {advice}")
    return timing


def _periods(log: Log) -> list[float]:
    """The times after which its clock may wrap round to 0."""
    columns, pattern = log.schema.roles["time"], log.schema.clock.format
    if len(columns) > 1:
        return [60.0, 3600.0, 86400.0]
    if log.is_dated or not columns:
        return []
    if pattern or not columns[0].unit:
        return [period_of(pattern or "%T") or 0.0]
    return [2.0**bits * size_of(columns[0].unit) * columns[0].scale for bits in _COUNTER_BITS]
