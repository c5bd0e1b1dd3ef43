"""The `harcore` command."""

import io
import pkgutil
import sys
import warnings
from importlib import import_module
from types import ModuleType
from typing import Annotated, Any

import typer

from harcore.cli import commands
from harcore.cli.advice import in_command_terms
from harcore.cli.output import print_message


def _group(package: ModuleType, summary: str | None) -> typer.Typer:
    group = typer.Typer(
        help=summary,
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
    )
    for _, name, is_group in pkgutil.iter_modules(package.__path__):
        module = import_module(f"{package.__name__}.{name}")
        if is_group:
            group.add_typer(_group(module, module.__doc__), name=name)
        else:
            group.command()(getattr(module, name))
    return group


app = _group(
    commands, "Activity recognition from wearable sensors that keeps learning, in fixed memory."
)


def _print_version(wanted: bool) -> None:
    if wanted:
        print(import_module("harcore").__version__)
        raise typer.Exit


@app.callback()
def _root(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    pass


def _options(command: Any, arguments: list[str]) -> set[str]:
    """The options of the command that the arguments name, or with none, of every command."""
    inner = getattr(command, "commands", {})
    if arguments and arguments[0] in inner:
        return _options(inner[arguments[0]], arguments[1:])
    own = {flag for parameter in command.params for flag in parameter.opts}
    return own.union(*(_options(each, []) for each in inner.values()))


def _for_this_command(message: object) -> str:
    root = typer.main.get_command(app)
    return in_command_terms(str(message), _options(root, sys.argv[1:]), _options(root, []))


def main() -> None:
    """Bad input gets one message and exit status 2."""
    warnings.formatwarning = lambda message, *_, **__: f"harcore: {_for_this_command(message)}\n"
    if isinstance(sys.stdout, io.TextIOWrapper):
        # A label may be in a script that the terminal's encoding lacks.
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        app(prog_name="harcore")
    except (ValueError, OSError, ModuleNotFoundError, MemoryError) as error:
        print_message(_for_this_command(error))
        sys.exit(2)
