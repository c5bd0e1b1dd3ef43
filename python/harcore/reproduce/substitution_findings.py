"""The figures and findings in the paper's text, and the same from a reproduction's runs."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

from harcore.reproduce.substitution_runs import Interval, Run, interval_of, mean_of

_SCHEMES = tuple(f"ss{number}" for number in range(1, 9))
_METHODS = ("fifo", "paw", "paw-adwin", "ss6", "fifo+lsh", "ss6+lsh")
_LEARNING, _REPLAY = "test_then_train", "replay"


@dataclass(frozen=True)
class Figure:
    """An accuracy, or a difference of two, as a share.

    Attributes:
        paper: As its text gives it.
        ours: On the paper's split, over the seeds. None if that capacity was not run.
        other_splits: Over other splits of the same kind, if there are several.
    """

    description: str
    paper: float
    ours: Interval | None
    other_splits: Interval | None


@dataclass(frozen=True)
class Finding:
    """One of the paper's conclusions, and whether it holds of the means over all capacities."""

    claim: str
    holds: bool


#: Each is a measure of a method at a capacity, or over all, less perhaps that of another method.
_FIGURES: dict[str, list[tuple[str, float, str, str, int | None, str | None]]] = {
    "PAMAP2": [
        ("no learning, capacity 100", 0.618, "no_learning", "fifo", 100, None),
        ("no learning, capacity 8,000", 0.769, "no_learning", "fifo", 8000, None),
        ("replay of fifo, capacity 100", 0.11, _REPLAY, "fifo", 100, None),
        ("replay of ss6 less fifo's, capacity 100", 0.56, _REPLAY, "ss6", 100, "fifo"),
        ("replay of ss6 less fifo's", 0.1465, _REPLAY, "ss6", None, "fifo"),
    ],
    "WISDM": [
        ("replay of fifo, capacity 100", 0.40, _REPLAY, "fifo", 100, None),
        ("replay of ss1 less fifo's", 0.03, _REPLAY, "ss1", None, "fifo"),
    ],
}


def figures(dataset: str, runs: Sequence[Run], other_splits: Sequence[Run]) -> list[Figure]:
    return [
        Figure(
            description,
            paper,
            *(interval_of(own, measure, method, capacity, less) for own in (runs, other_splits)),
        )
        for description, paper, measure, method, capacity, less in _FIGURES[dataset]
    ]


def findings(dataset: str, runs: Sequence[Run]) -> list[Finding]:
    def mean(measure: str, method: str) -> float:
        return mean_of(runs, measure, method, None) or 0.0

    def lead(measure: str, ahead: Sequence[str], among: Sequence[str]) -> bool:
        """Whether each of those is above all the rest of these."""
        value = partial(mean, measure)
        return min(map(value, ahead)) > max(value(m) for m in among if m not in ahead)

    claims = (_on_pamap2 if dataset == "PAMAP2" else _on_wisdm)(mean, lead)
    return [Finding(*each) for each in claims.items()]


_Mean = Callable[[str, str], float]
_Lead = Callable[[str, Sequence[str], Sequence[str]], bool]


def _on_pamap2(mean: _Mean, lead: _Lead) -> dict[str, bool]:
    claims = {
        "Learning raises accuracy": mean(_REPLAY, "ss6") > mean("no_learning", "ss6"),
        "ss7 and ss8 trail the other schemes while learning": lead(
            _LEARNING, _SCHEMES[:6], _SCHEMES
        ),
        "Every scheme replays better than fifo": lead(_REPLAY, _SCHEMES, ["fifo"]),
        "ss6 replays best of the eight schemes": lead(_REPLAY, ["ss6"], _SCHEMES),
        "fifo is the best method while learning": mean(_LEARNING, "fifo")
        >= max(mean(_LEARNING, method) for method in _METHODS),
        "ss6 replays better than fifo, PAW and ADWIN": lead(_REPLAY, ["ss6"], _METHODS[:3]),
        "ss6 improves LSH's replay": lead(_REPLAY, ["ss6+lsh"], ["fifo+lsh"]),
        "ss2 and ss6 survive a repeated activity better than PAW": lead(
            "repeated_100", ["ss2", "ss6"], ["paw"]
        ),
        "LSH is the fastest method": lead("learning_us", _METHODS[:4], _METHODS),
        "ss6 is the slowest method": lead("learning_us", ["ss6"], _METHODS),
    }
    if mean("joules", "ss6"):
        claims["ADWIN takes the most energy"] = lead("joules", ["paw-adwin"], _METHODS)
        claims["LSH takes the least energy"] = lead("joules", _METHODS[:4], _METHODS)
    return claims


def _on_wisdm(_: _Mean, lead: _Lead) -> dict[str, bool]:
    return {
        "ss7 and ss8 trail the other schemes while learning": lead(
            _LEARNING, _SCHEMES[:6], _SCHEMES
        ),
        "ss7 and ss8 trail them in the replay": lead(_REPLAY, _SCHEMES[:6], _SCHEMES),
        "ss1, ss5 and ss6 replay best of the eight": lead(_REPLAY, ["ss1", "ss5", "ss6"], _SCHEMES),
        "ADWIN is the best method while learning": lead(_LEARNING, ["paw-adwin"], _METHODS),
        "LSH is the least accurate while learning": lead(_LEARNING, _METHODS[:4], _METHODS),
        "PAW and ss6 are the methods that replay best": lead(_REPLAY, ["paw", "ss6"], _METHODS),
    }
