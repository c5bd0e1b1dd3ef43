"""Turns a file's bytes into blocks of whole lines in UTF-8."""

import codecs
import gzip
import io
import re
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import chain, islice
from typing import Any, TypeVar

from charset_normalizer import from_bytes

from harcore.io.archives import DAMAGE, InputFile
from harcore.io.formats.batch import HEAD_ROWS

#: Large enough to hide the parser's cost per call. Several blocks are in memory at once.
BLOCK_BYTES = 6 << 20
_FIRST_BYTES = 1 << 16
_LONGEST_LINE, _LONGEST_HEAD = 1 << 20, 6 << 20
#: A log has too few letters to tell code pages apart: a lone degree sign passes for Japanese.
_NARROW, _WIDE = ["ascii", "utf_8", "cp1252"], ["utf_16", "utf_16_le", "utf_32"]
_CONTROL = re.compile(rb"[\0-\x08\x0e-\x1a]")
_HAS_NUMBERS = re.compile(rb"(?m)^.*?\d[^\d\n]+\d.*\n|^[-+.\d\r]+\n")

Parsed = TypeVar("Parsed")


class NotALogError(ValueError):
    """A file holds no samples. In a folder, that is no reason to stop."""


class NoRowsError(NotALogError):
    """No rows were found in a text, where a schema may still find some."""


class Text:
    """A file is opened again for each pass, so that few are open at a time. A pipe is read once.

    Attributes:
        encoding: Known once anything has been read.
        head: The first lines, from `read_head`.
    """

    def __init__(self, file: InputFile, encoding: str | None) -> None:
        self.file, self.name, self.encoding, self.head = file, file.name, encoding, b""
        self.is_live = file.live_rows is not None
        self.is_pipe = self.is_live or (file.path is None and file.is_named)
        self._chunks: Iterator[bytes] | None = None
        self._unread: Iterator[bytes] | None = None

    def peek(self) -> bytes:
        chunks = self._decoded()
        first = next(chunks)
        self._chunks = chain([first], chunks)
        return first

    def whole(self) -> bytes:
        return b"".join(self._chunks or self._decoded())

    def read_head(self) -> None:
        blocks, taken, rows = self._lines(), b"", self.file.live_rows
        for block in blocks:
            taken += block
            ends = [row.end() for row in _HAS_NUMBERS.finditer(taken)] if rows else []
            if rows and len(ends) >= rows:
                self.head = taken[: ends[rows - 1]]
                break
            if taken.count(b"\n") >= HEAD_ROWS or len(taken) > _LONGEST_HEAD:
                break
        self.head = self.head or taken[: len(taken) - len(after_lines(taken, HEAD_ROWS))]
        if self.is_pipe:
            self._unread = chain([taken], blocks)
        if not self.head.strip():
            raise NotALogError(f"{self.name} is empty.")
        if len(_CONTROL.findall(opening := self.head[: 1 << 15])) > len(opening) / 30:
            raise NotALogError(f"{self.name} is not delimited text or Parquet. Export it as CSV.")

    def parsed(self, parse: Callable[[bytes], Parsed], skipped: int) -> Iterator[Parsed]:
        """Each block after some `skipped` lines. All end a line, except that the last may not."""

        def blocks(skipped: int) -> Iterator[bytes]:
            for block in self._unread or self._lines():
                if rest := after_lines(block, skipped):
                    yield rest
                skipped = max(skipped - block.count(b"\n"), 0) if skipped else 0

        return (map if self._unread else _map_ahead)(parse, blocks(skipped))

    def _lines(self) -> Iterator[bytes]:
        begun, chunks, self._chunks = b"", self._chunks or self._decoded(), None
        for chunk in chunks:
            if cut := chunk.rfind(b"\n") + 1:
                yield b"".join((begun, memoryview(chunk)[:cut]))
                begun = b""
            # A memory card pads an unclosed file with zeros.
            begun += chunk[cut:].rstrip(b"\0")
            if len(begun) > _LONGEST_LINE:
                if not self.is_live:
                    raise NotALogError(f"{self.name} has a line of over 1 MB, and not one a row.")
                begun = b"?"
        if begun:
            yield begun

    def _decoded(self) -> Iterator[bytes]:
        with self.file.open() as stream:
            source: Any = stream
            try:
                if source.peek(2)[:2] == b"\x1f\x8b":
                    source = gzip.GzipFile(fileobj=stream)
                read = source.read1 if self.is_live else source.read
                data = read(_FIRST_BYTES) + source.readline(0 if self.is_live else _LONGEST_LINE)
                decode, size = self._decoder_for(data), _FIRST_BYTES
                yield decode(data).removeprefix(codecs.BOM_UTF8)
                while data:
                    yield decode(data := read(size := min(4 * size, BLOCK_BYTES)))
            except (gzip.BadGzipFile, *DAMAGE) as error:
                raise ValueError(f"{self.name} is damaged or cut short: {error}.") from None

    def _decoder_for(self, first: bytes) -> Callable[[bytes], bytes]:
        """What it returns is given no bytes at the end."""
        if self.encoding is None:
            # Noise on a line must not pass for UTF-16.
            allowed = _NARROW if first.count(b"\0") < len(first) / 4 else _NARROW + _WIDE
            even = first + b"\n" * (len(first) % 2)
            guess = from_bytes(even, cp_isolation=allowed, threshold=1.0).best()
            self.encoding = "utf-8" if guess is None else guess.encoding.replace("ascii", "utf-8")
        self.encoding = codecs.lookup(self.encoding).name
        if self.encoding == "utf-8" and not re.search(rb"\r[^\n]", first):
            return bytes
        characters = codecs.getincrementaldecoder(self.encoding)("replace")
        decoder = io.IncrementalNewlineDecoder(characters, translate=True)
        return lambda data: decoder.decode(data, final=not data).encode()


def _map_ahead(parse: Callable[[bytes], Parsed], blocks: Iterator[bytes]) -> Iterator[Parsed]:
    """As `map`. Two calls overlap, so that one's parallel part fills the other's serial parts."""
    # A file of a few blocks is done before a thread would pay.
    yield from map(parse, islice(blocks, 4))
    with ThreadPoolExecutor(2) as threads:
        coming = [threads.submit(parse, block) for block in islice(blocks, 2)]
        while coming:
            coming += [threads.submit(parse, block) for block in islice(blocks, 1)]
            yield coming.pop(0).result()


def after_lines(block: bytes, count: int) -> bytes:
    return b"".join(block.split(b"\n", count)[count:]) if count else block
