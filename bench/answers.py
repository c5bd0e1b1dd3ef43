"""What a kNN should answer, by brute force in float64, to check harcore and its peers alike."""

import numpy as np
from scipy.spatial.distance import cdist

from bench.knn_peers import vote

#: Float32 may order two almost equal distances either way, so a label in 1,000 may differ.
LEAST_AGREEMENT = 0.999


def assert_same_labels(found, expected):
    found = np.ravel(found)
    assert found.shape == expected.shape
    agreement = np.mean(found == expected)
    assert agreement >= LEAST_AGREEMENT, f"only {agreement:.2%} of the labels agree"


def _nearest(queries, rows, k, metric):
    distances = cdist(queries, rows, {"manhattan": "cityblock"}.get(metric, metric))
    slots = distances.argpartition(k - 1)[:, :k]
    return np.take_along_axis(slots, np.take_along_axis(distances, slots, 1).argsort(), 1)


def batch_labels(X, y, queries, k, metric="euclidean"):
    X, chunks = X.astype(np.float64), 1 + len(queries) * len(X) // 2**23
    parts = [_nearest(part, X, k, metric) for part in np.array_split(queries, chunks)]
    return vote(y[np.concatenate(parts)])


def stream_neighbours(X, y, stream, labels, k, metric="euclidean", *, rescaled=False):
    """The labels of each row's neighbours, nearest first, among the `len(X)` rows before it.

    `rescaled` first divides each feature by its range in those rows, as MOA does.
    """
    rows, known = np.vstack([X, stream], dtype=np.float64), np.append(y, labels)
    found = []
    for first in range(len(stream)):
        held, query = rows[first : first + len(X)], rows[None, first + len(X)]
        if rescaled:
            ranges = np.where(np.ptp(held, axis=0) > 0, np.ptp(held, axis=0), np.inf)
            held, query = held / ranges, query / ranges
        found.append(known[first + _nearest(query, held, k, metric)[0]])
    return np.array(found)


def assert_a_commonest_label(found, neighbours):
    """For a peer that breaks a tied vote its own way."""
    votes = (neighbours[:, :, None] == neighbours[:, None]).sum(axis=2)
    assert_same_labels((neighbours == np.reshape(found, (-1, 1))).sum(axis=1), votes.max(axis=1))
