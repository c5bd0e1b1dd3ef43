"""Reads dates and times of day."""

import re
from dataclasses import dataclass

import numpy as np
import polars as pl
from numpy.typing import NDArray

from harcore.io.cells import PADDING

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
_ONLY_DATE = re.compile(_DATE)


def is_date(text: str) -> bool:
    return bool(_ONLY_DATE.fullmatch(text))


def is_moment(text: str) -> bool:
    shape = _SHAPE.fullmatch(text)
    return shape is not None and (shape["between"] is not None or shape["d"] == ":")


@dataclass(frozen=True)
class DateFormat:
    """How a column writes its dates.

    Attributes:
        pattern: For the table library's parser.
        odd_fraction: Whether something other than a point comes before the fraction of a second.
        period: The seconds after which a time with no date starts again, or None.
    """

    pattern: str
    odd_fraction: bool
    period: float | None

    @classmethod
    def of(cls, cells: pl.Series, order: str | None, where: str) -> "DateFormat":
        """From a column whose first cell `is_moment`."""
        shape = _SHAPE.fullmatch(cells[0])
        assert shape is not None
        fields = ["%I" if shape["half"] else "%H", "%M", "%S"][: 3 if shape["seconds"] else 2]
        period = None if shape["between"] else 86400.0
        if period and not shape["seconds"]:
            fields, period = ["%M", "%S"], 3600.0
        pattern = shape["d"].join(fields) + ("%.f" if fields[-1] == "%S" else "")
        if shape["half"]:
            pattern += " %p" if shape["half"][0] == " " else "%p"
        if zone := shape["zone"]:
            pattern += zone if zone[-1].isalpha() else " %#z" if zone[0] == " " else "%#z"
        pattern += shape["region"] or ""
        if shape["between"]:
            pattern = _date_pattern(shape, cells, order, where) + shape["between"] + pattern
        return cls(pattern, (shape["fraction"] or ".")[0] != ".", period)

    def seconds(self, cells: pl.Series) -> NDArray[np.float64]:
        """Since 1970, taking a time with no zone as it is written. NaN where a cell is no date."""
        moments = self._parsed(cells)
        if moments.null_count() > cells.null_count():
            moments = self._parsed(cells.str.strip_chars(PADDING))
        return np.asarray(moments.dt.epoch("us").to_numpy() / 1e6)

    def _parsed(self, cells: pl.Series) -> pl.Series:
        if self.odd_fraction:
            # After a colon come milliseconds, with or without their leading zeros.
            whole = r"(\d[:.-]\d\d?[:.-]\d\d?)"
            cells = cells.str.replace(whole + r":(\d)$", "${1}:00${2}")
            cells = cells.str.replace(whole + r":(\d\d)$", "${1}:0${2}")
            cells = cells.str.replace(
                r"^(.*\d)[,:_ -](\d+)( ?[A-Za-z]*| ?[-+]\d\d:?\d\d)$", "${1}.${2}${3}"
            )
        pattern = self.pattern
        if self.period:
            hour = "00:" if self.period == 3600 else ""
            cells, pattern = f"1970-01-01 {hour}" + cells, f"%F {hour and '%H:'}{pattern}"
        return cells.str.to_datetime(pattern, time_unit="us", strict=False, cache=False)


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
            raise ValueError(
                f"{where}: the date {shape['year_last']} may have its day or its month first. "
                f"Give date_order= as dmy or mdy."
            )
    day_and_month = ["%d", "%m"] if order == "dmy" else ["%m", "%d"]
    return shape["b"].join([*day_and_month, "%Y" if len(shape["year"]) == 4 else "%y"])
