"""Draws the README's picture of a day: python -m bench.day_picture"""

import numpy as np

import harcore
from bench.publishing import DOCS
from bench.streams import like, on_a_table
from harcore._base.figures import COLOURS, new_figure

TABLE, SHAKING = "on a table", "shaking"
PAUSE_SECONDS = 30


def day_of(wearer):
    """The exercises on one arm, between made-up pauses. Gives each part's name and samples."""
    sets = [recording for recording in wearer if recording.name.endswith("left")]
    random, parts = np.random.default_rng(0), []
    seconds = np.arange(PAUSE_SECONDS * wearer.rate)[:, None] / wearer.rate
    tables = on_a_table(wearer, len(sets))
    for number, (exercise, table) in enumerate(zip(sets, tables, strict=True)):
        if number % 3 == 2:
            swing = np.sin(2 * np.pi * 4 * seconds + np.arange(6)) * [1.2, 0.5, 0.3, 1, 2, 3]
            parts.append((SHAKING, random.normal(swing + np.eye(6)[1], 0.1)))
        else:
            parts.append((TABLE, np.resize(table.samples, (len(seconds), 6))))
        parts.append((exercise.labels[0], exercise.samples))
    return [*parts, parts[0]]


def draw(model, wearer):
    names, signals = zip(*day_of(wearer), strict=True)
    samples = np.concatenate(signals)
    found = model.predict_recordings(like(wearer, [samples]))
    events = found.events()
    edges = np.cumsum([0, *map(len, signals)]) / wearer.rate
    centres, half = (found.start + found.end) / 2, model.step / wearer.rate / 2
    lanes = {
        "What happened": (names, edges[:-1], edges[1:]),
        "Labels": (found.labels, centres - half, centres + half),
        "Events": (events.labels, events.start, events.end),
    }
    colours = dict(zip(model.classes_, COLOURS, strict=False))
    colours |= {model.unknown: "#cccccc", TABLE: "#eeeeee", SHAKING: "#eeeeee"}

    figure = new_figure(11, 3)
    above, below = figure.subplots(2, sharex=True, height_ratios=[1, 2.2])
    above.plot(np.arange(len(samples)) / wearer.rate / 60, samples[:, :3], lw=0.4)
    for line, grey in zip(above.lines, ("#222222", "#666666", "#aaaaaa"), strict=True):
        line.set_color(grey)
    above.set_yticks([0], ["Acceleration"])
    for place, (labels, start, end) in enumerate(lanes.values()):
        spans = np.column_stack([start, end - start]) / 60
        fills = [colours[label] for label in labels]
        below.broken_barh(spans, (place - 0.42, 0.84), color=fills, lw=0, antialiased=False)

    def write(place, time, text, dark):
        style = {"ha": "center", "va": "center", "size": 7, "color": "k" if dark else "w"}
        below.text(time / 60, place, text, **style)

    light = {"#ccbb44", "#66ccee", "#eeeeee"}
    for name, time in zip(names, (edges[:-1] + edges[1:]) / 2, strict=True):
        write(0, time, "\n".join(name.rsplit(" ", 1)), colours[name] in light)
    is_unknown = np.pad(found.labels == model.unknown, 1)
    for first, last in np.flatnonzero(np.diff(is_unknown)).reshape(-1, 2):
        if centres[last - 1] - centres[first] > PAUSE_SECONDS / 2:
            write(1, (centres[first] + centres[last - 1]) / 2, model.unknown, dark=True)
    for label, start, end in zip(events.labels, events.start, events.end, strict=True):
        if end - start > PAUSE_SECONDS / 2:
            write(2, (start + end) / 2, f"{end - start:.0f} s", colours[label] in light)
    below.set_yticks(range(len(lanes)), lanes)
    below.set(xlabel="Minutes", xlim=(0, edges[-1] / 60), ylim=(2.55, -0.5))
    for axes in (above, below):
        axes.spines[:].set_visible(False)
        axes.tick_params(left=False, bottom=axes is below)
    return figure


if __name__ == "__main__":
    watch = harcore.datasets.load_watch()
    trained = harcore.train(watch[watch.subjects != 1])
    draw(trained, watch[watch.subjects == 1]).savefig(DOCS / "day.png", dpi=110)
