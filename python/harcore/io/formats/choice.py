"""Chooses the format that reads a file."""

from harcore.io.archives import InputFile
from harcore.io.formats import json_records
from harcore.io.formats.delimited import Delimited
from harcore.io.formats.edge_impulse import of_cbor
from harcore.io.formats.frames import Frames, of_parquet
from harcore.io.formats.text import Text
from harcore.io.formats.wearables import of_wearable

AnyFormat = Delimited | Frames | json_records.JsonLines

#: Any other file is text, whose content shows whether it is JSON.
BINARY = {"parquet": of_parquet, "pq": of_parquet, "cbor": of_cbor}
BINARY |= dict.fromkeys(("cwa", "gt3x", "bin"), of_wearable)


def open_format(file: InputFile, encoding: str | None) -> AnyFormat:
    if file.ending in BINARY:
        return BINARY[file.ending](file)
    text = Text(file, encoding)
    if json_records.is_document(text, text.peek()):
        return json_records.of_document(text)
    text.read_head()
    return json_records.JsonLines(text) if json_records.has_records(text.head) else Delimited(text)
