"""Annotations, takes and new names for labels, on the command line."""

import json
from pathlib import Path

import harcore
from tests.cli.day import PATTERN
from tests.logs import plain_log


def test_relabel_applies_before_labels_are_chosen(run, model):
    run("train", PATTERN, "-o", "model", "--window", 100, "--relabel", "stairs_up=move,walk=move")
    assert harcore.load("model").classes_.tolist() == ["move", "sit"]
    facts = json.loads(run("inspect", PATTERN, "--relabel", "sit=", "--take", 200, "--json"))
    assert list(facts["windows_per_label"]) == ["stairs_up", "walk"]
    assert facts["recordings"] == facts["samples"] / 200


def test_predict_takes_annotations_in_the_models_spelling(run, model):
    Path("day.csv").write_text(plain_log())
    Path("a.csv").write_text("start,end,label\n0,4,WALK\n4,6,null\n6,8,rest\n")
    options = "--annotations", "a.csv", "--relabel", "null=,rest=sit", "--json"
    rows = [json.loads(row) for row in run("predict", "model", "day.csv", *options).splitlines()]
    assert [row["logged_label"] for row in rows] == ["walk"] * 3 + [None] * 3 + ["sit"]
    assert "Annotations cover: 75.0%" in run.notes
