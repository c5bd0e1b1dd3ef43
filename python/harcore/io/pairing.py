"""Sorts log files into sessions: those that were logged together, each with other sensors."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Sequence
from functools import lru_cache
from itertools import combinations

from harcore.data.sensors import SENSOR_WORDS, Meaning, meaning_of, natural
from harcore.io.headings import Heading, heading_of, sensor_in, without_sensor, words_of
from harcore.io.infer.channels import BARE_AXIS
from harcore.io.log import Log
from harcore.io.schema import LogSchema

#: The most seconds between the first samples of sensors that were started together.
_STARTING = 10
#: Opens a log again, with another sensor for its bare axes.
Renamer = Callable[[Log, str], Log | None]


def is_side_file(log: Log, asked: Collection[str]) -> bool:
    """Beside its sensors, an app exports tables of metadata, locations and the like."""
    schema, names = log.schema, [column.name for column in log.schema.signals]
    has_no_header = not any(column.heading for column in schema.columns) and len(names) > 2
    is_asked_for = any(name in asked for name in names)
    # The one column of a light meter may be headed x.
    is_meter = names == ["x"] and heading_of(_name_of(log)).is_extra
    return not ((is_recognised(schema) and not is_meter) or has_no_header or is_asked_for)


@lru_cache(maxsize=16)
def is_recognised(schema: LogSchema) -> bool:
    """Whether the names show that it holds a sensor's signal."""
    signals = sum(Heading(column.name).is_signal for column in schema.roles["channel"])
    return signals + bool(schema.roles["time"]) > 1


@lru_cache(maxsize=16)
def sensors_of(schema: LogSchema) -> frozenset[Meaning]:
    return frozenset(meaning_of(c.name) for c in schema.roles["channel"] or schema.signals)


def by_session(logs: Sequence[Log], renamed: Renamer) -> list[list[Log]]:
    folders: dict[object, list[Log]] = defaultdict(list)
    for log in logs:
        outer, _, inner = log.name.rpartition("/")[0].rpartition("/")
        folder = outer.replace(log.fields.get("sensor", ""), ""), _plain(inner, log)
        folders[folder, log.fields.get("label"), log.fields.get("subject")].append(log)
    sessions = [own for beside in folders.values() for own in _sessions_among(beside, renamed)]
    place = {log.name: number for number, log in enumerate(logs)}
    return sorted(sessions, key=lambda session: place[session[0].name])


def find_orphans(sessions: Sequence[Sequence[Log]]) -> tuple[set[int], int]:
    """The sessions that lack a file which most have, and the first whose channels all must have.

    Several files in a folder of their own are another phone's export, and no orphans.
    """
    kinds = [frozenset(sensors_of(log.schema) for log in logs) for logs in sessions]
    folders = [logs[0].name.rpartition("/")[0] for logs in sessions]
    counts = Counter(kinds)
    usual = max(counts, key=lambda kind: (counts[kind], len(kind)))
    paired = {folder for folder, kind in zip(folders, kinds, strict=True) if kind == usual}
    fewer = [number for number, kind in enumerate(kinds) if kind < usual]
    orphans = {n for n in fewer if folders[n] in paired or len(kinds[n]) == 1}
    plain = {n for n in orphans if folders[n] in paired or counts[kinds[n]] < counts[usual]}
    return orphans, min(set(range(len(sessions))) - plain)


def _sessions_among(logs: list[Log], renamed: Renamer | None) -> list[list[Log]]:
    kinds: dict[frozenset[Meaning], list[Log]] = defaultdict(list)
    for log in logs:
        kinds[sensors_of(log.schema)].append(log)
    shared = frozenset().union(*(first & second for first, second in combinations(kinds, 2)))
    if shared and renamed is not None:
        # Bare axes, taken for the accelerometer, are another sensor if it has a file of its own.
        could_share = bool(frozenset.intersection(*kinds))
        names = {g: _own_sensor(g, could_share) for g in logs if sensors_of(g.schema) & shared}
        apart = [(names.get(log) and renamed(log, names[log])) or log for log in logs]
        if len(sessions := _sessions_among(apart, None)) < len(logs):
            return sessions
    if len(kinds) == 1 or shared or any(meaning_of("") in kind for kind in kinds):
        return [[log] for log in logs]

    stems = {log: _plain(log.name.rpartition("/")[2], log) for log in logs}
    by_name: dict[str, list[Log]] = defaultdict(list)
    for log, stem in stems.items():
        by_name[stem].append(log)
    sessions = [own for own in by_name.values() if len(own) > 1]
    alone = [own[0] for own in by_name.values() if len(own) == 1]
    # Names that differ in more than the sensor, by a serial number say, are paired by their dates,
    # or else in order.
    counts = {len(own) for own in kinds.values()}
    if counts == {1} or (len(counts) == 1 and not sessions and not all(g.is_dated for g in logs)):
        ordered = (sorted(own, key=lambda log: natural(stems[log])) for own in kinds.values())
        return [list(session) for session in zip(*ordered, strict=True)]
    others: list[list[Log]] = []
    for log in sorted(alone, key=lambda log: log.start):
        last = others[-1] if others else []
        is_new = all(sensors_of(log.schema) != sensors_of(other.schema) for other in last)
        if last and is_new and log.is_dated and log.start - last[0].start < _STARTING:
            last.append(log)
        else:
            others.append([log])
    return sessions + [sorted(own, key=lambda log: natural(log.name)) for own in others]


def _own_sensor(log: Log, could_share: bool) -> str:
    """Its file's name, if its axes are bare. Where all the files have some channels in common, they
    may be takes, so then the name must end in a sensor's, as in HighGAccelerometer."""
    name = _name_of(log)
    headings = [heading_of(column.heading).name for column in log.schema.roles["channel"]]
    is_glued = not sensor_in(name) and re.search(f"(?i)(?:{SENSOR_WORDS})$", name)
    is_bare = all(map(BARE_AXIS.fullmatch, headings)) and (is_glued or not could_share)
    return words_of(re.sub("(?<=[A-Z])(?=[A-Z][a-z])", "_", name)) if is_bare else ""


def _name_of(log: Log) -> str:
    return re.sub(r"\.\w+$|\d+", "", log.name.rpartition("/")[2].removesuffix(".gz"))


def _plain(name: str, log: Log) -> str:
    """A file's or a folder's name, without what tells its sensor."""
    name = name.replace(log.fields.get("sensor", ""), "")
    return without_sensor(re.sub(r"(?i)[\d.]+ ?hz", "", name))
