import numpy as np
import pytest
from sklearn.metrics import confusion_matrix, precision_recall_fscore_support

import harcore
from harcore.evaluation.results import Evaluation, Fold


@pytest.mark.parametrize("personalised", [False, True])
def test_class_scores_are_scikit_learns(personalised):
    random = np.random.default_rng(0)
    y, before, after = (random.choice(list(labels), 200) for labels in ("abcd", "abce", "bcde"))
    folds = tuple(Fold(n, 1, 1, y[n::2], before[n::2], after[n::2]) for n in (0, 1))
    result, predicted = Evaluation("subject", folds), after if personalised else before
    scores = result.class_scores(personalised=personalised)
    np.testing.assert_allclose(
        np.transpose([(s.precision, s.recall, s.f1, s.windows) for s in scores]),
        precision_recall_fscore_support(y, predicted, zero_division=0),
    )
    assert (result.confusion(personalised=personalised) == confusion_matrix(y, predicted)).all()


def test_the_learning_curve_runs_from_before_to_after_and_changes_neither(watch):
    data = watch.select(subjects=[1, 2, 3])
    stepped = harcore.evaluate(data, curve_steps=4)
    assert stepped.to_dict() == harcore.evaluate(data).to_dict()
    for fold in stepped.folds:
        assert (len(fold.curve), fold.curve[0], fold.curve[-1]) == (5, fold.before, fold.after)
