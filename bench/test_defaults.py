"""The default recipe beside the paper's best, and how it takes a new activity."""

from functools import cache

import numpy as np
import pytest

import harcore
from bench.test_accuracy import DATASETS
from harcore.evaluation.splits import wearer_splits
from harcore.training.feature_matrix import FeatureMatrix
from harcore.training.recipe import Recipe

NAMES, CAPACITIES = ("HAPT", "DSADS", "watch"), (100, 500)
PAPER = {"features": "basic", "classifier": harcore.BoundedKNN(scheme="ss6")}


@cache
def data(name):
    return DATASETS[name]()


def errors(name, capacity, seeds, **options):
    results = [
        harcore.evaluate(data(name), capacity=capacity, random_state=seed, **options)
        for seed in range(seeds)
    ]
    return 1 - np.mean([(result.before, result.after) for result in results], axis=0)


def pair(values, digits):
    return " / ".join(f"{value:.{digits}f}" for value in values)


def test_error_as_a_share_of_the_papers(record):
    columns = {"basic": "The defaults, on `basic`", "standard": "The defaults"}
    ratios = {features: [] for features in columns}
    for name in NAMES:
        for capacity in CAPACITIES:
            case, baseline = f"accuracy | {name}, {capacity}", errors(name, capacity, 10, **PAPER)
            record(case, {"The paper's recipe": pair(100 - 100 * baseline, 1)})
            for features, column in columns.items():
                own = errors(name, capacity, 3, features=features)
                ratios[features].append(own / baseline)
                record(case, {column: pair(100 - 100 * own, 1)})
    for summary, word in ((np.mean, "mean"), (np.max, "worst")):
        cells = {columns[name]: pair(summary(found, axis=0), 2) for name, found in ratios.items()}
        record(f"accuracy | Error as a share of the paper's, {word}", cells)
    assert np.max(ratios["standard"]) < 1


@pytest.mark.parametrize("name", NAMES)
def test_a_new_activity(record, name):
    """Every subject and every activity, in a third of the pairs."""
    matrix = FeatureMatrix.of(data(name), None, None, "standard", 1)
    X, y = matrix.X, matrix.y
    scores = {capacity: [] for capacity in CAPACITIES}
    for turn, split in enumerate(wearer_splits(matrix.index)):
        for new in np.unique(y)[turn % 3 :: 3]:
            known, lesson = (
                split.personalise[(y[split.personalise] == new) == it] for it in (0, 1)
            )
            is_new = y[split.test] == new
            for capacity, found in scores.items():
                recipe = Recipe.of(capacity=capacity)
                model = recipe.fit(matrix, split.train[y[split.train] != new])
                model.learn(X[known], y[known])
                before = model.predict(X[split.test]) == y[split.test]
                model.learn(X[lesson[:20]], y[lesson[:20]])
                after = model.predict(X[split.test]) == y[split.test]
                found.append((after[is_new].mean(), before[~is_new].mean() - after[~is_new].mean()))
    for capacity, found in scores.items():
        recognised, lost = 100 * np.mean(found, axis=0)
        record(f"new activity | {name}", {f"Capacity {capacity}": f"{recognised:.1f}%, {lost:.1f}"})
