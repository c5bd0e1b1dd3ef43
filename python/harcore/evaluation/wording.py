"""The sentences that go with scores, wherever they are shown."""

from collections.abc import Iterable, Sequence
from typing import Any

from harcore.evaluation.scores import Scores
from harcore.io.read_report import counted

_MOST_LISTED = 8


def listed(labels: Sequence[Any]) -> str:
    more = len(labels) - _MOST_LISTED
    return ", ".join(map(repr, labels[:_MOST_LISTED])) + f" and {more} more" * (more > 0)


def headline(scores: Scores) -> str:
    return (
        f"macro F1 {scores.f1:.1%}, accuracy {scores.accuracy:.1%} where the commonest class is "
        f"{scores.baseline_accuracy:.1%}"
    )


def caveats(scores: Scores) -> list[str]:
    """How the scores were counted, where that is not as usual, and what drags them down."""
    notes = ["There is no stream to score, so each window counts once."] * scores.by_window
    if scores.untrained and not any(scores.untrained.values()):
        notes.append(f"The model was not trained on {listed(list(scores.untrained))}.")
    elif scores.untrained:
        lacking = ", ".join(
            f"{label!r} in {counted(len(folds), 'fold')}"
            for label, folds in scores.untrained.items()
        )
        notes.append(f"The training side has no window of {lacking}.")
    if scores.windowless_count:
        share = scores.windowless_count / scores.support.sum()
        notes.append(
            f"{share:.1%} of the labelled time is in recordings shorter than a window, and counts "
            "as wrong."
        )
    if scores.accuracy <= scores.baseline_accuracy < 1:
        notes.append("Always naming the commonest class would be at least as accurate.")
    return notes


def window_note(shapes: Iterable[tuple[int | None, int | None]]) -> list[str]:
    """The window and step of some folds, if they have any."""
    known = [(size, step) for size, step in shapes if size is not None and step is not None]
    if not known:
        return []
    sizes, steps = (
        " to ".join(f"{n:,}" for n in sorted({min(own), max(own)}))
        for own in zip(*known, strict=True)
    )
    chosen = ", as each fold's training side chose" * (len(set(known)) > 1)
    return [f"Windows have {sizes} samples and a step of {steps}{chosen}."]
