"""Decides what trains a model, what personalises it and what scores it.

The rules divide the rows of a `WindowIndex`. For a stream those are pieces of bouts, which
`folds.py` turns into windows once a fold has chosen their size.
"""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from harcore._base.arguments import one_of, whole_number
from harcore.data.labels import rank_in_class
from harcore.data.recordings import Recordings
from harcore.data.window_index import Mask, WindowIndex
from harcore.data.windows import Indices

PROTOCOLS = ("subject", "holdout", "kfold", "shuffled")
HELD_OUT_SHARE = 0.3

#: Folds of recordings or blocks that stand in for wearers, in data with fewer than two subjects.
WEARER_FOLDS = 5
#: More subjects than this are held out in groups, so that the time grows only as the data does.
_MOST_SUBJECTS, _SUBJECT_GROUPS = 30, 10


@dataclass(frozen=True, eq=False)
class Split:
    """One fold's windows, by their numbers, in time order.

    Attributes:
        train: The windows that the model is fitted to.
        test: The windows that it is scored on.
        held_out: What was kept from training: "subject", "recording", "block", "window", or
            "published" for a test side that came with the data.
        name: The held-out subject, or else the fold's number.
        personalise: Held-out windows that the model may learn from after it is fitted.
        same_bout: The classes for which those and the test windows are parts of one bout.
        stream: If it is scored on a stream: the test side, labelled only where it is scored.
    """

    train: Indices
    test: Indices
    held_out: str = "published"
    name: Any = 1
    personalise: Indices = field(default_factory=lambda: np.arange(0))
    same_bout: Indices = field(default_factory=lambda: np.arange(0))
    stream: Recordings | None = None


@dataclass(frozen=True)
class Protocol:
    """A rule for making splits. Only "shuffled" puts windows that share a sample on both sides.

    Attributes:
        name: "subject" holds out whole subjects in turn or, lacking those, recordings or blocks.
            "holdout" holds out 30% of them once, or a table's published test rows. "kfold" holds
            out a contiguous block of each subject's each class in turn. "shuffled" deals out
            windows at random.
        folds: The most folds to make.
        seed: Seeds "holdout" and "shuffled".
    """

    name: str = "subject"
    folds: int = 10
    seed: int = 0

    def __post_init__(self) -> None:
        one_of("protocol", self.name, PROTOCOLS)
        whole_number("folds", self.folds, 2, 10_000)

    def splits(self, index: WindowIndex, rows: Indices | None = None) -> list[Split]:
        """Splits of the windows numbered `rows`, or by default of all those in `index`."""
        rows = np.arange(len(index.classes)) if rows is None else rows
        if self.name != "holdout":
            return _each_in_turn(index, rows, *self._folds(index.subset(rows)))
        held_out, is_test = self._test_side(index.subset(rows))
        return [_holding_out(index, rows, is_test, held_out, 1)]

    def _folds(self, index: WindowIndex) -> tuple[str, NDArray[Any]]:
        """What is held out, and each window's fold."""
        if self.name == "subject":
            held_out, groups = _groups(index, self.folds)
            return held_out, _numbered(groups) % self.folds + 1
        if self.name == "shuffled":
            order = np.random.default_rng(self.seed).permutation(len(index.classes))
            return "window", order % self.folds + 1
        strata = index.classes
        if index.subjects is not None:
            strata = _numbered(_numbered(index.subjects) * (strata.max() + 1) + strata)
        return "block", _blocks(strata, self.folds)

    def _test_side(self, index: WindowIndex) -> tuple[str, Mask]:
        if index.is_test is not None and index.is_test.any() and not index.is_test.all():
            return "published", index.is_test
        held_out, groups = _groups(index, 10)
        names = np.unique(groups)
        if held_out == "subject":
            names = np.random.default_rng(self.seed).permutation(names)
        return held_out, np.isin(groups, names[-max(round(HELD_OUT_SHARE * len(names)), 1) :])


def new_wearer_splits(index: WindowIndex, most: int = _MOST_SUBJECTS) -> list[Split]:
    """Holds out each subject in turn or, if there are more than `most`, ten groups of them."""
    held_out, groups = _groups(index, WEARER_FOLDS)
    if held_out == "subject" and (numbers := _numbered(groups)).max() >= most:
        groups = numbers % _SUBJECT_GROUPS + 1
    return _each_in_turn(index, np.arange(len(index.classes)), held_out, groups)


def each_wearer(index: WindowIndex, split: Split) -> list[Split]:
    """A split for each subject on the test side, or else the split itself."""
    if split.held_out != "subject":
        return [split]
    assert index.subjects is not None
    names, numbers = np.unique(index.subjects[split.test], return_inverse=True)
    return [
        replace(split, test=split.test[numbers == number], name=name)
        for number, name in enumerate(names.tolist())
    ]


def with_personalising(index: WindowIndex, split: Split) -> Split:
    """Divides one wearer's test side: the earlier part personalises, and the later is scored."""
    rows = split.test[np.argsort(index.position[split.test], kind="stable")]
    is_earlier, same_bout = _earlier(index.subset(rows))
    later = np.sort(rows[~is_earlier])
    earlier = index.clear_of(np.sort(rows[is_earlier]), later)
    same_bout = np.intersect1d(same_bout, index.classes[earlier])
    return replace(split, test=later, personalise=earlier, same_bout=same_bout)


def validation_splits(index: WindowIndex, rows: Indices, folds: int = 3) -> list[Split]:
    """Splits of the training `rows` by subject, for tuning, less any too small to train on."""
    return [s for s in Protocol("subject", folds).splits(index, rows) if _can_train(index, s)]


def require_trainable(index: WindowIndex, splits: list[Split]) -> list[Split]:
    """Returns `splits`, or raises ValueError if one has fewer than two classes to train on."""
    for split in splits:
        if not _can_train(index, split):
            raise ValueError(
                f"Too little data: held out by {split.held_out}, fold {split.name} leaves fewer "
                "than two classes to train on, once any copies of its test side are left out. "
                "Record each activity more than once, use shorter windows, or choose another "
                "protocol."
            )
    return splits


def _can_train(index: WindowIndex, split: Split) -> bool:
    return len(np.unique(index.classes[split.train])) > 1


def _each_in_turn(
    index: WindowIndex, rows: Indices, held_out: str, groups: NDArray[Any]
) -> list[Split]:
    names = np.unique(groups).tolist()
    return [_holding_out(index, rows, groups == name, held_out, name) for name in names]


def _holding_out(
    index: WindowIndex, rows: Indices, is_test: Mask, held_out: str, name: Any
) -> Split:
    train, test = rows[~is_test], rows[is_test]
    # Shuffled windows are left to overlap, as they do in the papers that shuffle them.
    train = train if held_out == "window" else index.clear_of(train, test)
    return Split(train, test, held_out, name)


def _groups(index: WindowIndex, folds: int) -> tuple[str, NDArray[Any]]:
    """The largest unit that can be held out, and each window's subject or else its fold."""
    if index.subjects is not None and len(np.unique(index.subjects)) > 1:
        return "subject", index.subjects
    fewest = _fewest_with_a_class(index, index.recording)
    if fewest > 1:
        # Dealing the recordings of each class to the folds in turn keeps that class in training.
        recordings, first = np.unique(index.recording, return_index=True)
        fold = np.empty(len(recordings), dtype=np.int64)
        fold[np.argsort(index.classes[first], kind="stable")] = np.arange(len(recordings))
        groups = (fold % min(fewest, folds))[recordings.searchsorted(index.recording)] + 1
        if _fewest_with_a_class(index, groups) > 1:
            return "recording", groups
    return "block", _blocks(index.classes, folds)


def _fewest_with_a_class(index: WindowIndex, groups: Indices) -> int:
    """The number of groups that have the least widespread class."""
    pairs = np.unique(np.column_stack([index.classes, groups]), axis=0)
    return int(np.unique(pairs[:, 0], return_counts=True)[1].min())


def _blocks(strata: Indices, folds: int) -> Indices:
    """Cuts each stratum's rows, in time order, into blocks numbered from 1."""
    rank, total = rank_in_class(strata)
    return rank * folds // total + 1


def _numbered(values: NDArray[Any]) -> Indices:
    return np.unique(values, return_inverse=True)[1]


def _earlier(index: WindowIndex) -> tuple[Mask, Indices]:
    """Which of one wearer's rows, in time order, personalise; and the classes with one bout."""
    # The first recording against the rest, if it has nearly all that the wearer does.
    in_first = index.recording == index.recording[0]
    in_first &= ~np.isin(index.bout, index.bout[~in_first])
    shown, sizes = np.unique(index.classes[in_first]), np.broadcast_to(index.size, in_first.shape)
    covered = np.average(np.isin(index.classes, shown), weights=sizes)
    if not in_first.all() and len(shown) > 1 and covered >= 0.9:
        return in_first, np.arange(0)

    # The first half of each class's bouts or, if it has only one, of that bout.
    _, first, bout = np.unique(index.bout, return_index=True, return_inverse=True)
    bout_rank, bouts = (values[bout] for values in rank_in_class(index.classes[first]))
    rank, total = rank_in_class(index.classes)
    is_earlier = np.where(bouts > 1, bout_rank < bouts // 2, rank < total // 2)
    return is_earlier, np.unique(index.classes[bouts == 1])
