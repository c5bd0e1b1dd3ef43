"""Smartphone-Based Recognition of Human Activities and Postural Transitions."""

import numpy as np

from harcore._base.files import PathLike
from harcore.data.channels import Layout, sensor_channels
from harcore.data.recording import Stretches, checked_recording
from harcore.data.recordings import Recordings
from harcore.datasets.activities import SMARTPHONE_ACTIVITIES, named
from harcore.datasets.dataset_files import DatasetFiles, numbers_in

_LAYOUT = Layout(sensor_channels("acc", "gyro"), ("g",) * 3 + ("rad/s",) * 3, 50.0)
_LAST_BASIC_ACTIVITY = 6


def load_hapt(path: PathLike, *, transitions: bool = True) -> Recordings:
    """61 runs by 30 subjects with a phone at the waist: 6 channels at 50 Hz, 12 activities.

    Cite Reyes-Ortiz, Oneto, Sama, Parra and Anguita (2015). Commercial use is not allowed.

    Args:
        path: The publisher's archive, or its unpacked folder.
        transitions: False leaves the six postural transitions unlabelled.

    Returns:
        Recordings, labelled with the activities' names.

    Raises:
        FileNotFoundError: If `path` does not exist.
        ValueError: If a file is missing from it or damaged.
    """
    dataset = DatasetFiles(path, "HAPT")
    files = dataset.find(r"(acc|gyro)_exp(\d+)_user(\d+)\.txt", "acc_exp01_user01.txt")
    label_file = dataset.one("labels.txt")
    # Columns: run, subject, activity, first sample and last sample, both counted from 1.
    spans = numbers_in(label_file, 5, dtype=np.int64)
    spans = spans[np.argsort(spans[:, 3], kind="stable")]
    if not transitions:
        spans = spans[spans[:, 2] <= _LAST_BASIC_ACTIVITY]

    recordings = []
    for run, subject in sorted({key[1:] for key in files}):
        name = f"exp{run}_user{subject}"
        acc_file, gyro_file = (dataset.one(f"{kind}_{name}.txt") for kind in ("acc", "gyro"))
        acc, gyro = numbers_in(acc_file, 3), numbers_in(gyro_file, 3)
        if len(acc) != len(gyro):
            raise ValueError(
                f"{acc_file.name} has {len(acc):,} samples, but its gyro file {len(gyro):,}."
            )
        own = spans[spans[:, 0] == int(run)]
        labels = named(own[:, 2], SMARTPHONE_ACTIVITIES, label_file.name)
        stretches = Stretches(own[:, 3] - 1, own[:, 4], labels)
        recordings.append(checked_recording(np.hstack([acc, gyro]), stretches, int(subject), name))
    return Recordings(recordings, _LAYOUT)
