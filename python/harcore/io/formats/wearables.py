"""The binary files of Axivity, ActiGraph and GENEActiv devices."""

import re
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from harcore._base.extras import require
from harcore.io.archives import InputFile
from harcore.io.formats.frames import Frames
from harcore.io.formats.text import NotALogError
from harcore.io.schema import Clock, Column, LogSchema

#: How the three kinds of file begin.
_SIGNATURES = (b"MD", b"PK", b"Device Identity")
#: What actfast calls each sensor, and the name and unit that it has here.
_SENSORS = {
    "acceleration": ("acc", "g"),
    "gyroscope": ("gyro", "deg/s"),
    "magnetometer": ("mag", ""),
}
_RATE = re.compile("(?i)sample.rate|measurement frequency")
#: A block of samples that lasts this much more or less than it should has a gap, not a slow clock.
_MOST_DRIFT = 0.1


def of_wearable(file: InputFile) -> Frames:
    with file.open() as stream:
        if not stream.read(16).startswith(_SIGNATURES):
            raise NotALogError(f"{file.name} is not an Axivity, ActiGraph or GENEActiv file.")
    table, rate, remarks = _read(file)
    units = dict(_SENSORS.values())
    columns = [Column(1, "time", "time", unit="ns")]
    for number, name in enumerate(table.columns[1:], 2):
        columns.append(Column(number, name, "channel", name, units[name[:-2]]))
    schema = LogSchema(tuple(columns), Clock(rate=rate), remarks=remarks)
    # The first look uses what was just read. A study's files are not all held until they stream.
    unused = [table]
    return Frames(
        file.name,
        lambda: (unused.pop() if unused else _read(file)[0]).lazy(),
        table.columns,
        schema,
    )


def _read(file: InputFile) -> tuple[pl.DataFrame, float, tuple[str, ...]]:
    require("actfast")
    import actfast

    with TemporaryDirectory() as folder:
        path = file.path
        if path is None or file.is_member:
            (path := Path(folder, "log")).write_bytes(file.read())
        try:
            found: Any = actfast.read(path, lenient=True)
        except (ValueError, OSError) as error:
            raise ValueError(f"{file.name} is damaged or cut short: {error}.") from None
    series = next((own for own in found["timeseries"].values() if "acceleration" in own), None)
    if series is None or len(series["datetime"]) < 2:
        raise NotALogError(f"{file.name} holds no acceleration.")
    stated = (v for part in found["metadata"].values() for k, v in part.items() if _RATE.match(k))
    rate = re.match(r"\d+([.,]\d+)?", next(stated, ""))
    time = series["datetime"]
    _spread_blocks(time)
    columns = {"time": pl.Series(time).cast(pl.Datetime("ns"))}
    for sensor, (name, _) in _SENSORS.items():
        if len(values := series.pop(sensor, ())) == len(time):
            columns |= {f"{name}_{axis}": pl.Series(values[:, n]) for n, axis in enumerate("xyz")}
    remarks = tuple(f"{file.name}: {warning}" for warning in found["warnings"][:3])
    return pl.DataFrame(columns), float(rate[0].replace(",", ".")) if rate else 0.0, remarks


def _spread_blocks(time: NDArray[np.int64], rows: int = 1 << 20) -> None:
    """A block has a true first time, and its others are at the nominal rate. Evens them."""
    period = np.median(np.diff(time[:1000]))
    begin = 0
    while len(part := time[begin : begin + rows]) > 1:
        firsts = np.append(0, np.flatnonzero(np.abs(np.diff(part) - period) > 1000) + 1)
        sizes = np.diff(firsts)
        steps = np.diff(part[firsts]) / sizes
        steps[np.abs(steps / period - 1) > _MOST_DRIFT] = period
        steps[np.abs(steps - period) * sizes > 5 * period] = period
        places = np.arange(firsts[-1]) - np.repeat(firsts[:-1], sizes)
        offsets = np.rint(places * np.repeat(steps, sizes)).astype(np.int64)
        part[: firsts[-1]] = np.repeat(part[firsts[:-1]], sizes) + offsets
        begin += int(firsts[-1]) or rows
