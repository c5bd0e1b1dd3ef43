"""Finds the names, units and first row among the opening lines of a text log."""

import re
from collections import Counter
from collections.abc import Iterable
from itertools import accumulate, compress, repeat, zip_longest

from harcore._core import MAX_CHANNELS
from harcore.data.units import unit_named
from harcore.io.cells import MISSING, THOUSANDS
from harcore.io.formats.text import NoRowsError, Text
from harcore.io.headings import KNOWN, heading_of, is_familiar
from harcore.io.infer.dates import is_date, is_moment
from harcore.io.infer.dialect import cells_of, sniff, typical_lines
from harcore.io.schema import Clock, Column, Dialect, LogSchema

#: The header must be within this many lines.
_OPENING_LINES = 400
_MOST_COLUMNS = 4 * MAX_CHANNELS
Cells = list[str]

_NUMBER = re.compile(r"[-+\N{MINUS SIGN}]?(\d[\d.,]*|[.,]\d+)([eE][-+]?\d+)?")
_GROUPED = re.compile(r"-?[1-9]\d{0,2}([.,])\d{3}(\1\d{3})*")
#: A spreadsheet's errors, such as #DIV/0!, are bad cells and not comments.
_COMMENT = re.compile(r"^\s*(?!#[A-Z/0]+[!?]|#N/A)(#+|//|%)\s*")
_STATED_RATE = re.compile(
    r"(?i)(?:(?:sampl\w*|update|output|data|measurement)[ _]?(?:rate|freq\w*)|^\W*(?:rate|fs|odr))"
    r"\W*(?:hz\W*)?(\d+(?:\.\d+)?)(?![\d.]|\s*(?:ms|us|khz))|\bat (\d+(?:\.\d+)?) ?hz"
)
_SETTING = re.compile(_STATED_RATE.pattern + r"|[^(\[]+[:=][ \d]")
#: Some wristbands head every column with the epoch second and then the rate.
_START_AND_RATE = re.compile(r"(1\d{9}(?:\.\d*)?)(?: \1)*\n(\d{1,4}(?:\.\d*)?)(?: \2)*\n")


def draft_schema(text: Text) -> tuple[LogSchema, str | None]:
    """The dialect, what a preamble states of the clock, and the headings; and any date order.

    Columns of numbers have the role "extra". One that only its vendor's table names has that
    heading as its `name`.
    """
    opening = b"\n".join(text.head.split(b"\n", _OPENING_LINES)[:_OPENING_LINES])
    dialect, keys = sniff(_lines(opening))
    lines, separator = _lines(dialect.plain(opening)), dialect.separator
    sample = [cells_of(line, separator) for line in typical_lines(lines)]
    widths = Counter(map(len, sample))
    usual = [width for width, count in widths.items() if count > 1 or count == max(widths.values())]
    numeric = list(map(_holds_numbers, zip_longest(*sample, fillvalue="")))[: max(usual, default=0)]
    if len(numeric) > _MOST_COLUMNS:
        raise ValueError(f"{text.name} has over {_MOST_COLUMNS:,} columns, which is the limit.")
    fewest = min((_count_numbers(row, numeric)[0] for row in sample), default=0)

    def is_row(cells: Cells) -> bool:
        numbers, words = _count_numbers(cells, numeric)
        return numbers >= max(fewest / 2, 1, words) and len(cells) >= min(usual)

    above: dict[int, Cells] = {}
    rows: list[int] = []
    remarks, run = [], 0
    for number, line in enumerate(lines):
        cells = cells_of(_COMMENT.sub("", line), separator)
        tail = len(cells) - len(numeric)
        if is_row(cells) and not _COMMENT.match(line):
            rows.append(number)
            if (run := run + 1) == 3:
                break
        elif sum(map(is_familiar, cells[:tail])) > 1 and is_row(cells[tail:]):
            # The last heading and the row's first cell are written as one.
            above[number] = [*cells[:tail], re.sub(r"-?\d[-\d.,:/ T+Z]*$", "", cells[tail])]
            remarks = ["A header ran into the first row, which was left out"]
        elif any(cells):
            above[number], run = _with_units_attached(cells) if separator == " " else cells, 0
    if not rows:
        raise NoRowsError(f"{text.name} has no rows of numbers.")
    above = {number: cells for number, cells in above.items() if number < rows[-1]}
    needed = max(n for n, is_number in enumerate(numeric) if is_number) + 1

    names, heading, doubt = (keys, -1, "") if keys else _names(above, numeric, needed, sample)
    first = next(number for number in rows if number > heading)
    # A first row with bad cells must be reported, and not taken for part of the header.
    for number, cells in above.items():
        if 0 <= heading < number < first and len(cells) > 1 and not _is_heading(cells, numeric):
            first = number
    preamble = "\n".join(lines[:first])
    stated = next(filter(None, map(_STATED_RATE.search, lines[:first])), None)
    clock = Clock(rate=float(stated[1] or stated[2]) if stated else 0.0)
    known: Cells = []
    if not names:
        opening_rows = [cells_of(line, separator) for line in lines[first : first + 3]]
        if _numbers_the_columns(opening_rows):
            first += 1
        elif stamped := _START_AND_RATE.match("\n".join(map(" ".join, opening_rows))):
            first, clock = first + 2, Clock(origin=float(stamped[1]), rate=float(stamped[2]))
        vendors = (own for own in KNOWN["preambles"] if re.search(own["says"], preamble))
        known = next((own["headings"][: len(numeric)] for own in vendors), [])
    some = lines[first:-1][:3] + lines[first + 3 : -1 : len(lines) // 16 + 1]
    spaced = [cells_of(line, separator) for line in some]
    decimal, mark_doubt = _decimal_mark(sample, spaced, numeric)
    columns = tuple(
        Column(n + 1, written or "", "extra" if is_number else "ignore", name or "")
        for n, (written, is_number, name) in enumerate(zip_longest(names, numeric, known))
    )
    least = min(*usual, needed)
    dialect = Dialect(str(text.encoding), separator, decimal, first, least, dialect.rewrites)
    order = re.search(r"(?i)format:? *([dm])[dm]?[/.-][dm]{1,2}[/.-]y", preamble)
    schema = LogSchema(columns, clock, dialect, doubt or mark_doubt, tuple(remarks))
    return schema, order and {"d": "dmy", "m": "mdy"}[order[1].lower()]


def _lines(block: bytes) -> list[str]:
    return block.decode(errors="replace").replace("\r", "").replace("\0", "").split("\n")


def _holds_numbers(cells: tuple[str, ...]) -> bool:
    numbers, words = _count_numbers(cells, repeat(True))
    return numbers > words


def _count_numbers(cells: Iterable[str], numeric: Iterable[bool]) -> tuple[int, int]:
    """The numbers and the words in the columns that should hold numbers."""
    own = [cell for cell in compress(cells, numeric) if cell.lower() not in MISSING]
    numbers = sum(bool(_NUMBER.fullmatch(cell)) for cell in own)
    return numbers, len(own) - numbers


def _is_heading(cells: list[str], numeric: list[bool]) -> bool:
    numbers, words = _count_numbers(cells, numeric)
    # In a row of units, a dash stands for none.
    return numbers == 0 and (words > 0 or set(cells) <= {"", "-", "--"})


def _with_units_attached(cells: Cells) -> Cells:
    joined: list[str] = []
    for cell in cells:
        if joined and cell.startswith(("(", "[")) and not joined[-1].endswith((")", "]")):
            joined[-1] += f" {cell}"
        else:
            joined.append(cell)
    return joined


def _names(
    above: dict[int, Cells], numeric: list[bool], needed: int, sample: list[Cells]
) -> tuple[Cells, int, str]:
    """The headings, the line that they are on, and any doubt."""

    def merit(number: int) -> tuple[int, int, int]:
        words = {cell for cell in above[number] if cell and not unit_named(cell)}
        return sum(map(is_familiar, words)), len(words), number

    def fits(cells: list[str]) -> bool:
        # Any line is as wide as one column, so a setting such as "Gain: 2" must be told apart.
        if len(numeric) == 1 and _SETTING.match(" ".join(cells)):
            return False
        filled = max(n for n, cell in enumerate(cells) if cell) + 1
        named = _count_numbers(cells, numeric)[1]
        return needed <= len(cells) and filled <= len(numeric) + 2 and 2 * named > sum(numeric)

    fitting = [number for number, cells in above.items() if fits(cells)]
    if not fitting:
        best = max(above, key=merit, default=None)
        if best is None or merit(best)[0] < 3:
            return [], -1, ""
        names = above[best]
        # R leaves the column of row names out of its header.
        if len(names) == len(numeric) - 1 and all(own[0].isdigit() for own in sample):
            return ["", *names], best, ""
        if dated := _with_date_and_time(names, sample[-1]):
            return dated, best, ""
        fault = f"the header has {len(names)} names, but the rows have {len(numeric)} cells"
        advice = "Give each column one name. Decimal commas need another separator, or quotes."
        return names[: len(numeric)], best, f"on line {best + 1}, {fault}. {advice}"
    best = max(fitting, key=merit)
    names = _with_units_and_groups(above, best, needed)
    # A last column of text may lack a name, so names that have slipped by one still fit.
    cells = zip(names, sample[-1], strict=False)
    if any(heading_of(name).is_signal and is_moment(cell) for name, cell in cells):
        names = _with_date_and_time(names, sample[-1]) or names
    return names, best, ""


def _with_date_and_time(names: Cells, row: Cells) -> Cells:
    """Between spaces, a date and a time of day may be two cells with one name. Else nothing."""
    kinds = ["time" if is_moment(cell) else "date" * is_date(cell) for cell in row]
    when = [n for n, kind in enumerate(kinds) if kind]
    if "date" not in kinds or not len(row) - len(when) < len(names) < len(row):
        return []
    after = names[len(names) - len(row) + when[-1] + 1 :]
    return names[: when[0]] + kinds[when[0] : when[-1] + 1] + after


def _with_units_and_groups(above: dict[int, Cells], best: int, needed: int) -> Cells:
    """The headings on the `best` line, with what the lines near it add to them."""
    names = list(above[best])
    near = [above[n] for n in (best + 1, best + 2, best + 3, best - 1, best - 2) if n in above]
    words = (row for row in near if len(row) >= needed and not any(map(_NUMBER.fullmatch, row)))
    units = next((row for row in words if any(map(unit_named, row))), [])
    for other in near:
        # A row of groups, such as "acc,,,gyro,,", tells apart names that repeat.
        repeated = {cell for cell, count in Counter(names).items() if cell and count > 1}
        padded = other + [""] * len(names)
        groups: Cells = list(accumulate(padded, lambda last, cell: cell or last, initial=""))[1:]
        pairs = [(g, cell) for g, cell in zip(groups, names, strict=False) if cell in repeated]
        if other is not units and len(set(pairs)) > len(repeated):
            cells = zip(groups, names, padded, strict=False)
            names = [f"{g} {cell}" if cell in repeated else cell or own for g, cell, own in cells]
    for column, unit in enumerate(units[: len(names)]):
        if unit_named(unit):
            names[column] += f" ({unit_named(unit)})"
    return names


def _numbers_the_columns(rows: list[list[str]]) -> bool:
    """pandas heads unnamed columns 0, 1, 2."""
    first = list(filter(None, rows[0]))
    has_fractions = any("." in cell for row in rows[1:] for cell in row[1:])
    return has_fractions and first == [str(number) for number in range(len(first))]


def _decimal_mark(last: list[Cells], spaced: list[Cells], numeric: list[bool]) -> tuple[str, str]:
    """From the `last` rows of the opening lines, and some from all through them. Also any doubt."""
    cells = [cell for row in last for cell in compress(row, numeric)]
    commas, has_points = [cell for cell in cells if "," in cell], "." in "".join(cells)
    are_grouped = all(map(_GROUPED.fullmatch, commas))
    # Whole numbers beside them suggest thousands. A point is in doubt only within their column.
    doubted = commas if are_grouped and not has_points and _count_whole(cells) > len(last) else []
    for column in compress(zip_longest(*last, *spaced, fillvalue=""), numeric):
        points = [cell for cell in column if "." in cell]
        if all(map(_GROUPED.fullmatch, points)) and _count_whole(column) > 1:
            doubted = doubted or points
    has_commas = any("." not in cell for cell in commas) and not (are_grouped and has_points)
    return "," if has_commas else ".", f"the number {doubted[0]} {THOUSANDS}" if doubted else ""


def _count_whole(cells: Iterable[str]) -> int:
    """Those from 10 to 999, which a number with decimals is seldom written as."""
    return sum(bool(re.fullmatch(r"-?[1-9]\d\d?", cell)) for cell in cells)
