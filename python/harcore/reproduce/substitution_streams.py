"""Which windows each protocol streams, and how it scales their features."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import reduce
from typing import Any

import numpy as np

from harcore._base.arguments import among
from harcore.data.arrays import Floats
from harcore.data.recordings import Recordings
from harcore.data.table import Table
from harcore.datasets.pamap2 import PROTOCOL_ACTIVITIES
from harcore.evaluation.splits import HELD_OUT_SHARE, Split, new_wearer_splits, with_personalising
from harcore.features.affine import Affine, fit_min_max
from harcore.training.feature_matrix import FeatureMatrix

#: The paper's windows for PAMAP2, and the subject that it calls user 5.
PAMAP2_WINDOW, PAMAP2_STEP, _USER_5 = 300, 270, 105
#: About the length of the paper's stream.
_STREAM_WINDOWS = 1000


@dataclass(frozen=True)
class Streams:
    """The splits of one protocol.

    Attributes:
        splits: One for each seed.
        scaling: Takes the training rows, and gives what scales every row.
        follows: The dataset whose procedure in the paper this is, if any.
        other_splits: If the paper fixes the split: others of its kind, to show how much it matters.
    """

    splits: list[Split]
    scaling: Callable[[Floats], Affine]
    follows: str | None = None
    other_splits: Sequence[Split] = ()


def is_pamap2(data: Recordings | Table) -> bool:
    if not isinstance(data, Recordings) or data.subjects is None:
        return False
    has_user = _USER_5 in data.subjects.tolist()
    return has_user and set(PROTOCOL_ACTIVITIES) <= set(data.classes.tolist())


def by_subject(matrix: FeatureMatrix, subjects: Sequence[Any] | None, seeds: int) -> Streams:
    """Unless they are named, the first seed streams those with most windows, and each later one
    starts further down that list."""
    wearers = [with_personalising(matrix.index, split) for split in _wearers(matrix)]
    if subjects is not None:
        return Streams([_joined(matrix, _named(wearers, subjects))] * seeds, _min_max)
    sizes = np.array([len(split.personalise) + len(split.test) for split in wearers])
    enough, order, splits = (
        min(_STREAM_WINDOWS, HELD_OUT_SHARE * sizes.sum()),
        np.arange(len(sizes)),
        [],
    )
    for _ in range(seeds):
        count = min(1 + int(np.sum(np.cumsum(sizes[order]) < enough)), max(len(order) - 1, 1))
        splits.append(_joined(matrix, [wearers[i] for i in order[:count]]))
        order = np.roll(order, -count)
    return Streams(splits, _min_max)


def as_in_the_paper(
    data: Recordings | Table, matrix: FeatureMatrix, subjects: Sequence[Any] | None, seeds: int
) -> Streams:
    """Recordings of several people are treated as PAMAP2 is, and other data as WISDM is."""
    several = data.subjects is not None and len(np.unique(data.subjects)) > 1
    if subjects is None and not (several and isinstance(data, Recordings)):
        own, *others = (_run_of_rows(matrix, 1 - seed / seeds) for seed in range(seeds))
        return Streams([own] * seeds, _unscaled, "WISDM", others)

    streamed = np.ones(len(matrix.y), bool)
    if is_pamap2(data):
        streamed = np.isin(matrix.y, PROTOCOL_ACTIVITIES)
        subjects = subjects or [_USER_5]
    wearers = [
        replace(split, test=split.test[:0], personalise=split.test[streamed[split.test]])
        for split in _wearers(matrix)
    ]
    wearers = [split for split in wearers if len(split.personalise)]
    chosen = wearers[:1] if subjects is None else _named(wearers, subjects)
    others = [_joined(matrix, [split]) for split in wearers if split not in chosen]
    return Streams([_joined(matrix, chosen)] * seeds, _by_magnitude, "PAMAP2", others[: seeds - 1])


def _wearers(matrix: FeatureMatrix) -> list[Split]:
    """A split for each, from the one with most windows."""
    splits = new_wearer_splits(matrix.index, len(matrix.y))
    return sorted(splits, key=lambda split: -len(split.test))


def _named(wearers: list[Split], subjects: Sequence[Any]) -> list[Split]:
    are_subjects = wearers[0].held_out == "subject"
    known = np.sort([split.name for split in wearers]) if are_subjects else None
    wanted = among("subject", subjects, known)
    return [split for split in wearers if split.name in wanted]


def _joined(matrix: FeatureMatrix, chosen: list[Split]) -> Split:
    """Several wearers as one, so that the stream is long enough."""
    train = reduce(np.intersect1d, (split.train for split in chosen))
    earlier = np.sort(np.concatenate([split.personalise for split in chosen]))
    later = np.sort(np.concatenate([split.test for split in chosen]))
    if len(later):
        # Between two blocks of one recording, a window may overlap the other block's.
        earlier = matrix.index.clear_of(earlier, later)
    held_out = chosen[0].held_out
    names = ", ".join(str(name) for name in sorted(split.name for split in chosen))
    return _checked(Split(train, later, held_out, f"{held_out} {names}", earlier))


def _run_of_rows(matrix: FeatureMatrix, end: float) -> Split:
    """30% of the windows in their order, ending at this share of them. They may wrap round."""
    count = len(matrix.y)
    length = max(round(HELD_OUT_SHARE * count), 1)
    stream = np.sort((round(end * count) - length + np.arange(length)) % count)
    train = matrix.index.clear_of(np.setdiff1d(np.arange(count), stream), stream)
    name = "the last 30% of the windows" if end == 1 else f"the 30% that end at {end:.1%}"
    return _checked(Split(train, stream[:0], "window", name, stream))


def _checked(split: Split) -> Split:
    if len(split.train) == 0 or len(split.test) + len(split.personalise) == 0:
        raise ValueError("Too little data: nothing is left to train on, or nothing to hold out.")
    return split


def _min_max(rows: Floats) -> Affine:
    return fit_min_max(rows, impute=True)


def _unscaled(rows: Floats) -> Affine:
    """Only fills in a missing value, with its column's mean."""
    return replace(_min_max(rows), centre=np.zeros(rows.shape[1]), scale=np.ones(rows.shape[1]))


def _by_magnitude(rows: Floats) -> Affine:
    largest = np.nan_to_num(np.fmax.reduce(np.abs(rows), axis=0)).astype(np.float64)
    return _unscaled(rows).then_scale(0.0, 1 / np.where(largest > 1e-30, largest, 1))
