"""harcore reproduce lstm"""

from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from harcore.cli import long_runs as runs
from harcore.cli import options as o
from harcore.cli.output import print_json, print_notes, print_table, status


class Dataset(StrEnum):
    PAMAP2 = "pamap2"
    HAPT = "hapt"


def lstm(
    path: Annotated[Path, Argument(help="The dataset's archive or unpacked folder.")],
    dataset: Annotated[Dataset, Option(help="What PATH holds.")] = Dataset.PAMAP2,
    epochs: runs.Epochs = 50,
    folds: runs.Folds = 10,
    trials: Annotated[int, Option(help="Trials of Bayesian search; 0 skips it.")] = 10,
    search_epochs: Annotated[
        int | None, Option(help="Epochs in each trial.  [default: --epochs]")
    ] = None,
    timeout: Annotated[
        float | None, Option(help="Seconds of search after which no trial begins.")
    ] = None,
    paper_settings: Annotated[
        bool, Option("--paper-settings", help="Score the paper's settings, not the search's.")
    ] = False,
    seed: Annotated[int, Option(help="Seeds the splits, the search and the networks.")] = 0,
    jobs: runs.Processes = 1,
    scheduler: runs.Scheduler = None,
    checkpoint: runs.Checkpoint = None,
    as_json: o.Json = False,
) -> None:
    """El Ghazi and Aknin's tuned LSTM, on shuffled windows and by subject."""
    from harcore.datasets import load_hapt
    from harcore.evaluation.workers import Workers
    from harcore.reproduce.lstm import pamap2_as_published, reproduce_lstm

    with status(f"Reading {dataset}"):
        recordings = pamap2_as_published(path) if dataset is Dataset.PAMAP2 else load_hapt(path)
    print_notes(recordings)
    result = reproduce_lstm(
        recordings,
        Workers(jobs, scheduler, checkpoint, status),
        epochs=epochs,
        folds=folds,
        trials=trials,
        search_epochs=search_epochs,
        timeout=timeout,
        paper_settings=paper_settings,
        seed=seed,
    )
    (print_json if as_json else _print)({"dataset": dataset} | result)


def _print(result: dict[str, Any]) -> None:
    from harcore.comparison.report.table import p_text

    def scores(run: dict[str, Any]) -> list[str]:
        means = [f"{100 * run[name]['mean']:.2f}" for name in result["paper"]]
        return [f"{means[0]} +-{100 * (run['accuracy']['std'] or 0):.1f}", *means[1:]]

    search, windows = result["search"], result["windows"]
    if search["trials"]:
        names = ("units", "dense_units", "dropout", "optimizer", "learning_rate", "batch_size")
        print(
            f"Search: {windows['search']:,} windows set aside, {search['epochs']} epochs a trial."
        )
        print_table(
            ("trial", "units", "dense", "dropout", "optimizer", "rate", "batch", "macro F1"),
            [
                [n, *(t["settings"][name] for name in names), t["error"] or f"{100 * t['f1']:.1f}"]
                for n, t in enumerate(search["trials"], start=1)
            ],
        )
        print()
    size, channels = result["window_shape"]
    print(f"Folds: {windows['folds']:,} windows of {size} x {channels} from {result['dataset']}.")
    print(", ".join(f"{name} {value}" for name, value in result["settings"].items()))
    rows = [
        [
            "shuffled" if run["protocol"] == "shuffled" else f"by {run['held_out']}",
            "yes" if run["batch_norm"] else "no",
            *scores(run),
        ]
        for run in result["runs"]
    ]
    rows.append(["paper, PAMAP2", "yes", *scores(result["paper"])])
    print_table(("split", "batch norm", "accuracy", "F1", "precision", "recall"), rows)
    shuffled, by_subject = (p_text(p) or "none" for p in result["batch_norm_p"].values())
    print(
        f"\nThe paper's split is shuffled. Here {result['runs'][0]['overlapping_training']:.0%} of "
        "its test windows share samples with\na training window. Wilcoxon p for batch "
        f"normalisation: {shuffled} shuffled, {by_subject} held out."
    )
