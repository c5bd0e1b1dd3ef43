"""How much of some recordings the windows use, and what they leave out."""

from dataclasses import dataclass
from typing import Any

from harcore.data.recordings import Recordings
from harcore.data.table import Table
from harcore.data.windows import Windows
from harcore.features.front_end import DEFAULT_SET
from harcore.io.read_report import counted
from harcore.training.windows import choose_window, labelled_windows


@dataclass(frozen=True)
class WindowCounts:
    """The windows that training would use.

    Attributes:
        others: The windows whose centre has no label.
        too_short: The recordings that have no window.
    """

    windows: Windows
    labelled: int
    others: int
    too_short: int

    @classmethod
    def of(
        cls,
        recordings: Recordings,
        window: int | str | None,
        step: int | str | None,
        features: str = DEFAULT_SET,
    ) -> "WindowCounts":
        windows = labelled_windows(recordings, *choose_window(recordings, features, window, step))
        every = recordings.windows(windows.size, windows.step, labelled=False)
        labelled = len(windows)
        too_short = sum(len(recording) < windows.size for recording in recordings)
        return cls(windows, labelled, len(every) - labelled, too_short)


def training_notes(data: Recordings | Table, recipe: dict[str, Any]) -> list[str]:
    """What training will leave out. Data with no labels is refused, with where they could be."""
    if isinstance(data, Table):
        return []
    if not len(data.classes):
        raise ValueError(
            "The logs have no labels. Name their column with --label-column, or mark their place "
            "in the path, as in 'logs/{subject}/{label}_*.csv'."
        )
    counts = WindowCounts.of(
        data, recipe.get("window"), recipe.get("step"), recipe.get("features", DEFAULT_SET)
    )
    unlabelled = f"{counted(counts.others, 'window')} with no label at the centre left out."
    return too_short_note(counts.too_short) + [unlabelled] * (counts.others > 0)


def too_short_note(count: int) -> list[str]:
    return [f"{counted(count, 'recording')} shorter than a window left out."] * (count > 0)
