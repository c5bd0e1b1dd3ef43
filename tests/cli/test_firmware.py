import json
from pathlib import Path

import pytest

import harcore


@pytest.fixture
def model(watch, run):
    options = {"capacity": 50, "precision": "int16", "min_agreement": 0, "features": "basic"}
    harcore.train(watch[30:50], 128, 64, **options).save("wrist.harcore")
    return "wrist.harcore"


def test_export_writes_a_project_whose_self_test_is_of_the_data(run, model):
    assert "fw/model.h" in run("export", model, "-o", "fw")
    assert "made-up samples" in Path("fw/example/self_test.c").read_text()
    options = ["--dataset", "watch", "--name", "wrist", "--json"]
    options += ["--unit-per-count", "acc=16g,gyro=2000dps"]
    written = json.loads(run("export", model, "-o", "m0", "--target", "cortex-m0", *options))
    assert all(Path(name).is_file() for name in written["files"])
    assert "recorded samples" in Path("m0/example/self_test.c").read_text()
    assert "wrist_push_counts" in Path("m0/example/self_test.c").read_text()
    assert "COUNT {0.00048828125F, " in Path("m0/wrist.h").read_text()
    assert Path("m0/lib/cortex-m0/libharcore_wrist.a").is_file()
    assert "-mcpu=cortex-m0" in Path("m0/toolchain.cmake").read_text()


def test_profile_gives_each_stage_and_labels_its_estimates(run, model):
    command = ["profile", model, "--dataset", "watch", "--windows", 20]
    printed = run(*command)
    assert all(word in printed for word in ("Emulated", "features", "Estimates", "nRF52840"))
    plain = json.loads(run(*command, "--json"))
    own = json.loads(run(*command, "--json", "--learn", "--board", "32,3,6.6,0.01"))
    assert len(plain["labels"]) == len(own["labels"]) == 20
    assert len(set(plain["labels"])) > 1
    assert (
        own["stages"]["classifier"]["instructions"] > plain["stages"]["classifier"]["instructions"]
    )
    ratio = own["energy"]["joules_per_window"] / plain["energy"]["joules_per_window"]
    assert ratio == pytest.approx(4, rel=0.1)


def test_bad_options_get_one_message(run, model):
    profile = ["profile", model, "--dataset", "watch"]
    assert "cortex-m4" in run(*profile, "--target", "m4", status=2)
    assert "4 or 5 numbers" in run(*profile, "--board", "64", status=2)
    assert "Give your logs" in run("profile", model, status=2)
    assert "wrist.harcore" in run("export", model, "-o", model, status=2)
    harcore.load(model)


def test_both_commands_say_when_a_model_exceeds_the_board(run, model, watch):
    harcore.train(watch[30:50], capacity=400, features="basic").save("large.harcore")
    export = ["export", "--target", "cortex-m0", "-o", "fw"]
    assert json.loads(run(*export, model, "--json"))["exceeds_board"] is None
    assert "KB of RAM" in json.loads(run(*export, "large.harcore", "--json"))["exceeds_board"]
    run(*export, "large.harcore")
    assert "exceeds the board" in run.notes

    profile = ["profile", "large.harcore", "--dataset", "watch", "--windows", 1, *export[1:3]]
    printed, figures = run(*profile), json.loads(run(*profile, "--json"))
    assert "exceeds the board" in printed
    assert "battery" not in printed
    assert figures["exceeds_board"] in printed
    assert figures["energy"]["battery_days"] is None
    assert "battery" in run(*profile, "--board", "16,3,4,0.01,225,256,128")


def test_overwrite_replaces_a_file_in_the_way_but_never_an_input(run, model):
    Path("model.h").write_text("mine")
    assert "give --overwrite." in run("export", model, "-o", ".", status=2)
    run("export", model, "-o", ".", "--overwrite")
    assert "model_init" in Path("model.h").read_text()
    Path(model).rename("wrist.h")
    refusal = run("export", "wrist.h", "-o", ".", "--name", "wrist", "--overwrite", status=2)
    assert "one of the inputs" in refusal
    harcore.load("wrist.h")
