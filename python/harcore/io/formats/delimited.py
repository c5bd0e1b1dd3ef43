"""A log of delimited text."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import polars as pl

from harcore.io.cells import PADDING, Mask
from harcore.io.formats.batch import Batch
from harcore.io.formats.text import Text, after_lines
from harcore.io.schema import Dialect, LogSchema

_UNCLOSED_QUOTE = re.compile(rb'(?m)^((?:[^"\n]*"[^"\n]*")*[^"\n]*)"(?=[^"\n]*$)')


class Delimited:
    """Its `cells` are given if it was parsed together with other files."""

    row_word = "line"

    def __init__(self, text: Text, cells: pl.DataFrame | None = None) -> None:
        self.text, self.name, self.is_live, self._cells = text, text.name, text.is_live, cells

    def head(self, schema: LogSchema) -> Batch:
        parser = Parser(schema, [], self.is_live)
        block, self.text.head = after_lines(self.text.head, parser.dialect.header_lines), b""
        return parser.batch(*parser.tidy(block or b"\n"), 1)

    def batches(self, schema: LogSchema, used: Sequence[int]) -> Iterator[Batch]:
        line = (schema.dialect or Dialect()).header_lines + 1
        if self._cells is not None:
            yield Batch(self._cells, line)
            return
        parser = Parser(schema, used, self.is_live)
        for block, cells in self.text.parsed(parser.tidy, line - 1):
            yield (batch := parser.batch(block, cells, line))
            line += batch.cells.height


class Parser:
    """Parses the `used` columns as float32 and the time as float64; with none, all numbers so."""

    def __init__(self, schema: LogSchema, used: Sequence[int], is_live: bool) -> None:
        self.dialect, self._is_live = schema.dialect or Dialect(), is_live
        self._width = max(column.number for column in schema.columns)
        self.least = min(max(self.dialect.least_cells, 1), self._width)
        self._headings = {column.number: column.heading for column in schema.columns}
        times = [] if schema.clock.format else [column.number for column in schema.roles["time"]]
        self._numeric = {*times, *(column.number for column in schema.signals)}
        types: dict[int, Any] = dict.fromkeys(times if used else self._numeric, pl.Float64)
        types |= dict.fromkeys(used, pl.Float32)
        self._types = {str(n): types.get(n + 1, pl.String) for n in range(self._width)}

    def tidy(self, block: bytes) -> tuple[bytes, pl.DataFrame | None]:
        """The block made plain, and its cells if every line is a row."""
        block = self.dialect.plain(block)
        if self._is_live and b'"' in block:
            # A stray quote would swallow the lines after its own.
            block = _UNCLOSED_QUOTE.sub(rb"\1?", block)
        try:
            return block, self._read(block, schema=self._types)
        except pl.exceptions.PolarsError:
            return block, None

    def batch(self, block: bytes, cells: pl.DataFrame | None, line: int) -> Batch:
        if cells is None:
            return self._untidy(block, line)
        if not any(cells.to_series(n).has_nulls() for n in (0, self.least - 1)):
            return Batch(cells, line)
        blank = cells.select(pl.all_horizontal(pl.all().is_null())).to_series().to_numpy()
        if (self._are_short(block, len(cells)) & ~blank).any():
            return self._untidy(block, line)
        return Batch(cells, line, blank if blank.any() else None)

    def _read(self, block: bytes, quote: bool = True, **options: Any) -> pl.DataFrame:
        # A log that was cut off inside quotes makes the library panic.
        quote = quote and (block.endswith(b"\n") or block.count(b'"') % 2 == 0)
        return pl.read_csv(
            block,
            has_header=False,
            separator=self.dialect.separator,
            quote_char='"' if quote else None,
            decimal_comma=self.dialect.decimal == ",",
            encoding="utf8-lossy",
            **options,
        )

    def _untidy(self, block: bytes, line: int) -> Batch:
        """Reads every cell as text, and sets aside the lines that are not rows."""
        width = self._width
        types = {str(n): pl.String for n in range(width + 2)}
        # polars takes the number of columns from the first line, so a full-width one goes first.
        padded = self.dialect.separator.encode() * (width + 1) + b"\n" + block
        try:
            cells = self._read(padded, schema=types, truncate_ragged_lines=True)
        except pl.exceptions.PolarsError:
            cells = self._read(padded, quote=False, schema=types, truncate_ragged_lines=True)
        cells = cells.slice(1).select(pl.all().str.strip_chars(PADDING).replace("", None))

        digits = (pl.nth(n - 1).str.contains(r"^\W?\W?\d").fill_null(False) for n in self._numeric)
        named = (pl.nth(n - 1).str.to_lowercase() == h.lower() for n, h in self._headings.items())
        kinds = cells.select(
            blank=pl.all_horizontal(pl.all().is_null()),
            comment=pl.first().str.contains(r"^(#|//|%|```)")
            & ~pl.first().str.contains(r"^#([A-Z/0]+[!?]|N/A)"),
            wordy=~pl.any_horizontal(digits),
            named=pl.sum_horizontal(named) * 2 > width,
            long=pl.nth(width).is_not_null() | pl.nth(width + 1).is_not_null(),
        )
        blank, comment, wordy, is_named, long = kinds.fill_null(False).to_numpy().T
        short, heading = self._are_short(block, len(cells)) & ~blank, wordy & is_named
        # A first column of labels may begin with any sign.
        comment = comment & ((1 in self._numeric) | short | wordy)
        text = (comment | (short & wordy)) & ~heading
        bad = (short | long) & ~text & ~heading
        # A block with no line end is the last row alone, which power loss cuts off.
        fewer = f"has fewer cells than the {width} columns" * block.endswith(b"\n")
        more = f"has more cells than the {width} columns"
        faults = [(row, more if long[row] else fewer) for row in np.flatnonzero(bad).tolist()]
        # A bad row stays, emptied: in a log with no clock, dropping it would shift later times.
        whole = pl.Series(~bad)
        cells = cells.select(pl.when(whole).then(pl.nth(n)).alias(str(n)) for n in range(width))
        restarts = np.flatnonzero(heading).tolist()
        return Batch(cells, line, blank | text | heading, restarts, faults, text.sum())

    def _are_short(self, block: bytes, rows: int) -> Mask:
        """Which lines lack cells. The library pads them, which would shift values unnoticed."""
        characters = np.frombuffer(block.removesuffix(b"\n") + b"\n", dtype=np.uint8)
        ends = np.flatnonzero(characters == ord("\n"))
        if len(ends) != rows:  # a quoted cell holds a line break
            return np.zeros(rows, dtype=bool)
        before = np.flatnonzero(characters == ord(self.dialect.separator)).searchsorted(ends)
        return np.diff(before, prepend=0) < self.least - 1
