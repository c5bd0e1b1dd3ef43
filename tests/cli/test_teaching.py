"""`predict --learn` and `--placement`, and `train --base`."""

import re
from pathlib import Path

import numpy as np

import harcore
from tests.cli.day import PATTERN, rows_of

HEADER = "time,acc_x (g),acc_y (g),acc_z (g),gyro_x (rad/s),gyro_y (rad/s),gyro_z (rad/s),label"


def write_log(path, *bouts):
    rows = [f"{','.join(map(str, sample))},{label}" for own, label in bouts for sample in own]
    Path(path).write_text("\n".join([HEADER, *(f"{n / 50},{row}" for n, row in enumerate(rows))]))


def test_learning_reports_what_became_of_the_windows(run, watch, watch_model):
    watch_model.save("wrist")
    pendulum = watch.select(labels=["pendulum"])[0].samples[:640]
    frozen = np.tile(pendulum[:1], (448, 1))
    bouts = (pendulum, "upright row"), (frozen, "abduction"), (pendulum, "pendulum")
    write_log("day.csv", *bouts, (pendulum[:64], ""), (pendulum, "pendulum"), (pendulum, "new"))
    run("predict", "wrist", "day.csv", "--learn", "mine")
    for note in ("Learned from 27 windows", "Held 9 windows", "Dropped 6 windows"):
        assert note in run.notes


def test_a_flipped_log_gives_the_same_rows_under_its_placement(run, watch, watch_model):
    watch_model.save("wrist")
    bouts = [(own.samples[:450], own.labels[0]) for own in watch.select(subjects=[1])]
    write_log("day.csv", *bouts)
    expected = rows_of(run("predict", "wrist", "day.csv"))
    write_log("day.csv", *((own * np.float32([-1, -1, 1] * 2), label) for own, label in bouts))
    assert rows_of(run("predict", "wrist", "day.csv")) != expected
    assert rows_of(run("predict", "wrist", "day.csv", "--placement", "-1,-1,1")) == expected
    found = rows_of(run("predict", "wrist", "day.csv", "--placement", "auto"))
    # The model knows both arms, which differ in the sign of x.
    signs = re.search(r"Placement (-?1,-1,1) for day.csv", run.notes)[1]
    assert rows_of(run("predict", "wrist", "day.csv", "--placement", signs)) == found
    assert "3 signs" in run("predict", "wrist", "day.csv", "--placement", "1,1", status=2)


def test_a_model_trained_on_a_base_takes_its_state(run, model):
    run("predict", "model", PATTERN, "--learn", "mine")
    run("train", PATTERN, "--base", "model", "-o", "update")
    update, mine = harcore.load("update"), harcore.load("mine")
    update.restore(mine.state())
    assert update.n_stored == mine.n_stored > model.n_stored
