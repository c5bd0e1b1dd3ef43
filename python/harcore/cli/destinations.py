"""The files that commands write. None is ever left half written, or put in place of a stranger."""

from collections.abc import Iterable
from contextlib import AbstractContextManager
from pathlib import Path
from typing import IO

from harcore._base.files import drafted
from harcore.pipeline.image import is_model_file

_PLOT_FORMATS = (".png", ".svg", ".pdf")


def check_model_destination(path: Path) -> None:
    _check_folder(path)
    if path.is_file() and path.stat().st_size > 0 and not is_model_file(path):
        raise ValueError(f"{path} exists and is not a model, so it is kept. Choose another name.")


def check_plot_destination(path: Path) -> None:
    if path.suffix.lower() not in _PLOT_FORMATS:
        raise ValueError(f"The name of a plot must end in {', '.join(_PLOT_FORMATS)}: {path}")
    check_destination(path)


def check_destination(path: Path, inputs: Iterable[str] = ()) -> None:
    _check_folder(path)
    if is_model_file(path):
        raise ValueError(f"{path} is a model, so it is kept. Choose another name.")
    if path.is_file() and any(Path(name).exists() and path.samefile(name) for name in inputs):
        raise ValueError(f"{path} is one of the logs, so it is kept. Choose another name.")


def _check_folder(path: Path) -> None:
    if path.is_dir():
        raise ValueError(f"Cannot write {path}: it is a folder. Give a file name.")
    if not path.parent.is_dir():
        raise ValueError(f"Cannot write {path}: there is no folder {path.parent}.")


def opened(path: Path) -> AbstractContextManager[IO[bytes]]:
    """A file takes its name only if the block ends without an error. A pipe is written at once."""
    return path.open("wb") if path.exists() and not path.is_file() else drafted(path)
