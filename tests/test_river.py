"""The bounded kNN inside river."""

import sys

import numpy as np
import pytest
from river import checks, datasets, evaluate, metrics, neighbors, preprocessing

import harcore
from harcore.river import BoundedKNN
from tests.programs import run


@pytest.mark.parametrize("scheme", ["adaptive", "paw-adwin", "sam"])
def test_it_passes_rivers_own_checks(scheme):
    checks.check_estimator(BoundedKNN(60, scheme=scheme))


def test_a_pipeline_scores_as_it_does_with_rivers_own_knn():
    theirs = neighbors.KNNClassifier(3, neighbors.LazySearch(50), weighted=False)
    scores = [
        evaluate.progressive_val_score(
            datasets.Bananas().take(400), preprocessing.StandardScaler() | knn, metrics.Accuracy()
        ).get()
        for knn in (BoundedKNN(50, 3, "fifo"), theirs)
    ]
    # They break the tied votes of the first rows differently.
    assert scores[0] == pytest.approx(scores[1], abs=2 / 400)
    assert scores[0] > 0.75


@pytest.mark.parametrize("scheme", ["ss5", "sam"])
def test_features_that_are_absent_or_come_late_count_as_zeros(scheme):
    random = np.random.default_rng(0)
    X = random.normal(size=(300, 4)) * (random.random((300, 4)) < 0.7)
    X[:150, 2:] = 0
    y = (X.sum(axis=1) > 0).astype(int)
    knn, plain = BoundedKNN(200, scheme=scheme), harcore.BoundedKNN(200, scheme=scheme)
    for row, label in zip(X, y, strict=True):
        knn.learn_one({i: value for i, value in enumerate(row) if value}, ("class", label))
    new = random.normal(size=(50, 4))
    found = [knn.predict_proba_one(dict(enumerate(row)))["class", 1] for row in new]
    np.testing.assert_allclose(found, plain.partial_fit(X, y).predict_proba(new)[:, 1], atol=1e-6)


@pytest.mark.parametrize("value", ["red", None, np.nan, np.inf])
def test_a_refused_row_adds_no_feature_or_class(value):
    knn = BoundedKNN()
    knn.learn_one({"a": 1}, "sit")
    with pytest.raises(ValueError, match=r"number|NaN|inf"):
        knn.learn_one({"a": 1, "b": value}, "run")
    assert knn.predict_proba_one({"a": 1, "b": value}) == {"sit": 1}


def test_the_plain_estimator_points_a_dict_to_the_adapter():
    with pytest.raises(ValueError, match=r"use harcore\.river\.BoundedKNN"):
        harcore.BoundedKNN().learn_one({"a": 1}, "sit")


def test_nothing_else_imports_river():
    run(
        sys.executable,
        "-c",
        "import sys, harcore; harcore.BoundedKNN; assert 'river' not in sys.modules",
    )
