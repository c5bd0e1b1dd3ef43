"""What `predict` and `evaluate` show of confidence, unknown motion and events."""

import json
import re
from pathlib import Path

import numpy as np
import pytest

import harcore
from tests.cli.day import HEADER, PATTERN, rows_of
from tests.logs import ACTIVITIES, motion, text

#: More bouts than a model keeps events of, on a clock that drifts, and then a gap and shaking.
TIME = (
    1000 + np.arange(16_000) / 50 * np.linspace(1, 1.002, 16_000) + 9 * (np.arange(16_000) > 14_999)
)
DOING = np.resize(np.repeat(list(ACTIVITIES), 200), 16_000)


@pytest.fixture
def busy(run, model):
    samples = np.select(
        [name == DOING[:, None] for name in ACTIVITIES], [motion(TIME, name) for name in ACTIVITIES]
    )
    samples[15_000:] = np.random.default_rng(0).normal([0, 0, 1, 0, 0, 0], 0.7, (1000, 6)).round(4)
    Path("busy.csv").write_text(text(HEADER + ",label", TIME.round(4), samples, DOING))
    return harcore.read("busy.csv", rate=50)


def column(rows, name):
    return [float(row[name] or "nan") for row in rows]


@pytest.mark.parametrize("offline", [False, True])
@pytest.mark.parametrize(
    "off", [["--reject", 0], ["--reject", 0, "--smoothing", 0]], ids=["stage", "none"]
)
def test_windows_events_and_scores_are_those_of_python(run, busy, monkeypatch, off, offline):
    monkeypatch.setattr("harcore.io.formats.text.BLOCK_BYTES", 1 << 18)
    run("train", PATTERN, "-o", "model", "--window", 40, *off)
    model, command = (
        harcore.load("model"),
        ["predict", "model", "busy.csv", *["--offline"] * offline],
    )
    found = model.predict_recordings(busy, offline=offline)
    events = found.events()
    assert len(events) > 64
    for expected, flags in ((found, []), (events, ["--events"])):
        rows = rows_of(run(*command, *flags))
        assert [row["label"] for row in rows] == expected.labels.tolist()
        assert column(rows, "recording") == (expected.recording + 1).tolist()
        for name in ("start", "end", "confidence", *["novelty"] * (not flags)):
            np.testing.assert_allclose(column(rows, name), getattr(expected, name), atol=0.011)
    scores = json.loads(run(*command, "--summary", "--json"))["scores"]
    assert scores == harcore.score(model, busy, offline=offline).to_dict()


def test_the_summary_and_the_plot_show_unknown_time(run, busy):
    found = harcore.load("model").predict_recordings(busy)
    unknown = np.sum(found.labels == "unknown")
    summary = json.loads(run("predict", "model", "busy.csv", "--summary", "--json"))
    assert summary["unknown_minutes"] * 60 == pytest.approx(unknown, abs=2.1)
    printed = run("predict", "model", "busy.csv", "--summary", "--plot", "busy.svg")
    assert re.search(rf"unknown +\S+ +\S+% +{unknown} +0 ", printed)
    assert re.search(r"unknown \([1-9]\d*%\)", Path("busy.svg").read_text())


@pytest.mark.parametrize("options", [[], ["--offline"]], ids=["causal", "offline"])
def test_the_plot_draws_each_event_in_its_lane(run, model, monkeypatch, options):
    time, figures = np.arange(3000) / 50, []
    samples = np.vstack([motion(time[:1000]), motion(time[1000:2000], "sit"), motion(time[2000:])])
    Path("day.csv").write_text(text(HEADER, time, samples))
    monkeypatch.setattr("harcore.cli.destinations.save_plot", lambda own, _: figures.append(own))
    run("predict", "model", "day.csv", "--plot", "day.png", *options)
    lanes = figures[0].axes[0]
    names = [label.get_text() for label in lanes.get_yticklabels()]
    lines = sorted(line.tolist() for own in lanes.collections for line in own.get_segments())
    events = model.predict_recordings(harcore.read("day.csv"), offline=bool(options)).events()
    assert [names[round(line[0][1])] for line in lines] == ["walk", "sit", "walk"]
    np.testing.assert_allclose(np.array(lines)[:, :, 0].T, [events.start, events.end], atol=0.1)


def test_events_replace_earlier_ones_even_if_there_are_none(run, busy):
    run("predict", "model", "busy.csv", "--events", "-o", "events.csv")
    Path("shaken.csv").write_text(text(HEADER, TIME[:1000].round(4), busy[1].samples))
    run("predict", "model", "shaken.csv", "--events", "-o", "events.csv")
    assert Path("events.csv").read_text() == "start,end,label,recording,confidence\n"
    assert "cannot learn as it goes" in run(
        "predict", "model", "busy.csv", "--offline", "--learn", "new", status=2
    )


def test_evaluate_counts_false_events_on_a_background(run, busy):
    command = ["evaluate", PATTERN, "--window", 100, "--background", "day.csv"]
    expected = harcore.evaluate(harcore.read(PATTERN), 100, background=harcore.read("day.csv"))
    assert (
        json.loads(run(*command, "--json"))["background"]["false_events_per_hour"]
        == expected.false_events_per_hour
        > 0
    )
    assert "false events an hour" in run(*command, "--plot", "scores.svg")
    assert "Missed events" in Path("scores.svg").read_text()
