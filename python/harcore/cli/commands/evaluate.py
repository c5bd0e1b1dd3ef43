"""harcore evaluate"""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from harcore.cli import destinations as to
from harcore.cli import options as o
from harcore.cli.output import print_json, print_notes, print_table, status
from harcore.cli.window_counts import training_notes
from harcore.io.options import ReadOptions

if TYPE_CHECKING:
    from harcore.evaluation.results import Evaluation

_CURVE_STEPS = 10
_SAME_BOUT = "(same bout) "


@o.bundled(recipe=o.training_options, reading=o.reading_options)
def evaluate(
    *,
    paths: o.Data = None,
    dataset: o.AnyDataset = None,
    labels: o.Labels = None,
    plot: Annotated[
        Path | None, Option(help="Draw the confusion matrix and the learning curve in this file.")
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
    data = o.load_data(dataset, paths, labels, reading)
    notes = training_notes(data, recipe)
    with status("Evaluating") as progress:
        steps = 1 if plot is None else _CURVE_STEPS
        result = evaluate_model(data, **recipe, curve_steps=steps, progress=progress)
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
    print("\nAccuracy on their later data, before and after learning from their earlier data:\n")
    _print_folds(result)
    if any(fold.personalised for fold in result.folds):
        print()
        _print_classes(result)
    print(f"\nMemory: {result.nbytes:,} bytes.")
    if result.recall is not None:
        print(f"LSH found {result.recall:.1%} of neighbours in {result.searched:.1%} of the rows.")
    print_sentences(result.notes)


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
