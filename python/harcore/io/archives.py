"""Opens a file in the same way whether it is on disk, or inside a zip or tar archive."""

import io
import tarfile
import weakref
import zipfile
import zlib
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import IO, Any

#: What reading a damaged archive raises.
DAMAGE = (zipfile.BadZipFile, tarfile.TarError, zlib.error, EOFError)
_COMPRESSIONS = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED, zipfile.ZIP_BZIP2, zipfile.ZIP_LZMA)


@dataclass(frozen=True)
class InputFile:
    """A file, an archive's member or standard input.

    Attributes:
        name: Its path with forward slashes, which goes on inside an archive.
        path: The ordinary file that it is or, if `is_member`, that holds it. None for a pipe.
        fields: The parts of its path that a pattern marked as {label}, {subject} or {sensor}.
        is_named: Whether the user named this very file, so that it must not be passed over.
        is_matched: Whether a pattern named it, and not its folder, so that any ending will do.
        live_rows: For a stream that may keep us waiting, the rows from which to learn its layout.
    """

    name: str
    open: Callable[[], IO[bytes]]
    path: Path | None = None
    is_member: bool = False
    fields: dict[str, str] = field(default_factory=dict)
    is_named: bool = False
    live_rows: int | None = None
    is_matched: bool = False


def on_disk(path: Path, *, is_named: bool = False) -> InputFile:
    ordinary = path if path.is_file() else None
    return InputFile(path.as_posix(), lambda: path.open("rb"), ordinary, is_named=is_named)


def is_hidden(name: str) -> bool:
    return name.startswith((".", "__MACOSX")) and name != "."


def members(file: InputFile) -> list[InputFile]:
    """The visible files in an archive, which is closed when the last of them is let go."""
    stream = file.open()
    archive: Any
    try:
        if file.is_member:
            # Seeking backwards in a compressed stream starts it again.
            with stream as inner:
                stream = io.BytesIO(inner.read())
        if file.name.lower().endswith(".zip"):
            archive = zipfile.ZipFile(stream)
            entries = [entry for entry in archive.infolist() if not entry.is_dir()]
            if any(e.flag_bits & 1 or e.compress_type not in _COMPRESSIONS for e in entries):
                stream.close()
                raise ValueError(
                    f"{file.name} is encrypted, or packed in an unusual way. Unpack it first."
                )
            found = [(entry.filename, partial(archive.open, entry)) for entry in entries]
        else:
            archive = tarfile.open(fileobj=stream)  # noqa: SIM115
            found = [(e.name, partial(archive.extractfile, e)) for e in archive if e.isfile()]
    except DAMAGE as error:
        stream.close()
        raise ValueError(f"{file.name} is not a whole archive: {error}. Copy it again.") from None
    weakref.finalize(archive, stream.close)
    return [
        InputFile(f"{file.name}/{name}", opener, file.path, is_member=True)
        for name, opener in found
        if not any(map(is_hidden, name.split("/")))
    ]
