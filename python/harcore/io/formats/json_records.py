"""JSON whose records are a log's rows: an array of them, or one on each line."""

import json
import re
from collections.abc import Iterator, Sequence

import numpy as np
import polars as pl

from harcore.data.sensors import meaning_of
from harcore.io.formats.batch import Batch
from harcore.io.formats.edge_impulse import is_sample, of_sample
from harcore.io.formats.frames import Frames
from harcore.io.formats.text import NotALogError, Text
from harcore.io.headings import heading_of
from harcore.io.schema import LogSchema

#: Python writes these, though they are not JSON.
_NOT_FINITE = r'((?:":|[\[,])\s*)(?:NaN|-?Infinity)\b'
_RECORD = r'^\s*\{\s*".*\}\s*,?\s*$'


def of_json(text: Text) -> "Frames | JsonLines | None":
    """None if it is other text, whose head has then been read."""
    if _is_document(text, text.peek()):
        return _of_document(text)
    text.read_head()
    return JsonLines(text) if _has_records(text.head) else None


def _is_document(text: Text, first: bytes) -> bool:
    """Whether text that begins so is one JSON value. A row of numbers may be in brackets too."""
    if re.match(rb'\s*\{ *"' if text.is_live else rb"\s*\{.*\}\s*\n\s*\{", first):
        return False
    if text.file.ending == "json" and re.search(rb"(?m)^\s*[\[{]", first):
        return not re.search(rb"(?m)^\{.*\}\s*\n\{", first)
    return bool(re.match(rb'\s*(\[\s*[\[{\]]|\{\s*")', first))


def _has_records(head: bytes) -> bool:
    lines = [line for line in head.rsplit(b"\n", 24)[-24:] if line.strip()]
    return 2 * sum(bool(re.match(_RECORD.encode(), line)) for line in lines) > len(lines)


def _of_document(text: Text) -> Frames:
    try:
        document = json.loads(text.whole().decode(errors="replace"))
    except (json.JSONDecodeError, RecursionError) as error:
        raise ValueError(f"{text.name} is JSON that is damaged or cut short: {error}.") from None
    if is_sample(document):
        return of_sample(text.file, document)
    if not isinstance(document, list) or set(map(type, document)) != {dict}:
        raise _other_layout(text.name)
    try:
        table = _flat(pl.from_dicts(document, strict=False, infer_schema_length=None))
    except (pl.exceptions.PolarsError, TypeError, OverflowError):
        raise _other_layout(text.name) from None
    return Frames(text.name, _checked(table, text.name).lazy)


def _flat(table: pl.DataFrame) -> pl.DataFrame:
    """An object within a record prefixes its keys, and a sensor's three numbers are its axes."""
    columns = []
    for key, kind in table.schema.items():
        own = table.get_column(key).alias("")  # polars would take a key such as ^a$ for a pattern.
        is_sensor = meaning_of(f"{key}_x").kind and not meaning_of(key).axis
        is_array = kind in (pl.List(pl.Float64), pl.List(pl.Int64))
        if is_sensor and is_array and (is_three := own.list.len() == 3).any():
            own = pl.select(pl.when(is_three).then(own).list.to_struct(fields=[*"xyz"])).to_series()
        if own.dtype == pl.Struct:
            columns += [part.alias(f"{key}_{part.name}") for part in _flat(own.struct.unnest())]
        else:
            columns.append(own.alias(key))
    return pl.DataFrame(columns)


def _checked(table: pl.DataFrame, name: str) -> pl.DataFrame:
    """Other arrays may be left out beside a known signal, unless they hold labels or subjects."""
    arrays = [key for key, kind in table.schema.items() if kind.is_nested()]
    has_signal = any(heading_of(key).is_signal for key in table.columns if key not in arrays)
    for key in arrays:
        if not has_signal or heading_of(key).is_usual_for("label", "subject"):
            raise _other_layout(name, f": its key {key!r} holds an array")
    return table


def _other_layout(name: str, cause: str = "") -> NotALogError:
    return NotALogError(
        f"{name} is JSON in a layout that is not read{cause}. Export it as flat records, in an "
        "array or as JSON Lines; in Edge Impulse's layout; or as CSV."
    )


class JsonLines:
    """Its keys are its columns. A pipe is read once, so it has only those of its first lines."""

    row_word, schema = "line", None

    def __init__(self, text: Text) -> None:
        self.name, self.is_live, self._text = text.name, text.is_live, text
        keys = dict.fromkeys(_checked(self._records(text.head)[0], text.name).columns)
        if not keys:
            raise _other_layout(text.name)
        for table, _ in () if text.is_pipe else text.parsed(self._records, text.head.count(b"\n")):
            keys |= dict.fromkeys(table.columns)
        self.headings = list(keys)

    def head(self, schema: LogSchema) -> Batch:
        block, self._text.head = self._text.head, b""
        return self._batch(*self._records(block), 1)

    def batches(self, schema: LogSchema, used: Sequence[int]) -> Iterator[Batch]:
        line = 1
        for table, others in self._text.parsed(self._records, 0):
            yield self._batch(table, others, line)
            line += len(others)

    def _records(self, block: bytes) -> tuple[pl.DataFrame, pl.Series]:
        """A row for each line; and the lines that are no records, null for those that are."""
        lines = pl.Series("line", [block.decode(errors="replace")]).str.split("\n")[0]
        lines = lines.head(-1) if block.endswith(b"\n") else lines
        whole = lines.str.contains(_RECORD)
        lines = lines.str.strip_chars_end(", \r").str.replace_all(_NOT_FINITE, "${1}null")
        try:
            table = _parsed(lines, whole)
        except pl.exceptions.PolarsError:
            whole &= lines.str.json_path_match("$").is_not_null()
            try:
                table = _parsed(lines, whole)
            except pl.exceptions.PolarsError:
                raise _other_layout(self.name) from None
        # Power loss cuts off the last line.
        others = lines if block.endswith(b"\n") else lines.str.replace(r"^\s*\{.*", "{")
        return table, others.str.strip_chars().set(whole, None)

    def _batch(self, table: pl.DataFrame, others: pl.Series, line: int) -> Batch:
        flat = {column.name: column for column in table if not column.dtype.is_nested()}
        absent = pl.Series([None]).new_from_index(0, len(others))
        cells = pl.DataFrame({str(n): flat.get(key, absent) for n, key in enumerate(self.headings)})
        late = [key for key in table.columns if key not in self.headings]
        if others.null_count() == len(others):
            return Batch(cells, line, late_keys=late)
        bad = others.str.contains("[{}]").fill_null(False).to_numpy()
        blank = others.is_not_null().to_numpy() & ~bad
        rows = np.flatnonzero(bad).tolist()
        faults = [(row, "is not a JSON record" * (others[row] != "{")) for row in rows]
        return Batch(cells, line, blank, (), faults, int((others != "").sum() - bad.sum()), late)


def _parsed(lines: pl.Series, whole: pl.Series) -> pl.DataFrame:
    if not whole.any():
        return pl.DataFrame()
    text = lines.set(~whole, "{}").str.join("\n").item()
    return _flat(pl.read_ndjson(text.encode(), infer_schema_length=None))
