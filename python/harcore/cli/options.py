"""The options that several commands share, and the data that they name."""

import inspect
from collections.abc import Callable, Sequence
from dataclasses import replace
from enum import StrEnum
from functools import wraps
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from harcore import datasets
from harcore.classifiers.family import FAMILIES as CLASSIFIERS
from harcore.classifiers.knn.store import DEFAULT_HISTORY, PROTOTYPES, KnnRecipe
from harcore.cli.output import status
from harcore.data.recordings import Recordings
from harcore.data.table import Table
from harcore.features.front_end import DEFAULT_SET
from harcore.features.sets import FEATURE_SETS
from harcore.io.options import ReadOptions
from harcore.pipeline.knn_settings import GUARDED, METRICS, SCHEMES, WEIGHTS
from harcore.pipeline.model import Model
from harcore.pipeline.precision import PRECISIONS


class Dataset(StrEnum):
    WATCH = "watch"
    HAPT = "hapt"
    WISDM = "wisdm"
    UCI_HAR = "uci-har"
    PAMAP2 = "pamap2"
    DSADS = "dsads"


DEFAULTS = KnnRecipe()
_SHORTEST_WINDOW = 8


def _samples_or_time(length: str | None) -> int | str | None:
    return int(length) if length is not None and length.lstrip("-").isdecimal() else length


def enough_samples(length: str | None) -> int | str | None:
    window = _samples_or_time(length)
    if isinstance(window, int) and window < _SHORTEST_WINDOW:
        raise ValueError(
            f"--window counts samples, not seconds, and must be at least {_SHORTEST_WINDOW}, not "
            f"{window}. For 2 seconds, give --window 2s."
        )
    return window


Data = Annotated[
    list[str] | None,
    Argument(
        metavar="DATA...",
        help="Logs: files, folders or a pattern such as 'logs/{subject}/{label}_*.csv'.",
    ),
]
AnyDataset = Annotated[
    Dataset | None, Option("--dataset", help="DATA is this public dataset; watch needs no DATA.")
]
Labels = Annotated[
    list[str] | None, Option("--label", help="Keep only this activity; may be repeated.")
]
Window = Annotated[
    Any,
    Option(
        metavar="LENGTH",
        help="Samples in a window, or a time such as 2s.  [default: to suit the data's bouts]",
        parser=str,
        callback=enough_samples,
    ),
]
Step = Annotated[
    Any,
    Option(
        metavar="LENGTH",
        help="The same between windows.  [default: half a given window, or a quarter]",
        parser=str,
        callback=_samples_or_time,
    ),
]
Classifier = Annotated[str, Option(help=f"{', '.join(CLASSIFIERS)}. Only knn keeps learning.")]
Precision = Annotated[str, Option(help=f"The classifier's numbers: {', '.join(PRECISIONS)}.")]
Capacity = Annotated[int, Option(help="The most windows that the model ever stores.")]
K = Annotated[int, Option("--k", help="Neighbours that vote.")]
Scheme = Annotated[str, Option(help=f"How it learns: {', '.join((GUARDED, *SCHEMES))}.")]
Metric = Annotated[str, Option(help=f"The distance: {' or '.join(METRICS)}.")]
Weights = Annotated[str, Option(help=f"How votes count: {', '.join(WEIGHTS)}.")]
Seed = Annotated[int, Option(help="Seeds the choice of prototypes and the scheme.")]
Jobs = Annotated[int, Option(help="Threads to use; -1 is every core.")]
ModelPath = Annotated[Path, Argument(metavar="MODEL", help="A trained model's file.")]
UnitPerCount = Annotated[
    str | None,
    Option(metavar="SCALES", help="What a sensor count is worth, or ranges: acc=8g,gyro=2000dps."),
]
Json = Annotated[bool, Option("--json", help="Print JSON, for programs.")]


Command = Callable[..., None]


def bundled(**bundles: Callable[..., object]) -> Callable[[Command], Command]:
    """Gives a command each function's options, in place of the parameter that takes its result.

    An option of the command's own hides one of the same name.
    """

    def decorate(command: Command) -> Command:
        taken = inspect.signature(command).parameters
        own = {
            name: {k: v for k, v in inspect.signature(bundle).parameters.items() if k not in taken}
            for name, bundle in bundles.items()
        }

        @wraps(command)
        def run(**given: Any) -> None:
            for name, bundle in bundles.items():
                given[name] = bundle(**{option: given.pop(option) for option in own[name]})
            command(**given)

        parameters = [
            option.replace(kind=option.KEYWORD_ONLY)
            for name, parameter in inspect.signature(command).parameters.items()
            for option in (own[name].values() if name in own else [parameter])
        ]
        run.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
        run.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
        return run

    return decorate


def _text(metavar: str, explanation: str, *flags: str) -> Any:
    return Option(*flags, metavar=metavar, help=explanation)


def reading_options(
    rate: Annotated[
        float | None, _text("HZ", "Resample to this rate; for a log with no time, its rate.")
    ] = None,
    channels: Annotated[
        str | None, _text("A,B,C", "The columns or sensors to read; NAME=COLUMN renames one.")
    ] = None,
    time: Annotated[str | None, _text("COLUMN", "The time column, or none.")] = None,
    label_column: Annotated[str | None, _text("COLUMN", "The column of activities.")] = None,
    subject: Annotated[str | None, _text("COLUMN", "The column of wearers.")] = None,
    units: Annotated[
        str | None, _text("UNITS", "Such as g,deg/s or acc=g, where the header has none.")
    ] = None,
    time_unit: Annotated[str | None, _text("UNIT", "s, ms, us or ns.")] = None,
    date_order: Annotated[str | None, _text("ORDER", "dmy or mdy.")] = None,
    max_gap: Annotated[
        float, _text("SECONDS", "The longest drop-out to interpolate.")
    ] = ReadOptions.max_gap,
    encoding: Annotated[str | None, _text("NAME", "If not Unicode or Windows-1252.")] = None,
    skip_bad_rows: Annotated[
        bool, Option("--skip-bad-rows", help="Count what cannot be read as missing, and go on.")
    ] = False,
    take: Annotated[int | None, _text("N", "The samples in each back-to-back take.")] = None,
    annotations: Annotated[
        list[str] | None, _text("FILES", "Labelled time ranges: tables or ELAN; may be a pattern.")
    ] = None,
    annotation_offset: Annotated[float, _text("SECONDS", "Add this to their times.")] = 0.0,
    annotation_tier: Annotated[str | None, _text("NAME", "The one ELAN tier to read.")] = None,
    schema: Annotated[
        str | None, _text("FILE", "How the logs are laid out: what inspect prints, edited.")
    ] = None,
    relabel: Annotated[
        list[str] | None, _text("OLD=NEW,...", "Rename or merge labels; OLD= unlabels.")
    ] = None,
) -> ReadOptions:
    return ReadOptions(
        rate, listed(channels), time, label_column, subject, listed(units), time_unit,
        date_order, max_gap, encoding, skip_bad_rows, take, annotations or None, annotation_offset,
        annotation_tier, schema, _renames(relabel),
    )  # fmt: skip


def _renames(given_names: list[str] | None) -> dict[str, str | None] | None:
    pairs = [item.partition("=") for text in given_names or () for item in text.split(",")]
    for old, equals, _ in pairs:
        if not (old.strip() and equals):
            raise ValueError(f"--relabel takes OLD=NEW, or OLD= for no label, not {old!r}.")
    return {old.strip(): new.strip() or None for old, _, new in pairs} or None


def listed(text: str | None) -> list[str] | dict[str, str] | None:
    """A list from "a,b", and a mapping from "a=1,b"."""
    if text is None:
        return None
    pairs = [[part.strip() for part in item.split("=", 1)] for item in text.split(",")]
    return {pair[0]: pair[-1] for pair in pairs} if "=" in text else [pair[0] for pair in pairs]


def _or_unset(option: Any, default: object) -> Any:
    """A kNN option that is None unless it is given, so that the library's default applies."""
    info = option.__metadata__[0]
    return Option(help=f"{info.help}  [default: {default}]")


def training_options(
    window: Window = None,
    step: Step = None,
    features: Annotated[
        str | None, _text("NAME", f"{', '.join(FEATURE_SETS)}.  [default: {DEFAULT_SET}]")
    ] = None,
    classifier: Classifier = "knn",
    precision: Precision = "float32",
    capacity: Annotated[int | None, _or_unset(Capacity, DEFAULTS.capacity)] = None,
    k: Annotated[int | None, _or_unset(K, "16 if guarded, or 5")] = None,
    scheme: Annotated[str | None, _or_unset(Scheme, "guarded for logs, or adaptive")] = None,
    metric: Annotated[str | None, _or_unset(Metric, DEFAULTS.metric)] = None,
    weights: Annotated[str | None, _or_unset(Weights, "steep if guarded, or personal")] = None,
    prototypes: Annotated[
        str | None, _text("HOW", f"{' or '.join(PROTOTYPES)}.  [default: {DEFAULTS.prototypes}]")
    ] = None,
    projection: Annotated[
        int | None, _text("N", f"Dimensions, or 0 to scale only.  [default: {DEFAULTS.projection}]")
    ] = None,
    history: Annotated[
        Any,
        Option(
            metavar="LENGTH",
            help=f"How far back learn_last can reach.  [default: {DEFAULT_HISTORY}]",
            parser=str,
            callback=_samples_or_time,
        ),
    ] = None,
    recall: Annotated[
        float | None, _text("SHARE", "Search with an LSH index that finds about this share.")
    ] = None,
    reject: Annotated[
        float | None,
        _text("SHARE", "Of known activity, the most to call unknown.  [default: 0.02]"),
    ] = None,
    smoothing: Annotated[
        str | None, _text("NATS", "The evidence that a change of label needs.  [default: auto]")
    ] = None,
    unknown: Annotated[str | None, _text("LABEL", "The label for unknown motion.")] = None,
    augment: Annotated[bool, Option(help="Train on turned copies of the windows too.")] = True,
    min_agreement: Annotated[
        float | None, _text("SHARE", "Refuse an integer model that keeps less of float32's labels.")
    ] = None,
    unit_per_count: UnitPerCount = None,
    seed: Seed = 0,
    jobs: Jobs = 1,
) -> dict[str, Any]:
    """The arguments of `harcore.train`. Those that were not given are left out."""
    return given(
        window=window,
        step=step,
        capacity=capacity,
        features=features,
        classifier=classifier,
        k=k,
        scheme=scheme,
        metric=metric,
        weights=weights,
        prototypes=prototypes,
        projection=projection,
        history=history,
        recall=recall,
        reject=reject,
        smoothing=smoothing if smoothing == "auto" else numbers("--smoothing", smoothing),
        unknown=unknown,
        augment=augment,
        min_agreement=min_agreement,
        unit_per_count=listed(unit_per_count),
        precision=precision,
        random_state=seed,
        n_jobs=jobs,
    )


def numbers(option: str, text: str | None) -> float | list[float] | None:
    try:
        values = [] if text is None else list(map(float, text.split(",")))
    except ValueError:
        raise ValueError(f"{option} takes numbers, not {text!r}.") from None
    return values[0] if len(values) == 1 else values or None


def given(**values: Any) -> dict[str, Any]:
    return {name: value for name, value in values.items() if value is not None}


def load_data(
    dataset: Dataset | None,
    given_paths: Sequence[str] | None,
    labels: list[str] | None,
    reading: ReadOptions,
    model: Model | None = None,
) -> Recordings | Table:
    """A public dataset or, with none, the user's own logs, at the rate of any model."""
    paths = list(given_paths or ())
    if dataset is None:
        rate = model.rate if model and reading.rate is None else reading.rate
        return _load_logs(paths, labels, replace(reading, rate=rate))
    if reading != ReadOptions(relabel=reading.relabel):
        raise ValueError("The options for reading logs do not apply to a --dataset.")
    if len(paths) != (dataset is not Dataset.WATCH):
        raise ValueError(
            "The watch data comes with the seglearn package: leave PATH out."
            if dataset is Dataset.WATCH
            else f"Give the path of the dataset: --dataset {dataset} PATH"
        )
    loader = getattr(datasets, f"load_{dataset.name.lower()}")
    with status(f"Reading {dataset}"):
        data: Recordings | Table = loader(*paths)
    if reading.relabel:
        data = data.relabel(reading.relabel)
    return data.select(labels=labels) if labels else data


def _load_logs(
    paths: Sequence[object], labels: list[str] | None, reading: ReadOptions
) -> Recordings:
    if not paths:
        raise ValueError("Give your logs, or name a public dataset with --dataset NAME PATH.")
    from harcore.io.reader import read_logs

    with status("Reading") as progress:
        data = read_logs(paths, reading, progress)
    known = {str(label): label for label in data.classes.tolist()}
    for label in labels or ():
        if label not in known:
            raise ValueError(
                f"There is no label {label!r}. The data has: {list(known)}. --label keeps one "
                "activity, and --label-column names the column of activities."
            )
    return data.select(labels=[known[label] for label in labels]) if labels else data
