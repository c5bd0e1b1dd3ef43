"""Chooses the format that reads a file."""

from harcore.io.archives import InputFile
from harcore.io.formats.delimited import Delimited
from harcore.io.formats.edge_impulse import of_cbor
from harcore.io.formats.frames import Frames, of_parquet
from harcore.io.formats.json_records import JsonLines, of_json
from harcore.io.formats.text import Text
from harcore.io.formats.wearables import of_wearable

#: Each has a `name`, a `row_word` for messages, and `is_live`. Call `head` once, before `batches`,
#: which gives the `used` columns as float32 where that is quick.
Format = Delimited | Frames | JsonLines

#: Any other file is text, whose content shows whether it is JSON.
BINARY = {"parquet": of_parquet, "pq": of_parquet, "cbor": of_cbor}
BINARY |= dict.fromkeys(("cwa", "gt3x", "bin"), of_wearable)


def open_format(file: InputFile, encoding: str | None) -> Format:
    if file.ending in BINARY:
        return BINARY[file.ending](file)
    text = Text(file, encoding)
    return of_json(text) or Delimited(text)
