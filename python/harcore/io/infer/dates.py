"""Works out the pattern of a column of dates or times of day."""

import re

import numpy as np
import polars as pl

_DATE = (
    r"(?P<year_first>\d{4}(?P<a>[-/.])\d\d?(?P=a)\d\d?)"
    r"|(?P<year_last>\d\d?(?P<b>[-/.])\d\d?(?P=b)(?P<year>\d{4}|\d\d))"
    r"|(?P<worded>\d\d?(?P<c>[- ])[A-Za-z]{3,9}(?P=c)\d{4})"
)
_TIME = (
    r"(?P<clock>\d\d?(?P<d>[:.-])\d\d?(?P<seconds>(?P=d)\d\d?)?)(?P<fraction>[.,:_ -]\d+)?"
    r"(?P<half> ?[AaPp][Mm])?(?P<zone> ?(?:Z|UTC|[-+]\d\d(?::?\d\d)?))?"
    r"(?P<region> ?\[[\w/]+\])?"
)
_SHAPE = re.compile(rf"(?:(?:{_DATE})(?P<between>, |[T _-]+))?{_TIME}")


def is_date(text: str) -> bool:
    return bool(re.fullmatch(_DATE, text))


def is_moment(text: str) -> bool:
    shape = _SHAPE.fullmatch(text)
    return shape is not None and (shape["between"] is not None or shape["d"] == ":")


def pattern_of(cells: pl.Series, order: str | None, where: str) -> str:
    """From a column whose first cell `is_moment`."""
    shape = _SHAPE.fullmatch(cells[0])
    assert shape is not None
    fields = ["%I" if shape["half"] else "%H", "%M", "%S"][: 3 if shape["seconds"] else 2]
    pattern = shape["d"].join(fields if shape["between"] or shape["seconds"] else ["%M", "%S"])
    pattern += (shape["fraction"] or ".")[0] + "%f" + (" %p" if shape["half"] else "")
    if zone := shape["zone"]:
        pattern += zone if zone[-1].isalpha() else "%#z"
    date = _date_pattern(shape, cells, order, where) + shape["between"] if shape["between"] else ""
    return date + pattern + (shape["region"] or "")


def _date_pattern(shape: re.Match[str], cells: pl.Series, order: str | None, where: str) -> str:
    if shape["year_first"]:
        return shape["a"].join(["%Y", "%m", "%d"])
    if shape["worded"]:
        return shape["c"].join(["%d", "%B", "%Y"])
    parts = cells.str.extract_groups(r"^(\d+)\D(\d+)").struct.unnest().drop_nulls().cast(pl.Int64)
    first, second = parts.to_numpy().T
    if order is None:
        if first.max() > 12 or shape["b"] == "." or (first == second).all():
            order = "dmy"
        elif second.max() > 12:
            order = "mdy"
        elif (np.ptp(first) > 0) != (np.ptp(second) > 0):
            order = "dmy" if np.ptp(first) else "mdy"
        else:
            fault = f"the date {shape['year_last']} may have its day or its month first."
            raise ValueError(f"{where}: {fault} Give date_order= as dmy or mdy.")
    day_and_month = ["%d", "%m"] if order == "dmy" else ["%m", "%d"]
    return shape["b"].join([*day_and_month, "%Y" if len(shape["year"]) == 4 else "%y"])
