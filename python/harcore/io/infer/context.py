"""What is known of a log from outside it: its path, and the tables beside it."""

import csv
import re
from typing import NamedTuple

from harcore.data.sensors import meaning_of
from harcore.io.archives import InputFile
from harcore.io.formats.text import Text
from harcore.io.infer.headings import KNOWN, sensor_in


class Context(NamedTuple):
    """Logs with the same header and the same context have the same schema.

    Attributes:
        roles: "label" and "subject", if the path or annotations give them.
        device: The {sensor} in its path.
        sensor: What its file or folder is named after.
        opposite: The kinds of sensor whose sign is not Android's, as `vendor` logs them.
    """

    roles: tuple[str, ...] = ()
    device: str = ""
    sensor: str = ""
    opposite: tuple[str, ...] = ()
    vendor: str = ""


class Contexts:
    """Looks into each folder once. With `as_logged`, no sign is changed."""

    def __init__(self, as_logged: bool) -> None:
        self._vendors = [] if as_logged else KNOWN["metadata"]
        self._folders: dict[str, tuple[str, tuple[str, ...], str]] = {}

    def of(self, file: InputFile) -> Context:
        folder, slash, name = file.name.rpartition("/")
        if folder not in self._folders:
            beside = ((v, file.sibling(folder + slash + v["file"])) for v in self._vendors)
            found = (v for v, table in beside if table and _says(table, v["when"], v["unless"]))
            vendor = next(found, {"opposite": (), "vendor": ""})
            outer = sensor_in(folder.rpartition("/")[2])
            self._folders[folder] = outer, tuple(vendor["opposite"]), str(vendor["vendor"])
        outer, opposite, name_of_vendor = self._folders[folder]
        device = file.fields.get("sensor", "")
        sensor = "" if meaning_of(device).kind else sensor_in(name) or outer
        roles = tuple(role for role in ("label", "subject") if role in file.fields)
        return Context(roles, device, sensor, opposite, name_of_vendor)


def _says(table: InputFile, when: dict[str, str], unless: dict[str, str]) -> bool:
    text = Text(table, None).whole().decode(errors="replace").lower().strip()
    separator = re.search("[,;\t]|$", text)
    rows = csv.DictReader(text.splitlines(), delimiter=(separator and separator[0]) or ",")
    row = {(str(key).strip(), str(value).strip()) for key, value in next(rows, {}).items()}
    return when.items() <= row and not unless.items() <= row
