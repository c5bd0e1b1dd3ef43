"""WISDM Activity Prediction, version 1.1: the raw accelerometer file."""

import re

import numpy as np

from harcore._base.files import PathLike
from harcore.data.channels import Layout, sensor_channels
from harcore.data.recording import checked_recording
from harcore.data.recordings import Recordings
from harcore.datasets.dataset_files import DatasetFiles, text_of

_FILE = "WISDM_ar_v1.1_raw.txt"
_LAYOUT = Layout(sensor_channels("acc"), ("m/s^2",) * 3, 20.0)
_NUMBER = r",[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?"
#: A row counts only if its semicolon is there: otherwise its last number may be cut short.
_ROW = re.compile(rf"(?:^|(?<=;))[ \t]*(\d+,[A-Za-z]+,\d+{_NUMBER * 3}),?;", re.MULTILINE)
_ANY_ROW = re.compile(r"[^;\s][^;\n]*")
_COLUMNS = [("user", "i8"), ("activity", "U16"), ("time", "i8"), ("samples", "f4", 3)]
_LONGEST_STEP_NS = 10**9


def load_wisdm_raw(path: PathLike) -> Recordings:
    """A phone's accelerometer at 20 Hz, from 36 subjects and 6 activities.

    A recording ends where the subject or activity changes, or the clock jumps by over a second.
    Rows that are cut off, or that have neither a time nor a reading, are left out and counted.

    Cite Kwapisz, Weiss and Moore (2010).

    Args:
        path: The publisher's archive, or its unpacked folder.

    Returns:
        Recordings, labelled with the activities' names.

    Raises:
        FileNotFoundError: If `path` does not exist.
        ValueError: If a file is missing from it or damaged.
    """
    with text_of(DatasetFiles(path, "WISDM").one(_FILE)) as file:
        text = file.read()
        whole = _ROW.findall(text)
        if not whole:
            raise ValueError("expected rows such as 33,Jogging,49105962326000,-0.69,12.68,0.50;")
        rows = np.loadtxt(whole, _COLUMNS, delimiter=",", ndmin=1)
    damaged = len(_ANY_ROW.findall(text)) - len(rows)
    rows = rows[(rows["time"] != 0) | rows["samples"].any(axis=1)]
    empty = len(whole) - len(rows)

    times = rows["time"]
    jumps = (np.abs(np.diff(times)) > _LONGEST_STEP_NS) & (times[1:] != 0) & (times[:-1] != 0)
    changes = (np.diff(rows["user"]) != 0) | (rows["activity"][1:] != rows["activity"][:-1])
    recordings = [
        checked_recording(
            part["samples"].copy(),
            str(part["activity"][0]).lower(),
            int(part["user"][0]),
            f"{_FILE}, part {number}",
        )
        for number, part in enumerate(np.split(rows, np.flatnonzero(jumps | changes) + 1), 1)
        if len(part)
    ]
    counts = {"cut-off or damaged": damaged, "all-zero": empty}
    notes = [f"Left out {count:,} {kind} rows." for kind, count in counts.items() if count]
    return Recordings(recordings, _LAYOUT, notes)
