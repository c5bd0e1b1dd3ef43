"""Memory against its budget, and the process's resident size over ten million learned rows."""

from pathlib import Path

import numpy as np
import pytest

import harcore
from bench.workloads import HEADLINE

STATM = Path("/proc/self/statm")


def resident_pages():
    return int(STATM.read_text().split()[1])


@pytest.mark.skipif(not STATM.exists(), reason="reads the resident size from Linux's /proc")
@pytest.mark.parametrize("workload", HEADLINE, ids=str)
def test_memory_is_within_budget_and_flat(record, workload):
    X, y, stream, labels = workload.data()
    knn = harcore.BoundedKNN(workload.stored).fit(X, y)
    random = np.random.default_rng(0)
    # Fresh rows each time: replaying the same ones would fill the store with duplicates.
    noise = random.normal(scale=0.02, size=(50_000, X.shape[1])).astype(np.float32)

    def learn(rows):
        for first in random.integers(len(noise) - len(stream), size=-(-rows // len(stream))):
            knn.prequential(stream + noise[first : first + len(stream)], labels)

    learn(100_000)
    held, pages = knn.host_nbytes, resident_pages()
    learn(10_000_000)
    grown = resident_pages() - pages
    budget = 1.4 * X.size * 4 + 64 * 1024
    cells = {"`nbytes`": f"{knn.nbytes:,}", "`host_nbytes`": f"{held:,}"}
    record(f"memory | {workload}", cells | {"Pages gained": str(grown)})
    assert knn.host_nbytes == held <= budget
    assert grown <= 16
