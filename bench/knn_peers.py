"""The other ways to get a bounded kNN, each written to be as fast as its library allows.

Every class takes (stored rows, their integer labels, k, metric), replaces the oldest row, and gives
a tied vote to the nearest neighbour where the library leaves the vote to us.
"""

import faiss
import numpy as np
from river import neighbors
from sklearn.neighbors import KNeighborsClassifier

#: With more neighbours than this, a partition beats repeated argmin.
MANY = 30


def vote_one(labels):
    if len(labels) == 3:
        return labels[1] if labels[1] == labels[2] else labels[0]
    return max(dict.fromkeys(labels), key=labels.count)


def vote(labels):
    """For a matrix with each query's neighbours' labels, nearest first."""
    if labels.shape[1] == 3:
        return np.where(labels[:, 1] == labels[:, 2], labels[:, 1], labels[:, 0])
    cells = labels + np.arange(len(labels))[:, None] * (labels.max() + 1)
    support = np.bincount(cells.ravel())[cells]
    return labels[np.arange(len(labels)), support.argmax(axis=1)]


class Ring:
    def __init__(self, X, y, k, metric):
        self.rows, self.labels, self.k, self.metric = X.copy(), y.tolist(), k, metric
        self.label_array = y.copy()
        self.oldest = 0

    def learn_one(self, x, y):
        slot = self.oldest
        self.rows[slot] = x
        self.labels[slot] = y
        if self.k > MANY:
            self.label_array[slot] = y
        self.oldest = (slot + 1) % len(self.labels)


class Faiss(Ring):
    """IndexFlat, with rows overwritten in place and its Python wrapper bypassed."""

    def __init__(self, X, y, k, metric):
        super().__init__(X, y, k, metric)
        kind = faiss.METRIC_L2 if metric == "euclidean" else faiss.METRIC_L1
        self.index = faiss.IndexFlat(X.shape[1], kind)
        self.index.add(X)
        self.rows = faiss.rev_swig_ptr(self.index.get_xb(), X.size).reshape(X.shape)
        self.distances, self.found = np.empty(k, np.float32), np.empty(k, np.int64)
        self.outputs = faiss.swig_ptr(self.distances), faiss.swig_ptr(self.found)

    def predict_one(self, x):
        self.index.search_c(1, faiss.swig_ptr(x), self.k, *self.outputs)
        return vote_one([self.labels[slot] for slot in self.found.tolist()])

    def predict(self, X):
        return vote(self.label_array[self.index.search(X, self.k)[1]])


class Numpy(Ring):
    """A matrix product with cached norms."""

    def __init__(self, X, y, k, metric):
        super().__init__(X, y, k, metric)
        self.half_norms = np.einsum("ij,ij->i", X, X) / 2
        self.ones = np.ones(X.shape[1], np.float32)

    def learn_one(self, x, y):
        self.half_norms[self.oldest] = x.dot(x) * 0.5
        super().learn_one(x, y)

    def scores(self, x):
        if self.metric == "euclidean":
            return self.half_norms - self.rows.dot(x)
        gaps = self.rows - x
        return np.abs(gaps, out=gaps).dot(self.ones)

    def predict_one(self, x):
        scores, nearest = self.scores(x), []
        if self.k > MANY:
            slots = scores.argpartition(self.k)[: self.k]
            return vote(self.label_array[slots[scores[slots].argsort()]][None])[0]
        for _ in range(self.k):
            slot = scores.argmin()
            scores[slot] = np.inf
            nearest.append(self.labels[slot])
        return vote_one(nearest)

    def predict(self, X):
        return vote(self.label_array[self.nearest(X)])

    def nearest(self, X):
        found = np.empty((len(X), self.k), np.intp)
        chunk = max(2**18 // len(self.rows), 128)
        for first in range(0, len(X), chunk):
            queries = X[first : first + chunk]
            if self.metric == "euclidean":
                scores = queries @ self.rows.T
                np.subtract(self.half_norms, scores, out=scores)
            else:
                scores = np.array([self.scores(x) for x in queries])
            if self.k > MANY:
                slots = scores.argpartition(self.k)[:, : self.k]
                order = np.take_along_axis(scores, slots, 1).argsort()
                found[first : first + chunk] = np.take_along_axis(slots, order, 1)
                continue
            for rank in range(self.k):
                slots = found[first : first + chunk, rank] = scores.argmin(axis=1)
                scores[np.arange(len(queries)), slots] = np.inf
        return found


class Sklearn(Ring):
    """Brute force. It cannot replace a row, so the stream overwrites its private copy."""

    def __init__(self, X, y, k, metric):
        super().__init__(X, y, k, metric)
        self.model = KNeighborsClassifier(k, algorithm="brute", metric=metric).fit(self.rows, y)
        self.rows = self.model._fit_X

    def predict_one(self, x):
        found = self.model.kneighbors(x[None], return_distance=False)[0]
        return vote_one([self.labels[slot] for slot in found])

    def predict(self, X):
        return vote(self.label_array[self.model.kneighbors(X, return_distance=False)])


class River:
    """Its exact search, on dictionaries."""

    def __init__(self, X, y, k, metric):
        assert metric == "euclidean"
        engine = neighbors.LazySearch(window_size=len(X))
        model = neighbors.KNNClassifier(k, engine=engine, weighted=False)
        self.predict_one, self.learn_one = model.predict_one, model.learn_one
        for x, label in zip(X, y.tolist(), strict=True):
            self.learn_one(self.prepare(x), label)

    def prepare(self, x):
        return dict(enumerate(x.tolist()))
