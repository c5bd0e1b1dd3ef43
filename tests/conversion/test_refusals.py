"""What cannot be compiled, or asked of a compiled model, is refused by name."""

import struct

import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import GradientBoostingClassifier, RandomForestClassifier
from sklearn.impute import SimpleImputer
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler, Normalizer
from sklearn.svm import SVC

import harcore
from harcore.pipeline.image import pack, unpack
from tests.conversion.test_float32 import blobs

X, Y, NEW = blobs(0, 30, 3, 3)


@pytest.mark.parametrize(
    ("estimator", "message"),
    [
        (
            GradientBoostingClassifier(n_estimators=1),
            "GradientBoostingClassifier: the classifier must",
        ),
        (SVC(kernel="poly"), "SVC: its kernel is 'poly'"),
        (KNeighborsClassifier(p=3), "its metric is 'minkowski'"),
        (KNeighborsClassifier(weights=np.exp), "function for its weights"),
        (make_pipeline(Normalizer(), SVC()), "Normalizer: the steps before"),
        (make_pipeline(MinMaxScaler(clip=True), SVC()), "MinMaxScaler: clip=True"),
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
