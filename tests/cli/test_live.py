"""A live stream loses nothing, however it goes or ends."""

import json
import os
import re
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

import harcore
from tests.cli.day import DOING, HEADER, PATTERN, TIME, day, rows_of
from tests.logs import lines, motion, text

LIVE = ["predict", "model", "-", "-o", "live.csv", "--learn", "new"]
ROWS = [row.encode() for row in (HEADER + ",label", *lines(TIME, day(), DOING))]


@pytest.fixture
def stream(run, monkeypatch):
    """Runs the command in this process, with a pipe for its input."""
    monkeypatch.setattr(signal, "signal", lambda *_: None)

    def stream(content, *more, status=0):
        def write():
            with os.fdopen(writing, "wb") as pipe:
                pipe.write(content)

        reading, writing = os.pipe()
        with ThreadPoolExecutor(1) as thread, os.fdopen(reading) as pipe:
            monkeypatch.setattr(sys, "stdin", pipe)
            thread.submit(write)
            return run(*LIVE, *more, status=status)

    return stream


def written():
    return rows_of(Path("live.csv").read_text())


def wait_for(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def with_cell(row, column, cell):
    cells = row.split(b",")
    return b",".join([*cells[:column], cell, *cells[column + 1 :]])


@pytest.mark.parametrize("line", [20, 1200])
@pytest.mark.parametrize(
    ("column", "cell"),
    [
        (0, b"2x.5"),
        (2, b"0.\xff3"),
        (2, b"0.\x813"),
        (2, b"1e30"),
        (2, b"1,2"),
        (2, b'"0.1'),
        (2, b"0.\n1"),
        (7, b"wa\x81k"),
        (7, b"1.5"),
    ],
)
def test_a_bad_line_is_counted_and_the_stream_goes_on(run, model, stream, line, column, cell):
    rows = ROWS.copy()
    for spoiled in (line, line + 200):
        rows[spoiled] = with_cell(rows[spoiled], column, cell)
    stream(b"\n".join([*rows, b""]))
    assert re.search(r"\b[24] bad", run.notes)
    assert len(written()) == 29
    assert harcore.load("new").classes_.tolist() == model.classes_.tolist()
    assert harcore.load("new").n_stored >= model.n_stored + 3 * 4  # Four rows a bout.


def test_an_endless_line_does_not_end_the_stream(run, model, stream):
    stream(b"\n".join([*ROWS[:700], b"x" * (3 << 20), *ROWS[700:], b""]))
    assert len(written()) == 29


@pytest.mark.parametrize("features", ["basic", "uci"])
@pytest.mark.parametrize("block", [300, 100_000])
def test_a_label_becomes_a_class_only_with_a_window(run, model, monkeypatch, features, block):
    run("train", PATTERN, "-o", "model", "--features", features)
    monkeypatch.setattr("harcore.io.formats.text._FIRST_BYTES", block)
    monkeypatch.setattr("harcore.io.formats.text.BLOCK_BYTES", block)
    parts = {"walk": 300, "wblk": 1, "rowing": 500, "brief": 120, "sit": 300, "skip": 279}
    doing = np.repeat(list(parts), list(parts.values()))
    Path("mine.csv").write_text(text(HEADER + ",label", TIME, day(), doing))
    rows = rows_of(run("predict", "model", "mine.csv", "--learn", "new"))
    expected = harcore.load("model")
    labels = [
        expected.push(day()[doing == label], None if label in ("wblk", "brief") else label)
        for label in parts
    ]
    expected.reset()
    expected.pop_events()
    assert Path("new").read_bytes() == expected.to_bytes()
    assert [row["label"] for row in rows] == np.concatenate(labels).tolist()


def test_an_error_finishes_the_outputs_without_what_was_learned_in_another_unit(run, model, stream):
    time = np.arange(4000) / 50
    samples = motion(time) * np.where(time[:, None] < 32, 1, np.repeat([1, 57.3], 3))
    content = text(HEADER + ",label", time, samples, "walk").encode()
    assert "another unit" in stream(content, "--plot", "live.png", status=2)
    model.push(samples[:1600], "walk")
    model.reset()
    model.pop_events()
    assert Path("new").read_bytes() == model.to_bytes()
    assert len(written()) >= 31
    assert Path("live.png").stat().st_size


def test_a_key_that_comes_too_late_for_a_pipe_gets_a_note(model):
    rows = [dict(zip(HEADER.split(","), row.split(","), strict=True)) for row in lines(TIME, day())]
    rows[-1]["label"] = "walk"
    command = [sys.executable, "-m", "harcore", "predict", "model", "-"]
    content = "".join(json.dumps(row) + "\n" for row in rows)
    done = subprocess.run(command, input=content, text=True, capture_output=True, check=True)
    assert "Keys left out, as the first lines lack them: label." in done.stderr


def test_a_stream_with_no_window_leaves_earlier_outputs_alone(run, model, stream):
    stream(b"\n".join(ROWS))
    before = written(), Path("new").read_bytes()
    assert "too short" in stream(b"\n".join(ROWS[:60]), status=2)
    assert (written(), Path("new").read_bytes()) == before


@pytest.mark.parametrize("ending", [signal.SIGTERM, signal.SIGHUP])
def test_rows_and_learning_are_saved_as_it_goes_and_a_signal_finishes_them(run, model, ending):
    time = np.arange(16_500) / 50
    Path("long.csv").write_text(text(HEADER + ",label", time, motion(time), "walk"))
    expected = rows_of(run("predict", "model", "long.csv", "--learn", "expected"))
    with subprocess.Popen([sys.executable, "-m", "harcore", *LIVE], stdin=subprocess.PIPE) as live:
        live.stdin.write(Path("long.csv").read_bytes())
        live.stdin.flush()
        wait_for(lambda: Path("live.csv").exists() and written() == expected)
        wait_for(Path("new").exists)
        assert harcore.load("new").last_taught.learned >= 299
        live.send_signal(ending)
        assert live.wait(60) == 0
    assert Path("new").read_bytes() == Path("expected").read_bytes()
