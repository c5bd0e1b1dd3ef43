"""Sharing a model between threads, and interrupting a long call."""

import pickle
import signal
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import harcore


@pytest.fixture(autouse=True)
def switch_threads_often():
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    yield
    sys.setswitchinterval(interval)


def run_together(*tasks):
    with ThreadPoolExecutor(len(tasks)) as pool:
        return [future.result() for future in [pool.submit(task) for task in tasks]]


def rows_of(labels):
    """Every value of a row is its label, so a torn or mislabelled row shows."""
    return np.repeat(np.asarray(labels, np.float32)[:, None], 30, axis=1)


def test_threads_that_learn_new_classes_while_others_read_lose_and_mix_up_nothing():
    knn = harcore.BoundedKNN(5000, k=1).fit(rows_of([0]), [0])

    def learn_singly():
        for label in range(1, 400):
            knn.learn_one(rows_of([label])[0], label)

    def learn_in_batches():
        for first in range(-2000, 0, 50):
            labels = np.arange(first, first + 50)
            knn.prequential(rows_of(labels), labels)

    def read():
        for _ in range(40):
            assert (knn.predict(rows_of([0] * 200), n_jobs=2) == 0).all()
            assert (knn.predict_proba(rows_of([0] * 5)).max(axis=1) == 1).all()
            rows, labels = pickle.loads(pickle.dumps(knn)).stored()
            assert (rows == labels[:, None]).all()

    run_together(learn_singly, learn_in_batches, read, read)
    rows, labels = knn.stored()
    assert (rows == labels[:, None]).all()
    assert sorted(labels) == list(range(-2000, 400))


def test_threads_that_both_teach_the_first_row_lose_neither():
    for _ in range(50):
        knn, barrier = harcore.BoundedKNN(), threading.Barrier(2)

        def teach(knn=knn, barrier=barrier):
            knn.learn_one([0.0], barrier.wait())

        run_together(teach, teach)
        assert sorted(knn.stored()[1]) == [0, 1]


def test_threads_pushing_to_one_model_end_the_right_number_of_windows(watch, watch_model):
    def push(chunk, label):
        chunks = watch[0].samples[:1200].reshape(-1, chunk, 6)
        return lambda: sum(len(watch_model.push(c, label)) for _ in range(10) for c in chunks)

    counts = run_together(push(1, None), push(30, "new"), push(600, "pendulum"))
    assert sum(counts) == (36_000 - 128) // 64 + 1
    assert 50 < harcore.Model.from_bytes(watch_model.to_bytes()).n_stored <= 100


class InterruptError(Exception):
    pass


def test_a_signal_stops_a_long_call_and_whole_rows_are_kept():
    rows = np.random.default_rng(0).normal(size=(300_000, 24)).astype(np.float32)
    labels = np.arange(len(rows)) % 3
    knn = harcore.BoundedKNN(len(rows), metric="manhattan").fit(rows[:10], labels[:10])

    def interrupt(*_):
        # Using the model here shows that the call holds no lock and is part-way through.
        if knn.n_stored > 10:
            signal.setitimer(signal.ITIMER_REAL, 0)
            raise InterruptError

    previous = signal.signal(signal.SIGALRM, interrupt)
    signal.setitimer(signal.ITIMER_REAL, 0.05, 0.05)
    try:
        with pytest.raises(InterruptError):
            knn.prequential(rows[10:], labels[10:])
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, previous)
    count = knn.n_stored
    assert 10 < count < len(rows)
    assert (knn.stored()[0] == rows[:count]).all()


def test_a_batch_call_releases_the_gil():
    rows = np.random.default_rng(0).normal(size=(30_000, 50)).astype(np.float32)
    knn = harcore.BoundedKNN(len(rows)).fit(rows, np.zeros(len(rows)))
    # With a long interval, the other thread runs only if this one gives the GIL up.
    sys.setswitchinterval(1000)
    go, ran = threading.Event(), threading.Event()
    thread = threading.Thread(target=lambda: (go.wait(), ran.set()))
    thread.start()
    go.set()
    knn.predict(rows)
    ran_meanwhile = ran.is_set()
    thread.join()
    assert ran_meanwhile
