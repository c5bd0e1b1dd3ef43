"""JSON whose records are a log's rows: an array of them, or one on each line."""

import json
import re
from collections.abc import Iterator, Sequence

import numpy as np
import polars as pl

from harcore.io.formats.batch import Batch
from harcore.io.formats.edge_impulse import is_sample, of_sample
from harcore.io.formats.frames import Frames
from harcore.io.formats.text import NotALogError, Text
from harcore.io.read_report import ReadReport
from harcore.io.schema import LogSchema

#: Python writes these, though they are not JSON.
_NOT_FINITE = r'(":\s*)(?:NaN|-?Infinity)(\s*[,}])'
_RECORD = r'^\s*\{\s*".*\}\s*,?\s*$'


def is_document(text: Text, first: bytes) -> bool:
    """Whether text that begins so is one JSON value. A row of numbers may be in brackets too."""
    if re.match(rb'\s*\{ *"' if text.is_live else rb"\s*\{.*\}\s*\n\s*\{", first):
        return False
    if text.file.ending == "json" and re.search(rb"(?m)^\s*[\[{]", first):
        return not re.search(rb"(?m)^\{.*\}\s*\n\{", first)
    return bool(re.match(rb'\s*(\[\s*[\[{\]]|\{\s*")', first))


def has_records(head: bytes) -> bool:
    lines = [line for line in head.rsplit(b"\n", 24)[-24:] if line.strip()]
    return 2 * sum(bool(re.match(_RECORD.encode(), line)) for line in lines) > len(lines)


def of_document(text: Text) -> Frames:
    try:
        document = json.loads(text.whole().decode(errors="replace"))
    except (json.JSONDecodeError, RecursionError) as error:
        raise ValueError(f"{text.name} is JSON that is damaged or cut short: {error}.") from None
    if is_sample(document):
        return of_sample(text.file, document)
    if not isinstance(document, list) or set(map(type, document)) != {dict}:
        raise _other_layout(text.name)
    try:
        table = pl.from_dicts(document, strict=False, infer_schema_length=None)
    except (pl.exceptions.PolarsError, TypeError, OverflowError):
        raise _other_layout(text.name) from None
    if any(kind.is_nested() for kind in table.dtypes):
        raise _other_layout(text.name)
    return Frames(text.name, table.lazy)


def _other_layout(name: str) -> NotALogError:
    return NotALogError(
        f"{name} is JSON in a layout that is not read. Those that are: an array of flat records, "
        "JSON Lines, and Edge Impulse's. Export it as one of those, or as CSV."
    )


class JsonLines:
    """The keys of the first lines are its columns. An object within a record prefixes its keys."""

    row_word, schema = "line", None

    def __init__(self, text: Text) -> None:
        self.name, self.is_live, self._text = text.name, text.is_live, text
        table = self._records(text.head)[0]
        if not table.width or any(kind.is_nested() for kind in table.dtypes):
            raise _other_layout(text.name)
        self.headings = table.columns

    def head(self, schema: LogSchema) -> Batch:
        block, self._text.head = self._text.head, b""
        return self._batch(*self._records(block), 1, ReadReport())

    def batches(
        self, schema: LogSchema, used: Sequence[int], report: ReadReport
    ) -> Iterator[Batch]:
        line = 1
        for table, others in self._text.parsed(self._records, 0):
            yield self._batch(table, others, line, report)
            line += len(others)

    def _records(self, block: bytes) -> tuple[pl.DataFrame, pl.Series]:
        """A row for each line; and the lines that are no records, null for those that are."""
        lines = pl.Series("line", [block.decode(errors="replace")]).str.split("\n")[0]
        lines = lines.head(-1) if block.endswith(b"\n") else lines
        whole = lines.str.contains(_RECORD)
        lines = lines.str.strip_chars_end(", \r").str.replace_all(_NOT_FINITE, "${1}null${2}")
        try:
            table = _parsed(lines, whole)
        except pl.exceptions.PolarsError:
            whole &= lines.str.json_path_match("$").is_not_null()
            try:
                table = _parsed(lines, whole)
            except pl.exceptions.PolarsError:
                raise _other_layout(self.name) from None
        while objects := [name for name, kind in table.schema.items() if kind == pl.Struct]:
            table = table.unnest(objects, separator="_")
        # Power loss cuts off the last line.
        others = lines if block.endswith(b"\n") else lines.str.replace(r"^\s*\{.*", "{")
        return table, others.str.strip_chars().set(whole, None)

    def _batch(
        self, table: pl.DataFrame, others: pl.Series, line: int, report: ReadReport
    ) -> Batch:
        flat = {column.name: column for column in table if not column.dtype.is_nested()}
        absent = pl.Series([None]).new_from_index(0, len(others))
        cells = pl.DataFrame({str(n): flat.get(key, absent) for n, key in enumerate(self.headings)})
        if others.null_count() == len(others):
            return Batch(cells, line)
        bad = others.str.contains("[{}]").fill_null(False).to_numpy()
        blank = others.is_not_null().to_numpy() & ~bad
        report.count("text_lines", (others != "").sum() - bad.sum())
        rows = np.flatnonzero(bad).tolist()
        faults = [(row, "is not a JSON record" * (others[row] != "{")) for row in rows]
        return Batch(cells, line, blank, (), faults)


def _parsed(lines: pl.Series, whole: pl.Series) -> pl.DataFrame:
    if not whole.any():
        return pl.DataFrame()
    text = lines.set(~whole, "{}").str.join("\n").item()
    return pl.read_ndjson(text.encode(), infer_schema_length=None)
