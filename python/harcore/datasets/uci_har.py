"""Human Activity Recognition Using Smartphones."""

from collections import Counter

import numpy as np
from numpy.typing import NDArray

from harcore._base.files import PathLike
from harcore.data.channels import sensor_channels
from harcore.data.table import Table
from harcore.datasets.activities import SMARTPHONE_ACTIVITIES, named
from harcore.datasets.dataset_files import DatasetFiles, numbers_in, text_of

#: 91 columns, chosen by recursive feature elimination with a linear SVC on the training rows.
UCI_HAR_91 = [
    13, 21, 22, 23, 24, 28, 32, 36, 37, 39, 40, 41, 50, 52, 53, 55, 56, 57, 62, 63, 65, 69, 70, 89,
    92, 102, 104, 105, 109, 110, 114, 117, 118, 121, 135, 140, 141, 145, 147, 149, 152, 156, 159,
    166, 179, 182, 183, 185, 186, 187, 189, 192, 193, 194, 197, 198, 201, 214, 233, 243, 246, 247,
    269, 271, 276, 286, 288, 295, 298, 346, 366, 433, 437, 445, 446, 447, 451, 454, 455, 459, 502,
    503, 504, 507, 508, 513, 523, 526, 549, 558, 559,
]  # fmt: skip

SIGNALS = sensor_channels("total_acc", "body_acc", "body_gyro")
_WINDOW = 128


def load_uci_har(path: PathLike) -> Table:
    """10,299 rows of 561 features from 30 subjects and 6 activities.

    The published training rows come first, and `is_test` marks the rest. Names that the
    publisher repeats get "#1", "#2" and so on added.

    Cite Anguita, Ghio, Oneto, Parra and Reyes-Ortiz (2013). Commercial use is not allowed.

    Args:
        path: The publisher's archive, or its unpacked folder.

    Returns:
        A table, labelled with the activities' names.

    Raises:
        FileNotFoundError: If `path` does not exist.
        ValueError: If a file is missing from it or damaged.
    """
    X, y, subjects = [], [], []
    dataset = DatasetFiles(path, "UCI HAR")
    files = {part: dataset.one(f"{part}/X_{part}.txt") for part in ("train", "test")}
    with text_of(dataset.one("features.txt")) as file:
        names = [line.split()[-1] for line in file if line.strip()]
    for part, member in files.items():
        X.append(numbers_in(member, len(names)))
        label_file = dataset.one(f"{part}/y_{part}.txt")
        y.append(named(numbers_in(label_file, 1)[:, 0], SMARTPHONE_ACTIVITIES, label_file.name))
        subjects.append(numbers_in(dataset.one(f"{part}/subject_{part}.txt"), 1, dtype=int)[:, 0])
        if not len(X[-1]) == len(y[-1]) == len(subjects[-1]):
            raise ValueError(f"{member.name} and its labels and subjects differ in length.")
    return Table(
        np.concatenate(X),
        np.concatenate(y),
        np.concatenate(subjects),
        _made_distinct(names),
        overlap=1,
        is_test=np.repeat([False, True], [len(part) for part in X]),
    )


def load_uci_har_signals(path: PathLike) -> NDArray[np.float32]:
    """The filtered window behind each row of `load_uci_har`.

    Args:
        path: The publisher's archive, or its unpacked folder.

    Returns:
        Shape (10,299, 128, 9): x, y and z of total acceleration, body acceleration and gyroscope.

    Raises:
        FileNotFoundError: If `path` does not exist.
        ValueError: If a file is missing from it or damaged.
    """
    parts = []
    dataset = DatasetFiles(path, "UCI HAR")
    for part in ("train", "test"):
        files = [dataset.one(f"Inertial Signals/{name}_{part}.txt") for name in SIGNALS]
        signals = [numbers_in(file, _WINDOW) for file in files]
        if len(set(map(len, signals))) > 1:
            raise ValueError(f"The files beside {files[0].name} differ in length.")
        parts.append(np.stack(signals, axis=2))
    return np.concatenate(parts)


def _made_distinct(names: list[str]) -> list[str]:
    totals = Counter(names)
    seen: Counter[str] = Counter()
    distinct = []
    for name in names:
        seen[name] += 1
        distinct.append(name if totals[name] == 1 else f"{name}#{seen[name]}")
    return distinct
