"""Picks a session's channels, by default or as asked, and gives them their names and units."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from harcore.data.channels import Layout, are_numbered, numbered_channels
from harcore.data.conversion import Conversion, find_terms
from harcore.data.sensors import applies_to, meaning_of, sensors_among, spellings_of, tidy
from harcore.data.units import unit_named
from harcore.io.headings import heading_of
from harcore.io.infer.roles import no_such_column
from harcore.io.log import Log
from harcore.io.options import ColumnName, ReadOptions
from harcore.io.read_report import ReadReport, listing
from harcore.io.schema import Column, Group

#: A log's place in its session, and a group of its rows.
Place = tuple[int, Group]
_SPARE = ("channel", "extra", "ignore")


@dataclass(frozen=True)
class Pick:
    """A column of the session's `log`th log, under the name and unit that it will have."""

    log: int
    column: Column
    name: str
    unit: str | None


class Selection:
    """The channels of sessions whose logs have the same schemas: those `wanted`, or the usual.

    Attributes:
        groups: For each log that is used, by its place, the columns in each group of rows.
        signs: -1 for each channel whose sign is not as it was logged, or None if none is.
    """

    def __init__(self, logs: Sequence[Log], options: ReadOptions, wanted: Layout | None) -> None:
        for role, asked in (("label", options.label), ("subject", options.subject)):
            if asked is not None and not any(log.schema.roles[role] for log in logs):
                raise ValueError(no_such_column(logs[0].schema, asked, role))
        self._logs, self._terms = logs, _terms(logs, options, wanted)
        self.picks = [own[0] for own in self._terms]
        self.channels = tuple(pick.name for pick in self.picks)
        self.units = tuple(pick.unit for pick in self.picks)
        signs = np.sign([pick.column.scale for pick in self.picks], dtype=np.float32)
        self.signs = signs if (signs < 0).any() and options.schema is None else None
        self.groups: dict[int, dict[Group, list[Column]]] = {}
        for log, column in dict.fromkeys((p.log, p.column) for own in self._terms for p in own):
            self.groups.setdefault(log, {}).setdefault(column.group, []).append(column)
        self._conversions: dict[Place, Conversion] = {}

    def conversion(self, order: list[Place], layout: Layout, report: ReadReport) -> Conversion:
        """From the groups' columns, side by side in this order, to the layout's channels."""
        if order[0] not in self._conversions:
            found = [(log, column) for log, group in order for column in self.groups[log][group]]
            places = [[found.index((pick.log, pick.column)) for pick in own] for own in self._terms]
            units = [[pick.unit for pick in own] for own in self._terms]
            scales = [column.scale for _, column in found]
            self._conversions[order[0]] = Conversion(layout, places, units, scales)
            self._add_notes(layout, report)
        return self._conversions[order[0]]

    def _add_notes(self, layout: Layout, report: ReadReport) -> None:
        for number, groups in self.groups.items():
            schema = self._logs[number].schema
            used = {column.number for own in groups.values() for column in own}
            spare = (c for c in schema.columns if c.role in _SPARE and c.number not in used)
            names = (heading_of(c.heading).name or c.name or c.title for c in spare)
            report.mention("Columns left out", names)
            report.remarks |= dict.fromkeys(schema.remarks)
        if are_numbered(self.channels) != are_numbered(layout.channels):
            named = self.channels if are_numbered(layout.channels) else layout.channels
            report.mention("Channels taken in this order, for want of names", named)
            return
        for terms, name in zip(self._terms, layout.channels, strict=True):
            own = " + ".join(pick.name for pick in terms)
            report.mention("Read", [f"{own} as {name}"] * (tidy(own) != tidy(name)))


def _terms(logs: Sequence[Log], options: ReadOptions, wanted: Layout | None) -> list[list[Pick]]:
    """Each `wanted` channel, or else each that `options` or the roles choose, and after it any
    gravity that must be added to it."""
    signals = ((number, c) for number, log in enumerate(logs) for c in log.schema.signals)
    pool = [Pick(number, c, c.name, c.unit or None) for number, c in signals]
    picks = [pick for pick in pool if pick.column.role == "channel"]
    if all(pick.name for pick in picks):
        picks = [picks[n] for group in sensors_among([p.name for p in picks]) for n in group]
    if options.channels is not None:
        pool = picks = _as_asked(pool, picks, options.channels)
    if not picks and (wanted is None or not pool):
        raise ValueError("No column is a sensor's signal. Name them with channels=.")
    if wanted is not None and not any(pick.column.heading for pick in pool):
        picks = _as_many(pool, picks, len(wanted.channels))
    if not all(pick.name for pick in picks):
        numbered = zip(picks, numbered_channels(len(picks)), strict=True)
        pool = picks = [replace(pick, name=name) for pick, name in numbered]
    names = [pick.name for pick in picks]
    if wanted is None:
        if twice := [name for name in names if names.count(name) > 1]:
            advice = f"Choose among them by number with channels=, {_as_in('acc_x', 2)}"
            raise ValueError(f"Several columns are called {twice[0]}. {advice}")
        return [[pick] for pick in _with_units(picks, names, options)]
    pool = picks + [p for p in pool if p not in picks and not are_numbered(wanted.channels)]
    values = [logs[pick.log].values[pick.column] for pick in pool]
    try:
        terms = find_terms(wanted, [p.name for p in pool], [p.unit for p in pool], values)
    except ValueError as error:
        advice = f"Say which column is which with channels=, {_as_in(wanted.channels[0], 'COLUMN')}"
        raise ValueError(f"{error} {advice}") from None
    picks = _with_units([pool[own[0]] for own in terms], wanted.channels, options)
    return [[pick, *(pool[n] for n in own[1:])] for pick, own in zip(picks, terms, strict=True)]


def _as_in(key: str, value: object) -> str:
    return f"as in {key}={value}, or in Python { {key: value} }."


def _as_many(pool: list[Pick], defaults: list[Pick], count: int) -> list[Pick]:
    """With no header, only their number shows which columns are meant."""
    measured = [pick for pick in pool if not heading_of(pick.name).is_bookkeeping]
    return next((own for own in (defaults, measured, pool) if len(own) == count), defaults)


def _as_asked(
    pool: list[Pick], defaults: list[Pick], asked: Sequence[ColumnName] | Mapping[str, ColumnName]
) -> list[Pick]:
    columns = list(asked.values() if isinstance(asked, Mapping) else asked)
    found = [_named(pool, column) for column in columns]
    unnamed = not any(pick.column.heading for pick in pool)
    own = _as_many(pool, defaults, len(columns))
    if unnamed and not any(found) and len(own) == len(columns):
        named = zip(own, (heading_of(str(column)) for column in columns), strict=True)
        return [replace(pick, name=h.name, unit=h.unit or pick.unit) for pick, h in named]
    for column, picks in zip(columns, found, strict=True):
        if not picks:
            have = listing([pick.name or pick.column.title for pick in pool], 60)
            advice = f" With no header, give numbers or {len(defaults)} names." * unnamed
            fault = f"There is no column of numbers {column!r} for channels=."
            raise ValueError(f"{fault} There are: {have}.{advice}")
    if not isinstance(asked, Mapping):
        return [pick for picks in found for pick in picks]
    return [
        replace(pick, name=name if len(picks) == 1 else f"{name}_{meaning_of(pick.name).axis}")
        for name, picks in zip(asked, found, strict=True)
        for pick in picks
    ]


def _named(pool: list[Pick], wanted: ColumnName) -> list[Pick]:
    """One channel by its name or its column's number, or all the axes of a sensor."""
    if not isinstance(wanted, str) or wanted.isdecimal():
        return [pick for pick in pool if pick.column.number == int(wanted)]
    names, name = [pick.name for pick in pool], heading_of(wanted).name
    titled = [pick for pick in pool if pick.column.title == wanted]
    if len(titled) == 1:
        # A name with no unit in it is kept as the user writes it.
        return [replace(titled[0], name=wanted)] if tidy(wanted) == titled[0].name else titled
    places = spellings_of(name, names) if name else []
    if len(places) > 1:
        rivals = listing([names[place] for place in places])
        raise ValueError(f"{wanted!r} in channels= may be any of {rivals}.")
    sensor = meaning_of(f"{name}_x").sensor
    sensors = (own for own in sensors_among(names) if meaning_of(names[own[0]]).sensor == sensor)
    return [pool[n] for n in places or [n for own in sensors if len(own) > 1 for n in own]]


def _with_units(picks: list[Pick], names: Sequence[str], options: ReadOptions) -> list[Pick]:
    """A stated unit overrides a header's. On its own it goes to the sensors that it suits."""
    given = [options.units] if isinstance(options.units, str) else options.units or []
    if isinstance(given, Mapping):
        rules = [(key, unit_named(unit)) for key, unit in given.items()]
    elif len(given) == len(picks):
        rules = [(name, unit and unit_named(unit)) for name, unit in zip(names, given, strict=True)]
    else:
        rules = [("", unit_named(unit)) for unit in given if unit]
    is_for_all = len(rules) == 1 and not any(meaning_of(name).kind for name in names)
    for key, unit in rules:
        suited = [(is_for_all and not key) or applies_to(key, unit, name) for name in names]
        if not any(suited):
            raise ValueError(
                f"units= gives {key or unit}, which suits none of the channels {listing(names, 60)}"
                f". Give a unit for each, or name them {_as_in(names[0], 'g')}"
            )
        pairs = zip(picks, suited, strict=True)
        picks = [replace(pick, unit=unit) if suits and unit else pick for pick, suits in pairs]
    return picks
