"""Lists the models that a comparison tries: each family at its sizes, and the user's estimators."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from harcore.classifiers.family import FAMILIES, Grid, Size, family
from harcore.comparison.fitting import Candidate, configured
from harcore.deep.estimators import CNN, LSTM, DeepLSTM, WindowClassifier
from harcore.evaluation.grids import GRIDS
from harcore.training.feature_matrix import FeatureMatrix

#: A candidate's size is part of what it is, so tuning leaves these alone.
_SIZE_PARAMETERS = ("n_estimators", "max_depth", "filters", "units", "dense_units")

#: Each network at a small size, and at its paper's.
_NETWORKS = (
    (16, "16 and 32 filters", CNN((16, 32), dense_units=32)),
    (64, "64 and 128 filters", CNN()),
    (32, "2 layers of 32 units", LSTM((32, 32), dense_units=32)),
    (128, "2 layers of 128 units", LSTM()),
    (32, "3 layers of 32 units", DeepLSTM(32, dense_units=32)),
    (64, "3 layers of 64 units", DeepLSTM()),
)


def feature_candidates(
    families: Iterable[str], estimators: Mapping[str, Any], matrix: FeatureMatrix, tuning: str
) -> Iterator[Candidate]:
    """Those of these families and estimators that take rows of features."""
    rows, features = matrix.X.shape
    for name in (name for name in families if name in FAMILIES):
        for size in family(name).sizes(rows, features):
            thinning = f", fitted to {size.most_rows:,} windows" if size.most_rows < rows else ""
            grids = {"none": {}, "quick": size.grid, "thorough": _thorough_grid(name, size)}
            yield Candidate(
                f"{name}-{size.number}",
                name,
                size.description + thinning,
                configured(family(name).preset(), size.settings),
                grids[tuning],
                size.features if size.features != features else None,
                size.most_rows,
            )
    for name, estimator in estimators.items():
        if not isinstance(estimator, WindowClassifier):
            yield Candidate(name, name, type(estimator).__name__, estimator)


def network_candidates(
    families: Iterable[str], estimators: Mapping[str, Any], tune: bool, epochs: int, seed: int
) -> Iterator[Candidate]:
    """Those of these families and estimators that take raw windows."""
    for size, description, preset in _NETWORKS:
        if (name := preset.family) in families:
            network = configured(preset, {"epochs": epochs, "random_state": seed})
            grid = _published_grid(name) if tune else {}
            yield Candidate(f"{name}-{size}", name, description, network, grid)
    for name, network in estimators.items():
        if isinstance(network, WindowClassifier):
            grid = _published_grid(network.family) if tune else {}
            yield Candidate(name, name, type(network).__name__, network, grid)


def _thorough_grid(name: str, size: Size) -> Grid:
    """The published grid or, for a family that has none, the quick one."""
    if name != "knn":
        return _published_grid(name) or size.grid
    # The kNN's is in scikit-learn's terms, and lacks the defaults, for which None stands.
    return {
        "k": [None, *(k for k in GRIDS["knn"]["n_neighbors"] if k < size.number)],
        "weights": [None, *GRIDS["knn"]["weights"]],
        "metric": ["euclidean", "manhattan"],
    }


def _published_grid(name: str) -> Grid:
    return {
        key: values for key, values in GRIDS.get(name, {}).items() if key not in _SIZE_PARAMETERS
    }
