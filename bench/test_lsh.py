"""The LSH index beside faiss's exact search and harcore's own."""

import numpy as np
import pytest

from bench import answers
from bench.knn_peers import Faiss
from bench.workloads import Workload, scaled_rows
from harcore import LSH, BoundedKNN
from tests import real_data

INDEXES = {
    "harcore exact": None,
    "harcore LSH()": LSH(),
    "harcore LSH(recall=0.95)": LSH(recall=0.95),
    "harcore LSH(20, 12, 1.5)": LSH(20, 12, 1.5),
}


def store_of(count):
    """Past DSADS's 8,000 rows, more are made by adding noise to them."""
    X, y, stream, labels = Workload(8000).data()
    random = np.random.default_rng(0)
    drawn = np.arange(count) % len(X)
    noise = 0.02 * random.standard_normal((count, X.shape[1]), np.float32)
    return X[drawn] + noise * (np.arange(count) >= len(X))[:, None], y[drawn], stream, labels


@pytest.mark.parametrize("name", [*INDEXES, "faiss"])
@pytest.mark.parametrize("calls", ["batch", "one call each"])
@pytest.mark.parametrize("stored", [1000, 8000, 200_000])
def test_lsh(measure, record, stored, calls, name):
    X, y, stream, labels = store_of(stored)
    stream, labels = (part[:: 1 + stored // 20_000] for part in (stream, labels))
    if name == "faiss":
        knn = Faiss(X, y, 3, "euclidean")
    else:
        knn = BoundedKNN(stored, scheme="fifo", index=INDEXES[name]).fit(X, y)
        if calls == "batch" and INDEXES[name] is not None:
            recall, searched = knn.index_quality(stream[::4])
            cell = {name.removeprefix("harcore "): f"{recall:.0%} from {searched:.0%}"}
            record(f"LSH recall | {stored:,} stored", cell)
    rows = list(stream)
    call = (
        (knn.predict, stream) if calls == "batch" else (lambda: list(map(knn.predict_one, rows)),)
    )
    found = measure(f"LSH | {stored:,} stored, {calls}", name, len(stream), lambda: call)
    if INDEXES.get(name) is None:
        answers.assert_same_labels(found, answers.batch_labels(X, y, stream, 3))
    else:
        # An index may miss neighbours, which its recall shows, but not by how it is called.
        np.testing.assert_array_equal(found, knn.predict(stream[::-1])[::-1])


@pytest.mark.parametrize("table", [real_data.dsads_table, real_data.uci_har], ids=["DSADS", "UCI"])
def test_recall_on_each_unseen_subject(record, table):
    X, y = scaled_rows(table().X.shape[1])
    subjects = np.sort(table().subjects)
    found = [
        BoundedKNN(8000, index=LSH(recall=0.95), random_state=seed)
        .fit(X[subjects != subject], y[subjects != subject])
        .index_quality(X[subjects == subject])
        for seed, subject in enumerate(np.unique(subjects))
    ]
    data = "DSADS" if table is real_data.dsads_table else "UCI HAR"
    for name, values in zip(("Recall", "Share searched"), 100 * np.transpose(found), strict=True):
        cell = f"{values.mean():.0f}% ({values.min():.0f} to {values.max():.0f})"
        record(f"LSH on new subjects | {data}, {X.shape[1]} features", {name: cell})
