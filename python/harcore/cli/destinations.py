"""What a command may replace, and how it writes there.

An input is never replaced. Without --overwrite, nor is any other file, unless it is empty or an
earlier output of the same kind. Commands check this before they begin their work.
"""

import os
import re
import sys
from collections.abc import Iterable, Sequence
from contextlib import AbstractContextManager, suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import IO, Annotated, Any

from typer import Option

from harcore._base.files import drafted
from harcore._core import MAGIC
from harcore.io.options import ReadOptions
from harcore.io.paths import find_files
from harcore.io.read_report import ReadReport

STANDARD_OUTPUT = Path("/dev/stdout")
Overwrite = Annotated[
    bool, Option("--overwrite", help="Replace a file of any kind, unless it is an input.")
]
_PLOT_FORMATS = (".png", ".svg", ".pdf")
_MOST_LINKS = 40


@dataclass(frozen=True)
class Kind:
    """A kind of output: what a message calls it, and a pattern for how such a file begins."""

    name: str
    opening: bytes

    def is_in(self, path: Path) -> bool:
        """Whether the file is of this kind, or is empty."""
        with path.open("rb") as file:
            opening = file.read(1 << 12)
        return not opening or re.match(self.opening, opening, re.DOTALL) is not None


MODEL = Kind("a model", re.escape(MAGIC))
#: Most PDFs are documents, so only matplotlib's counts. It has these bytes on its second line.
PICTURE = Kind("a picture", rb"\x89PNG|%PDF-1.4\n%\xac\xdc \xab\xba|(<[?!][^>]*>\s*)*<svg")


class Destinations:
    """Checks where a command means to write.

    Args:
        data: The DATA arguments.
        dataset: The --dataset that they are, or None for logs.
        model: The model that the command reads.
        reading: Its options for logs, which may name more inputs.
    """

    def __init__(
        self,
        data: Sequence[str | Path] | None,
        overwrite: bool,
        *,
        dataset: object = None,
        model: Path | None = None,
        reading: ReadOptions | None = None,
    ) -> None:
        self._data = ["/dev/stdin" if name == "-" else str(name) for name in data or ()]
        self._data += reading.other_inputs if reading else []
        self._overwrite, self._dataset, self._model = overwrite, dataset, model
        self._taken: set[object] = set()

    def check(self, path: Path, kind: Kind, *, updates_model: bool = False) -> None:
        """Raises `ValueError` unless an output of this kind may go to `path`."""
        if path.is_dir():
            raise ValueError(f"Cannot write {path}: it is a folder. Give a file name.")
        if not path.parent.is_dir():
            raise ValueError(f"Cannot write {path}: there is no folder {path.parent}.")
        place = (path.stat().st_dev, path.stat().st_ino) if path.exists() else path.resolve()
        if place in self._taken and not _is_among(path, [os.devnull]):
            raise ValueError(f"Two outputs would go to {path}. Each needs a file of its own.")
        self._taken.add(place)
        if not path.is_file():
            return
        is_earlier = kind.is_in(path)
        if not (updates_model and _is_among(path, [self._model])):
            self.refuse_input(path, is_earlier_output=is_earlier)
        if not (is_earlier or self._overwrite or _descriptor(path) is not None):
            raise ValueError(
                f"{path} exists and is not {kind.name}, so it is kept. Choose another name, or add "
                "--overwrite."
            )

    def check_plot(self, path: Path | None) -> None:
        if path is not None:
            if path.suffix.lower() not in _PLOT_FORMATS:
                raise ValueError(f"A plot's name must end in {', '.join(_PLOT_FORMATS)}: {path}")
            self.check(path, PICTURE)

    def refuse_input(self, path: Path, *, is_earlier_output: bool = False) -> None:
        """An earlier output does not become an input just by lying in a folder of logs."""
        named = [self._model, *(Path(name).expanduser() for name in self._data)]
        if path.is_file() and (
            _is_among(path, named) or (not is_earlier_output and _is_among(path, self._found))
        ):
            raise ValueError(f"{path} is one of the inputs, so it is kept. Choose another name.")

    @cached_property
    def _found(self) -> set[Path | None]:
        """The files that the DATA's folders, patterns and archives come to."""
        if self._dataset is not None:
            return {path for name in self._data for path in Path(name).expanduser().rglob("*")}
        return {file.path for name in self._data for file in find_files(name, ReadReport())}


def opened(path: Path, *, whole: bool = True) -> AbstractContextManager[IO[bytes]]:
    """A `whole` file takes its name only if the block ends well. A pipe is written at once."""
    if (descriptor := _descriptor(path)) is not None:
        # Opening it by name would empty a file that the shell opened with >>.
        return open(descriptor, "wb", closefd=False)
    return drafted(path) if whole and not is_stream(path) else path.open("wb")


def is_stream(path: Path) -> bool:
    """Whether writing there adds to what was written before: a pipe, a device or /dev/stdout."""
    return _descriptor(path) is not None or (path.exists() and not path.is_file())


def save_plot(figure: Any, path: Path) -> None:
    with opened(path) as file:
        figure.savefig(file, format=path.suffix[1:])


def save_model(image: bytes, path: Path) -> None:
    if _is_among(path, [STANDARD_OUTPUT]):
        sys.stdout = sys.stderr  # Anything printed after the model would spoil it.
    with opened(path) as file:
        file.write(image)


def _is_among(path: Path, others: Iterable[Path | str | None]) -> bool:
    """Whether it is the same file as one of them, through any link."""
    for other in filter(None, others):
        with suppress(OSError):
            if path.samefile(other):
                return True
    return False


def _descriptor(path: Path) -> int | None:
    """The number of the open file that a name such as /dev/stdout or /dev/fd/3 stands for."""
    for _ in range(_MOST_LINKS):
        if path.name.isdecimal() and path.parent.resolve() == Path("/dev/fd").resolve():
            return int(path.name)
        if not path.is_symlink():
            break
        path = path.parent / path.readlink()
    return None
