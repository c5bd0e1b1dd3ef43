"""Compiled boosted trees answer as scikit-learn's, and the preset learns what is rare."""

import pickle

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.decomposition import PCA
from sklearn.dummy import DummyClassifier
from sklearn.ensemble import GradientBoostingClassifier as Exact
from sklearn.ensemble import HistGradientBoostingClassifier as Histogram
from sklearn.feature_selection import SelectKBest
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler, RobustScaler, StandardScaler
from threadpoolctl import threadpool_limits

import harcore
from harcore.classifiers.family import family
from harcore.pipeline.stages.affine import AffineSpec
from tests.training.test_compile import assert_same_answers, blobs

ESTIMATORS = [
    Histogram(max_iter=12, class_weight="balanced"),
    Histogram(max_iter=60, early_stopping=True, n_iter_no_change=1, tol=0.02, random_state=0),
    Histogram(max_iter=6, max_leaf_nodes=None, min_samples_leaf=3),
    Histogram(max_iter=2, min_samples_leaf=1000),
    Exact(n_estimators=8, subsample=0.7, random_state=0),
    Exact(n_estimators=50, n_iter_no_change=1, tol=0.05, max_depth=1, random_state=0),
    Exact(n_estimators=4, max_leaf_nodes=9, max_depth=None, init="zero", learning_rate=1.5),
    Exact(n_estimators=4, init=DummyClassifier(strategy="most_frequent"), random_state=0),
]


@pytest.fixture(autouse=True, scope="module")
def one_thread():
    with threadpool_limits(1, "openmp"):
        yield


@pytest.mark.parametrize("classes", [2, 5])
@pytest.mark.parametrize("estimator", ESTIMATORS, ids=str)
def test_labels_and_scores_equal_scikit_learns(isa, estimator, classes):
    X, y, new = blobs(1, 301, 5, classes)
    estimator = clone(estimator).fit(X, np.array(list("zyxwv"))[y])
    model = pickle.loads(pickle.dumps(harcore.compile(estimator)))
    assert_same_answers(estimator, np.vstack([X[:100], new]), model, tolerance=1e-5)


def test_the_exponential_loss_has_its_own_probabilities():
    X, y, new = blobs(0, 200, 4, 2)
    assert_same_answers(Exact(loss="exponential", n_estimators=9).fit(X, y), new, tolerance=1e-5)


@pytest.mark.parametrize("precision", ["float32", "int8"])
@pytest.mark.parametrize(("estimator", "label"), [(Histogram(max_iter=1), 0), (Exact(), 1)])
def test_a_score_of_zero_names_the_class_that_the_estimator_does(estimator, label, precision):
    X, y = np.ones((8, 1)), [0, 1] * 4
    assert estimator.fit(X, y).predict(X[:1]) == label
    assert harcore.compile(estimator, precision, X).predict_one(X[0]) == label


@pytest.mark.parametrize("precision", ["float32", "int16"])
def test_scores_do_not_depend_on_the_size_of_the_batch(isa, precision):
    X, y, new = blobs(0, 200, 6, 7)
    estimator = Histogram(max_iter=80, max_leaf_nodes=4).fit(X, y)
    model = harcore.compile(estimator, precision, X)
    whole = model.decision_function(new)
    for count in range(1, 50):
        assert (model.decision_function(new[:count]) == whole[:count]).all()


@pytest.mark.parametrize("calibrated", [False, True])
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize(
    "scaler", [None, StandardScaler(), MinMaxScaler(), RobustScaler()], ids=str
)
@pytest.mark.parametrize("offset", [0, 1000])
def test_the_many_rows_that_are_exactly_on_a_threshold_go_left(offset, scaler, dtype, calibrated):
    X, y, new = blobs(0, 600, 3, 3)
    X, new = ((rows.round(1) + offset).astype(dtype) for rows in (X, new))
    estimator = clone(make_pipeline(scaler, Histogram(max_iter=9, max_bins=16))).fit(X, y)
    edges = estimator[-1]._bin_mapper.bin_thresholds_[0]
    assert np.isin(estimator[:-1].transform(new)[:, 0], edges).mean() > 0.1
    assert_same_answers(
        estimator, new, harcore.compile(estimator, calibration=X if calibrated else None)
    )


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("scaler", [None, StandardScaler(), MinMaxScaler()], ids=str)
@pytest.mark.parametrize("booster", [Histogram(max_iter=9), Exact(n_estimators=9)], ids=str)
def test_whole_numbers_halfway_between_training_values_go_the_same_way(booster, scaler, dtype):
    X, y, new = blobs(0, 400, 4, 3)
    even, whole = (2 * np.rint(2 * X)).astype(dtype), np.rint(4 * new).astype(dtype)
    estimator = clone(make_pipeline(scaler, booster)).fit(even, y)
    assert_same_answers(estimator, whole, harcore.compile(estimator, calibration=even))


def test_float32_values_beside_a_threshold_go_the_same_way():
    X, y, _ = blobs(0, 100, 1, 2)
    estimator = Histogram(max_iter=20, min_samples_leaf=2).fit(X.astype(np.float32), y)
    edges = estimator._bin_mapper.bin_thresholds_[0].astype(np.float32)[:60, None]
    beside = [np.nextafter(edges, np.float32(way)) for way in (-np.inf, np.inf)]
    assert_same_answers(estimator, np.vstack([edges, *beside]))


@pytest.mark.parametrize("scaler", [None, StandardScaler()], ids=str)
@pytest.mark.parametrize("decimals", [0, 3])
def test_float64_input_keeps_digits_that_float32_lacks(scaler, decimals):
    X, y, new = blobs(0, 400, 3, 3)
    X, new = (1e9 + (3 * rows).round(decimals) for rows in (X, new))
    assert_same_answers(clone(make_pipeline(scaler, Histogram(max_iter=9))).fit(X, y), new)


@pytest.mark.parametrize("booster", [Histogram(max_iter=9), Exact(n_estimators=9)], ids=str)
@pytest.mark.parametrize("last", [SelectKBest(k=4), PCA(4)], ids=str)
def test_an_imputer_and_a_selector_or_projection_may_come_first(booster, last):
    X, y, new = blobs(0, 200, 7, 3)
    X[::7, 2] = new[::5, 2] = np.nan
    steps = SimpleImputer(), StandardScaler(), last, booster
    assert_same_answers(clone(make_pipeline(*steps)).fit(X, y), new)


@pytest.mark.parametrize("precision", ["float32", "int16", "int8"])
def test_trees_fitted_with_missing_values_take_whole_rows_and_refuse_the_rest(precision):
    X, y, new = blobs(0, 300, 2, 2)
    estimator = Histogram(max_iter=9).fit(np.where((y == 1)[:, None], [np.nan, 0], X), y)
    model = harcore.compile(estimator, precision, X)
    far = np.abs(new) * [1000, 1]
    assert (model.predict(far) == estimator.predict(far)).all()
    with pytest.raises(ValueError, match="NaN"):
        model.predict([[np.nan, 0]])


@pytest.mark.parametrize(
    ("estimator", "message"),
    [
        (Histogram(max_iter=1, categorical_features=[1]), "it has categorical features"),
        (Exact(n_estimators=1, init=LogisticRegression()), "its init, a LogisticRegression"),
        (Exact(n_estimators=1, init=DummyClassifier(strategy="stratified")), "its init"),
        (Exact(n_estimators=1, learning_rate=1e40), "its leaves have grown without bound"),
    ],
    ids=str,
)
def test_what_cannot_be_matched_is_refused_by_name(estimator, message):
    X, y, _ = blobs(0, 60, 2, 2)
    with pytest.raises(ValueError, match=f"{type(estimator).__name__}: {message}"):
        harcore.compile(estimator.fit(np.abs(X).round(), y))


@pytest.mark.parametrize(("precision", "least"), [("int16", 0.995), ("int8", 0.97)])
@pytest.mark.parametrize("classes", [2, 5])
@pytest.mark.parametrize("booster", [Histogram(max_iter=30), Exact(n_estimators=30)], ids=str)
def test_integers_keep_nearly_every_new_rows_label(booster, classes, precision, least):
    X, y, new = blobs(0, 600, 8, classes)
    estimator = clone(booster).fit(X, y)
    model = harcore.compile(estimator, precision, X)
    assert np.mean(model.predict(new) == estimator.predict(new)) >= least
    assert np.median(np.abs(model.predict_proba(new) - estimator.predict_proba(new))) < 1e-3


@pytest.mark.parametrize("precision", ["int16", "int8"])
def test_integers_keep_the_rows_that_are_on_a_threshold_on_its_left(precision):
    X, y, new = blobs(0, 900, 3, 3)
    estimator = Histogram(max_iter=9, max_bins=16).fit(X.round(1), y)
    model = harcore.compile(estimator, precision, X.round(1))
    assert_same_answers(estimator, new.round(1), model, tolerance=1e-3)


@pytest.mark.parametrize("rows", [2, 6, 30])
def test_the_preset_learns_from_a_few_rows_with_no_scaler(rows):
    X, y = np.arange(rows, dtype=np.float32)[:, None], np.arange(rows) >= rows // 2
    model = harcore.train(harcore.Table(X, y), classifier="boosted")
    assert (model.predict(X) == y).all()
    assert AffineSpec not in model._spec()


def test_the_presets_bins_hold_about_equal_shares_of_the_rows():
    X, y, _ = blobs(0, 500, 2, 3)
    preset = family("boosted").preset().set_params(max_iter=1).fit(X, y)
    for column, edges in zip(X.T, preset._bin_mapper.bin_thresholds_, strict=True):
        sizes = np.bincount(np.searchsorted(edges, column))
        assert len(sizes) == 63
        assert 1 <= sizes.min() <= sizes.max() <= 2 * 500 / 63


def test_the_preset_finds_a_rare_class_that_unweighted_boosting_misses():
    random = np.random.default_rng(0)
    y = np.arange(6000) % 50 == 0
    X = random.normal(size=(6000, 1)) + 1.5 * y[:, None]
    model = harcore.train(harcore.Table(X[:3000], y[:3000]), classifier="boosted")
    plain = Histogram().fit(X[:3000], y[:3000])
    rare = X[3000:][y[3000:]]
    assert model.predict(rare).mean() > 0.4 > 0.2 > plain.predict(rare).mean()
