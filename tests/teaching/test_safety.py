"""Learning helps new wearers, and bad teaching cannot wreck their model."""

import numpy as np
import pytest

import harcore
from tests import real_data
from tests.teaching import wearers as w

PRECISIONS = ["float32", "int16"]


@pytest.mark.parametrize("precision", PRECISIONS)
def test_good_teaching_gains_and_bad_teaching_costs_little(watch, precision):
    gains = w.lesson_gains(w.wearers(watch, capacity=200, reject=0, precision=precision))
    assert {name for name, least in w.LEAST_GAINS.items() if gains[name] < least} == set(), gains


def test_a_week_with_wrong_labels_ends_near_a_clean_one(watch):
    recall = w.week(w.wearers(watch, [0, 1], capacity=200, reject=0), bouts=240)
    assert recall["mislabelled"] >= max(recall["never"], recall["clean"] - 1.5)


def test_a_new_class_taught_alone_is_recognised_and_spares_the_others(watch):
    found = w.new_class(watch, watch.classes.tolist(), folds=[0])
    assert found["recall"] >= 88
    assert found["unknown"] <= 1
    assert found["lost"] <= 4


@pytest.mark.parametrize(
    "load", [harcore.datasets.load_watch, real_data.dsads], ids=["watch", "dsads"]
)
def test_the_learning_curve_does_not_dip(load):
    curve = np.mean([f.curve for f in harcore.evaluate(load(), curve_steps=10).folds], axis=0)
    assert curve.min() >= curve[0] - 0.005
    assert curve[-1] > curve[0]


def test_a_flipped_band_is_mostly_unknown_until_its_placement_is_found(watch):
    assert w.wrong_when_flipped(w.wearers(watch, [0, 1])) <= 42
    assert w.placement_losses(w.wearers(watch, reject=0))["half turn"] <= 2
