"""Turns a column of cells into numbers, times or words."""

import re
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

#: How loggers and spreadsheets write "no value", in lower case.
MISSING = frozenset({"", "nan", "-nan", "na", "n/a", "#n/a", "null", "none", "-", "--", "?"})
UNMARKED = ["0", "false", "no", "n", "nan", "-"]
PADDING = ' \t\r\0"\N{NO-BREAK SPACE}\N{ZERO WIDTH NO-BREAK SPACE}'
THOUSANDS = "may have a mark of thousands or decimals. Save the file without thousands separators."

Mask = NDArray[np.bool_]


def as_numbers(cells: pl.Series, decimal: str) -> tuple[NDArray[Any], Mask | None]:
    """The numbers, NaN where there is none, and which cells are neither a number nor missing."""
    kind = cells.dtype
    if kind.is_float():
        return cells.to_numpy(), None
    if kind.is_numeric() or kind in (pl.Boolean, pl.Null):
        return cells.cast(pl.Float64).to_numpy(), None
    text = pl.first().cast(pl.String).str.strip_chars(PADDING)
    plain = text.str.replace_many(["\N{MINUS SIGN}", decimal], ["-", "."])
    number = plain.cast(float, strict=False)
    bad = number.is_null() & text.is_not_null() & ~text.str.to_lowercase().is_in(list(MISSING))
    numbers, faults = cells.to_frame().select(number=number, bad=bad)
    return numbers.to_numpy(), faults.to_numpy() if faults.any() else None


def as_floats(cells: pl.Series, decimal: str) -> NDArray[Any]:
    return as_numbers(cells, decimal)[0]


def as_seconds(cells: pl.Series, pattern: str) -> NDArray[np.float64]:
    """Since 1970 or midnight, taking a time with no zone as it is written. NaN where there is none.

    In the `pattern` of text, %f is a fraction of a second after any one character.
    """
    if cells.dtype == pl.Time or isinstance(cells.dtype, pl.Duration):
        return np.asarray(cells.cast(pl.Duration("ns")).to_physical().to_numpy() / 1e9)
    if not cells.dtype.is_temporal():
        text = as_text(cells)
        if re.search("[^.]%f", pattern):
            # After a colon come milliseconds, with or without their leading zeros.
            whole = r"(\d[:.-]\d\d?[:.-]\d\d?)"
            text = text.str.replace(whole + r":(\d)$", "${1}:00${2}")
            text = text.str.replace(whole + r":(\d\d)$", "${1}:0${2}")
            ending = r"( ?[A-Za-z]*| ?[-+]\d\d:?\d\d)$"
            text = text.str.replace(r"^(.*\d)[,:_ -](\d+)" + ending, "${1}.${2}${3}")
        if period := period_of(pattern):
            hour = period == 3600
            text, pattern = "1970-01-01 " + "00:" * hour + text, "%F " + "%H:" * hour + pattern
        pattern = re.sub(".%f", "%.f", pattern)
        cells = text.str.to_datetime(pattern, time_unit="us", strict=False, cache=False)
    return np.asarray(cells.dt.epoch("us").to_numpy() / 1e6)


def period_of(pattern: str) -> float | None:
    """The seconds after which a time with no date starts again."""
    if re.search("%[FDYyjs+]", pattern):
        return None
    return 86400.0 if re.search("%[HITR]", pattern) else 3600.0


def as_marks(cells: pl.Series) -> Mask:
    """Which cells say that their column's label applies."""
    return np.asarray((~as_words(cells).is_in(UNMARKED)).fill_null(False).to_numpy())


def as_text(cells: pl.Series) -> pl.Series:
    return cells.cast(pl.String).str.strip_chars(PADDING)


def as_words(cells: pl.Series) -> pl.Series:
    """Names or numbers as comparable text, and null where there is none."""
    return as_text(cells).str.strip_suffix(".0").str.to_lowercase().replace("", None)
