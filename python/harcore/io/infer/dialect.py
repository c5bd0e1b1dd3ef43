"""How a text log separates its values."""

import csv
import re
from collections import Counter
from statistics import median

import polars as pl

from harcore.data.sensors import meaning_of
from harcore.data.units import unit_named
from harcore.io.schema import Dialect

_NUMBER = r"[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?"
#: What a serial monitor puts before each line.
_ARRIVAL = r"(?m)^(\d\d:\d\d:\d\d\.\d+) -> ?"
#: Between spaces, AM or PM would be a cell of its own.
_HALF_OF_DAY = r"(\d:\d[\d.,:]*) ([AaPp][Mm])\b"
_KEYED_VALUE = re.compile(rf'(?<=[^\d\s:])\d?"?\s*[:=]\s*({_NUMBER})(?![\d:]|-\d)')
#: Words between spaces, in which each comma is alone in a number.
_DECIMAL_COMMAS = r"^ *(?=\S+ +\S)(?:(?:[^,\s]+|[-+]?\d+,\d+(?:[eE][-+]?\d+)?)(?: +|$))+$"
#: Where several would do, the first is least likely to be part of a value.
_SEPARATORS = ["\t", ";", "|", ",", " "]
_SAMPLE_LINES = 12


def cells_of(line: str, separator: str) -> list[str]:
    """For the few lines of a header, whose width the table library cannot know."""
    try:
        row = next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
    except csv.Error:
        row = [line]
    return [cell.strip() for cell in row]


def typical_lines(lines: list[str]) -> list[str]:
    """Some of the last lines that have about as many numbers as a row: not a preamble or footer."""
    filled = [line for line in lines if line.strip(" \t,;")][-2 * _SAMPLE_LINES :]
    counted = [(line, len(re.findall(r"\d+", line))) for line in filled]
    counts = [count for _, count in counted if count]
    least = median(counts[-5:]) / 2 if counts else 1
    return [line for line, count in counted if count > least][-_SAMPLE_LINES:]


def sniff(lines: list[str]) -> tuple[Dialect, list[str]]:
    """The separator and the rewrites; and the columns' names, if every line carries them."""
    sample = typical_lines(lines)

    def mostly(pattern: str) -> bool:
        return 2 * sum(bool(re.search(pattern, line)) for line in sample) > len(sample)

    stamped = mostly(_ARRIVAL)
    sample = [re.sub(_ARRIVAL, "", line) for line in sample]
    if keyed := _keyed(sample, stamped):
        return keyed

    rewrites = []
    if mostly(r"^[^;]*;\s*$") and mostly(",.*,"):
        rewrites.append((r"(?m);[ \t]*(\r?)$", "${1}"))
    if mostly(r",\t|\t,") and not mostly(r"\d,\d"):
        rewrites.append((r"[ \t]*,[ \t]*", ","))
    if mostly(r"^\s*[\[(].*[\])]\s*$"):
        rewrites.append((r"(?m)^[ \t]*[\[(](.*)[\])][ \t]*(\r?)$", "${1}${2}"))
    tidied = Dialect(rewrites=tuple(rewrites)).plain("\n".join(sample).encode()).decode()
    separator = _separator(tidied)
    if separator == "," and mostly(_DECIMAL_COMMAS):
        separator = " "
    aligned = separator == "\t" and not mostly(r"\t\t\t|\t\s*$")
    if separator == " " or (aligned and all("\t\t" in line for line in lines if "\t" in line)):
        separator = " "
        if any(re.search(r"^ |  |\t| \r?$", line) for line in lines[-4 * _SAMPLE_LINES :]):
            rewrites += [(r"(?m)^[ \t]+|[ \t]+(\r?)$", "${1}"), (r"[ \t]{2,}|\t", " ")]
        if mostly(_HALF_OF_DAY):
            rewrites.append((_HALF_OF_DAY, "${1}${2}"))
    if stamped:
        rewrites.insert(0, (_ARRIVAL, "${1}" + separator))
    return Dialect(separator=separator, rewrites=tuple(rewrites)), []


def _separator(sample: str) -> str:
    unquoted = re.sub(r'"[^"\n]*"|\'', "0", sample)
    sniffer = csv.Sniffer()
    sniffer.preferred = _SEPARATORS
    try:
        return sniffer.sniff(unquoted, "".join(_SEPARATORS)).delimiter
    except csv.Error:
        # Rows of different widths, or just one column.
        rows = unquoted.splitlines()
        common = (s for s in _SEPARATORS if 2 * sum(s in row.strip() for row in rows) > len(rows))
        return next(common, ";" if "," in unquoted else ",")


def _keyed(sample: list[str], stamped: bool) -> tuple[Dialect, list[str]] | None:
    """Lines such as "ax:0.1 ay:0.2", which sketches print for a serial plotter."""
    counts = Counter(map(_words_around_values, sample))
    # Each sensor may have a line of its own.
    forms = sorted(words for words, count in counts.items() if len(words) > 1 and count > 1)
    names = ["time"] * stamped + [name for words in forms for name in _keys(words)]
    if sum(counts[words] for words in forms) < 0.75 * len(sample):
        return None
    rewrites, column = [], int(stamped)
    for words in forms:
        literals = [r"[ \t]*".join(map(pl.escape_regex, part.split())) for part in words]
        pattern = (_ARRIVAL if stamped else "(?m)^") + r"[ \t]*"
        pattern += r"[ \t]*([-+.\w]+)[ \t]*".join(literals) + r"[ \t\r]*$"
        places = [0] * stamped + list(range(column, column := column + len(words) - 1))
        fields = [f"${{{places.index(n) + 1}}}" if n in places else "" for n in range(len(names))]
        rewrites.append((pattern, ",".join(fields)))
    return Dialect(rewrites=tuple(rewrites)), names


def _words_around_values(line: str) -> tuple[str, ...]:
    edges = [0, *(edge for value in _KEYED_VALUE.finditer(line) for edge in value.span(1)), None]
    return tuple(" ".join(line[a:b].split()) for a, b in zip(edges[::2], edges[1::2], strict=True))


def _keys(words: tuple[str, ...]) -> list[str]:
    """In "Accel X: 1 Y: 2 Z: 3 m/s^2", the sensor and the unit belong to all three."""
    names: list[str] = []
    sensor, first = "", 0
    for part in words:
        unit, _, rest = part.strip(" ,;|").partition(" ")
        if names and unit_named(unit.strip(",;|")):
            names[first:] = [f"{name} ({unit.strip(',;|')})" for name in names[first:]]
            part, first = rest, len(names)
        key = part.strip(' ,;|:="{}')
        if meaning_of(key).axis in ("x", None):
            sensor, first = key[:-1] if re.search(r"[\W_][xX]$", key) else "", len(names)
        names.append(sensor + key if len(key) == 1 else key)
    return names[:-1]
