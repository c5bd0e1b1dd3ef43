"""SAM-kNN beside MOA's on drifting streams, with k = 5 and 1,000 rows."""

from functools import cache

import numpy as np
import pytest

import harcore
from bench.moa_peer import Moa
from bench.test_knn import run_stream
from tests import real_data

#: The two differ in their random centres, and in when they recompute a candidate's error.
TOLERANCE = 0.015


def stream_call(name, X, y):
    """Each has learned the first row, and is given the rest."""
    if name == "MOA":
        model = Moa(X[:1], y[:1], 5, "euclidean", "SAMkNN", 1000, classes=y.max() + 1)
        # It notes which memories were right as it predicts, so it needs the label by then.
        rows = map(model.prepare, X[1:], y[1:])
        return run_stream, model, list(zip(rows, y[1:].tolist(), strict=True))
    model = harcore.BoundedKNN(1000, 5, "sam").partial_fit(X[:1], y[:1])
    if name == "harcore prequential":
        return model.prequential, X[1:], y[1:]
    return run_stream, model, list(zip(X[1:], y[1:].tolist(), strict=True))


@cache
def moas_accuracy(stream):
    X, y = real_data.drifting(stream)
    function, *arguments = stream_call("MOA", X, y)
    return np.mean(function(*arguments) == y[1:])


@pytest.mark.parametrize("name", ["harcore prequential", "harcore, one call each", "MOA"])
@pytest.mark.parametrize("stream", real_data.DRIFTING)
def test_sam(measure, record, stream, name):
    X, y = real_data.drifting(stream)
    expected = moas_accuracy(stream)
    predicted = measure(f"SAM | {stream}", name, len(X) - 1, lambda: stream_call(name, X, y))
    accuracy = np.mean(predicted == y[1:])
    record(
        f"accuracy under drift | {stream}",
        {"MOA's" if name == "MOA" else "`sam`": f"{100 * accuracy:.1f}"},
    )
    assert accuracy == pytest.approx(expected, abs=TOLERANCE)


@pytest.mark.parametrize("scheme", ["fifo", "paw-adwin", "adaptive"])
@pytest.mark.parametrize("stream", real_data.DRIFTING)
def test_other_schemes(record, stream, scheme):
    X, y = real_data.drifting(stream)
    predicted = harcore.BoundedKNN(1000, 5, scheme, weights="distance").prequential(X, y)
    record(
        f"accuracy under drift | {stream}", {f"`{scheme}`": f"{100 * np.mean(predicted == y):.1f}"}
    )
