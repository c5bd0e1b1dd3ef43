"""Plots activities and events over the signal, in memory that does not grow with it."""

from collections import defaultdict
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from numpy.typing import NDArray

from harcore._base.figures import COLOURS, new_figure, plain
from harcore.cli.predictions.decided import EndedEvents
from harcore.cli.predictions.log_scores import as_word
from harcore.cli.predictions.minutes import unknown_name
from harcore.cli.predictions.predictor import LogPredictor, PredictedChunk
from harcore.data.channels import are_numbered
from harcore.data.sensors import sensors_among
from harcore.evaluation.moments import nearest_from
from harcore.io.vocabulary import NO_CODE

Shares = dict[str, NDArray[np.float64]]
Bins = NDArray[np.bool_]

#: The signal is kept as the range in each of this many bins, which double in width as it grows.
_BINS = 1024
_MOST_SENSORS = 3
#: More breaks between recordings than this are only ticks, or they would hide the signal.
_MOST_BREAK_LINES = 30
#: The least height of a mark, as a share of its lane, so that a brief activity still shows.
_LEAST_HEIGHT = 0.2
#: How far above the middle of a lane its events are, in lanes: just clear of the marks.
_EVENTS_ABOVE = 0.44
_LOGGED_COLOUR, _UNKNOWN_COLOUR = "#333333", "#999999"
_COLOURS = [colour for colour in COLOURS if colour != _UNKNOWN_COLOUR]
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
        #: The same for each code of a logged label.
        self._logged: dict[int, NDArray[np.float64]] = defaultdict(lambda: np.zeros(_BINS))
        #: For each label, the events that begin in each bin, and those that reach into it.
        self._begun: dict[Any, NDArray[np.float64]] = defaultdict(lambda: np.zeros(_BINS))
        self._lasting: dict[Any, NDArray[np.float64]] = defaultdict(lambda: np.zeros(_BINS))
        self._breaks = np.zeros(_BINS, dtype=bool)
        self._width, self._count, self._origin, self._recording = 1, 0, 0, 0

    def add(self, part: PredictedChunk) -> None:
        if len(part.samples):
            self._add_samples(part)
        if len(part.labels):
            self._vote(part)
        if part.events is not None and self._predictor.model._decides:
            self._add_events(part.events)

    def _add_samples(self, part: PredictedChunk) -> None:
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
        if part.codes is not None:
            for code in np.unique(part.codes[part.codes != NO_CODE]).tolist():
                self._logged[code][bins] += np.add.reduceat(part.codes == code, edges, dtype=int)
        self._count = end

    def _add_events(self, events: EndedEvents) -> None:
        ends = np.minimum(self._origin + np.array([events.begin, events.end - 1]), self._count - 1)
        for label in np.unique(events.labels).tolist():
            first, last = ends[:, events.labels == label] // self._width
            begun, ended = (np.bincount(own, minlength=_BINS) for own in (first, last))
            self._begun[label] += begun
            self._lasting[label] += np.cumsum(begun - ended) + ended

    def draw(self) -> Figure:
        layout = self._predictor.layout
        used = -(-self._count // self._width)
        seconds = self._count / layout.rate
        unit, size = ("h", 3600) if seconds > 18_000 else ("min", 60) if seconds > 300 else ("s", 1)
        bounds = np.minimum(np.arange(used + 1) * self._width, self._count)
        edges, word_of = bounds / layout.rate / size, self._predictor.state.labels.word_of
        said = {as_word(label): own[:used] / np.diff(bounds) for label, own in self._votes.items()}
        logged = {
            str(word_of(code)): own[:used] / np.diff(bounds) for code, own in self._logged.items()
        }
        unknown = as_word(self._predictor.model.unknown)
        words = sorted({*said, *logged}, key=lambda w: (w == unknown, len(w) * w.isdecimal(), w))

        lane = 0.46 if logged else 0.34
        heights = [min(lane * len(words) + 0.2, 12), *[1.5] * len(self._sensors)]
        figure = new_figure(12, sum(heights) + 1)
        lanes, *signals = figure.subplots(len(heights), sharex=True, height_ratios=heights)
        _draw_lanes(lanes, words, said, logged, edges, unknown)
        for label, begun in self._begun.items():
            level = words.index(as_word(label)) - _EVENTS_ABOVE
            _draw_events(lanes, level, begun[:used] > 0, self._lasting[label][:used] > 0, edges)
        title = "Predicted activity" + " in colour, and the logged label in black" * bool(logged)
        events = " A line from a dot is an event." * bool(self._begun)
        lanes.set_title(f"{title}. Height is the share of the time.{events}", size="medium")
        for axes, columns in zip(signals, self._sensors, strict=True):
            self._draw_sensor(axes, columns, edges)
            if unknown in said:
                style = {"color": _UNKNOWN_COLOUR, "alpha": 0.3, "lw": 0, "zorder": 0}
                axes.stairs(
                    said[unknown] > 0.5,
                    edges,
                    fill=True,
                    transform=axes.get_xaxis_transform(),
                    **style,
                )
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
        top = 1 if len(breaks) <= _MOST_BREAK_LINES else 0.05
        axes.vlines(breaks, 0, top, "black", ":", lw=0.7, transform=axes.get_xaxis_transform())

    def _vote(self, part: PredictedChunk) -> None:
        """A window's label is drawn over the step at its middle."""
        window, step = self._predictor.window, self._predictor.step
        first = self._origin + part.first * step + nearest_from(window, step)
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
        for counts in (self._votes, self._logged, self._begun, self._lasting):
            counts.update({label: merged(own, np.add, 0) for label, own in counts.items()})
        self._width *= 2


def _draw_lanes(
    axes: Axes,
    words: list[str],
    said: Shares,
    logged: Shares,
    edges: NDArray[np.float64],
    unknown: str,
) -> None:
    """A lane for each activity: predictions rise from its line, and logged labels hang from it."""
    up, down = (0.44, 0.24) if logged else (0.68, 0)
    for place, word in enumerate(words):
        line = place + (up - down) / 2
        colour = _UNKNOWN_COLOUR if word == unknown else _COLOURS[place % len(_COLOURS)]
        axes.axhline(line, color="#dddddd", linewidth=0.6, zorder=0)
        for shares, height, ink in ((said, -up, colour), (logged, down, _LOGGED_COLOUR)):
            if (share := shares.get(word)) is not None:
                marks = np.where(share > 0, share.clip(_LEAST_HEIGHT, 1), 0)
                axes.stairs(line + height * marks, edges, baseline=line, fill=True, color=ink, lw=0)
    names = [plain(word) for word in words]
    if unknown in said:
        part = np.average(said[unknown], weights=np.diff(edges))
        names[-1] = f"{plain(unknown_name(unknown))} ({part:.0%})"
    axes.set_yticks(range(len(words)), names)
    axes.set(ylim=(len(words) - 0.4, -0.6), xlim=(0, edges[-1]))


def _draw_events(
    axes: Axes, level: float, begun: Bins, lasting: Bins, edges: NDArray[np.float64]
) -> None:
    starts = edges[:-1][begun]
    spans = edges[np.flatnonzero(np.diff(lasting, prepend=False, append=False))].reshape(-1, 2)
    axes.hlines(np.full(len(spans), level), spans[:, 0], spans[:, 1], "black", lw=0.9)
    axes.plot(starts, np.full(len(starts), level), "o", color="black", ms=3)
