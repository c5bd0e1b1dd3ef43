"""The settings of a bounded kNN as users name them, and their specs."""

from dataclasses import dataclass
from numbers import Real
from typing import Any

from harcore import _core
from harcore._base.arguments import one_of, whole_number
from harcore._core import Admission, Eviction, Metric, NumberType, TieRule, Weights
from harcore.pipeline.model_spec import ModelSpec
from harcore.pipeline.stages.guarded import FactorySpec
from harcore.pipeline.stages.knn import KnnSpec, LshSpec

#: A scheme is two choices: when a full store takes a row, and which row gives way.
SCHEMES = {
    "fifo": (Admission.ALWAYS, Eviction.OLDEST),
    "ss1": (Admission.ALWAYS, Eviction.RANDOM_OF_CLASS),
    "ss2": (Admission.ALWAYS, Eviction.OLDEST_OF_CLASS),
    "ss3": (Admission.IF_WRONG, Eviction.RANDOM_OF_CLASS),
    "ss4": (Admission.IF_WRONG, Eviction.OLDEST_OF_CLASS),
    "ss5": (Admission.IF_WRONG_OR_COIN, Eviction.RANDOM_OF_CLASS),
    "ss6": (Admission.IF_WRONG_OR_COIN, Eviction.OLDEST_OF_CLASS),
    "ss7": (Admission.IF_WRONG, Eviction.NEAREST),
    "ss8": (Admission.IF_WRONG_OR_COIN, Eviction.NEAREST),
    "paw": (Admission.ALWAYS, Eviction.BY_CHANCE),
    "paw-adwin": (Admission.ALWAYS_WITH_ADWIN, Eviction.BY_CHANCE),
    "adaptive": (Admission.UNLESS_MERGED, Eviction.FAIR_SHARE),
    "sam": (Admission.SELF_ADJUSTING, Eviction.OLDEST),
}
#: This scheme has stores and rules of its own, in place of those choices.
GUARDED = "guarded"
METRICS = {"euclidean": Metric.EUCLIDEAN, "manhattan": Metric.MANHATTAN}
WEIGHTS = {
    "uniform": Weights.UNIFORM,
    "distance": Weights.DISTANCE,
    "personal": Weights.PERSONAL,
    "steep": Weights.STEEP,
}


@dataclass(frozen=True)
class LSH:
    """An approximate index for a kNN: only rows that share a key with the query are ranked.

    Args:
        tables: A row is a candidate if it shares the query's key in any of these.
        projections: Random projections in each key.
        width: The length of a cell along each. The defaults are those of Ferreira, Cardoso and
            Mendes-Moreira (2020), and make nearly every row of a scaled store a candidate.
        recall: Chooses `projections` and `width` from the stored rows, to find about this share
            of a new wearer's true neighbours.

    Raises:
        ValueError: A setting is out of range, or `recall` is given with those that it chooses.
    """

    tables: int = 20
    projections: int = 1
    width: float = 10.0
    recall: float | None = None

    def __post_init__(self) -> None:
        whole_number("tables", self.tables, 1, _core.MAX_TABLES)
        whole_number("projections", self.projections, 1, _core.MAX_PROJECTIONS)
        if not (isinstance(self.width, Real) and 1e-30 <= self.width <= 1e30):
            raise ValueError(f"width must be a positive number, not {self.width!r}.")
        if self.recall is None:
            return
        if not (isinstance(self.recall, Real) and 0 < self.recall < 1):
            raise ValueError(f"recall must be between 0 and 1, not {self.recall!r}.")
        if (self.projections, self.width) != (LSH.projections, LSH.width):
            raise ValueError("recall chooses projections and width: leave those out.")


@dataclass(frozen=True)
class KnnSettings:
    """What a model records of its kNN.

    Attributes:
        capacity: The most rows that it ever stores.
        k: Neighbours that vote.
        scheme: How it learns.
        metric: "euclidean" or "manhattan".
        weights: How the votes count: "uniform", "distance", "personal" or "steep".
        index: None for an exact search, or an `LSH`.
    """

    capacity: int = 500
    k: int = 5
    scheme: str = "adaptive"
    metric: str = "euclidean"
    weights: str = "personal"
    index: LSH | None = None

    def __post_init__(self) -> None:
        whole_number("capacity", self.capacity, 1, _core.MAX_CAPACITY)
        whole_number("k", self.k, 1, _core.MAX_NEIGHBOURS)
        one_of("scheme", self.scheme, (GUARDED, *SCHEMES))
        one_of("metric", self.metric, METRICS)
        one_of("weights", self.weights, WEIGHTS)
        if not isinstance(self.index, LSH | None):
            raise ValueError(f"index must be None or a harcore.LSH, not {self.index!r}.")
        if self.scheme == GUARDED and self.index is not None:
            raise ValueError('The guarded scheme has no index. Use scheme="adaptive".')
        if self.scheme == "sam" and (self.metric != "euclidean" or self.index is not None):
            raise ValueError(
                'scheme="sam" searches exactly, by Euclidean distance. Leave out the metric and '
                "the index."
            )


def knn_spec(
    settings: KnnSettings,
    features: int,
    number_type: NumberType = NumberType.FLOAT32,
    tie_rule: TieRule = TieRule.NEAREST_NEIGHBOUR,
) -> KnnSpec:
    whole_number("The number of features", features, 1, _core.MAX_FEATURES)
    tables = settings.index.tables if settings.index else 0
    most = _core.MAX_STORED_VALUES // max(features, 4 * tables)
    if settings.capacity > most:
        raise ValueError(
            f"A capacity of {settings.capacity:,} is too large for {features:,} features: "
            f"the limit is {most:,} rows, which take 4 GB."
        )
    vote = settings.k, METRICS[settings.metric], WEIGHTS[settings.weights], tie_rule
    scheme = SCHEMES.get(settings.scheme, SCHEMES["adaptive"])
    return KnnSpec(number_type, features, settings.capacity, *vote, *scheme)


def settings_of(spec: ModelSpec) -> KnnSettings:
    def name_in(table: dict[str, Any], value: object) -> str:
        return {own: name for name, own in table.items()}[value]

    knn, lsh = spec[KnnSpec], spec.get(LshSpec)
    scheme = GUARDED if FactorySpec in spec else name_in(SCHEMES, (knn.admission, knn.eviction))
    vote = name_in(METRICS, knn.metric), name_in(WEIGHTS, knn.weights)
    # Through text, so that a width of 0.1 does not come back as 0.10000000149.
    index = None if lsh is None else LSH(lsh.tables, lsh.projections, float(str(lsh.width)))
    return KnnSettings(knn.capacity, knn.k, scheme, *vote, index)
