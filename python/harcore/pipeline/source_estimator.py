"""Turns the engine's raw scores into what an estimator's own methods would give."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from harcore._base.arguments import one_of

Scores = NDArray[np.float64]

DECISIONS = ("as they are", "one column", "negated column", "votes")
PROBABILITIES = ("as they are", "logistic", "softmax", "coupled")


@dataclass(frozen=True)
class SourceEstimator:
    """The estimator that a model was compiled from.

    Attributes:
        decisions: How scores become `decision_function`, or None if it had none.
        probabilities: The same for `predict_proba`.
        platt: For "coupled", each pair's sigmoid: the slopes, then the offsets.
    """

    estimator: str
    n_parameters: int
    decisions: str | None = None
    probabilities: str | None = None
    platt: tuple[list[float], list[float]] | None = None
    agreement: float | None = None

    def __post_init__(self) -> None:
        for name, choices in (("decisions", DECISIONS), ("probabilities", PROBABILITIES)):
            if getattr(self, name) is not None:
                one_of(name, getattr(self, name), choices)

    def decision_values(self, scores: Scores, classes: int) -> Scores:
        if self.decisions == "votes":
            return _votes_with_confidence(scores, classes)
        if self.decisions == "as they are":
            return scores
        return scores[:, 0] if self.decisions == "one column" else -scores[:, 0]

    def class_probabilities(self, scores: Scores, classes: int) -> Scores:
        if self.probabilities == "coupled":
            slopes, offsets = np.array(self.platt)
            return _coupled(
                np.clip(_logistic(-(slopes * scores + offsets)), 1e-7, 1 - 1e-7), classes
            )
        if self.probabilities == "as they are":
            return scores
        if scores.shape[1] == 1:
            second = _logistic(scores * (2 if self.probabilities == "softmax" else 1))
            return np.hstack([1 - second, second])
        softmax = self.probabilities == "softmax"
        odds = np.exp(scores - scores.max(axis=1, keepdims=True)) if softmax else _logistic(scores)
        shares: Scores = odds / odds.sum(axis=1, keepdims=True)
        return shares


def _logistic(values: Scores) -> Scores:
    result: Scores = np.exp(-np.logaddexp(0, -values))
    return result


def _per_class(for_first: Scores, for_second: Scores, classes: int) -> Scores:
    """Sums, for each class, its own side of every pair that it is in."""
    first, second = np.triu_indices(classes, 1)
    order = np.argsort(np.concatenate([first, second]), kind="stable")
    sides = np.hstack([for_first, for_second])[:, order]
    sums: Scores = sides.reshape(len(sides), classes, classes - 1).sum(axis=2, dtype=np.float64)
    return sums


def _votes_with_confidence(scores: Scores, classes: int) -> Scores:
    """scikit-learn's one-vs-rest shape: wins, plus a confidence squashed into (-1/3, 1/3)."""
    won = (scores >= 0).astype(np.float64)
    confidence = _per_class(scores, -scores, classes)
    squashed: Scores = confidence / (3 * (np.abs(confidence) + 1))
    return _per_class(won, 1 - won, classes) + squashed


def _coupled(pairwise: Scores, classes: int) -> Scores:
    """Wu, Lin and Weng's second method. libsvm iterates towards this solution and stops short."""
    first, second = np.triu_indices(classes, 1)
    system = np.ones((len(pairwise), classes + 1, classes + 1))
    system[:, first, second] = system[:, second, first] = -pairwise * (1 - pairwise)
    diagonal = np.arange(classes)
    system[:, diagonal, diagonal] = _per_class((1 - pairwise) ** 2, pairwise**2, classes)
    system[:, classes, classes] = 0
    return np.linalg.solve(system, np.eye(classes + 1)[classes])[:, :classes]
