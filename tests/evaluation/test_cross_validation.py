from functools import partial

import numpy as np
import pytest
from sklearn.dummy import DummyClassifier
from sklearn.metrics import confusion_matrix
from sklearn.model_selection import KFold, cross_val_predict, cross_val_score
from sklearn.neighbors import KNeighborsClassifier

from harcore.evaluation.cross_validation import Arrays, Experiment, Fit, cross_validate
from harcore.evaluation.splits import Split
from harcore.evaluation.tuning import fit_estimator
from harcore.evaluation.workers import Workers

Y = np.tile(["run", "sit", "walk"], 30)
DATA = Arrays(np.random.default_rng(0).normal(size=(90, 2)) + (Y == "run")[:, None], Y)
SPLITS = [Split(train, test) for train, test in KFold(4).split(Y)]


def neighbours(data, rows):
    models = {k: KNeighborsClassifier(k).fit(data.X[rows], data.y[rows]) for k in (1, 7)}
    return Fit(models, references={7: models[1]})


def test_each_variant_scores_as_in_scikit_learns_cross_validation():
    (outcome,) = cross_validate("", [Experiment(neighbours, DATA, SPLITS)], Workers())
    labels = {}
    for k in (1, 7):
        given = KNeighborsClassifier(k), DATA.X, Y
        labels[k] = cross_val_predict(*given, cv=KFold(4))
        accuracies = cross_val_score(*given, cv=KFold(4))
        assert outcome.scores[k].per_fold("accuracy") == pytest.approx(accuracies)
        assert (outcome.scores[k].confusion == confusion_matrix(Y, labels[k])).all()
    assert outcome.agreement(1) == 1 > outcome.agreement(7) == np.mean(labels[1] == labels[7])


def test_a_follow_up_sees_each_fold_and_a_refit_sees_every_row():
    def sizes(fit, data, split):
        return fit.models[1].n_samples_fit_, len(split.test)

    experiment = Experiment(neighbours, DATA, SPLITS, sizes, refit=neighbours)
    (outcome,) = cross_validate("", [experiment], Workers())
    assert outcome.follow_ups == [(67, 23), (67, 23), (68, 22), (68, 22)]
    assert (outcome.refit.models[1].n_samples_fit_, outcome.scores[1].folds) == (90, 4)


def test_a_failed_fit_raises_unless_the_others_are_to_go_on():
    experiments = [
        Experiment(partial(fit_estimator, DummyClassifier(), {"strategy": strategy}), DATA, SPLITS)
        for strategy in ("guess", "prior")
    ]
    with pytest.raises(ValueError, match="strategy"):
        cross_validate("", experiments, Workers())
    failed, finished = cross_validate("", experiments, Workers(), keep_going=True)
    assert "strategy" in failed.error
    assert (finished.error, finished.scores["estimator"].confusion.sum()) == (None, 90)
