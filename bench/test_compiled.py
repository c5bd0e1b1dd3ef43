"""Compiled trees and SVMs beside onnxruntime, scikit-learn and numpy."""

import time
from functools import cache

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.ensemble import (
    GradientBoostingClassifier,
    HistGradientBoostingClassifier,
    RandomForestClassifier,
)
from sklearn.svm import SVC

import harcore
from bench.answers import LEAST_AGREEMENT, assert_same_labels
from bench.classifier_peers import with_numpy, with_onnxruntime
from bench.workloads import STREAM_ROWS, scaled_rows
from tests import real_data

ESTIMATORS = {
    "forest": RandomForestClassifier(81, random_state=0),
    "histogram boosting": HistGradientBoostingClassifier(random_state=0),
    "gradient boosting": GradientBoostingClassifier(max_features="sqrt", random_state=0),
    "linear SVC": SVC(kernel="linear", C=3),
    "RBF SVC": SVC(C=64, gamma=2**-5),
}
PRECISIONS = {"harcore": "float32", "harcore int16": "int16", "harcore int8": "int8"}
PEERS = {
    "onnxruntime": with_onnxruntime,
    "scikit-learn": lambda e, X: e.predict,
    "numpy": with_numpy,
}
#: Rounding to integers moves a few rows across a boundary.
INTEGER_AGREEMENT = {"harcore int16": 0.995, "harcore int8": 0.95}
CASES = [
    (data, kind, name)
    for data in ("UCI HAR 91", "UCI HAR 561", "DSADS 90")
    for kind in ESTIMATORS
    for name in [*PRECISIONS, *PEERS]
    if name != "numpy" or "SVC" in kind
]


@cache
def fitted(data, kind):
    if data == "DSADS 90":
        X, y = scaled_rows(90)
        X, y, new = X[:-STREAM_ROWS], y[:-STREAM_ROWS], X[-STREAM_ROWS:]
    else:
        X, y, new, _ = real_data.uci_har_split(int(data.split()[-1]))
    estimator = clone(ESTIMATORS[kind]).fit(X, y)
    return estimator, X, new, estimator.predict(new)


@cache
def contender(data, kind, name):
    """Its batch function, its function for one row, and harcore's seconds to convert and bytes."""
    estimator, X, *_ = fitted(data, kind)
    start = time.perf_counter()
    if name in PEERS:
        predict = PEERS[name](estimator, X)
        return predict, predict, None
    model = harcore.compile(estimator, PRECISIONS[name], None if name == "harcore" else X)
    return model.predict, model.predict_one, (time.perf_counter() - start, model.nbytes)


@pytest.mark.parametrize(("data", "kind", "name"), CASES)
def test_batch(measure, record, data, kind, name):
    *_, new, expected = fitted(data, kind)
    predict, _, cost = contender(data, kind, name)
    labels = measure(f"compiled batch | {kind}, {data}", name, len(new), lambda: (predict, new))
    agreement = np.mean(labels == expected)
    if cost is not None and data == "UCI HAR 91":
        record(f"compiled bytes | {kind}", {PRECISIONS[name]: f"{cost[1]:,}"})
    if cost is not None and data == "UCI HAR 561":
        record(f"seconds to compile | {kind}", {PRECISIONS[name]: f"{cost[0]:.2f}"})
    assert agreement >= INTEGER_AGREEMENT.get(name, LEAST_AGREEMENT)


@pytest.mark.parametrize(("data", "kind", "name"), CASES)
def test_one_row(measure, data, kind, name):
    new = fitted(data, kind)[2][:: 40 if name == "scikit-learn" else 4]
    rows = list(new[:, None])
    predict, predict_one, _ = contender(data, kind, name)
    call = (lambda: [predict_one(row) for row in rows],)
    labels = measure(f"compiled one row | {kind}, {data}", name, len(rows), lambda: call)
    # test_batch checks an integer model's batch against scikit-learn.
    reference = predict if name in INTEGER_AGREEMENT else fitted(data, kind)[0].predict
    assert_same_labels(labels, reference(new))
