"""The experiments of Ferreira, Cardoso and Mendes-Moreira (2020) on what a full store replaces."""

import csv
import io
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, fields, replace
from functools import reduce
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np

from harcore import _core
from harcore._base.arguments import among, one_of, whole_number
from harcore._base.files import PathLike, write_atomically
from harcore.classifiers.knn.store import with_settings
from harcore.data.recordings import Recordings
from harcore.data.table import Table
from harcore.data.windows import Indices
from harcore.device.energy import BOARDS
from harcore.evaluation.splits import HELD_OUT_SHARE, Split, new_wearer_splits, with_personalising
from harcore.features.front_end import feature_set
from harcore.pipeline.model import Model
from harcore.pipeline.precision import FLOAT32
from harcore.reproduce.substitution_runs import (
    METHODS,
    PAPER_KNN,
    REPEATING,
    Run,
    mean_of,
    run_stream,
)
from harcore.training.feature_matrix import FeatureMatrix
from harcore.training.recipe import Recipe

PROTOCOLS = ("subject", "paper")

#: About the length of the paper's stream, and of the activity that it repeats.
_STREAM_WINDOWS, _REPEATED_WINDOWS = 1000, 100
_EMULATED_WINDOWS = 4


@dataclass(frozen=True, repr=False)
class Substitution:
    """What `substitution` found.

    Attributes:
        runs: One for each method, capacity and seed.
        held_out: Whose windows were streamed, in words.
        repeated: The activity that was learned again and again.
    """

    runs: tuple[Run, ...]
    held_out: str
    repeated: Any

    @property
    def capacities(self) -> list[int]:
        """The capacities that were run, smallest first."""
        return sorted({run.capacity for run in self.runs})

    def mean(self, measure: str, method: str, capacity: int | None = None) -> float | None:
        """Averages one measure over the seeds.

        Args:
            measure: A field of `Run`, such as "replay".
            method: A scheme, such as "ss6", or "fifo+lsh" or "ss6+lsh".
            capacity: One of `capacities`. By default the mean is over all of them too.

        Returns:
            The mean, or None if no such run took that measure.
        """
        return mean_of(self.runs, measure, method, capacity)

    def save(self, folder: PathLike) -> list[Path]:
        """Writes substitution.csv, with a row for each run, and the plots as PNG files.

        Args:
            folder: Where to write. It is made if need be, and files of those names are replaced.

        Returns:
            The paths of the files.

        Raises:
            OSError: If one cannot be written.
        """
        from harcore.reproduce.substitution_plot import draw_substitution

        text = io.StringIO()
        table = csv.DictWriter(text, [field.name for field in fields(Run)])
        table.writeheader()
        table.writerows(map(asdict, self.runs))
        files = {Path(folder, "substitution.csv"): text.getvalue().encode()}
        for name, figure in draw_substitution(self.runs, self.repeated):
            figure.savefig(image := io.BytesIO(), format="png")
            files[Path(folder, f"{name}.png")] = image.getvalue()
        Path(folder).mkdir(parents=True, exist_ok=True)
        for path, content in files.items():
            write_atomically(path, content)
        return list(files)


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
        data: Labelled recordings, or a table of features.
        window: As for `harcore.train`.
        step: As for `harcore.train`.
        features: The feature set, for recordings.
        protocol: "subject" streams people whom the store has not met. "paper" streams a random 30%
            of the windows in their order, as the paper does for WISDM, so the store knows them all.
        subjects: Whom to hold out. By default, those with most windows, up to about 1,000 windows.
        capacities: By default 100, 200, 500 and each thousand until everything fits, up to 8,000.
        seeds: How many draws of the prototypes. Each is nested: a larger store adds to a smaller.
        target: A processor on which to emulate the first seed's stores, for an estimate of energy.
        progress: Called with the runs done and their total.

    Returns:
        Every run's measures.

    Raises:
        ValueError: If an argument is invalid, or the data is too little to hold any out.

    Examples:
        >>> import harcore
        >>> result = substitution(harcore.datasets.load_watch(), capacities=[100], seeds=1)
        >>> result.mean("replay", "ss6") > result.mean("replay", "fifo")
        True
    """
    whole_number("seeds", seeds, 1, 10_000)
    if target is not None:
        one_of("target", target, BOARDS)
    if window is None and isinstance(data, Recordings):
        window = min(feature_set(getattr(features, "name", features)).window, max(map(len, data)))
    matrix = FeatureMatrix.of(data, window, step, features, 1, covered=True)
    by_subject = one_of("protocol", protocol, PROTOCOLS) == "subject"
    if subjects is not None and not by_subject:
        raise ValueError('subjects are held out only under protocol="subject".')
    split = _new_wearers(matrix, subjects) if by_subject else _random_share(len(matrix.y))
    stream = np.union1d(split.personalise, split.test)
    if capacities is None:
        capacities = _usual_capacities(len(split.train) + len(stream))
    sizes = sorted({whole_number("A capacity", c, 1, _core.MAX_CAPACITY) for c in capacities})

    labels, counts = np.unique(matrix.y[stream], return_counts=True)
    commonest = labels.tolist()[counts.argmax()]
    repeated = stream[matrix.y[stream] == commonest][:_REPEATED_WINDOWS]
    runs = []
    for seed, capacity in product(range(seeds), sizes):
        recipe = Recipe(replace(PAPER_KNN, capacity=capacity), FLOAT32, seed, None)
        start = recipe.fit(matrix, split.train)
        for method, settings in METHODS.items():
            model = with_settings(start, replace(settings, capacity=capacity), seed)
            joules = _joules(model, matrix, stream, target) if target and seed == 0 else None
            measures = run_stream(model, matrix, split, repeated if method in REPEATING else None)
            runs.append(Run(method, capacity, seed, joules=joules, **measures))
        if progress is not None:
            progress(len(runs), seeds * len(sizes) * len(METHODS))
    return Substitution(tuple(runs), split.name, commonest)


def _joules(model: Model, matrix: FeatureMatrix, stream: Indices, target: str) -> float:
    from harcore.device.profiling import profile

    rows = stream[:: len(stream) // _EMULATED_WINDOWS + 1]
    spare = len(np.union1d(model.classes_, matrix.y[rows]))
    cost = profile(model, matrix.X[rows], target, labels=matrix.y[rows], max_classes=spare)
    assert cost.energy is not None
    return cost.energy.joules_per_window


def _usual_capacities(windows: int) -> list[int]:
    sizes = [100, 200, 500, *range(1000, 8001, 1000)]
    return sizes[: 1 + sum(size < windows for size in sizes)]


def _new_wearers(matrix: FeatureMatrix, subjects: Sequence[Any] | None) -> Split:
    """Several of `evaluate`'s splits joined into one, so that the stream is long enough."""
    index = matrix.index
    splits = [with_personalising(index, s) for s in new_wearer_splits(index, len(matrix.y))]
    held_out = splits[0].held_out
    if subjects is not None:
        known = np.array([split.name for split in splits]) if held_out == "subject" else None
        wanted = among("subject", subjects, known)
        chosen = [split for split in splits if split.name in wanted]
    else:
        ranked = sorted(splits, key=lambda split: -len(split.personalise) - len(split.test))
        totals = np.cumsum([len(split.personalise) + len(split.test) for split in ranked])
        enough = min(_STREAM_WINDOWS, HELD_OUT_SHARE * totals[-1])
        chosen = ranked[: min(1 + int(np.sum(totals < enough)), max(len(ranked) - 1, 1))]
    train = reduce(np.intersect1d, (split.train for split in chosen))
    earlier = np.sort(np.concatenate([split.personalise for split in chosen]))
    later = np.sort(np.concatenate([split.test for split in chosen]))
    if len(train) == 0 or len(later) == 0:
        raise ValueError("Too little data: nothing is left to train on, or nothing to hold out.")
    # Between two blocks of one recording, a window may overlap the other block's.
    earlier = matrix.index.clear_of(earlier, later)
    names = ", ".join(str(name) for name in sorted(split.name for split in chosen))
    return Split(train, later, held_out, f"{held_out} {names}", earlier)


def _random_share(count: int) -> Split:
    """The paper's split. The stream is all learned, so no later part is left to test."""
    shuffled = np.random.default_rng(0).permutation(count)
    stream, train = map(np.sort, np.split(shuffled, [max(round(HELD_OUT_SHARE * count), 1)]))
    return Split(train, stream[:0], "window", "a random 30% of everyone's windows", stream)
