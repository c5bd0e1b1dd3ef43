"""Finds the names, units and first row among the opening lines of a text log."""

import re
from collections import Counter
from dataclasses import dataclass
from itertools import accumulate, zip_longest

from harcore.data.units import unit_named
from harcore.io.cells import MISSING
from harcore.io.dates import is_date
from harcore.io.dialect import Dialect, typical_lines
from harcore.io.names import is_familiar
from harcore.io.text import NotALogError

_NUMBER = re.compile(r"[-+\N{MINUS SIGN}]?(\d[\d.,]*|[.,]\d+)([eE][-+]?\d+)?")
#: A spreadsheet's errors, such as #DIV/0!, are bad cells and not comments.
_COMMENT = re.compile(r"^\s*(?!#[A-Z/0]+[!?]|#N/A)(#+|//|%)\s*")
_STATED_RATE = re.compile(
    r"(?i)(?:(?:sampl\w*|update|output|data|measurement)[ _]?(?:rate|freq\w*)|^\W*(?:rate|fs|odr))"
    r"\W*(?:hz\W*)?(\d+(?:\.\d+)?)(?![\d.]|\s*(?:ms|us|khz))|\bat (\d+(?:\.\d+)?) ?hz"
)


@dataclass(frozen=True)
class Header:
    """What comes before the rows, and what they look like.

    Attributes:
        names: Each column's heading, with any unit in brackets; None if there are none.
        lines: How many lines come before the first row.
        numeric: Which columns hold numbers.
        least: The fewest cells that a whole row has.
        rate, date_order, start: What a preamble states. The start is in epoch seconds.
    """

    names: tuple[str, ...] | None
    lines: int
    numeric: tuple[bool, ...]
    least: int
    decimal_comma: bool
    rate: float | None = None
    date_order: str | None = None
    start: float = 0.0


def find_header(lines: list[str], dialect: Dialect, name: str) -> Header:
    sample = [dialect.cells(line) for line in typical_lines(lines)]
    numeric = tuple(map(_holds_numbers, zip_longest(*sample, fillvalue="")))
    if not any(numeric):
        raise NotALogError(f"{name} has no rows of numbers.")
    widths = Counter(map(len, sample))
    usual = [width for width, count in widths.items() if count > 1 or count == max(widths.values())]
    numeric = numeric[: max(usual)]
    fewest = min(_count_numbers(row, numeric)[0] for row in sample if len(row) in usual)

    def is_row(cells: list[str]) -> bool:
        numbers, words = _count_numbers(cells, numeric)
        return numbers >= max(fewest / 2, 1, words) and len(cells) >= min(usual)

    above: dict[int, list[str]] = {}
    rows: list[int] = []
    run = 0
    for number, line in enumerate(lines):
        cells = dialect.cells(_COMMENT.sub("", line))
        if is_row(cells) and not _COMMENT.match(line):
            rows.append(number)
            if (run := run + 1) == 3:
                break
        elif any(cells):
            above[number], run = _with_units_attached(cells, dialect), 0
    if not rows:
        raise NotALogError(f"{name} has no rows of numbers.")
    above = {number: cells for number, cells in above.items() if number < rows[-1]}

    names, heading = (dialect.names, -1) if dialect.names else _names(above, numeric, sample, name)
    first = next(number for number in rows if number > heading)
    # A first row with bad cells must be reported, and not taken for part of the header.
    emptied = [
        number
        for number, cells in above.items()
        if 0 <= heading < number < first and len(cells) > 1 and not _is_heading(cells, numeric)
    ]
    first = min([first, *(number for number in emptied if not _COMMENT.match(lines[number]))])
    preamble = lines[:first]
    stated = next(filter(None, map(_STATED_RATE.search, preamble)), None)
    rate, start = stated and float(stated[1] or stated[2]), 0.0
    if names is None:
        opening = [dialect.cells(line) for line in lines[first : first + 3]]
        if _numbers_the_columns(opening):
            first += 1
        elif timing := _start_and_rate(opening):
            first, (start, rate) = first + 2, timing
    order = re.search(r"(?i)format:? *([dm])[dm]?[/.-][dm]{1,2}[/.-]y", "\n".join(preamble))
    numeric += (False,) * (len(names or ()) - len(numeric))
    return Header(
        names and (*names, *[""] * (len(numeric) - len(names))),
        first,
        numeric,
        min(*usual, max(n for n, is_number in enumerate(numeric) if is_number) + 1),
        _has_decimal_commas(sample, numeric, name),
        rate or None,
        order and {"d": "dmy", "m": "mdy"}[order[1].lower()],
        start,
    )


def _holds_numbers(cells: tuple[str, ...]) -> bool:
    filled = [cell for cell in cells if cell.lower() not in MISSING]
    return 2 * sum(bool(_NUMBER.fullmatch(cell)) for cell in filled) > len(filled)


def _count_numbers(cells: list[str], numeric: tuple[bool, ...]) -> tuple[int, int]:
    """The numbers and the words in the columns that should hold numbers."""
    own = [
        c for c, wanted in zip(cells, numeric, strict=False) if wanted and c.lower() not in MISSING
    ]
    numbers = sum(bool(_NUMBER.fullmatch(cell)) for cell in own)
    return numbers, len(own) - numbers


def _is_heading(cells: list[str], numeric: tuple[bool, ...]) -> bool:
    numbers, words = _count_numbers(cells, numeric)
    # In a row of units, a dash stands for none.
    return numbers == 0 and (words > 0 or set(cells) <= {"", "-", "--"})


def _with_units_attached(cells: list[str], dialect: Dialect) -> list[str]:
    if dialect.separator != " ":
        return cells
    joined: list[str] = []
    for cell in cells:
        if joined and cell.startswith(("(", "[")) and not joined[-1].endswith((")", "]")):
            joined[-1] += f" {cell}"
        else:
            joined.append(cell)
    return joined


def _names(
    above: dict[int, list[str]], numeric: tuple[bool, ...], sample: list[list[str]], name: str
) -> tuple[tuple[str, ...] | None, int]:
    """The names, and the line that they are on."""
    needed = max(n for n, is_number in enumerate(numeric) if is_number) + 1

    def merit(number: int) -> tuple[int, int, int]:
        cells = set(above[number]) - {""}
        words = {cell for cell in cells if not unit_named(cell)}
        return sum(map(is_familiar, words or cells)), len(words), number

    def fits(cells: list[str]) -> bool:
        filled = max(n for n, cell in enumerate(cells) if cell) + 1
        named = _count_numbers(cells, numeric)[1]
        return needed <= len(cells) and filled <= len(numeric) + 2 and 2 * named > sum(numeric)

    fitting = [number for number, cells in above.items() if fits(cells)]
    if not fitting:
        best = max(above, key=merit, default=None)
        if best is None or merit(best)[0] < 3:
            return None, -1
        # R leaves the column of row names out of its header.
        if len(above[best]) == len(numeric) - 1 and all(row[0].isdigit() for row in sample):
            return ("", *above[best]), best
        # Between spaces, a date and its time of day are two cells under one name.
        dates = [place for place, cell in enumerate(sample[-1]) if is_date(cell)]
        if len(above[best]) == len(numeric) - 1 and dates:
            return (*above[best][: dates[0]], "date", *above[best][dates[0] :]), best
        raise ValueError(
            f"{name}, line {best + 1}: the header has {len(above[best])} names, but the rows have "
            f"{len(numeric)} cells. Give each column one name. Decimal commas need another "
            "separator, or quotes."
        )
    best = max(fitting, key=merit)
    names = list(above[best])
    if re.fullmatch(r"\d\d:\d\d:\d\d\.\d+", names[0]):
        names[0] = "time"
    near = [above[n] for n in (best + 1, best + 2, best + 3, best - 1, best - 2) if n in above]
    units = next((row for row in near if len(row) >= needed and _are_units(row)), [])
    for other in near:
        # A row of groups, such as "acc,,,gyro,,", tells apart names that repeat.
        repeated = {cell for cell, count in Counter(names).items() if cell and count > 1}
        padded = other + [""] * len(names)
        groups = list(accumulate(padded, _or_the_last))
        pairs = [(g, cell) for g, cell in zip(groups, names, strict=False) if cell in repeated]
        if other is not units and len(set(pairs)) > len(repeated):
            names = [
                f"{group} {cell}" if cell in repeated else cell or own
                for group, cell, own in zip(groups, names, padded, strict=False)
            ]
    for column, unit in enumerate(units[: len(names)]):
        if unit_named(unit):
            names[column] += f" ({unit_named(unit)})"
    return tuple(names), best


def _or_the_last(last: str, cell: str) -> str:
    return cell or last


def _are_units(cells: list[str]) -> bool:
    return any(map(unit_named, cells)) and not any(map(_NUMBER.fullmatch, cells))


def _numbers_the_columns(rows: list[list[str]]) -> bool:
    """pandas heads unnamed columns 0, 1, 2."""
    first = [cell for cell in rows[0] if cell]
    later = [cell for row in rows[1:] for cell in row[1:]]
    counts = len(first) > 1 and first == [str(number) for number in range(len(first))]
    return counts and any("." in cell for cell in later)


def _start_and_rate(rows: list[list[str]]) -> tuple[float, float] | None:
    """Some wristbands head every column with the epoch second and then the rate."""
    if len(rows) < 3 or len(set(rows[0])) != 1 or len(set(rows[1])) != 1:
        return None
    if re.fullmatch(r"1\d{9}(\.\d*)?", rows[0][0]) and re.fullmatch(r"\d{1,4}(\.\d*)?", rows[1][0]):
        return float(rows[0][0]), float(rows[1][0])
    return None


def _has_decimal_commas(sample: list[list[str]], numeric: tuple[bool, ...], name: str) -> bool:
    cells = [c for row in sample for c, wanted in zip(row, numeric, strict=False) if wanted and c]
    commas = [cell for cell in cells if "," in cell]
    if commas and all(re.fullmatch(r"-?[1-9]\d{0,2}(,\d{3})+", cell) for cell in commas):
        if any("." in cell for cell in cells):
            return False
        small = [cell for cell in cells if re.fullmatch(r"-?[1-9]\d{1,2}", cell)]
        if len(small) > len(sample):
            raise ValueError(
                f"{name}: the comma in {commas[0]} may mark thousands or decimals. Save the file "
                "without thousands separators."
            )
    return any("." not in cell for cell in commas)
