"""One wearing of some sensors, logged to one file or several, as a stream of even samples."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import reduce

from harcore.data.channels import Layout, are_numbered
from harcore.data.resampling import Pace, Piece, band_limited, resampled
from harcore.data.sensors import tidy
from harcore.io.columns import no_such_column
from harcore.io.joining import Runs, joined, numbered
from harcore.io.options import ReadOptions, option
from harcore.io.plan import Plan
from harcore.io.read_report import ReadReport, listing
from harcore.io.repairs import Era, grouped, unbroken_runs
from harcore.io.rows import Findings, Rows
from harcore.io.selection import pick_channels
from harcore.io.tracks import Track


@dataclass(frozen=True)
class Run:
    """One recording. Its pieces must be taken before the next run's."""

    subject: int
    pieces: Iterator[Piece]


class Session:
    """Logs whose channels have been chosen, and which are ready to stream.

    Args:
        wanted: The channels to read, in order. By default the options or the names choose.
    """

    def __init__(
        self, plans: Sequence[Plan], options: ReadOptions, wanted: Sequence[str] | None = None
    ) -> None:
        self._plans = plans
        self.name = " + ".join(plan.table.name for plan in plans)
        for role in ("label", "subject"):
            column = getattr(options, role)
            if column is not None and not any(getattr(plan, role) for plan in plans):
                raise no_such_column(self.name, plans[0].columns, column, role)
        try:
            self._picks = pick_channels(plans, options, wanted)
        except ValueError as error:
            raise ValueError(f"{self.name}: {error}") from None
        self.channels = tuple(pick.name for pick in self._picks)
        self.units = tuple(pick.unit for pick in self._picks)
        self._paces = {
            (pick.plan, pick.channel.track): pick.plan.require_timing(pick.channel.track).pace
            for pick in self._picks
        }
        if len({plan.clock is None for plan, _ in self._paces}) > 1:
            raise ValueError(
                f"{self.name} cannot be joined, as only some of them have a time column."
            )
        self._lead = max(self._paces, key=lambda key: round(self._paces[key].rate, 0))

    @property
    def pace(self) -> Pace:
        """The fastest sensor's."""
        return self._paces[self._lead]

    @property
    def assumes_rate(self) -> bool:
        """Whether neither the log nor the user gave its rate."""
        plan = self._lead[0]
        return not (plan.clock or plan.options.rate or plan.table.header.rate)

    @property
    def files(self) -> list[str]:
        return [plan.table.name for plan in self._plans]

    @property
    def is_dated(self) -> bool:
        plan = self._lead[0]
        return bool(plan.table.header.start) if plan.clock is None else plan.clock.is_dated

    @property
    def has_labels(self) -> bool:
        return any(plan.label or "label" in plan.fields for plan, _ in self._paces)

    def runs(self, layout: Layout, findings: Findings, take: int | None = None) -> Iterator[Run]:
        """The recordings, in the layout's units and at its rate."""
        tally = findings.tally
        try:
            factors = layout.factors_from(self.units)
        except ValueError as error:
            raise ValueError(f"{self.name}: {error}") from None
        self._report(layout, tally)
        rows = {
            plan: Rows(plan, [p.channel for p in self._picks if p.plan is plan], findings, take)
            for plan in dict.fromkeys(plan for plan, _ in self._paces)
        }
        tracks = [self._lead, *(key for key in self._paces if key != self._lead)]
        streams = [
            self._stream(plan, track, rows[plan], layout.rate, tally) for plan, track in tracks
        ]
        found = [(plan, c) for plan, track in tracks for c in rows[plan].channels[track]]
        order = [found.index((pick.plan, pick.channel)) for pick in self._picks]

        def converted(piece: Piece) -> Piece:
            return replace(piece, samples=piece.samples.take(order, axis=1) * factors)

        as_it_is = order == sorted(order) and (factors == 1).all()
        last: Era | None = None
        for (era, _), pieces in grouped(reduce(lambda a, b: joined(a, b, tally), streams)):
            if last is not None and era.subject == last.subject:
                same_take = era.section == last.section
                tally.count("gaps" if era == last else "clock_resets" if same_take else "takes")
            last = era
            yield Run(era.subject, pieces if as_it_is else map(converted, pieces))
        if last is None:
            empty = [pick.name for pick in self._picks if pick.channel.column.is_empty]
            if empty:
                raise ValueError(
                    f"{self.name} has no values for {listing(empty)}. Choose other "
                    f"{option('channels')}."
                )
            raise ValueError(
                f"{self.name}: the sensors' times never overlap, so they cannot be joined."
                if len(streams) > 1
                else f"{self.name} has no row with a value in each of "
                f"{listing(list(self.channels), 60)}."
            )

    def _stream(self, plan: Plan, track: Track, rows: Rows, rate: float, tally: ReadReport) -> Runs:
        timing = plan.require_timing(track)
        periods = [] if plan.clock is None else plan.clock.periods
        runs = unbroken_runs(rows.of(track), timing, periods, tally)
        if (plan, track) == self._lead:
            return numbered((era, resampled(run, timing.pace, rate)) for era, run in runs)
        return numbered((era, band_limited(run, timing.pace, rate)[0]) for era, run in runs)

    def _report(self, layout: Layout, tally: ReadReport) -> None:
        for plan in self._plans:
            own = [pick for pick in self._picks if pick.plan is plan]
            used = {pick.channel.column for pick in own} | {plan.label, plan.subject, plan.source}
            used |= {plan.take, *(plan.clock.columns if plan.clock else ())}
            spare = [
                c
                for c in plan.columns
                if (c not in used and not c.is_empty) or (c not in used and c.name)
            ]
            if own:
                tally.mention("Columns left out", (c.name or c.title for c in spare))
            else:
                tally.mention("Files passed over", [plan.table.name])
        for pace in self._paces.values():
            if not pace.suits(layout.rate):
                how = "" if pace.jitter else "uneven "
                tally.mention(f"Resampled to {layout.rate:g} Hz from", [f"{how}{pace.rate:g} Hz"])
        if are_numbered(self.channels) != are_numbered(layout.channels):
            named = self.channels if are_numbered(layout.channels) else layout.channels
            tally.mention("Channels taken in this order, for want of names", named)
        else:
            pairs = zip(self.channels, layout.channels, strict=True)
            tally.mention(
                "Read", (f"{own} as {name}" for own, name in pairs if tidy(own) != tidy(name))
            )
