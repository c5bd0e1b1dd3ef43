"""Picks a session's channels, by default or as asked, and gives them their names and units."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from harcore.data.channels import Layout, are_numbered, numbered_channels
from harcore.data.conversion import find_terms
from harcore.data.sensors import applies_to, meaning_of, sensors_among, spellings_of, tidy
from harcore.data.units import unit_named
from harcore.io.infer.headings import heading_of
from harcore.io.log import Log
from harcore.io.options import ColumnName, ReadOptions
from harcore.io.read_report import listing
from harcore.io.schema import Column


@dataclass(frozen=True)
class Pick:
    """A column of the session's `log`th log, under the name and unit that it will have."""

    log: int
    column: Column
    name: str
    unit: str | None


def pick_channels(
    logs: Sequence[Log], options: ReadOptions, wanted: Layout | None
) -> tuple[list[Pick], dict[int, Pick]]:
    """The `wanted` channels, or else those that `options` or the roles choose; and by its place,
    the gravity that any of them needs added."""
    pool = [
        Pick(n, c, c.name, c.unit or None) for n, log in enumerate(logs) for c in log.schema.signals
    ]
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
        pool = picks = [
            replace(p, name=n) for p, n in zip(picks, numbered_channels(len(picks)), strict=True)
        ]
    added = {}
    if wanted is not None:
        pool = (
            picks if are_numbered(wanted.channels) else picks + [p for p in pool if p not in picks]
        )
        values = [logs[pick.log].values[pick.column] for pick in pool]
        try:
            terms = find_terms(wanted, [p.name for p in pool], [p.unit for p in pool], values)
        except ValueError as error:
            advice = f"Say which column is which with channels=, as in {wanted.channels[0]}=COLUMN."
            raise ValueError(f"{error} {advice}") from None
        picks = [pool[own[0]] for own in terms]
        added = {place: pool[own[1]] for place, own in enumerate(terms) if len(own) > 1}
    names = [pick.name for pick in picks]
    if wanted is None and (twice := [name for name in names if names.count(name) > 1]):
        raise ValueError(
            f"Several columns are called {twice[0]}. Choose among them by number with channels=, "
            "as in acc_x=2."
        )
    return _with_units(picks, wanted.channels if wanted else names, options), added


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
    if (
        unnamed
        and not any(found)
        and len(own := _as_many(pool, defaults, len(columns))) == len(columns)
    ):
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
        raise ValueError(
            f"{wanted!r} in channels= may be any of {listing([names[p] for p in places])}."
        )
    sensor = meaning_of(f"{name}_x").sensor
    axes = (own for own in sensors_among(names) if len(own) > 1)
    places = places or [
        n for own in axes if meaning_of(names[own[0]]).sensor == sensor for n in own
    ]
    return [pool[place] for place in places]


def _with_units(picks: list[Pick], names: Sequence[str], options: ReadOptions) -> list[Pick]:
    """A stated unit overrides a header's. On its own it goes to the sensors that it suits."""
    given = [options.units] if isinstance(options.units, str) else options.units or []
    if isinstance(given, Mapping):
        rules = [(key, unit_named(unit)) for key, unit in given.items()]
    elif len(given) == len(picks):
        rules = [(name, unit and unit_named(unit)) for name, unit in zip(names, given, strict=True)]
    else:
        rules = [("", unit_named(unit)) for unit in given if unit]
    for key, unit in rules:
        is_for_all = (
            not key and len(rules) == 1 and not any(meaning_of(name).kind for name in names)
        )
        suited = [is_for_all or applies_to(key, unit, name) for name in names]
        if not any(suited):
            raise ValueError(
                f"units= gives {key or unit}, which suits none of the channels "
                f"{listing(list(names), 60)}. Give a unit for each, or name them as in "
                f"{names[0]}=g."
            )
        picks = [
            replace(p, unit=unit) if s and unit else p for p, s in zip(picks, suited, strict=True)
        ]
    return picks
