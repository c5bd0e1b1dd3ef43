"""Each kNN variant's and each model's latency here, with its estimated energy on a Cortex-M4."""

import pytest

import harcore
from bench.test_compiled import ESTIMATORS, PRECISIONS, fitted
from bench.workloads import Workload
from harcore.reproduce.substitution_runs import METHODS

EMULATED_ROWS = 8


def estimate(model, rows, labels=None):
    kept = slice(None, None, len(rows) // EMULATED_ROWS)
    cost = harcore.profile(model, rows[kept], labels=None if labels is None else labels[kept])
    return cost.energy.joules_per_window


@pytest.mark.parametrize("precision", ["float32", "int16"])
@pytest.mark.parametrize("method", METHODS)
def test_knn(measure, method, precision):
    workload, settings = Workload(500), METHODS[method]
    X, y, stream, labels = workload.data()
    knn = harcore.BoundedKNN(len(X), scheme=settings.scheme, index=settings.index).fit(X, y)
    image = harcore.compile(knn, precision, X).to_bytes()
    measure(
        f"energy of learning | {method}",
        f"harcore {precision}",
        len(stream),
        lambda: (harcore.Model.from_bytes(image).prequential, stream, labels),
        estimate(harcore.Model.from_bytes(image), stream, labels),
    )


@pytest.mark.parametrize("precision", PRECISIONS.values())
@pytest.mark.parametrize("kind", ESTIMATORS)
def test_model(measure, kind, precision):
    estimator, X, new, _ = fitted("UCI HAR 91", kind)
    model = harcore.compile(estimator, precision, X)
    case, name = f"energy of predicting | {kind}", f"harcore {precision}"
    measure(case, name, len(new), lambda: (model.predict, new), estimate(model, new))
