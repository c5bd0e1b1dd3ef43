"""Opens whatever a user passes as logs, and sorts the files into sessions."""

import os
import re
from collections import defaultdict
from itertools import combinations
from pathlib import PurePosixPath
from typing import Any

from harcore.data.sensors import meaning_of, natural, tidy
from harcore.io.delimited import Delimited
from harcore.io.frames import Frames
from harcore.io.names import without_sensor
from harcore.io.options import ReadOptions
from harcore.io.paths import LogFile, find_files
from harcore.io.plan import Plan
from harcore.io.read_report import ReadReport
from harcore.io.table import Table
from harcore.io.text import NotALogError


def plan_sessions(
    source: Any, options: ReadOptions, tally: ReadReport, likely_rate: float | None = None
) -> list[list[Plan]]:
    """Each session's logs. `likely_rate` stands in for a rate that nothing else gives."""
    sessions: list[list[Plan]] = []
    files: dict[str, LogFile] = {}
    sources = source if isinstance(source, list | tuple) else [source]
    for number, one in enumerate(sources):
        if isinstance(one, str | os.PathLike):
            files |= {file.name: file for file in find_files(os.fspath(one), tally)}
        elif isinstance(one, LogFile):
            files[one.name] = one
        elif hasattr(one, "collect_schema") or hasattr(one, "columns"):
            name = f"DataFrame {number}" if len(sources) > 1 else "The DataFrame"
            sessions.append([Plan(Frames.of_dataframe(name, one), {}, options, likely_rate)])
        else:
            raise ValueError(
                f"Expected a file, folder, pattern or DataFrame, not {type(one).__name__}. Wrap "
                "arrays with Recordings.from_arrays."
            )
    plans, faults = [], []
    for file in files.values():
        try:
            plans.append(Plan(_table(file, options), file.fields, options, likely_rate))
        except NotALogError as error:
            if file.is_named:
                raise
            faults.append(error)
            tally.mention("Files with no samples", [file.name])
    if not plans and not sessions:
        raise faults[0] if faults else ValueError("There are no logs to read.")
    return sessions + _by_session(_without_side_files(plans, files, options, tally))


def _table(file: LogFile, options: ReadOptions) -> Table:
    if file.name.lower().endswith((".parquet", ".pq")):
        return Frames.of_parquet(file)
    return Delimited(file, options)


def _without_side_files(
    plans: list[Plan], files: dict[str, LogFile], options: ReadOptions, tally: ReadReport
) -> list[Plan]:
    """Beside its sensors, an app exports tables of metadata, locations and the like."""
    if not any(plan.is_recognised for plan in plans):
        return plans
    asked = options.channels or ()
    names = {tidy(str(name)) for name in (asked.values() if isinstance(asked, dict) else asked)}
    kept = []
    for plan in plans:
        has_no_header = plan.table.header.names is None and len(plan.channels) > 2
        is_asked_for = files[plan.table.name].is_named or any(
            c.name in names for c in plan.channels
        )
        if plan.is_recognised or has_no_header or is_asked_for:
            kept.append(plan)
        else:
            tally.mention("Files passed over", [plan.table.name])
    return kept


def _by_session(plans: list[Plan]) -> list[list[Plan]]:
    """Files belong together if they are side by side and each holds other sensors."""
    folders: dict[object, list[Plan]] = defaultdict(list)
    for plan in plans:
        folder = PurePosixPath(plan.table.name).parent.parts
        plain = [
            _without_sensor(part, plan) if n == len(folder) - 1 else part
            for n, part in enumerate(folder)
        ]
        if "sensor" in plan.fields:
            plain = [part.replace(plan.fields["sensor"], "") for part in folder]
        folders[*plain, plan.fields.get("label"), plan.fields.get("subject")].append(plan)
    sessions = [session for beside in folders.values() for session in _sessions_among(beside)]
    return sorted(sessions, key=lambda session: natural(session[0].table.name))


def _sessions_among(plans: list[Plan]) -> list[list[Plan]]:
    kinds: dict[frozenset[object], list[Plan]] = defaultdict(list)
    for plan in plans:
        own = [channel for channel in plan.channels if channel.is_default] or plan.channels
        kinds[frozenset(meaning_of(channel.name) for channel in own)].append(plan)
    nameless = any(meaning_of("") in kind for kind in kinds)
    if nameless or any(first & second for first, second in combinations(kinds, 2)):
        return [[plan] for plan in plans]

    def stem(plan: Plan) -> str:
        return _without_sensor(PurePosixPath(plan.table.name).name, plan)

    by_name: dict[str, list[Plan]] = defaultdict(list)
    for plan in plans:
        by_name[stem(plan)].append(plan)
    even = len(set(map(len, kinds.values()))) == 1
    # Names that differ in more than the sensor, by a serial number say, are paired in order.
    if even and (len(kinds) == 1 or len(by_name) > len(plans) / len(kinds)):
        columns = (sorted(own, key=lambda plan: natural(stem(plan))) for own in kinds.values())
        return [list(session) for session in zip(*columns, strict=True)]
    return list(by_name.values())


def _without_sensor(name: str, plan: Plan) -> str:
    name = name.replace(plan.fields.get("sensor", ""), "")
    return without_sensor(re.sub(r"(?i)[\d.]+ ?hz", "", name))
