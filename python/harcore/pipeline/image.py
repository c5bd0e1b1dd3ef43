"""Packs sections into a model image, and moves images to and from disk."""

import os
import struct
import zlib
from collections.abc import Mapping
from pathlib import Path

from harcore import _core
from harcore._base.files import PathLike
from harcore._core import Section

_HEADER = struct.Struct("<8sIIII")
_ENTRY = struct.Struct("<III")
_MOST_BYTES = 2**32 - 1


class ModelFileError(ValueError):
    """A file is not a whole, valid model."""


def pack(sections: Mapping[Section, bytes], version: int = _core.FORMAT_VERSION) -> bytes:
    table: list[bytes] = []
    body: list[bytes] = []
    size = _HEADER.size + _ENTRY.size * len(sections)
    for section, content in sorted(sections.items()):
        padding = -size % _core.SECTION_ALIGNMENT
        if size + padding + len(content) > _MOST_BYTES:
            raise ValueError("A model file holds less than 4 GiB. Use a smaller model.")
        table.append(_ENTRY.pack(section, size + padding, len(content)))
        body += [bytes(padding), content]
        size += padding + len(content)
    checked = [struct.pack("<III", version, size, len(sections)), *table, *body]
    checksum = 0
    for part in checked:
        checksum = zlib.crc32(part, checksum)
    return b"".join([_core.MAGIC, struct.pack("<I", checksum), *checked])


def unpack(image: bytes) -> dict[Section, memoryview]:
    view = memoryview(image)
    found = _core.find_sections(image)
    return {section: view[offset : offset + size] for section, (offset, size) in found.items()}


def checksum_of(image: bytes) -> int:
    return int(_HEADER.unpack_from(image)[1])


def version_of(image: bytes) -> int:
    return int(_HEADER.unpack_from(image)[2])


def without_slack(page: bytes) -> bytes:
    """The image at the start of a page of flash, which may be longer."""
    return page[: _HEADER.unpack_from(page)[3]] if len(page) >= _HEADER.size else page


def is_model_file(path: Path) -> bool:
    """Whether it begins as a model does. It may still be damaged."""
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return file.read(len(_core.MAGIC)) == _core.MAGIC


def read_image(path: PathLike) -> bytes:
    """Reads on only if the header suits the file, so a huge stranger is refused at once."""
    with Path(path).open("rb") as file:
        header = file.read(_HEADER.size)
        if len(header) < _HEADER.size:
            return header
        magic, _, _, size, _ = _HEADER.unpack(header)
        if magic != _core.MAGIC or size != os.fstat(file.fileno()).st_size:
            return header
        file.seek(0)
        return file.read()
