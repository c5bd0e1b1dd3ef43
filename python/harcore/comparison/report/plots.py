"""A comparison's plots, as SVG."""

import io
from collections.abc import Sequence
from itertools import cycle

import numpy as np
from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter, LogLocator, NullFormatter

from harcore._base.figures import COLOURS, new_figure
from harcore.comparison.ranking import Ranking
from harcore.comparison.result import ModelResult, pareto_front

_MARKERS = {"float32": "o", "int16": "s", "int8": "^"}
_AXES = {
    "flash_bytes": ("Flash, emulated build", "B"),
    "ram_bytes": ("RAM, emulated build", "B"),
    "joules": ("Energy for a window, estimated", "J"),
    "nbytes": ("Model size", "B"),
    "latency": ("Time for a window on this machine", "s"),
}


def colours(comparison: Ranking) -> dict[str, str]:
    """A colour for each family."""
    return dict(zip(sorted({result.family for result in comparison}), cycle(COLOURS)))


def trade_offs(comparison: Ranking) -> dict[str, bytes]:
    """Macro F1 against each cost that was measured, by the cost's title."""
    budget, palette = comparison.budget, colours(comparison)
    limits = {"flash_bytes": budget.flash, "ram_bytes": budget.ram, "nbytes": budget.max_bytes}
    plots = {}
    for cost, (title, unit) in _AXES.items():
        measured = {r: value for r in comparison if (value := r.cost(cost)) is not None}
        if not measured:
            continue
        figure, axes = _blank()
        steps = pareto_front(comparison.results, cost)
        values, scores = [measured[r] for r in steps], [100 * r.f1 for r in steps]
        axes.step(
            [*values, max(measured.values())], [*scores, scores[-1]], "#999", where="post", lw=1
        )
        for result, value in measured.items():
            colour = palette[result.family]
            face = colour if result.fits else "none"
            axes.plot(value, 100 * result.f1, _MARKERS[result.precision], mec=colour, mfc=face)
        if comparison.best in measured:
            best = comparison.reference
            axes.plot(measured[best], 100 * best.f1, "o", ms=15, mfc="none", mec="black")
        if limit := limits.get(cost):
            axes.axvline(limit, color="#B00020", linestyle="--", linewidth=1)
        axes.set(xscale="log", xlabel=title)
        decades = np.ptp(np.log10(axes.get_xlim()))
        ticks = (1,) if decades > 2.5 else (1, 2, 5) if decades > 1 else (1, 1.5, 2, 3, 4, 5, 7)
        axes.xaxis.set_major_locator(LogLocator(subs=ticks))
        axes.xaxis.set_major_formatter(EngFormatter(unit))
        axes.xaxis.set_minor_formatter(NullFormatter())
        plots[title] = _svg(figure)
    return plots


def fold_spread(comparison: Ranking, results: Sequence[ModelResult]) -> bytes:
    """Each fold's macro F1, with a line joining the same fold. The results are numbered from 1."""
    figure, axes = _blank()
    palette = colours(comparison)
    scores = 100 * np.array([result.scores.per_fold("f1") for result in results])
    places = np.arange(1, len(results) + 1)
    axes.plot(places, scores, color="#ccc", linewidth=0.7)
    for place, result, own in zip(places, results, scores, strict=True):
        axes.plot(np.full(len(own), place), own, "o", ms=4, color=palette[result.family])
        axes.plot(place, own.mean(), "_", ms=26, mew=2, color="black")
    axes.set(
        xticks=places, xlim=(0.5, len(results) + 0.5), xlabel="Model, as numbered in the table"
    )
    return _svg(figure)


def _blank() -> tuple[Figure, Axes]:
    figure = new_figure(5.2, 3.4)
    axes = figure.subplots()
    axes.set_ylabel("Macro F1, %")
    axes.grid(color="#eee")
    axes.spines[["top", "right"]].set_visible(False)
    return figure, axes


def _svg(figure: Figure) -> bytes:
    file = io.BytesIO()
    with rc_context({"svg.hashsalt": "harcore"}):
        figure.savefig(file, format="svg", metadata={"Date": None})
    return file.getvalue()
