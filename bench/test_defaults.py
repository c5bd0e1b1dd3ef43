"""The default recipe on new wearers, beside the paper's best, and what it gains by learning."""

import time
from functools import cache

import numpy as np
import pytest

import harcore
from bench.test_accuracy import DATASETS
from harcore.cli.commands.demo import halves, teach
from harcore.evaluation.scores import joined
from tests import real_data
from tests.made_up import routine

CONTINUOUS = {
    "HAPT, 12 classes": real_data.hapt,
    "SPHERE": real_data.sphere,
    "ActRecTut": real_data.actrectut,
    "TUG": real_data.tug,
}
LOADERS = {"watch": DATASETS["watch"], "HAPT, 6 classes": DATASETS["HAPT"], **CONTINUOUS}
PLAIN = {"reject": 0, "smoothing": 0}
PAPER = {"features": "basic", "classifier": harcore.BoundedKNN(500, scheme="ss6"), "augment": False}


@cache
def data(name):
    return LOADERS[name]()


def four_folds(recordings, **options):
    """Each fold's model, and the subjects whom it has not met."""
    folds = np.unique(recordings.subjects, return_inverse=True)[1] % 4
    for fold in np.unique(folds):
        yield harcore.train(recordings[folds != fold], **options), recordings[folds == fold]


def pooled(recordings, **options):
    return joined(harcore.score(*fold) for fold in four_folds(recordings, **options))


@pytest.mark.filterwarnings("ignore:The labels")
@pytest.mark.parametrize("name", LOADERS)
def test_new_wearers(record, name):
    paper, plain, own = (pooled(data(name), **o) for o in (PAPER | PLAIN, PLAIN, {}))
    shares = {
        "The paper's recipe": paper.f1,
        "No decision stage": plain.f1,
        "The defaults": own.f1,
        "Accuracy": own.accuracy,
        "Commonest class": own.baseline_accuracy,
        "Unknown": own.unknown,
    }
    record(f"accuracy | {name}", {column: f"{100 * share:.1f}" for column, share in shares.items()})
    assert plain.f1 > paper.f1


def watch_lessons(wearer, same_bouts):
    is_left = np.array([recording.name.endswith("left") for recording in wearer])
    return (
        [halves(wearer)]
        if same_bouts
        else [(wearer[own], wearer[~own]) for own in (is_left, ~is_left)]
    )


@pytest.mark.parametrize("same_bouts", [True, False])
def test_learning_in_the_same_wearing_and_in_another(record, same_bouts):
    accuracies = []
    for model, held_out in four_folds(data("watch")):
        for subject in np.unique(held_out.subjects):
            for lessons, later in watch_lessons(held_out.select(subjects=[subject]), same_bouts):
                copy = harcore.Model.from_bytes(model.to_bytes())
                teach(copy, lessons)
                accuracies.append([harcore.score(own, later).accuracy for own in (model, copy)])
    before, after = 100 * np.mean(accuracies, axis=0)
    case = "the rest of the same bouts" if same_bouts else "the other arm"
    record(f"learning | watch: {case}", {"Before": f"{before:.1f}", "After": f"{after:.1f}"})


@pytest.mark.parametrize(
    ("name", "case"),
    [
        ("watch", "the other bout of each exercise"),
        ("DSADS", "the rest of the same wearing"),
        ("HAPT", "another run"),
    ],
)
def test_learning_as_evaluate_measures_it(record, name, case):
    result = harcore.evaluate(DATASETS[name](), curve_steps=10)
    curve = 100 * np.mean([fold.curve for fold in result.folds], axis=0)
    cells = {"Before": curve[0], "After": curve[-1], "Lowest on the way": curve.min()}
    record(f"learning | {name}, by `evaluate`: {case}", {k: f"{v:.1f}" for k, v in cells.items()})


def test_evaluating_ten_times_the_subjects(record):
    seconds = []
    for subjects in (10, 100):
        recordings = routine([("sit", 900), ("walk", 900), ("run", 900)] * 2, subjects)
        start = time.process_time()
        harcore.evaluate(recordings)
        seconds.append(time.process_time() - start)
    record("evaluate | 100 subjects against 10", {"Time": f"{seconds[1] / seconds[0]:.1f}x"})
