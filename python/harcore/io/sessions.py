"""From whatever a user passes as logs to sessions that are ready to stream, or to their schemas."""

import glob
import re
from dataclasses import replace
from typing import Any

from harcore.data.channels import Layout
from harcore.io.formats.text import NoRowsError, NotALogError
from harcore.io.log import Log
from harcore.io.options import ReadOptions
from harcore.io.pairing import find_orphans
from harcore.io.read_report import ReadReport
from harcore.io.schema import Column, Dialect, LogSchema
from harcore.io.schema_toml import as_toml
from harcore.io.sources import Sources
from harcore.io.stream.selection import Selection
from harcore.io.stream.session import SCHEMA_ADVICE, Session
from harcore.io.stream.state import ReadState

_AXES = (Column(n, role="channel", name=f"acc_{axis}") for n, axis in enumerate("xyz", 2))
_EXAMPLE = LogSchema((Column(1, role="time", unit="ms"), *_AXES), dialect=Dialect(header_lines=1))


def find_sessions(source: Any, state: ReadState, wanted: Layout | None = None) -> list[Session]:
    """All have the `wanted` channels, or else those of the first that has all its files."""
    try:
        options, groups = state.options, Sources(state, wanted).open(source)
    except NotALogError as error:
        advice = f" {SCHEMA_ADVICE}" * isinstance(error, NoRowsError)
        raise ValueError(f"{error}{advice}") from None
    if state.annotations is not None:
        state.annotations.assign([(logs[0].name, logs[0].fields) for logs in groups])
    orphans, first = find_orphans(groups)
    selections: dict[object, Selection] = {}
    sessions = {}
    for number in dict.fromkeys([first, *range(len(groups))]):
        logs = groups[number]
        try:
            if (key := tuple(log.schema for log in logs)) not in selections:
                selections[key] = Selection(logs, options, wanted)
        except ValueError as error:
            if number in orphans:
                state.report.mention("Files left out, with no partner", [g.name for g in logs])
                continue
            fault = next((log.schema.doubt for log in logs if log.schema.doubt), error)
            advice = f" {SCHEMA_ADVICE}" * (options.channels is None and options.schema is None)
            raise ValueError(f"{' + '.join(log.name for log in logs)}: {fault}{advice}") from None
        sessions[number] = Session(logs, selections[key], state)
        wanted = wanted or Layout(selections[key].channels, selections[key].units, 0.0)
    return [sessions[number] for number in sorted(sessions)]


def schema_text(source: Any, options: ReadOptions) -> str:
    """The logs' schemas as TOML. One that is in doubt is the best guess, and says so."""
    state = ReadState(options, ReadReport())
    try:
        groups = Sources(state, None).open(source)
    except NoRowsError as error:
        return as_toml([((), replace(_EXAMPLE, doubt=f"{error} This is only an example."))])
    found: dict[str, tuple[list[str], LogSchema]] = {}
    for logs in groups:
        for log, schema in zip(logs, _as_selected(logs, options), strict=True):
            found.setdefault(as_toml([((), schema)]), ([], schema))[0].append(log.name)
    entries = list(found.values())
    if len(entries) == 1 and not any(note.startswith("Files") for note in state.report.notes):
        return as_toml([((), entries[0][1])])
    # A name with * for its numbers will do, if it tells the layouts apart.
    ends = [[glob.escape(name.rpartition("/")[2]) for name in names] for names, _ in entries]
    short = [{re.sub(r"\d+", "*", name) for name in names} for names in ends]
    if sum(map(len, short)) > len(set().union(*short)):
        short = [set(map(glob.escape, names)) for names, _ in entries]
    return as_toml([(sorted(own), schema) for own, (_, schema) in zip(short, entries, strict=True)])


def _as_selected(logs: list[Log], options: ReadOptions) -> list[LogSchema]:
    """Their schemas, with the channels and units that the options give."""
    if not (options.channels or options.units) or any(log.schema.doubt for log in logs):
        return [log.schema for log in logs]
    picks = {(pick.log, pick.column): pick for pick in Selection(logs, options, None).picks}

    def selected(log: int, column: Column) -> Column:
        if pick := picks.get((log, column)):
            return replace(column, role="channel", name=pick.name, unit=pick.unit or "")
        return replace(column, role="extra") if column.role == "channel" else column

    columns = (tuple(selected(n, c) for c in log.schema.columns) for n, log in enumerate(logs))
    return [replace(log.schema, columns=own) for log, own in zip(logs, columns, strict=True)]
