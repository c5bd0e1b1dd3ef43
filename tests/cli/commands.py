"""Each command's options, as its help lists them."""

import re

from typer.testing import CliRunner

from harcore.cli import app

COMMANDS = ["compare", "demo", "evaluate", "export", "inspect", "predict", "profile", "train"]
COMMANDS += ["reproduce complexity", "reproduce lstm", "reproduce substitution"]


def _options(command):
    printed = CliRunner().invoke(app, [*command.split(), "--help"]).output
    return set(re.findall(r"(?m)^  (?:-\w, )?(--[a-z][-a-z]*)", printed))


OPTIONS = {command: _options(command) for command in COMMANDS}


def command_of(arguments):
    return " ".join(arguments[: 1 + (arguments[0] == "reproduce")])
