"""The bounded kNN beside its peers. Each run also checks their labels against brute force."""

from functools import cache, partial

import pytest

import harcore
from bench import answers
from bench.knn_peers import Faiss, Numpy, River, Sklearn, vote
from bench.moa_peer import Moa
from bench.workloads import HEADLINE, VARIATIONS

PEERS = {"faiss": Faiss, "numpy": Numpy, "scikit-learn": Sklearn, "river": River, "MOA": Moa}
FAST_PEERS = ["faiss", "numpy", "scikit-learn"]
#: These take milliseconds a row, so they get a shorter stream.
SLOW_STREAM_ROWS = {"scikit-learn": 100, "river": 50, "MOA": 200}


def fitted(X, y, k, metric):
    """With its 8-bit copy already built, as a peer's index and norms are."""
    knn = harcore.BoundedKNN(len(X), k, "fifo", metric).fit(X, y)
    knn.predict(X[:1])
    return knn


def run_stream(model, pairs):
    predict_one, learn_one = model.predict_one, model.learn_one
    predictions = []
    for x, y in pairs:
        predictions.append(predict_one(x))
        learn_one(x, y)
    return predictions


def stream_call(name, fitting, stream, labels):
    """A fresh contender's function for the whole stream, and its arguments."""
    model = PEERS.get(name, fitted)(*fitting)
    if name == "harcore prequential":
        return model.prequential, stream, labels
    prepared = map(getattr(model, "prepare", lambda x: x), stream)
    return run_stream, model, list(zip(prepared, labels.tolist(), strict=True))


STREAM_CASES = [
    (workload, name)
    for workload in HEADLINE + VARIATIONS
    for name in [
        "harcore prequential",
        "harcore, one call each",
        *(PEERS if workload in HEADLINE else FAST_PEERS),
    ]
]


@cache
def stream_neighbours(workload, rescaled_rows):
    X, y, stream, labels = workload.data()
    given = X, y, stream[:rescaled_rows], labels[:rescaled_rows], workload.k, workload.metric
    return answers.stream_neighbours(*given, rescaled=rescaled_rows is not None)


@cache
def batch_labels(workload):
    return answers.batch_labels(*workload.data()[:3], workload.k, workload.metric)


@pytest.mark.parametrize(("workload", "name"), STREAM_CASES, ids=str)
def test_test_then_train(measure, workload, name):
    X, y, stream, labels = workload.data()
    rows = SLOW_STREAM_ROWS.get(name, len(stream))
    stream, labels = stream[:rows], labels[:rows]
    setup = partial(stream_call, name, (X, y, workload.k, workload.metric), stream, labels)
    predicted = measure(f"test-then-train | {workload}", name, rows, setup)
    neighbours = stream_neighbours(workload, rows if name == "MOA" else None)[:rows]
    if name in ("river", "MOA"):
        answers.assert_a_commonest_label(predicted, neighbours)
    else:
        answers.assert_same_labels(predicted, vote(neighbours))


@pytest.mark.parametrize("name", ["harcore", *FAST_PEERS])
@pytest.mark.parametrize("workload", HEADLINE + VARIATIONS, ids=str)
def test_batch_predict(measure, workload, name):
    X, y, queries, _ = workload.data()
    model = PEERS.get(name, fitted)(X, y, workload.k, workload.metric)
    predicted = measure(
        f"batch predict | {workload}", name, len(queries), lambda: (model.predict, queries)
    )
    answers.assert_same_labels(predicted, batch_labels(workload))
