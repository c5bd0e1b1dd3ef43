"""Plots an evaluation: its confusion matrices and its learning curve."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from harcore._base.figures import COLOURS, new_figure, plain
from harcore.evaluation.results import Evaluation

_MOST_NUMBERED = 20


def draw_scores(result: Evaluation) -> Figure:
    """For a model that cannot learn there is one matrix, and a bar for each fold."""
    learned = any(fold.personalised for fold in result.folds)
    side = min(max(3.4, 0.34 * len(result.classes)), 12)
    panels = 2 + learned
    figure = new_figure(panels * side + 3, side + 1.7)
    *matrices, last = figure.subplots(1, panels)
    if learned:
        _draw_confusion(matrices[0], result, False, f"Before personalising: {result.before:.1%}")
        _draw_confusion(matrices[1], result, True, f"After personalising: {result.after:.1%}")
        matrices[1].set(yticklabels=[], ylabel="")
        _draw_curve(last, result)
    else:
        _draw_confusion(matrices[0], result, False, f"Accuracy: {result.before:.1%}")
        places = range(len(result.folds))
        last.bar(places, [fold.before for fold in result.folds], color=COLOURS[0])
        last.set_xticks(places, [plain(fold.name, 12) for fold in result.folds], rotation=90)
        last.set(title=f"By {result.split}", xlabel=f"Held-out {result.split}", ylim=(0, 1))
    last.set_box_aspect(1)
    last.set_ylabel("Accuracy on later windows")
    last.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    last.spines[["top", "right"]].set_visible(False)
    return figure


def _draw_confusion(axes: Axes, result: Evaluation, personalised: bool, title: str) -> None:
    counts = result.confusion(personalised=personalised)
    shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
    axes.imshow(shares, cmap="Blues", vmin=0, vmax=1)
    names = [plain(label, 24) for label in result.classes]
    axes.set_xticks(range(len(names)), names, rotation=45, ha="right", rotation_mode="anchor")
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
    axes.legend(
        [bold[0], thin[0]], ["mean", f"each {result.split}"], frameon=False, loc="lower right"
    )
    axes.set(title="Learning curve", xlabel=f"Share learned, of about {windows:,.0f} windows")
    axes.set_ylim(top=1.005)
    axes.xaxis.set_major_formatter(PercentFormatter(1, decimals=0))
