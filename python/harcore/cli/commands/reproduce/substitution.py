"""harcore reproduce substitution"""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

from typer import Option

from harcore.cli import destinations as to
from harcore.cli import options as o
from harcore.cli.output import print_json, print_notes, print_table, status
from harcore.io.options import ReadOptions

_COLUMNS = {
    "no_learning": "no learning",
    "test_then_train": "test, train",
    "replay": "replay",
    "repeated_100": "repeat x100",
    "later": "later",
}
_RUNS = to.Kind("this command's table", rb"method,capacity,seed,")
_PLOTS = ("no-learning", "schemes", "methods", "spread", "repeated", "time", "energy")
#: The paper's windows for PAMAP2.
_PAMAP2 = (300, 270)


@o.bundled(reading=o.reading_options)
def substitution(
    *,
    paths: o.Data = None,
    dataset: o.AnyDataset = None,
    output: Annotated[
        Path, Option("--output", "-o", help="The folder for the CSV file and the plots.")
    ] = Path("substitution"),
    labels: o.Labels = None,
    window: o.Window = None,
    step: o.Step = None,
    features: Annotated[str, Option(help="The feature set.")] = "basic",
    protocol: Annotated[
        str, Option(help="subject, or paper for its random 70/30 split of WISDM.")
    ] = "subject",
    hold_out: Annotated[
        list[str] | None, Option(help="A subject to stream; may be repeated.")
    ] = None,
    capacity: Annotated[
        list[int] | None, Option(help="May be repeated.  [default: 100 to 8,000]")
    ] = None,
    seeds: Annotated[int, Option(help="Draws of the prototypes.")] = 10,
    target: Annotated[
        str | None, Option(help="A processor, such as cortex-m4, for the plot of estimated energy.")
    ] = None,
    overwrite: to.Overwrite = False,
    reading: ReadOptions,
    as_json: o.Json = False,
) -> None:
    """Compare what a full kNN store replaces, as Ferreira et al. (2020) did."""
    from harcore.reproduce import substitution as experiment
    from harcore.reproduce.substitution_runs import METHODS

    if output.exists() and not output.is_dir():
        raise ValueError(f"{output} is a file. Give a folder for the results.")
    if output.exists():
        destinations = to.Destinations(paths, overwrite, dataset=dataset, reading=reading)
        destinations.check(output / "substitution.csv", _RUNS)
        for name in _PLOTS:
            destinations.check_plot(output / f"{name}.png")
    data = o.load_data(dataset, paths, labels, reading)
    print_notes(data)
    if dataset is o.Dataset.PAMAP2 and window is None and step is None:
        window, step = _PAMAP2
    known = {} if data.subjects is None else {str(name): name for name in data.subjects.tolist()}
    with status("Running") as progress:
        result = experiment.substitution(
            data,
            window,
            step,
            features=features,
            protocol=protocol,
            subjects=[known.get(name, name) for name in hold_out] if hold_out else None,
            capacities=capacity or None,
            seeds=seeds,
            target=target,
            progress=progress,
        )
    written = result.save(output)
    if as_json:
        runs = [asdict(run) for run in result.runs]
        print_json(
            {
                "trials": runs,
                "held_out": result.held_out,
                "repeated": result.repeated,
                "files": written,
            }
        )
        return

    def cell(measure: str, method: str) -> str:
        first, mean = (result.mean(measure, method, size) for size in (result.capacities[0], None))
        return "" if first is None or mean is None else f"{100 * first:.0f} / {100 * mean:.0f}"

    rows = [(name, *(cell(measure, name) for measure in _COLUMNS)) for name in METHODS]
    print_table(("method", *_COLUMNS.values()), rows)
    recall, searched = (result.mean(measure, "fifo+lsh") for measure in ("recall", "searched"))
    print(
        f"\nAccuracy in % at capacity {result.capacities[0]:,} / as a mean of all capacities, on "
        f"{result.held_out}.\nLSH found {recall:.0%} of the neighbours by ranking {searched:.0%} "
        f"of the store. The CSV file and plots are in {output}."
    )
