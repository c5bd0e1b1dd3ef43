"""Prints `Scores`, for each command that has some."""

from collections.abc import Iterable
from textwrap import fill

from harcore.cli.output import print_facts, print_table, printable
from harcore.evaluation.scores import Scores


def print_scores(scores: Scores) -> None:
    """The pooled measures, and then each class's."""
    f1, subjects = f"{scores.f1:.1%}", scores.per_subject("f1").values()
    if len(subjects) > 1:
        f1 += (
            f"; by subject {min(subjects):.1%} to {max(subjects):.1%}, "
            f"with a deviation of {100 * (scores.spread('f1') or 0):.1f}"
        )
    facts = {
        "Macro F1": f1,
        "Accuracy": f"{scores.accuracy:.1%}; the commonest class is {scores.baseline_accuracy:.1%}",
        "Kappa": f"{scores.kappa:.2f}",
    }
    if (changes := scores.changes_per_minute) is not None:
        facts["Unknown"] = f"{scores.unknown:.1%}"
        facts["Changes a minute"] = f"{changes:.1f}; truly {scores.true_changes_per_minute:.1f}"
    if scores.delay is not None:
        facts["Delay"] = f"{scores.delay:.1f} s, the median from a bout's start to its label"
    if scores.event_f1 is not None:
        facts["Event F1"] = f"{scores.event_f1:.1%}"
    print_facts(facts)
    print()
    amounts = ("windows",) if scores.by_window else ("minutes", "predicted")
    rows = [
        (
            own.label,
            *(
                [f"{own.windows:,}"]
                if scores.by_window
                else [f"{own.minutes:,.2f}", f"{own.predicted_minutes:,.2f}"]
            ),
            *(f"{share:.1%}" for share in (own.recall, own.precision, own.f1)),
        )
        for own in scores.class_scores()
    ]
    print_table(("activity", *amounts, "recall", "precision", "F1"), rows)


def print_sentences(sentences: Iterable[str]) -> None:
    for sentence in sentences:
        print(fill(printable(sentence), 100))
