"""What teaching gains and risks, and what a sensor that is worn differently costs."""

import pytest

import harcore
from tests import real_data
from tests.teaching import wearers as w

pytestmark = pytest.mark.parametrize("precision", ["float32", "int16"])

LESSONS = {
    "everything": "Everything",
    "one class": "One class",
    "half": "Half of the classes",
    "frozen": "Every label, with the sensor frozen",
    "wrong label": "One bout under a wrong label: its true class",
    "correction": "Two bouts of their worst class, if that is under 80: that class",
}
WEEKS = {"never": "None", "clean": "All right", "mislabelled": "3% of bouts wrong"}
WAYS = {
    "30 degrees": "Turned 30 degrees about a random axis",
    "half turn": "Turned half way round z, after `find_placement` on 60 s",
    "mirror": "Mirrored in x, the same",
    "searched in vain": "As in training, the same",
    "in vain, one bout": "As in training, after `find_placement` on one bout",
    "half turn, one bout": "Turned half way round z, the same",
    "half turn, no search": "Turned half way round z, with no search",
    "mirror, no search": "Mirrored in x, with no search",
}


def basic_hapt():
    data = real_data.hapt()
    return data.relabel({label: None for label in data.classes.tolist() if " to " in label})


DATASETS = {"watch": harcore.datasets.load_watch, "HAPT": basic_hapt, "DSADS": real_data.dsads}


def test_lessons(record, precision):
    gains = w.lesson_gains(
        w.wearers(DATASETS["watch"](), capacity=200, reject=0, precision=precision)
    )
    for lesson, row in LESSONS.items():
        record(f"lessons | {row}", {precision: f"{gains[lesson]:+.1f}"})
        assert gains[lesson] >= w.LEAST_GAINS[lesson]


def test_a_week(record, precision):
    everyone = w.wearers(DATASETS["watch"](), capacity=200, reject=0, precision=precision)
    recall = w.week(everyone, bouts=240)
    for labels, row in WEEKS.items():
        record(f"week | {row}", {precision: f"{recall[labels]:.1f}"})
    assert recall["mislabelled"] >= max(recall["never"], recall["clean"] - 1.5)


@pytest.mark.parametrize(("name", "stride"), [("watch", 1), ("DSADS", 5)])
def test_a_new_class(record, precision, name, stride):
    data = DATASETS[name]()
    found = w.new_class(data, data.classes.tolist()[::stride], precision=precision)
    columns = {"recall": "Its recall", "unknown": "Called unknown", "lost": "The others lose"}
    record(f"new class | {name}, {precision}", {c: f"{found[n]:.1f}" for n, c in columns.items()})


@pytest.mark.parametrize("name", ["watch", "HAPT"])
def test_placement(record, precision, name):
    data, column = DATASETS[name](), f"{name}, {precision}"
    losses = w.placement_losses(w.wearers(data, reject=0, precision=precision))
    for way, row in WAYS.items():
        record(f"placement | {row}", {column: f"{losses[way]:.1f}"})
    wrong = w.wrong_when_flipped(w.wearers(data, precision=precision))
    row = "Turned half way round z, with no search: wrong and not unknown"
    record(f"placement | {row}", {column: f"{wrong:.1f}%"})
