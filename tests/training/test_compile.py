"""A float32 model answers as the estimator that it was compiled from."""

import pickle
from functools import cache

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.base import clone
from sklearn.decomposition import PCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.ensemble import ExtraTreesClassifier, RandomForestClassifier
from sklearn.feature_selection import RFE, SelectKBest, VarianceThreshold
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MaxAbsScaler, MinMaxScaler, RobustScaler, StandardScaler
from sklearn.svm import SVC, LinearSVC, NuSVC
from sklearn.tree import DecisionTreeClassifier

import harcore
from tests import real_data

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")

CLASSIFIERS = [
    SVC(kernel="linear", class_weight="balanced"),
    SVC(kernel="linear", break_ties=True),
    SVC(C=10, decision_function_shape="ovo"),
    SVC(gamma="auto", break_ties=True),
    NuSVC(nu=0.2),
    LinearSVC(fit_intercept=False, random_state=0),
    LogisticRegression(class_weight="balanced"),
    LinearDiscriminantAnalysis(),
    RandomForestClassifier(10, random_state=0),
    RandomForestClassifier(7, max_depth=3, class_weight="balanced", random_state=0),
    ExtraTreesClassifier(6, max_leaf_nodes=9, random_state=0),
    DecisionTreeClassifier(random_state=0),
    KNeighborsClassifier(4),
    KNeighborsClassifier(3, weights="distance", p=1),
    harcore.BoundedKNN(50),
]


def blobs(seed, rows, features, classes):
    """Training rows, their labels, and as many new rows."""
    random = np.random.default_rng(seed)
    y = np.arange(2 * rows) % classes
    X = random.normal(size=(2 * rows, features)) + random.normal(size=(classes, features))[y]
    return X[:rows], y[:rows], X[rows:]


def assert_same_answers(estimator, X, model=None, tolerance=1e-4):
    model = model or harcore.compile(estimator)
    labels = model.predict(X)
    np.testing.assert_array_equal(labels, estimator.predict(X), strict=True)
    assert [model.predict_one(x) for x in np.asarray(X)[:20]] == labels[:20].tolist()
    # Rounding to float32 moves an SVM's score in proportion to its coefficients, which can be huge.
    rounding = 2.0**-23 * np.abs(getattr(estimator, "dual_coef_", 0)).sum()
    for method in ("decision_function", "predict_proba"):
        assert hasattr(model, method) == hasattr(estimator, method)
        if hasattr(model, method):
            ours, theirs = (getattr(m, method)(X[:200]) for m in (model, estimator))
            np.testing.assert_allclose(ours, theirs, rtol=tolerance, atol=tolerance + rounding)


@pytest.mark.parametrize("classifier", CLASSIFIERS, ids=str)
@settings(max_examples=8)
@given(
    seed=st.integers(0, 999),
    features=st.sampled_from([1, 2, 5, 17, 40]),
    classes=st.sampled_from([2, 3, 4, 7, 12]),
)
def test_labels_and_scores_equal_scikit_learns(isa, classifier, seed, features, classes):
    X, y, new = blobs(seed, 120, features, classes)
    estimator = clone(classifier).fit(
        X.astype("f4").astype("f8"), np.array(list("zyxwvutsrqpo"))[y]
    )
    assert_same_answers(estimator, new.astype("f4").astype("f8"))


@pytest.mark.parametrize("classifier", [CLASSIFIERS[i] for i in (0, 2, 6, 8, 12, 14)], ids=str)
@pytest.mark.parametrize(
    "steps",
    [
        [StandardScaler(), "passthrough"],
        [StandardScaler(with_mean=False), MinMaxScaler((-1, 2)), SelectKBest(k=5)],
        [RobustScaler(), SimpleImputer(strategy="median"), PCA(4, whiten=True), MaxAbsScaler()],
        [SimpleImputer(), VarianceThreshold(), StandardScaler(), PCA(6), SelectKBest(k=3)],
        [
            make_pipeline(MinMaxScaler(), RFE(LinearSVC(random_state=0))),
            LinearDiscriminantAnalysis(),
        ],
        [StandardScaler(), PCA(7), LinearDiscriminantAnalysis(solver="eigen"), StandardScaler()],
    ],
    ids=range(6),
)
def test_pipelines_fold_into_one_stage(steps, classifier):
    X, y, new = blobs(0, 200, 9, 4)
    scales = 10.0 ** np.linspace(-3, 3, 9)
    X, new = (X + 3) * scales, (new + 3) * scales
    if any(isinstance(step, SimpleImputer) for step in steps):
        X[::7, 2] = new[::5, 2] = new[::9, 4] = np.nan
    assert_same_answers(clone(make_pipeline(*steps, classifier)).fit(X, y), new, tolerance=1e-3)


@pytest.mark.parametrize(
    "estimator",
    [
        SVC(),
        KNeighborsClassifier(algorithm="kd_tree"),
        make_pipeline(StandardScaler(), LinearSVC(random_state=0)),
        make_pipeline(StandardScaler(), RandomForestClassifier(9, random_state=0)),
    ],
    ids=str,
)
def test_a_large_offset_is_removed_before_narrowing(estimator):
    X, y, new = blobs(0, 200, 5, 3)
    offset = 1e5 if isinstance(estimator, SVC) else 1e9  # libsvm itself goes wrong beyond that
    assert_same_answers(clone(estimator).fit(X + offset, y), new + offset, tolerance=1e-3)


@pytest.mark.parametrize("classes", [2, 4, 13])
@pytest.mark.parametrize("kernel", ["linear", "rbf"])
def test_rows_on_an_svms_boundary_get_the_label_that_their_scores_give(isa, kernel, classes):
    X, y, _ = blobs(0, 400, 30, classes)
    model = harcore.compile(SVC(kernel=kernel, C=100).fit(X, y))
    near, far = X[:-1], X[1:]
    for _ in range(30):
        middle = (near + far) / 2
        same = (model.predict(middle) == model.predict(near))[:, None]
        near, far = np.where(same, middle, near), np.where(same, far, middle)
    # Few enough among easy rows that the quick passes do not give up.
    rows = np.tile(X, (40, 1)).astype(np.float32)
    rows[::40][: len(near)] = near
    wins = model._scores(rows) > 0
    votes = wins @ np.eye(classes)[np.triu_indices(classes, 1)[0]]
    votes += ~wins @ np.eye(classes)[np.triu_indices(classes, 1)[1]]
    assert (model.predict(rows) == votes.argmax(axis=1)).all()


@pytest.mark.parametrize("precision", ["float32", "int16"])
@pytest.mark.parametrize("classes", [3, 16, 37])
def test_the_first_of_equal_class_scores_wins(isa, precision, classes):
    X, y, new = blobs(0, 400, 5, classes)
    estimator = LogisticRegression().fit(X, y)
    estimator.intercept_ -= 50
    estimator.coef_[-1], estimator.intercept_[-1] = estimator.coef_[1], estimator.intercept_[1]
    model = harcore.compile(estimator, precision, X, min_agreement=0)
    best = model.decision_function(new).argmax(axis=1)
    assert 1 in best
    assert classes - 1 not in best
    assert (model.predict(new) == estimator.classes_[best]).all()


def test_inputs_on_and_beside_a_threshold_go_the_same_way(isa):
    X, y, new = blobs(0, 300, 3, 3)
    tree = DecisionTreeClassifier(random_state=0).fit(X, y).tree_
    splits = np.flatnonzero(tree.children_left >= 0)
    rows = np.repeat(X[None], len(splits), axis=0).astype(np.float32)
    rows[np.arange(len(splits)), :, tree.feature[splits]] = tree.threshold[splits, None]
    rows = rows.reshape(-1, 3)
    beside = [np.nextafter(rows, np.float32(way)) for way in (-np.inf, np.inf)]
    estimator = DecisionTreeClassifier(random_state=0).fit(X, y)
    assert_same_answers(estimator, np.vstack([rows, *beside, new]))


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("scaler", [StandardScaler(), MinMaxScaler()], ids=str)
def test_whole_numbers_on_a_scaled_threshold_go_the_same_way(scaler, dtype):
    X, y, new = blobs(0, 400, 4, 3)
    even, whole = (2 * np.rint(2 * X)).astype(dtype), np.rint(4 * new).astype(dtype)
    estimator = make_pipeline(clone(scaler), RandomForestClassifier(9, random_state=0)).fit(even, y)
    assert_same_answers(estimator, whole, harcore.compile(estimator, calibration=even))


@pytest.mark.parametrize(
    ("classifier", "rows", "features", "classes"),
    [
        (SVC(kernel="linear"), 200, 1000, 5),
        (SVC(), 200, 1000, 5),
        (ExtraTreesClassifier(10, random_state=0), 900, 1000, 300),
        (SVC(kernel="linear", decision_function_shape="ovo"), 900, 20, 300),
        (SVC(decision_function_shape="ovo"), 900, 20, 300),
        (LinearDiscriminantAnalysis(), 900, 20, 300),
        (DecisionTreeClassifier(min_samples_split=10**6), 50, 2, 3),
    ],
    ids=str,
)
def test_many_features_and_classes(classifier, rows, features, classes):
    X, y, new = blobs(0, rows, features, classes)
    assert_same_answers(clone(classifier).fit(X, y), new[:100], tolerance=1e-3)


def test_a_tree_of_over_100_000_nodes_with_wide_links():
    random = np.random.default_rng(0)
    X, y = random.random((60_000, 70), np.float32), random.integers(300, size=60_000)
    forest = ExtraTreesClassifier(1, max_features=1, min_samples_split=3, random_state=0).fit(X, y)
    forest.estimators_ *= 2
    model = harcore.compile(forest)
    assert model.n_parameters > 100_000
    assert_same_answers(forest, X[:5000] * 0.99, model)


@cache
def fitted_on(dataset, index):
    table = dataset()
    X, y = table.X[::3], table.y[::3]
    pipeline = make_pipeline(SimpleImputer(), MinMaxScaler(), clone(CLASSIFIERS[index]))
    new = table.X[1::3].astype(np.float64)
    estimator = pipeline.fit(X.astype(np.float64), y)
    return estimator, new, estimator.predict(new)


@pytest.mark.parametrize("index", [0, 2, 6, 8, 12], ids=lambda index: str(CLASSIFIERS[index]))
@pytest.mark.parametrize("dataset", [real_data.wisdm, real_data.uci_har, real_data.dsads_table])
def test_labels_equal_scikit_learns_on_real_data(isa, dataset, index):
    estimator, new, expected = fitted_on(dataset, index)
    assert (harcore.compile(estimator).predict(new, n_jobs=2) == expected).all()


@pytest.mark.filterwarnings("ignore::FutureWarning")
@pytest.mark.parametrize("classes", [2, 5])
def test_an_svcs_probabilities_are_those_that_libsvm_iterates_towards(classes):
    X, y, new = blobs(0, 200, 4, classes)
    svc = SVC(probability=True, random_state=0).fit(X, y)
    np.testing.assert_allclose(
        harcore.compile(svc).predict_proba(new), svc.predict_proba(new), atol=0.01
    )


def test_a_search_compiles_to_its_best_estimator_and_keeps_column_names(tmp_path):
    X, y, new = (
        pd.DataFrame(a, columns=list("abc")) if a.ndim == 2 else a for a in blobs(0, 90, 3, 3)
    )
    search = GridSearchCV(make_pipeline(StandardScaler(), SVC()), {"svc__C": [0.001, 5]}).fit(X, y)
    harcore.compile(search, calibration=X).save(tmp_path / "model")
    model = pickle.loads(pickle.dumps(harcore.load(tmp_path / "model")))
    assert_same_answers(search, new, model)
    support = search.best_estimator_[-1].support_vectors_
    assert (model.classifier, model.agreement, model.n_parameters) == ("SVC", 1, support.size)
    with pytest.raises(ValueError, match="feature names should match"):
        model.predict(new[list("bac")])


def test_a_compiled_bounded_knn_carries_on_as_the_original_and_apart_from_it():
    X, y, new = blobs(0, 300, 4, 3)
    knn = harcore.BoundedKNN(40, scheme="ss5").partial_fit(X, y)
    model = harcore.compile(knn)
    assert model.n_parameters == 40
    assert (model.prequential(new, y) == knn.prequential(new, y)).all()
    assert (model.stored()[0] == knn.stored()[0]).all()
