"""The default recipe: a projection, cluster centres and the adaptive scheme."""

from collections import Counter

import numpy as np
import pytest
from sklearn.datasets import make_blobs
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import parametrize_with_checks

import harcore
from harcore import BoundedKNN, Projection
from tests import real_data
from tests.knn.test_schemes import stream
from tests.reference.knn import ReferenceKNN


@parametrize_with_checks([Projection(2)])
def test_the_projection_is_a_scikit_learn_transformer(estimator, check, monkeypatch):
    monkeypatch.setenv("SCIPY_ARRAY_API", "1")
    check(estimator)


def test_the_first_directions_are_those_of_discriminant_analysis():
    X, y = stream(0, 20000, 12, 2)
    X = X * np.geomspace(1e-3, 1e3, 12) + 500
    projected = Projection(5).fit_transform(np.column_stack([X, np.ones(len(X))]), y)
    theirs = LinearDiscriminantAnalysis().fit_transform(X, y)[:, 0]
    assert abs(np.corrcoef(projected[:, 0], theirs)[0, 1]) > 0.999
    np.testing.assert_allclose(np.cov(projected[y == 0].T), np.eye(5), atol=0.08)


def test_train_is_a_projection_and_then_the_knn(watch):
    windows = watch.windows()
    X = harcore.Features().transform(windows.X)
    parts = make_pipeline(
        Projection(), BoundedKNN(500, 5, weights="personal", prototypes="cluster")
    )
    expected = parts.fit(X.astype(float), windows.y).predict(X)
    trained = harcore.train(watch, windows.size, scheme="adaptive", augment=False)
    assert (trained.predict(X) == expected).mean() > 0.999
    assert (harcore.compile(parts).predict(X) == expected).mean() > 0.999


def test_cluster_prototypes_are_centres_in_equal_shares_whatever_the_names():
    X, y = make_blobs([3000, 300, 4], 3, random_state=0)
    knn = BoundedKNN(24, prototypes="cluster").fit(X + 1000, y)
    rows, labels = knn.stored()
    assert Counter(labels.tolist()) == {0: 10, 1: 10, 2: 4}
    sampled = BoundedKNN(10).fit(X[y == 0] + 1000, y[y == 0])
    spread = [(k.kneighbors(X[y == 0] + 1000, 1)[0] ** 2).mean() for k in (knn, sampled)]
    assert spread[0] < 0.8 * spread[1]
    assert (BoundedKNN(24, prototypes="cluster").fit(X + 1000, 2 - y).stored()[0] == rows).all()


def test_other_peoples_rows_are_replaced_and_only_the_wearers_are_merged(isa):
    X, y = stream(3, 700)
    X += 2 * y[:, None].astype(np.float32)
    knn = BoundedKNN(60, 5, weights="personal").fit(X[:60], y[:60])
    oracle = ReferenceKNN(60, 5, "adaptive", weights="personal")
    for slot in range(60):
        oracle.put(slot, X[slot], y[slot], mass=0)
    for x, label in zip(X[60:], y[60:], strict=True):
        assert knn.predict_one(x) == oracle.predict_one(x)
        knn.learn_one(x, label)
        oracle.learn_one(x, label)
    assert (knn.stored()[0] == oracle.rows).all()
    assert max(oracle.masses) == 8


def test_an_activity_ordered_stream_ends_with_an_equal_share_of_every_class():
    X, y = make_blobs([400] * 10, 5, shuffle=False, random_state=0)
    assert Counter(BoundedKNN(100).partial_fit(X, y).stored()[1].tolist()) == dict.fromkeys(
        range(10), 10
    )


@pytest.mark.parametrize("precision", ["float32", "int16", "int8"])
def test_a_new_activity_is_learned_from_a_few_windows(precision, watch):
    known = watch.select(subjects=range(2, 11), labels=set(watch.classes) - {"pendulum"})
    model = harcore.train(known, capacity=100, precision=precision, min_agreement=0.9)
    wearer = watch.select(subjects=[1])
    samples = wearer[int(np.argmax(wearer.stretches.labels == "pendulum"))].samples
    model.push(samples[: len(samples) // 2], label="pendulum")
    model.reset()
    assert np.mean(model.push(samples[len(samples) // 2 :]) == "pendulum") > 0.85


def test_the_defaults_more_than_halve_the_papers_error(watch):
    hapt = harcore.datasets.load_hapt(real_data.find("hapt.zip"), transitions=False)
    ratios = []
    for data in (watch, hapt, real_data.dsads()):
        paper = harcore.evaluate(data, features="basic", classifier=BoundedKNN(100, scheme="ss6"))
        own = harcore.evaluate(data, capacity=100)
        ratios.append([(1 - own.before) / (1 - paper.before), (1 - own.after) / (1 - paper.after)])
    assert (np.mean(ratios, axis=0) <= [0.4, 0.5]).all()
    assert np.max(ratios) < 1
