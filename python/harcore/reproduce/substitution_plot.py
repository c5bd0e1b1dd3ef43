"""Plots the substitution experiments."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import NullLocator, PercentFormatter

from harcore._base.figures import COLOURS, new_figure, plain
from harcore.reproduce.substitution_runs import (
    METHODS,
    REPEATING,
    Interval,
    Run,
    interval_of,
    mean_of,
)

_SCHEMES = ("fifo", *(f"ss{number}" for number in range(1, 9)), "adaptive")
_MAIN_METHODS = ("fifo", "paw", "paw-adwin", "ss6", "fifo+lsh", "ss6+lsh", "adaptive")
_PERIODS = {
    "test_then_train": "Test, then train",
    "replay": "The same windows afterwards",
    "later": "Later windows, never learned",
}
#: A method keeps its look in every plot.
_LOOKS: dict[str, dict[str, Any]] = {
    **{method: {"color": colour} for method, colour in zip(_SCHEMES, COLOURS, strict=True)},
    "adaptive": {"color": "black", "linewidth": 2.2},
    "paw": {"color": COLOURS[1], "linestyle": "-."},
    "paw-adwin": {"color": COLOURS[5], "linestyle": "-."},
    "fifo+lsh": {"color": COLOURS[0], "linestyle": ":", "marker": "x"},
    "ss6+lsh": {"color": COLOURS[6], "linestyle": ":", "marker": "x"},
}


def draw_substitution(runs: Sequence[Run], repeated: Any) -> Iterator[tuple[str, Figure]]:
    """Each plot, with a name for its file."""
    yield "no-learning", _lines(runs, {"no_learning": "No learning"}, ("fifo", "fifo+lsh"))
    yield "schemes", _lines(runs, _PERIODS, _SCHEMES)
    yield "methods", _lines(runs, _PERIODS, _MAIN_METHODS)
    yield "spread", _boxes(runs)
    activity = plain(repeated, 20)
    repeats = {f"repeated_{times}": f"After {activity} x {times}" for times in (10, 100)}
    yield "repeated", _lines(runs, repeats, REPEATING)
    times = {"learning_us": "Test, then train", "predicting_us": "Predict, in one batch"}
    yield "time", _lines(runs, times, _MAIN_METHODS, "Microseconds of CPU time a window")
    if any(run.joules is not None for run in runs):
        energy = {"joules": "Test, then train"}
        yield "energy", _lines(runs, energy, _MAIN_METHODS, "Joules a window, estimated")


def _panels(runs: Sequence[Run], titles: dict[str, str]) -> tuple[Figure, dict[str, Axes]]:
    measures = [measure for measure in titles if mean_of(runs, measure, "ss6", None) is not None]
    figure = new_figure(4.2 * len(measures) + 1.6, 4.2)
    row = figure.subplots(1, len(measures), sharey=True, squeeze=False)[0]
    for measure, axes in zip(measures, row, strict=True):
        axes.set_title(titles[measure])
        axes.spines[["top", "right"]].set_visible(False)
        axes.grid(axis="y", color="#eeeeee")
    return figure, dict(zip(measures, row, strict=True))


def _lines(
    runs: Sequence[Run], titles: dict[str, str], methods: Sequence[str], unit: str | None = None
) -> Figure:
    figure, panels = _panels(runs, titles)
    sizes = sorted({run.capacity for run in runs})
    for measure, axes in panels.items():
        for method in methods:
            own = [run for run in runs if run.method == method]
            found = [interval_of(own, measure, method, size) or Interval(0, 0) for size in sizes]
            means, widths = np.array([(each.mean, each.half_width or 0) for each in found]).T
            (line,) = axes.plot(sizes, means, label=method, **{"marker": ".", **_LOOKS[method]})
            if unit is None:
                band = np.clip([means - widths, means + widths], 0, 1)
                axes.fill_between(sizes, *band, color=line.get_color(), alpha=0.1, linewidth=0)
        axes.set(xscale="log", xlabel="Capacity")
        shown = [size for size in sizes if size <= 2000 or size == sizes[-1]]
        axes.set_xticks(shown, [f"{size:,}" for size in shown])
        axes.xaxis.set_minor_locator(NullLocator())
    first = next(iter(panels.values()))
    first.set_ylabel(unit or "Accuracy, with its 95% interval")
    if unit is None:
        first.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    else:
        first.set_yscale("log")
    figure.legend(*first.get_legend_handles_labels(), loc="outside right center", frameon=False)
    return figure


def _boxes(runs: Sequence[Run]) -> Figure:
    figure, panels = _panels(runs, _PERIODS)
    for measure, axes in panels.items():
        values = [[getattr(r, measure) for r in runs if r.method == m] for m in METHODS]
        axes.boxplot(values, whis=(0, 100), medianprops={"color": COLOURS[0]})
        axes.set_xticks(range(1, len(METHODS) + 1), list(METHODS), rotation=90)
    first = next(iter(panels.values()))
    first.set_ylabel("Accuracy, over capacities and seeds")
    first.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    return figure
