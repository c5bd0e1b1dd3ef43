"""Edge Impulse's samples, in JSON or CBOR, and the labels of its exported projects."""

import json
from pathlib import PurePosixPath
from typing import Any

import numpy as np
import polars as pl

from harcore._base.extras import require
from harcore.data.sensors import tidy
from harcore.data.units import unit_named
from harcore.io.archives import InputFile
from harcore.io.formats.frames import Frames
from harcore.io.formats.text import NotALogError
from harcore.io.schema import Clock, Column, LogSchema

INDEX = "info.labels"


def is_sample(document: Any) -> bool:
    payload = document.get("payload") if isinstance(document, dict) else None
    return isinstance(payload, dict) and {"sensors", "values"} <= set(payload)


def of_cbor(file: InputFile) -> Frames:
    require("cbor2")
    import cbor2

    try:
        document = cbor2.loads(file.read())
    except cbor2.CBORError as error:
        raise ValueError(f"{file.name} is CBOR that is damaged or cut short: {error}.") from None
    if not is_sample(document):
        raise NotALogError(
            f"{file.name} is CBOR, but not an Edge Impulse sample. Export it as CSV."
        )
    return of_sample(file, document)


def of_sample(file: InputFile, document: dict[str, Any]) -> Frames:
    payload = document["payload"]
    try:
        sensors = [(own["name"], str(own.get("units"))) for own in payload["sensors"]]
        if not all(tidy(name) for name, _ in sensors):
            raise ValueError
        interval = float(payload["interval_ms"])
        values = np.array(payload["values"], dtype=np.float64)
        values = values[:, None] if values.ndim == 1 else values
        if not (len(values) and values.shape[1:] == (len(sensors),) and 0 < interval < 1e6):
            raise ValueError
    except (KeyError, TypeError, ValueError):
        raise ValueError(
            f"{file.name} is not a whole Edge Impulse sample. It needs a positive interval_ms, "
            "sensors with names, and rows of values with a number for each sensor."
        ) from None
    columns = [Column(1, "time", "time", unit="ms")]
    for number, (name, unit) in enumerate(sensors, 2):
        columns.append(Column(number, name, "channel", tidy(name), unit_named(unit) or ""))
    cells = [pl.Series(np.arange(len(values)) * interval), *map(pl.Series, values.T)]
    if (labels := _labels(file, len(values))) is not None:
        columns.append(Column(len(columns) + 1, "label", "label"))
        cells.append(labels)
    category = file.entry.get("category")
    remarks = (f"Edge Impulse's {category} samples were read",) if category else ()
    clock = Clock(rate=float(f"{1000 / interval:.6g}"))
    table = pl.DataFrame({str(n): own for n, own in enumerate(cells)})
    schema = LogSchema(tuple(columns), clock, remarks=remarks)
    return Frames(file.name, table.lazy, [column.heading for column in columns], schema)


def _labels(file: InputFile, count: int) -> pl.Series | None:
    """From the project's index, or else from a name such as wave.01.json."""
    path, labels = PurePosixPath(file.name), np.full(count, None, dtype=object)
    try:
        stated = file.entry.get("label", {})
        for part in stated.get("labels", ()):
            labels[part["startIndex"] : part["endIndex"] + 1] = str(part["label"])
        if stated.get("label") is not None:
            labels[:] = str(stated["label"])
    except (AttributeError, KeyError, TypeError):
        raise ValueError(f"{INDEX} gives {file.name} a label that is not understood.") from None
    if not stated:
        if "." not in path.stem and path.parent.name not in ("training", "testing"):
            return None
        labels[:] = path.name.split(".")[0]
    return pl.Series(labels.tolist(), dtype=pl.String)


class Projects:
    """Finds the index of the exported project that a file is in, once for each folder."""

    def __init__(self, gives_labels: bool) -> None:
        self._gives_labels = gives_labels
        self._entries: dict[str, dict[str, Any]] = {}
        self._folders: set[str] = set()

    def described(self, file: InputFile) -> InputFile:
        if (own := file.name.rpartition("/")[0]) not in self._folders:
            self._folders.add(own)
            for folder in PurePosixPath(file.name).parents[:3]:
                if (index := file.sibling(str(folder / INDEX))) is not None:
                    self._entries |= _entries_in(index, folder)
        file.entry.update(self._entries.get(file.name, {}))
        label = file.entry.get("label", {}).get("label")
        if label is not None and self._gives_labels:
            file.fields.setdefault("label", str(label))
        return file


def _entries_in(index: InputFile, folder: PurePosixPath) -> dict[str, dict[str, Any]]:
    try:
        files = json.loads(index.read())["files"]
        for entry in files:
            entry["label"] = dict(entry.get("label", {}))
        return {str(folder / entry["path"].replace("\\", "/")): entry for entry in files}
    except (AttributeError, KeyError, TypeError, ValueError):
        raise ValueError(f"{index.name} is not Edge Impulse's list of files.") from None
