"""What one reading of some logs is asked for, and what builds up in it."""

from collections.abc import Iterable
from typing import Any

from harcore.io.annotations.labelling import Annotations
from harcore.io.forks import require_polars_threads
from harcore.io.options import ReadOptions
from harcore.io.read_report import ReadReport
from harcore.io.vocabulary import Vocabulary


class ReadState:
    """`known` are a model's labels."""

    def __init__(self, options: ReadOptions, report: ReadReport, known: Iterable[Any] = ()) -> None:
        require_polars_threads()
        self.options, self.report = options, report
        self.labels = Vocabulary("label", known, options.relabel or {})
        self.subjects = Vocabulary("subject", (), {})
        self.annotations = None if options.annotations is None else Annotations(options, report)

    def finish(self) -> None:
        """After the last sample."""
        if self.annotations is not None:
            self.annotations.finish()
        self.report.mention("Labels merged from spellings that differ in case", self.labels.merged)
        self.report.mention("No such label to rename", self.labels.unmet)
