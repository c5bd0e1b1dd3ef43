"""Models in order of score, with the winner among them."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Any

from harcore.comparison.budget import Budget
from harcore.comparison.result import ModelResult
from harcore.evaluation.scores import for_json
from harcore.evaluation.wording import caveats, listed


@dataclass(frozen=True, eq=False, repr=False)
class Ranking:
    """The findings of a `Comparison`, which is all that its table, plots and page need."""

    results: list[ModelResult]
    budget: Budget
    classes: list[Any]
    protocol: str
    held_out: str
    windows: int
    from_samples: bool
    skipped: dict[str, str]
    data_notes: tuple[str, ...] = ()

    def __len__(self) -> int:
        return len(self.results)

    def __iter__(self) -> Iterator[ModelResult]:
        return iter(self.results)

    def __getitem__(self, key: int | str) -> ModelResult:
        if not isinstance(key, str):
            return self.results[key]
        by_name = {result.name: result for result in self}
        if key not in by_name:
            raise KeyError(f"There is no {key!r}. The models are: {', '.join(by_name)}.")
        return by_name[key]

    @property
    def best(self) -> ModelResult | None:
        """The winner: the first result that fits, or None if none does."""
        return next((result for result in self if result.fits), None)

    @property
    def reference(self) -> ModelResult:
        """What the others are tested against: the winner, or else the highest scoring."""
        return self.best or self[0]

    @property
    def folds(self) -> int:
        """The number of folds that each model was scored on."""
        return self[0].scores.folds

    @property
    def notes(self) -> list[str]:
        """What a reader of the scores must know, in sentences."""
        best, notes = self.reference, []
        if best.window is not None:
            notes.append(f"{best.name} has windows of {best.window:,} and a step of {best.step:,}.")
        alike = [r.name for r in self if r.scores.by_window != best.scores.by_window]
        if alike and best.scores.by_window:
            notes.append(f"Scored on the stream, unlike {best.name}: {listed(alike)}.")
        elif alike:
            notes.append(f"Scored by window, as they have no stream: {listed(alike)}.")
        return [*notes, *caveats(best.scores), *self.data_notes]

    def p_value(self, first: int | str, second: int | str, metric: str = "f1") -> float | None:
        """Tests whether two models differ, by Wilcoxon's signed-rank test, fold by fold.

        Args:
            first: One model's rank or name.
            second: The other's.
            metric: "f1", "accuracy", "precision" or "recall".

        Returns:
            The two-sided p-value, or None if there is only one fold.

        Raises:
            KeyError: If no model has such a name.
            ValueError: If the metric is unknown.
        """
        return self[first].scores.p_value(self[second].scores, metric)

    @cached_property
    def p_values(self) -> dict[str, float | None]:
        """By name, each other model's p-value against `reference`."""
        others = (result.name for result in self if result is not self.reference)
        return {name: self.p_value(name, self.reference.name) for name in others}

    def to_dict(self) -> dict[str, Any]:
        """Returns what comparison.json holds, with each model's figures under "entries"."""
        return {
            "best": self.best and self.best.name,
            "budget": asdict(self.budget),
            "protocol": self.protocol,
            "held_out": self.held_out,
            "folds": self.folds,
            "windows": self.windows,
            "classes": list(map(for_json, self.classes)),
            "p_values_against": self.reference.name,
            "entries": [r.to_dict() | {"p_value": self.p_values.get(r.name)} for r in self],
            "skipped": self.skipped,
            "notes": self.notes,
        }
