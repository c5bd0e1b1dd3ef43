"""What `compare` returns, and the files that it is saved as."""

import json
from pathlib import Path

from harcore._base.files import PathLike, write_atomically
from harcore.comparison.ranking import Ranking
from harcore.comparison.report.table import comparison_text
from harcore.pipeline.model import Model

RESULTS, REPORT = "comparison.json", "report.html"
_WINNERS = ("best.harcore", "best.onnx")
FILE_NAMES = (*_WINNERS, RESULTS, REPORT)


def check_folder(folder: PathLike, overwrite: bool) -> None:
    """Refuses a place where saving would fail, or would replace a file unasked."""
    path = Path(folder)
    nearest = next(place for place in (path, *path.parents) if place.exists())
    if not nearest.is_dir():
        raise ValueError(f"Cannot write to {path}: {nearest} is a file. Give a folder's name.")
    taken = [name for name in FILE_NAMES if (path / name).exists()]
    if taken and not overwrite:
        raise ValueError(
            f"{path} already has {', '.join(taken)}. Choose another folder, or give overwrite=True."
        )


class Comparison(Ranking):
    """What `compare` found. Index it by rank from 0, or by name. Printing it gives the table.

    Attributes:
        results: Each model's `ModelResult`, by pooled macro F1; of equals, the smaller first.
        budget: The target and the limits that the winner keeps to.
        classes: The labels, in the order of the confusion matrices.
        protocol: The protocol that made the folds.
        held_out: What it held out: "subject", "recording", "block", "window" or "published".
        windows: The number of labelled windows, or of a table's rows.
        from_samples: Whether the models take raw samples, so that their costs include features.
        skipped: By name, why a model could not be fitted or emulated.
        data_notes: What was found in the data, such as copies.
    """

    def to_html(self) -> str:
        """Returns report.html: one page with its plots, which loads nothing else."""
        from harcore.comparison.report.page import comparison_page

        return comparison_page(self)

    @property
    def file_names(self) -> list[str]:
        """What `save` writes: the winner, if there is one, the JSON and the report."""
        winner = [] if self.best is None else [_WINNERS[not isinstance(self.best.model, Model)]]
        return [*winner, RESULTS, REPORT]

    def save(self, folder: PathLike, *, overwrite: bool = False) -> None:
        """Writes the winner, if there is one, with comparison.json and report.html.

        Args:
            folder: Where to write. It is made if need be.
            overwrite: Replaces an earlier comparison there, its winner included.

        Raises:
            ValueError: If `folder` is a file, or holds a comparison and `overwrite` is false.
        """
        check_folder(folder, overwrite)
        contents = [] if self.best is None else [self.best.model.to_bytes()]
        contents.append(json.dumps(self.to_dict(), indent=2).encode())
        contents.append(self.to_html().encode(errors="backslashreplace"))
        path = Path(folder)
        path.mkdir(parents=True, exist_ok=True)
        for name, content in zip(self.file_names, contents, strict=True):
            write_atomically(path / name, content)
        # An earlier winner must not pass for this comparison's.
        for name in set(_WINNERS) - set(self.file_names):
            (path / name).unlink(missing_ok=True)

    def __str__(self) -> str:
        return comparison_text(self)

    def __repr__(self) -> str:
        return f"Comparison({len(self)} models, {self.folds} folds, best={self.best!r})"
