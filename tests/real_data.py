"""The public datasets in the folder that HARCORE_DATA names, for tests and benchmarks."""

import os
from functools import cache
from pathlib import Path

import numpy as np
import pytest

import harcore
from harcore.datasets.uci_har import UCI_HAR_91


def find(*names):
    """The first of these files that exists. Skips the test if there is none."""
    folder = os.environ.get("HARCORE_DATA")
    if not folder:
        pytest.skip("HARCORE_DATA is not set: see docs/development.md")
    for name in names:
        if (Path(folder) / name).exists():
            return Path(folder) / name
    return pytest.skip(f"HARCORE_DATA has no {' or '.join(names)}")


DSADS_PLACES = ("torso", "right_arm", "left_leg")
DRIFTING = (
    "weather",
    "electricity",
    "outdoor",
    "moving_squares",
    "chessboard",
    "interchanging_rbf",
)


@cache
def drifting(name):
    """The rows and labels of one of the streams that Losing, Hammer and Wersing collected."""
    with np.load(find("drift.npz")) as streams:
        return streams[f"{name}_X"].astype(np.float32), streams[f"{name}_y"].astype(np.int64)


@cache
def hapt():
    return harcore.datasets.load_hapt(find("hapt.zip"))


@cache
def uci_har():
    return harcore.datasets.load_uci_har(find("uci_har.zip"))


@cache
def uci_har_split(features=91):
    """Training rows, their labels, test rows and theirs, with 91 or all 561 features."""
    table = uci_har()
    X = np.ascontiguousarray(table.X[:, UCI_HAR_91] if features == 91 else table.X)
    y = table.classes.searchsorted(table.y)
    return X[~table.is_test], y[~table.is_test], X[table.is_test], y[table.is_test]


@cache
def sphere():
    """The wrist's x, y and z, as the first annotator labelled them. A sequence is a subject."""
    folder = f"{find('sphere.zip')}/train/{{subject}}"
    labels = f"{folder}/annotations_0.csv"
    return harcore.read(f"{folder}/acceleration.csv", 20, units="g", annotations=labels)


@cache
def tug():
    return harcore.read(f"{find('tug.zip')}/{{subject}}/*.csv", units=["m/s^2", "rad/s"])


@cache
def actrectut():
    return harcore.read(f"{find('actrectut.zip')}/{{subject}}.csv", 32)


@cache
def wand(part="train"):
    """The takes of "train" or "test"."""
    pattern = f"{find('wand.zip')}/{part}/{{label}}.csv"
    return harcore.read(pattern, 119, take=119, units=["g", "deg/s"])


@cache
def wisdm():
    return harcore.datasets.load_wisdm(find("WISDM_ar_v1.1"))


@cache
def dsads():
    """The torso, right arm and left leg: 27 channels, as in PAMAP2."""
    path = find("dsads.npz", "dsads.zip")
    if path.suffix == ".zip":
        everything = harcore.datasets.load_dsads(path)
        return everything.select(
            channels=[c for c in everything.channels if c.startswith(DSADS_PLACES)]
        )
    with np.load(path) as packed:
        signals = (packed["counts"] * packed["unit_per_count"]).astype(np.float32)
        return harcore.Recordings.from_arrays(
            signals, packed["label"], packed["subject"], rate=25, channels=packed["channel"]
        )


@cache
def dsads_table():
    windows = dsads().windows(125, 125)
    return harcore.Table(
        harcore.Features("basic").transform(windows.X), windows.y, windows.subjects
    )
