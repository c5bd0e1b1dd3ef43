"""A log whose cells have types already, such as a Parquet file or a DataFrame."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np
import polars as pl

from harcore.data.channels import are_numbered
from harcore.io.archives import InputFile
from harcore.io.formats.batch import HEAD_ROWS, Batch
from harcore.io.schema import LogSchema

_CELLS_IN_BATCH = 1 << 21
Loader = Callable[[], pl.LazyFrame]


class Frames:
    """`load` is called for each pass, so that a large table is not held in between.

    Attributes:
        headings: The columns' names, or "" for each if they are only numbered.
        schema: What the format itself says of its columns, if it does.
    """

    row_word, is_live = "row", False

    def __init__(
        self, name: str, load: Loader, headings: Sequence[str] = (), schema: LogSchema | None = None
    ) -> None:
        self.name, self._load, self.schema = name, load, schema
        self.headings = list(headings or self._collected(load().head(0)).columns)
        if are_numbered([f"ch{own.removeprefix('ch')}" for own in self.headings]):
            self.headings = [""] * len(self.headings)

    def head(self, schema: LogSchema) -> Batch:
        return Batch(self._collected(self._load().head(HEAD_ROWS)), 1)

    def batches(self, schema: LogSchema, used: Sequence[int]) -> Iterator[Batch]:
        frame, rows, first = self._load(), max(_CELLS_IN_BATCH // len(self.headings), 1), 0
        while (cells := self._collected(frame.slice(first, rows))).height:
            yield Batch(cells, first + 1)
            first += rows

    def _collected(self, frame: pl.LazyFrame) -> pl.DataFrame:
        try:
            return frame.collect()
        except pl.exceptions.PolarsError as error:
            raise ValueError(f"{self.name} cannot be read: {error}".splitlines()[0]) from None


def of_parquet(file: InputFile) -> Frames:
    source = file.read() if file.path is None or file.is_member else file.path.resolve()
    return Frames(file.name, pl.scan_parquet(source, glob=False).lazy)


def of_dataframe(name: str, frame: Any) -> Frames:
    if not hasattr(frame, "iloc"):
        table = frame if isinstance(frame, pl.LazyFrame) else pl.DataFrame(frame)
        return Frames(name, table.lazy)
    if any(frame.index.names) or frame.index.dtype.kind in "mM":
        index = [own or "time" for own in frame.index.names]
        frame = frame.reset_index(names=index, allow_duplicates=True)
    columns = {str(n): _from_pandas(frame.iloc[:, n]) for n in range(frame.shape[1])}
    names = [" ".join(map(str, c)) if isinstance(c, tuple) else str(c) for c in frame.columns]
    return Frames(name, pl.LazyFrame(columns).lazy, names)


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
