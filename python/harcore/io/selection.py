"""Picks a session's channels, by default or as asked, and gives them their names and units."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from harcore.data.channels import are_numbered, match_channels, numbered_channels
from harcore.data.sensors import meaning_of, sensors_among, spellings_of, tidy
from harcore.data.units import quantity_of, unit_named
from harcore.io.names import heading_of
from harcore.io.options import ColumnName, ReadOptions
from harcore.io.read_report import listing
from harcore.io.schema import Channel, LogSchema

_QUANTITIES = {
    "acc": "acceleration",
    "gravity": "acceleration",
    "gyro": "angular velocity",
    "mag": "magnetic field",
    "orientation": "angle",
}


@dataclass(frozen=True)
class Selected:
    """A channel of one of a session's logs, under the name and unit that it will have."""

    schema: LogSchema
    channel: Channel
    name: str
    unit: str | None


def pick_channels(
    schemas: Sequence[LogSchema], options: ReadOptions, wanted: Sequence[str] | None
) -> list[Selected]:
    """The `wanted` channels in that order, or else those that `options` or the names choose."""
    pool = [Selected(schema, c, c.name, c.unit) for schema in schemas for c in schema.channels]
    picks = [pick for pick in pool if pick.channel.is_default]
    if all(pick.name for pick in picks):
        picks = [picks[n] for group in sensors_among([p.name for p in picks]) for n in group]
    if options.channels is not None:
        pool = picks = _as_asked(pool, picks, options.channels)
    if not picks and (wanted is None or not pool):
        raise ValueError("No column is a sensor's signal. Name them with channels=.")
    if not all(pick.name for pick in picks):
        fits = wanted is not None and len(picks) != len(wanted) == len(pool)
        pool = picks = _renamed(
            pool if fits else picks, numbered_channels(len(pool if fits else picks))
        )
    if wanted is not None:
        pool = picks if are_numbered(wanted) else picks + [p for p in pool if p not in picks]
        try:
            picks = [pool[n] for n in match_channels(wanted, [p.name for p in pool], exactly=False)]
        except ValueError as error:
            raise ValueError(
                f"{error} Say which column is which with channels=, as in {wanted[0]}=COLUMN."
            ) from None
    names = [pick.name for pick in picks]
    for name in names:
        if names.count(name) > 1:
            raise ValueError(
                f"Several columns are called {name}. Choose among them by number with "
                f"channels=, as in acc_x=2."
            )
    return _with_units(picks, wanted or names, options)


def _renamed(picks: Sequence[Selected], names: Sequence[str]) -> list[Selected]:
    return [replace(pick, name=name) for pick, name in zip(picks, names, strict=True)]


def _as_asked(
    pool: list[Selected],
    defaults: list[Selected],
    asked: Sequence[ColumnName] | Mapping[str, ColumnName],
) -> list[Selected]:
    columns = list(asked.values() if isinstance(asked, Mapping) else asked)
    found = [_named(pool, column) for column in columns]
    unnamed = all(pick.schema.log.header.names is None for pick in pool)
    if unnamed and not any(found) and len(columns) == len(defaults):
        headings = [heading_of(str(column)) for column in columns]
        named = zip(defaults, headings, strict=True)
        return [replace(pick, name=own.name, unit=own.unit) for pick, own in named]
    for column, picks in zip(columns, found, strict=True):
        if not picks:
            have = listing([pick.name or pick.channel.column.title for pick in pool], 60)
            advice = f" With no header, give numbers or {len(defaults)} names." * unnamed
            raise ValueError(
                f"There is no column of numbers {column!r} for channels=. "
                f"There are: {have}.{advice}"
            )
    if not isinstance(asked, Mapping):
        return [pick for picks in found for pick in picks]
    return [
        replace(pick, name=name if len(picks) == 1 else f"{name}_{meaning_of(pick.name).axis}")
        for name, picks in zip(asked, found, strict=True)
        for pick in picks
    ]


def _named(pool: list[Selected], wanted: ColumnName) -> list[Selected]:
    """One channel by its name or its column's number, or all the axes of a sensor."""
    if not isinstance(wanted, str) or wanted.isdecimal():
        return [pick for pick in pool if pick.channel.column.index + 1 == int(wanted)]
    names, name = [pick.name for pick in pool], heading_of(wanted).name
    titled = [pick for pick in pool if pick.channel.column.title == wanted]
    if len(titled) == 1:
        # A name with no unit in it is kept as the user writes it.
        return [replace(titled[0], name=wanted)] if tidy(wanted) == titled[0].name else titled
    places = spellings_of(name, names) if name else []
    if len(places) > 1:
        raise ValueError(
            f"{wanted!r} in channels= may be any of {listing([names[p] for p in places])}."
        )
    sensor = meaning_of(f"{name}_x").sensor
    for group in [] if places else sensors_among(names):
        if len(group) > 1 and meaning_of(names[group[0]]).sensor == sensor:
            places += group
    return [pool[place] for place in places]


def _with_units(
    picks: list[Selected], names: Sequence[str], options: ReadOptions
) -> list[Selected]:
    """A stated unit overrides a header's. On its own it goes to the sensors that it suits."""
    given = [options.units] if isinstance(options.units, str) else options.units or []
    if isinstance(given, Mapping):
        rules = [(key, unit_named(unit)) for key, unit in given.items()]
    elif len(given) == len(picks):
        rules = [(name, unit and unit_named(unit)) for name, unit in zip(names, given, strict=True)]
    else:
        rules = [("", unit_named(unit)) for unit in given if unit]
    picks = list(picks)
    for key, unit in rules:
        places = [n for n, name in enumerate(names) if _applies(key, unit, name)]
        if not key and len(rules) == 1 and not any(meaning_of(name).kind for name in names):
            places = list(range(len(names)))
        if not places:
            raise ValueError(
                f"units= gives {key or unit}, which suits none of the channels "
                f"{listing(list(names), 60)}. Give a unit for each, or name them as in "
                f"{names[0]}=g."
            )
        for place in places:
            picks[place] = replace(picks[place], unit=unit or picks[place].unit)
    return picks


def _applies(key: str, unit: str | None, channel: str) -> bool:
    own = meaning_of(channel)
    if not key:
        return _QUANTITIES.get(own.kind or "") == quantity_of(unit)
    sensor = meaning_of(f"{key}_x")
    is_its_sensor = (
        own.axis is not None and own.kind == sensor.kind and sensor.place in ("", own.place)
    )
    return tidy(key) == tidy(channel) or (
        meaning_of(key).axis is None and is_its_sensor and bool(own.kind or sensor.place)
    )
