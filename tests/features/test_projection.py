"""A projection of many features, found without their covariance, is the one that it would give."""

import tracemalloc

import numpy as np
import pytest
from scipy.linalg import eigh

from harcore import Projection
from harcore.features import projection


def made_up(rows, features, classes):
    random, y = np.random.default_rng(0), np.arange(rows) % classes
    hidden = random.normal(size=(classes, 30))[y] + random.normal(size=(rows, 30))
    X = hidden / np.arange(1, 31) ** 0.5 @ random.normal(size=(30, features))
    return np.float32((X + random.normal(size=X.shape)) * np.logspace(-9, 9, features)), y


def by_covariance(X, y, components):
    standard = (X - X.mean(axis=0)) / X.std(axis=0)
    offsets = standard - np.array([standard[y == label].mean(axis=0) for label in set(y)])[y]
    within, share = offsets.T @ offsets / len(X), X.shape[1] / sum(X.shape)
    shrunk = (1 - share) * within + share * within.diagonal().mean() * np.eye(len(within))
    return standard @ eigh(standard.T @ standard / len(X), shrunk)[1][:, : -components - 1 : -1]


@pytest.mark.parametrize(("rows", "classes"), [(900, 4), (40, 2), (300, 9)])
def test_it_finds_the_covariances_directions(monkeypatch, rows, classes):
    monkeypatch.setattr(projection, "_WIDE", 0)
    X, y = made_up(rows, 760, classes)
    found = Projection(6).fit_transform(np.column_stack([np.ones(rows, "f4"), X]), y)
    expected = by_covariance(X.astype(float), y, 6)
    np.testing.assert_allclose(found * np.sign((found * expected).sum(axis=0)), expected, atol=0.01)


def test_one_row_of_each_class_is_enough():
    X, y = made_up(3, 2000, 3)
    found = Projection(6).fit_transform(X, y)
    assert found.shape == (3, 6)
    assert np.linalg.matrix_rank(found, tol=1) == 2


def test_its_memory_is_far_less_than_the_covariances():
    X, y = made_up(200, 6000, 3)
    tracemalloc.start()
    Projection().fit(X, y)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 6000**2 * 8 / 4
