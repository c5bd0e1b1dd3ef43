import numpy as np
import pytest

import harcore
from harcore.classifiers.trees.binning import binned


def test_each_value_moves_to_the_nearest_of_its_columns_weighted_quantiles():
    random = np.random.default_rng(0)
    X, y = np.float32(random.lognormal(size=(997, 3))), random.integers(0, 9, 997) // 8
    given = X.copy()
    found = binned(X, y, "balanced", 16)
    shares, weights = (np.arange(16) + 0.5) / 16, 1 / np.bincount(y)[y]
    for column, own in zip(X.T, found.T, strict=True):
        kept = np.quantile(column, shares, method="inverted_cdf", weights=weights)
        np.testing.assert_array_equal(own, kept[np.abs(column[:, None] - kept).argmin(axis=1)])
    np.testing.assert_array_equal(X, given)


def test_a_column_with_few_enough_values_keeps_even_its_rarest():
    X = np.float32([0] * 500 + [1, 2, 3])[:, None]
    np.testing.assert_array_equal(binned(X, np.arange(503) % 2, None, 4), X)


@pytest.mark.parametrize("classifier", ["forest", "boosted"])
def test_a_preset_finds_a_class_that_is_rarer_than_one_quantile(classifier):
    y = np.repeat([0, 1], [2000, 6])
    X = np.random.default_rng(0).uniform(size=(len(y), 1)) + y[:, None] * 1.01
    model = harcore.train(harcore.Table(X, y), classifier=classifier)
    assert model.predict([[0.9], [1.5]]).tolist() == [0, 1]
