"""One model's scores and costs."""

from dataclasses import asdict, dataclass, replace
from typing import Any

from harcore._base.arguments import one_of
from harcore.comparison.costs import DeviceCost
from harcore.evaluation.scores import Scores

COSTS = ("nbytes", "latency", "flash_bytes", "ram_bytes", "joules")


@dataclass(frozen=True, eq=False, repr=False)
class ModelResult:
    """One model in a comparison: a family at one size and precision.

    Attributes:
        name: Such as "forest-27 int8".
        family: Such as "forest", or the name that an estimator was given.
        description: Its size, in words.
        precision: "float32", "int16" or "int8".
        model: A `Model`, or a `harcore.deep.Network`, fitted to all of the data. For a classifier
            that does not compile, it holds the scikit-learn `pipeline` and the `reason`.
        settings: What tuning chose for that model. Each fold chose its own.
        window: The samples in that model's window; None for a table.
        step: The samples from one window to the next; None likewise.
        scores: On the test sides of the folds.
        agreement: The share of those test labels that the same fit gives in float32.
        latency: Seconds for one window on this machine.
        device: Its cost on the target; None with no target, or if it cannot run there.
        violations: Why it cannot win, such as "flash" or "too slow". Empty if it can.
        pareto: The costs for which it is on the Pareto front of macro F1 against that cost.
    """

    name: str
    family: str
    description: str
    precision: str
    model: Any
    settings: dict[str, Any]
    window: int | None
    step: int | None
    scores: Scores
    agreement: float
    latency: float
    device: DeviceCost | None
    violations: tuple[str, ...]
    pareto: tuple[str, ...] = ()

    @property
    def f1(self) -> float:
        """Macro F1, pooled over the folds."""
        return self.scores.f1

    @property
    def accuracy(self) -> float:
        """Accuracy, pooled over the folds."""
        return self.scores.accuracy

    @property
    def nbytes(self) -> int:
        """The memory that the model needs, or the size of a network's file or of a pickle."""
        return int(self.model.nbytes)

    @property
    def n_parameters(self) -> int:
        """Its stored rows, tree nodes, support vectors times features, or weights; else 0."""
        return int(self.model.n_parameters)

    @property
    def fits(self) -> bool:
        """Whether it has no violations, and so can win."""
        return not self.violations

    def cost(self, name: str) -> float | None:
        """Looks up one cost.

        Args:
            name: "nbytes", "latency", "flash_bytes", "ram_bytes" or "joules".

        Returns:
            The cost in bytes, seconds or joules, or None if it was not measured.

        Raises:
            ValueError: If the name is none of those.
        """
        one_of("cost", name, COSTS)
        return getattr(self if name in ("nbytes", "latency") else self.device, name, None)

    def to_dict(self) -> dict[str, Any]:
        """Returns its figures, as comparison.json holds them."""
        names = "name family description precision f1 accuracy settings window step agreement"
        names += " n_parameters nbytes fits"
        return {name: getattr(self, name) for name in names.split()} | {
            "objections": list(self.violations),
            "pareto": list(self.pareto),
            "latency": self.latency,
            "device": self.device and asdict(self.device),
            "pooled": self.scores.to_dict(),
            "scores": self.scores.by_fold(),
        }

    def __repr__(self) -> str:
        return f"ModelResult({self.name}: macro F1 {self.f1:.1%}, {self.nbytes:,} bytes)"


def ranked(results: list[ModelResult]) -> list[ModelResult]:
    """By macro F1, best first, and of equals the smaller first. Each is given its `pareto`."""
    ordered = sorted(results, key=lambda result: (-result.f1, result.nbytes))
    fronts = {cost: pareto_front(ordered, cost) for cost in COSTS}
    return [replace(r, pareto=tuple(cost for cost in COSTS if r in fronts[cost])) for r in ordered]


def pareto_front(results: list[ModelResult], cost: str) -> list[ModelResult]:
    """Those that no other beats in macro F1 or this cost without losing in the other."""
    points = [(value, -r.f1, r) for r in results if (value := r.cost(cost)) is not None]
    kept: list[tuple[float, float, ModelResult]] = []
    for point in sorted(points, key=lambda point: point[:2]):
        if not kept or point[1] < kept[-1][1] or point[:2] == kept[-1][:2]:
            kept.append(point)
    return [result for *_, result in kept]
