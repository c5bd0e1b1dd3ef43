"""Chooses the rows that a store starts with. No choice depends on what the classes are called."""

import numpy as np
from numpy.typing import NDArray

from harcore import _core
from harcore._base.blas import one_thread
from harcore.data.arrays import Floats
from harcore.data.labels import Codes, by_class, rank_in_class

_ITERATIONS = 8
#: More rows than this for each centre hardly move it.
_ROWS_PER_CENTRE = 200
_PAIRS_AT_ONCE = 1 << 18


def sample_prototypes(codes: Codes, capacity: int, seed: int) -> NDArray[np.intp]:
    """The row numbers, in order, of a stratified random draw with a row of every class.

    All rows are ranked once and the best are kept, so a smaller capacity keeps a subset of a
    larger one.
    """
    shuffled = _shuffled(len(codes), seed)
    rank, total = rank_in_class(codes[shuffled])
    # Webster's method of apportionment, after a first seat for each class.
    priority = np.where(rank == 0, 0, (rank + 0.5) / total)
    return np.sort(shuffled[np.argsort(priority, kind="stable")[:capacity]])


@one_thread()
def cluster_prototypes(
    rows: Floats, codes: Codes, capacity: int, seed: int
) -> tuple[Floats, Codes]:
    """k-means centres of each class. Classes get equal shares, as far as their rows allow."""
    shuffled = _shuffled(len(codes), seed)
    rank, _ = rank_in_class(codes[shuffled])
    seeds = shuffled[np.argsort(rank, kind="stable")[:capacity]]
    centres, owners = rows[seeds], codes[seeds]
    each = zip(
        by_class(shuffled, codes[shuffled]), by_class(np.arange(capacity), owners), strict=True
    )
    for members, places in each:
        if len(places) < len(members):
            centres[places] = _k_means(rows[members[: _ROWS_PER_CENTRE * len(places)]], len(places))
    return centres, owners


def _k_means(points: Floats, count: int) -> Floats:
    """Lloyd's iterations from the first points, each as two matrix products."""
    # About their own mean and within one, so that float32's dot products can tell distances apart.
    mean = points.mean(axis=0, dtype=np.float64)
    offsets = points - mean
    radius = np.abs(offsets).max() or 1
    # A last column of ones adds each centre's own term to its nearness, and counts its members.
    padded = np.ones((len(points), points.shape[1] + 1), np.float32)
    np.divide(offsets, radius, out=padded[:, :-1])
    centres, columns = padded[:count].copy(), np.ascontiguousarray(padded.T)
    stride = _PAIRS_AT_ONCE // count + 1
    for _ in range(_ITERATIONS):
        centres[:, -1] = -np.square(centres[:, :-1]).sum(axis=1) / 2
        sums = np.zeros_like(centres)
        for first in range(0, len(points), stride):
            nearness = centres @ columns[:, first : first + stride]
            is_nearest = np.equal(nearness, nearness.max(axis=0), out=nearness)
            sums += is_nearest @ padded[first : first + stride]
        # A centre that loses all its rows stays where it was, which does no harm.
        np.divide(sums, sums[:, -1:], out=centres, where=sums[:, -1:] > 0)
    return np.asarray(mean + centres[:, :-1] * radius)


def _shuffled(count: int, seed: int) -> NDArray[np.intp]:
    # The complement keeps this stream apart from the one that the scheme draws from.
    return np.argsort(_core.random_words(seed ^ 0xFFFFFFFF, count), kind="stable")
