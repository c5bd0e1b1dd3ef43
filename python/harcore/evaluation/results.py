"""What an evaluation found."""

from dataclasses import asdict, dataclass, field
from functools import cached_property
from statistics import fmean
from typing import Any

import numpy as np
from numpy.typing import NDArray

from harcore.evaluation.scores import by_class, confusion_of


@dataclass(frozen=True, eq=False)
class Fold:
    """One held-out subject, or one fold of recordings or blocks.

    Attributes:
        name: The subject, or the fold's number.
        trained: Windows on the training side.
        personalised: The held-out windows that the model then learned from.
        y: The labels of the later held-out windows, which it was scored on.
        predicted_before: What it gave for those windows before it learned.
        predicted_after: What it gave for them afterwards.
        nbytes: The memory that the model then needed.
        curve: Its accuracy on them at even steps from learning nothing to learning everything.
        index_quality: With an index, its recall on them and the share of the store searched.
    """

    name: Any
    trained: int
    personalised: int
    y: NDArray[Any] = field(repr=False)
    predicted_before: NDArray[Any] = field(repr=False)
    predicted_after: NDArray[Any] = field(repr=False)
    nbytes: int = field(default=0, repr=False)
    curve: tuple[float, ...] = field(default=(), repr=False)
    index_quality: tuple[float, float] | None = field(default=None, repr=False)

    @property
    def before(self) -> float:
        """The accuracy before personalising."""
        return float((self.predicted_before == self.y).mean())

    @property
    def after(self) -> float:
        """The accuracy after personalising, on the same windows."""
        return float((self.predicted_after == self.y).mean())


@dataclass(frozen=True)
class ClassScore:
    """One class's scores, over the scored windows of every fold. A score with no cases is 0.

    Attributes:
        label: The class.
        windows: The scored windows that have this label.
        precision: The share of the windows predicted as this class that are of it.
        recall: The share of its windows that were predicted as it.
        f1: The harmonic mean of those two.
    """

    label: Any
    windows: int
    precision: float
    recall: float
    f1: float


@dataclass(frozen=True, eq=False, repr=False)
class Evaluation:
    """Accuracy before and after personalising, on the same later windows.

    Attributes:
        split: What was held out: "subject", "recording" or "block".
        folds: What each held-out subject, or fold of recordings or blocks, gave.
    """

    split: str
    folds: tuple[Fold, ...]

    @property
    def nbytes(self) -> int:
        """The most memory that any fold's model needed."""
        return max(fold.nbytes for fold in self.folds)

    @property
    def before(self) -> float:
        """The mean of the folds' accuracies before personalising. Each subject counts alike."""
        return fmean(fold.before for fold in self.folds)

    @property
    def after(self) -> float:
        """The mean of the folds' accuracies after personalising."""
        return fmean(fold.after for fold in self.folds)

    @property
    def recall(self) -> float | None:
        """The share of true neighbours that an LSH index found; None with no index."""
        return self._index_quality(0)

    @property
    def searched(self) -> float | None:
        """The share of the store that an LSH index ranked; None with no index."""
        return self._index_quality(1)

    def _index_quality(self, which: int) -> float | None:
        known = [fold.index_quality[which] for fold in self.folds if fold.index_quality]
        return fmean(known) if known else None

    @cached_property
    def classes(self) -> NDArray[Any]:
        """Every label that was scored or predicted, sorted."""
        parts = [(f.y, f.predicted_before, f.predicted_after) for f in self.folds]
        return np.unique(np.concatenate([labels for part in parts for labels in part]))

    def confusion(self, *, personalised: bool = True) -> NDArray[np.int64]:
        """Counts the scored windows of every fold by their true and predicted class.

        Args:
            personalised: Whether to count the predictions after personalising, or those before.

        Returns:
            A row for each true class and a column for each predicted, in the order of `classes`.
        """
        true = np.concatenate([fold.y for fold in self.folds])
        predicted = np.concatenate(
            [f.predicted_after if personalised else f.predicted_before for f in self.folds]
        )
        return confusion_of(self.classes, true, predicted)

    def class_scores(self, *, personalised: bool = True) -> list[ClassScore]:
        """Scores each class over the scored windows of every fold.

        Args:
            personalised: Whether to score the predictions after personalising, or those before.

        Returns:
            A score for each of `classes`, in order.
        """
        matrix = self.confusion(personalised=personalised)
        columns = [self.classes, matrix.sum(axis=1), *by_class(matrix).values()]
        return list(map(ClassScore, *(column.tolist() for column in columns)))

    def to_dict(self) -> dict[str, Any]:
        """Returns what `harcore evaluate --json` prints: the means, the folds and the classes."""
        folds = [
            {"name": f.name, "trained": f.trained, "personalised": f.personalised}
            | {"scored": len(f.y), "before": f.before, "after": f.after}
            for f in self.folds
        ]
        summary = {"split": self.split, "before": self.before, "after": self.after}
        if self.recall is not None:
            summary |= {"recall": self.recall, "searched": self.searched}
        classes = {
            f"classes_{when}": list(map(asdict, self.class_scores(personalised=when == "after")))
            for when in ("before", "after")
        }
        return {**summary, "nbytes": self.nbytes, "folds": folds, **classes}

    def __repr__(self) -> str:
        return (
            f"Evaluation({len(self.folds)} folds by {self.split}: {self.before:.1%} before "
            f"personalising, {self.after:.1%} after)"
        )
