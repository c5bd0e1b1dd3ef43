"""The experiments of Ferreira, Cardoso and Mendes-Moreira (2020) on what a full store replaces."""

import csv
import io
from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict, dataclass, fields, replace
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np

from harcore import _core
from harcore._base.arguments import one_of, whole_number
from harcore._base.files import PathLike, write_atomically
from harcore.classifiers.knn.converter import KnnConverter, store_of
from harcore.classifiers.knn.store import with_settings
from harcore.data.recordings import Recordings
from harcore.data.table import Table
from harcore.data.windows import Indices
from harcore.device.energy import BOARDS
from harcore.evaluation.splits import Split
from harcore.features.affine import Affine
from harcore.features.front_end import feature_set
from harcore.pipeline.model import Model
from harcore.pipeline.precision import FLOAT32
from harcore.reproduce import substitution_findings as paper
from harcore.reproduce import substitution_streams as streams
from harcore.reproduce.substitution_runs import (
    METHODS,
    PAPER_KNN,
    REPEATING,
    Interval,
    Run,
    interval_of,
    mean_of,
    run_stream,
)
from harcore.training.conversion import Fitted
from harcore.training.feature_matrix import FeatureMatrix

PROTOCOLS = ("subject", "paper")

#: The activity that the paper repeats, and about how many windows of it there are.
_REPEATED, _REPEATED_WINDOWS = "running", 100
_EMULATED_WINDOWS = 4


@dataclass(frozen=True, repr=False)
class Substitution:
    """What `substitution` found.

    Attributes:
        runs: One for each method, capacity and seed.
        held_out: Whose windows the first seed streamed, in words.
        repeated: The activity that it learned again and again.
        follows: Under the paper's protocol, whose procedure that was: "PAMAP2" or "WISDM".
        other_splits: Under that protocol, runs on other splits of the same kind, with a seed each.
    """

    runs: tuple[Run, ...]
    held_out: str
    repeated: Any
    follows: str | None = None
    other_splits: tuple[Run, ...] = ()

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

    def interval(self, measure: str, method: str, capacity: int | None = None) -> Interval | None:
        """Gives a mean with its 95% interval: over the splits or, if there is one, the seeds.

        Args:
            measure: As for `mean`.
            method: As for `mean`.
            capacity: As for `mean`.

        Returns:
            The mean and half the interval's width, or None if no such run took that measure.
        """
        return interval_of(self.runs, measure, method, capacity)

    @property
    def figures(self) -> list[paper.Figure]:
        """Under the paper's protocol, each figure in its text beside ours."""
        return paper.figures(self.follows, self.runs, self.other_splits) if self.follows else []

    @property
    def findings(self) -> list[paper.Finding]:
        """Under the paper's protocol, each of its conclusions, and whether it holds here."""
        return paper.findings(self.follows, self.runs) if self.follows else []

    def save(self, folder: PathLike) -> list[Path]:
        """Writes substitution.csv, with a row for each run, and each plot as PNG and SVG.

        Any runs on other splits go in other-splits.csv.

        Args:
            folder: Where to write. It is made if need be, and files of those names are replaced.

        Returns:
            The paths of the files.

        Raises:
            OSError: If one cannot be written.
        """
        from harcore.reproduce.substitution_plot import draw_substitution

        tables = {"substitution.csv": self.runs, "other-splits.csv": self.other_splits}
        files = {Path(folder, name): _as_csv(runs) for name, runs in tables.items() if runs}
        for name, figure in draw_substitution(self.runs, self.repeated):
            for kind in ("png", "svg"):
                figure.savefig(image := io.BytesIO(), format=kind)
                files[Path(folder, f"{name}.{kind}")] = image.getvalue()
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
    """Runs every method at every capacity, with k = 3 and no decision stage.

    Args:
        data: Labelled recordings, or a table of features.
        window: As for `harcore.train`.
        step: As for `harcore.train`.
        features: The feature set, for recordings.
        protocol: "subject" streams other people with each seed, and min-max scales the features.
            "paper" streams one subject of recordings, with each feature divided by its magnitude,
            as the paper does for PAMAP2; or the last 30% of a table, unscaled, as for WISDM.
        subjects: Whom to stream, with every seed.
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
    by_subject = one_of("protocol", protocol, PROTOCOLS) == "subject"
    if window is None and step is None and streams.is_pamap2(data):
        window, step = streams.PAMAP2_WINDOW, streams.PAMAP2_STEP
    if window is None and isinstance(data, Recordings):
        window = min(feature_set(getattr(features, "name", features)).window, max(map(len, data)))
    matrix = FeatureMatrix.of(data, window, step, features, 1, covered=True)
    if by_subject:
        chosen = streams.by_subject(matrix, subjects, seeds)
    else:
        chosen = streams.as_in_the_paper(data, matrix, subjects, seeds)
    first = chosen.splits[0]
    if capacities is None:
        capacities = _usual_capacities(len(first.train) + len(_stream_of(first)))
    sizes = sorted({whole_number("A capacity", c, 1, _core.MAX_CAPACITY) for c in capacities})

    labels, counts = np.unique(matrix.y[_stream_of(first)], return_counts=True)
    repeated = _REPEATED if _REPEATED in labels.tolist() else labels.tolist()[counts.argmax()]
    plan = [*enumerate(chosen.splits), *enumerate(chosen.other_splits, 1)]
    runs: list[Run] = []
    for (seed, split), capacity in product(plan, sizes):
        scaling = chosen.scaling(matrix.X[split.train])
        emulated = target if seed == 0 else None
        runs += _runs(matrix, split, scaling, capacity, seed, repeated, emulated)
        if progress is not None:
            progress(len(runs), len(plan) * len(sizes) * len(METHODS))
    own = seeds * len(sizes) * len(METHODS)
    return Substitution(tuple(runs[:own]), first.name, repeated, chosen.follows, tuple(runs[own:]))


def _runs(
    matrix: FeatureMatrix,
    split: Split,
    scaling: Affine,
    capacity: int,
    seed: int,
    activity: Any,
    target: str | None,
) -> Iterator[Run]:
    """Every method, from the same store."""
    recipe, stream = replace(PAPER_KNN, capacity=capacity), _stream_of(split)
    store = store_of(recipe, scaling.apply(matrix.X[split.train]), matrix.y[split.train], seed)
    start = Fitted(KnnConverter(store, scaling), None).model(FLOAT32)
    repeated = stream[matrix.y[stream] == activity][:_REPEATED_WINDOWS]
    for method, settings in METHODS.items():
        model = with_settings(start, replace(settings, capacity=capacity), seed)
        joules = _joules(model, matrix, stream, target) if target else None
        repeats = method in REPEATING and len(repeated) > 0
        measures = run_stream(model, matrix, split, repeated if repeats else None)
        yield Run(method, capacity, seed, joules=joules, held_out=split.name, **measures)


def _stream_of(split: Split) -> Indices:
    return np.union1d(split.personalise, split.test)


def _as_csv(runs: Sequence[Run]) -> bytes:
    text = io.StringIO()
    table = csv.DictWriter(text, [field.name for field in fields(Run)])
    table.writeheader()
    table.writerows(map(asdict, runs))
    return text.getvalue().encode()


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
