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
from harcore.comparison.entry import Entry, front
from harcore.comparison.standings import Comparison

_MARKERS = {"float32": "o", "int16": "s", "int8": "^"}
_AXES = {
    "flash_bytes": ("Flash, emulated build", "B"),
    "ram_bytes": ("RAM, emulated build", "B"),
    "joules": ("Energy for a window, estimated", "J"),
    "nbytes": ("Model size", "B"),
    "latency": ("Time for a window on this machine", "s"),
}


def colours(comparison: Comparison) -> dict[str, str]:
    return dict(zip(sorted({entry.family for entry in comparison}), cycle(COLOURS)))


def trade_offs(comparison: Comparison) -> dict[str, bytes]:
    """Macro F1 against each cost that was measured, by the cost's title."""
    budget, palette = comparison.budget, colours(comparison)
    limits = {"flash_bytes": budget.flash, "ram_bytes": budget.ram, "nbytes": budget.max_bytes}
    plots = {}
    for cost, (title, unit) in _AXES.items():
        priced = {e: price for e in comparison if (price := e.cost(cost)) is not None}
        if not priced:
            continue
        figure, axes = _blank()
        steps = front(comparison.entries, cost)
        prices, scores = [priced[e] for e in steps], [100 * e.f1 for e in steps]
        axes.step(
            [*prices, max(priced.values())], [*scores, scores[-1]], "#999", where="post", lw=1
        )
        for entry, price in priced.items():
            colour = palette[entry.family]
            face = colour if entry.fits else "none"
            axes.plot(price, 100 * entry.f1, _MARKERS[entry.precision], mec=colour, mfc=face)
        if comparison.best in priced:
            best = comparison.reference
            axes.plot(priced[best], 100 * best.f1, "o", ms=15, mfc="none", mec="black")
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


def fold_spread(comparison: Comparison, entries: Sequence[Entry]) -> bytes:
    """Each fold's macro F1, with a line joining the same fold. The entries are numbered from 1."""
    figure, axes = _blank()
    palette = colours(comparison)
    scores = 100 * np.array([entry.scores.per_fold("f1") for entry in entries])
    places = np.arange(1, len(entries) + 1)
    axes.plot(places, scores, color="#ccc", linewidth=0.7)
    for place, entry, own in zip(places, entries, scores, strict=True):
        axes.plot(np.full(len(own), place), own, "o", ms=4, color=palette[entry.family])
        axes.plot(place, own.mean(), "_", ms=26, mew=2, color="black")
    axes.set(
        xticks=places, xlim=(0.5, len(entries) + 0.5), xlabel="Model, as numbered in the table"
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
