"""Finds a log's channels: their names, their units, and the rows that hold their samples."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from harcore.data.sensors import meaning_of, sensors_among, tidy, units_by_sensor
from harcore.io.cells import Mask, as_words
from harcore.io.headings import KNOWN
from harcore.io.infer.columns import Evidence
from harcore.io.infer.context import Context
from harcore.io.schema import EVERY_ROW, Column, Group

BARE_AXIS = re.compile(r"(axis_?)?[xyzw](_?axis)?")


def find_channels(
    columns: Sequence[Evidence], source: Evidence | None, context: Context, is_timed: bool
) -> list[Column]:
    """Every use of these columns as a channel or an extra."""
    defaults = _defaults(columns)
    measured = defaults + [own for own in columns if own.is_numeric and own not in defaults]
    words = None if source is None else as_words(source.cells).fill_null("")
    listed = [""] if words is None else sorted(set(words) - {""})
    known = [word for word in listed if meaning_of(word).kind] or listed
    found: list[Column] = []
    sizes: dict[Group, int] = {}
    for word in listed:
        rows = slice(None) if words is None else (words == word).to_numpy()
        present = {own: np.isfinite(own.values[rows]) for own in measured}
        filled = [own for own in measured if words is None or present[own].any()]
        usual = [own for own in filled if own in defaults]
        axes = dict(zip(usual, "xyz", strict=True)) if len(usual) == 3 else {}
        first_with: dict[bytes, int] = {}
        for own in filled:
            sparse = first_with.setdefault(present[own].tobytes(), own.column.number)
            sparse *= _is_sparse(present[own])
            sizes[word, sparse] = present[own].sum() if sparse else len(present[own])
            is_plain = len(listed) == 1 and len(usual) > 3
            name = _name_of(own, "" if is_plain else word, axes.get(own), context)
            role = "channel" if word in known and own in defaults else "extra"
            unit = own.heading.unit or ""
            found.append(own.playing(role, name=name, unit=unit, source=word, sparse=sparse))
    busiest = max(sizes, key=sizes.__getitem__, default=None)
    pacing = next((c for c in found if c.group == busiest and any(c.group)), None)
    found = [replace(c, paces=c is pacing) for c in found]
    is_dense = list(sizes) == [EVERY_ROW]
    renewing = _renewing(defaults) if is_timed and is_dense and not context.as_logged else []
    return [replace(c, renews=c.number in renewing) for c in with_units(found, context)]


def with_units(columns: Sequence[Column], context: Context) -> list[Column]:
    """Gives a sensor's axes the unit that one of them has, and Android's sign."""
    units = units_by_sensor([c.name for c in columns], [c.unit or None for c in columns])
    opposite, found = KNOWN["metadata"].get(context.vendor, {}).get("opposite", ()), []
    for column, unit in zip(columns, units, strict=True):
        kind = meaning_of(column.name).kind
        unit = KNOWN["units_by_sensor"].get(kind, {}).get(unit, unit or "")
        is_opposite = kind in opposite and meaning_of(column.name).axis
        found.append(replace(column, unit=unit, scale=-1.0 if is_opposite else 1.0))
    return found


def _defaults(columns: Sequence[Evidence]) -> list[Evidence]:
    """The columns that are channels unless the user says otherwise.

    Beside sensors that are known by name, an unknown column is more often a label or a reading of
    the surroundings than a signal, and a model that learned from it would seem better than it is.
    """
    if any(own.heading.name for own in columns):
        columns = [own for own in columns if not own.heading.is_bookkeeping]
        columns = [own for own in columns if not own.heading.is_usual_for(*KNOWN["roles"])]
    codes = [c for c in columns if c.heading.says("orientation_code") and not (c.numbers % 1).any()]
    measured = [own for own in columns if not own.heading.is_extra and own not in codes]
    sensors = sensors_among([own.heading.name for own in measured])
    groups = ([measured[place] for place in sensor] for sensor in sensors)
    known = [group for group in groups if len(group) > 2 or group[0].heading.is_signal]
    # An empty or spoiled axis is kept, so that reading it fails and says why.
    known = [g for g in known if any(own.is_numeric for own in g) or (len(g) > 2 and g[0].example)]
    # Beside a whole sensor, a lone y is more often the class than one more axis.
    taken = {meaning_of(own.heading.name) for group in known if len(group) > 2 for own in group}
    taken |= set(map(meaning_of, "xyz")) if taken else set()
    known = [g for g in known if len(g) > 2 or meaning_of(g[0].heading.name) not in taken]
    if any(len(group) > 1 for group in known):
        return [own for group in known for own in group]
    numeric = [own for own in measured if own.is_numeric]
    varied = [own for own in numeric if not (own.is_counter or own.is_level)]
    return varied or numeric


def _is_sparse(present: Mask) -> bool:
    """Whether a column is empty by design, and not for a drop-out."""
    comings_and_goings = np.count_nonzero(np.diff(present))
    return bool(comings_and_goings > 0.5 * present.sum())


def _name_of(own: Evidence, source: str, axis: str | None, context: Context) -> str:
    """Its heading, after the sensor that its rows or its path name.

    `axis` is the one that it would be, if it is one of just three.
    """
    name, sensor, device = own.heading.name, source or context.sensor, context.device
    if BARE_AXIS.fullmatch(name):
        name = f"{sensor}_{meaning_of(name).axis}" if sensor else name
    elif (sensor or device) and axis and re.fullmatch(r"|(v|val|values?|data|axis)_?\d", name):
        name = f"{sensor}_{axis}"
    elif source and meaning_of(name).kind != (meaning_of(source).kind or ""):
        name = f"{source}_{name or own.column.title}"
    return tidy(f"{device}_{name or own.column.title}" if device else name)


def _renewing(columns: Sequence[Evidence]) -> list[int]:
    """If each row renews one sensor and repeats the others, the columns of the busiest."""
    sensors = [own for own in sensors_among([c.heading.name for c in columns]) if len(own) > 1]
    if len(sensors) < 2 or len(columns[0].values) < 8:
        return []
    steps = np.abs(np.diff([own.values for own in columns])) > 0
    changed = np.array([steps[sensor].any(axis=0) for sensor in sensors])
    at_once, shares = changed.sum(axis=0), changed.mean(axis=1)
    if (at_once > 1).mean() > 0.05 or (at_once == 1).mean() < 0.6 or np.sort(shares)[-2] < 0.05:
        return []
    # Of sensors that are as busy, the one that comes last in a round finds the others freshest.
    busy = np.flatnonzero(shares >= 0.9 * shares.max())
    last = max(busy, key=lambda sensor: changed[sensor, : len(busy) - 1][::-1].tolist())
    return [columns[place].column.number for place in sensors[last]]
