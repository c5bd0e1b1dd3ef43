"""Which families compete, at which sizes, and what each may tune."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

from sklearn.ensemble import RandomForestClassifier
from sklearn.feature_selection import SelectKBest
from sklearn.impute import SimpleImputer
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC, LinearSVC

from harcore.classifiers.knn.store import KnnRecipe
from harcore.comparison.candidates import Candidate, Compiled, Neural, Trained
from harcore.comparison.choices import NETWORKS
from harcore.comparison.elimination import elimination_order
from harcore.deep.estimators import CNN, LSTM, DeepLSTM, WindowClassifier
from harcore.evaluation.grids import GRIDS
from harcore.evaluation.tuning import Grid
from harcore.training.feature_matrix import FeatureMatrix

_CAPACITIES = (50, 200, 1000)
_LINEAR_FEATURES = (16, 64, 256)
#: Windows to fit and features. An RBF model's size and its fitting time grow with the windows.
_RBF_SIZES = ((400, 16), (1500, 48), (6000, 128))
#: Trees, and the most leaves on each.
_FOREST_SIZES = ((9, 32), (27, 128), (81, 1024))
#: Windows to fit a linear model or a forest to. More cost time and teach models this small little.
_MOST_ROWS = 50_000


@dataclass(frozen=True)
class Lineup:
    families: tuple[str, ...]
    estimators: Mapping[str, Any]
    precisions: tuple[str, ...]
    tuning: str
    epochs: int
    trials: int
    seed: int

    @property
    def has_networks(self) -> bool:
        own = any(isinstance(e, WindowClassifier) for e in self.estimators.values())
        return own or any(family in NETWORKS for family in self.families)

    def on_features(self, matrix: FeatureMatrix) -> list[Candidate]:
        makers = {
            "knn": self._neighbours,
            "linear-svm": self._linear,
            "rbf-svm": self._rbf,
            "forest": self._forests,
        }
        candidates = [c for name in self.families if name in makers for c in makers[name](matrix)]
        return candidates + [
            Trained(**self._named(name, None, type(estimator).__name__), classifier=estimator)
            for name, estimator in self.estimators.items()
            if not isinstance(estimator, WindowClassifier)
        ]

    def on_windows(self) -> list[Candidate]:
        sizes: list[tuple[int, WindowClassifier, str]] = [
            (16, CNN((16, 32), dense_units=32), "16 and 32 filters"),
            (64, CNN(), "64 and 128 filters"),
            (32, LSTM((32, 32), dense_units=32), "2 layers of 32 units"),
            (128, LSTM(), "2 layers of 128 units"),
            (32, DeepLSTM(32, dense_units=32), "3 layers of 32 units"),
            (64, DeepLSTM(), "3 layers of 64 units"),
        ]
        networks = [
            (
                self._named(network.family, size, description),
                network.set_params(epochs=self.epochs, random_state=self.seed),
            )
            for size, network, description in sizes
            if network.family in self.families
        ]
        networks += [
            (self._named(name, None, type(network).__name__), network)
            for name, network in self.estimators.items()
            if isinstance(network, WindowClassifier)
        ]
        return [
            Neural(
                **named,
                classifier=network,
                trials=self.trials,
                grid=_without(GRIDS[network.family], "filters", "units", "dense_units")
                if self.trials
                else {},
            )
            for named, network in networks
        ]

    def _neighbours(self, matrix: FeatureMatrix) -> Iterator[Candidate]:
        paper, default = GRIDS["knn"], KnnRecipe()
        thorough = {
            "k": [default.k, *paper["n_neighbors"]],
            "weights": [default.weights, *paper["weights"]],
            "metric": ["euclidean", "manhattan"],
        }
        for capacity in _CAPACITIES:
            grid = dict(self._grid({"k": [default.k, 1, 3, 9]}, thorough))
            if grid:
                grid["k"] = [k for k in grid["k"] if k < capacity]
            yield Trained(
                **self._named("knn", capacity, f"{capacity:,} stored rows; keeps learning"),
                classifier=replace(default, capacity=capacity),
                grid=grid,
            )

    def _linear(self, matrix: FeatureMatrix) -> Iterator[Candidate]:
        total = matrix.X.shape[1]
        # One score for each class, where libsvm has one for each pair, and far quicker to fit.
        svm = LinearSVC(C=0.1, dual=False, class_weight="balanced", random_state=self.seed)
        grid = self._grid({"C": [0.01, 0.1, 1.0]}, GRIDS["linear-svm"])
        for count in (*(count for count in _LINEAR_FEATURES if count < total), total):
            named = self._named("linear-svm", count, f"{count:,} of {total:,} features")
            yield _compiled(named, matrix, svm, grid, count, _MOST_ROWS)

    def _rbf(self, matrix: FeatureMatrix) -> Iterator[Candidate]:
        total, rows = matrix.X.shape[1], len(matrix.y)
        seen = set()
        for most, wanted in _RBF_SIZES:
            count = min(wanted, total)
            if (count, min(most, rows)) in seen:
                continue
            seen.add((count, min(most, rows)))
            quick = {"C": [2.0, 16.0], "gamma": [0.25 / count, 1 / count]}
            svm = SVC(C=2.0, gamma=1 / count, class_weight="balanced")
            named = self._named("rbf-svm", most, f"{count:,} of {total:,} features")
            yield _compiled(named, matrix, svm, self._grid(quick, GRIDS["rbf-svm"]), count, most)

    def _forests(self, matrix: FeatureMatrix) -> Iterator[Candidate]:
        grid = self._grid({}, _without(GRIDS["forest"], "n_estimators", "max_depth"))
        for trees, leaves in _FOREST_SIZES:
            forest = RandomForestClassifier(
                trees, max_leaf_nodes=leaves, class_weight="balanced", random_state=self.seed
            )
            named = self._named("forest", trees, f"{trees} trees of at most {leaves:,} leaves")
            yield _compiled(named, matrix, forest, grid, None, _MOST_ROWS)

    def _grid(self, quick: Grid, thorough: Grid) -> Grid:
        grids: dict[str, Grid] = {"none": {}, "quick": quick, "thorough": thorough}
        return grids[self.tuning]

    def _named(self, family: str, size: int | None, description: str) -> dict[str, Any]:
        return {
            "name": family if size is None else f"{family}-{size}",
            "family": family,
            "description": description,
            # The integer models' agreement is with float32, so that is always fitted.
            "precisions": tuple(dict.fromkeys(("float32", *self.precisions))),
            "seed": self.seed,
            "validations": 3 if self.tuning == "thorough" else 1,
        }


def _compiled(
    named: dict[str, Any],
    matrix: FeatureMatrix,
    classifier: Any,
    grid: Grid,
    count: int | None,
    most_rows: int,
) -> Compiled:
    """With a `count`, features are standardised and that many are selected."""
    steps = [("impute", SimpleImputer(keep_empty_features=True))] if matrix.has_missing else []
    if count is not None:
        steps.append(("scale", StandardScaler()))
        if count < matrix.X.shape[1]:
            steps.append(("select", SelectKBest(elimination_order, k=count)))
    if most_rows < len(matrix.y):
        named["description"] += f", fitted to {most_rows:,} windows"
    return Compiled(
        **named,
        classifier=Pipeline([*steps, ("classifier", classifier)]),
        grid={f"classifier__{name}": values for name, values in grid.items()},
        most_rows=most_rows,
    )


def _without(grid: Grid, *sizes: str) -> Grid:
    return {name: values for name, values in grid.items() if name not in sizes}
