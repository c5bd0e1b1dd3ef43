"""Shoulder exercises recorded by a smartwatch."""

from importlib.util import find_spec
from pathlib import Path

import numpy as np

from harcore._base.extras import require
from harcore.data.channels import Layout, sensor_channels
from harcore.data.recording import checked_recording
from harcore.data.recordings import Recordings

_LAYOUT = Layout(sensor_channels("acc", "gyro"), ("g",) * 3 + ("rad/s",) * 3, 50.0)
_EXERCISES = {
    "PEN": "pendulum",
    "ABD": "abduction",
    "FEL": "forward elevation",
    "IR": "internal rotation",
    "ER": "external rotation",
    "TRAP": "trapezius extension",
    "ROW": "upright row",
}


def load_watch() -> Recordings:
    """7 exercises by 10 subjects, once with each arm: 140 recordings of 6 channels at 50 Hz.

    The data ships in the seglearn package, which the `demo` extra installs.

    Cite Burns et al. (2018), arXiv:1802.01489.

    Returns:
        Recordings, labelled with the activities' names.

    Raises:
        ModuleNotFoundError: If seglearn is not installed.

    Examples:
        >>> load_watch()
        Recordings(140 recordings, 6 channels at 50 Hz, 7 classes)
    """
    require("seglearn")
    # Importing seglearn would take a second, and none of its code is needed.
    package = find_spec("seglearn")
    assert package is not None
    file = Path(str(package.origin)).parent / "data" / "watch_dataset.npy"
    data = np.load(file, allow_pickle=True).item()
    recordings = []
    for samples, y, subject, side in zip(
        data["X"], data["y"], data["subject"].tolist(), data["side"], strict=True
    ):
        exercise = _EXERCISES[data["y_labels"][y]]
        name = f"{subject}/{exercise}/{'right' if side else 'left'}"
        recordings.append(checked_recording(samples, exercise, subject, name))
    return Recordings(recordings, _LAYOUT)
