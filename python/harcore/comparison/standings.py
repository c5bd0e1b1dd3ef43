"""The outcome of a comparison."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import asdict, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from harcore._base.files import PathLike, write_atomically
from harcore.comparison.budget import Budget
from harcore.comparison.entry import COSTS, Entry, front
from harcore.pipeline.model import Model

RESULTS, REPORT = "comparison.json", "report.html"
_WINNERS = ("best.harcore", "best.onnx")


def check_folder(folder: PathLike, overwrite: bool) -> None:
    """Refuses a place where saving would fail, or would replace a file unasked."""
    path = Path(folder)
    nearest = next(place for place in (path, *path.parents) if place.exists())
    if not nearest.is_dir():
        raise ValueError(f"Cannot write to {path}: {nearest} is a file. Give a folder's name.")
    taken = [name for name in (*_WINNERS, RESULTS, REPORT) if (path / name).exists()]
    if taken and not overwrite:
        raise ValueError(
            f"{path} already has {', '.join(taken)}. Choose another folder, or ask to overwrite."
        )


class Comparison:
    """Index it by rank from 0, or by name. Printing it gives the table.

    Attributes:
        entries: By macro F1, best first; of equals, the smaller first.
        best: The first entry that fits the budget, or None if none does.
        classes: The labels, in the order of the confusion matrices.
        held_out: "subject", "recording", "block", "window" or "published".
        skipped: Why each candidate that could not be fitted or emulated could not.
    """

    def __init__(
        self,
        entries: Sequence[Entry],
        budget: Budget,
        classes: list[Any],
        *,
        protocol: str,
        held_out: str,
        windows: int,
        from_samples: bool,
        skipped: dict[str, str],
    ) -> None:
        ranked = sorted(entries, key=lambda entry: (-entry.f1, entry.nbytes))
        fronts = {cost: front(ranked, cost) for cost in COSTS}
        self.entries = [
            replace(entry, pareto=tuple(cost for cost in COSTS if entry in fronts[cost]))
            for entry in ranked
        ]
        self.best = next((entry for entry in self.entries if entry.fits), None)
        self.budget, self.classes, self.skipped = budget, classes, skipped
        self.protocol, self.held_out = protocol, held_out
        self.windows, self.from_samples = windows, from_samples
        self.folds = len(ranked[0].scores.confusions)

    def __len__(self) -> int:
        return len(self.entries)

    def __iter__(self) -> Iterator[Entry]:
        return iter(self.entries)

    def __getitem__(self, key: int | str) -> Entry:
        if not isinstance(key, str):
            return self.entries[key]
        by_name = {entry.name: entry for entry in self.entries}
        if key not in by_name:
            raise KeyError(f"There is no {key!r}. The entries are: {', '.join(by_name)}.")
        return by_name[key]

    def p_value(self, first: int | str, second: int | str, metric: str = "f1") -> float | None:
        """Wilcoxon's signed-rank test of two entries, fold by fold; None with only one fold."""
        return self[first].scores.p_value(self[second].scores, metric)

    @property
    def reference(self) -> Entry:
        """The winner or, if there is none, the highest scoring."""
        return self.best or self.entries[0]

    @cached_property
    def p_values(self) -> dict[str, float | None]:
        """Each other entry's test against `reference`."""
        others = (entry.name for entry in self.entries if entry is not self.reference)
        return {name: self.p_value(name, self.reference.name) for name in others}

    def to_dict(self) -> dict[str, Any]:
        return {
            "best": self.best and self.best.name,
            "budget": asdict(self.budget),
            "protocol": self.protocol,
            "held_out": self.held_out,
            "folds": self.folds,
            "windows": self.windows,
            "classes": [str(c) if isinstance(c, bytes) else c for c in self.classes],
            "p_values_against": self.reference.name,
            "entries": [e.to_dict() | {"p_value": self.p_values.get(e.name)} for e in self.entries],
            "skipped": self.skipped,
        }

    def to_html(self) -> str:
        """One page with its plots, which loads nothing else."""
        from harcore.comparison.report.page import comparison_page

        return comparison_page(self)

    @property
    def file_names(self) -> list[str]:
        """What `save` writes: the winner, if there is one, the JSON and the report."""
        winner = [] if self.best is None else [_WINNERS[not isinstance(self.best.model, Model)]]
        return [*winner, RESULTS, REPORT]

    def save(self, folder: PathLike, *, overwrite: bool = False) -> None:
        """Writes `file_names` in the folder. `overwrite` replaces an earlier comparison."""
        check_folder(folder, overwrite)
        contents = [] if self.best is None else [self.best.model.to_bytes()]
        contents.append(json.dumps(self.to_dict(), indent=2).encode())
        contents.append(self.to_html().encode(errors="backslashreplace"))
        path = Path(folder)
        path.mkdir(parents=True, exist_ok=True)
        for name, content in zip(self.file_names, contents, strict=True):
            write_atomically(path / name, content)
        # An earlier winner must not pass for this comparison's.
        for name in set(_WINNERS) - set(self.file_names):
            (path / name).unlink(missing_ok=True)

    def __str__(self) -> str:
        from harcore.comparison.report.table import comparison_text

        return comparison_text(self)

    def __repr__(self) -> str:
        return f"Comparison({len(self)} models, {self.folds} folds, best={self.best!r})"
