import pickle

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.integrate import quad
from scipy.stats import norm
from sklearn.base import clone

import harcore
from harcore import LSH, BoundedKNN
from harcore._core import Section
from harcore.classifiers.knn.lsh import collision_rate
from harcore.classifiers.knn.store import KnnRecipe, index_quality, with_settings
from tests import real_data
from tests.knn.test_schemes import assert_same_store, stream
from tests.reference.knn import SCHEMES, distances


def cells(model, rows):
    """Each row's cell along each projection of each table, from the saved hash functions."""
    section = model._spec().sections[Section.LSH]
    tables, projections, shift = np.frombuffer(section, "<u4", 3).tolist()
    count, integers = tables * projections, model.precision != "float32"
    offsets = np.frombuffer(section, "<u4" if integers else "<f4", count, 16)
    weights = np.frombuffer(
        section, "<i2" if integers else "<f4", count * rows.shape[1], 16 + 4 * count
    )
    kind = np.int64 if integers else np.float32
    sums = np.tile(offsets.astype(kind), (len(rows), 1))
    for column, own in zip(rows.astype(kind).T, weights.reshape(count, -1).T, strict=True):
        sums += np.outer(column, own)
    found = sums % 2**32 >> shift if integers else np.floor(sums).astype(np.int64)
    return found.reshape(len(rows), tables, projections)


def keys_of(found):
    keys = np.zeros(found.shape[:2], np.uint32)
    for cell in found.astype(np.uint32).transpose(2, 0, 1):
        keys = ((keys << 15 | keys >> 17) ^ cell) * np.uint32(0x9E3779B1)
    return keys


def assert_searches_its_candidates(model, queries, as_stored):
    rows, k = model.stored()[0], model.settings.k
    own, asked = cells(model, rows), cells(model, as_stored)
    assert (model._engine.hash(model._rows(queries))[0] == keys_of(asked)).all()
    is_candidate = (asked[:, None] == own).all(axis=3).any(axis=2)
    is_candidate[is_candidate.sum(axis=1) < k] = True
    gaps = np.where(is_candidate, distances(as_stored, rows, model.settings.metric), np.inf)
    found, slots = model.kneighbors(queries)
    np.testing.assert_allclose(found, np.sort(gaps)[:, : found.shape[1]], rtol=1e-12)
    assert np.take_along_axis(is_candidate, slots, axis=1).all()
    assert index_quality(model, queries)[1] == pytest.approx(is_candidate.mean())


@pytest.mark.parametrize("precision", ["float32", "int16", "int8"])
@settings(max_examples=40)
@given(
    seed=st.integers(0, 2**32 - 1),
    scheme=st.sampled_from(SCHEMES),
    index=st.builds(
        LSH, st.integers(1, 9), st.integers(1, 4), st.sampled_from([0.3, 1.0, 3.0, 50.0])
    ),
    capacity=st.sampled_from([8, 70, 900]),
    metric=st.sampled_from(["euclidean", "manhattan"]),
)
def test_keys_and_neighbours_equal_the_oracle(
    isa, precision, seed, scheme, index, capacity, metric
):
    X, y = stream(seed, 1500, 5)
    knn = BoundedKNN(capacity, scheme=scheme, metric=metric, index=index, random_state=seed)
    model = harcore.compile(knn.fit(X[:600], y[:600]), precision, X[:600], min_agreement=0)
    model.learn(X[600:1450], y[600:1450])
    # The queries as the affine stage gives them, by way of a store that takes them all.
    holder = with_settings(model, KnnRecipe(2000, scheme="fifo"))
    holder.learn(X[1450:], y[1450:])
    assert_searches_its_candidates(model, X[1450:], holder.stored()[0][-50:])


@pytest.mark.parametrize("scheme", ["fifo", "ss6", "ss8", "paw-adwin", "adaptive"])
@pytest.mark.parametrize("width", [8.0, 25.0])
def test_batches_and_pickling_change_nothing(isa, scheme, width):
    X, y = stream(1, 900, 100)
    knn = BoundedKNN(400, scheme=scheme, index=LSH(6, 5, width))
    looped, batched = (clone(knn).fit(X[:400], y[:400]) for _ in "ab")
    expected = []
    for step, (x, label) in enumerate(zip(X[400:], y[400:], strict=True)):
        expected.append(looped.predict_one(x))
        looped.learn_one(x, label)
        looped = pickle.loads(pickle.dumps(looped)) if step % 97 == 0 else looped
    assert batched.prequential(X[400:], y[400:]).tolist() == expected
    assert_same_store(looped, batched)


@pytest.mark.parametrize("distance", [0.3, 1, 2, 6])
@pytest.mark.parametrize("projections", [1, 3])
def test_collisions_follow_the_formula(distance, projections):
    random = np.random.default_rng(0)
    rows, steps = random.normal(size=(2, 400, 60))
    moved = rows + distance * steps / np.linalg.norm(steps, axis=1, keepdims=True)
    model = harcore.compile(
        BoundedKNN(index=LSH(256, projections, 2.0)).fit(rows, np.arange(400) % 2)
    )
    rate = quad(lambda t: 2 / distance * norm.pdf(t / distance) * (1 - t / 2), 0, 2)[0]
    assert collision_rate(np.array(distance), 2.0) == pytest.approx(rate)
    measured = np.mean(
        model._engine.hash(model._rows(rows))[0] == model._engine.hash(model._rows(moved))[0]
    )
    assert measured == pytest.approx(rate**projections, abs=0.01)


@pytest.mark.parametrize("scheme", ["ss1", "paw"])
def test_a_million_replacements_leave_no_stale_row_and_take_no_memory(scheme):
    X, y = stream(0, 1_000_000, 4)
    knn = BoundedKNN(500, scheme=scheme, index=LSH(4, 3, 0.7)).fit(X[-500:], y[-500:])
    model = harcore.compile(knn)
    before = model.nbytes, model.host_nbytes
    model.learn(X, y)
    assert (model.nbytes, model.host_nbytes) == before
    assert_searches_its_candidates(model, X[::5000], X[::5000])


def test_the_papers_setting_is_a_full_scan_of_scaled_features(watch):
    result = harcore.evaluate(watch, features="basic", classifier=BoundedKNN(300, index=LSH()))
    assert (result.recall, result.searched) == (1, 1)
    assert harcore.evaluate(watch[:40], features="basic").recall is None


def test_a_recall_is_reached_on_unseen_subjects_from_a_part_of_the_store():
    table = real_data.dsads_table()
    X, found = (table.X - table.X.min(axis=0)) / np.ptp(table.X, axis=0), []
    for subject in range(1, 9):
        seen = table.subjects != subject
        knn = BoundedKNN(8000, index=LSH(recall=0.95), random_state=subject)
        found.append(knn.fit(X[seen], table.y[seen]).index_quality(X[~seen][::3]))
    recall, searched = np.mean(found, axis=0)
    assert knn.index_.projections > 1
    assert recall >= 0.93
    assert searched <= 0.35


def test_an_index_can_be_added_to_and_taken_from_a_fitted_estimator():
    X, y = stream(0, 500, 8)
    knn = BoundedKNN().fit(X[:400], y[:400])
    exact = knn.kneighbors(X[400:])[1]
    assert (knn.set_params(index=LSH(2, 4, 4.0)).kneighbors(X[400:])[1] != exact).any()
    assert (knn.set_params(index=None).kneighbors(X[400:])[1] == exact).all()


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: LSH(tables=0), "tables must be from 1"),
        (lambda: LSH(width=float("nan")), "width must be a positive"),
        (lambda: LSH(recall=1), "between 0 and 1"),
        (lambda: LSH(width=3, recall=0.9), "leave those out"),
        (lambda: BoundedKNN(index="lsh").fit([[0], [1]], [0, 1]), "None or a harcore.LSH"),
        (lambda: BoundedKNN(index=LSH(recall=0.9)).learn_one([0], 0), "needs rows"),
        (lambda: BoundedKNN().fit([[0], [1]], [0, 1]).index_quality([[0]]), "has no index"),
    ],
)
def test_bad_settings_are_explained(call, message):
    with pytest.raises(ValueError, match=message):
        call()
