"""A log whose cells have types already: a Parquet file or a DataFrame."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import polars as pl

from harcore.data.channels import are_numbered
from harcore.io.archives import InputFile
from harcore.io.header import Header
from harcore.io.raw_log import PREFIX_ROWS, Batch, Types
from harcore.io.read_report import ReadReport
from harcore.io.text import NotALogError

_CELLS_IN_BATCH = 1 << 21


class Frames:
    row_word = "row"
    is_live = False

    def __init__(self, name: str, frame: pl.LazyFrame, names: list[str] | None = None) -> None:
        self.name, self._frame = name, frame
        schema = self._collected(frame.head(0)).schema
        names = names or schema.names()
        unnamed = names == [str(n) for n in range(len(names))] or are_numbered(names)
        numeric = tuple(kind.is_numeric() for kind in schema.dtypes())
        self.header = Header(None if unnamed else tuple(names), 0, numeric, len(names), False)

    @classmethod
    def of_parquet(cls, file: InputFile) -> "Frames":
        if file.path is not None and not file.is_member:
            return cls(file.name, pl.scan_parquet(file.path.resolve(), glob=False))
        with file.open() as stream:
            return cls(file.name, pl.scan_parquet(stream.read()))

    @classmethod
    def of_dataframe(cls, name: str, frame: Any) -> "Frames":
        if not hasattr(frame, "iloc"):
            return cls(
                name, (frame if isinstance(frame, pl.LazyFrame) else pl.DataFrame(frame)).lazy()
            )
        if any(frame.index.names) or frame.index.dtype.kind in "mM":
            frame = frame.reset_index(
                names=[n or "time" for n in frame.index.names], allow_duplicates=True
            )
        columns = {str(n): _from_pandas(frame.iloc[:, n]) for n in range(frame.shape[1])}
        names = [" ".join(map(str, c)) if isinstance(c, tuple) else str(c) for c in frame.columns]
        return cls(name, pl.LazyFrame(columns), names)

    def prefix(self) -> Batch:
        cells = self._collected(self._frame.head(PREFIX_ROWS))
        if cells.is_empty():
            raise NotALogError(f"{self.name} is empty.")
        return Batch(cells, 1)

    def batches(self, types: Types, report: ReadReport) -> Iterator[Batch]:
        rows, first = max(_CELLS_IN_BATCH // len(self.header.numeric), 1), 0
        while (cells := self._collected(self._frame.slice(first, rows))).height:
            yield Batch(cells, first + 1)
            first += rows

    def _collected(self, frame: pl.LazyFrame) -> pl.DataFrame:
        try:
            return frame.collect()
        except pl.exceptions.PolarsError as error:
            raise ValueError(f"{self.name} cannot be read: {error}".splitlines()[0]) from None


def _from_pandas(column: Any) -> pl.Series:
    """polars' own conversion needs pyarrow."""
    kind = column.dtype.kind
    if kind in "mM":
        return pl.Series(column.to_numpy(dtype=f"{kind}8[ns]"))
    if kind in "iuf":
        plain = isinstance(column.dtype, np.dtype)
        return pl.Series(column.to_numpy() if plain else column.to_numpy(float, na_value=np.nan))
    codes, values = column.factorize()
    return pl.Series([*values.astype(str), None], dtype=pl.String).gather(codes)
