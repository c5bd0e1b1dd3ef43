import threading

import numpy as np
import pytest
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC, LinearSVC
from sklearn.tree import DecisionTreeClassifier

import harcore
from harcore._base.arguments import thread_count

RANDOM = np.random.default_rng(0)


def test_defaults_and_a_classifiers_parameters_reach_the_model(watch):
    model = harcore.train(watch, 128)
    assert (model.window, model.step, model.n_stored, model.settings.scheme) == (
        128,
        64,
        250,
        "guarded",
    )
    classifier = harcore.BoundedKNN(50, k=5, scheme="fifo", random_state=7)
    model = harcore.train(watch, 100, classifier=classifier, features=harcore.Features("basic"))
    assert (model.step, model.n_stored, model.settings.k) == (50, 50, 5)
    assert not hasattr(classifier, "classes_")
    options = {"classifier": harcore.BoundedKNN(50), "features": "basic", "n_jobs": 2}
    same_seed = harcore.train(watch, 100, random_state=7, **options)
    assert (same_seed.stored()[0] == model.stored()[0]).all()
    assert harcore.train(watch, classifier=classifier, capacity=60).n_stored == 60


def test_the_model_is_the_same_on_every_instruction_set(watch, monkeypatch):
    images = set()
    for isa in harcore.supported_isas():
        monkeypatch.setenv("HARCORE_ISA", isa)
        model = harcore.train(watch, classifier=harcore.BoundedKNN(100, weights="distance"))
        for recording in watch[:10]:
            model.push(recording.samples, label=recording.labels[0])
        images.add(model.to_bytes())
    assert len(images) == 1


@pytest.mark.skipif(thread_count(2) < 2, reason="needs two cores")
def test_threads_grow_the_same_forest(watch, monkeypatch):
    threads, fit = set(), DecisionTreeClassifier._fit

    def noting_the_thread(*args, **kwargs):
        threads.add(threading.get_ident())
        return fit(*args, **kwargs)

    one = harcore.train(watch[::20], classifier="forest")
    monkeypatch.setattr(DecisionTreeClassifier, "_fit", noting_the_thread)
    two = harcore.train(watch[::20], classifier="forest", n_jobs=2)
    assert two.to_bytes() == one.to_bytes()
    assert len(threads) > 1


def test_a_table_is_centred_before_it_is_narrowed():
    X, y = RANDOM.random((200, 3)), np.arange(200) % 2
    model = harcore.train(harcore.Table(X + 1e10, y), classifier=harcore.BoundedKNN())
    expected = (X - X.min(axis=0)) / np.ptp(X, axis=0)
    np.testing.assert_allclose(model.stored()[0], expected, atol=1e-4)


def test_missing_values_in_a_table_become_the_training_mean():
    X = np.array([[0, 5, np.nan], [np.nan, 5, np.nan], [1, 5, np.nan], [8, 5, np.nan]])
    model = harcore.train(harcore.Table(X, list("abcd")), classifier=harcore.BoundedKNN(k=1))
    np.testing.assert_allclose(
        model.stored()[0], [[0, 0, 0], [3 / 8, 0, 0], [1 / 8, 0, 0], [1, 0, 0]]
    )
    assert model.predict_one([np.nan, 5, 0]) == "b"
    with pytest.raises(ValueError, match="infinity at row 0, column 0"):
        model.predict([[np.inf, 5, 0]])


def test_a_model_with_no_imputer_refuses_nan_and_saturates_extreme_values():
    model = harcore.train(harcore.Table([[0.0], [1e-20]], ["low", "high"]))
    with pytest.raises(ValueError, match="NaN at row 0, column 0"):
        model.predict([[np.nan]])
    model.learn([[3e38], [8.5e-20], [8e-20]], ["huge", "16 deviations", "15 deviations"])
    huge, sixteen, fifteen = model.stored()[0][-3:, 0]
    assert huge == pytest.approx(sixteen) == fifteen * 16 / 15
    with pytest.raises(ValueError, match="cannot take samples"):
        model.push([0.0])


def recordings(labels, length=300, channels=3):
    return harcore.Recordings.from_arrays(RANDOM.random((2, length, channels)), labels, rate=50)


@pytest.mark.parametrize(
    ("data", "options", "message"),
    [
        (recordings(None), {}, "no labels"),
        (recordings(["a", "a"]), {}, "Every window is of the class 'a'"),
        (recordings(["a", "b"]), {"window": 301}, "longest labelled stretch has 300"),
        (recordings(["a", "b"]), {"window": 0}, "window size must be from 1"),
        (recordings(["a", "b"]), {"step": 0.5}, "step must be a whole number"),
        (recordings(["a", "b"]), {"capacity": 1}, "cannot hold a row of each"),
        (recordings(["a", "b"]), {"features": "best"}, "Unknown feature set"),
        (recordings(["a", "b"]), {"classifier": "oracle"}, "Unknown classifier"),
        (recordings(["a", "b"], channels=4), {"features": "basic"}, "multiple of 3 channels"),
        (harcore.Table([[0], [1]], [0, 1]), {"window": 5}, "already cut"),
        (np.zeros((9, 3)), {}, "Recordings.from_arrays"),
    ],
)
def test_what_cannot_be_trained_on_is_explained(data, options, message):
    with pytest.raises(ValueError, match=message):
        harcore.train(data, **options)


@pytest.mark.parametrize("precision", ["float32", "int16", "int8"])
@pytest.mark.parametrize("classifier", ["knn", "linear-svm", "rbf-svm", "forest", "boosted"])
def test_every_classifier_and_precision_streams_and_saves(watch, classifier, precision):
    known, new = watch[watch.subjects > 2], watch[watch.subjects <= 2]
    trained = harcore.train(
        known, 128, classifier=classifier, precision=precision, min_agreement=0.95
    )
    model = harcore.Model.from_bytes(trained.to_bytes())
    predictions = model.predict_recordings(new)
    assert np.mean(predictions.labels == new.windows().y) > 0.6
    assert (model.push(new[0].samples) == predictions.labels[predictions.recording == 0]).all()
    assert (model.precision, model.can_learn) == (precision, classifier == "knn")
    assert model.agreement is None if precision == "float32" else model.agreement >= 0.95


def test_an_estimator_is_copied_and_fitted_behind_a_scaler(watch):
    windows, svc = watch[:40].windows(), SVC(C=5)
    model = harcore.train(watch[:40], 128, classifier=svc, augment=False)
    X = harcore.Features().transform(watch.windows().X)
    expected = make_pipeline(StandardScaler(), SVC(C=5)).fit(X[: len(windows)], windows.y)
    assert (model.predict(X) == expected.predict(X)).all()
    assert not hasattr(svc, "classes_")
    with pytest.raises(ValueError, match="cannot learn"):
        model.push(watch[0].samples, label="pendulum")


def test_agreement_is_measured_on_windows_that_the_fit_never_saw():
    # Every training row is its own nearest neighbour, so those rows would all agree.
    table = harcore.Table(np.random.default_rng(0).random((400, 300)), np.arange(400) % 4)
    with pytest.raises(ValueError, match="of the 80 held-out windows"):
        harcore.train(table, classifier=harcore.BoundedKNN(k=1), precision="int8", min_agreement=1)


@pytest.mark.parametrize("precision", ["float32", "int16"])
def test_an_axis_that_was_still_in_training_does_not_drown_the_others(watch, precision):
    random = np.random.default_rng(0)

    def with_last_axis(recordings, noise):
        signals = [
            np.column_stack([r.samples[:, :5], random.normal(0, noise, len(r))]) for r in recordings
        ]
        return harcore.Recordings.from_arrays(signals, [r.labels[0] for r in recordings], rate=50)

    known, new = watch.select(subjects=range(2, 11)), watch.select(subjects=[1])
    model = harcore.train(with_last_axis(known, 1e-3), precision=precision, min_agreement=0)

    def accuracy(noise):
        found = model.predict_recordings(with_last_axis(new, noise))
        return np.mean(found.labels == np.array([r.labels[0] for r in new])[found.recording])

    assert accuracy(4e-3) > accuracy(1e-3) - 0.1 > 0.7
    assert accuracy(2e-2) > accuracy(1e-3) - 0.1 > 0.7


def test_counts_that_cannot_hold_the_data_are_refused(watch):
    with pytest.raises(
        ValueError, match=r"Channel \w+_[xyz] reaches [\d.]+ \S+, which is more than 16"
    ):
        harcore.train(watch, unit_per_count=1e-5)


def test_the_knns_options_tune_the_default_recipe(watch):
    default, tuned = (
        harcore.train(watch[:30], **o) for o in ({"scheme": "adaptive"}, {"scheme": "ss6", "k": 3})
    )
    assert (tuned.settings.scheme, tuned.settings.k, tuned.settings.weights) == (
        "ss6",
        3,
        "personal",
    )
    assert (tuned.stored()[0] == default.stored()[0]).all()
    own = harcore.train(watch[:30], classifier=harcore.BoundedKNN(k=1), projection=7, recall=0.9)
    assert (own.stored()[0].shape[1], own.settings.k, own.settings.index.tables) == (7, 1, 20)
    with pytest.raises(ValueError, match="Only the bounded kNN takes scheme="):
        harcore.train(watch[:30], classifier="forest", scheme="fifo")


def test_the_linear_preset_has_a_score_for_each_class(watch):
    windows = watch[:40].windows()
    X = harcore.Features().transform(windows.X)
    svm = LinearSVC(C=0.1, dual=False, class_weight="balanced")
    expected = make_pipeline(StandardScaler(), svm).fit(X, windows.y).decision_function(X)
    model = harcore.train(watch[:40], 128, classifier="linear-svm", augment=False)
    np.testing.assert_allclose(model.decision_function(X), expected, atol=1e-3)
