"""harcore evaluate"""

from pathlib import Path
from statistics import fmean
from typing import Annotated, Any

from typer import Option

from harcore.cli import destinations as to
from harcore.cli import options as o
from harcore.cli.output import print_json, print_notes, print_table, status
from harcore.cli.window_counts import training_notes
from harcore.evaluation.results import Evaluation
from harcore.io.options import ReadOptions

_CURVE_STEPS = 10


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
    _print_folds(result)
    print()
    _print_classes(result)
    print(f"\nScores on later windows, before and after learning. Memory: {result.nbytes:,} bytes.")
    if result.recall is not None:
        print(f"LSH found {result.recall:.1%} of neighbours in {result.searched:.1%} of the rows.")
    if result.split != "subject":
        print("With fewer than two subjects, they do not show how a new wearer would fare.")


def _print_folds(result: Evaluation) -> None:
    rows = [
        (f.name, f"{f.personalised:,}", f"{len(f.y):,}", f"{f.before:.1%}", f"{f.after:.1%}")
        for f in result.folds
    ]
    rows.append(("mean", "", "", f"{result.before:.1%}", f"{result.after:.1%}"))
    print_table((f"held-out {result.split}", "learned", "scored", "before", "after"), rows)


def _print_classes(result: Evaluation) -> None:
    before, after = result.class_scores(personalised=False), result.class_scores()
    measures = ("precision", "recall", "f1")

    def change(first: float, second: float) -> str:
        return f"{first:.2f} -> {second:.2f}"

    rows = [
        (b.label, f"{b.windows:,}", *(change(getattr(b, m), getattr(a, m)) for m in measures))
        for b, a in zip(before, after, strict=True)
    ]
    means = [[fmean(getattr(s, m) for s in scores) for scores in (before, after)] for m in measures]
    rows.append(("mean", "", *(change(*pair) for pair in means)))
    print_table(("activity", "scored", "precision", "recall", "F1"), rows)
