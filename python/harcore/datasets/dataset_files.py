"""Finds and reads a dataset's files, whether in a folder, a zip or a tar archive."""

import io
import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray

from harcore._base.files import PathLike
from harcore.io.archives import ARCHIVES, DAMAGE, InputFile, members, on_disk


@contextmanager
def text_of(file: InputFile) -> Iterator[IO[str]]:
    """An error in what is read from the file, within this block, names the file."""
    try:
        with io.TextIOWrapper(file.open(), encoding="utf-8-sig") as text:
            yield text
    except (ValueError, *DAMAGE) as error:
        raise ValueError(f"{file.name}: {error}") from None


def numbers_in(
    file: InputFile, columns: int, *, delimiter: str | None = None, dtype: Any = np.float32
) -> NDArray[Any]:
    """The file as a matrix, which must have this many columns."""
    with text_of(file) as text, warnings.catch_warnings(action="ignore", category=UserWarning):
        values = np.loadtxt(text, dtype=dtype, delimiter=delimiter, ndmin=2)
        if values.size == 0:
            raise ValueError("the file is empty.")
        if values.shape[1] != columns:
            raise ValueError(f"expected {columns} columns, but found {values.shape[1]}.")
    return values


class DatasetFiles:
    """The files under `path`. Messages call them by the name `dataset`."""

    def __init__(self, path: PathLike, dataset: str) -> None:
        self._path, self._dataset = Path(path).expanduser(), dataset
        self._advice = f"Give {dataset}'s archive or unpacked folder."
        if not self._path.exists():
            raise FileNotFoundError(f"{self._path} does not exist. {self._advice}")
        paths = sorted(self._path.rglob("*")) if self._path.is_dir() else [self._path]
        # Not resolved: a link's own name is what matches the publisher's layout.
        self._files = [on_disk(path.absolute()) for path in paths if path.is_file()]

    def find(self, pattern: str, example: str) -> dict[tuple[str, ...], InputFile]:
        """The files whose path ends as `pattern` does, by the groups that it captures.

        Archives are opened only if nothing outside them matches. Publishers wrap a zip in a zip.
        """
        ending = re.compile(f"(?:^|/){pattern}$")
        for _ in range(3):
            found: dict[tuple[str, ...], InputFile] = {}
            for file in self._files:
                match = ending.search(file.name)
                if match and found.setdefault(match.groups(), file) is not file:
                    raise ValueError(
                        f"There are two copies of a {self._dataset} file: {file.name} and "
                        f"{found[match.groups()].name}. Give the path of one copy."
                    )
            if found:
                return found
            self._files = [inner for file in self._files for inner in _unpacked(file)]
        raise ValueError(f"{self._path} has no file like {example}. {self._advice}")

    def one(self, ending: str) -> InputFile:
        return self.find(re.escape(ending), ending)[()]


def _unpacked(file: InputFile) -> list[InputFile]:
    is_archive = file.name.lower().endswith(ARCHIVES) and "/__MACOSX/" not in file.name
    return members(file) if is_archive else [file]
