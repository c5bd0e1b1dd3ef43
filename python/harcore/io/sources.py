"""Opens whatever a user passes as logs, and sorts the files into sessions."""

import os
import re
from collections import defaultdict
from dataclasses import replace
from itertools import combinations
from pathlib import PurePosixPath
from typing import Any

from harcore.data.sensors import meaning_of, natural, tidy
from harcore.io.archives import InputFile
from harcore.io.delimited import Delimited
from harcore.io.frames import Frames
from harcore.io.names import without_sensor
from harcore.io.options import ReadOptions
from harcore.io.paths import find_files
from harcore.io.raw_log import RawLog
from harcore.io.read_report import ReadReport
from harcore.io.rows import ReadState
from harcore.io.schema import LogSchema
from harcore.io.text import NotALogError

#: The process that has read logs. A forked child inherits the parser's pool without its threads.
_READERS: set[int] = set()


def find_sessions(
    source: Any, options: ReadOptions, state: ReadState, likely_rate: float | None = None
) -> list[list[LogSchema]]:
    """Each session's logs. `likely_rate` stands in for a rate that nothing else gives."""
    if _READERS - {os.getpid()}:
        raise RuntimeError(
            "This process was forked from one that had read logs, so reading here would hang. "
            'Start it with multiprocessing.get_context("spawn"), or read before forking.'
        )
    _READERS.add(os.getpid())
    report = state.report
    sessions: list[list[LogSchema]] = []
    files: dict[str, InputFile] = {}
    sources = source if isinstance(source, list | tuple) else [source]
    for number, one in enumerate(sources):
        if isinstance(one, str | os.PathLike):
            files |= {file.name: file for file in find_files(os.fspath(one), report)}
        elif isinstance(one, InputFile):
            files[one.name] = one
        elif hasattr(one, "collect_schema") or hasattr(one, "columns"):
            name = f"DataFrame {number}" if len(sources) > 1 else "The DataFrame"
            sessions.append([LogSchema(Frames.of_dataframe(name, one), {}, options, likely_rate)])
        else:
            raise ValueError(
                f"Expected a file, folder, pattern or DataFrame, not {type(one).__name__}. Wrap "
                "arrays with Recordings.from_arrays."
            )
    schemas, faults = [], []
    for name in state.annotations.files if state.annotations else ():
        files.pop(name, None)
    for file in files.values():
        # A live stream cannot be corrected and run again.
        own = replace(options, skip_bad_rows=True) if file.live_rows else options
        try:
            schemas.append(LogSchema(_raw_log(file, own), file.fields, own, likely_rate))
        except NotALogError as error:
            if file.is_named:
                raise
            faults.append(error)
            report.mention("Files with no samples", [file.name])
    if not schemas and not sessions:
        raise faults[0] if faults else ValueError("There are no logs to read.")
    sessions += _by_session(_without_side_files(schemas, files, options, report))
    if state.annotations is not None:
        state.annotations.assign([(own[0].log.name, own[0].fields) for own in sessions])
    return sessions


def _raw_log(file: InputFile, options: ReadOptions) -> RawLog:
    if file.name.lower().endswith((".parquet", ".pq")):
        return Frames.of_parquet(file)
    return Delimited(file, options)


def _without_side_files(
    schemas: list[LogSchema], files: dict[str, InputFile], options: ReadOptions, report: ReadReport
) -> list[LogSchema]:
    """Beside its sensors, an app exports tables of metadata, locations and the like."""
    if not any(schema.is_recognised for schema in schemas):
        return schemas
    asked = options.channels or ()
    names = {tidy(str(name)) for name in (asked.values() if isinstance(asked, dict) else asked)}
    kept = []
    for schema in schemas:
        has_no_header = schema.log.header.names is None and len(schema.channels) > 2
        is_asked_for = files[schema.log.name].is_named or any(
            c.name in names for c in schema.channels
        )
        if schema.is_recognised or has_no_header or is_asked_for:
            kept.append(schema)
        else:
            report.mention("Files passed over", [schema.log.name])
    return kept


def _by_session(schemas: list[LogSchema]) -> list[list[LogSchema]]:
    """Files belong together if they are side by side and each holds other sensors."""
    folders: dict[object, list[LogSchema]] = defaultdict(list)
    for schema in schemas:
        folder = PurePosixPath(schema.log.name).parent.parts
        plain = [
            _without_sensor(part, schema) if n == len(folder) - 1 else part
            for n, part in enumerate(folder)
        ]
        if "sensor" in schema.fields:
            plain = [part.replace(schema.fields["sensor"], "") for part in folder]
        folders[*plain, schema.fields.get("label"), schema.fields.get("subject")].append(schema)
    sessions = [session for beside in folders.values() for session in _sessions_among(beside)]
    return sorted(sessions, key=lambda session: natural(session[0].log.name))


def _sessions_among(schemas: list[LogSchema]) -> list[list[LogSchema]]:
    kinds: dict[frozenset[object], list[LogSchema]] = defaultdict(list)
    for schema in schemas:
        own = [channel for channel in schema.channels if channel.is_default] or schema.channels
        kinds[frozenset(meaning_of(channel.name) for channel in own)].append(schema)
    nameless = any(meaning_of("") in kind for kind in kinds)
    if nameless or any(first & second for first, second in combinations(kinds, 2)):
        return [[schema] for schema in schemas]

    def stem(schema: LogSchema) -> str:
        return _without_sensor(PurePosixPath(schema.log.name).name, schema)

    by_name: dict[str, list[LogSchema]] = defaultdict(list)
    for schema in schemas:
        by_name[stem(schema)].append(schema)
    even = len(set(map(len, kinds.values()))) == 1
    # Names that differ in more than the sensor, by a serial number say, are paired in order.
    if even and (len(kinds) == 1 or len(by_name) > len(schemas) / len(kinds)):
        columns = (sorted(own, key=lambda schema: natural(stem(schema))) for own in kinds.values())
        return [list(session) for session in zip(*columns, strict=True)]
    return list(by_name.values())


def _without_sensor(name: str, schema: LogSchema) -> str:
    name = name.replace(schema.fields.get("sensor", ""), "")
    return without_sensor(re.sub(r"(?i)[\d.]+ ?hz", "", name))
