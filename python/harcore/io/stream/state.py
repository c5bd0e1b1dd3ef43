"""What builds up while logs are read."""

from collections.abc import Iterable
from typing import Any

from harcore.io.annotations.labelling import Annotations
from harcore.io.options import ReadOptions
from harcore.io.read_report import ReadReport
from harcore.io.vocabulary import Vocabulary


class ReadState:
    def __init__(self) -> None:
        self.report = ReadReport()
        self.labels, self.subjects = Vocabulary("label"), Vocabulary("subject")
        self.annotations: Annotations | None = None

    def prepare(self, options: ReadOptions, known: Iterable[Any] = ()) -> None:
        """Before any log is opened. `known` are a model's labels."""
        self.labels.expect(known, options.relabel)
        if options.annotations is not None:
            self.annotations = Annotations(options, self.report)

    def finish(self) -> None:
        """After the last sample."""
        if self.annotations is not None:
            self.annotations.finish()
        self.report.mention("Labels merged from spellings that differ in case", self.labels.merged)
        self.report.mention("No such label to rename", self.labels.renames_unused)
