"""Made-up data of many shapes and in many containers."""

from dataclasses import dataclass, replace
from functools import lru_cache, partial

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy.spatial import KDTree
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import SVC

import harcore
from bench import answers, feature_peers, machine
from bench.classifier_peers import with_numpy, with_onnxruntime
from bench.conftest import rounded
from bench.knn_peers import Numpy, vote
from bench.test_knn import FAST_PEERS, PEERS, fitted, stream_call


@dataclass(frozen=True)
class Shape:
    stored: int = 2000
    features: int = 40
    classes: int = 10
    k: int = 3
    queries: int = 1000
    kind: str = "clusters"

    def __str__(self):
        usual = vars(Shape())
        changed = [
            value if name == "kind" else f"k = {value}" if name == "k" else f"{value:,} {name}"
            for name, value in vars(self).items()
            if value != usual[name]
        ]
        return ", ".join(changed) or "the base"


@lru_cache(2)
def data(shape):
    """Classes that overlap, with correlated features. The queries come in runs of one class."""
    random, count = np.random.default_rng(0), shape.stored + shape.queries
    y = np.append(np.arange(shape.stored), np.arange(shape.queries) // 50) % shape.classes
    hidden = random.standard_normal((shape.classes, 8), np.float32)[y]
    hidden += 0.7 * random.standard_normal((count, 8), np.float32)
    X = hidden @ random.standard_normal((8, shape.features), np.float32)
    X += random.standard_normal(X.shape, np.float32)
    if shape.kind == "plain noise":
        X = random.standard_normal(X.shape, np.float32)
    if shape.kind == "one column 1,000x wider":
        X[:, 0] *= 1000
    if shape.kind == "ranges from 1 to 1,000":
        X *= np.logspace(0, 3, shape.features, dtype=np.float32)
    if shape.kind == "queries far outside":
        X[shape.stored :] += 20
    if shape.kind == "half the rows the same":
        X[::2], y[::2] = X[0], y[0]
    return X[: shape.stored], y[: shape.stored], X[shape.stored :], y[shape.stored :]


def varied(base=Shape(), **choices):
    return [replace(base, **{name: value}) for name, values in choices.items() for value in values]


KINDS = ["plain noise", "one column 1,000x wider", "ranges from 1 to 1,000"]
KINDS += ["queries far outside", "half the rows the same"]
KNN_SHAPES = [
    Shape(),
    *varied(features=[3, 10, 300, 2000], classes=[2, 200], k=[1, 15, 81], kind=KINDS),
    *varied(stored=[10, 50, 30_000]),
    Shape(1_000_000, queries=100),
    Shape(100, queries=1_000_000),
]


@lru_cache(1)
def batch_labels(shape):
    return answers.batch_labels(*data(shape)[:3], shape.k)


@lru_cache(1)
def stream_labels(shape, count):
    X, y, stream, labels = data(shape)
    return vote(answers.stream_neighbours(X, y, stream[:count], labels[:count], shape.k))


@pytest.mark.parametrize("name", ["harcore", *FAST_PEERS])
@pytest.mark.parametrize("shape", KNN_SHAPES, ids=str)
def test_knn_batch(measure, record, shape, name):
    X, y, queries, _ = data(shape)
    model = PEERS.get(name, fitted)(X, y, shape.k, "euclidean")
    case = f"kNN batches by shape | {shape}"
    found = measure(case, name, len(queries), lambda: (model.predict, queries))
    record(case, {"limit": rounded(X.size * machine.per_multiply_add())})
    if (shape.kind, name) == ("one column 1,000x wider", "numpy"):
        # Its float32 norms and products lose the small gaps beside that column.
        assert np.mean(found == batch_labels(shape)) > 0.995
    else:
        answers.assert_same_labels(found, batch_labels(shape))


@pytest.mark.parametrize(
    "name", ["harcore prequential", "harcore, one call each", "faiss", "numpy"]
)
@pytest.mark.parametrize("shape", KNN_SHAPES[:-1], ids=str)
def test_knn_stream(measure, record, shape, name):
    X, y, stream, labels = data(shape)
    stream, labels = (part[: 300 if shape.stored < 10**6 else 20] for part in (stream, labels))
    setup = partial(stream_call, name, (X, y, shape.k, "euclidean"), stream, labels)
    case = f"kNN streams by shape | {shape}"
    found = measure(case, name, len(stream), setup)
    record(case, {"limit": rounded(X.nbytes * machine.per_byte(X.nbytes))})
    answers.assert_same_labels(found, stream_labels(shape, len(stream)))


@pytest.mark.parametrize("name", ["harcore", "k-d tree"])
@pytest.mark.parametrize("shape", varied(Shape(100_000), features=[3, 6, 10]), ids=str)
def test_a_static_tree(measure, shape, name):
    X, y, queries, _ = data(shape)
    tree = KNeighborsClassifier(3, algorithm="kd_tree")
    model = fitted(X, y, 3, "euclidean") if name == "harcore" else tree.fit(X, y)
    case = f"static tree | {shape.features} features"
    distances, _ = measure(case, name, len(queries), lambda: (model.kneighbors, queries))
    np.testing.assert_allclose(distances, KDTree(X).query(queries, 3)[0], rtol=1e-5)


CONTAINERS = {
    "float32": lambda X: X,
    "float64": lambda X: X.astype(np.float64),
    "every other column": lambda X: np.repeat(X, 2, axis=1)[:, ::2],
    "column order": np.asfortranarray,
    "pandas": lambda X: pd.DataFrame(X.astype(np.float64)).add_prefix("x"),
    "polars": pl.DataFrame,
}


@pytest.mark.parametrize("name", ["harcore", "numpy"])
@pytest.mark.parametrize("model", ["kNN", "linear SVC"])
@pytest.mark.parametrize("container", CONTAINERS)
def test_containers(measure, container, model, name):
    shape = Shape(500, queries=20_000)
    X, y, queries, _ = data(shape)
    texts, given = (
        np.array([f"activity {label}" for label in range(10)]),
        CONTAINERS[container](queries),
    )
    svc = SVC(kernel="linear").fit(X, texts[y])
    if name == "harcore":
        own = fitted(X, texts[y], 3, "euclidean") if model == "kNN" else harcore.compile(svc)
        predict = own.predict
    elif model == "kNN":
        peer = Numpy(X, y, 3, "euclidean")
        predict = lambda rows: texts[peer.predict(np.asarray(rows, np.float32))]  # noqa: E731
    else:
        peer = with_numpy(svc, X)
        predict = lambda rows: peer(np.asarray(rows, np.float32))  # noqa: E731
    case = f"containers | {model}, {container}"
    found = measure(case, name, len(queries), lambda: (predict, given))
    expected = texts[batch_labels(shape)] if model == "kNN" else svc.predict(queries)
    answers.assert_same_labels(found, expected)


ESTIMATORS = {
    "forest": lambda: RandomForestClassifier(50, random_state=0),
    "logistic": lambda: LogisticRegression(tol=0.1),
    # skl2onnx takes many minutes over one-vs-rest scores for 200 classes.
    "RBF SVC": lambda: SVC(decision_function_shape="ovo"),
}
MODEL_SHAPES = [Shape(), *varied(features=[3, 2000], classes=[2, 200])]


@lru_cache(1)
def estimator_for(kind, shape):
    return ESTIMATORS[kind]().fit(*data(shape)[:2])


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("calls", ["batch", "one row"])
@pytest.mark.parametrize("name", ["harcore", "onnxruntime", "numpy"])
@pytest.mark.parametrize("shape", MODEL_SHAPES, ids=str)
@pytest.mark.parametrize("kind", ESTIMATORS)
def test_compiled(measure, kind, shape, name, calls):
    X, _, queries, _ = data(shape)
    estimator = estimator_for(kind, shape)
    queries = queries[: 1000 if calls == "batch" and X.size * shape.classes < 10**7 else 100]
    if name == "harcore":
        model = harcore.compile(estimator)
        predict = model.predict if calls == "batch" else model.predict_one
    elif (kind, name) == ("forest", "numpy"):
        name, predict, queries = (
            "scikit-learn",
            estimator.predict,
            queries[: 1000 if calls == "batch" else 5],
        )
    else:
        predict = (with_numpy if name == "numpy" else with_onnxruntime)(estimator, X)
    rows = list(queries[:, None])
    call = (predict, queries) if calls == "batch" else (lambda: list(map(predict, rows)),)
    found = measure(f"compiled by shape | {kind}, {shape}, {calls}", name, len(rows), lambda: call)
    decided = np.full(len(queries), True)
    if kind == "forest":
        # onnxruntime sums the trees in float32, so rounding settles a tied vote.
        decided = np.diff(np.sort(estimator.predict_proba(queries))[:, -2:])[:, 0] > 1e-6
    answers.assert_same_labels(np.ravel(found)[decided], estimator.predict(queries)[decided])


@pytest.mark.parametrize("name", ["harcore", "numpy"])
@pytest.mark.parametrize("features", ["basic", "standard"])
@pytest.mark.parametrize("shape", [(16, 3), (50, 9), (128, 60), (2000, 6)], ids=str)
def test_features(measure, shape, features, name):
    count = 2_000_000 // (shape[0] * shape[1])
    windows = np.random.default_rng(0).standard_normal((count, *shape), np.float32)
    extractors = {"harcore": harcore.Features(features).transform}
    if features == "basic":
        extractors["numba"] = feature_peers.with_numba
    else:
        extractors["numpy"] = partial(feature_peers.in_chunks, feature_peers.standard_with_numpy)
    own, other = extractors if name == "harcore" else reversed(extractors)
    case = f"features by shape | {features}, {shape[0]:,} x {shape[1]}"
    found = measure(case, own, count, lambda: (extractors[own], windows))
    feature_peers.assert_same_features(found, extractors[other](windows))
