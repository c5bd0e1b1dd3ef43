"""One wearing of some sensors, logged to one file or several, as a stream of even samples."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial, reduce

import numpy as np

from harcore.data.channels import Layout, are_numbered
from harcore.data.conversion import Conversion
from harcore.data.resampling import Chunk, band_limited, resampled
from harcore.data.sensors import tidy
from harcore.data.units import size_of
from harcore.io.annotations.labelling import Labeller
from harcore.io.cells import period_of
from harcore.io.infer.headings import heading_of
from harcore.io.infer.roles import no_such_column
from harcore.io.infer.timing import Timing
from harcore.io.log import Log
from harcore.io.options import ReadOptions
from harcore.io.read_report import ReadReport, listing
from harcore.io.schema import Column, Group
from harcore.io.stream.joining import Runs, joined, numbered
from harcore.io.stream.repairs import Segment, grouped, unbroken_runs
from harcore.io.stream.rows import Rows
from harcore.io.stream.selection import pick_channels
from harcore.io.stream.state import ReadState

SCHEMA_ADVICE = (
    "To say how it is laid out, edit what harcore inspect --schema prints, and give it as schema=."
)
_COUNTER_BITS = (8, 16, 24, 31, 32)


@dataclass(frozen=True)
class Run:
    """One recording. Its chunks must be taken before the next run's."""

    subject: int
    chunks: Iterator[Chunk]


class Selection:
    """The channels of sessions whose logs have the same schemas: those `wanted`, or the usual.

    Attributes:
        groups: For each log that is used, by its place, the columns in each group of rows.
        signs: -1 for each channel whose sign is not as it was logged, or None if none is.
    """

    def __init__(self, logs: Sequence[Log], options: ReadOptions, wanted: Layout | None) -> None:
        self.options, self._logs = options, logs
        for role in ("label", "subject"):
            column = getattr(options, role)
            if column is not None and not any(log.schema.roles[role] for log in logs):
                raise ValueError(no_such_column(logs[0].schema, column, role))
        self.picks, self._added = pick_channels(logs, options, wanted)
        self.channels = tuple(pick.name for pick in self.picks)
        self.units = tuple(pick.unit for pick in self.picks)
        signs = np.sign([pick.column.scale for pick in self.picks], dtype=np.float32)
        self.signs = signs if (signs < 0).any() and options.schema is None else None
        self.groups: dict[int, dict[Group, list[Column]]] = {}
        for pick in dict.fromkeys(
            replace(p, name="", unit="") for p in (*self.picks, *self._added.values())
        ):
            self.groups.setdefault(pick.log, {}).setdefault(pick.column.group, []).append(
                pick.column
            )
        self._conversions: dict[object, Conversion] = {}

    def conversion(
        self, order: list[tuple[int, Group]], layout: Layout, report: ReadReport
    ) -> Conversion:
        """From the groups' columns, side by side in this order, to the layout's channels."""
        if (key := tuple(order)) not in self._conversions:
            found = [(log, column) for log, group in order for column in self.groups[log][group]]
            terms = [
                [pick, *filter(None, [self._added.get(n)])] for n, pick in enumerate(self.picks)
            ]
            places = [[found.index((pick.log, pick.column)) for pick in own] for own in terms]
            units = [[pick.unit for pick in own] for own in terms]
            self._conversions[key] = Conversion(layout, places, units, [c.scale for _, c in found])
            self._add_notes(layout, report)
        return self._conversions[key]

    def _add_notes(self, layout: Layout, report: ReadReport) -> None:
        for number, groups in self.groups.items():
            schema = self._logs[number].schema
            used = {column.number for own in groups.values() for column in own}
            spare = schema.signals + schema.roles["ignore"]
            spare = sorted((c for c in spare if c.number not in used), key=lambda c: c.number)
            report.mention(
                "Columns left out", (heading_of(c.heading).name or c.name or c.title for c in spare)
            )
            report.remarks |= dict.fromkeys(schema.remarks)
        if are_numbered(self.channels) != are_numbered(layout.channels):
            named = self.channels if are_numbered(layout.channels) else layout.channels
            report.mention("Channels taken in this order, for want of names", named)
            return
        for place, (own, name) in enumerate(zip(self.channels, layout.channels, strict=True)):
            own += f" + {self._added[place].name}" if place in self._added else ""
            report.mention("Read", [f"{own} as {name}"] * (tidy(own) != tidy(name)))


class Session:
    """Logs whose channels have been chosen, and which are ready to stream.

    Attributes:
        rate: The fastest sensor's, unless its schema states one.
        assumes_rate: Whether neither the log nor the user gave its rate.
    """

    def __init__(self, logs: Sequence[Log], selection: Selection) -> None:
        self.logs, self.selection, self.units = logs, selection, selection.units
        self.name = " + ".join(log.name for log in logs)
        self._timings = {
            (number, group): _timing_of(logs[number], group)
            for number, groups in selection.groups.items()
            for group in groups
        }
        if len({not logs[number].schema.roles["time"] for number in selection.groups}) > 1:
            raise ValueError(
                f"{self.name} cannot be joined, as only some of them have a time column."
            )
        self._lead = max(self._timings, key=lambda key: round(self._timings[key].sample_rate.hz))
        lead, options = logs[self._lead[0]], selection.options
        stated = lead.schema.clock.rate if lead.schema.roles["time"] else 0
        self.rate, self.is_dated = stated or self._timings[self._lead].sample_rate.hz, lead.is_dated
        self.assumes_rate = not (
            lead.schema.roles["time"] or lead.schema.clock.rate or options.rate
        )
        self.has_labels = options.annotations is not None or any(
            "label" in log.fields or log.schema.roles["label"] or log.schema.roles["flag"]
            for log in map(logs.__getitem__, selection.groups)
        )

    def runs(self, layout: Layout, state: ReadState, trial: int | None = None) -> Iterator[Run]:
        """The recordings, in the layout's units and at its rate."""
        report, selection = state.report, self.selection
        order = [self._lead, *(key for key in self._timings if key != self._lead)]
        try:
            convert = selection.conversion(order, layout, report)
        except ValueError as error:
            raise ValueError(f"{self.name}: {error}") from None
        unused = (
            log.name for number, log in enumerate(self.logs) if number not in selection.groups
        )
        report.mention("Files passed over", unused)
        rows = {
            number: Rows(self.logs[number], groups, selection.options, state, trial)
            for number, groups in selection.groups.items()
        }
        streams = [self._stream(key, rows[key[0]], layout.rate, report) for key in order]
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
            empty = [p.name for p in selection.picks if not len(self.logs[p.log].values[p.column])]
            if empty:
                raise ValueError(
                    f"{self.name} has no values for {listing(empty)}. Choose other channels=."
                )
            raise ValueError(
                f"{self.name}: the sensors' times never overlap, so they cannot be joined."
                if len(streams) > 1
                else f"{self.name} has no row with a value in each channel."
            )

    def _stream(self, key: tuple[int, Group], rows: Rows, rate: float, report: ReadReport) -> Runs:
        timing, own = self._timings[key], self._timings[key].sample_rate
        if not own.suits(rate):
            how = "" if own.jitter else "uneven "
            report.mention(f"Resampled to {rate:g} Hz from", [f"{how}{own.hz:g} Hz"])
        runs = unbroken_runs(rows.of(key[1]), timing, _periods(self.logs[key[0]]), report)
        if key == self._lead:
            return numbered((segment, resampled(run, own, rate)) for segment, run in runs)
        return numbered((segment, band_limited(run, own, rate)[0]) for segment, run in runs)


def _timing_of(log: Log, group: Group) -> Timing:
    if log.schema.doubt:
        raise ValueError(f"{log.name}: {log.schema.doubt} {SCHEMA_ADVICE}")
    if (timing := log.timings[group]) is None:
        few = "too few samples of a sensor in its first rows to show their rate"
        fault = few if log.schema.roles["time"] else "no time column"
        raise ValueError(
            f"{log.name} has {fault}. Give the samples a second with rate=. {SCHEMA_ADVICE}"
        )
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
