"""harcore compare"""

from itertools import count
from pathlib import Path
from typing import Annotated

from typer import Exit, Option

from harcore.classifiers.family import FAMILIES
from harcore.cli import destinations as to
from harcore.cli import long_runs as runs
from harcore.cli import options as o
from harcore.cli.output import print_json, print_notes, status
from harcore.cli.window_counts import training_notes
from harcore.comparison.choices import NETWORKS, TUNINGS
from harcore.io.options import ReadOptions


@o.bundled(reading=o.reading_options)
def compare(
    *,
    paths: o.Data = None,
    dataset: o.AnyDataset = None,
    labels: o.Labels = None,
    window: Annotated[
        list[str] | None,
        Option(
            metavar="LENGTH", help="Samples, or a time such as 2s; repeat it to compare several."
        ),
    ] = None,
    step: o.Step = None,
    target: Annotated[str | None, Option(help="A processor to emulate, such as cortex-m4.")] = None,
    flash: Annotated[str | None, Option(metavar="SIZE", help="The most flash, as 128k.")] = None,
    ram: Annotated[str | None, Option(metavar="SIZE", help="The most RAM, as 32k.")] = None,
    max_bytes: Annotated[
        str | None, Option(metavar="SIZE", help="The most that the model itself may take.")
    ] = None,
    output: Annotated[
        Path | None,
        Option("--output", "-o", help="The folder for the results.  [default: a new comparison]"),
    ] = None,
    overwrite: Annotated[
        bool, Option("--overwrite", help="Replace an earlier comparison in that folder.")
    ] = False,
    features: Annotated[
        list[str] | None, Option(help="A feature set; repeat it to compare several.")
    ] = None,
    unit_per_count: o.UnitPerCount = None,
    families: Annotated[
        list[str] | None,
        Option("--family", help=f"Only these: {', '.join([*FAMILIES, *NETWORKS])}."),
    ] = None,
    precisions: Annotated[
        list[str] | None, Option("--precision", help="Only this precision; may be repeated.")
    ] = None,
    min_agreement: Annotated[
        float | None, Option(help="The least share of float32's labels that integers must keep.")
    ] = None,
    deep: Annotated[bool, Option("--deep", help="Add the neural networks.")] = False,
    epochs: runs.Epochs = 10,
    trials: Annotated[int, Option(help="Trials of Bayesian search for each network.")] = 0,
    protocol: Annotated[
        str, Option(help="subject, holdout, kfold, or shuffled, which leaks.")
    ] = "subject",
    folds: runs.Folds = 10,
    tuning: Annotated[str, Option(help=f"{', '.join(TUNINGS)}.")] = "quick",
    seed: Annotated[int, Option(help="Seeds the splits and the models.")] = 0,
    jobs: runs.Processes = 1,
    scheduler: runs.Scheduler = None,
    checkpoint: runs.Checkpoint = None,
    reading: ReadOptions,
    as_json: o.Json = False,
) -> None:
    """Rank models by score and cost, and save the best that fits."""
    from harcore.comparison.compare import compare as compare_models
    from harcore.comparison.comparison import FILE_NAMES

    folder = output or _default_folder(overwrite)
    for name in FILE_NAMES:
        to.Destinations(paths, overwrite, dataset=dataset, reading=reading).refuse_input(
            folder / name
        )
    data = o.load_data(dataset, paths, labels, reading)
    windows = [o.enough_samples(length) for length in window or ()] or [None]
    recipe = o.given(window=windows[0], step=step, features=features[0] if features else None)
    print_notes(data, *training_notes(data, recipe))
    result = compare_models(
        data,
        windows,
        step,
        target=target,
        flash=flash,
        ram=ram,
        max_bytes=max_bytes,
        features=features or None,
        unit_per_count=o.listed(unit_per_count),
        families=families or None,
        precisions=precisions or None,
        min_agreement=min_agreement,
        deep=deep,
        epochs=epochs,
        trials=trials,
        protocol=protocol,
        folds=folds,
        tuning=tuning,
        output=folder,
        overwrite=overwrite,
        checkpoint=checkpoint,
        random_state=seed,
        n_jobs=jobs,
        scheduler=scheduler,
        progress=status,
    )
    files = [str(folder / name) for name in result.file_names]
    if as_json:
        print_json(result.to_dict() | {"files": files})
    else:
        print(f"{result}\nWrote {', '.join(files)}.")
    if result.best is None:
        raise Exit(1)


def _default_folder(overwrite: bool) -> Path:
    names = (Path("comparison" if number == 1 else f"comparison-{number}") for number in count(1))
    return next(name for name in names if overwrite or not name.exists())
