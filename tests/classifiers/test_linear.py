"""A float32 linear model's batch, summed in any order, has the labels of the core's own sums."""

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression

import harcore

SHAPES = [(2, 5), (2, 70), (3, 33), (7, 64), (12, 300), (17, 150), (2, 1500), (5, 1100)]


def made_up(classes, features):
    """Every twentieth row is on a boundary between classes, and so are all of the last hundred."""
    random, estimator = np.random.default_rng(0), LogisticRegression()
    weights = np.float32(random.normal(size=(classes if classes > 2 else 1, features)))
    estimator.coef_, estimator.intercept_ = weights, np.full(len(weights), 0.25, np.float32)
    estimator.classes_, estimator.n_features_in_ = np.arange(classes), features
    X = random.normal(size=(1001, features))
    scores = X @ weights.T + 0.25
    if classes == 2:
        gaps, normals = scores, weights
    else:
        second, first = scores.argsort(axis=1)[:, -2:].T
        gaps, normals = np.diff(np.sort(scores)[:, -2:]), weights[first] - weights[second]
    tied = X - gaps * normals / np.square(normals).sum(axis=1, keepdims=True)
    X[::20], X[900:] = tied[::20], tied[900:]
    return harcore.compile(estimator), np.float32(X)


@pytest.mark.parametrize(("classes", "features"), SHAPES)
def test_near_ties_fall_as_the_ordered_sums_do(isa, classes, features):
    model, X = made_up(classes, features)
    scores = model.decision_function(X)
    expected = (scores > 0 if classes == 2 else scores.argmax(axis=1)).astype(int).tolist()
    assert model.predict(X).tolist() == expected
    assert model.predict(X.astype(float)).tolist() == expected
    assert list(map(model.predict_one, X)) == expected


@pytest.mark.parametrize("value", [np.nan, np.inf, -np.inf])
@pytest.mark.parametrize(("classes", "features"), SHAPES)
def test_a_value_that_is_not_finite_is_named(isa, classes, features, value):
    model, X = made_up(classes, features)
    for row, column in ((0, 0), (50, features - 1), (1000, 3)):
        bad = X.copy()
        bad[row, column] = value
        with pytest.raises(ValueError, match=f"row {row}, column {column}"):
            model.predict(bad)
