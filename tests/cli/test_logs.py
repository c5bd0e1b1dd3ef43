"""From a folder of logs to predictions."""

import json
import re
import shlex
import signal
import subprocess
import sys
import tracemalloc
from pathlib import Path

import numpy as np
import pytest

import harcore
from harcore.cli.predictions.predictor import LogPredictor
from harcore.cli.predictions.timeline_plot import ActivityTimeline
from harcore.io.formats import text as text_module
from harcore.io.options import ReadOptions
from tests.cli.day import DOING, HEADER, PATTERN, TIME, day, rows_of
from tests.logs import ACTIVITIES, CHANNELS, lines, motion, plain_log, text


def test_train_on_a_pattern_saves_what_python_would(model):
    assert model.to_bytes() == harcore.train(harcore.read(PATTERN), 100).to_bytes()
    assert model.classes_.tolist() == sorted(ACTIVITIES)


def test_train_takes_what_a_count_is_worth(run, model):
    run("train", PATTERN, "-o", "model", "--unit-per-count", "0.25,0.25,0.25,0.5,0.5,0.5")
    assert harcore.load("model").unit_per_count == (0.25,) * 3 + (0.5,) * 3


def test_inspect_counts_what_train_reports_in_one_line(run, model):
    time = np.concatenate([TIME[:300], TIME[400:430]])
    Path("logs/p2/walk_2.csv").write_text(text(HEADER + ",battery", time, motion(time), 80))
    facts = json.loads(run("inspect", PATTERN, "--window", 100, "--json"))
    assert (facts["channels"], facts["rate_hz"], facts["seconds"]) == (list(CHANNELS), 50, 78.6)
    assert (facts["gaps"], facts["recordings_shorter_than_a_window"]) == (1, 1)
    assert facts["windows_per_label"] == {"sit": 22, "stairs_up": 22, "walk": 27}
    assert facts["windows_per_subject"] == {"p1": 33, "p2": 38}
    for command in (["train", "-o", "model"], ["evaluate"], ["predict", "model"]):
        run(*command, PATTERN, *["--window", 100] * (command[0] != "predict"))
        assert run.notes.count("\n") == 1
        for note in ("left out: battery", "1 gap split", "1 recording shorter than a window"):
            assert note in run.notes


@pytest.mark.parametrize(
    "options",
    ["--window 100 --step 37", "--window 100 --step 260", "--features uci", "--precision int16"],
)
def test_predict_agrees_with_python_whatever_the_blocks(run, model, monkeypatch, options):
    run("train", PATTERN, "-o", "model", *options.split())
    time = np.delete(TIME, slice(700, 800))
    Path("day.csv").write_text(text(HEADER, 100 + time, day(time)))
    expected = harcore.load("model").predict_recordings(harcore.read("day.csv"))
    monkeypatch.setattr(text_module, "_FIRST_BYTES", 500)
    monkeypatch.setattr(text_module, "BLOCK_BYTES", 2000)
    rows = [json.loads(line) for line in run("predict", "model", "day.csv", "--json").splitlines()]
    assert [row["label"] for row in rows] == expected.labels.tolist()
    found = [(row["start"], row["end"], row["recording"] - 1) for row in rows]
    np.testing.assert_allclose(
        found, np.transpose([expected.start, expected.end, expected.recording])
    )


def test_another_loggers_file_is_matched_resampled_and_converted(run, model):
    run("train", PATTERN, "-o", "model", "--window", 100, "--reject", 0, "--smoothing", 0)
    time = np.arange(3570) / 119
    header = "GZ;GY;GX;AZ (m/s²);AY (m/s²);AX (m/s²);Timestamp"
    values = (day(time) * np.repeat([9.80665, 1], 3)).round(4)[:, ::-1]
    content = text(header, values, (1.7e12 + time * 1000).round().astype(int), separator=";")
    Path("other.csv").write_bytes(content.replace(".", ",").encode("cp1252"))
    expected = rows_of(run("predict", "model", "day.csv"))
    rows = rows_of(run("predict", "model", "other.csv"))
    assert [row["label"] for row in rows] == [row["label"] for row in expected]
    assert (rows[1]["start"], rows[1]["date"]) == ("1700000001.000", "2023-11-14T22:13:21.000")
    assert "ax as acc_x" in run.notes
    assert "Resampled to 50 Hz from: 119 Hz" in run.notes


def test_a_log_with_no_clock_is_taken_to_be_at_the_models_rate(run, model):
    Path("bare.csv").write_text(text("", day()))
    assert run("predict", "model", "day.csv") == run("predict", "model", "bare.csv")
    assert "taken to be at the model's 50 Hz" in run.notes


def test_the_summary_adds_up_to_the_recording(run, model):
    summary = json.loads(
        run("predict", "model", "day.csv", "--summary", "--json", "-o", "rows.jsonl")
    )
    assert summary["minutes"] == 0.5
    for activity in summary["activities"]:
        assert activity["minutes"] == pytest.approx(10 / 60, abs=1.1 / 60)
    assert len(Path("rows.jsonl").read_text().splitlines()) == 29
    assert re.search(r"total +0\.50 +29", run("predict", "model", "day.csv", "--summary"))


def test_labelled_logs_are_scored_as_python_scores_them_and_drawn(run, model):
    doing = np.concatenate([np.full(90, ""), np.roll(DOING, 130)[90:1400], np.full(100, "lie")])
    Path("mine.csv").write_text(text(HEADER + ",activity", TIME, day(), doing))
    expected = harcore.score(model, harcore.read("mine.csv"))
    summary = run("predict", "model", "mine.csv", "--summary", "--json", "--plot", "day.svg")
    assert json.loads(summary)["scores"] == expected.to_dict()
    assert 0.5 < expected.accuracy < 0.9
    assert "logged label" in Path("day.svg").read_text()
    assert "not trained on 'lie'" in run.notes
    assert f"{expected.f1:.1%}" in run("predict", "model", "mine.csv", "--summary")
    run("predict", "model", "mine.csv")
    assert f"macro F1 {expected.f1:.1%}" in run.notes


def test_learn_writes_the_model_that_push_would_make(run, model):
    doing = np.where(DOING == "sit", "", np.where(DOING == "walk", "marching", DOING))
    Path("mine.csv").write_text(text(HEADER + ",activity", TIME, day(), doing))
    before = Path("model").read_bytes()
    rows = rows_of(run("predict", "model", "mine.csv", "--learn", "new"))
    for part, label in zip(np.split(day(), 3), ("marching", None, "stairs_up"), strict=True):
        model.push(part, label)
    model.reset()
    assert len(model.pop_events()) > len(harcore.load("new").pop_events()) == 0
    assert (Path("new").read_bytes(), Path("model").read_bytes()) == (model.to_bytes(), before)
    assert [row["logged_label"] for row in rows] == ["marching"] * 9 + [""] * 11 + ["stairs_up"] * 9
    assert "Learned from 18 windows" in run.notes


def test_a_label_that_looks_like_a_formula_stays_text(run):
    labels = np.repeat(["=1+1", "-x,y", r"@$\bad$"], 500)
    Path("day.csv").write_text(
        text(HEADER + ";label", TIME, day(), labels, separator=";").replace(",", ";", 6)
    )
    run("train", "day.csv", "-o", "model")
    rows = rows_of(run("predict", "model", "day.csv", "--plot", "day.png"))
    for column in ("label", "logged_label"):
        assert {row[column] for row in rows} - {""} == {f"'{label}" for label in labels}
    assert '"label":"=1+1"' in run("predict", "model", "day.csv", "--json")


def test_a_live_stream_gets_each_label_as_its_window_ends(model):
    rows = [f"{row}\n" for row in lines(TIME, day(), DOING)]
    command = [sys.executable, "-m", "harcore", "predict", "model", "-", "--json", "--learn", "new"]
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen(command, text=True, bufsize=1, **pipes) as program:
        program.stdin.writelines(["Starting\n", HEADER + ",label\n", *rows[:50]])
        for window in range(3):
            # Were the label held back for more rows, this would never return.
            program.stdin.writelines(rows[50 + 50 * window :][:50])
            assert json.loads(program.stdout.readline())["start"] == window
        program.send_signal(signal.SIGINT)
        assert program.wait(20) == 0
    assert harcore.load("new").n_stored == model.n_stored + 3


def test_memory_does_not_grow_with_the_log(run, model, monkeypatch):
    monkeypatch.setattr(text_module, "BLOCK_BYTES", 1 << 17)
    body = "\n".join(lines(day())) + "\n"
    peaks = []
    for copies in (40, 40, 200):
        Path("long.csv").write_text(",".join(CHANNELS) + "\n" + body * copies)
        tracemalloc.start()
        run("predict", "model", "long.csv", "-o", "rows.csv")
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[2] < 1.2 * peaks[1]


def test_the_timeline_puts_each_activity_where_it_was(model):
    time = np.arange(15_000) / 50
    Path("long.csv").write_text(
        text(HEADER, time, np.vstack([motion(time[:5000]), motion(time[5000:], "sit")]))
    )
    predictor = LogPredictor(model, "long.csv", ReadOptions())
    timeline = ActivityTimeline(predictor)
    for part in predictor:
        timeline.add(part)
    lanes = timeline.draw().axes[0]
    marks = [patch.get_data() for patch in lanes.patches]
    spans = [mark.edges[:-1][mark.values != mark.baseline] for mark in marks]
    assert [label.get_text() for label in lanes.get_yticklabels()] == ["sit", "walk"]
    np.testing.assert_allclose(
        [(s.min(), s.max()) for s in spans], [(100, 300), (0, 100)], atol=1.1
    )


@pytest.mark.parametrize(
    ("classifier", "title"), [("knn", "Learning curve"), ("forest", "By subject")]
)
def test_evaluate_prints_each_class_and_draws_its_plots(run, model, classifier, title):
    printed = run("evaluate", PATTERN, "--classifier", classifier, "--plot", "scores.svg")
    assert re.search(r"stairs_up( +0\.40){2}( +100\.0%){3}", printed)
    assert re.search(r"p2 .* 100\.0%", printed)
    assert title in Path("scores.svg").read_text()
    for shown in (printed, Path("scores.svg").read_text()):
        assert ("same bout" in shown) == (classifier == "knn")


BAD_LOGS = {
    "empty.csv": "",
    "short.csv": plain_log(count=60),
    "spoiled.csv": plain_log(count=20_000) + "400.0,1,2,oops,4,5,6\n",
    "three.csv": text("time,acc_x,acc_y,acc_z", TIME, day()[:, :3]),
    "metres.csv": text(HEADER, TIME, day() * np.repeat([9.81, 1], 3)),
    "degrees.csv": text(HEADER, TIME, day() * np.repeat([1, 57.3], 3)),
    "one_class.csv": text(HEADER + ",label", TIME, day(), "walk"),
}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("predict model empty.csv -o out.csv", "empty.csv is empty"),
        ("predict model short.csv -o out.csv", "takes 100 samples at 50 Hz.*has 60"),
        (
            "predict model spoiled.csv -o out.csv --plot p.png",
            "spoiled.csv, line 20002, column acc_z",
        ),
        ("predict model three.csv", "lacks the channels gyro_x"),
        ("predict model metres.csv", r"acc_x.*another unit.*--units.*--any-scale"),
        ("predict model degrees.csv", r"gyro_x.*another unit"),
        ("predict model day.csv --learn model", "no labels to learn from"),
        ("predict model one_class.csv --learn day.csv", "is not a model, so it is kept"),
        ("predict model day.csv -o model", "is one of the inputs"),
        ("predict model day.csv -o day.csv", "is one of the inputs"),
        ("predict model day.csv --plot day.bmp", "must end in .png"),
        ("predict day.csv day.csv", "cannot be loaded"),
        ("train empty.csv -o model", "empty.csv is empty"),
        ("train one_class.csv -o model", "class 'walk', and two are needed"),
        ("train one_class.csv -o model --window 2000", "no labelled window"),
        ("train one_class.csv -o model --label label", "--label-column names the column"),
        ("train logs -o model", r"no labels.*\{label\}"),
        ("evaluate one_class.csv --plot p.png", "two are needed"),
    ],
)
def test_bad_logs_get_one_message_and_change_no_file(run, model, arguments, message):
    for name in set(arguments.split()) & set(BAD_LOGS):
        Path(name).write_text(BAD_LOGS[name])
    files = {path: path.read_bytes() for path in Path().iterdir() if path.is_file()}
    printed = run(*arguments.split(), status=2)
    assert re.search(message, printed)
    assert printed.count("\n") == 1
    assert {path: path.read_bytes() for path in Path().iterdir() if path.is_file()} == files


def test_a_stated_unit_settles_the_scale(run, model):
    run("train", PATTERN, "-o", "model", "--window", 100, "--reject", 0, "--smoothing", 0)
    Path("metres.csv").write_text(BAD_LOGS["metres.csv"])
    assert run("predict", "model", "metres.csv", "--units", "m/s2") == run(
        "predict", "model", "day.csv"
    )
    assert len(rows_of(run("predict", "model", "metres.csv", "--any-scale"))) == 29


def test_counts_and_ticks_point_to_a_schema_that_settles_them(run, model):
    Path("ticks.csv").write_text(text("ticks,ax,ay,az,gx,gy,gz", 2 * np.arange(500), day()[:500]))
    assert re.search("too short.*ticks was guessed", run("predict", "model", "ticks.csv", status=2))
    Path("counts.csv").write_text(text("t,ax,ay,az,gx,gy,gz", TIME, 4096 * day()))
    assert "scale with --schema" in run("predict", "model", "counts.csv", status=2)
    schema = run("inspect", "--schema", "counts.csv")
    Path("counts.toml").write_text(schema.replace("axis =", "scale = 0.000244140625, axis ="))
    logs = [("counts.csv", "--schema", "counts.toml"), ("day.csv",)]
    found, expected = ([r["label"] for r in rows_of(run("predict", "model", *own))] for own in logs)
    assert found == expected


def test_the_guide_runs(run):
    guide = (Path(__file__).parents[2] / "docs" / "guide.md").read_text()
    exec("".join(re.findall(r"(?s)```python\n(.*?)```", guide)), {})
    for command in re.findall(r"(?m)^harcore (.*)", guide):
        run(*shlex.split(command, comments=True))

    def accuracy(name):
        rows = [row for row in rows_of(run("predict", name, "later.csv")) if row["logged_label"]]
        return np.mean([row["label"] == row["logged_label"] for row in rows])

    assert accuracy("mine.harcore") > accuracy("wrist.harcore")
    assert all(Path(name).stat().st_size for name in ("scores.png", "later.png", "windows.csv"))
    assert [row["label"] for row in rows_of(Path("fired.csv").read_text())] == ["shake", "flick"]
    assert len({row["label"] for row in rows_of(Path("sets.csv").read_text())}) == 7


def test_help_imports_nothing_heavy():
    program = "import sys, harcore.cli; print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", program], text=True).split()
    assert not {"polars", "scipy", "sklearn", "matplotlib", "charset_normalizer"} & set(modules)


def test_takes_are_found_in_a_pipe_as_in_a_file(run, model):
    rows = [row + "\n" * (n % 100 == 99) for n, row in enumerate(lines(day()))]
    content = "\n".join(["aX,aY,aZ,gX,gY,gZ", *rows, ""])
    Path("takes.csv").write_text(content)
    command = [sys.executable, "-m", "harcore", "predict", "model", "-"]
    piped = subprocess.run(command, input=content, text=True, capture_output=True, check=True)
    assert piped.stdout == run("predict", "model", "takes.csv")
    assert [row["recording"] for row in rows_of(piped.stdout)] == list(map(str, range(1, 16)))
