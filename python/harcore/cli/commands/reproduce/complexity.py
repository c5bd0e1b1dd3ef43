"""harcore reproduce complexity"""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from harcore.cli import destinations as to
from harcore.cli import long_runs as runs
from harcore.cli import options as o
from harcore.cli.output import print_json, print_table, status


def complexity(
    path: Annotated[Path, Argument(help="UCI HAR's archive or unpacked folder.")],
    deep: Annotated[bool, Option(help="Train the CNN and the LSTM.")] = True,
    small: Annotated[bool, Option(help="Let compare choose a model of at most 20 kB.")] = True,
    seeds: Annotated[int, Option(help="Fits of the forest and of each network.")] = 3,
    epochs: runs.Epochs = 10,
    tune: Annotated[bool, Option("--tune", help="Run RFECV and the paper's grids.")] = False,
    trials: Annotated[
        int | None, Option(help="With --tune, points of each grid.  [default: all; networks: 10]")
    ] = None,
    rfe_step: Annotated[int, Option(help="With --tune, features dropped at a time.")] = 1,
    folds: runs.Folds = 10,
    plot: Annotated[Path | None, Option(help="Draw the figures in a PNG, SVG or PDF file.")] = None,
    overwrite: to.Overwrite = False,
    jobs: runs.Processes = 1,
    scheduler: runs.Scheduler = None,
    checkpoint: runs.Checkpoint = None,
    as_json: o.Json = False,
) -> None:
    """kNN, forest, SVMs, CNN and LSTM on UCI HAR, by score and cost."""
    from harcore.evaluation.workers import Workers
    from harcore.reproduce.complexity import reproduce_complexity

    to.Destinations([path], overwrite, dataset=o.Dataset.UCI_HAR).check_plot(plot)
    if not tune and (trials is not None or rfe_step != 1):
        raise ValueError("--trials and --rfe-step are only for --tune.")
    result = reproduce_complexity(
        path,
        Workers(jobs, scheduler, checkpoint, status),
        deep=deep,
        small=small,
        seeds=seeds,
        epochs=epochs,
        tune=tune,
        trials=trials,
        folds=folds,
        rfe_step=rfe_step,
    )
    (print_json if as_json else _print)(result)
    if plot:
        from harcore.reproduce.complexity_plot import draw_complexity

        to.save_plot(draw_complexity(result["models"]), plot)


def _print(result: dict[str, Any]) -> None:
    from harcore.comparison.report.table import number_text

    def beside(model: dict[str, Any], **scales: float) -> list[str]:
        pairs = [(side[n], n, s) for n, s in scales.items() for side in (model, model["paper"])]
        return [model["name"]] + [
            f"{value:.2%}" if name in ("f1", "accuracy") else number_text(value * scale)
            for value, name, scale in pairs
        ]

    models = result["models"]
    print_table(
        ("table 12", "macro F1", "paper", "accuracy", "paper", "same labels"),
        [[*beside(model, f1=1, accuracy=1), f"{model['agreement']:.2%}"] for model in models],
    )
    print()
    print_table(
        ("figures 12-14", "kB", "paper", "us", "paper", "params", "paper"),
        [beside(model, nbytes=1e-3, latency=1e6, n_parameters=1) for model in models],
    )
    print(
        f"\n{len(result['columns'])} features; networks take the raw signals. Same labels: "
        "compiled or ONNX,\nagainst scikit-learn or torch. Ours are model bytes and this machine's "
        "time;\nthe paper's are RAM and time on an iPhone XR. Data: Anguita et al. (2013)."
    )
    for model in models:
        if model["settings"]:
            print(f"Tuned {model['name']}: {model['settings']}")
    if small := result["small"]:
        print(
            f"\nChosen by compare on the training subjects: {small['name']}, {small['settings']}.\n"
            f"Macro F1 {small['f1']:.2%} and accuracy {small['accuracy']:.2%}, in "
            f"{small['nbytes']:,} bytes and {number_text(small['latency'] * 1e6)} us."
        )
