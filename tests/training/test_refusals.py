"""What cannot be compiled, or asked of a compiled model, is refused by name."""

import struct

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.decomposition import PCA
from sklearn.ensemble import AdaBoostClassifier, RandomForestClassifier
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler, Normalizer, StandardScaler
from sklearn.svm import SVC

import harcore
from harcore.pipeline.image import pack, unpack
from tests import real_data
from tests.training.test_compile import blobs

X, Y, NEW = blobs(0, 30, 3, 3)


@pytest.mark.parametrize(
    ("estimator", "message"),
    [
        (
            AdaBoostClassifier(n_estimators=1),
            "AdaBoostClassifier: the classifier must",
        ),
        (SVC(kernel="poly"), "SVC: its kernel is 'poly'"),
        (KNeighborsClassifier(p=3), "its metric is 'minkowski'"),
        (KNeighborsClassifier(weights=np.exp), "function for its weights"),
        (make_pipeline(Normalizer(), SVC()), "Normalizer: the steps before"),
        (make_pipeline(MinMaxScaler(clip=True), SVC()), "MinMaxScaler: clip=True"),
        (make_pipeline(MinMaxScaler(clip=np.True_), SVC()), "MinMaxScaler: clip=True"),
        (make_pipeline(SimpleImputer(missing_values=0), SVC()), "SimpleImputer: it must have"),
    ],
    ids=str,
)
def test_an_unsupported_estimator_is_named(estimator, message):
    with pytest.raises(ValueError, match=message):
        harcore.compile(estimator.fit(X, Y))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda svc: harcore.compile(SVC()), "not fitted"),
        (lambda svc: harcore.compile(svc, "int4"), "Unknown precision"),
        (lambda svc: harcore.compile(svc, "int8"), "calibration=X"),
        (lambda svc: harcore.compile(svc, "int8", X[:, :2]), "rows of 3 features"),
        (lambda svc: harcore.compile(svc, "int8", X * np.nan), "NaN at row 0, column 0"),
        (lambda svc: harcore.compile(svc, "int8", X, min_agreement=99), "from 0 to 1"),
        (lambda svc: harcore.compile(svc).predict([[0, np.inf, 0]]), "infinity at row 0, column 1"),
        (lambda svc: harcore.compile(svc).learn_one(X[0], 1), "cannot learn"),
        (lambda svc: harcore.compile(svc).learn(X, Y + 9), "cannot learn"),
        (lambda svc: harcore.compile(svc).stored(), "stores no rows"),
        (lambda svc: harcore.compile(svc).push(X), "cannot take samples"),
    ],
)
def test_bad_calls_are_explained(call, message):
    with pytest.raises(ValueError, match=message):
        call(SVC().fit(X, Y))


@pytest.mark.parametrize("precision", ["float32", "int16", "int8"])
@pytest.mark.parametrize(
    "estimator",
    [SVC(), SVC(kernel="linear"), RandomForestClassifier(2, max_depth=2, random_state=0)],
    ids=str,
)
def test_wrong_contents_under_a_right_checksum_are_refused_or_harmless(estimator, precision):
    sections = unpack(
        harcore.compile(estimator.fit(X, Y), precision, X, min_agreement=0).to_bytes()
    )
    refused = 0
    for section, content in sections.items():
        for at in range(0, len(content) - 3, 4):
            for word in (0, 2, 77, 0x7FC00000, 0x7FFF7FFF, 0xFFFFFFFF):
                changed = bytes(content[:at]) + struct.pack("<I", word) + content[at + 4 :]
                try:
                    model = harcore.Model.from_bytes(pack(sections | {section: changed}))
                except harcore.ModelFileError:
                    refused += 1
                else:
                    assert set(model.predict(np.resize(NEW, (30, model.n_features_in_)))) <= set(
                        model.classes_
                    )
    assert refused > 100


def test_features_follow_the_order_of_the_columns_that_the_estimator_was_fitted_on(watch):
    windows = watch[:14].windows(100)
    features = harcore.Features("basic", channels=watch.channels)
    table = pd.DataFrame(features.transform(windows.X), columns=features.get_feature_names_out())
    svc = SVC().fit(table[table.columns[::-1]], windows.y)
    with pytest.raises(ValueError, match="Give window="):
        harcore.compile(svc, features=features)
    labels = harcore.compile(svc, features=features, window=100).push(watch[0].samples)
    assert labels.tolist() == svc.predict(table[table.columns[::-1]][: len(labels)]).tolist()


@pytest.fixture(scope="module")
def rank_deficient(watch):
    """The mean of x + y + z is the sum of three other features."""
    windows = watch[::3].windows()
    return harcore.Features("basic").transform(windows.X), windows.y


@pytest.mark.parametrize("dtype", ["f4", "f8"])
@pytest.mark.parametrize("calibrated", [False, True])
@pytest.mark.parametrize(
    "steps",
    [
        [PCA(whiten=True), SVC()],
        [StandardScaler(), PCA(whiten=True, svd_solver="full"), LogisticRegression()],
        [PCA(), StandardScaler(), KNeighborsClassifier()],
        [PCA(), RandomForestClassifier(5, random_state=0)],
    ],
    ids=range(4),
)
def test_components_of_rounding_noise_are_refused_with_a_count_that_compiles(
    rank_deficient, steps, calibrated, dtype
):
    rows, y = rank_deficient[0].astype(dtype), rank_deficient[1]
    pipeline, calibration = clone(make_pipeline(*steps)), rows if calibrated else None
    with pytest.raises(ValueError, match="only its first 18 components"):
        harcore.compile(pipeline.fit(rows[::2], y[::2]), calibration=calibration)
    pipeline.set_params(pca__n_components=18).fit(rows[::2], y[::2])
    model = harcore.compile(pipeline, calibration=calibration)
    assert np.mean(model.predict(rows) == pipeline.predict(rows)) > 0.998


def test_components_of_rounding_noise_do_no_harm_at_their_own_size(rank_deficient):
    rows, y = rank_deficient
    pipeline = make_pipeline(PCA(), SVC()).fit(rows, y)
    assert (harcore.compile(pipeline).predict(rows) == pipeline.predict(rows)).all()


def test_whitening_wisdms_constant_and_repeated_columns_is_refused():
    table = real_data.wisdm()
    pipeline = make_pipeline(SimpleImputer(), PCA(whiten=True), SVC())
    with pytest.raises(ValueError, match="vary by more than rounding"):
        harcore.compile(pipeline.fit(table.X[::5], table.y[::5]))


@pytest.mark.parametrize("precision", ["float32", "int16"])
def test_a_step_that_works_in_place_leaves_the_callers_rows_alone(precision):
    rows = X * 3 + 10
    pipeline = make_pipeline(StandardScaler(copy=False), SVC())
    given, table = rows.copy(), harcore.Table(rows.copy(), Y)
    compiled = harcore.compile(pipeline.fit(rows.copy(), Y), precision, given)
    trained = harcore.train(table, classifier=pipeline, precision=precision)
    assert (given == rows).all()
    assert (rows == table.X).all()
    for model in (compiled, trained):
        assert (model.predict(rows) == pipeline.predict(rows.copy())).all()


@pytest.mark.parametrize("calibrated", [False, True])
def test_pandas_mark_for_a_missing_value_is_imputed(calibrated):
    frame = pd.DataFrame(X, columns=list("abc")).astype("Float64")
    frame.iloc[::4, 1] = pd.NA
    pipeline = make_pipeline(SimpleImputer(missing_values=pd.NA), SVC()).fit(frame, Y)
    model = harcore.compile(pipeline, calibration=frame if calibrated else None)
    assert (model.predict(frame) == pipeline.predict(frame)).all()


@pytest.mark.parametrize("calibrated", [False, True])
def test_a_knn_on_whole_numbers_is_refused_for_its_ties(calibrated):
    random = np.random.default_rng(0)
    rows, y = random.integers(4, size=(600, 3)), random.integers(3, size=600)
    knn, calibration = KNeighborsClassifier().fit(rows, y), rows if calibrated else None
    with pytest.raises(ValueError, match="Tied distances are the cause"):
        harcore.compile(knn, calibration=calibration)
    assert harcore.compile(knn, calibration=calibration, min_agreement=0).n_stored == 600
    bounded = harcore.BoundedKNN().fit(rows, y)
    assert harcore.compile(bounded, calibration=rows).agreement == 1
