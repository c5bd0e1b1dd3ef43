"""Turns a file's bytes into blocks of whole lines in UTF-8."""

import codecs
import gzip
import io
import re
from collections.abc import Iterator
from typing import IO, Any

from charset_normalizer import from_bytes

from harcore.io.archives import DAMAGE

#: Large enough to hide the parser's cost per call. Several blocks are in memory at once.
BLOCK_BYTES = 6 << 20
_FIRST_BYTES = 1 << 16
_LONGEST_LINE = 1 << 20
#: A log has too few letters to tell code pages apart: a lone degree sign passes for Japanese.
_ENCODINGS = ["ascii", "utf_8", "cp1252", "utf_16", "utf_16_le", "utf_32"]


class NotALogError(ValueError):
    """A file holds no samples. In a folder, that is no reason to stop."""


def line_blocks(
    stream: IO[bytes], name: str, encoding: str | None, *, live: bool
) -> Iterator[bytes]:
    """Each block ends a line, except that the last may not. `live` never waits to fill one."""
    with stream:
        source: Any = stream
        try:
            if source.peek(2)[:2] == b"\x1f\x8b":
                source = gzip.GzipFile(fileobj=stream)
            yield from _whole_lines(_in_utf8(source, name, encoding, live), name, live)
        except (gzip.BadGzipFile, *DAMAGE) as error:
            raise ValueError(f"{name} is damaged or cut short: {error}.") from None


def _in_utf8(source: Any, name: str, encoding: str | None, live: bool) -> Iterator[bytes]:
    read = source.read1 if live else source.read
    data = read(_FIRST_BYTES)
    if not live:
        data += source.readline(_LONGEST_LINE)
    if encoding is None:
        even = data + b"\n" * (len(data) % 2)
        # Noise on a live line must neither pass for UTF-16 nor end the stream.
        is_narrow = live and data.count(b"\0") < len(data) / 4
        candidates = _ENCODINGS[: 3 if is_narrow else None]
        guess = from_bytes(even, cp_isolation=candidates, threshold=1.0).best()
        if guess is None and not live:
            raise NotALogError(
                f"{name} is not delimited text or Parquet. Export it as CSV or, if it is text, "
                "name its encoding=."
            )
        encoding = "utf-8" if guess is None else guess.encoding
    is_utf8 = codecs.lookup(encoding).name in ("ascii", "utf-8")
    decoder = None
    if not is_utf8 or re.search(rb"\r[^\n]", data):
        characters = codecs.getincrementaldecoder("utf-8" if is_utf8 else encoding)("replace")
        decoder = io.IncrementalNewlineDecoder(characters, translate=True)
    yield (decoder.decode(data).encode() if decoder else data).removeprefix(codecs.BOM_UTF8)
    size = _FIRST_BYTES
    while data := read(size := min(4 * size, BLOCK_BYTES)):
        yield decoder.decode(data).encode() if decoder else data
    if decoder:
        yield decoder.decode(b"", final=True).encode()


def _whole_lines(blocks: Iterator[bytes], name: str, live: bool) -> Iterator[bytes]:
    begun = b""
    for block in blocks:
        if cut := block.rfind(b"\n") + 1:
            yield b"".join((begun, memoryview(block)[:cut]))
            begun = b""
        # A memory card pads an unclosed file with zeros.
        begun += block[cut:].rstrip(b"\0")
        if len(begun) > _LONGEST_LINE:
            if not live:
                raise NotALogError(f"{name} has a line of over 1 MB. A log has a row on each line.")
            begun = b"?"
    if begun:
        yield begun
