"""One wearing of some sensors, logged to one file or several, as a stream of even samples."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import reduce

from harcore.data.channels import Layout, are_numbered
from harcore.data.resampling import Chunk, SampleRate, band_limited, resampled
from harcore.data.sensors import tidy
from harcore.io.annotations import Labeller
from harcore.io.channel_groups import ChannelGroup
from harcore.io.columns import no_such_column
from harcore.io.joining import Runs, joined, numbered
from harcore.io.options import ReadOptions
from harcore.io.read_report import ReadReport, listing
from harcore.io.repairs import Segment, grouped, unbroken_runs
from harcore.io.rows import ReadState, Rows
from harcore.io.schema import LogSchema
from harcore.io.selection import pick_channels


@dataclass(frozen=True)
class Run:
    """One recording. Its chunks must be taken before the next run's."""

    subject: int
    chunks: Iterator[Chunk]


class Session:
    """Logs whose channels have been chosen, and which are ready to stream.

    Args:
        wanted: The channels to read, in order. By default the options or the names choose.
    """

    def __init__(
        self,
        schemas: Sequence[LogSchema],
        options: ReadOptions,
        wanted: Sequence[str] | None = None,
    ) -> None:
        self._schemas = schemas
        self.name = " + ".join(schema.log.name for schema in schemas)
        for role in ("label", "subject"):
            column = getattr(options, role)
            if column is not None and not any(getattr(schema, role) for schema in schemas):
                raise no_such_column(self.name, schemas[0].columns, column, role)
        try:
            self._picks = pick_channels(schemas, options, wanted)
        except ValueError as error:
            raise ValueError(f"{self.name}: {error}") from None
        self.channels = tuple(pick.name for pick in self._picks)
        self.units = tuple(pick.unit for pick in self._picks)
        self._sample_rates = {
            (pick.schema, pick.channel.group): pick.schema.require_timing(
                pick.channel.group
            ).sample_rate
            for pick in self._picks
        }
        if len({schema.clock is None for schema, _ in self._sample_rates}) > 1:
            raise ValueError(
                f"{self.name} cannot be joined, as only some of them have a time column."
            )
        self._lead = max(self._sample_rates, key=lambda key: round(self._sample_rates[key].hz, 0))

    @property
    def sample_rate(self) -> SampleRate:
        """The fastest sensor's."""
        return self._sample_rates[self._lead]

    @property
    def assumes_rate(self) -> bool:
        """Whether neither the log nor the user gave its rate."""
        schema = self._lead[0]
        return not (schema.clock or schema.options.rate or schema.log.header.rate)

    @property
    def files(self) -> list[str]:
        return [schema.log.name for schema in self._schemas]

    @property
    def is_dated(self) -> bool:
        schema = self._lead[0]
        return bool(schema.log.header.start) if schema.clock is None else schema.clock.is_dated

    @property
    def has_labels(self) -> bool:
        if self._lead[0].options.annotations is not None:
            return True
        return any(schema.label or "label" in schema.fields for schema, _ in self._sample_rates)

    def runs(self, layout: Layout, state: ReadState, trial: int | None = None) -> Iterator[Run]:
        """The recordings, in the layout's units and at its rate."""
        report = state.report
        try:
            factors = layout.factors_from(self.units)
        except ValueError as error:
            raise ValueError(f"{self.name}: {error}") from None
        self._add_notes(layout, report)
        rows = {
            schema: Rows(
                schema, [p.channel for p in self._picks if p.schema is schema], state, trial
            )
            for schema in dict.fromkeys(schema for schema, _ in self._sample_rates)
        }
        groups = [self._lead, *(key for key in self._sample_rates if key != self._lead)]
        streams = [
            self._stream(schema, group, rows[schema], layout.rate, report)
            for schema, group in groups
        ]
        found = [(schema, c) for schema, group in groups for c in rows[schema].channels[group]]
        order = [found.index((pick.schema, pick.channel)) for pick in self._picks]

        def converted(chunk: Chunk) -> Chunk:
            return replace(chunk, samples=chunk.samples.take(order, axis=1) * factors)

        as_it_is = order == sorted(order) and (factors == 1).all()
        last: Segment | None = None
        labellers: dict[int, Labeller] = {}
        for (segment, _), chunks in grouped(reduce(lambda a, b: joined(a, b, report), streams)):
            if last is not None and segment.subject == last.subject:
                same_trial = segment.section == last.section
                report.count(
                    "gaps" if segment == last else "clock_resets" if same_trial else "takes"
                )
            last = segment
            if state.annotations is not None:
                if segment.subject not in labellers:
                    subject = state.subjects.word_of(segment.subject)
                    labellers[segment.subject] = state.annotations.labeller(
                        self.files[0], subject, state.labels
                    )
                chunks = labellers[segment.subject].labelled(chunks)
            yield Run(segment.subject, chunks if as_it_is else map(converted, chunks))
        if last is None:
            empty = [pick.name for pick in self._picks if pick.channel.column.is_empty]
            if empty:
                raise ValueError(
                    f"{self.name} has no values for {listing(empty)}. Choose other channels=."
                )
            raise ValueError(
                f"{self.name}: the sensors' times never overlap, so they cannot be joined."
                if len(streams) > 1
                else f"{self.name} has no row with a value in each of "
                f"{listing(list(self.channels), 60)}."
            )

    def _stream(
        self, schema: LogSchema, group: ChannelGroup, rows: Rows, rate: float, report: ReadReport
    ) -> Runs:
        timing = schema.require_timing(group)
        periods = [] if schema.clock is None else schema.clock.periods
        runs = unbroken_runs(rows.of(group), timing, periods, report)
        if (schema, group) == self._lead:
            return numbered(
                (segment, resampled(run, timing.sample_rate, rate)) for segment, run in runs
            )
        return numbered(
            (segment, band_limited(run, timing.sample_rate, rate)[0]) for segment, run in runs
        )

    def _add_notes(self, layout: Layout, report: ReadReport) -> None:
        for schema in self._schemas:
            own = [pick for pick in self._picks if pick.schema is schema]
            used = {pick.channel.column for pick in own} | {
                schema.label,
                schema.subject,
                schema.source,
            }
            used |= {schema.trial, *(schema.clock.columns if schema.clock else ())}
            spare = [
                c
                for c in schema.columns
                if (c not in used and not c.is_empty) or (c not in used and c.name)
            ]
            if own:
                report.mention("Columns left out", (c.name or c.title for c in spare))
            else:
                report.mention("Files passed over", [schema.log.name])
        for sample_rate in self._sample_rates.values():
            if not sample_rate.suits(layout.rate):
                how = "" if sample_rate.jitter else "uneven "
                report.mention(
                    f"Resampled to {layout.rate:g} Hz from", [f"{how}{sample_rate.hz:g} Hz"]
                )
        if are_numbered(self.channels) != are_numbered(layout.channels):
            named = self.channels if are_numbered(layout.channels) else layout.channels
            report.mention("Channels taken in this order, for want of names", named)
        else:
            pairs = zip(self.channels, layout.channels, strict=True)
            report.mention(
                "Read", (f"{own} as {name}" for own, name in pairs if tidy(own) != tidy(name))
            )
