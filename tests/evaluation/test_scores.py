from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics
from sklearn.model_selection import ParameterGrid

from harcore.evaluation.grids import GRIDS
from harcore.evaluation.moments import Moments
from harcore.evaluation.scores import Scores, joined
from harcore.reproduce.complexity import published_estimators

CLASSES = np.array(list("abcd"))
PAIRS = st.lists(st.tuples(*[st.sampled_from("abcd")] * 2), min_size=1, max_size=12)


@given(st.lists(PAIRS, min_size=2, max_size=3))
def test_scores_are_scikit_learns_over_the_classes_that_a_fold_has(pairs):
    folds = [np.array(fold).T for fold in pairs]
    scores = joined(Scores.of(Moments.of_windows(*fold), CLASSES) for fold in folds)
    macro = [
        metrics.precision_recall_fscore_support(
            y, predicted, labels=np.unique(y), average="macro", zero_division=0
        )[:3]
        for y, predicted in folds
    ]
    expected = dict(zip(("precision", "recall", "f1"), np.transpose(macro), strict=True))
    expected["accuracy"] = [(y == predicted).mean() for y, predicted in folds]
    for name, values in expected.items():
        assert scores.per_fold(name) == pytest.approx(values)
        assert scores.spread(name) == pytest.approx(np.std(values, ddof=1))
    assert (scores.confusion == metrics.confusion_matrix(*np.hstack(folds), labels=CLASSES)).all()


def right_in_a_hundred(counts):
    folds = (Moments.of_windows([0] * 100, np.arange(100) >= right) for right in counts)
    return joined(Scores.of(fold, np.arange(2)) for fold in folds)


def test_wilcoxon_counts_the_sign_patterns_that_are_as_extreme():
    gains = np.array([1, -2, 3, 4, 5, -6, 7, 8])
    sums = [np.dot(signs, range(1, 9)) for signs in product((-1, 1), repeat=8)]
    base = np.arange(40, 80, 5)
    first, second = right_in_a_hundred(base + gains), right_in_a_hundred(base)
    expected = np.mean(np.abs(sums) >= gains.sum())
    assert first.p_value(second, "accuracy") == pytest.approx(expected)
    assert second.p_value(first, "accuracy") == pytest.approx(expected)


def test_equal_models_do_not_differ_and_one_fold_gives_no_test():
    several, one = right_in_a_hundred([50, 60, 70]), right_in_a_hundred([50])
    assert (several.p_value(several), one.p_value(one), one.spread("f1")) == (1, None, None)
    with pytest.raises(ValueError, match="same ones"):
        several.p_value(one)


def test_the_grids_have_the_papers_ranges_and_suit_their_estimators():
    sizes = {name: len(ParameterGrid(grid)) for name, grid in GRIDS.items()}
    assert (sizes["rbf-svm"], sizes["linear-svm"], sizes["knn"]) == (15 * 8, 15, 4 * 2 * 2)
    assert (sizes["forest"], sizes["deep-lstm"]) == (6 * 2 * 7 * 2 * 2, 7 * 4 * 5 * 3 * 3 * 3)
    for name, estimator in published_estimators().items():
        assert set(GRIDS[name]) <= set(estimator.get_params())
        if name in ("cnn", "lstm"):
            assert all(estimator.get_params()[key] in values for key, values in GRIDS[name].items())
