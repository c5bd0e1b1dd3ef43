"""Writes a row for each labelled window, as CSV or JSON Lines."""

from collections.abc import Callable
from typing import IO

import numpy as np
import polars as pl

from harcore.cli.predictions.predictor import LogPredictor, PredictedChunk


class WindowRows:
    """The file is opened for the first row, so a stream that has none replaces nothing."""

    def __init__(
        self, predictor: LogPredictor, open_file: Callable[[], IO[bytes]], *, as_json: bool
    ) -> None:
        self._predictor, self._open, self._as_json = predictor, open_file, as_json
        sessions = predictor.sessions
        self._is_dated = all(session.is_dated for session in sessions)
        self._has_labels = any(session.has_labels for session in sessions)
        self._file: IO[bytes] | None = None

    def add(self, part: PredictedChunk) -> None:
        if not len(part.labels):
            return
        predictor = self._predictor
        end = part.start + predictor.window / predictor.layout.rate
        columns = {
            "start": pl.Series(part.start.round(3)),
            "end": pl.Series(end.round(3)),
            "label": self._as_text(pl.Series(part.labels.tolist())),
        }
        if self._has_labels:
            codes, places = np.unique(part.logged, return_inverse=True)
            words = pl.Series(map(predictor.state.labels.word_of, codes), dtype=pl.String)
            if columns["label"].dtype.is_integer() and words.str.contains(r"^-?\d{1,18}$").all():
                words = words.cast(pl.Int64)
            columns["logged_label"] = self._as_text(words).gather(places)
        if self._is_dated:
            moments = pl.Series((part.start * 1000).round()).cast(pl.Int64).cast(pl.Datetime("ms"))
            columns["date"] = moments.dt.to_string("%FT%T%.3f")
        rows = pl.DataFrame(columns).with_columns(recording=part.recording)
        if len(predictor.sessions) > 1:
            rows = rows.with_columns(file=pl.lit(self._as_text(pl.Series([part.session.name]))[0]))
        if self._as_json:
            text = rows.write_ndjson()
        else:
            text = rows.write_csv(include_header=self._file is None, float_precision=3)
        self._file = self._file or self._open()
        self._file.write(text.encode())
        self._file.flush()

    def _as_text(self, cells: pl.Series) -> pl.Series:
        """A spreadsheet runs a cell that begins as a formula does, unless an apostrophe leads."""
        if self._as_json or cells.dtype != pl.String:
            return cells
        # A terminal obeys control characters.
        printable = cells.str.replace_all(r"[\p{Cc}]", "\N{REPLACEMENT CHARACTER}")
        return printable.str.replace(r"^\s*[-=+@]", "'${0}")
