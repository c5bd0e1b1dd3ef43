"""From whatever a user passes as logs to sessions that are ready to stream, or to their schemas."""

import glob
import re
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from harcore.data.channels import Layout
from harcore.data.sensors import tidy
from harcore.io.formats.text import NotALogError
from harcore.io.log import Log
from harcore.io.options import ReadOptions
from harcore.io.pairing import by_session, find_orphans, is_recognised, is_side_file
from harcore.io.schema import Column, Dialect, LogSchema
from harcore.io.schema_toml import as_toml
from harcore.io.sources import Sources
from harcore.io.stream.session import SCHEMA_ADVICE, Selection, Session
from harcore.io.stream.state import ReadState


def find_sessions(
    source: Any, options: ReadOptions, state: ReadState, wanted: Layout | None = None
) -> list[Session]:
    """All have the `wanted` channels, or else those of the first that has all its files."""
    try:
        groups = _logs_by_session(source, options, state, wanted)
    except NotALogError as error:
        raise ValueError(
            f"{error} {SCHEMA_ADVICE}" if "no rows" in str(error) else str(error)
        ) from None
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
        sessions[number] = Session(logs, selections[key])
        wanted = wanted or Layout(selections[key].channels, selections[key].units, 0.0)
    return [sessions[number] for number in sorted(sessions)]


def _logs_by_session(
    source: Any, options: ReadOptions, state: ReadState, wanted: Layout | None
) -> list[list[Log]]:
    rate, as_logged = (wanted.rate or None, wanted.as_logged) if wanted else (None, False)
    sources = Sources(options, state.report, rate, as_logged)
    frames, logs = sources.open(source, state.annotations.files if state.annotations else ())
    if any(is_recognised(log.schema) for log in logs):
        asked = options.channels or (wanted.channels if wanted else ())
        names = {
            tidy(str(own)) for own in (asked.values() if isinstance(asked, Mapping) else asked)
        }
        side = {
            g.name: None for g in logs if g.name not in sources.named and is_side_file(g, names)
        }
        state.report.mention("Files passed over", side)
        logs = [log for log in logs if log.name not in side]
    return [[frame] for frame in frames] + by_session(logs, sources.renamed)


def schema_text(source: Any, options: ReadOptions) -> str:
    """The logs' schemas as TOML. One that is in doubt is the best guess, and says so."""
    state = ReadState()
    try:
        groups = _logs_by_session(source, options, state, None)
    except NotALogError as error:
        if "no rows" not in str(error):
            raise
        columns = [
            Column(n + 2, role="channel", name=f"acc_{axis}") for n, axis in enumerate("xyz")
        ]
        own = (Column(1, role="time", unit="ms"), *columns)
        doubt = f"{error} This is only an example."
        return as_toml([((), LogSchema(own, dialect=Dialect(header_lines=1), doubt=doubt))])
    found: dict[str, tuple[list[str], LogSchema]] = {}
    for logs in groups:
        for log, schema in zip(logs, _as_selected(logs, options), strict=True):
            found.setdefault(as_toml([((), schema)]), ([], schema))[0].append(log.name)
    entries = list(found.values())
    if len(entries) == 1 and not any(note.startswith("Files") for note in state.report.notes):
        return as_toml([((), entries[0][1])])
    # A name with * for its numbers will do, if it tells the layouts apart.
    short = [
        {re.sub(r"\d+", "*", glob.escape(n.rpartition("/")[2])) for n in own} for own, _ in entries
    ]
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

    return [
        replace(log.schema, columns=tuple(selected(n, column) for column in log.schema.columns))
        for n, log in enumerate(logs)
    ]
