"""Every classifier's score for each class, as a device gives them, against scikit-learn."""

import numpy as np
import pytest
from sklearn.datasets import make_classification
from sklearn.ensemble import GradientBoostingClassifier, RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import SVC

import harcore

ESTIMATORS = {
    "logistic": (LogisticRegression(), "decision_function"),
    "linear pairs": (SVC(kernel="linear"), "decision_function"),
    "rbf": (SVC(), "decision_function"),
    "forest": (RandomForestClassifier(25, max_depth=5, random_state=0), "predict_proba"),
    "boosted": (GradientBoostingClassifier(n_estimators=9, random_state=0), "decision_function"),
    "knn": (KNeighborsClassifier(5, weights="distance"), "predict_proba"),
}


@pytest.mark.parametrize("precision", ["float32", "int16"])
@pytest.mark.parametrize("classes", [2, 4])
@pytest.mark.parametrize("name", ESTIMATORS)
def test_class_scores_are_scikit_learns(name, classes, precision):
    X, y = make_classification(400, 8, n_informative=5, n_classes=classes, random_state=0)
    X = X.astype(np.float32)
    estimator, method = ESTIMATORS[name]
    expected = getattr(estimator.fit(X[:300], y[:300]), method)(X[300:])
    model = harcore.compile(estimator, precision, X)
    found = model._engine.class_scores(X[300:])

    assert found.shape == (100, classes)
    if expected.ndim == 1 and isinstance(estimator, SVC):
        # Two classes are one pair: a win, plus its score squeezed as for more classes.
        squeezed = expected / (3 * (np.abs(expected) + 1))
        expected = np.column_stack([(expected < 0) - squeezed, (expected > 0) + squeezed])
    elif expected.ndim == 1:
        expected = np.column_stack([-expected, expected])
    # Rounding to integers can move a row past a threshold, a neighbour or a pair's boundary.
    tolerance, share = (1e-4, 1) if precision == "float32" else (0.02, 0.97)
    assert (np.abs(found - expected).max(axis=1) <= tolerance).mean() >= share
