"""Writes measured rows into the tables of docs/, and draws the plot of the headline figures.

A table follows a line `<!-- bench: NAME -->`. Rows that were not measured stay as they are.
"""

import re
from pathlib import Path

from harcore._base.figures import new_figure

DOCS = Path(__file__).parents[1] / "docs"
TABLE = re.compile(r"(?m)^(<!-- bench: (.*) -->\n)((?:\|.*\n)*)")
PLOTTED = ("test-then-train", "batch predict")


def publish(tables):
    """`tables` holds each row's cells by column, by table and row."""

    def rewritten(found):
        header, *lines = [split(line) for line in found[3].splitlines()] or [[""]]
        rows = {cells[0]: dict(zip(header[1:], cells[1:], strict=True)) for cells in lines[1:]}
        for row, cells in tables.get(found[2], {}).items():
            rows[row] = rows.get(row, {}) | cells
        return found[1] + markdown(rows, header[0])

    for page in DOCS.glob("*.md"):
        page.write_text(TABLE.sub(rewritten, page.read_text()))


def split(line):
    return [cell.strip() for cell in line.strip()[1:-1].split("|")]


def markdown(rows, corner=""):
    columns = list(dict.fromkeys(column for cells in rows.values() for column in cells))
    lines = [
        [corner, *columns],
        *([row, *(c.get(n, "") for n in columns)] for row, c in rows.items()),
    ]
    text = [f"| {' | '.join(cells)} |\n" for cells in lines]
    return "".join([text[0], "|---" * len(lines[0]) + "|\n", *text[1:]])


def draw(microseconds, sizes):
    """Only if all of its cases were measured."""
    if not all(f"{size:,} stored" in microseconds[name] for name in PLOTTED for size in sizes):
        return
    figure = new_figure(9, 3.6)
    titles = ("Predict, then learn", "Predict in one batch")
    for axes, name, title in zip(figure.subplots(1, 2), PLOTTED, titles, strict=True):
        cases = [microseconds[name][f"{size:,} stored"] for size in sizes]
        ends = []
        for contender in cases[0]:
            own, times = contender.startswith("harcore"), [case[contender] for case in cases]
            style = {"color": "#0b6bcb", "linewidth": 2.4} if own else {"color": "#6b7078"}
            axes.loglog(sizes, times, marker="o", markersize=3, **style)
            ends.append((times[-1], contender, style["color"]))
        label_ends(axes, sizes[-1], ends)
        axes.set(title=title, xlabel="Rows stored", xlim=(sizes[0] * 0.8, sizes[-1] * 12))
        axes.set_xticks(sizes, [f"{size:,}" for size in sizes])
        axes.yaxis.set_major_formatter(lambda value, _: f"{value:,g}")
        axes.minorticks_off()
        axes.spines[["top", "right"]].set_visible(False)
    figure.axes[0].set_ylabel("Microseconds a row")
    figure.savefig(DOCS / "knn-speed.png", dpi=110)


def label_ends(axes, x, ends):
    low, high = axes.get_ylim()
    height = 0
    for time, name, colour in sorted(ends):
        height = max(time, height * (high / low) ** 0.055)
        axes.text(x * 1.12, height, name, color=colour, va="center", fontsize=9)
