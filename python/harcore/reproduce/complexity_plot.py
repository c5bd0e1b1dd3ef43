"""Bars of each model's score and costs, beside the published ones."""

from typing import Any

import numpy as np
from matplotlib.figure import Figure

from harcore._base.figures import COLOURS, new_figure
from harcore.comparison.report.table import number_text

_PANELS = (
    ("f1", 100, "Macro F1, % (table 12)"),
    ("nbytes", 1e-3, "Memory, kB (figure 12): model bytes; the paper's is an iPhone XR's RAM"),
    ("latency", 1e6, "Prediction time, µs (figure 13): this machine; the paper's is an iPhone XR"),
    ("n_parameters", 1, "Trainable parameters (figure 14)"),
)


def draw_complexity(models: list[dict[str, Any]]) -> Figure:
    """Draws the "models" of `reproduce_complexity`'s result."""
    figure = new_figure(13, 7)
    places = np.arange(len(models))
    for axes, (name, scale, title) in zip(figure.subplots(2, 2).flat, _PANELS, strict=True):
        sides = (
            ("harcore", models, COLOURS[0]),
            ("paper", [m["paper"] for m in models], "#BBBBBB"),
        )
        for shift, (label, rows, colour) in zip((-0.2, 0.2), sides, strict=True):
            values = [scale * row[name] for row in rows]
            bars = axes.bar(
                places + shift, values, 0.4, label=label, color=colour, log=name != "f1"
            )
            axes.bar_label(bars, [number_text(value) for value in values], fontsize=8)
        if name != "f1":
            axes.set_ylim(bottom=axes.get_ylim()[0] / 5)
        axes.set_xticks(places, [model["name"] for model in models])
        axes.set_title(title, fontsize=10, loc="left")
        axes.spines[["top", "right"]].set_visible(False)
    figure.legend(*axes.get_legend_handles_labels(), loc="outside lower center", ncols=2)
    return figure
