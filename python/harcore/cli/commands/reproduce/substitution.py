"""harcore reproduce substitution"""

from dataclasses import asdict
from itertools import product
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from harcore.cli import destinations as to
from harcore.cli import options as o
from harcore.cli.output import print_json, print_notes, print_table, status
from harcore.io.options import ReadOptions

if TYPE_CHECKING:
    from harcore.reproduce.substitution import Substitution
    from harcore.reproduce.substitution_runs import Interval

_COLUMNS = {
    "no_learning": "no learning",
    "test_then_train": "test, train",
    "replay": "replay",
    "repeated_100": "repeat x100",
    "later": "later",
}
_RUNS = to.Kind("this command's table", rb"method,capacity,seed,")
_PLOTS = ("no-learning", "schemes", "methods", "spread", "repeated", "time", "energy")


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
        str, Option(help="subject, or paper for its own split and scaling.")
    ] = "subject",
    hold_out: Annotated[
        list[str] | None, Option(help="A subject to stream; may be repeated.")
    ] = None,
    capacity: Annotated[
        list[int] | None, Option(help="May be repeated.  [default: 100 to 8,000]")
    ] = None,
    seeds: Annotated[int, Option(help="Draws of the prototypes and the split.")] = 10,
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
        for name in ("substitution.csv", "other-splits.csv"):
            destinations.check(output / name, _RUNS)
        for name, kind in product(_PLOTS, ("png", "svg")):
            destinations.check_plot(output / f"{name}.{kind}")
    data = o.load_data(dataset, paths, labels, reading)
    print_notes(data)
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
                "figures": [asdict(figure) for figure in result.figures],
                "findings": [asdict(finding) for finding in result.findings],
                "files": written,
            }
        )
        return

    def cell(measure: str, method: str) -> str:
        first = result.mean(measure, method, result.capacities[0])
        return (
            ""
            if first is None
            else f"{100 * first:.0f} / {_percent(result.interval(measure, method))}"
        )

    rows = [(name, *(cell(measure, name) for measure in _COLUMNS)) for name in METHODS]
    print_table(("method", *_COLUMNS.values()), rows)
    recall, searched = (result.mean(measure, "fifo+lsh") for measure in ("recall", "searched"))
    splits = len({run.held_out for run in result.runs})
    over = f"seeds, on {result.held_out}" if splits == 1 else f"{splits} held-out streams"
    print(
        f"\nAccuracy in % at capacity {result.capacities[0]:,} / as a mean of all capacities, with "
        f"its 95% interval over {over}.\nLSH found {recall:.0%} of the neighbours by ranking "
        f"{searched:.0%} of the store. The CSV file and plots are in {output}."
    )
    if result.follows is not None:
        _print_beside_the_paper(result)


def _print_beside_the_paper(result: "Substitution") -> None:
    print()
    rows = [
        (f.description, f"{100 * f.paper:.4g}", _percent(f.ours), _percent(f.other_splits))
        for f in result.figures
    ]
    print_table(("%", f"paper, on {result.follows}", "here", "other splits"), rows)
    for title, holds in (("hold", True), ("do not hold", False)):
        claims = [f"\n- {f.claim}." for f in result.findings if f.holds == holds]
        print(f"\nFindings that {title} here:{''.join(claims) or ' none.'}")


def _percent(interval: "Interval | None") -> str:
    if interval is None:
        return ""
    spread = "" if interval.half_width is None else f" ± {100 * interval.half_width:.1f}"
    return f"{100 * interval.mean:.1f}{spread}"
