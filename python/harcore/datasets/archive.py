"""Finds and reads a dataset's files, whether in a folder, a zip or a tar archive."""

import io
import re
import tarfile
import warnings
import zipfile
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray

from harcore._base.files import PathLike

_DAMAGE = (zipfile.BadZipFile, tarfile.TarError, zlib.error, EOFError)
_ARCHIVE_SUFFIXES = (".zip", ".tar.gz", ".tgz", ".tar")


@dataclass(frozen=True)
class Member:
    """A file, by its path with forward slashes."""

    name: str
    open: Callable[[], IO[bytes]]

    @contextmanager
    def text(self) -> Iterator[IO[str]]:
        """An error in what is read from the file, within this block, names the file."""
        try:
            with io.TextIOWrapper(self.open(), encoding="utf-8-sig") as file:
                yield file
        except (ValueError, *_DAMAGE) as error:
            raise ValueError(f"{self.name}: {error}") from None

    def numbers(
        self, columns: int, *, delimiter: str | None = None, dtype: Any = np.float32
    ) -> NDArray[Any]:
        """The file as a matrix, which must have this many columns."""
        with self.text() as file, warnings.catch_warnings(action="ignore", category=UserWarning):
            values = np.loadtxt(file, dtype=dtype, delimiter=delimiter, ndmin=2)
            if values.size == 0:
                raise ValueError("the file is empty.")
            if values.shape[1] != columns:
                raise ValueError(f"expected {columns} columns, but found {values.shape[1]}.")
        return values


class Archive:
    """The files of one dataset. Use it in a `with` block."""

    def __init__(self, path: PathLike, dataset: str) -> None:
        self._path = Path(path).expanduser()
        self._dataset = dataset
        self._open_files = ExitStack()
        self._members: list[Member] = []

    def __enter__(self) -> "Archive":
        if not self._path.exists():
            raise FileNotFoundError(
                f"{self._path} does not exist. Give {self._dataset}'s archive or unpacked folder."
            )
        files = sorted(self._path.rglob("*")) if self._path.is_dir() else [self._path]
        self._members = [_on_disk(file) for file in files if file.is_file()]
        return self

    def __exit__(self, *_: object) -> None:
        self._open_files.close()

    def find(self, pattern: str, example: str) -> dict[tuple[str, ...], Member]:
        """The files whose path ends as `pattern` does, by the groups that it captures.

        Archives are opened only if nothing outside them matches. Publishers wrap a zip in a zip.
        """
        ending = re.compile(f"(?:^|/){pattern}$")
        for _ in range(3):
            found: dict[tuple[str, ...], Member] = {}
            for member in self._members:
                match = ending.search(member.name)
                if match and found.setdefault(match.groups(), member) is not member:
                    raise ValueError(
                        f"There are two copies of a {self._dataset} file: {member.name} and "
                        f"{found[match.groups()].name}. Give the path of one copy."
                    )
            if found:
                return found
            self._members = [inner for member in self._members for inner in self._unpack(member)]
        raise ValueError(
            f"{self._path} has no file like {example}. "
            f"Give {self._dataset}'s archive or unpacked folder."
        )

    def one(self, ending: str) -> Member:
        return self.find(re.escape(ending), ending)[()]

    def _unpack(self, member: Member) -> Sequence[Member]:
        name = member.name
        if not name.lower().endswith(_ARCHIVE_SUFFIXES) or "/__MACOSX/" in name:
            return [member]
        keep = self._open_files.enter_context
        try:
            file = keep(member.open())
            if isinstance(file, zipfile.ZipExtFile):
                # Seeking backwards in a compressed stream starts it again.
                file = io.BytesIO(file.read())
            if name.lower().endswith(".zip"):
                zipped = keep(zipfile.ZipFile(file))
                return [Member(f"{name}/{n}", partial(zipped.open, n)) for n in zipped.namelist()]
            tar = keep(tarfile.open(fileobj=file))  # noqa: SIM115
            return [
                Member(f"{name}/{m.name}", partial(_extract, tar, m)) for m in tar if m.isfile()
            ]
        except _DAMAGE as error:
            raise ValueError(
                f"{name} is not a whole archive: {error}. Download it again."
            ) from None


def _on_disk(file: Path) -> Member:
    # Not resolved: a link's own name is what matches the publisher's layout.
    return Member(file.absolute().as_posix(), lambda: file.open("rb"))


def _extract(tar: tarfile.TarFile, member: tarfile.TarInfo) -> IO[bytes]:
    file = tar.extractfile(member)
    assert file is not None
    return file
