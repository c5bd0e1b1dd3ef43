from functools import cache

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.feature_selection import SelectKBest
from sklearn.pipeline import make_pipeline
from sklearn.svm import SVC

import harcore
from harcore import Features
from tests import real_data
from tests.features.test_sets import wandering
from tests.reference import features as reference

PUBLISHED = Features("uci", scale="published")


def assert_close(actual, expected):
    np.testing.assert_allclose(actual, expected, rtol=1e-5, atol=1e-6)


@settings(max_examples=15)
@given(
    seed=st.integers(0, 2**32 - 1),
    size=st.integers(16, 300),
    rate=st.sampled_from([25, 50, 100]),
    offset=st.sampled_from([0, 1, 3000]),
)
def test_features_equal_their_definition(isa, seed, size, rate, offset):
    samples = wandering(seed, 1500, 6) * np.float32(0.1) + np.float32(offset)
    signals = reference.uci_signals(samples, rate)
    starts = [0, 1498 - size]
    features = Features("uci", rate=rate)
    # Fourth-order autoregression on a signal as smooth as gravity is ill-conditioned.
    loose = np.array([n[:2] == "ar" and "gravity" in n for n in features.get_feature_names_out()])
    for start, found in zip(starts, features.sliding(samples, size, starts=starts), strict=True):
        expected = reference.uci(signals, start, size)
        assert_close(found[~loose], expected[~loose])
        if offset < 3000 and rate < 100:
            np.testing.assert_allclose(found[loose], expected[loose], atol=2e-3)


def test_ten_hours_leave_no_drift():
    minute = wandering(0, 3000, 6) * np.float32(0.1) + np.float32(1)
    samples = np.tile(minute, (600, 1))
    for name in ("uci", "standard"):
        early, late = Features(name).sliding(samples, starts=[3 * 3000, 599 * 3000])
        np.testing.assert_allclose(late, early, rtol=1e-4, atol=1e-5)


def test_other_units_are_converted():
    samples = wandering(0, 1000, 6) / 8
    other = samples * np.repeat([9.80665, 180 / np.pi], 3)
    found = Features("uci", units=["m/s^2"] * 3 + ["deg/s"] * 3, select=range(12)).sliding(other)
    assert_close(found, Features("uci", select=range(12)).sliding(samples))


def test_ready_cut_windows_are_refused():
    for call in (PUBLISHED.fit, PUBLISHED.transform, lambda X: PUBLISHED.transform_one(X[0])):
        with pytest.raises(ValueError, match="cannot take windows that are already cut"):
            call(np.ones((2, 128, 6), np.float32))


def test_a_window_needs_two_samples_after_it():
    assert [len(PUBLISHED.sliding(np.ones((n, 6)))) for n in (129, 130, 193, 194)] == [0, 1, 1, 2]


@cache
def published_windows():
    """Each run, which of the table's rows are from it, and their first samples."""
    path = real_data.find("uci_har_rows.csv")
    _, runs, starts = np.loadtxt(path, int, delimiter=",", skiprows=1).T
    rows = [np.flatnonzero(runs == int(run.name[3:5])) for run in real_data.hapt()]
    return [(run, own, starts[own]) for run, own in zip(real_data.hapt(), rows, strict=True)]


def from_raw_samples():
    X = np.full(real_data.uci_har().X.shape, np.nan, np.float32)
    for run, rows, starts in published_windows():
        X[rows] = PUBLISHED.sliding(run.samples, starts=starts)
    return X


def test_raw_samples_give_the_published_table():
    errors = np.abs(from_raw_samples() - real_data.uci_har().X)
    assert (errors < 1e-3).mean(axis=0).min() >= 0.999


def test_a_model_of_the_published_table_classifies_raw_samples():
    table = real_data.uci_har()
    svc = SVC(kernel="linear").fit(table.X[~table.is_test], table.y[~table.is_test])
    model = harcore.compile(svc, features=PUBLISHED, step=1)
    labels = np.empty_like(table.y)
    for run, rows, starts in published_windows():
        if table.is_test[rows].any():
            model.reset()
            labels[rows] = model.push(run.samples)[starts]
    expected = model.predict(table.X[table.is_test])
    assert (expected == svc.predict(table.X[table.is_test])).mean() > 0.999
    assert (labels[table.is_test] == expected).mean() >= 0.995


@pytest.mark.parametrize("precision", ["float32", "int16"])
def test_a_selector_shrinks_what_a_compiled_model_computes(precision, watch):
    X = np.concatenate([Features("uci").sliding(recording.samples) for recording in watch[:30]])
    y = np.arange(len(X)) * 3 // len(X)
    sizes = []
    for count in (10, 500):
        pipeline = make_pipeline(SelectKBest(k=count), SVC(kernel="linear")).fit(X, y)
        model = harcore.compile(pipeline, precision, X, features=Features("uci"), min_agreement=0)
        labels = model.push(watch[0].samples)
        assert (labels == model.predict(X[: len(labels)])).all()
        sizes.append(len(model._spec().sections[harcore._core.Section.FEATURES]))
    assert sizes[0] < sizes[1] / 4
