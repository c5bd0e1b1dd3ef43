"""What is known of a log from outside it: its path, the tables beside it, and the model."""

import csv
import re
from typing import NamedTuple

from harcore.data.sensors import meaning_of
from harcore.io.archives import InputFile
from harcore.io.formats.text import Text
from harcore.io.headings import KNOWN, sensor_in


class Context(NamedTuple):
    """Logs with the same header and the same context have the same schema.

    Attributes:
        likely_rate: A model's rate, which the log's is probably near.
        as_logged: Whether that model was trained on the signs and the rows as they were logged.
        roles: "label" and "subject", if the path or annotations give them.
        device: The {sensor} in its path.
        sensor: What its file or folder is named after.
        vendor: Which of the known tables of metadata is beside it.
    """

    likely_rate: float = 0.0
    as_logged: bool = False
    roles: tuple[str, ...] = ()
    device: str = ""
    sensor: str = ""
    vendor: str = ""

    def of(self, file: InputFile, vendors: dict[str, str]) -> "Context":
        """With what a file's path says. `vendors` keeps what was found in each folder."""
        folder, slash, name = file.name.rpartition("/")
        if folder not in vendors:
            known = () if self.as_logged else KNOWN["metadata"].items()
            tables = ((v, own, file.sibling(folder + slash + own["file"])) for v, own in known)
            vendors[folder] = "".join(v for v, own, table in tables if table and _says(table, own))
        device = file.fields.get("sensor", "")
        sensor = sensor_in(name) or sensor_in(folder.rpartition("/")[2])
        roles = tuple(role for role in ("label", "subject") if role in file.fields)
        sensor = "" if meaning_of(device).kind else sensor
        return self._replace(roles=roles, device=device, sensor=sensor, vendor=vendors[folder])


def _says(table: InputFile, known: dict[str, dict[str, str]]) -> bool:
    text = Text(table, None).whole().decode(errors="replace").lower().strip()
    rows = csv.DictReader(text.splitlines(), delimiter=re.findall("[,;\t]", text + ",")[0])
    row = {(str(key).strip(), str(value).strip()) for key, value in next(rows, {}).items()}
    return known["when"].items() <= row and not known["unless"].items() <= row
