"""harcore evaluate"""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from harcore.cli import destinations as to
from harcore.cli import options as o
from harcore.cli.output import print_json, print_notes, print_table, status
from harcore.cli.window_counts import training_notes
from harcore.data.recordings import Recordings
from harcore.data.table import Table
from harcore.io.options import ReadOptions

if TYPE_CHECKING:
    from harcore.evaluation.background import Background
    from harcore.evaluation.results import Evaluation

_CURVE_STEPS = 10
_SAME_BOUT = "(same bout) "


@o.bundled(recipe=o.training_options, reading=o.reading_options)
def evaluate(
    *,
    paths: o.Data = None,
    dataset: o.AnyDataset = None,
    labels: o.Labels = None,
    background: Annotated[
        list[str] | None,
        Option(
            metavar="LOGS", help="Logs of other motion, on which to count false events an hour."
        ),
    ] = None,
    plot: Annotated[
        Path | None, Option(help="Draw the confusions, learning and false events in this file.")
    ] = None,
    overwrite: to.Overwrite = False,
    recipe: dict[str, Any],
    reading: ReadOptions,
    as_json: o.Json = False,
) -> None:
    """Score each unseen subject, and each activity, before and after personalising."""
    from harcore.cli.score_tables import print_scores, print_sentences
    from harcore.evaluation.evaluate import evaluate as evaluate_model

    to.Destinations(paths, overwrite, dataset=dataset, reading=reading).check_plot(plot)
    if background and plot is not None:
        to.Destinations(background, overwrite).refuse_input(plot, is_earlier_output=True)
    data = o.load_data(dataset, paths, labels, reading)
    notes = training_notes(data, recipe)
    other = _read_background(background, data, reading) if background else None
    notes += [f"In the background: {' '.join(other.notes)}"] if other and other.notes else []
    with status("Evaluating") as progress:
        steps = 1 if plot is None else _CURVE_STEPS
        result = evaluate_model(
            data, **recipe, background=other, curve_steps=steps, progress=progress
        )
    if plot is not None:
        from harcore.evaluation.plots import draw_scores

        to.save_plot(draw_scores(result), plot)
    print_notes(data, *notes)
    if as_json:
        print_json(result.to_dict())
        return
    amount = "window" if result.scores.by_window else "labelled moment"
    print(f"Every {amount} of each held-out {result.split}, before any personalising:\n")
    print_scores(result.scores)
    if result.background is not None:
        _print_background(result.background)
    print("\nAccuracy on their later data, before and after learning from their earlier data:\n")
    _print_folds(result)
    if any(fold.personalised for fold in result.folds):
        print()
        _print_classes(result)
    print(f"\nMemory: {result.nbytes:,} bytes.")
    if result.recall is not None:
        print(f"LSH found {result.recall:.1%} of neighbours in {result.searched:.1%} of the rows.")
    print_sentences(result.notes)


def _read_background(
    paths: list[str], data: Recordings | Table, reading: ReadOptions
) -> Recordings:
    """As the data was read, and at its rate, but with no labels, subjects or takes."""
    from harcore.io.reader import read_logs

    if isinstance(data, Table):
        raise ValueError("A table has no stream, and so no events. Leave out --background.")
    unlabelled = replace(
        reading, rate=data.rate, label=None, subject=None, take=None, annotations=None, relabel=None
    )
    with status("Reading the background") as progress:
        return read_logs(paths, unlabelled, progress)


def _print_background(background: "Background") -> None:
    print(
        f"\nOn {60 * background.hours:,.1f} minutes of background: "
        f"{background.false_events_per_hour:,.1f} false events an hour, and "
        f"{background.unknown:.1%} unknown.\n"
    )
    rows = [
        (f"{own.reject:g}", f"{own.false_events_per_hour:,.1f}", f"{own.missed_events:.1%}")
        for own in background.trade_offs
    ]
    if rows:
        print_table(("--reject", "false events an hour", "missed events"), rows)


def _print_folds(result: "Evaluation") -> None:
    def after(accuracy: float, same_bout: object) -> str:
        return f"{_SAME_BOUT * bool(same_bout)}{accuracy:.1%}"

    rows = [
        (
            f.name,
            f"{f.personalised:,}",
            f"{f.scored:,}",
            f"{f.before:.1%}",
            after(f.after, f.same_bout),
        )
        for f in result.folds
    ]
    rows.append(("mean", "", "", f"{result.before:.1%}", after(result.after, result.same_bout)))
    print_table((f"held-out {result.split}", "learned", "scored", "before", "after"), rows)


def _print_classes(result: "Evaluation") -> None:
    before, after = (result.later_scores(personalised=it) for it in (False, True))
    measures = ("precision", "recall", "f1")

    def change(first: float, second: float) -> str:
        return f"{first:.2f} -> {second:.2f}"

    rows = [
        (
            f"{_SAME_BOUT * (b.label in result.same_bout)}{b.label}",
            f"{b.windows:,}",
            *(change(getattr(b, m), getattr(a, m)) for m in measures),
        )
        for b, a in zip(before.class_scores(), after.class_scores(), strict=True)
    ]
    rows.append(("mean", "", *(change(before.pooled(m), after.pooled(m)) for m in measures)))
    print_table(("activity", "scored", "precision", "recall", "F1"), rows)
