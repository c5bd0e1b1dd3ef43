"""A `LogSchema` as TOML, which a user can edit and give back."""

import codecs
import json
import os
import re
import tomllib
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import polars as pl

from harcore._base.arguments import one_of
from harcore.data.sensors import meaning_of, tidy
from harcore.data.units import quantity_of, unit_named
from harcore.io.archives import on_disk
from harcore.io.cells import as_seconds
from harcore.io.formats.text import Text
from harcore.io.headings import heading_of
from harcore.io.options import require_rate
from harcore.io.schema import ROLES, Clock, Column, Dialect, LogSchema

#: The patterns of the files that a schema is for, or none for every file, and the schema.
Entry = tuple[Sequence[str], LogSchema]

_INTRODUCTION = f"""# How these logs are read. Edit it, and give it back as the schema.
# Roles: {", ".join(ROLES)}.
"""
_PARTS: dict[str, Any] = {"files": [], "columns": [], "dialect": {}, "clock": {}}


def as_toml(entries: Sequence[Entry]) -> str:
    lines = [_INTRODUCTION]
    for files, schema in entries:
        notes = [f"In doubt: {schema.doubt}"] * bool(schema.doubt) + list(schema.remarks)
        lines += ["[[log]]", *(f"# {_value(note)[1:-1]}" for note in notes)]
        lines += [f"files = {_value(files)}"] * bool(files)
        columns = (", ".join(_pairs(_described(c), Column(0))) for c in schema.columns)
        lines += ["columns = [", *(f"  {{ {column} }}," for column in columns), "]", ""]
        for name, part in (("dialect", schema.dialect), ("clock", schema.clock)):
            lines += [] if part is None else [f"[log.{name}]", *_pairs(vars(part), None), ""]
    return "\n".join(lines)


def _described(column: Column) -> dict[str, Any]:
    """Its fields, with a sensor and an axis in place of a name that follows from them."""
    own, meaning = vars(column), meaning_of(column.name)
    for sensor in (tidy(f"{meaning.place} {meaning.kind or ''}"), meaning.written):
        if meaning.axis and _name_for(column.heading, sensor, meaning.axis) == column.name:
            start = {key: own[key] for key in ("number", "heading", "role")}
            return start | {"sensor": sensor, "axis": meaning.axis} | own | {"name": ""}
    return own


def _name_for(heading: str, sensor: str, axis: str) -> str:
    own, stated = heading_of(heading).name, tidy(f"{sensor} {axis}")
    return own if not stated or (own and meaning_of(own) == meaning_of(stated)) else stated


def _pairs(values: dict[str, Any], usual: Column | None) -> list[str]:
    shown = (key for key in values if key == "role" or values[key] != getattr(usual, key, None))
    return [f"{key} = {_value(values[key])}" for key in shown]


def _value(value: Any) -> str:
    """JSON's strings, numbers and arrays are TOML's too."""
    return json.dumps(value, ensure_ascii=False).replace("\x7f", "\\u007f")


def load_schemas(source: str | os.PathLike[str]) -> list[Entry]:
    """From a file, or from its text."""
    text, name = os.fspath(source), "The schema"
    if "\n" not in text:
        name, path = text, Path(text).expanduser()
        if not path.exists() or path.is_dir():
            raise ValueError(f"The schema {name} does not exist, or is not a file.")
        text = Text(on_disk(path), None).whole().decode(errors="replace")
    try:
        document = tomllib.loads(text)
        tables = document.pop("log", None)
        if document or not (tables and isinstance(tables, list)):
            raise ValueError("Everything must be in [[log]] tables.")
        return [_entry(**_checked(table, "A log", _PARTS)) for table in tables]
    except (ValueError, LookupError, pl.exceptions.PolarsError) as error:
        raise ValueError(f"{name} is not a valid schema. {error}") from None


def _checked(table: Any, what: str, example: dict[str, Any]) -> dict[str, Any]:
    """Its keys are the example's, with values of the same types."""
    if not isinstance(table, dict):
        raise ValueError(f"{what} must be a table, not {table!r}.")
    for key, value in table.items():
        kind = type(example[one_of("key", key, example)])
        if type(value) is not kind and (kind, type(value)) != (float, int):
            raise ValueError(f"{what}'s {key} must be of type {kind.__name__}, not {value!r}.")
        if kind is float and not abs(value) < 1e18:
            raise ValueError(f"{what}'s {key} cannot be {value}.")
    return table


def _entry(files: Any = (), columns: Any = (), dialect: Any = None, clock: Any = None) -> Entry:
    own: list[Column] = []
    for table in columns:
        table = _checked(table, "A column", vars(Column(0)) | {"sensor": "", "axis": ""})
        own.append(_column(table.pop("number", own[-1].number + 1 if own else 1), **table))
    if dialect is not None:
        dialect = _dialect(**_checked(dialect, "The dialect", vars(Dialect()) | {"rewrites": []}))
    clock = Clock(**_checked(clock or {}, "The clock", vars(Clock())))
    schema = LogSchema(tuple(own), clock, dialect)
    if clock.rate:
        require_rate(clock.rate)
    try:
        as_seconds(pl.Series(["0"]), clock.format or "%T")
    except pl.exceptions.PolarsError:
        raise ValueError(f"The clock's format {clock.format} is no pattern for a time.") from None
    if not schema.signals:
        raise ValueError('No column has the role "channel".')
    for c in own:
        if c.role in ("label", "subject", "trial", "source", "date") and schema.roles[c.role][1:]:
            raise ValueError(f'Only one column can have the role "{c.role}".')
        if c.role == "time" and dialect and not clock.format and quantity_of(c.unit) != "time":
            raise ValueError(f"Give the time in column {c.title} a unit, or the clock a format.")
        if not 0 <= c.sparse <= max(column.number for column in own):
            raise ValueError("A column's sparse must be the number of a column.")
    return list(map(str, files)), schema


def _column(number: int, sensor: str = "", axis: str = "", **given: Any) -> Column:
    column = Column(number, **given)
    one_of("role", column.role, ROLES)
    if not 0 < number <= 4096 or not column.scale:
        raise ValueError("Columns are numbered from 1 to 4,096, and a scale cannot be 0.")
    if not (unit := unit_named(column.unit)) and column.unit:
        raise ValueError(f"Unknown unit {column.unit!r}. Try g, m/s^2, rad/s, deg/s, uT or ms.")
    name = column.name or _name_for(column.heading, sensor, axis)
    return replace(column, name=name, unit=unit or "", source=column.source.lower())


def _dialect(rewrites: Any = (), **given: Any) -> Dialect:
    if not all(isinstance(pair, list) and list(map(type, pair)) == [str, str] for pair in rewrites):
        raise ValueError("Each rewrite must be a pattern and its replacement.")
    dialect = Dialect(**given, rewrites=tuple(map(tuple, rewrites)))
    if not re.fullmatch(r'[^"\r\n]+', dialect.separator) or dialect.header_lines < 0:
        raise ValueError("The dialect needs a separator, and header_lines from 0 up.")
    one_of("decimal", dialect.decimal, (".", ","))
    codecs.lookup(dialect.encoding)
    dialect.plain(b"0")
    if len(dialect.separator.encode()) > 1:  # The parser splits on a single byte.
        split = (pl.escape_regex(dialect.separator), "\x1f")
        return replace(dialect, separator="\x1f", rewrites=(*dialect.rewrites, split))
    return dialect
