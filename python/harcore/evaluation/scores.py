"""The measures of a model, pooled over folds, and whether two models' differ."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import reduce
from operator import add
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from harcore._base.arguments import one_of
from harcore.evaluation.moments import Moments
from harcore.evaluation.timing import Timing

Counts = NDArray[np.int64]
Shares = NDArray[np.float64]
METRICS = ("accuracy", "f1", "precision", "recall")


@dataclass(frozen=True)
class ClassScore:
    """One class's scores. A score with no cases is 0.

    Attributes:
        label: The class.
        windows: The scored windows that have this label at their centre.
        precision: The share of what was predicted as this class that is of it.
        recall: The share of it that was predicted as it.
        f1: The harmonic mean of those two.
        minutes: The time that has this label; None if it was scored by window.
        predicted_minutes: The labelled time that was predicted as it; None likewise.
    """

    label: Any
    windows: int
    precision: float
    recall: float
    f1: float
    minutes: float | None
    predicted_minutes: float | None


@dataclass(frozen=True, eq=False, repr=False)
class Scores:
    """How well a model did: from `score`, or pooled over the folds of `evaluate` or `compare`.

    Every labelled sample counts once or, if `by_window`, every window. Scores are shares, from 0
    to 1. A `metric` is "accuracy", "f1", "precision" or "recall", and any other raises ValueError.
    The last three are macro scores: means over the classes that the true labels have.

    Attributes:
        classes: The labels, sorted.
        confusion: Samples or windows by true class (rows) and predicted class (columns). What was
            given no class is in no column.
        windows: For each class, the windows that have it at their centre.
        totals: For each subject in each fold, three counts of each class: right, true, predicted.
        fold_of: The fold of each of those, from 0.
        subject_of: The subject of each, or None.
        rate: Samples per second; None if it was scored by window.
        unknown_count: The labelled samples that were called unknown.
        windowless_count: Those in recordings too short for a window. They count as wrong.
        untrained: Each class that was scored but not trained on, with the names of those folds.
        timing: The counts behind the measures of a stream; None if it was scored by window.

    Examples:
        >>> import harcore
        >>> model = harcore.train(harcore.Table([[0.0], [5.0]], ["sit", "run"]), k=1)
        >>> test = harcore.Table([[0.1], [0.2], [0.3], [0.4]], ["sit", "sit", "sit", "run"])
        >>> scores = harcore.score(model, test)
        >>> round(scores.f1, 2), scores.accuracy, scores.baseline_accuracy, scores.kappa
        (0.43, 0.75, 0.75, 0.0)
    """

    classes: NDArray[Any]
    confusion: Counts
    windows: Counts
    totals: Counts
    fold_of: Counts
    subject_of: tuple[Any, ...]
    rate: float | None
    unknown_count: int = 0
    windowless_count: int = 0
    untrained: dict[Any, tuple[Any, ...]] = field(default_factory=dict)
    timing: Timing | None = None

    @classmethod
    def of(cls, moments: Moments, classes: NDArray[Any]) -> Self:
        """Counts one fold's `moments`. `classes` is sorted, and has every true label."""
        count, lengths = len(classes), moments.lengths
        true = classes.searchsorted(moments.true)
        predicted = classes.searchsorted(moments.predicted).clip(max=count - 1)
        # Only what was given a class counts towards a column.
        named = lengths * (moments.has_window & (classes[predicted] == moments.predicted))
        subjects, part = [None], np.zeros_like(true)
        if moments.subjects is not None:
            names, part = np.unique(moments.subjects, return_inverse=True)
            subjects = names.tolist()

        def table(rows: Counts, height: int, columns: Counts, weights: Counts) -> Counts:
            cells = np.bincount(rows * count + columns, weights, height * count)
            return cells.astype(np.int64).reshape(height, count)

        kinds = (true, named * (true == predicted)), (true, lengths), (predicted, named)
        is_unknown = moments.has_window & (moments.predicted == moments.unknown)
        return cls(
            classes,
            table(true, count, predicted, named),
            table(0 * true, 1, true, moments.windows)[0],
            np.stack([table(part, len(subjects), *kind) for kind in kinds], axis=1),
            np.zeros(len(subjects), dtype=np.int64),
            tuple(subjects),
            moments.rate,
            int(lengths[is_unknown].sum()),
            int(lengths[~moments.has_window].sum()),
        )

    def trained_on(self, labels: Any, fold: Any = None) -> Self:
        """Returns these scores, with `untrained` naming `fold` for each class not in `labels`."""
        lacking = self.classes[(self.support > 0) & ~np.isin(self.classes, labels)].tolist()
        return replace(self, untrained=dict.fromkeys(lacking, () if fold is None else (fold,)))

    @property
    def by_window(self) -> bool:
        """Whether windows were counted one by one, as there was no stream to score."""
        return self.rate is None

    @property
    def support(self) -> Counts:
        """The samples, or windows, that have each class as their true label."""
        counts: Counts = self.totals[:, 1].sum(axis=0)
        return counts

    @property
    def f1(self) -> float:
        """Macro F1: each class counts alike, however rare it is."""
        return self.pooled("f1")

    @property
    def accuracy(self) -> float:
        """The share that was given its true label."""
        return self.pooled("accuracy")

    @property
    def baseline_accuracy(self) -> float:
        """The commonest class's share: the accuracy of always naming that class."""
        return float(self.support.max() / self.support.sum())

    @property
    def kappa(self) -> float:
        """Cohen's kappa: 1 if all is right, and 0 for guesses in the same proportions."""
        _, true, predicted = self.totals.sum(axis=0) / self.support.sum()
        chance = float(true @ predicted)
        return (self.accuracy - chance) / (1 - chance) if chance < 1 else 0.0

    @property
    def unknown(self) -> float:
        """The share that was called unknown. It is wrong, unless it is the data's null class."""
        return self.unknown_count / int(self.support.sum())

    @property
    def changes_per_minute(self) -> float | None:
        """How often the label changed from one class to another; None with no stream."""
        return self.timing.changes / self.minutes if self.timing and self.minutes else None

    @property
    def true_changes_per_minute(self) -> float | None:
        """The same of the true labels."""
        return self.timing.true_changes / self.minutes if self.timing and self.minutes else None

    @property
    def delay(self) -> float | None:
        """The median seconds from a bout's start until a window that ends gives its label.

        It is over the bouts that were recognised, and None if there are none or there is no stream.
        """
        return (
            float(np.median(self.timing.delays))
            if self.timing and len(self.timing.delays)
            else None
        )

    @property
    def event_f1(self) -> float | None:
        """The F1 of the events against the bouts, apart from a null class's; None with no stream.

        An event is right if it overlaps a bout of its class that no earlier event has taken.
        """
        events = self.timing.events if self.timing else None
        return 2 * events.right / max(events.true + events.found, 1) if events else None

    @property
    def minutes(self) -> float | None:
        """The labelled time that was scored; None if it was scored by window."""
        return self._minutes(int(self.support.sum()))

    @property
    def folds(self) -> int:
        """The number of folds."""
        return int(self.fold_of.max()) + 1

    def pooled(self, metric: str) -> float:
        """Returns `metric` over all the folds together."""
        return float(_measure(metric, self.totals.sum(axis=0)))

    def per_fold(self, metric: str) -> Shares:
        """Returns `metric` in each fold, over the classes that the fold has."""
        return self._grouped(metric, self.fold_of)

    def per_subject(self, metric: str) -> dict[Any, float]:
        """Returns each subject's `metric`, over the classes that they have; empty with none."""
        if None in self.subject_of:
            return {}
        names, groups = np.unique(self.subject_of, return_inverse=True)
        return dict(zip(names.tolist(), self._grouped(metric, groups).tolist(), strict=True))

    def mean(self, metric: str) -> float:
        """Returns the mean of `metric` over the folds. It flatters if they lack some classes."""
        return float(self.per_fold(metric).mean())

    @property
    def spread_over(self) -> str:
        """What `spread` is taken over: "subjects", or with fewer than two of those "folds"."""
        return "subjects" if len(set(self.subject_of)) > 1 else "folds"

    def spread(self, metric: str) -> float | None:
        """Returns the standard deviation of `metric` over `spread_over`; None if there is one."""
        if self.spread_over == "subjects":
            return _deviation(list(self.per_subject(metric).values()))
        return _deviation(self.per_fold(metric))

    def class_scores(self) -> list[ClassScore]:
        """Returns the scores and the time of each of `classes`, in order."""
        totals = self.totals.sum(axis=0)
        shares = (values.tolist() for values in _by_class(totals).values())
        minutes = (map(self._minutes, counts) for counts in totals[1:].tolist())
        return list(
            map(ClassScore, self.classes.tolist(), self.windows.tolist(), *shares, *minutes)
        )

    def p_value(self, other: "Scores", metric: str = "f1") -> float | None:
        """Tests whether two models differ, by Wilcoxon's two-sided signed-rank test.

        Args:
            other: Another model's scores on the same folds.
            metric: The score that is compared, fold by fold.

        Returns:
            The p-value, or None if there is only one fold.

        Raises:
            ValueError: If the two have different numbers of folds.
        """
        from scipy.stats import wilcoxon

        if self.folds != other.folds:
            raise ValueError("The test pairs folds, so both must be scored on the same ones.")
        if self.folds < 2:
            return None
        # Rounding makes differences that are equal on paper tie, as the test expects.
        differences = np.round(self.per_fold(metric) - other.per_fold(metric), 12)
        differences = differences[differences != 0]
        if len(differences) < 2:
            return 1.0
        return float(wilcoxon(differences).pvalue)

    def to_dict(self) -> dict[str, Any]:
        """Returns the pooled measures, with each class's and each subject's, as JSON holds them."""
        names = "f1 accuracy baseline_accuracy kappa unknown minutes by_window"
        names += " changes_per_minute true_changes_per_minute delay event_f1"
        f1, accuracy = self.per_subject("f1"), self.per_subject("accuracy")
        return {name: getattr(self, name) for name in names.split()} | {
            "f1_spread": self.spread("f1"),
            "classes": [vars(own) | {"label": for_json(own.label)} for own in self.class_scores()],
            "subjects": [{"name": for_json(s), "f1": f1[s], "accuracy": accuracy[s]} for s in f1],
            "untrained": [
                {"label": for_json(label), "folds": list(map(for_json, folds))}
                for label, folds in self.untrained.items()
            ],
        }

    def by_fold(self) -> dict[str, Any]:
        """Returns each metric's "mean", "std" and "folds", with "by_class" and "confusion"."""
        folds = {name: self.per_fold(name) for name in METRICS}
        summary: dict[str, Any] = {
            name: {"mean": self.mean(name), "std": _deviation(own), "folds": own.tolist()}
            for name, own in folds.items()
        }
        classes = {name: own.tolist() for name, own in _by_class(self.totals.sum(axis=0)).items()}
        return summary | {"by_class": classes, "confusion": self.confusion.tolist()}

    def __repr__(self) -> str:
        return (
            f"Scores(macro F1 {self.f1:.1%}, accuracy {self.accuracy:.1%} where the commonest "
            f"class is {self.baseline_accuracy:.1%}, kappa {self.kappa:.2f}"
            f"{', by window' * self.by_window})"
        )

    def _minutes(self, samples: int) -> float | None:
        return None if self.rate is None else samples / self.rate / 60

    def _grouped(self, metric: str, groups: Counts) -> Shares:
        totals = np.zeros((groups.max() + 1, *self.totals.shape[1:]), dtype=np.int64)
        np.add.at(totals, groups, self.totals)
        return _measure(metric, totals)


def joined(folds: Iterable[Scores]) -> Scores:
    """The folds of all of these, in order. They must have the same classes."""
    parts, untrained = list(folds), dict[Any, tuple[Any, ...]]()
    firsts = np.cumsum([0, *(part.folds for part in parts)])
    for part in parts:
        for label, names in part.untrained.items():
            untrained[label] = tuple(dict.fromkeys((*untrained.get(label, ()), *names)))
    timings = [part.timing for part in parts if part.timing is not None]
    added = "confusion", "windows", "unknown_count", "windowless_count"
    sums: dict[str, Any] = {name: sum(getattr(part, name) for part in parts) for name in added}
    return replace(
        parts[0],
        totals=np.concatenate([part.totals for part in parts]),
        fold_of=np.concatenate(
            [p.fold_of + first for p, first in zip(parts, firsts, strict=False)]
        ),
        subject_of=tuple(subject for part in parts for subject in part.subject_of),
        untrained=dict(sorted(untrained.items())),
        timing=reduce(add, timings) if timings else None,
        **sums,
    )


def for_json(label: Any) -> Any:
    """A label or a subject as JSON can hold it."""
    return str(label) if isinstance(label, bytes) else label


def _by_class(totals: Counts) -> dict[str, Shares]:
    """Any axes before the last two are kept, and 0 of 0 is 0."""
    right, true, predicted = np.moveaxis(totals, -2, 0)
    return {
        "precision": right / np.maximum(predicted, 1),
        "recall": right / np.maximum(true, 1),
        "f1": 2 * right / np.maximum(true + predicted, 1),
    }


def _measure(metric: str, totals: Counts) -> Shares:
    right, true, _ = np.moveaxis(totals, -2, 0)
    if one_of("metric", metric, METRICS) == "accuracy":
        return np.asarray(right.sum(axis=-1) / true.sum(axis=-1))
    return np.asarray(_by_class(totals)[metric].sum(axis=-1) / (true > 0).sum(axis=-1))


def _deviation(values: Any) -> float | None:
    return float(np.std(values, ddof=1)) if len(values) > 1 else None
