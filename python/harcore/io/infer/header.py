"""Finds the names, units and first row among the opening lines of a text log."""

import re
from collections import Counter
from dataclasses import replace
from itertools import accumulate, zip_longest

from harcore._core import MAX_CHANNELS
from harcore.data.units import unit_named
from harcore.io.cells import MISSING
from harcore.io.formats.text import NotALogError, Text
from harcore.io.infer.dates import is_date, is_moment
from harcore.io.infer.dialect import cells_of, sniff, typical_lines
from harcore.io.infer.headings import KNOWN, is_familiar
from harcore.io.schema import Clock, Column, LogSchema

#: The header must be within this many lines.
_OPENING_LINES = 400
_MOST_COLUMNS = 4 * MAX_CHANNELS
Cells = list[str]

_NUMBER = re.compile(r"[-+\N{MINUS SIGN}]?(\d[\d.,]*|[.,]\d+)([eE][-+]?\d+)?")
#: A spreadsheet's errors, such as #DIV/0!, are bad cells and not comments.
_COMMENT = re.compile(r"^\s*(?!#[A-Z/0]+[!?]|#N/A)(#+|//|%)\s*")
_STATED_RATE = re.compile(
    r"(?i)(?:(?:sampl\w*|update|output|data|measurement)[ _]?(?:rate|freq\w*)|^\W*(?:rate|fs|odr))"
    r"\W*(?:hz\W*)?(\d+(?:\.\d+)?)(?![\d.]|\s*(?:ms|us|khz))|\bat (\d+(?:\.\d+)?) ?hz"
)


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
    counts = [_count_numbers(row, numeric)[0] for row in sample if len(row) in usual]

    def is_row(cells: Cells) -> bool:
        numbers, words = _count_numbers(cells, numeric)
        return numbers >= max(min(counts, default=0) / 2, 1, words) and len(cells) >= min(usual)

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
        elif sum(map(is_familiar, cells[: max(tail, 0)])) > 1 and is_row(cells[tail:]):
            # The last heading and the row's first cell are written as one.
            above[number] = [*cells[:tail], re.sub(r"-?\d[-\d.,:/ T+Z]*$", "", cells[tail])]
            remarks = ["A header ran into the first row, which was left out"]
        elif any(cells):
            above[number], run = _with_units_attached(cells) if separator == " " else cells, 0
    if not rows:
        raise NotALogError(f"{text.name} has no rows of numbers.")
    above = {number: cells for number, cells in above.items() if number < rows[-1]}
    needed = max(n for n, is_number in enumerate(numeric) if is_number) + 1

    names, heading, doubt = (keys, -1, "") if keys else _names(above, numeric, needed, sample)
    first = next(number for number in rows if number > heading)
    # A first row with bad cells must be reported, and not taken for part of the header.
    for number, cells in above.items():
        is_spoiled = len(cells) > 1 and not _is_heading(cells, numeric)
        if 0 <= heading < number < first and is_spoiled and not _COMMENT.match(lines[number]):
            first = number
    preamble = "\n".join(lines[:first])
    stated = next(filter(None, map(_STATED_RATE.search, lines[:first])), None)
    clock = Clock(rate=float(stated[1] or stated[2]) if stated else 0.0)
    known: Cells = []
    if not names:
        opening_rows = [cells_of(line, separator) for line in lines[first : first + 3]]
        if _numbers_the_columns(opening_rows):
            first += 1
        elif stamped := _start_and_rate(opening_rows):
            first, clock = first + 2, stamped
        known = next(
            (v["headings"] for v in KNOWN["preambles"] if re.search(v["says"], preamble)), []
        )
    commas = [c for row in sample for c, wanted in zip(row, numeric, strict=False) if wanted and c]
    decimal, comma_doubt = _decimal_mark(commas, len(sample))
    columns = (
        Column(n + 1, written or "", "extra" if is_number else "ignore", name or "")
        for n, (written, is_number, name) in enumerate(
            zip_longest(names, numeric, known[: len(numeric)])
        )
    )
    dialect = replace(
        dialect,
        encoding=str(text.encoding),
        decimal=decimal,
        header_lines=first,
        least_cells=min(*usual, needed),
    )
    order = re.search(r"(?i)format:? *([dm])[dm]?[/.-][dm]{1,2}[/.-]y", preamble)
    schema = LogSchema(tuple(columns), clock, dialect, doubt or comma_doubt, tuple(remarks))
    return schema, order and {"d": "dmy", "m": "mdy"}[order[1].lower()]


def _lines(block: bytes) -> list[str]:
    return block.decode(errors="replace").replace("\r", "").replace("\0", "").split("\n")


def _holds_numbers(cells: tuple[str, ...]) -> bool:
    filled = [cell for cell in cells if cell.lower() not in MISSING]
    return 2 * sum(bool(_NUMBER.fullmatch(cell)) for cell in filled) > len(filled)


def _count_numbers(cells: list[str], numeric: list[bool]) -> tuple[int, int]:
    """The numbers and the words in the columns that should hold numbers."""
    own = [
        c for c, wanted in zip(cells, numeric, strict=False) if wanted and c.lower() not in MISSING
    ]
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
            return [], -1, ""
        names, row = above[best], sample[-1]
        # R leaves the column of row names out of its header.
        if len(names) == len(numeric) - 1 and all(own[0].isdigit() for own in sample):
            return ["", *names], best, ""
        # Between spaces, dates and times of day are more cells than they have names.
        when = {
            n: "time" if is_moment(c) else "date"
            for n, c in enumerate(row)
            if is_moment(c) or is_date(c)
        }
        if "date" in when.values() and len(row) - len(when) < len(names) < len(row):
            between = [when.get(n, "") for n in range(min(when), max(when) + 1)]
            return (
                names[: min(when)] + between + names[len(names) - len(row) + max(when) + 1 :],
                best,
                "",
            )
        doubt = (
            f"on line {best + 1}, the header has {len(names)} names, but the rows have "
            f"{len(numeric)} cells. Give each column one name. Decimal commas need another "
            "separator, or quotes."
        )
        return names[: len(numeric)], best, doubt
    best = max(fitting, key=merit)
    names = list(above[best])
    near = [above[n] for n in (best + 1, best + 2, best + 3, best - 1, best - 2) if n in above]
    units = next((row for row in near if len(row) >= needed and _are_units(row)), [])
    for other in near:
        # A row of groups, such as "acc,,,gyro,,", tells apart names that repeat.
        repeated = {cell for cell, count in Counter(names).items() if cell and count > 1}
        padded = other + [""] * len(names)
        groups: Cells = list(accumulate(padded, lambda last, cell: cell or last, initial=""))[1:]
        pairs = [(g, cell) for g, cell in zip(groups, names, strict=False) if cell in repeated]
        if other is not units and len(set(pairs)) > len(repeated):
            names = [
                f"{group} {cell}" if cell in repeated else cell or own
                for group, cell, own in zip(groups, names, padded, strict=False)
            ]
    for column, unit in enumerate(units[: len(names)]):
        if unit_named(unit):
            names[column] += f" ({unit_named(unit)})"
    return names, best, ""


def _are_units(cells: list[str]) -> bool:
    return any(map(unit_named, cells)) and not any(map(_NUMBER.fullmatch, cells))


def _numbers_the_columns(rows: list[list[str]]) -> bool:
    """pandas heads unnamed columns 0, 1, 2."""
    first = [cell for cell in rows[0] if cell]
    later = [cell for row in rows[1:] for cell in row[1:]]
    counts = len(first) > 1 and first == [str(number) for number in range(len(first))]
    return counts and any("." in cell for cell in later)


def _start_and_rate(rows: list[list[str]]) -> Clock | None:
    """Some wristbands head every column with the epoch second and then the rate."""
    if len(rows) < 3 or {len(set(row)) for row in rows[:2]} != {1}:
        return None
    if re.fullmatch(r"1\d{9}(\.\d*)?", rows[0][0]) and re.fullmatch(r"\d{1,4}(\.\d*)?", rows[1][0]):
        return Clock(origin=float(rows[0][0]), rate=float(rows[1][0]))
    return None


def _decimal_mark(cells: Cells, rows: int) -> tuple[str, str]:
    """From the cells of some rows' columns of numbers. Also any doubt."""
    commas = [cell for cell in cells if "," in cell]
    if commas and all(re.fullmatch(r"-?[1-9]\d{0,2}(,\d{3})+", cell) for cell in commas):
        if any("." in cell for cell in cells):
            return ".", ""
        if sum(bool(re.fullmatch(r"-?[1-9]\d{1,2}", cell)) for cell in cells) > rows:
            advice = "Save the file without thousands separators."
            return ",", f"the comma in {commas[0]} may mark thousands or decimals. {advice}"
    return "," if any("." not in cell for cell in commas) else ".", ""
