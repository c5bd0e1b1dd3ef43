"""The ways to divide windows into a training side and a test side."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from harcore._base.arguments import one_of, whole_number
from harcore.data.labels import rank_in_class
from harcore.data.window_index import Mask, WindowIndex
from harcore.data.windows import Indices
from harcore.evaluation.splits import hold_out_groups

PROTOCOLS = ("subject", "holdout", "kfold", "shuffled")
_HELD_OUT_SHARE = 0.3


@dataclass(frozen=True, eq=False)
class Partition:
    """Window numbers, in time order."""

    train: Indices
    test: Indices

    def within(self, rows: Indices) -> "Partition":
        """The same windows, numbered by their places in the sorted `rows`."""
        return Partition(rows.searchsorted(self.train), rows.searchsorted(self.test))


@dataclass(frozen=True)
class Protocol:
    """Only under "shuffled" can windows that share a sample fall on different sides.

    Attributes:
        name: "subject" holds out whole subjects in turn or, lacking those, recordings or blocks.
            "holdout" holds out 30% of them once. "kfold" holds out a contiguous block of each
            subject's each class in turn. "shuffled" deals out windows at random.
        folds: The most folds to make.
    """

    name: str = "subject"
    folds: int = 10
    seed: int = 0

    def __post_init__(self) -> None:
        one_of("protocol", self.name, PROTOCOLS)
        whole_number("folds", self.folds, 2, 10_000)

    def partitions(
        self, index: WindowIndex, rows: Indices | None = None, is_test: Mask | None = None
    ) -> tuple[str, list[Partition]]:
        """What is held out, and the partitions of `rows`. A hold-out follows `is_test` if given."""
        rows = np.arange(len(index.classes)) if rows is None else rows
        own = _part(index, rows)
        if self.name == "holdout":
            published = is_test is not None and 0 < is_test[rows].sum() < len(rows)
            kind, held = ("published", is_test[rows]) if published else self._held_out(own)  # type: ignore[index]
            masks = [held]
        else:
            kind, groups = self._folds(own)
            masks = [groups == group for group in np.unique(groups)]
        sides = [(rows[~held], rows[held]) for held in masks]
        if self.name != "shuffled":
            sides = [(index.clear_of(train, test), test) for train, test in sides]
        return kind, [Partition(train, test) for train, test in sides]

    def _folds(self, index: WindowIndex) -> tuple[str, NDArray[Any]]:
        if self.name == "subject":
            kind, groups = hold_out_groups(index, self.folds)
            return kind, _numbered(groups) % self.folds
        if self.name == "shuffled":
            order = np.random.default_rng(self.seed).permutation(len(index.classes))
            return "window", order % self.folds
        strata = index.classes
        if index.subjects is not None:
            strata = _numbered(_numbered(index.subjects) * (strata.max() + 1) + strata)
        rank, total = rank_in_class(strata)
        return "block", rank * self.folds // total

    def _held_out(self, index: WindowIndex) -> tuple[str, Mask]:
        kind, groups = hold_out_groups(index, 10)
        names = np.unique(groups)
        if kind == "subject":
            names = np.random.default_rng(self.seed).permutation(names)
        return kind, np.isin(groups, names[-max(round(_HELD_OUT_SHARE * len(names)), 1) :])


def can_train(index: WindowIndex, partition: Partition) -> bool:
    return len(np.unique(index.classes[partition.train])) > 1


def require_trainable(index: WindowIndex, kind: str, partitions: list[Partition]) -> None:
    for number, partition in enumerate(partitions, start=1):
        if not can_train(index, partition):
            raise ValueError(
                f"Too little data: held out by {kind}, fold {number} leaves fewer than two classes "
                "to train on. Record each activity more than once, use shorter windows, or choose "
                "another protocol."
            )


def validations(index: WindowIndex, rows: Indices, folds: int = 3) -> list[Partition]:
    """Partitions of training rows for tuning, by subject. Those too small to use are left out."""
    partitions = Protocol("subject", folds).partitions(index, rows)[1]
    return [partition for partition in partitions if can_train(index, partition)]


def _numbered(values: NDArray[Any]) -> Indices:
    return np.unique(values, return_inverse=True)[1]


def _part(index: WindowIndex, rows: Indices) -> WindowIndex:
    arrays = {name: v[rows] for name, v in vars(index).items() if isinstance(v, np.ndarray)}
    return replace(index, **arrays)  # type: ignore[arg-type]
