"""Gives each column its role, which completes a log's schema."""

from dataclasses import replace

from harcore.io.formats.batch import Batch
from harcore.io.infer import clock as clocks
from harcore.io.infer.channels import find_channels, with_units
from harcore.io.infer.columns import (
    column_named,
    describe,
    find_flags,
    find_source,
    is_garbled,
    usual_column,
)
from harcore.io.infer.context import Context
from harcore.io.infer.headings import heading_of
from harcore.io.options import ColumnName, ReadOptions
from harcore.io.read_report import listing
from harcore.io.schema import Clock, LogSchema


def with_roles(
    draft: LogSchema, head: Batch, context: Context, options: ReadOptions, likely_rate: float | None
) -> LogSchema:
    cells, doubts = head.rows, [draft.doubt]
    columns = describe(draft, cells)
    found = {}
    for role, wanted in (("label", options.label), ("subject", options.subject)):
        # Of several files that are joined, only one need have a column that was asked for.
        own = usual_column(columns, role) if wanted is None else column_named(columns, wanted)
        if own is not None and role not in context.roles:
            found[role] = own
            if draft.dialect and not options.encoding and draft.dialect.encoding == "cp1252":
                garbled = (
                    f"the {role}s seem to be in another encoding than Unicode or Windows-1252."
                )
                doubts.append(f"{garbled} Name it with encoding=, such as gbk." * is_garbled(own))
    if (own := found.get("subject")) and own.changes > 0.2 * len(cells) + 2:
        advice = "Sort the rows by subject, and then by time."
        doubts.append(f"the subjects in column {own.column.title} take turns. {advice}")
    free = [own for own in columns if own not in found.values()]
    if (own := usual_column(free, "trial")) and own.changes <= 0.1 * len(cells) + 1:
        found["trial"] = own
    flags = [] if options.label or "label" in (*found, *context.roles) else find_flags(free)
    free = [own for own in free if all(own.column.number != flag.number for flag in flags)]

    rate, candidates = options.rate or draft.clock.rate, []
    if options.time is None:
        candidates = clocks.time_columns(free, bool(rate))
    elif options.time not in (False, "none"):
        candidates = list(filter(None, [column_named(columns, options.time)]))
        doubts.append("" if candidates else no_such_column(draft, options.time, "time"))
    if source := find_source(free, candidates):
        found["source"] = source
    measured = [own for own in free if own not in candidates and own is not source]
    used = [*(own.playing(role) for role, own in found.items()), *flags]
    used += find_channels(measured, source, context, bool(candidates))

    # The clock is judged on the sensor with the most rows.
    schema = replace(draft, columns=tuple(used))
    if pacing := [column.group for column in used if column.paces]:
        cells = cells.filter(schema.rows_of(pacing[0], cells))
    time = clocks.clock_in_parts(columns) if options.time is None else None
    time = time or clocks.ClockFinder(draft, cells, options, likely_rate).best(candidates, columns)
    if time is None:
        clock = clocks.with_trials(Clock(origin=draft.clock.origin, rate=rate), head)
        if candidates and not (rate or likely_rate):
            fault = f"the time in column {candidates[0].column.title} does not advance."
            doubts.append(f"{fault} Give the samples a second with rate=.")
    else:
        clock, taken = time.clock, {column.number for column in time.columns}
        used = [*time.columns, *(column for column in used if column.number not in taken)]
        doubts.append(time.doubt)
    if len(cells) == 1 and len(used) > 32 and not any(c.heading for c in used):
        doubts.append(f"its {len(used):,} values are all on one line. Put each sample on its own.")
    used += [own.column for own in columns if all(own.column.number != c.number for c in used)]
    ordered = tuple(sorted(used, key=lambda column: column.number))
    schema = replace(draft, columns=ordered, clock=clock, doubt=next(filter(None, doubts), ""))
    if any(column.scale < 0 for column in ordered):
        turned = (
            f"The signs of acceleration and gravity were changed from those of {context.vendor}"
        )
        schema = replace(schema, remarks=(*schema.remarks, f"{turned} to Android's"))
    return schema


def of_typed_format(schema: LogSchema, context: Context) -> LogSchema:
    """What the format says, with its device's name, and no reading of the surroundings."""
    own = schema.roles["channel"]
    extras = [column for column in own if heading_of(column.heading).is_extra]
    signals = [
        replace(
            column,
            role="extra" if column in extras and extras != own else "channel",
            name=heading_of(f"{context.device} {column.name}").name,
        )
        for column in own
    ]
    by_number = {column.number: column for column in with_units(signals, context)}
    return replace(schema, columns=tuple(by_number.get(c.number, c) for c in schema.columns))


def no_such_column(schema: LogSchema, wanted: ColumnName, role: str) -> str:
    titles = list(dict.fromkeys(column.title for column in schema.columns))
    return f"there is no column {wanted!r} for {role}=. It has: {listing(titles, 60)}."
