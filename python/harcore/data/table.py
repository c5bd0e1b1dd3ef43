"""Features that are already extracted."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from harcore._base.arguments import among, whole_number
from harcore._core import MAX_WINDOW, check_features
from harcore.data.arrays import as_names, as_rows, column_names
from harcore.data.labels import as_labels, distinct_labels, relabelled
from harcore.data.subjects import as_subjects


class Table:
    """A row of features for each window, with each subject's rows in time order.

    Args:
        X: Rows of features. NaN marks a missing value, which `train` imputes.
        y: Each row's label.
        subjects: Each row's wearer.
        feature_names: The columns' names; by default a DataFrame's own.
        overlap: How many of the following rows share samples with a row: 1 if windows overlap
            by half. Evaluation keeps such rows on the same side of a split.
        recording: Which recording each row was cut from, so that evaluation can split each one.
        is_test: Which rows the publisher set aside for testing.

    Attributes:
        classes: The labels that occur, sorted. Each argument is an attribute too.

    Raises:
        ValueError: If a feature is infinite, a label is missing, or the lengths do not agree.

    Examples:
        >>> table = Table([[0.1, 2], [0.3, 4], [0.2, 9]], ["sit", "sit", "run"], subjects=[1, 2, 2])
        >>> table[table.subjects == 2]
        Table(2 rows, 2 features, 2 classes)
    """

    def __init__(
        self,
        X: Any,
        y: Any,
        subjects: Any = None,
        feature_names: Sequence[str] | None = None,
        *,
        overlap: int = 0,
        recording: Any = None,
        is_test: Any = None,
    ) -> None:
        self.X = as_rows(X)
        check_features(self.X, True)
        count, width = self.X.shape
        self.y = as_labels(y, count)
        self.classes = distinct_labels(self.y)
        self.subjects = as_subjects(subjects, count)
        names = column_names(X) if feature_names is None else feature_names
        self.feature_names = None if names is None else as_names("feature_names", names, width)
        self.overlap = whole_number("overlap", overlap, 0, MAX_WINDOW)
        self.recording = None if recording is None else as_labels(recording, count, "recording")
        self.is_test = None if is_test is None else as_labels(is_test, count, "is_test") != 0

    def __len__(self) -> int:
        return len(self.X)

    def __getitem__(self, rows: Any) -> "Table":
        """The rows that a slice, list of numbers or boolean mask picks."""
        chosen = np.atleast_1d(np.arange(len(self))[rows])
        return Table(
            self.X[chosen],
            self.y[chosen],
            None if self.subjects is None else self.subjects[chosen],
            self.feature_names,
            overlap=self.overlap,
            recording=None if self.recording is None else self.recording[chosen],
            is_test=None if self.is_test is None else self.is_test[chosen],
        )

    def select(
        self, *, subjects: Iterable[Any] | None = None, labels: Iterable[Any] | None = None
    ) -> "Table":
        """Keeps some rows. What is not given is kept whole.

        Args:
            subjects: Whose rows to keep.
            labels: The activities to keep.

        Returns:
            A new table.

        Raises:
            ValueError: If a subject or label does not occur.
        """
        kept = np.ones(len(self), dtype=bool)
        if subjects is not None:
            kept &= np.isin(np.asarray(self.subjects), among("subject", subjects, self.subjects))
        if labels is not None:
            kept &= np.isin(self.y, among("label", labels, self.classes))
        return self[kept]

    def relabel(self, names: Mapping[Any, Any]) -> "Table":
        """As `Recordings.relabel`, with the same `names`. Rows left with no label go."""
        y, kept, _ = relabelled(self.y, names)
        table = self[kept]
        table.y, table.classes = y, distinct_labels(y)
        return table

    def __repr__(self) -> str:
        return f"Table({len(self):,} rows, {self.X.shape[1]} features, {len(self.classes)} classes)"
