"""Writes a row for each window or for each event, as CSV or JSON Lines."""

from collections.abc import Callable
from typing import IO

import numpy as np
import polars as pl

from harcore.cli.predictions.predictor import LogPredictor, PredictedChunk


class Rows:
    """The file is opened for the first window, so a stream that has none replaces nothing."""

    def __init__(
        self,
        predictor: LogPredictor,
        open_file: Callable[[], IO[bytes]],
        *,
        as_json: bool,
        of_events: bool,
    ) -> None:
        self._predictor, self._open, self._as_json = predictor, open_file, as_json
        self._of_events, self._is_dated = of_events, all(s.is_dated for s in predictor.sessions)
        self._file: IO[bytes] | None = None

    def add(self, part: PredictedChunk) -> None:
        predictor, events = self._predictor, part.events if self._of_events else None
        if events is None:
            start, end = part.start, part.start + predictor.window / predictor.layout.rate
            labels, measures = part.labels, {"confidence": part.confidence, "novelty": part.novelty}
        else:
            start, end = part.event_times
            labels, measures = events.labels, {"confidence": events.confidence}
        # Windows with no event still begin the file, so that no earlier one passes for this run's.
        if not len(labels) and (self._file is not None or not len(part.labels)):
            return
        columns = {
            "start": pl.Series(start.round(3)),
            "end": pl.Series(end.round(3)),
            "label": self._as_text(pl.Series(labels.tolist())),
        }
        if predictor.has_labels and events is None:
            codes, places = np.unique(part.logged, return_inverse=True)
            words = pl.Series(map(predictor.state.labels.word_of, codes), dtype=pl.String)
            if columns["label"].dtype.is_integer() and words.str.contains(r"^-?\d{1,18}$").all():
                words = words.cast(pl.Int64)
            columns["logged_label"] = self._as_text(words).gather(places)
        if self._is_dated:
            moments = pl.Series((start * 1000).round()).cast(pl.Int64).cast(pl.Datetime("ms"))
            columns["date"] = moments.dt.to_string("%FT%T%.3f")
        columns["recording"] = pl.Series(np.full(len(labels), part.recording))
        if len(predictor.sessions) > 1:
            name = self._as_text(pl.Series([part.session.name]))
            columns["file"] = name.gather(np.zeros(len(labels), dtype=np.int64))
        columns |= {
            name: pl.Series(own.round(3), nan_to_null=True) for name, own in measures.items()
        }
        rows = pl.DataFrame(columns)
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
