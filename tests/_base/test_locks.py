"""A forked child works, or says at once why it cannot."""

import subprocess
import sys

import pytest

from tests.logs import plain_log

READING = """
import multiprocessing, sys, polars
from harcore import read
def rate(path, first_uses_polars):
    if first_uses_polars:
        polars.read_csv(path)
    return read(path).rate
for uses_polars in (sys.argv[1] == "polars", False):
    with multiprocessing.get_context("fork").Pool(1) as pool:
        try:
            print(pool.apply_async(rate, ["log.csv", uses_polars]).get(30))
        except RuntimeError as error:
            print(error)
    (read if sys.argv[1] == "read" else polars.read_csv)("log.csv")
"""

LEARNING = """
import itertools, os, signal, threading, time
import numpy as np
from harcore import BoundedKNN
from harcore._base.blas import one_thread
X, y = np.random.default_rng(0).random((3000, 20)), np.arange(3000) % 3
learning, predicting = BoundedKNN(2000).fit(X, y), BoundedKNN(2000).fit(X, y)
def limit():
    with one_thread():
        pass
limit()
jobs = [
    lambda n: learning.partial_fit(X, y + n % 1000),
    lambda n: predicting.predict(X),
    lambda n: BoundedKNN(50).partial_fit(X, y),
    lambda n: limit(),
]
stop = threading.Event()
def repeat(job):
    for n in itertools.takewhile(lambda _: not stop.is_set(), itertools.count()):
        job(n)
threads = [threading.Thread(target=repeat, args=[job]) for job in jobs]
list(map(threading.Thread.start, threads))
for _ in range(10):
    time.sleep(0.01)
    if os.fork() == 0:
        signal.alarm(20)
        predicting.learn_one(X[0], 0), BoundedKNN(50).partial_fit(X[:9], y[:9]), limit()
        try:
            learning.learn_one(X[0], 5000)
        except RuntimeError as error:
            assert "spawn" in str(error)
        os._exit(7)
    print(status := os.waitstatus_to_exitcode(os.wait()[1]), flush=True)
    if status != 7:
        break
stop.set()
"""


def output_of(program, folder, *arguments):
    command = [sys.executable, "-c", program, *arguments]
    return subprocess.check_output(command, text=True, cwd=folder, timeout=240).splitlines()


@pytest.mark.parametrize("parent", ["read", "polars"][: 1 + (sys.platform == "linux")])
def test_a_forked_worker_reads_unless_its_parent_has_used_polars(tmp_path, parent):
    (tmp_path / "log.csv").write_text(plain_log())
    before, after = output_of(READING, tmp_path, parent)
    assert before == "50.0"
    assert 'get_context("spawn")' in after


def test_a_child_forked_while_other_threads_learn_never_hangs(tmp_path):
    assert output_of(LEARNING, tmp_path) == ["7"] * 10
