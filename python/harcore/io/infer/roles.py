"""Gives each column its role, which completes a log's schema."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from harcore.data.sensors import meaning_of, spellings_of
from harcore.io.cells import UNMARKED, as_marks, as_words
from harcore.io.formats.batch import Batch
from harcore.io.headings import heading_of
from harcore.io.infer.channels import find_channels, with_units
from harcore.io.infer.clock import ClockFinder, clock_in_parts, time_columns, with_trials
from harcore.io.infer.columns import Evidence, describe
from harcore.io.infer.context import Context
from harcore.io.options import ColumnName, ReadOptions
from harcore.io.read_report import listing
from harcore.io.schema import Column, LogSchema

_LABEL_PREFIX = re.compile(r"^(?:(?:labels?|activity|act|class|gesture|is)_)+(?=.)")
_MARKS = {"1", "x", "true", "yes", "y", None, *UNMARKED}
_MOST_SOURCES = 32
#: Words of another code page, taken for Windows-1252, have its symbols or none of ASCII's letters.
_GARBLED = (
    r"^[^A-Za-z]*[^\x00-\x7f]{2}[^A-Za-z]*$|[^\x00-\x7f]{4}|[^\x00-\x7f][^\x00-\x7f\pL]|[¤¦¨¬¯¶]"
)


def with_roles(draft: LogSchema, head: Batch, context: Context, options: ReadOptions) -> LogSchema:
    columns, found = describe(draft, head.rows), {}
    for role, wanted in (("label", options.label), ("subject", options.subject)):
        # Of several files that are joined, only one need have a column that was asked for.
        own = _usual(columns, role) if wanted is None else _named(columns, wanted)
        if own is not None and role not in context.roles:
            found[role] = own
    doubts = [draft.doubt, *_doubts(found, draft, options)]
    free = [own for own in columns if own not in found.values()]
    if (own := _usual(free, "trial")) and own.changes <= 0.1 * len(own.cells) + 1:
        found["trial"] = own
    is_labelled = options.label or "label" in (*found, *context.roles)
    flags = {} if is_labelled else _flags(free)
    free = [own for own in free if own not in flags]

    rate, candidates = options.rate or draft.clock.rate, []
    if options.time is None:
        candidates = time_columns(free, bool(rate))
    elif options.time not in (False, "none"):
        candidates = list(filter(None, [_named(columns, options.time)]))
        doubts.append("" if candidates else no_such_column(draft, options.time, "time"))
    if source := _source(free, candidates):
        found["source"] = source
    measured = [own for own in free if own not in candidates and own is not source]
    used = [*(own.playing(role) for role, own in found.items()), *flags.values()]
    used += find_channels(measured, source, context, bool(candidates))

    # The clock is judged on the sensor with the most rows.
    schema = replace(draft, columns=tuple(used))
    cells = head.rows.filter(schema.rows_of(schema.pacing, head.rows))
    time = clock_in_parts(columns) if options.time is None else None
    time = time or ClockFinder(draft, columns, cells, options, context.likely_rate).best(candidates)
    if time is None:
        time = LogSchema((), with_trials(replace(draft.clock, rate=rate), head))
        if candidates and not (rate or context.likely_rate):
            fault = f"the time in column {candidates[0].column.title} does not advance."
            doubts.append(f"{fault} Give the samples a second with rate=.")
    used = [*time.columns, *(c for c in used if all(c.number != t.number for t in time.columns))]
    doubts.append(time.doubt)
    if len(cells) == 1 and len(used) > 32 and not any(c.heading for c in used):
        doubts.append(f"its {len(used):,} values are all on one line. Put each sample on its own.")
    used += [own.column for own in columns if all(own.column.number != c.number for c in used)]
    turned = f"The signs of acceleration and gravity were changed from those of {context.vendor}"
    remarks = draft.remarks + time.remarks
    remarks += (f"{turned} to Android's",) * any(c.scale < 0 for c in used)
    ordered = tuple(sorted(used, key=lambda column: column.number))
    return LogSchema(ordered, time.clock, draft.dialect, next(filter(None, doubts), ""), remarks)


def of_typed_format(schema: LogSchema, context: Context) -> LogSchema:
    """What the format says, with its device's name, and no reading of the surroundings."""
    own = schema.roles["channel"]
    body = [column for column in own if not heading_of(column.heading).is_extra] or own
    own = [column if column in body else replace(column, role="extra") for column in own]
    own = [replace(c, name=heading_of(f"{context.device} {c.name}").name) for c in own]
    by_number = {column.number: column for column in with_units(own, context)}
    return replace(schema, columns=tuple(by_number.get(c.number, c) for c in schema.columns))


def no_such_column(schema: LogSchema, wanted: ColumnName, role: str) -> str:
    titles = list(dict.fromkeys(column.title for column in schema.columns))
    return f"there is no column {wanted!r} for {role}=. It has: {listing(titles, 60)}."


def _named(columns: Sequence[Evidence], wanted: ColumnName) -> Evidence | None:
    """By its heading, in any letter case and with or without the unit, or else by its number."""
    if isinstance(wanted, str):
        exact = [own for own in columns if own.column.title == wanted]
        name = heading_of(wanted).name
        places = spellings_of(name, [own.heading.name for own in columns]) if name else []
        if exact or len(places) == 1:
            return exact[0] if exact else columns[places[0]]
    number = int(wanted) if str(wanted).isdecimal() else 0
    return columns[number - 1] if 0 < number <= len(columns) else None


def _usual(columns: Sequence[Evidence], role: str) -> Evidence | None:
    """The column with the best of the usual headings for a role."""
    usual = [own for own in columns if own.heading.is_usual_for(role)]
    return min(usual, key=lambda own: own.heading.rank_as(role) or 0, default=None)


def _doubts(found: dict[str, Evidence], draft: LogSchema, options: ReadOptions) -> Iterator[str]:
    """About the columns of labels and subjects."""
    is_guessed = draft.dialect and draft.dialect.encoding == "cp1252" and not options.encoding
    for role, own in found.items():
        if is_guessed and own.cells.cast(pl.String).str.contains(_GARBLED).any():
            fault = f"the {role}s seem to be in another encoding than Unicode or Windows-1252."
            yield f"{fault} Name it with encoding=, such as gbk."
        if role == "subject" and own.changes > 0.2 * len(own.cells) + 2:
            advice = "Sort the rows by subject, and then by time."
            yield f"the subjects in column {own.column.title} take turns. {advice}"


def _flags(columns: Sequence[Evidence]) -> dict[Evidence, Column]:
    """A column for each label, which marks its rows."""
    marked = {
        own: as_marks(own.cells)
        for own in columns
        if own.example != "" and own.cells.n_unique() <= 3
        if set(as_words(own.cells.unique())) <= _MARKS | {_LABEL_PREFIX.sub("", own.heading.name)}
    }
    flags = [own for own in marked if _LABEL_PREFIX.match(own.heading.name)]
    if len(flags) < 2:
        # With no word for a label in their names, they must show it by taking long turns.
        flags = [own for own in marked if not (own.heading.is_bookkeeping or own.heading.is_signal)]
        marks = np.array([marked[own] for own in flags], ndmin=2)
        turns = np.count_nonzero(np.diff(marks)) / 2
        if (marks.sum(axis=0) != 1).any() or not 0 < turns < 0.02 * marks.shape[1]:
            return {}
    return {own: own.playing("flag", name=_LABEL_PREFIX.sub("", own.heading.name)) for own in flags}


def _source(columns: Sequence[Evidence], clocks: Sequence[Evidence]) -> Evidence | None:
    """The column that says which sensor each row is from, if there is one."""
    times = clocks[0].cells if clocks else pl.Series()
    shares_times = times.n_unique() < 0.7 * len(times)
    for own in columns:
        is_usual, rows = own.heading.is_usual_for("source"), len(own.cells)
        # For speed, columns that could pass none of the tests below are not turned into words.
        could_be = is_usual or own.example or shares_times
        if own in clocks or own.heading.is_signal or not could_be:
            continue
        words = as_words(own.cells)
        values = words.drop_nulls().unique()
        if not 0 < len(values) <= min(_MOST_SOURCES, rows / 3):
            continue
        sensors = sum(len(value) > 1 and meaning_of(value).kind is not None for value in values)
        takes_turns = own.changes >= max(3 * len(values), rows / 200)
        if sensors == len(values) or bool(sensors) + is_usual + takes_turns > 1:
            return own
        # Whatever its name, it tells apart the rows that have the same time.
        if shares_times and own.changes > rows / 2:
            pairs, rarest = pl.DataFrame([times, words]).n_unique(), min(words.unique_counts())
            if pairs > 0.98 * rows and rarest > times.n_unique() / 2:
                return own
    return None
