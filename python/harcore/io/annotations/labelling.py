"""Labels a log's samples from time ranges that were written apart from it."""

import os
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import PurePosixPath
from typing import Any

import numpy as np
import polars as pl

from harcore.data.resampling import Chunk
from harcore.data.sensors import tidy
from harcore.io.annotations.time_ranges import ranges_in
from harcore.io.archives import InputFile
from harcore.io.infer.timing import CALENDAR
from harcore.io.options import ReadOptions
from harcore.io.paths import find_files
from harcore.io.read_report import ReadReport, counted
from harcore.io.vocabulary import NO_CODE, Vocabulary, tidy_label

#: Ranges that were rounded to milliseconds may overlap by this much without contradiction.
_ROUNDING = 0.0011
#: Epoch seconds in float64 are exact to a quarter of a microsecond.
_SAME_TIME = 1e-6


class Annotations:
    """Every annotation file, the logs that each belongs to, and how much of them it covered."""

    def __init__(self, options: ReadOptions, report: ReadReport) -> None:
        self._report = report
        given = options.annotations
        sources: dict[str, Any] = {}
        for one in given if isinstance(given, list | tuple) else [given]:
            if isinstance(one, str | os.PathLike):
                found = find_files(
                    os.fspath(one), ReadReport(), ("csv", "tsv", "txt", "eaf", "xlsx")
                )
                sources |= {file.name: file for file in found}
            else:
                sources[f"Annotations {len(sources)}"] = one
        self.files = {name: one for name, one in sources.items() if isinstance(one, InputFile)}
        self._ranges = {name: ranges_in(name, one, options) for name, one in sources.items()}
        self._logs: dict[str, list[str]] = defaultdict(list)
        self._spans: dict[str, str] = {}
        self._met: dict[str, set[int]] = defaultdict(set)
        self._samples = self._covered = 0

    def assign(self, logs: Sequence[tuple[str, dict[str, str]]]) -> None:
        """Pairs the files with sessions, each given as its first file's name and path fields."""
        for name, ranges in self._ranges.items():
            subject = self.files[name].fields.get("subject") if name in self.files else None
            own = [log for log, fields in logs if subject in (None, fields.get("subject", subject))]
            closeness = {log: _closeness(name, log) for log in own}
            # Dates, and a column of subjects, say for themselves where a range belongs.
            is_placed = (ranges["start"] > CALENDAR[0]).all()
            has_subjects = ranges["subject"].is_not_null().all()
            if not (is_placed or has_subjects) or (len(self._ranges) > 1 and subject is None):
                own = [log for log in own if closeness[log] == max(closeness.values())]
            wearers = [fields.get("subject") for log, fields in logs if log in own]
            by_subject = has_subjects and len(set(wearers)) == len(own)
            if len(own) > 1 and not is_placed and not by_subject:
                raise ValueError(
                    f"{name} counts seconds, and may be for {own[0]} or {own[1]}. Put {{subject}} "
                    "in both patterns, or give each log's annotations its name or its folder."
                )
            for log in own:
                self._logs[log].append(name)
            if not own:
                self._report.mention("Annotations with no log", [name])
        if not self._logs:
            raise ValueError(
                f"None of the annotations, such as {next(iter(self._ranges))}, is for a subject "
                "of the logs. Write {subject} so that it matches the same text in both patterns."
            )
        self._report.mention(
            "Logs with no annotations", [n for n, _ in logs if n not in self._logs]
        )

    def labeller(self, log: str, subject: str | None, labels: Vocabulary) -> "Labeller":
        names = [
            name
            for name in self._logs.get(log, [])
            if name not in self.files
            or tidy_label(self.files[name].fields.get("subject", "")) in (None, subject)
            or subject is None
        ]
        parts = [
            self._ranges[name].with_row_index().with_columns(file=pl.lit(name)) for name in names
        ]
        ranges = pl.concat(parts) if parts else None
        if ranges is not None and subject is not None:
            ranges = ranges.filter(pl.col("subject").fill_null(subject) == subject)
        elif ranges is not None and ranges["subject"].n_unique() > 1:
            raise ValueError(
                f"{names[0]} has several subjects, but {log} names none. "
                "Put {subject} in its path."
            )
        return Labeller(self, log, ranges, labels)

    def record(self, labeller: "Labeller", chunk: Chunk, met: pl.DataFrame | None) -> None:
        assert chunk.labels is not None
        self._samples += len(chunk)
        self._covered += int(np.count_nonzero(chunk.labels != NO_CODE))
        for name in self._logs.get(labeller.log, []):
            span = f"{labeller.log} runs from {labeller.first:,.2f} to {chunk.time[-1]:,.2f} s"
            self._spans[name] = span
        for (name,), own in [] if met is None else met.group_by("file"):
            self._met[str(name)].update(own["index"].to_list())

    def finish(self) -> None:
        """Refuses a file that labelled nothing, and notes how much was labelled."""
        for name, span in self._spans.items():
            ranges = self._ranges[name]
            if not self._met[name]:
                first, last = ranges.select(pl.min("start"), pl.max("end")).row(0)
                raise ValueError(
                    f"{name} misses the log: it runs from {first:,.2f} to {last:,.2f} s, but "
                    f"{span}. Give the seconds to add to its times with annotation_offset=."
                )
            if missed := len(ranges) - len(self._met[name]):
                what = f"{counted(missed, 'range')} of {name}"
                self._report.mention("Annotated where the log has no samples", [what])
        share = self._covered / max(self._samples, 1)
        self._report.mention("Annotations cover", [f"{share:.1%} of the samples"])


class Labeller:
    """Labels one subject's samples in one session, which must come in the order of time."""

    def __init__(
        self, owner: Annotations, log: str, ranges: pl.DataFrame | None, labels: Vocabulary
    ) -> None:
        self._owner, self.log, self._ranges, self._labels = owner, log, ranges, labels
        self.first, self._last = np.nan, -np.inf

    def labelled(self, chunks: Iterator[Chunk]) -> Iterator[Chunk]:
        for chunk in chunks:
            codes, met = np.full(len(chunk), NO_CODE, dtype=np.int32), None
            if np.isnan(self.first):
                self._begin(chunk.time[0])
            if (ranges := self._ranges) is not None and len(ranges):
                if chunk.time[0] < self._last:
                    raise ValueError(
                        f"The clock of {self.log} starts again, so a time in its annotations may "
                        "mean either part. Split the log there, and annotate each part."
                    )
                time, self._last = chunk.time + _SAME_TIME, chunk.time[-1]
                start, end, reach = ranges["start", "end", "reach"].to_numpy().T
                latest = start.searchsorted(time, side="right") - 1
                inside = (latest >= 0) & (time < reach[latest])
                codes[inside] = ranges["code"].to_numpy()[latest[inside]]
                met = ranges.filter(np.diff(time.searchsorted([start, end]), axis=0)[0] > 0)
            chunk = replace(chunk, labels=codes)
            self._owner.record(self, chunk, met)
            yield chunk

    def _begin(self, first: float) -> None:
        """Puts the ranges on the log's clock, in order."""
        self.first = first
        if self._ranges is None or self._ranges.is_empty():
            return
        is_relative = pl.col("is_elapsed") | (pl.col("start") < CALENDAR[0]) & (first > CALENDAR[0])
        ranges = self._ranges.with_columns(pl.col("start", "end") + is_relative * first)
        ranges = ranges.sort("start", "end").with_columns(reach=pl.col("end").cum_max())
        try:
            codes = self._labels.encode(ranges["label"], False)
        except ValueError as error:
            raise ValueError(f"{ranges['file'][0]}: {error}") from None
        self._ranges = ranges.with_columns(code=codes)
        start, end, reach = ranges["start", "end", "reach"].to_numpy().T
        # Up to the first contradiction, ranges that overlap share the label of the latest.
        clashes = np.flatnonzero((start[1:] < reach[:-1] - _ROUNDING) & (codes[1:] != codes[:-1]))
        if len(clashes):
            later = int(clashes[0]) + 1
            pair = (ranges.row(n, named=True) for n in (int(end[:later].argmax()), later))
            both = " and ".join(f"{r['label']!r} ({r['file']}, {r['place']})" for r in pair)
            tiers = ranges["place"].str.starts_with("tier").any()
            raise ValueError(
                f"The annotations contradict each other: {both} overlap. Correct one, or read "
                "only one annotator's." + " Choose a tier with annotation_tier=." * tiers
            )


def _closeness(annotations: str, log: str) -> tuple[int, int]:
    """The words that their names share, and then the folders that their paths do."""
    own, other = PurePosixPath(annotations), PurePosixPath(log)
    words = set(tidy(own.stem).split("_")) & set(tidy(other.stem).split("_"))
    folders = sum(
        a == b for a, b in zip(own.parent.parts[::-1], other.parent.parts[::-1], strict=False)
    )
    return len(words), folders
