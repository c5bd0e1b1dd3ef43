import json
import subprocess
import sys

import numpy as np
import pytest

import harcore
from tests import real_data


def test_the_demo_scores_another_wearing_and_calls_other_motion_unknown(run, watch):
    result = json.loads(run("demo", "--json", "--subject", 4))
    model = harcore.train(watch[watch.subjects != 4], capacity=200)
    right_arm = watch[[r.subject == 4 and r.name.endswith("right") for r in watch]]
    assert result["other_arm_before"] == harcore.score(model, right_arm).accuracy
    assert result["before"] < result["after"]
    assert (result["table_unknown"], result["foreign_unknown"], result["false_events"]) == (1, 1, 0)
    assert result["bytes_before"] == result["bytes_after"]


def test_the_demo_runs_as_a_program():
    printed = subprocess.check_output([sys.executable, "-m", "harcore", "demo"], text=True)
    for words in ("Accuracy before", "Accuracy after", "bytes", "windows per second"):
        assert words in printed


def test_train_saves_what_python_would_and_inspect_shows_it(run, watch, tmp_path):
    options = ["--capacity", 70, "--k", 5, "--scheme", "ss2", "--window", 100, "--seed", 3]
    options += ["--weights", "uniform", "--prototypes", "sample", "--projection", 0]
    run("train", "--dataset", "watch", "-o", "wrist.harcore", *options)
    expected = harcore.train(
        watch, 100, classifier=harcore.BoundedKNN(70, 5, "ss2"), random_state=3
    )
    assert (tmp_path / "wrist.harcore").read_bytes() == expected.to_bytes()
    facts = json.loads(run("inspect", "wrist.harcore", "--json"))
    assert (facts["scheme"], sum(facts["stored_per_label"].values())) == ("ss2", 70)
    assert "pendulum" in run("inspect", "wrist.harcore")


def test_evaluate_prints_what_python_finds(run, watch):
    labels = ["pendulum", "abduction", "upright row"]
    expected = harcore.evaluate(watch.select(labels=labels))
    arguments = ["evaluate", "--dataset", "watch", *(f"--label={label}" for label in labels)]
    assert json.loads(run(*arguments, "--json")) == expected.to_dict()
    assert f"{expected.after:.1%}" in run(*arguments)


def test_inspect_counts_every_window(run, watch):
    facts = json.loads(
        run("inspect", "--dataset", "watch", "--label", "pendulum", "--window", "2.56s", "--json")
    )
    assert facts["labelled_windows"] + facts["other_windows"] == len(watch.windows())
    assert facts["windows_per_label"] == {"pendulum": (watch.windows().y == "pendulum").sum()}


def test_public_layouts_work_through_every_command(run):
    wisdm = ["--dataset", "wisdm", real_data.find("WISDM_ar_v1.1")]
    assert "5,418" in run("inspect", *wisdm)
    assert json.loads(run("train", *wisdm, "-o", "model", "--json"))["features"] == 43
    dsads = real_data.find("dsads_folders.zip", "dsads.zip")
    assert json.loads(run("evaluate", "--dataset", "dsads", dsads, "--json"))["split"] == "subject"


def test_labels_are_printed_as_text(run):
    labels = ["[red]x[/red] :smile:", "\x1b[2Jy"]
    harcore.train(harcore.Table(np.eye(2), labels)).save("model")
    printed = run("inspect", "model")
    assert labels[0] in printed
    assert r"\x1b[2Jy" in printed


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("demo --subject 11", "no subject 11"),
        ("evaluate --dataset hapt", "--dataset hapt PATH"),
        ("evaluate --dataset hapt absent.zip", "absent.zip does not exist"),
        ("evaluate --dataset watch --scheme best", "Unknown scheme 'best'"),
        ("inspect absent.harcore", "absent.harcore"),
        ("inspect notes.txt", "notes.txt has no rows of numbers"),
        ("inspect", "Give your logs"),
        ("inspect --dataset watch --rate 25", "do not apply to a --dataset"),
        ("train --dataset watch -o model --classifier forest --k 3", "bounded kNN takes --k"),
        ("train --dataset watch -o model --features best", "Unknown feature set"),
        ("train --dataset watch -o notes.txt", "is not a model, so it is kept"),
        ("train --dataset watch -o no/folder", "no/folder"),
        ("train --dataset watch -o model --capacity 3", "cannot hold a row of each"),
    ],
)
def test_bad_input_prints_one_message_and_writes_nothing(run, tmp_path, arguments, message):
    (tmp_path / "notes.txt").write_text("mine")
    printed = run(*arguments.split(), status=2)
    assert message in printed
    assert printed.count("\n") == 1
    assert [(file.name, file.read_text()) for file in tmp_path.iterdir()] == [("notes.txt", "mine")]


def test_the_version_is_printed(run):
    assert run("--version").strip() == harcore.__version__
