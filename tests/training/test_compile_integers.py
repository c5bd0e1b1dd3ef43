"""int16 and int8 models."""

from functools import cache

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.ensemble import RandomForestClassifier
from sklearn.metrics import f1_score
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import RobustScaler
from sklearn.svm import SVC

import harcore
from harcore.classifiers.knn.store import with_settings
from tests import real_data
from tests.reference.knn import SCHEMES, ReferenceIntegerKNN
from tests.training.test_compile import CLASSIFIERS, blobs

ON_UCI_HAR = {
    "forest": RandomForestClassifier(81, random_state=0, n_jobs=2),
    "linear": SVC(kernel="linear", C=3),
    "rbf": SVC(C=64, gamma=2**-5),
    "knn": KNeighborsClassifier(9),
}


@cache
def on_uci_har(name, awkward):
    """Awkward features have ranges a millionfold apart, offsets, and a glitch in 1 row of 500."""
    X, y, new, new_y = real_data.uci_har_split()
    estimator = clone(ON_UCI_HAR[name])
    if awkward:
        random = np.random.default_rng(0)
        scales = random.permutation(np.logspace(-3, 3, X.shape[1]))
        X, new = (X + 5) * scales, (new + 5) * scales
        for rows in (X, new):
            rows[np.arange(0, len(rows), 500), random.integers(91, size=len(rows[::500]))] *= 1000
        if name != "forest":
            # This scaler ignores the glitches, and gives about the published scale again.
            estimator = make_pipeline(RobustScaler(quantile_range=(1, 99)), estimator)
    estimator.fit(X, y)
    return estimator, X, new, new_y, estimator.predict(new)


@pytest.mark.parametrize("awkward", [False, True], ids=["as published", "awkward"])
@pytest.mark.parametrize("name", ON_UCI_HAR)
def test_int16_agrees_and_int8_keeps_its_f1_on_uci_hars_test_set(name, awkward):
    estimator, X, new, y, expected = on_uci_har(name, awkward)
    assert np.mean(harcore.compile(estimator, "int16", X).predict(new) == expected) >= 0.997
    labels = harcore.compile(estimator, "int8", X).predict(new)
    assert f1_score(y, labels, average="macro") >= f1_score(y, expected, average="macro") - 0.005


@pytest.mark.parametrize(("name", "most"), [("forest", 130_000), ("linear", 4000)])
def test_int16_models_are_small(name, most):
    estimator, X, *_ = on_uci_har(name, False)
    assert harcore.compile(estimator, "int16", X).nbytes <= most


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize("precision", ["int16", "int8"])
@pytest.mark.parametrize("classes", [2, 5])
@pytest.mark.parametrize("classifier", CLASSIFIERS, ids=str)
def test_results_are_close_and_the_same_on_every_instruction_set(
    classifier, classes, precision, monkeypatch
):
    X, y, new = blobs(1, 400, 7, classes)
    estimator = clone(classifier).fit(X, y)
    compiled = harcore.compile(estimator, precision, X)
    assert compiled.agreement == np.mean(compiled.predict(X) == estimator.predict(X))
    agreement = np.mean(compiled.predict(new) == estimator.predict(new))
    assert agreement >= {"int16": 0.995, "int8": 0.96}[precision]
    if hasattr(estimator, "decision_function") and precision == "int16":
        errors = compiled.decision_function(X) - estimator.decision_function(X)
        assert np.quantile(np.abs(errors), 0.99) < 0.01

    extreme = np.vstack([new, new * 100, np.sign(new) * 3e38])
    results = set()
    for isa in harcore.supported_isas():
        monkeypatch.setenv("HARCORE_ISA", isa)
        model = harcore.Model.from_bytes(compiled.to_bytes())
        assert model.precision == precision
        assert (model._scores(np.sign(new) * 3e38) == model._scores(np.sign(new) * 1e9)).all()
        results.add(model.predict(extreme).tobytes() + model._scores(extreme).tobytes())
    assert len(results) == 1


@pytest.mark.parametrize("precision", ["int16", "int8"])
@pytest.mark.parametrize("scheme", SCHEMES)
def test_an_integer_knn_keeps_learning_as_the_oracle_does(scheme, precision):
    X, y, new = blobs(0, 200, 3, 4)
    knn = harcore.BoundedKNN(30, scheme=scheme).fit(X[:30], y[:30])
    model = harcore.compile(knn, precision, X, min_agreement=0)
    # A twin that stores whatever it is given shows the integers for each new row.
    twin = with_settings(model, harcore.BoundedKNN(230)._recipe())
    twin.learn(new, y)
    codes, labels = twin.stored()
    assert (codes == np.rint(codes)).all()
    oracle, expected = ReferenceIntegerKNN(30, scheme=scheme), []
    for slot in range(30):
        oracle.put(slot, codes[slot], labels[slot], mass=0)
    for row, label in zip(codes[30:], labels[30:], strict=True):
        expected.append(oracle.predict_one(row))
        oracle.learn_one(row, label)
    assert model.prequential(new, y).tolist() == expected
    assert (harcore.Model.from_bytes(model.to_bytes()).stored()[0] == oracle.rows).all()


def test_a_conversion_that_ruins_the_labels_is_refused_with_the_figure_and_the_way_out():
    X, y, _ = blobs(0, 300, 2, 3)
    X[:, 0] = 1e6 * (np.arange(300) < 150)
    knn = KNeighborsClassifier(1).fit(X, y)
    with pytest.raises(ValueError, match=r'only 3\d\.\d% of the 300 calibration rows.*"int16"'):
        harcore.compile(knn, "int8", X)
    assert harcore.compile(knn, "int8", X, min_agreement=0).agreement < 0.4
