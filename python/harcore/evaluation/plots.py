"""Plots an evaluation: its confusion matrices, its learning curve and its false events."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter
from numpy.typing import NDArray

from harcore._base.figures import COLOURS, new_figure, plain
from harcore.evaluation.background import Background
from harcore.evaluation.results import Evaluation
from harcore.evaluation.scores import Scores
from harcore.evaluation.wording import headline

_MOST_NUMBERED = 20


def draw_scores(result: Evaluation) -> Figure:
    """For a model that cannot learn there is one matrix, and a bar for each fold."""
    learned = any(fold.personalised for fold in result.folds)
    side = min(max(3.4, 0.34 * len(result.classes)), 12)
    trades = result.background is not None and bool(result.background.trade_offs)
    panels = 2 + learned + trades
    figure = new_figure(panels * side + 3, side + 2)
    *matrices, last = figure.subplots(1, panels)
    if result.background is not None and trades:
        _draw_trade_off(last, result.background)
        last = matrices.pop()
    if learned:
        before, after = (result.later_scores(personalised=it) for it in (False, True))
        _draw_confusion(matrices[0], before, f"Later data, before learning: {result.before:.1%}")
        title = "After, on the same bout" if result.same_bout else "After learning"
        _draw_confusion(matrices[1], after, f"{title}: {result.after:.1%}")
        matrices[1].set(yticklabels=[], ylabel="")
        _draw_curve(last, result)
    else:
        _draw_confusion(matrices[0], result.scores, "All that was held out")
        places = range(len(result.folds))
        last.bar(places, [fold.before for fold in result.folds], color=COLOURS[0])
        names = [plain(fold.name, 12) for fold in result.folds]
        every = len(names) // _MOST_NUMBERED + 1
        last.set_xticks(places[::every], names[::every], rotation=90)
        last.set(title=f"By {result.split}", xlabel=f"Held-out {result.split}", ylim=(0, 1))
    by_window = ", by window" * result.scores.by_window
    figure.suptitle(f"Held out by {result.split}{by_window}: {headline(result.scores)}")
    last.set_box_aspect(1)
    last.set_ylabel("Accuracy on later data")
    last.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    last.spines[["top", "right"]].set_visible(False)
    return figure


def _draw_confusion(axes: Axes, scores: Scores, title: str) -> None:
    unnamed = scores.support - scores.confusion.sum(axis=1)
    counts = np.column_stack([scores.confusion, *[unnamed] * bool(unnamed.any())])
    shares = counts / np.maximum(scores.support, 1)[:, None]
    axes.imshow(shares, cmap="Blues", vmin=0, vmax=1)
    names = [plain(label, 24) for label in scores.classes]
    columns = [*names, "unknown, or no window" if scores.windowless_count else "unknown"][
        : shares.shape[1]
    ]
    axes.set_xticks(range(len(columns)), columns, rotation=45, ha="right", rotation_mode="anchor")
    axes.set_yticks(range(len(names)), names)
    axes.set(title=title, xlabel="Predicted (% of the row)", ylabel="True")
    for row, column in np.argwhere(shares >= 0.005) if len(names) <= _MOST_NUMBERED else ():
        share = shares[row, column]
        ink = "white" if share > 0.55 else "black"
        axes.text(column, row, f"{100 * share:.0f}", ha="center", va="center", color=ink, size=9)


def _draw_curve(axes: Axes, result: Evaluation) -> None:
    curves = np.array([fold.curve for fold in result.folds])
    shares = np.linspace(0, 1, curves.shape[1])
    thin = axes.plot(shares, curves.T, color="#bbbbbb", linewidth=0.8)
    bold = axes.plot(shares, curves.mean(axis=0), color=COLOURS[0], linewidth=2.2, marker="o", ms=4)
    windows = np.mean([fold.personalised for fold in result.folds])
    names = ["mean", f"each {result.split}"]
    axes.legend([bold[0], thin[0]], names, frameon=False, loc="lower center", ncols=2)
    axes.set(
        title="Learning curve" + ", on the same bout" * bool(result.same_bout),
        xlabel=f"Share learned, of about {windows:,.0f} windows",
    )
    # The legend has a strip of its own, below the lowest curve.
    axes.set_ylim(curves.min() - 0.2 * max(1 - curves.min(), 0.05), 1.005)
    axes.xaxis.set_major_formatter(PercentFormatter(1, decimals=0))


def _draw_trade_off(axes: Axes, background: Background) -> None:
    points = np.array([(t.false_events_per_hour, t.missed_events) for t in background.trade_offs])
    axes.plot(*points.T, color=COLOURS[1], marker="o", ms=4)
    scale, named = np.ptp(points, axis=0) + 1e-9, list[NDArray[np.float64]]()
    # The value in use is named first, and then each other that has room.
    for own, at in sorted(
        zip(background.trade_offs, points, strict=True),
        key=lambda p: p[0].reject != background.reject,
    ):
        if all((np.abs(at - other) > scale * [0.16, 0.06]).any() for other in named):
            text = f"{own.reject:g}" if named else f"reject = {own.reject:g}"
            axes.annotate(text, at, (6, 5), textcoords="offset points", size=8)
            named.append(at)
    axes.plot(*named[0], "o", ms=11, mfc="none", mec="black")
    axes.margins(0.12)
    axes.set(title="As reject varies", ylabel="Missed events", box_aspect=1)
    axes.set_xlabel("False events an hour on the background")
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    axes.spines[["top", "right"]].set_visible(False)
