"""The experiments of Ferreira, Cardoso and Mendes-Moreira (2020) on what a full store replaces."""

import csv
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict, dataclass, fields, replace
from pathlib import Path
from statistics import fmean
from typing import Any

import numpy as np

from harcore import _core
from harcore._base.arguments import among, one_of, whole_number
from harcore._base.files import PathLike
from harcore.classifiers.knn.lsh import LSH
from harcore.classifiers.knn.settings import SCHEMES, KnnSettings
from harcore.data.recordings import Recordings
from harcore.data.table import Table
from harcore.data.windows import Indices
from harcore.device.energy import BOARDS
from harcore.evaluation.splits import make_splits
from harcore.pipeline.model import Model
from harcore.pipeline.sections import FLOAT32
from harcore.training.feature_matrix import FeatureMatrix
from harcore.training.recipe import Recipe

_PAPERS = KnnSettings(k=3, weights="uniform", prototypes="sample", projection=0)
METHODS = {
    **{scheme: replace(_PAPERS, scheme=scheme) for scheme in SCHEMES},
    "fifo+lsh": replace(_PAPERS, scheme="fifo", index=LSH()),
    "ss6+lsh": replace(_PAPERS, scheme="ss6", index=LSH()),
}
#: The methods that also learn one activity again and again.
REPEATING = ("ss2", "ss6", "paw", "adaptive")
PROTOCOLS = ("subject", "paper")

#: About the length of the paper's stream, and of the activity that it repeats.
_STREAM_WINDOWS, _REPEATED_WINDOWS = 1000, 100
_HELD_OUT_SHARE = 0.3
_EMULATED_WINDOWS = 4


@dataclass(frozen=True)
class Trial:
    """One method at one capacity with one seed. Accuracies are on the held-out stream.

    Attributes:
        no_learning: Before it learns any of the stream.
        test_then_train: Predicting each window and then learning it.
        replay: On the same windows afterwards.
        repeated_10, repeated_100: The same after one activity was then learned that many times.
        later: On the later part of the stream, after learning only the earlier part.
        recall, searched: With an index, the share of true neighbours found and of rows ranked.
        learning_us, predicting_us: Microseconds a window, for test-then-train and for the replay.
        joules: For a window of test-then-train on a target, estimated.
    """

    method: str
    capacity: int
    seed: int
    no_learning: float
    test_then_train: float
    replay: float
    repeated_10: float | None
    repeated_100: float | None
    later: float | None
    recall: float | None
    searched: float | None
    learning_us: float
    predicting_us: float
    joules: float | None = None


@dataclass(frozen=True, repr=False)
class Substitution:
    """Every trial, with what was held out and which activity was repeated."""

    trials: tuple[Trial, ...]
    held_out: str
    repeated: Any

    @property
    def capacities(self) -> list[int]:
        return sorted({trial.capacity for trial in self.trials})

    def mean(self, measure: str, method: str, capacity: int | None = None) -> float | None:
        """Over the seeds and, unless one is given, the capacities. None if it was not measured."""
        own = (t for t in self.trials if t.method == method and capacity in (None, t.capacity))
        values = [value for trial in own if (value := getattr(trial, measure)) is not None]
        return fmean(values) if values else None

    def save(self, folder: PathLike) -> list[Path]:
        """Writes substitution.csv and the plots, and returns their paths."""
        from harcore.reproduce.substitution_plot import draw_substitution

        Path(folder).mkdir(parents=True, exist_ok=True)
        paths = [Path(folder) / "substitution.csv"]
        with paths[0].open("w", newline="") as file:
            table = csv.DictWriter(file, [field.name for field in fields(Trial)])
            table.writeheader()
            table.writerows(map(asdict, self.trials))
        for name, figure in draw_substitution(self):
            paths.append(Path(folder) / f"{name}.png")
            figure.savefig(paths[-1])
        return paths


@dataclass(frozen=True)
class _Parts:
    description: str
    train: Indices
    stream: Indices
    earlier: Indices
    later: Indices


def substitution(
    data: Recordings | Table,
    window: int | None = None,
    step: int | None = None,
    *,
    features: Any = "basic",
    protocol: str = "subject",
    subjects: Sequence[Any] | None = None,
    capacities: Sequence[int] | None = None,
    seeds: int = 10,
    target: str | None = None,
    progress: Callable[[int, int], object] | None = None,
) -> Substitution:
    """Runs every method at every capacity, on min-max scaled features with k = 3.

    Args:
        protocol: "subject" streams people whom the store has not met. "paper" streams a random 30%
            of the windows in their order, as the paper does for WISDM, so the store knows them all.
        subjects: Whom to hold out. By default, those with most windows, up to about 1,000 windows.
        capacities: By default 100, 200, 500 and each thousand until everything fits, up to 8,000.
        seeds: How many draws of the prototypes. Each is nested: a larger store adds to a smaller.
        target: A processor on which to emulate the first seed's stores, for an estimate of energy.
        progress: Called with the trials done and their total.
    """
    whole_number("seeds", seeds, 1, 10_000)
    if target is not None:
        one_of("target", target, BOARDS)
    matrix = FeatureMatrix.of(data, window, step, features, 1)
    by_subject = one_of("protocol", protocol, PROTOCOLS) == "subject"
    if subjects is not None and not by_subject:
        raise ValueError('subjects are held out only under protocol="subject".')
    parts = _unmet_wearers(matrix, subjects) if by_subject else _random_share(len(matrix.y))
    if capacities is None:
        capacities = _usual_capacities(len(parts.train) + len(parts.stream))
    sizes = sorted({whole_number("A capacity", c, 1, _core.MAX_CAPACITY) for c in capacities})

    labels, counts = np.unique(matrix.y[parts.stream], return_counts=True)
    repeated = labels.tolist()[counts.argmax()]
    again = parts.stream[matrix.y[parts.stream] == repeated][:_REPEATED_WINDOWS]
    trials = []
    for seed in range(seeds):
        for capacity in sizes:
            recipe = Recipe(replace(_PAPERS, capacity=capacity), FLOAT32, seed, None)
            start = recipe.fit(matrix, parts.train)
            for method, settings in METHODS.items():
                model = start.with_settings(replace(settings, capacity=capacity), seed)
                repeats = again if method in REPEATING else None
                joules = _joules(model, matrix, parts, target) if target and seed == 0 else None
                measures = _run(model, matrix, parts, repeats)
                trials.append(replace(Trial(method, capacity, seed, *measures), joules=joules))
            if progress is not None:
                progress(len(trials), seeds * len(sizes) * len(METHODS))
    return Substitution(tuple(trials), parts.description, repeated)


def _run(
    model: Model, matrix: FeatureMatrix, parts: _Parts, again: Indices | None
) -> Iterator[Any]:
    """The measures of a `Trial`, in order."""
    X, y = matrix.X, matrix.y
    stream, truth = X[parts.stream], y[parts.stream]

    def timed(call: Callable[..., Any], *arguments: Any) -> tuple[float, float]:
        start = time.perf_counter()
        predicted = call(stream, *arguments)
        return float(np.mean(predicted == truth)), (time.perf_counter() - start) / len(truth) * 1e6

    later = None
    if len(parts.later):
        twin = Model.from_bytes(model.to_bytes())
        twin.learn(X[parts.earlier], y[parts.earlier])
        later = float(np.mean(twin.predict(X[parts.later]) == y[parts.later]))
    assert model.settings is not None
    sample = stream[:: len(stream) // 50 + 1]
    quality = (None, None) if model.settings.index is None else model.index_quality(sample)
    yield timed(model.predict)[0]
    (learning, learning_us), (replay, predicting_us) = (
        timed(model.prequential, truth),
        timed(model.predict),
    )
    yield from (learning, replay)
    for times in (10, 90):
        if again is not None:
            model.learn(np.tile(X[again], (times, 1)), np.tile(y[again], times))
        yield None if again is None else timed(model.predict)[0]
    yield from (later, *quality, learning_us, predicting_us)


def _joules(model: Model, matrix: FeatureMatrix, parts: _Parts, target: str) -> float:
    from harcore.device.profiling import profile

    rows = parts.stream[:: len(parts.stream) // _EMULATED_WINDOWS + 1]
    spare = len(np.union1d(model.classes_, matrix.y[rows]))
    cost = profile(model, matrix.X[rows], target, labels=matrix.y[rows], max_classes=spare)
    assert cost.energy is not None
    return cost.energy.joules_per_window


def _usual_capacities(windows: int) -> list[int]:
    sizes = [100, 200, 500, *range(1000, 8001, 1000)]
    return sizes[: 1 + sum(size < windows for size in sizes)]


def _unmet_wearers(matrix: FeatureMatrix, subjects: Sequence[Any] | None) -> _Parts:
    kind, splits = make_splits(matrix.index)
    if subjects is not None:
        known = np.array([split.name for split in splits]) if kind == "subject" else None
        wanted = among("subject", subjects, known)
        chosen = [split for split in splits if split.name in wanted]
    else:
        ranked = sorted(splits, key=lambda split: -len(split.personalise) - len(split.test))
        totals = np.cumsum([len(split.personalise) + len(split.test) for split in ranked])
        enough = min(_STREAM_WINDOWS, _HELD_OUT_SHARE * totals[-1])
        chosen = ranked[: min(1 + int(np.sum(totals < enough)), max(len(ranked) - 1, 1))]
    train = chosen[0].train
    for split in chosen[1:]:
        train = np.intersect1d(train, split.train)
    earlier = np.sort(np.concatenate([split.personalise for split in chosen]))
    later = np.sort(np.concatenate([split.test for split in chosen]))
    if len(train) == 0 or len(later) == 0:
        raise ValueError("Too little data: nothing is left to train on, or nothing to hold out.")
    # Between two blocks of one recording, a window may overlap the other block's.
    earlier = matrix.index.clear_of(earlier, later)
    names = ", ".join(str(name) for name in sorted(split.name for split in chosen))
    return _Parts(f"{kind} {names}", train, np.union1d(earlier, later), earlier, later)


def _random_share(count: int) -> _Parts:
    shuffled = np.random.default_rng(0).permutation(count)
    stream, train = map(np.sort, np.split(shuffled, [max(round(_HELD_OUT_SHARE * count), 1)]))
    return _Parts("a random 30% of everyone's windows", train, stream, stream[:0], stream[:0])
