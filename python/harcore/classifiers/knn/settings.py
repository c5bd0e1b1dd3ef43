"""What defines a bounded kNN."""

from dataclasses import dataclass, field

from harcore import _core
from harcore._base.arguments import one_of, whole_number
from harcore._core import Admission, Eviction, Metric, Weights
from harcore.classifiers.knn.lsh import LSH
from harcore.features.projection import DEFAULT_COMPONENTS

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
}
METRICS = {"euclidean": Metric.EUCLIDEAN, "manhattan": Metric.MANHATTAN}
WEIGHTS = {"uniform": Weights.UNIFORM, "distance": Weights.DISTANCE, "personal": Weights.PERSONAL}
PROTOTYPES = ("sample", "cluster")


@dataclass(frozen=True)
class KnnSettings:
    """Settings that are known to be valid. The defaults are those of `train`.

    The last two say how a store is first filled, and a model does not record them.

    Attributes:
        projection: The dimensions to project to; 0 only scales each feature to [0, 1].
    """

    capacity: int = 500
    k: int = 5
    scheme: str = "adaptive"
    metric: str = "euclidean"
    weights: str = "personal"
    index: LSH | None = None
    prototypes: str = field(default="cluster", compare=False, repr=False)
    projection: int = field(default=DEFAULT_COMPONENTS, compare=False, repr=False)

    def __post_init__(self) -> None:
        whole_number("capacity", self.capacity, 1, _core.MAX_CAPACITY)
        whole_number("k", self.k, 1, _core.MAX_NEIGHBOURS)
        one_of("scheme", self.scheme, SCHEMES)
        one_of("metric", self.metric, METRICS)
        one_of("weights", self.weights, WEIGHTS)
        one_of("prototypes", self.prototypes, PROTOTYPES)
        whole_number("projection", self.projection, 0, _core.MAX_FEATURES)
        if not isinstance(self.index, LSH | None):
            raise ValueError(f"index must be None or a harcore.LSH, not {self.index!r}.")

    def check_fits(self, features: int) -> None:
        whole_number("The number of features", features, 1, _core.MAX_FEATURES)
        most = _core.MAX_STORED_VALUES // max(features, 4 * self.index.tables if self.index else 0)
        if self.capacity > most:
            raise ValueError(
                f"A capacity of {self.capacity:,} is too large for {features:,} features: "
                f"the limit is {most:,} rows, which take 4 GB."
            )
