"""Plots predicted activities over the signal, in memory that does not grow with its length."""

from collections import defaultdict
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from numpy.typing import NDArray

from harcore._base.figures import COLOURS, new_figure, plain
from harcore.cli.predictions.predictor import LogPredictor, PredictedChunk
from harcore.data.channels import are_numbered
from harcore.data.sensors import sensors_among

#: The signal is kept as the range in each of this many bins, which double in width as it grows.
_BINS = 4096
_MOST_SENSORS = 3
_AXIS_COLOURS = ("#222222", "#0066aa", "#cc5500", "#777777")


class ActivityTimeline:
    """Recordings are laid end to end, with a dotted line between them."""

    def __init__(self, predictor: LogPredictor) -> None:
        self._predictor = predictor
        channels = predictor.layout.channels
        threes = np.array_split(np.arange(len(channels)), -(-len(channels) // 3))
        sensors = (
            [part.tolist() for part in threes]
            if are_numbered(channels)
            else sensors_among(channels)
        )
        self._sensors = sensors[:_MOST_SENSORS]
        self._low = np.full((_BINS, len(channels)), np.inf, dtype=np.float32)
        self._high = -self._low
        #: For each label, the samples of each bin that were given it.
        self._votes: dict[Any, NDArray[np.float64]] = defaultdict(lambda: np.zeros(_BINS))
        self._breaks = np.zeros(_BINS, dtype=bool)
        self._width, self._count, self._origin, self._recording = 1, 0, 0, 0

    def add(self, part: PredictedChunk) -> None:
        while self._count + len(part.samples) > _BINS * self._width:
            self._halve()
        if part.recording != self._recording:
            self._recording, self._origin = part.recording, self._count
            self._breaks[self._count // self._width] |= self._count > 0
        end = self._count + len(part.samples)
        bins = np.arange(self._count // self._width, (end - 1) // self._width + 1)
        edges = np.maximum(bins * self._width - self._count, 0)
        self._low[bins] = np.minimum(self._low[bins], np.minimum.reduceat(part.samples, edges))
        self._high[bins] = np.maximum(self._high[bins], np.maximum.reduceat(part.samples, edges))
        self._count = end
        if len(part.labels):
            self._vote(part)

    def draw(self) -> Figure:
        layout = self._predictor.layout
        used = -(-self._count // self._width)
        seconds = self._count / layout.rate
        unit, size = ("h", 3600) if seconds > 18_000 else ("min", 60) if seconds > 300 else ("s", 1)
        edges = np.minimum(np.arange(used + 1) * self._width, self._count) / layout.rate / size
        labels = sorted(self._votes)
        votes = np.array([self._votes[label][:used] for label in labels])
        winners = np.where(votes.any(axis=0), votes.argmax(axis=0), -1)

        heights = [min(0.26 * len(labels) + 0.3, 8), *[1.7] * len(self._sensors)]
        figure = new_figure(12, sum(heights) + 0.9)
        lanes, *signals = figure.subplots(len(heights), sharex=True, height_ratios=heights)
        for place in range(len(labels)):
            colour = COLOURS[place % len(COLOURS)]
            lanes.broken_barh(
                _spans(votes[place] > 0, edges), (place - 0.4, 0.8), color=colour, lw=0, alpha=0.35
            )
            spans = _spans(winners == place, edges)
            lanes.broken_barh(spans, (place - 0.4, 0.8), color=colour, lw=0)
            for axes in signals:
                axes.broken_barh(
                    spans,
                    (0, 1),
                    color=colour,
                    lw=0,
                    alpha=0.18,
                    transform=axes.get_xaxis_transform(),
                )
        lanes.set_yticks(range(len(labels)), list(map(plain, labels)))
        lanes.set(ylim=(len(labels) - 0.4, -0.6), xlim=(0, edges[-1]), title="Predicted activity")
        for axes, columns in zip(signals, self._sensors, strict=True):
            self._draw_sensor(axes, columns, edges)
        signals[-1].set_xlabel(f"Recorded time ({unit})")
        return figure

    def _draw_sensor(self, axes: Axes, columns: list[int], edges: NDArray[np.float64]) -> None:
        layout, used = self._predictor.layout, len(edges) - 1
        low, high = self._low[:used, columns], self._high[:used, columns]
        handles = [
            axes.fill_between(edges[:-1], low[:, n], high[:, n], color=colour, alpha=0.6, lw=0.6)
            for n, colour in enumerate(_AXIS_COLOURS[: len(columns)])
        ]
        names = [plain(layout.channels[column]) for column in columns[: len(handles)]]
        axes.legend(handles, names, loc="center left", bbox_to_anchor=(1, 0.5), frameon=False)
        axes.set_ylabel(plain(layout.units[columns[0]] or ""))
        axes.set_ylim(
            low.min() - 0.05 * (spread := high.max() - low.min() or 1), high.max() + 0.05 * spread
        )
        breaks = edges[:-1][self._breaks[:used]]
        axes.vlines(breaks, 0, 1, "black", ":", linewidth=0.7, transform=axes.get_xaxis_transform())

    def _vote(self, part: PredictedChunk) -> None:
        """A window's label is drawn over the step at its middle."""
        window, step = self._predictor.window, self._predictor.step
        first = self._origin + part.first * step + (window - step) // 2
        bounds = first + np.arange(len(part.labels) + 1) * step
        if part.first == 0:
            bounds[0] = self._origin
        for label in np.unique(part.labels).tolist():
            covered = np.concatenate([[0], np.cumsum((part.labels == label) * np.diff(bounds))])
            self._votes[label] += np.diff(
                np.interp(np.arange(_BINS + 1) * self._width, bounds, covered)
            )

    def _halve(self) -> None:
        def merged(bins: NDArray[Any], merge: np.ufunc, empty: float) -> NDArray[Any]:
            pairs = merge(bins[::2], bins[1::2])
            return np.concatenate([pairs, np.full_like(pairs, empty)])

        self._low = merged(self._low, np.minimum, np.inf)
        self._high = merged(self._high, np.maximum, -np.inf)
        self._breaks = merged(self._breaks, np.logical_or, 0)
        self._votes.update({label: merged(own, np.add, 0) for label, own in self._votes.items()})
        self._width *= 2


def _spans(chosen: NDArray[np.bool_], edges: NDArray[np.float64]) -> list[tuple[float, float]]:
    begin, end = (
        edges[np.flatnonzero(np.diff(chosen, prepend=False, append=False))].reshape(-1, 2).T
    )
    return list(zip(begin, end - begin, strict=True))
