"""What a command may replace."""

import os
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import harcore
from tests.cli.day import PATTERN

LOG = "logs/p1/walk_1.csv"


def files():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


def shell(line):
    command = f'harcore() {{ "$0" -m harcore "$@"; }}; {line}'
    return subprocess.run(["sh", "-c", command, sys.executable], capture_output=True)


@pytest.mark.parametrize(
    "arguments",
    [
        "predict model logs.zip -o logs.zip",
        "predict model logs.zip/p1/*.csv -o logs.zip",
        "predict model *.zip --learn logs.zip",
        f"predict model logs -o {LOG}",
        f"predict model {PATTERN} -o soft.png",
        "predict model logs --plot hard.png",
        "predict model day.csv -o model",
        f"train {PATTERN} -o {LOG}",
        f"train --dataset hapt logs -o {LOG}",
        f"evaluate {PATTERN} --plot soft.png",
        "export model logs -o out",
        "compare out/report.html -o out",
        "reproduce complexity logs --plot soft.png",
        f"reproduce substitution {PATTERN} -o out",
    ],
)
def test_no_input_is_replaced_even_with_overwrite(run, model, arguments):
    shutil.make_archive("logs", "zip", "logs")
    Path("out").mkdir()
    Path("soft.png").symlink_to(LOG)
    for name in ("hard.png", "out/report.html", "out/model.h", "out/substitution.csv"):
        os.link(LOG, name)
    before = files()
    assert "is one of the inputs" in run(*arguments.split(), "--overwrite", status=2)
    assert files() == before


def test_redirected_input_is_not_replaced_or_added_to(model):
    before = files()
    for line in ("- -o day.csv --overwrite < day.csv", "day.csv >> day.csv"):
        assert b"is one of the inputs" in shell(f"harcore predict model {line}").stderr
    assert files() == before


@pytest.mark.parametrize(
    ("arguments", "content"),
    [
        ("predict model day.csv -o mine.csv", "time,acc_x\n0,1\n"),
        ("predict model day.csv -o mine.csv", "start,end,label\n0,5,walk\n"),
        ("predict model day.csv -o mine.jsonl", '{"start":0,"end":5,"label":"walk"}\n'),
        ("predict model day.csv --plot mine.pdf", "%PDF-1.4\nA thesis"),
        (f"predict model {PATTERN} --learn mine", "notes"),
        (f"train {PATTERN} -o mine", "notes"),
        (f"evaluate {PATTERN} --plot mine.png", "notes"),
    ],
)
def test_another_file_is_replaced_only_with_overwrite_and_then_twice(
    run, model, arguments, content
):
    mine = Path(arguments.split()[-1])
    mine.write_text(content)
    assert "--overwrite" in run(*arguments.split(), status=2)
    assert mine.read_text() == content
    run(*arguments.split(), "--overwrite")
    assert mine.read_bytes() != content.encode()
    run(*arguments.split())


@pytest.mark.parametrize("name", ["logs/rows.csv", "logs/rows.jsonl"])
def test_rows_written_among_the_logs_are_not_read_as_a_log(run, model, name):
    Path(name).touch()
    run("predict", "model", "logs", "-o", name, "--plot", "plot.svg")
    first = Path(name).read_text()
    run("predict", "model", "logs", "-o", name, "--plot", "plot.svg")
    assert Path(name).read_text() == first != ""


def test_learning_may_update_its_model(run, model):
    run("predict", "model", PATTERN, "--learn", "model")
    assert harcore.load("model").n_stored > model.n_stored


def test_export_replaces_an_edited_file_only_with_overwrite(run, model):
    run("export", "model", "-o", "out")
    header = Path("out/model.h").read_text()
    Path("out/.harcore-export.json").unlink()
    Path("out/model.h").write_text("mine")
    assert "give --overwrite." in run("export", "model", "-o", "out", status=2)
    run("export", "model", "-o", "out", "--overwrite")
    assert Path("out/model.h").read_text() == header


def test_two_outputs_may_not_share_a_file(run, model):
    assert "of its own" in run("predict", "model", PATTERN, "-o", "x", "--learn", "./x", status=2)


def test_standard_output_is_written_to_and_not_replaced(run, model):
    Path("all").write_text("before\n")
    shell(
        "(harcore predict model day.csv -o /dev/stdout; echo after) >> all;"
        f"harcore train '{PATTERN}' --window 100 -o /dev/stdout | cat > piped"
    )
    assert Path("all").read_text() == f"before\n{run('predict', 'model', 'day.csv')}after\n"
    assert Path("piped").read_bytes() == model.to_bytes()


def test_a_pipe_is_written_to(run, model):
    os.mkfifo("pipe")
    with ThreadPoolExecutor(1) as thread:
        received = thread.submit(Path("pipe").read_text)
        run("predict", "model", "day.csv", "-o", "pipe")
    assert received.result() == run("predict", "model", "day.csv")
    assert Path("pipe").is_fifo()
