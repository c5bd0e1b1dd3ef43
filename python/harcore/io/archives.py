"""Opens a file in the same way whether it is on disk, or inside a zip or tar archive."""

import lzma
import os
import shutil
import tarfile
import tempfile
import weakref
import zipfile
import zlib
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import IO, Any

#: What reading a damaged archive raises.
DAMAGE = (zipfile.BadZipFile, tarfile.TarError, zlib.error, lzma.LZMAError, EOFError)
ARCHIVES = (".zip", ".tar", ".tar.gz", ".tgz", ".tar.bz2", ".tar.xz")
_COMPRESSIONS = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED, zipfile.ZIP_BZIP2, zipfile.ZIP_LZMA)


@dataclass(frozen=True)
class InputFile:
    """A file, an archive's member or standard input.

    Attributes:
        name: Its path with forward slashes, which goes on inside an archive.
        path: The ordinary file that it is or, if `is_member`, that holds it. None for a pipe.
        fields: The parts of its path that a pattern marked as {label}, {subject} or {sensor}.
        is_named: Whether the user named this very file, so that it must not be passed over.
        live_rows: For a stream that may keep us waiting, the rows from which to learn its layout.
        entry: What the index of an Edge Impulse project says of it.
        sibling: Finds another file by its name, on the same disk or in the same archive.
    """

    name: str
    open: Callable[[], IO[bytes]]
    path: Path | None = None
    is_member: bool = False
    fields: dict[str, str] = field(default_factory=dict)
    is_named: bool = False
    live_rows: int | None = None
    entry: dict[str, Any] = field(default_factory=dict)
    sibling: Callable[[str], "InputFile | None"] = lambda _: None

    @property
    def ending(self) -> str:
        return self.name.lower().removesuffix(".gz").rpartition(".")[2]

    def read(self, size: int = -1) -> bytes:
        try:
            with self.open() as stream:
                return stream.read(size)
        except DAMAGE as error:
            raise ValueError(f"{self.name} is damaged or cut short: {error}.") from None


def on_disk(path: Path, *, is_named: bool = False) -> InputFile:
    ordinary, opener = path if path.is_file() else None, lambda: path.open("rb")
    return InputFile(path.as_posix(), opener, ordinary, is_named=is_named, sibling=_if_on_disk)


def _if_on_disk(name: str) -> InputFile | None:
    return on_disk(Path(name)) if Path(name).is_file() else None


def is_hidden(name: str) -> bool:
    return name.startswith((".", "__MACOSX", "~$")) and name != "."


def members(file: InputFile) -> list[InputFile]:
    """The visible files in an archive, which is closed when the last of them is let go."""
    stream = file.open()
    archive: Any
    try:
        if file.name.lower().endswith(".zip"):
            archive = zipfile.ZipFile(stream := _copied(stream) if file.is_member else stream)
            entries = [entry for entry in archive.infolist() if not entry.is_dir()]
            if any(e.flag_bits & 1 or e.compress_type not in _COMPRESSIONS for e in entries):
                raise zipfile.BadZipFile("it is encrypted, or packed in an unusual way")
            found = {entry.filename: partial(archive.open, entry) for entry in entries}
        else:
            with stream, tarfile.open(fileobj=stream) as packed:
                plain = stream if packed.fileobj is None else packed.fileobj
                plain.seek(0)
                stream = _copied(plain)
            archive = tarfile.open(fileobj=stream)  # noqa: SIM115
            found = {e.name: partial(archive.extractfile, e) for e in archive if e.isfile()}
    except DAMAGE as error:
        stream.close()
        raise ValueError(
            f"{file.name} is not a whole archive: {error}. Copy it again, or unpack it first."
        ) from None
    weakref.finalize(archive, stream.close)
    openers = {
        f"{file.name}/{name.removeprefix('./')}": opener
        for name, opener in found.items()
        if not any(map(is_hidden, name.split("/")))
    }

    return [_member(file, openers, name) for name in openers]


def _member(archive: InputFile, openers: dict[str, Any], name: str) -> Any:
    sibling = partial(_member, archive, openers)
    own = openers.get(name)
    return own and InputFile(name, own, archive.path, is_member=True, sibling=sibling)


def _copied(stream: Any) -> IO[bytes]:
    """Seeking backwards in a compressed stream starts it again, so it is unpacked once."""
    with stream, tempfile.TemporaryFile() as copy:
        shutil.copyfileobj(stream, copy)
        copy.seek(0)
        return open(os.dup(copy.fileno()), "rb")  # noqa: PTH123
