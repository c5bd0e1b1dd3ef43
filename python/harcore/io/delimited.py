"""A log of delimited text."""

import re
from collections.abc import Iterator
from functools import partial
from itertools import chain

import numpy as np
import polars as pl
from numpy.typing import NDArray

from harcore._core import MAX_CHANNELS
from harcore.io.archives import InputFile
from harcore.io.cells import PADDING
from harcore.io.dialect import sniff
from harcore.io.header import find_header
from harcore.io.map_ahead import map_ahead
from harcore.io.options import ReadOptions
from harcore.io.raw_log import PREFIX_ROWS, Batch, Types
from harcore.io.read_report import ReadReport
from harcore.io.text import BLOCK_BYTES, NotALogError, line_blocks

#: The header must be within this many lines.
_OPENING_LINES = 400
_MOST_COLUMNS = 4 * MAX_CHANNELS
_HAS_NUMBERS = re.compile(rb"(?m)^.*?\d[^\d\n]+\d.*\n|^[-+.\d\r]+\n")
_UNCLOSED_QUOTE = re.compile(rb'(?m)^((?:[^"\n]*"[^"\n]*")*[^"\n]*)"(?=[^"\n]*$)')
SKIP_ADVICE = "Correct it, or leave such rows out with skip_bad_rows=."

#: A block, and its cells if every line is a row.
_Parsed = tuple[bytes, pl.DataFrame | None]


class Delimited:
    row_word = "line"

    def __init__(self, file: InputFile, options: ReadOptions) -> None:
        self.name, self._file, self._options = file.name, file, options
        self.is_live = file.live_rows is not None
        blocks = self._open()
        taken, self._prefix = _take_prefix(blocks, file.live_rows)
        # A pipe can be read only once. A file is opened again, so that few are open at a time.
        is_pipe = self.is_live or (file.path is None and file.is_named)
        self._unread = chain([taken], blocks) if is_pipe else None
        if not self._prefix.strip():
            raise NotALogError(f"{self.name} is empty.")
        opening = b"\n".join(self._prefix.split(b"\n", _OPENING_LINES)[:_OPENING_LINES])
        if opening.count(b"\0") > len(opening) // 20:
            raise NotALogError(f"{self.name} is not delimited text or Parquet. Export it as CSV.")
        self._dialect = sniff(_lines(opening))
        self.header = find_header(_lines(self._dialect.plain(opening)), self._dialect, self.name)
        if len(self.header.numeric) > _MOST_COLUMNS:
            raise ValueError(f"{self.name} has over {_MOST_COLUMNS:,} columns, which is the limit.")

    def prefix(self) -> Batch:
        types = {n: pl.Float64 for n, numeric in enumerate(self.header.numeric) if numeric}
        block, self._prefix = _after_lines(self._prefix, self.header.lines)[0], b""
        return self._batch(*self._tidy_cells(types, block), self.header.lines + 1, None)

    def batches(self, types: Types, report: ReadReport) -> Iterator[Batch]:
        parse, line = partial(self._tidy_cells, types), self.header.lines + 1
        if self._unread is not None:
            parsed: Iterator[_Parsed] = map(parse, self._after_header(self._unread))
        else:
            parsed = map_ahead(parse, self._after_header(self._open()))
        for block, cells in parsed:
            batch = self._batch(block, cells, line, report)
            line += batch.cells.height
            yield batch

    def _after_header(self, blocks: Iterator[bytes]) -> Iterator[bytes]:
        unskipped = self.header.lines
        for block in blocks:
            block, unskipped = _after_lines(block, unskipped)
            if block:
                yield block

    def _open(self) -> Iterator[bytes]:
        return line_blocks(self._file.open(), self.name, self._options.encoding, live=self.is_live)

    def _tidy_cells(self, types: Types, block: bytes) -> _Parsed:
        block = self._dialect.plain(block)
        if self.is_live and b'"' in block:
            # A stray quote would swallow the lines after its own.
            block = _UNCLOSED_QUOTE.sub(rb"\1?", block)
        schema = {str(n): types.get(n, pl.String) for n in range(len(self.header.numeric))}
        try:
            return block, self._read(block, schema)
        except pl.exceptions.PolarsError:
            return block, None

    def _batch(
        self, block: bytes, cells: pl.DataFrame | None, line: int, report: ReadReport | None
    ) -> Batch:
        """With no report this is a first look, which passes over what is wrong."""
        if cells is None:
            return self._parse_untidy(block, line, report)
        if not any(cells.to_series(n).has_nulls() for n in (0, self.header.least - 1)):
            return Batch(cells, line)
        blank = cells.select(pl.all_horizontal(pl.all().is_null())).to_series().to_numpy()
        if (self._are_short(block, len(cells)) & ~blank).any():
            return self._parse_untidy(block, line, report)
        return Batch(cells, line, blank if blank.any() else None)

    def _read(
        self,
        block: bytes,
        schema: dict[str, type[pl.DataType]],
        quote: str | None = '"',
        ragged: bool = False,
    ) -> pl.DataFrame:
        if not block.endswith(b"\n") and block.count(b'"') % 2:
            quote = None  # A log that was cut off inside quotes makes the library panic.
        return pl.read_csv(
            block,
            has_header=False,
            separator=self._dialect.separator,
            quote_char=quote,
            schema=schema,
            decimal_comma=self.header.decimal_comma,
            encoding="utf8-lossy",
            truncate_ragged_lines=ragged,
        )

    def _parse_untidy(self, block: bytes, line: int, report: ReadReport | None) -> Batch:
        """Reads every cell as text, and sets aside the lines that are not rows."""
        width = len(self.header.numeric)
        schema: dict[str, type[pl.DataType]] = {str(n): pl.String for n in range(width + 2)}
        # polars takes the number of columns from the first line, so a full-width one goes first.
        padded = self._dialect.separator.encode() * (width + 1) + b"\n" + block
        try:
            cells = self._read(padded, schema, ragged=True)
        except pl.exceptions.PolarsError:
            cells = self._read(padded, schema, quote=None, ragged=True)
        cells = cells.slice(1).select(pl.all().str.strip_chars(PADDING).replace("", None))

        numbers = [pl.nth(n) for n, numeric in enumerate(self.header.numeric) if numeric]
        wordy = ~pl.any_horizontal(cell.str.contains(r"^\W?\W?\d") for cell in numbers).fill_null(
            False
        )
        named = [
            pl.nth(n).str.to_lowercase() == name.lower()
            for n, name in enumerate(self.header.names or ())
        ]
        kinds = cells.select(
            blank=pl.all_horizontal(pl.all().is_null()),
            comment=pl.first().str.contains(r"^(#|//|%|```)")
            & ~pl.first().str.contains(r"^#([A-Z/0]+[!?]|N/A)"),
            wordy=wordy,
            heading=wordy & (pl.sum_horizontal(*named, pl.lit(0)) * 2 > width),
            long=pl.nth(width).is_not_null() | pl.nth(width + 1).is_not_null(),
        ).fill_null(False)
        blank, comment, is_wordy, heading, long = kinds.to_numpy().T
        short = self._are_short(block, len(cells)) & ~blank
        # A first column of labels may begin with any sign.
        comment = comment & (self.header.numeric[0] | short | is_wordy)
        text = (comment | (short & is_wordy)) & ~heading
        bad = (short | long) & ~text & ~heading
        if report is not None:
            # Power loss cuts off the last row.
            faults = np.flatnonzero(bad if block.endswith(b"\n") else long & bad)
            if len(faults) and not self._options.skip_bad_rows:
                row = int(faults[0])
                raise ValueError(
                    f"{self.name}, line {line + row}: the row has "
                    f"{'more' if long[row] else 'fewer'} cells than the {width} columns. "
                    + SKIP_ADVICE
                )
            report.count("text_lines", text.sum())
            report.count("bad_rows", bad.sum())
        # A bad row stays, emptied: in a log with no clock, dropping it would shift later times.
        whole = pl.Series(~(text | heading | bad))
        cells = cells.select(pl.when(whole).then(pl.nth(n)).alias(str(n)) for n in range(width))
        return Batch(cells, line, blank | text | heading, np.flatnonzero(heading).tolist(), bad)

    def _are_short(self, block: bytes, rows: int) -> NDArray[np.bool_]:
        """Which lines lack cells. The library pads them, which would shift values unnoticed."""
        characters = np.frombuffer(block, dtype=np.uint8)
        ends = np.flatnonzero(characters == ord("\n"))
        if not block.endswith(b"\n"):
            ends = np.append(ends, len(block))
        if len(ends) != rows:  # a quoted cell holds a line break
            return np.zeros(rows, dtype=bool)
        before = np.flatnonzero(characters == ord(self._dialect.separator)).searchsorted(ends)
        return np.diff(before, prepend=0) < self.header.least - 1


def _take_prefix(blocks: Iterator[bytes], live_rows: int | None) -> tuple[bytes, bytes]:
    """What had to be read, and the part of it that is the prefix."""
    taken = b""
    for block in blocks:
        taken += block
        if live_rows is not None:
            ends = [row.end() for row in _HAS_NUMBERS.finditer(taken)]
            if len(ends) >= live_rows:
                return taken, taken[: ends[live_rows - 1]]
        if taken.count(b"\n") >= PREFIX_ROWS or len(taken) > BLOCK_BYTES:
            break
    return taken, taken[: len(taken) - len(_after_lines(taken, PREFIX_ROWS)[0])]


def _after_lines(block: bytes, count: int) -> tuple[bytes, int]:
    """What follows `count` lines, and how many of them the block lacked."""
    if count == 0:
        return block, 0
    parts = block.split(b"\n", count)
    return (parts[count], 0) if len(parts) > count else (b"", count - len(parts) + 1)


def _lines(block: bytes) -> list[str]:
    return block.decode(errors="replace").replace("\r", "").replace("\0", "").split("\n")
