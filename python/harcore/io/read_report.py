"""Counts what reading repaired or left out."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import SupportsInt

#: Each count's name, what it counts, and what was done.
_COUNTS = {
    "gaps": ("gap", "split a recording"),
    "clock_resets": ("clock reset", "split a recording"),
    "takes": ("break", "between takes split a recording"),
    "drop_outs": ("short drop-out", "interpolated"),
    "missing_values": ("missing value", "interpolated"),
    "incomplete_rows": ("row", "with missing values left out"),
    "rows_without_time": ("row", "with no time left out"),
    "rows_out_of_order": ("row", "with a repeated or earlier time left out"),
    "rows_of_other_sensors": ("row", "of other sensors left out"),
    "repeating_rows": ("row", "that renewed only another sensor merged into the next sample"),
    "rows_with_several_labels": ("row", "with several labels left unlabelled"),
    "bad_rows": ("bad or cut-off row", "left out"),
    "bad_cells": ("bad cell", "taken as missing"),
    "text_lines": ("line", "of text among the rows left out"),
    "unmatched_samples": ("sample", "left out where another sensor had none"),
}


class ReadReport:
    def __init__(self) -> None:
        self.counts: Counter[str] = Counter()
        self.remarks: dict[str, None] = {}
        self._lists: dict[str, dict[str, None]] = {}

    def count(self, name: str, amount: SupportsInt = 1) -> None:
        assert name in _COUNTS
        if amount:
            self.counts[name] += int(amount)

    def mention(self, heading: str, names: Iterable[str]) -> None:
        """Adds to a list of names, such as the columns that were left out."""
        for name in names:
            self._lists.setdefault(heading, {})[name] = None

    @property
    def notes(self) -> list[str]:
        lists = sorted(self._lists.items())
        notes = [f"{heading}: {listing(list(names))}." for heading, names in lists]
        notes += [f"{remark}." for remark in self.remarks]
        counts = ((self.counts[name], *words) for name, words in _COUNTS.items())
        return notes + [f"{counted(n, what)} {outcome}." for n, what, outcome in counts if n]


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def listing(names: Sequence[str], most: int = 8) -> str:
    more = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(names[:most]) + more
