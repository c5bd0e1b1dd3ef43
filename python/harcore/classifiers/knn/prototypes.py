"""Chooses the rows that a store starts with. No choice depends on what the classes are called."""

import warnings

import numpy as np
from numpy.typing import NDArray

from harcore import _core
from harcore._base.blas import one_thread
from harcore.data.arrays import Floats
from harcore.data.labels import Codes, rank_in_class

_ITERATIONS = 8
#: More rows than this for each centre hardly move it.
_ROWS_PER_CENTRE = 200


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
    from scipy.cluster.vq import kmeans2

    shuffled = _shuffled(len(codes), seed)
    rank, _ = rank_in_class(codes[shuffled])
    seeds = shuffled[np.argsort(rank, kind="stable")[:capacity]]
    centres, owners = rows[seeds], codes[seeds]
    for members, places in zip(
        _by_class(shuffled, codes), _by_class(np.arange(capacity), owners), strict=True
    ):
        if len(places) == len(members):
            continue
        # In float64 and about their own mean, as scipy's distances come from dot products.
        points = rows[members[: _ROWS_PER_CENTRE * len(places)]].astype(np.float64)
        mean = points.mean(axis=0)
        # A centre that loses all its rows stays where it was, which does no harm.
        with warnings.catch_warnings(action="ignore", category=UserWarning):
            found, _ = kmeans2(points - mean, centres[places] - mean, _ITERATIONS, minit="matrix")
        centres[places] = found + mean
    return centres, owners


def _shuffled(count: int, seed: int) -> NDArray[np.intp]:
    # The complement keeps this stream apart from the one that the scheme draws from.
    return np.argsort(_core.random_words(seed ^ 0xFFFFFFFF, count), kind="stable")


def _by_class(numbers: NDArray[np.intp], codes: Codes) -> list[NDArray[np.intp]]:
    ordered = numbers[np.argsort(codes[numbers], kind="stable")]
    return np.split(ordered, np.flatnonzero(np.diff(codes[ordered])) + 1)
