"""What an evaluation found."""

from dataclasses import asdict, dataclass, field
from statistics import fmean
from typing import Any

import numpy as np
from numpy.typing import NDArray

from harcore.evaluation.background import Background
from harcore.evaluation.moments import Moments
from harcore.evaluation.scores import ClassScore, Scores, for_json, joined
from harcore.evaluation.wording import caveats, headline, listed, window_note


@dataclass(frozen=True, eq=False)
class Fold:
    """One held-out subject, or one fold of recordings or blocks.

    `y` and the predictions have an entry for each labelled sample of the later part or, if it was
    scored by window, for each window.

    Attributes:
        name: The subject, or the fold's number.
        trained: Windows on the training side.
        personalised: The held-out windows that the model then learned from.
        moments_before: The later part's labels, with the predictions before it learned.
        moments_after: The same afterwards.
        same_bout: The classes of which the subject has only one bout. The model learned from its
            first half and was scored on its second, which says little of the next bout.
        window: The samples in a window, as chosen from the training side; None for a table.
        step: The samples from one window to the next, likewise.
        nbytes: The memory that the model then needed.
        curve: Its accuracy at even steps from learning nothing to learning everything.
        index_quality: With an index, its recall and the share of the store searched.
    """

    name: Any
    trained: int
    personalised: int
    moments_before: Moments = field(repr=False)
    moments_after: Moments = field(repr=False)
    same_bout: tuple[Any, ...] = ()
    window: int | None = None
    step: int | None = None
    nbytes: int = field(default=0, repr=False)
    curve: tuple[float, ...] = field(default=(), repr=False)
    index_quality: tuple[float, float] | None = field(default=None, repr=False)

    @property
    def scored(self) -> int:
        """The windows of the later part."""
        return int(self.moments_before.windows.sum())

    @property
    def before(self) -> float:
        """The accuracy on the later part before personalising."""
        return self.moments_before.accuracy

    @property
    def after(self) -> float:
        """The accuracy on the same part after personalising."""
        return self.moments_after.accuracy

    @property
    def y(self) -> NDArray[Any]:
        """The true labels of the later part."""
        return np.repeat(self.moments_before.true, self.moments_before.lengths)

    @property
    def predicted_before(self) -> NDArray[Any]:
        """What the model gave for each of `y` before it learned."""
        return np.repeat(self.moments_before.predicted, self.moments_before.lengths)

    @property
    def predicted_after(self) -> NDArray[Any]:
        """What it gave afterwards."""
        return np.repeat(self.moments_after.predicted, self.moments_after.lengths)


@dataclass(frozen=True, eq=False, repr=False)
class Evaluation:
    """How a model does on new wearers, and what it gains by learning from them.

    Attributes:
        split: What was held out: "subject", "recording" or "block".
        folds: What each held-out subject, or fold of recordings or blocks, gave.
        scores: On all that was held out, before any personalising, pooled over the folds.
        host_only: If the classifier does not compile, the reason.
        data_notes: What was found in the data, such as copies.
        background: What the models made of the `background`, if one was given.
    """

    split: str
    folds: tuple[Fold, ...]
    scores: Scores
    host_only: str | None = None
    data_notes: tuple[str, ...] = ()
    background: Background | None = None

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
        """The mean of the folds' accuracies after personalising. See `same_bout`."""
        return fmean(fold.after for fold in self.folds)

    @property
    def same_bout(self) -> tuple[Any, ...]:
        """The classes for which `after` is, for some subject, on the bout that was learned from."""
        return tuple(sorted({label for fold in self.folds for label in fold.same_bout}))

    @property
    def false_events_per_hour(self) -> float | None:
        """The events on the `background`, as a mean over the folds' models; None with none."""
        return self.background.false_events_per_hour if self.background else None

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

    @property
    def classes(self) -> NDArray[Any]:
        """The data's labels, sorted."""
        return self.scores.classes

    @property
    def notes(self) -> list[str]:
        """What a reader of these figures must know, in sentences."""
        notes = window_note([(fold.window, fold.step) for fold in self.folds])
        if self.scores.folds < len(self.folds):
            notes.append(f"The subjects were held out in {self.scores.folds} groups.")
        if self.split != "subject":
            notes.append(
                "With fewer than two subjects, this does not show how a new one would fare."
            )
        if self.host_only is not None:
            notes.append(f"This classifier is host-only. {self.host_only}")
        if self.same_bout:
            count = sum(bool(fold.same_bout) for fold in self.folds)
            notes.append(
                f'"After" is for the same bout that was learned from, and flatters: in {count} of '
                f"{len(self.folds)} folds there is only one bout of {listed(self.same_bout)}."
            )
        return [*notes, *caveats(self.scores), *self.data_notes]

    def later_scores(self, *, personalised: bool = True) -> Scores:
        """Scores the later part of every fold, on which `before` and `after` are measured.

        Args:
            personalised: Whether to score the predictions after personalising, or those before.

        Returns:
            The measures, pooled over the folds.
        """
        moments = (f.moments_after if personalised else f.moments_before for f in self.folds)
        return joined(Scores.of(own, self.classes) for own in moments)

    def confusion(self, *, personalised: bool = True) -> NDArray[np.int64]:
        """Counts the later part of every fold by its true and predicted class.

        Args:
            personalised: Whether to count the predictions after personalising, or those before.

        Returns:
            A row for each true class and a column for each predicted, in the order of `classes`.
        """
        return self.later_scores(personalised=personalised).confusion

    def class_scores(self, *, personalised: bool = True) -> list[ClassScore]:
        """Scores each class over the later part of every fold.

        Args:
            personalised: Whether to score the predictions after personalising, or those before.

        Returns:
            A score for each of `classes`, in order.
        """
        return self.later_scores(personalised=personalised).class_scores()

    def to_dict(self) -> dict[str, Any]:
        """Returns what `harcore evaluate --json` prints: the scores, the folds and the classes."""
        names = "trained", "personalised", "scored", "before", "after", "window", "step"
        folds = [
            {
                "name": for_json(fold.name),
            }
            | {name: getattr(fold, name) for name in names}
            | {"same_bout": list(map(for_json, fold.same_bout))}
            for fold in self.folds
        ]
        summary: dict[str, Any] = {"split": self.split, "scores": self.scores.to_dict()}
        summary |= {"before": self.before, "after": self.after, "nbytes": self.nbytes}
        summary |= {"same_bout": list(map(for_json, self.same_bout)), "host_only": self.host_only}
        if self.recall is not None:
            summary |= {"recall": self.recall, "searched": self.searched}
        if self.background is not None:
            summary["background"] = asdict(self.background)
        for when in ("before", "after"):
            later = self.later_scores(personalised=when == "after")
            summary[f"classes_{when}"] = later.to_dict()["classes"]
        return summary | {"folds": folds, "notes": self.notes}

    def __repr__(self) -> str:
        scores = self.scores
        marks = ", by window" * scores.by_window + ", host-only" * (self.host_only is not None)
        return (
            f"Evaluation({len(self.folds)} folds by {self.split}{marks}: {headline(scores)}; on "
            f"later data {self.before:.1%} before personalising, {self.after:.1%} after"
            f"{', on the same bout' * bool(self.same_bout)})"
        )
