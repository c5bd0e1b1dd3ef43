"""Advice names only options of the command that gives it."""

import ast
import re
from functools import cache
from pathlib import Path

import pytest

import harcore
from harcore.cli.advice import in_command_terms
from tests.cli.commands import COMMANDS, OPTIONS
from tests.cli.day import HEADER, PATTERN, TIME, day
from tests.logs import text

EVERY = set().union(*OPTIONS.values())
PACKAGE = Path(harcore.__file__).parent


@cache
def messages(file):
    """The text of every error that the file raises, with X for what is filled in."""
    found = []
    for node in ast.walk(ast.parse(file.read_text())):
        if isinstance(node, ast.Raise) and isinstance(node.exc, ast.Call) and node.exc.args:
            parts = getattr(node.exc.args[0], "values", node.exc.args[:1])
            found.append(
                "".join(str(p.value) if isinstance(p, ast.Constant) else "X" for p in parts)
            )
    return found


def flags(message):
    return set(re.findall(r"(?<!\S)--[a-z][-a-z]*", message))


@pytest.mark.parametrize("command", COMMANDS)
def test_every_option_in_a_message_exists_on_the_command(command):
    own = PACKAGE / "cli" / "commands" / f"{command.replace(' ', '/')}.py"
    assert set().union(*map(flags, messages(own))) <= OPTIONS[command]
    library = [file for file in PACKAGE.rglob("*.py") if PACKAGE / "cli" not in file.parents]
    printed = [
        in_command_terms(message, OPTIONS[command], EVERY)
        for file in library
        for message in messages(file)
    ]
    assert len(printed) > 100
    assert [message for message in printed if flags(message) - OPTIONS[command]] == []


@pytest.mark.parametrize(
    ("message", "expected"),
    [
        ('Too few. Use precision="int16".', "Too few. Use --precision int16."),
        ("No time. Give rate= or label=.", "No time. Give --rate or --label-column."),
        ("unit_per_count must be positive.", "--unit-per-count must be positive."),
        ("Too little. Use trials=0. Record more.", "Too little. Record more."),
        (
            "logs/rate=50.csv lacks acc_x and 'max_gap'.",
            "logs/rate=50.csv lacks acc_x and 'max_gap'.",
        ),
    ],
)
def test_pythons_arguments_become_the_commands_options(message, expected):
    assert in_command_terms(message, OPTIONS["train"], EVERY) == expected


def test_the_advice_about_a_missing_rate_works(run, model):
    Path("bare.csv").write_text(text("", day()))
    assert "with --rate." in run("inspect", "bare.csv", status=2)
    run("inspect", "bare.csv", "--rate", 50)


@pytest.mark.parametrize("command", ["train -o new", "evaluate", "inspect", "compare"])
def test_a_window_in_seconds_is_refused(run, model, command):
    assert "counts samples" in run(*command.split(), PATTERN, "--window", 7, status=2)


@pytest.mark.parametrize(
    ("option", "message"),
    [
        ("--max-gap 1e12", "--max-gap is at most 600 seconds"),
        ("--rate 90000", "--rate must be from 0.001 to 50,000"),
        ("--rate 1e-9", "--rate must be from"),
        ("--rate 40000", "raised at most 50 times"),
        ("--rate 50 --time-unit s", "raised at most 50 times"),
    ],
)
def test_options_that_would_fill_the_memory_are_refused(run, option, message):
    time = TIME * (1000 if "unit" in option else 1)
    Path("day.csv").write_text(text(HEADER, time, day()))
    assert message in run("inspect", "day.csv", *option.split(), status=2)
