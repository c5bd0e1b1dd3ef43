import re
import sys
from pathlib import Path

import pytest

import harcore
from harcore.cli import main
from tests.cli.commands import OPTIONS, command_of
from tests.cli.day import HEADER, PATTERN, TIME, day
from tests.logs import ACTIVITIES, plain_log, text


@pytest.fixture
def run(monkeypatch, capsys, tmp_path):
    """Also checks that every option in a message is one of the command that printed it."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments, status=0):
        monkeypatch.setattr(sys, "argv", ["harcore", *map(str, arguments)])
        with pytest.raises(SystemExit) as stop:
            main()
        printed = capsys.readouterr()
        assert stop.value.code == status, printed.err
        if printed.err.startswith("harcore:"):
            assert set(re.findall(r"--[a-z][-a-z]*", printed.err)) <= OPTIONS[command_of(arguments)]
        run.notes = printed.err
        return printed.err if status else printed.out

    return run


@pytest.fixture
def model(run):
    for number, subject in enumerate(("p1", "p2")):
        Path("logs", subject).mkdir(parents=True)
        for activity in ACTIVITIES:
            Path("logs", subject, f"{activity}_1.csv").write_text(
                plain_log(activity, 600, start=number)
            )
    run("train", PATTERN, "-o", "model", "--window", 100)
    Path("day.csv").write_text(text(HEADER, TIME, day()))
    return harcore.load("model")
