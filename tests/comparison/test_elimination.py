import numpy as np
import pytest
from sklearn.linear_model import Ridge

from harcore.comparison import elimination
from harcore.comparison.elimination import RIDGE, elimination_order


@pytest.mark.parametrize("steps_at_once", [1, 3, 128])
@pytest.mark.parametrize("seed", range(3))
def test_it_drops_what_refitting_without_each_column_would(monkeypatch, seed, steps_at_once):
    monkeypatch.setattr(elimination, "_STEPS_AT_ONCE", steps_at_once)
    random = np.random.default_rng(seed)
    y = random.choice(3, 120, p=[0.6, 0.3, 0.1])
    X = random.normal(size=(120, 7)) @ random.normal(size=(7, 7)) + random.normal(size=(3, 7))[y]
    targets = np.eye(3)[y] / np.sqrt(np.bincount(y) / len(y))

    def loss(columns):
        ridge = Ridge(RIDGE * len(y)).fit(X[:, columns], targets)
        error = np.square(ridge.predict(X[:, columns]) - targets).sum()
        return error + ridge.alpha * np.square(ridge.coef_).sum()

    left, dropped = list(range(7)), []
    while len(left) > 1:
        dropped.append(min(left, key=lambda column: loss([c for c in left if c != column])))
        left.remove(dropped[-1])
    assert elimination_order(X, y).argsort().tolist() == dropped + left


def test_flat_and_repeated_columns_go_before_a_weaker_one_that_adds_something():
    random = np.random.default_rng(0)
    y = random.integers(2, size=500)
    strong, weak = y * 2 + random.normal(size=500), y + random.normal(size=500)
    order = elimination_order(np.column_stack([strong, np.ones(500), strong, weak]), y)
    assert order.argsort().tolist() in ([1, 0, 3, 2], [1, 2, 3, 0])
