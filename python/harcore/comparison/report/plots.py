"""A comparison's plots, as SVG."""

import io
from collections.abc import Sequence
from itertools import cycle, product

import numpy as np
from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter, LogLocator, NullFormatter
from matplotlib.transforms import Bbox

from harcore._base.figures import COLOURS, new_figure, plain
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
#: With more points than this, those off the front have only their rank, so that the names fit.
_MOST_NAMED = 20
#: A name's size, and how far from its point it may lie, in typographic points; and on which sides.
_FONT, _REACHES = 7.5, (5, 14, 24, 36, 50)
_SIDES = ((0, 1), (-1, 1), (0, -1), (1, -1), (-1, 0), (1, 0), (1, 1), (-1, -1))


def colours(comparison: Ranking) -> dict[str, str]:
    """A colour for each family."""
    return dict(zip(sorted({result.family for result in comparison}), cycle(COLOURS)))


def trade_offs(comparison: Ranking) -> dict[str, Figure]:
    """Macro F1 against each cost that was measured, by the cost's title."""
    budget, palette = comparison.budget, colours(comparison)
    limits = {"flash_bytes": budget.flash, "ram_bytes": budget.ram, "nbytes": budget.max_bytes}
    plots = {}
    for cost, (title, unit) in _AXES.items():
        measured = {r: value for r in comparison if (value := r.cost(cost)) is not None}
        if not measured:
            continue
        figure, axes = _blank(7.5, 4.6)
        steps = pareto_front(comparison.results, cost)
        values, scores = [measured[r] for r in steps], [100 * r.f1 for r in steps]
        axes.step(
            [*values, max(measured.values())], [*scores, scores[-1]], "#999", where="post", lw=1
        )
        for result, value in measured.items():
            colour = palette[result.family]
            face = colour if result.fits else "none"
            spread = 100 * (result.scores.spread("f1") or 0)
            axes.errorbar(value, 100 * result.f1, spread, color=colour, alpha=0.25, linewidth=1)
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
        axes.set_ylim(top=min(axes.get_ylim()[1], 101))
        _name_points(figure, axes, comparison, measured, steps)
        plots[title] = figure
    return plots


def _name_points(
    figure: Figure,
    axes: Axes,
    comparison: Ranking,
    costs: dict[ModelResult, float],
    front: list[ModelResult],
) -> None:
    """Names the winner and the front, then the rest. Where there is no room, a rank stands in."""
    figure.draw_without_rendering()
    figure.set_layout_engine("none")
    inches = axes.transData + figure.dpi_scale_trans.inverted()
    points = {r: 72 * inches.transform((cost, 100 * r.f1)) for r, cost in costs.items()}
    frame = Bbox(72 * figure.dpi_scale_trans.inverted().transform(axes.bbox.get_points()))
    taken = [Bbox([at - 4, at + 4]) for at in points.values()]
    palette, ranks = colours(comparison), {r: rank for rank, r in enumerate(comparison, 1)}
    for result in sorted(points, key=lambda r: (r is not comparison.best, r not in front)):
        is_key = result is comparison.best or result in front
        names = [plain(result.name, 40)] * (is_key or len(points) <= _MOST_NAMED)
        # A name is wide, so it keeps its distance, and a line says whose it is.
        choices = [*product(names, _REACHES[1:]), *product([str(ranks[result])], _REACHES)]
        for (text, reach), (right, up) in product(choices, _SIDES):
            size = np.array([0.58 * _FONT * len(text), _FONT + 1])
            offset = np.array([right, up]) * (reach + 4 * (result is comparison.best))
            corner = points[result] + offset + size * (np.array([right, up]) - 1) / 2
            box = Bbox([corner, corner + size])
            if frame.count_contains(box.get_points()) < 2 or box.count_overlaps(taken):
                continue
            taken.append(box)
            line = {"arrowstyle": "-", "color": "#555", "lw": 0.5, "shrinkA": 0, "shrinkB": 3}
            line["relpos"] = (1 - right) / 2, (1 - up) / 2
            axes.annotate(
                text,
                (costs[result], 100 * result.f1),
                tuple(offset),
                textcoords="offset points",
                ha=("right", "center", "left")[right + 1],
                va=("top", "center", "bottom")[up + 1],
                size=_FONT,
                color="black" if is_key else palette[result.family],
                arrowprops=line if reach > _REACHES[0] else None,
            )
            break


def fold_spread(comparison: Ranking, results: Sequence[ModelResult]) -> Figure:
    """Each fold's macro F1, with a line joining the same fold. The results are numbered from 1."""
    figure, axes = _blank(5.2, 3.4)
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
    return figure


def _blank(width: float, height: float) -> tuple[Figure, Axes]:
    figure = new_figure(width, height)
    axes = figure.subplots()
    axes.set_ylabel("Macro F1, %")
    axes.grid(color="#eee")
    axes.spines[["top", "right"]].set_visible(False)
    return figure, axes


def svg(figure: Figure) -> bytes:
    file = io.BytesIO()
    with rc_context({"svg.hashsalt": "harcore"}):
        figure.savefig(file, format="svg", metadata={"Date": None})
    return file.getvalue()
