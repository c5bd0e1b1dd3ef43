"""The self-adjusting memory of Losing, Hammer and Wersing."""

import pickle
from dataclasses import replace
from functools import cache

import numpy as np
import pytest

import harcore
from harcore import BoundedKNN, _core
from harcore.pipeline.stages.knn import SamState
from tests import real_data
from tests.reference.sam import ReferenceSam


def drifting(rows, period=130, seed=0):
    """Three noisy classes. Two of them swap places in each period."""
    random = np.random.default_rng(seed)
    place = random.integers(3, size=rows)
    X = (random.normal(size=(rows, 3)) + 2.5 * np.eye(3)[place]).astype(np.float32)
    return X, np.where((np.arange(rows) // period % 2 == 1) & (place > 0), 3 - place, place)


@cache
def by_the_rules(k):
    X, y = drifting(600, seed=k)
    reference = ReferenceSam(X, y, k)
    return X, y, [reference.predict_then_learn(row) for row in range(len(X))], reference


@pytest.mark.parametrize("k", [1, 5, 9])
def test_it_predicts_cleans_and_shrinks_by_the_rules(isa, k):
    X, y, expected, reference = by_the_rules(k)
    assert reference.long
    assert len(reference.short) + len(reference.long) < len(X)
    knn = BoundedKNN(1000, k, "sam")
    assert knn.prequential(X, y).tolist() == expected
    rows, memories = knn.stored()[0], knn._learner._spec()[SamState]
    short, long = np.split(rows[memories.slots], [memories.short_term])
    assert (short == X[reference.short]).all()
    assert sorted(long.tolist()) == sorted(X[reference.long].tolist())


@pytest.mark.parametrize("capacity", [3, 4, 17, 150])
def test_every_way_of_streaming_gives_the_same_labels_within_the_capacity(isa, capacity):
    X, y = drifting(900)
    whole = BoundedKNN(capacity, 5, "sam").prequential(X, y)
    knn = BoundedKNN(capacity, 5, "sam").partial_fit(X[:1], y[:1])
    for row in range(1, len(X)):
        if row % 37 == 0:
            knn = pickle.loads(pickle.dumps(knn))
        shares, batch = knn.predict_proba(X[row, None])[0], knn.predict(X[row, None])[0]
        assert knn.predict_one(X[row]) == batch == knn.classes_[shares.argmax()] == whole[row]
        knn.learn_one(X[row], y[row])
        assert knn.n_stored <= capacity


def test_a_full_store_halves_its_oldest_rows_into_centres_of_their_classes():
    y = np.arange(91) % 2
    X = np.random.default_rng(0).random((91, 2)) + 10 * y[:, None]
    knn = BoundedKNN(90, 5, "sam").partial_fit(X, y)
    memories, (rows, labels) = knn._learner._spec()[SamState], knn.stored()
    # 37 rows are just over 40%: 19 of one class, and 18 of the other.
    assert (memories.short_term, memories.long_term) == (91 - 37, 9 + 9)
    centres, classes = rows[memories.slots[54:]], labels[memories.slots[54:]]
    owners = np.linalg.norm(X[:37, None] - centres, axis=2).argmin(axis=1)
    assert (classes[owners] == y[:37]).all()
    means = [X[:37][owners == centre].mean(axis=0) for centre in range(18)]
    np.testing.assert_allclose(centres, means, rtol=1e-6)


@pytest.mark.parametrize("size", [0, 1e-30, 3e38])
def test_equal_tiny_and_huge_rows_give_shares_of_a_vote(size):
    X, y = drifting(400)
    X = np.sign(X) * np.float32(size)
    knn = BoundedKNN(120, 5, "sam").partial_fit(X, y)
    np.testing.assert_allclose(knn.predict_proba(X).sum(axis=1), 1)


def test_fitted_rows_and_those_of_another_scheme_are_long_term():
    X, y = drifting(100)
    changed = BoundedKNN(200, 5, "fifo").partial_fit(X, y).set_params(scheme="sam")
    plain = BoundedKNN(200, 5, weights="distance").fit(X, y)
    for knn in (BoundedKNN(200, 5, "sam").fit(X, y), changed):
        assert knn._learner._spec()[SamState].long_term == 100
        assert (knn.predict_proba(X + 1) == plain.predict_proba(X + 1)).all()
        assert knn.partial_fit(X, y).set_params(scheme="fifo").partial_fit(X, y).n_stored == 200


def test_neighbours_come_from_both_memories():
    X, y = drifting(900)
    knn = BoundedKNN(150, 5, "sam").partial_fit(X, y)
    distances = np.linalg.norm(X[:60, None].astype(float) - knn.stored()[0], axis=2)
    np.testing.assert_allclose(knn.kneighbors(X[:60])[0], np.sort(distances)[:, :5])


@pytest.fixture(scope="module")
def trained(watch):
    return harcore.train(watch[30:50], 64, features="basic", scheme="sam", capacity=120)


def test_a_trained_model_carries_on_from_its_file_or_its_state(trained, watch, tmp_path):
    model = pickle.loads(pickle.dumps(trained))
    model.push(watch[0].samples, "new")
    model.reset()
    model.save(tmp_path / "model")
    loaded, restored = harcore.load(tmp_path / "model"), pickle.loads(pickle.dumps(trained))
    restored.learn(np.empty((0, model.n_features_in_)), [], classes=["new"])
    restored.restore(model.state())
    assert restored._spec()[SamState].content == model._spec()[SamState].content
    assert loaded.settings.scheme == "sam"
    assert (model.predict_recordings(watch[1:2]).labels == loaded.push(watch[1].samples)).all()
    loaded.reset()
    first, *others = (m.push(watch[2].samples, "new").tolist() for m in (model, loaded, restored))
    assert others == [first, first]
    assert first[-1] == "new"


def test_no_device_takes_it(trained, watch, tmp_path):
    with pytest.raises(ValueError, match="runs only on the host"):
        harcore.export(trained, tmp_path / "firmware")
    with pytest.raises(ValueError, match="runs only on the host"):
        harcore.profile(trained, watch[0].samples)
    assert not (tmp_path / "firmware").exists()
    with pytest.raises(ValueError, match="not a valid model"):
        _core.device_needs(trained.to_bytes(), 16)


def test_settings_that_it_lacks_are_refused():
    X, y = drifting(20)
    for settings in ({"metric": "manhattan"}, {"index": harcore.LSH()}):
        with pytest.raises(ValueError, match="searches exactly, by Euclidean distance"):
            BoundedKNN(scheme="sam", **settings).fit(X, y)
    with pytest.raises(ValueError, match='Use precision="float32"'):
        harcore.compile(BoundedKNN(scheme="sam").fit(X, y), "int16", X)


@pytest.mark.parametrize("slots", [[0, 0, 1], [0, 1, 3], [0, 1]])
def test_memories_that_do_not_list_each_row_once_are_refused(slots):
    learner = BoundedKNN(scheme="sam").partial_fit(*drifting(3))._learner
    spec = learner._spec()
    state = replace(spec[SamState], short_term=len(slots), outcomes=[0] * len(slots), slots=slots)
    with pytest.raises(ValueError, match="not a valid model"):
        learner._rebuilt(spec.with_(state))


def test_it_follows_moving_squares_where_a_sliding_window_cannot():
    X, y = real_data.drifting("moving_squares")
    sam, fifo = (np.mean(BoundedKNN(1000, 5, s).prequential(X, y) == y) for s in ("sam", "fifo"))
    assert sam > 0.95 > 0.7 > fifo
