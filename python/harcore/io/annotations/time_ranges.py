"""Reads labelled ranges of time from a table or an ELAN file."""

import csv
import re
from typing import Any
from xml.etree import ElementTree

import numpy as np
import polars as pl

from harcore.data.resampling import Times
from harcore.data.units import quantity_of, size_of
from harcore.io.archives import InputFile
from harcore.io.cells import PADDING, as_numbers, as_seconds
from harcore.io.formats.frames import of_dataframe
from harcore.io.formats.text import Text
from harcore.io.formats.workbook import sheets_of
from harcore.io.headings import KNOWN, heading_of
from harcore.io.infer.dates import is_moment, pattern_of
from harcore.io.infer.timing import CALENDAR
from harcore.io.options import ReadOptions
from harcore.io.schema import LogSchema
from harcore.io.vocabulary import tidy_label

_TIME_WORDS = r"(?:_?(?:time|timestamp|date|datetime|t|ts|at|sec|secs|seconds|s|ms|utc)_?)*"
_HEADINGS = {
    "start": rf"{_TIME_WORDS}(?:start|begin|onset|from){_TIME_WORDS}|t0",
    "end": rf"{_TIME_WORDS}(?:end|stop|offset|to|finish|until){_TIME_WORDS}|t1",
    "duration": rf"(?:duration|length){_TIME_WORDS}",
}
_LABELS = [
    *KNOWN["roles"]["label"],
    "name",
    "behavior",
    "behaviour",
    "event",
    "trial_type",
    "description",
]


def ranges_in(name: str, source: Any, options: ReadOptions) -> pl.DataFrame:
    """Each range's start and end in seconds, label, subject, and place in the file.

    `is_elapsed` says that it counts from the log's first sample, whatever the log's clock.
    """
    is_elan = isinstance(source, InputFile) and name.lower().endswith(".eaf")
    if is_elan:
        ranges = _elan(source, options.annotation_tier)
    elif isinstance(source, InputFile):
        ranges = _ranges(name, *_table(source, options.encoding), options)
    elif hasattr(source, "columns"):
        frame = of_dataframe(name, source)
        batches = [batch.cells for batch in frame.batches(LogSchema(()), ())]
        cells = pl.concat(batches or [frame.head(LogSchema(())).cells])
        places = [f"row {n + 1}" for n in range(len(cells))]
        ranges = _ranges(name, frame.headings, cells, places, options)
    else:
        raise ValueError(f"annotations= takes files or DataFrames, not {type(source).__name__}.")
    words = {text: tidy_label(text) for text in ranges["label"].drop_nulls().unique()}
    ranges = ranges.filter(pl.col("label").is_in([text for text in words if words[text]]))
    if ranges.is_empty():
        raise ValueError(f"{name} has no labelled range of time.")
    for fault, wrong in (
        ("has no start or no end", (pl.col("start") + pl.col("end")).is_finite().not_()),
        ("ends before it starts", pl.col("end") < pl.col("start")),
    ):
        if len(found := ranges.filter(wrong)):
            raise ValueError(f"{name}, {found['place'][0]}: the range {fault}.")
    return ranges.with_columns(
        pl.col("start", "end") + options.annotation_offset, is_elapsed=is_elan
    )


def _elan(file: InputFile, tier: str | None) -> pl.DataFrame:
    try:
        with file.open() as stream:
            document = ElementTree.parse(stream)
    except ElementTree.ParseError as error:
        raise ValueError(f"{file.name} is not a whole ELAN file: {error}.") from None
    tiers = {own.get("TIER_ID", ""): own for own in document.iter("TIER")}
    if tier is not None and tier not in tiers:
        raise ValueError(f"{file.name} has no tier {tier!r}. It has: {', '.join(tiers)}.")
    slots = {
        slot.get("TIME_SLOT_ID"): float(slot.get("TIME_VALUE", "nan")) / 1000
        for slot in document.iter("TIME_SLOT")
    }
    by_id = {own.get("ANNOTATION_ID"): own for own in document.iterfind(".//ANNOTATION/*")}
    rows = []
    for name in tiers if tier is None else [tier]:
        for own in tiers[name].iterfind("ANNOTATION/*"):
            # An annotation on a dependent tier has its parent's times.
            timed = own
            for _ in tiers:
                timed = by_id.get(timed.get("ANNOTATION_REF", ""), timed)
            start, end = (slots.get(timed.get(f"TIME_SLOT_REF{n}"), np.nan) for n in (1, 2))
            label = own.findtext("ANNOTATION_VALUE")
            rows.append((start, end, label, None, f"tier {name}, at {start:g} s"))
    types = {"start": float, "end": float, "label": str, "subject": str, "place": str}
    return pl.DataFrame(rows, types, orient="row")


def _table(file: InputFile, encoding: str | None) -> tuple[list[str], pl.DataFrame, list[str]]:
    """The headings, the cells below them as text, and each row's place."""
    file = sheets_of(file)[0] if file.ending == "xlsx" else file
    text = Text(file, encoding).whole().decode(errors="replace").splitlines()
    tables = [list(csv.reader(text, delimiter=d, skipinitialspace=True)) for d in "\t;|, "]
    found = ((rows, n) for rows in tables for n, row in enumerate(rows[:50]) if _roles(row))
    if heading := next(found, None):
        rows, first = heading[0], heading[1] + 1
        headings = rows[first - 1]
    else:
        # Audacity writes a start, an end and a label, with no header.
        rows = next((rows for rows in tables if {len(row) for row in rows if row} == {3}), [])
        is_bare = rows and re.match(r"\d", "".join(rows[0]))
        headings, first = ["start", "end", "label"] if is_bare else text[:1], 0
    kept = {
        f"line {n + 1}": (row + [""] * len(headings))[: len(headings)]
        for n, row in enumerate(rows)
        if n >= first
        and any(row)
        and row != headings
        and not re.match(r"#(?![A-Z/0]+[!?]|N/A)|```", row[0])
    }
    types = {str(n): pl.String for n in range(len(headings))}
    return headings, pl.DataFrame(list(kept.values()), types, orient="row"), list(kept)


def _roles(headings: list[str]) -> dict[str, int]:
    """Each role's column, or nothing unless there is a start, an end or duration, and a label."""
    own = list(map(heading_of, headings))
    roles = {
        role: n
        for role, pattern in _HEADINGS.items()
        for n, heading in reversed(list(enumerate(own)))
        if re.fullmatch(pattern, heading.name)
    }
    for role, usual in (("label", _LABELS), ("subject", KNOWN["roles"]["subject"])):
        words = [heading.name.replace("_", "") for heading in own]
        if found := [word for name in usual if (word := name.replace("_", "")) in words]:
            roles[role] = words.index(found[0])
    return roles if {"start", "label"} <= set(roles) and {"end", "duration"} & set(roles) else {}


def _ranges(
    name: str, headings: list[str], cells: pl.DataFrame, places: list[str], options: ReadOptions
) -> pl.DataFrame:
    if not (roles := _roles(headings)):
        raise ValueError(
            f"{name} needs columns named start, end and label. It has: {', '.join(headings)}."
        )

    def seconds(role: str) -> Times:
        heading = headings[roles[role]]
        return _seconds(cells.to_series(roles[role]), heading, f"{name}, column {heading}", options)

    start = seconds("start")
    subjects: Any = cells.to_series(roles["subject"]).cast(pl.String) if "subject" in roles else []
    return pl.DataFrame(
        {
            "start": start,
            "end": seconds("end") if "end" in roles else start + seconds("duration"),
            "label": cells.to_series(roles["label"]).cast(pl.String),
            "subject": pl.Series(
                [tidy_label(s or "") for s in subjects] or [None] * len(cells), dtype=pl.String
            ),
            "place": pl.Series(places, dtype=pl.String),
        }
    )


def _seconds(cells: pl.Series, heading: str, where: str, options: ReadOptions) -> Times:
    if cells.dtype.is_temporal():
        return as_seconds(cells, "")
    if cells.dtype == pl.String and len(cells):
        cells = cells.str.strip_chars(PADDING)
        if is_moment(cells[0] or ""):
            return as_seconds(cells, pattern_of(cells, options.date_order, where))
    numbers, bad = as_numbers(cells, ",")
    if bad is not None:
        raise ValueError(f"{where}: {cells.filter(bad)[0]!r} is neither seconds nor a date.")
    values: Times = numbers.astype(np.float64)
    unit = heading_of(heading).unit or ("ms" if heading.lower().endswith("_ms") else None)
    if unit is not None and quantity_of(unit) == "time":
        return values * size_of(unit)
    dated = (
        n for n in (1e3, 1e6, 1e9) if len(values) and CALENDAR[0] < values[0] / n < CALENDAR[1]
    )
    return values / next(dated, 1.0)
