"""The search is exact, on every instruction set."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.neighbors import KNeighborsClassifier

from harcore import BoundedKNN
from tests import real_data
from tests.reference.knn import distances

METRICS = ["euclidean", "manhattan"]


def assert_exact(knn, queries, k=None):
    """The same distances as scipy's, and so the same rows unless float64 itself has a tie."""
    found_distances, found = knn.kneighbors(queries, k)
    everything = distances(queries, knn.stored()[0], knn.metric)
    expected = np.sort(everything, axis=1)[:, : found.shape[1]]
    assert found.shape[1] == min(k or knn.k, knn.n_stored)
    assert (np.diff(np.sort(found, axis=1), axis=1) > 0).all()
    np.testing.assert_allclose(np.take_along_axis(everything, found, 1), expected, rtol=1e-13)
    np.testing.assert_allclose(found_distances, expected, rtol=1e-13)


@st.composite
def awkward_rows(draw, count):
    random = np.random.default_rng(draw(st.integers(0, 2**32 - 1)))
    features = draw(st.sampled_from([1, 2, 3, 7, 16, 17, 33, 90]))
    rows = random.normal(size=(count, features))
    if draw(st.booleans()):
        rows = rows * 0.01 + random.normal(size=(5, features))[random.integers(5, size=count)]
    if draw(st.booleans()):
        rows = rows.round(draw(st.integers(0, 2)))
    if draw(st.booleans()):
        rows[:, random.random(features) < 0.4] = 0.7
    if draw(st.booleans()):
        rows = rows[random.integers(count // 3 + 1, size=count)]
    if draw(st.booleans()):
        rows[random.integers(count, size=2)] *= 1e6
    exponents = draw(st.sampled_from([(0, 0), (-6, -6), (6, 6), (-6, 6)]))
    rows *= 10 ** random.uniform(*exponents, size=features)
    return (rows + draw(st.sampled_from([0, 0, 1e6]))).astype(np.float32)


@pytest.mark.parametrize("metric", METRICS)
@given(data=st.data(), stored=st.integers(1, 300), k=st.sampled_from([1, 2, 3, 9, 15, 40]))
def test_neighbours_equal_float64_brute_force(isa, metric, data, stored, k):
    rows = data.draw(awkward_rows(stored + 400))
    knn = BoundedKNN(stored, k, metric=metric).fit(rows[:stored], np.zeros(stored))
    # A large batch, a small one and a lone query each take their own path.
    for queries in (rows, rows[-20:], rows[-1:]):
        assert_exact(knn, queries)


@pytest.mark.parametrize("metric", METRICS)
@given(
    data=st.data(), speed=st.sampled_from([0.01, 1, 1e4]), growth=st.sampled_from([0.97, 1, 1.03])
)
def test_neighbours_stay_exact_as_a_stream_drifts_out_of_range(isa, metric, data, speed, growth):
    time = np.arange(400)[:, None]
    rows = (data.draw(awkward_rows(400)) * growth**time + speed * time).astype(np.float32)
    knn = BoundedKNN(100, scheme="fifo", metric=metric).fit(rows[:100], np.zeros(100))
    for first in range(100, 400, 30):
        assert_exact(knn, rows[::25])
        knn.prequential(rows[first : first + 30], np.zeros(30))


@pytest.mark.parametrize("metric", METRICS)
@pytest.mark.parametrize("scale", [1e-42, 1e-30, 1e-20, 1e20, 5e37])
def test_distances_whose_squares_leave_float32_are_still_ranked(isa, metric, scale):
    rows = (np.random.default_rng(0).normal(size=(400, 5)) * scale).astype(np.float32)
    assert_exact(BoundedKNN(100, metric=metric).fit(rows[:100], np.zeros(100)), rows)


@pytest.mark.parametrize("metric", METRICS)
@pytest.mark.parametrize(
    ("stored", "features", "k"), [(20_000, 4, 3), (9000, 30, 81), (1500, 700, 3), (3000, 3, 600)]
)
def test_large_stores_and_large_k(isa, metric, stored, features, k):
    rows = np.random.default_rng(0).normal(size=(stored + 60, features)).astype(np.float32)
    rows[:stored] = rows[np.argsort(rows[:stored, 0])]
    knn = BoundedKNN(stored, k, metric=metric).fit(rows[:stored], np.zeros(stored))
    assert_exact(knn, rows[stored:])
    assert_exact(knn, rows[stored:] * 50, k=2)


@pytest.mark.parametrize("metric", METRICS)
def test_the_widest_rows_at_opposite_corners_do_not_overflow(isa, metric):
    signs = np.sign(np.random.default_rng(0).normal(size=(20, 16384))).astype(np.float32)
    rows = np.vstack([signs, -signs])
    assert_exact(BoundedKNN(40, 40, metric=metric).fit(rows, np.zeros(40)), rows)


@pytest.mark.parametrize("features", [2, 20, 90])
@pytest.mark.parametrize("k", [1, 3])
def test_rows_that_differ_by_less_than_their_rounding_are_told_apart(isa, features, k):
    random = np.random.default_rng(0)
    rows = random.normal(size=(100, features))
    rows /= np.linalg.norm(rows, axis=1, keepdims=True)
    # Near the centre of a sphere every row is almost equally far. The easy queries between keep
    # the search from giving up on its shortcut.
    queries = random.normal(size=(6000, features)) / np.sqrt(features)
    queries[::8] *= 10 ** random.uniform(-5, -2, size=(750, 1))
    assert_exact(BoundedKNN(100, k).fit(rows, np.zeros(100)), queries.astype(np.float32))


@pytest.mark.parametrize("metric", METRICS)
@pytest.mark.parametrize(("stored", "k"), [(1003, 1), (9001, 5), (1500, 700)])
def test_far_queries_and_repeated_rows_get_the_nearest_and_then_the_oldest(isa, metric, stored, k):
    random = np.random.default_rng(0)
    rows = random.normal(size=(2 * stored, 7)).astype(np.float32)
    rows[random.random(len(rows)) < 0.5] = 0.25
    labels = random.integers(3, size=len(rows))
    knn = BoundedKNN(stored, k, "fifo", metric).partial_fit(rows[:-400], labels[:-400])
    queries = np.vstack([rows[-40:], rows[-40:] + 30, rows[-40:] + np.float32(1e-3)])
    arrivals = (np.arange(stored) + 400) % stored
    gaps = distances(queries, knn.stored()[0], metric)
    found = knn.kneighbors(queries, return_distance=False)
    np.testing.assert_allclose(np.take_along_axis(gaps, found, 1), np.sort(gaps)[:, :k], rtol=1e-13)
    for part in (slice(40), slice(80, None)):
        assert (found[part] == [np.lexsort((arrivals, own))[:k] for own in gaps[part]]).all()
    assert (found == [knn.kneighbors([query])[1][0] for query in queries]).all()


def test_equal_distances_put_the_older_row_first(isa):
    knn = BoundedKNN(600, k=4, scheme="fifo").fit(np.ones((600, 2)), np.zeros(600))
    knn.partial_fit(np.ones((598, 2)), np.zeros(598))
    assert (knn.kneighbors(np.zeros((700, 2)), return_distance=False) == [598, 599, 0, 1]).all()


@pytest.mark.parametrize("weights", ["uniform", "distance"])
@pytest.mark.parametrize("metric", METRICS)
@pytest.mark.parametrize("dataset", [real_data.wisdm, real_data.uci_har, real_data.dsads_table])
def test_neighbours_and_labels_equal_scikit_learns_on_real_data(isa, dataset, metric, weights):
    table = dataset()
    order = np.random.default_rng(0).permutation(len(table))
    X, y = np.nan_to_num(table.X[order]), table.y[order]
    queries, X, y = X[:300], X[300:], y[300:]
    ours = BoundedKNN(len(X), metric=metric, weights=weights).fit(X, y)
    theirs = KNeighborsClassifier(3, metric=metric, weights=weights, algorithm="brute")
    theirs.fit(X.astype(np.float64), y)

    their_distances, their_rows = theirs.kneighbors(queries, 4)
    no_tie = (np.diff(their_distances, axis=1) > 1e-7 * their_distances[:, 1:]).all(axis=1)
    assert no_tie.mean() > 0.95
    assert (ours.kneighbors(queries)[1] == their_rows[:, :3])[no_tie].all()

    shares = theirs.predict_proba(queries)
    np.testing.assert_allclose(ours.predict_proba(queries)[no_tie], shares[no_tie], atol=1e-4)
    # Three neighbours can tie only by all differing, and then the nearest one wins.
    tied_vote = np.diff(np.sort(shares, axis=1))[:, -1] == 0
    expected = np.where(tied_vote, y[their_rows[:, 0]], theirs.classes_[shares.argmax(axis=1)])
    assert (ours.predict(queries) == expected)[no_tie].all()


def test_results_do_not_depend_on_batch_size_or_threads(isa):
    random = np.random.default_rng(0)
    X, y = random.normal(size=(9000, 12)).round(1), random.integers(4, size=9000)
    knn = BoundedKNN(200, weights="distance").fit(X, y)
    whole = knn.predict_proba(X)
    assert (knn.predict_proba(X, n_jobs=2) == whole).all()
    assert (
        np.vstack([knn.predict_proba(X[i : i + 7]) for i in range(0, 700, 7)]) == whole[:700]
    ).all()
    assert [knn.predict_one(x) for x in X[:300]] == knn.predict(X, n_jobs=-1)[:300].tolist()


@pytest.mark.parametrize("metric", METRICS)
@pytest.mark.parametrize(("stored", "features"), [(1100, 48), (4300, 90), (301, 203)])
def test_a_lone_query_in_a_store_beyond_the_first_cache(isa, metric, stored, features):
    X = np.random.default_rng(0).random((stored + 8, features), np.float32)
    X[-1] = X[stored - 1] + 0.01
    knn = BoundedKNN(stored, 4, "fifo", metric).fit(X[:stored], np.arange(stored) % 3)
    for query in X[stored:]:
        assert_exact(knn, query[None])
