"""Prints tables for people and JSON for programs. Users' text is never read as markup."""

import json
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any


def print_json(value: Mapping[str, Any]) -> None:
    print(json.dumps(value, indent=2, default=str))


def print_facts(facts: Mapping[str, object]) -> None:
    _print_rows(None, facts.items())


def print_table(headers: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    _print_rows(headers, rows)


def print_notes(data: object, *more: str) -> None:
    """Says in one line what a loader repaired or left out."""
    notes = (*getattr(data, "notes", ()), *more)
    if notes:
        print_message(" ".join(notes))


def print_message(message: object) -> None:
    print("harcore:", *map(printable, str(message).split("\n")), file=sys.stderr)


@contextmanager
def status(description: str) -> Iterator[Callable[[int, int], None]]:
    """Shows progress on stderr if that is a terminal. Yields a function of (done, total)."""
    if not sys.stderr.isatty():
        yield lambda done, total: None
        return
    from rich.console import Console
    from rich.progress import Progress

    with Progress(console=Console(stderr=True), transient=True) as progress:
        task = progress.add_task(description, total=None)
        yield lambda done, total: progress.update(task, completed=done, total=total)


def _print_rows(headers: Sequence[str] | None, rows: Iterable[Sequence[object]]) -> None:
    # rich takes longer to import than `harcore --help` takes to run.
    from rich import box
    from rich.console import Console
    from rich.table import Table

    table = Table(box=headers and box.SIMPLE_HEAD, show_header=bool(headers), show_edge=False)  # type: ignore[arg-type]
    for index, header in enumerate(headers or ("", "")):
        table.add_column(header, justify="right" if index and headers else "left", overflow="fold")
    for row in rows:
        table.add_row(*map(printable, row))
    Console(markup=False, emoji=False, highlight=False).print(table)


def printable(value: object) -> str:
    """Escapes control characters, which a terminal would obey."""
    return "".join(c if c.isprintable() else repr(c)[1:-1] for c in str(value))
