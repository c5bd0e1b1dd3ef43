"""What every plot shares."""

from typing import Any

from matplotlib.figure import Figure

#: Told apart with most kinds of colour blindness.
COLOURS = [
    *("#4477aa", "#ee6677", "#228833", "#ccbb44", "#66ccee"),
    *("#aa3377", "#ee7733", "#009988", "#332288", "#999999"),
]


def new_figure(width: float, height: float) -> Figure:
    """In inches. It needs no display, and leaves pyplot's state alone."""
    return Figure(figsize=(width, height), dpi=130, layout="constrained")


def plain(text: Any, longest: int = 32) -> str:
    """A user's text, which must not be read as mathematics or crowd out the plot."""
    shown = "".join(c if c.isprintable() else " " for c in str(text))
    shown = shown if len(shown) <= longest else shown[: longest - 1] + "\N{HORIZONTAL ELLIPSIS}"
    return shown.replace("$", r"\$")
