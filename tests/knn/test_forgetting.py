"""PAW and ADWIN."""

import numpy as np
import pytest
from sklearn.neighbors import KNeighborsClassifier

import harcore
from harcore import BoundedKNN, _core
from harcore.classifiers.knn.store import KnnRecipe, with_settings
from harcore.features.affine import fit_min_max
from tests import real_data
from tests.reference.adwin import Adwin


def shifting_bits(seed, count):
    random = np.random.default_rng(seed)
    rates = np.repeat(random.random(60) ** 2, random.integers(20, count // 10, 60))[:count]
    return (random.random(len(rates)) < rates).tolist()


@pytest.mark.parametrize("seed", range(3))
def test_adwin_cuts_where_its_rule_says(seed):
    bits, oracle = shifting_bits(seed, 4000), Adwin()
    expected = [-oracle.width if changed else oracle.width for changed in map(oracle.add, bits)]
    assert min(expected) < 0
    assert _core.adwin_widths(bits) == expected


def test_paw_rows_die_at_a_steady_rate_under_the_cap():
    ages, sizes = [], []
    knn = BoundedKNN(200, scheme="paw")
    for first in range(0, 200_000, 1000):
        knn.partial_fit(np.arange(first, first + 1000.0)[:, None], np.zeros(1000))
        ages.append(first + 999 - knn.stored()[0].ravel())
        sizes.append(knn.n_stored)
    assert 185 < np.mean(sizes) < max(sizes) == 200
    # Forgetting is memoryless, so as many outlive each further mean lifetime.
    older = [np.mean(np.concatenate(ages) >= turns * np.mean(sizes)) for turns in (1, 2, 3)]
    np.testing.assert_allclose(older, np.exp([-1, -2, -3]), atol=0.01)


def test_adwin_drops_what_came_before_a_change():
    X = np.random.default_rng(0).random((3300, 2))
    y = (X[:, 0] > 0.5) ^ (np.arange(3300) >= 3000)
    accuracy = {
        scheme: np.mean(BoundedKNN(2000, scheme=scheme).prequential(X, y)[-150:] == y[-150:])
        for scheme in ("paw", "paw-adwin")
    }
    assert accuracy["paw"] < 0.3 < 0.8 < accuracy["paw-adwin"]


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(10))
def test_adwin_changes_where_moas_does(seed):
    from bench.moa_peer import java_class

    bits, moa = (
        shifting_bits(seed, 50_000),
        java_class("moa.classifiers.core.driftdetection.ADWIN")(),
    )
    changes = (moa.setInput(float(bit)) for bit in bits)
    assert _core.adwin_widths(bits) == [-moa.getWidth() if c else moa.getWidth() for c in changes]


@pytest.mark.slow
@pytest.mark.parametrize("limit", [100, 200])
@pytest.mark.parametrize(
    ("scheme", "learner"),
    [("fifo", "kNN"), ("paw", "kNNwithPAW"), ("paw-adwin", "kNNwithPAWandADWIN")],
)
def test_accuracy_on_wisdm_is_near_moas_at_the_same_mean_size(scheme, learner, limit):
    from bench.moa_peer import Moa

    table = real_data.wisdm()
    X, y = fit_min_max(table.X, impute=True).apply(table.X), table.classes.searchsorted(table.y)
    firsts = np.unique(y, return_index=True)[1]
    moa, hits, sizes = Moa(X[firsts], y[firsts], 3, "euclidean", learner, limit), [], []
    for row, label in zip(X, y.tolist(), strict=True):
        instance = moa.prepare(row)
        hits.append(moa.predict_one(instance) == label)
        moa.learn_one(instance, label)
        sizes.append(moa.size())

    # Like MOA, a compiled scikit-learn kNN gives a tied vote to the lowest label.
    start = harcore.compile(KNeighborsClassifier(3).fit(X[firsts], y[firsts]))

    def run(capacity):
        knn = with_settings(start, KnnRecipe(capacity, 3, scheme, weights="uniform"))
        own_hits, own_sizes = [], []
        for part in np.array_split(np.arange(len(y)), 300):
            own_hits += list(knn.prequential(X[part], y[part]) == y[part])
            own_sizes.append(knn.n_stored)
        return abs(np.mean(own_sizes) / np.mean(sizes) - 1), np.mean(own_hits)

    size_gap, accuracy = min(
        map(run, np.geomspace(limit / 2, 10 * limit, 120).astype(int).tolist())
    )
    print(scheme, limit, np.mean(sizes), size_gap, accuracy, np.mean(hits))
    assert size_gap < 0.05
    assert accuracy == pytest.approx(np.mean(hits), abs=0.02)
